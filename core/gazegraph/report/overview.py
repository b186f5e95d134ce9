"""An image's figures over all its observers, as shapes. The report and matplotlib draw these."""

import cmath
from contextlib import suppress
from typing import TYPE_CHECKING

from gazegraph.drawing import layers, screen
from gazegraph.drawing.shapes import Box, Shape
from gazegraph.errors import GazegraphError
from gazegraph.measures.clips import clip_pool
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.viewing import Viewing
from gazegraph.report import clips, paths

if TYPE_CHECKING:
    from gazegraph.clips.stills import ClipFrame
    from gazegraph.images import Picture


class Overview:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.graph = scene.graph
        self.placed = not all(map(screen.is_unplaced, scene.viewings))
        self.picture: Picture | ClipFrame | None = scene.picture if self.placed else None
        """The image, unless gaze would lie on the wrong parts of it."""
        self._moved = None
        if self.placed and (pool := clip_pool(scene)):
            self._frame, moved, self.picture = clips.fullest(pool)
            self.graph = self._moved = scene.in_period(moved)
        size = scene.size
        with suppress(GazegraphError):  # whoever draws the picture says that it is damaged
            size = size or (self.picture.size if self.picture else scene.trials[0].screen.size_px)
        self.box: Box = layers.frame(size, self.graph.points, scene.px_per_degree[0])

    def remarks(self) -> list[Shape]:
        """Return what each of its figures must say: why it has no image, or not all the gaze."""
        viewing, box = self.scene.viewings[0], self.box
        said = layers.strays(self.graph.points, box)
        if self._moved is not None:
            said.append(clips.remark(self._frame, box))
        if not self.placed:
            said.append(layers.remark(screen.UNPLACED, box))
        elif not self.picture and screen.names_file(viewing.stimulus):
            said += [] if self.is_screenshot else [layers.remark(screen.MISSING, box)]
        return said

    @property
    def is_screenshot(self) -> bool:
        scene = self.scene
        return not (scene.picture or scene.size) and scene.trials[0].screenshot is not None

    def detections(self) -> list[Shape]:
        return layers.detections(self.scene.detections, self.box) if self.placed else []

    def roi_graph(self) -> list[Shape]:
        scene, graph, box = self.scene, self.graph, self.box
        regions = scene.regions if self._moved is None else clips.regions_at(scene, self._frame)
        return [
            *layers.regions(list(regions.values())),
            *layers.rois(graph, box),
            *layers.arrows(graph, box),
            *layers.region_names(list(regions.values()), box),
            *layers.names(graph, box, scene.labels),
            *(layers.random_gaze(box) if scene.pool.looks_random else ()),
        ]

    def heat_map(self) -> list[Shape]:
        return layers.heat(self.graph, self.box)

    def scanpaths(self) -> list[Shape]:
        viewings, rois = self.scene.viewings, self.graph.roi_by_handle.tolist()
        own = [
            [(place, None if handle is None else rois[handle]) for place, handle in self.path(v)]
            for v in viewings
        ]
        return paths.together(own, self.box)

    def path(self, viewing: Viewing) -> list[tuple[complex, int | None]]:
        """Return each fixation's place and handle. On a clip it lies where its ROI does."""
        if self._moved is None:
            return [(complex(f.x, f.y), f.pool_handle) for f in viewing.fixations]
        handles = (f.pool_handle for f in viewing.fixations if f.pool_handle is not None)
        places = ((complex(*self._moved.rows[handle, :2]), handle) for handle in handles)
        return [(place, handle) for place, handle in places if not cmath.isnan(place)]

    def scanpath(self, viewing: Viewing) -> list[Shape]:
        path = [place for place, _ in self.path(viewing)]
        cut = [paths.cut_short(self.box)] if len(path) > paths.MOST_NUMBERED else []
        return layers.scanpath(path[: paths.MOST_NUMBERED], self.box) + cut
