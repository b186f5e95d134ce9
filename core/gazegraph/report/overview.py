"""An image's figures over all its observers, as shapes. The report and matplotlib draw these."""

from contextlib import suppress

from gazegraph.drawing import layers
from gazegraph.drawing.shapes import Box, Shape
from gazegraph.errors import GazegraphError
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.viewing import Viewing

MOST_DOTS, MOST_NUMBERED = 1200, 60
"""More fixations than this would hide the image."""


class Overview:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.graph = scene.pool.snapshot()
        size = scene.size
        with suppress(GazegraphError):  # whoever draws the picture says that it is damaged
            size = size or (scene.picture.size if scene.picture else scene.trials[0].screen.size_px)
        self.box: Box = layers.frame(size, self.graph.points, scene.px_per_degree[0])

    def roi_graph(self) -> list[Shape]:
        scene, graph, box = self.scene, self.graph, self.box
        regions = scene.regions
        return [
            *layers.detections(scene.detections, box),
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
        whole = sum(len(viewing.fixations) for viewing in viewings) <= MOST_DOTS
        most = MOST_DOTS if whole else max(MOST_DOTS // len(viewings), 2)
        paths = [
            [
                (complex(f.x, f.y), None if f.pool_handle is None else rois[f.pool_handle])
                for f in viewing.fixations[:most]
            ]
            for viewing in viewings
        ]
        return layers.scanpaths(paths, self.box) + self._cut_short(viewings, most)

    def scanpath(self, viewing: Viewing) -> list[Shape]:
        path = [complex(fixation.x, fixation.y) for fixation in viewing.fixations[:MOST_NUMBERED]]
        return layers.scanpath(path, self.box) + self._cut_short([viewing], MOST_NUMBERED)

    def _cut_short(self, viewings: list[Viewing], most: int) -> list[Shape]:
        cut = any(len(viewing.fixations) > most for viewing in viewings)
        return [layers.footnote(f"The first {most} fixations of a trial", self.box)] if cut else []
