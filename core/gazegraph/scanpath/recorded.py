"""The scanpaths that observers made on an image."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.errors import GazegraphError
from gazegraph.images import Picture
from gazegraph.scanpath.field import Degree
from gazegraph.scanpath.metrics.clusters import cluster_centres

if TYPE_CHECKING:
    from gazegraph.pipeline.scene import Scene
    from gazegraph.study.study import Study


@dataclass(frozen=True, eq=False)
class Recorded:
    image: str
    size: tuple[float, float] | None
    px_per_degree: Degree
    observers: tuple[str, ...]
    paths: tuple[Floats, ...]
    """One for each entry of `observers`, never empty: rows of x, y and duration_ms."""
    picture: Picture | None = None

    @cached_property
    def centres_deg(self) -> Floats:
        """The clusters that the sequence score spells paths in."""
        return cluster_centres(self.in_degrees(self.paths))

    def in_degrees(self, paths: Sequence[Floats]) -> list[Floats]:
        return [path[:, :2] / self.px_per_degree for path in paths]

    def require_picture(self) -> Picture:
        if self.picture is None:
            raise GazegraphError(
                f'the image "{self.image}" was not found. Give its folder with --images.'
            )
        return self.picture

    def on_image(self) -> "Recorded":
        """Return these paths without the fixations that lie off the image."""
        size = self.size or self.require_picture().size
        inside = [np.all((path[:, :2] >= 0) & (path[:, :2] <= size), axis=1) for path in self.paths]
        if all(flags.all() for flags in inside):
            return self
        kept = [i for i, flags in enumerate(inside) if flags.any()]
        observers = tuple(self.observers[i] for i in kept)
        return replace(
            self, observers=observers, paths=tuple(self.paths[i][inside[i]] for i in kept)
        )

    def by_gaze(self) -> "Recorded":
        """Return these paths in an order that the observers' names do not change."""
        order = sorted(range(len(self.paths)), key=lambda i: self.paths[i].tolist())
        observers = tuple(self.observers[i] for i in order)
        return replace(self, observers=observers, paths=tuple(self.paths[i] for i in order))


def recorded_paths(study: "Study") -> list[Recorded]:
    """Return a study's paths, image by image, in the pixels of the images' files."""
    stills = [scene for scene in study.scenes.values() if not scene.is_clip]
    if not stills:
        raise GazegraphError("the scanpath model is for still images, and the input has clips.")
    if len(stills) < len(study.scenes):
        study.notes.append("the scanpath model is for still images, so the clips are left out.")
    found = [seen for scene in stills if (seen := _paths_on(scene)).paths]
    if not found:
        raise GazegraphError("the input holds no fixations. Check it with gazegraph analyze.")
    return found


def _paths_on(scene: "Scene") -> Recorded:
    size, scale = scene.size, np.ones(2)
    if scene.picture is not None:
        size, scale = scene.picture.size, np.divide(scene.picture.size, size or scene.picture.size)
        if scene.size and not np.isclose(scale[0], scale[1], rtol=0.02):
            raise GazegraphError(
                f'"{scene.picture.path}" has another shape than the image that was shown '
                f"({scene.size[0]:g}x{scene.size[1]:g}). Give the folder of the original images."
            )
    observers, paths = [], []
    for viewing in scene.viewings:
        # A fixation under way at the onset was aimed at the cross, not at the image.
        chosen = [(f.x, f.y, 1000 * f.duration_s) for f in viewing.fixations if not f.carried_over]
        if chosen:
            observers.append(viewing.observer)
            paths.append(np.array(chosen) * np.append(scale, 1))
    x, y = (scale * scene.px_per_degree).tolist()
    return Recorded(scene.image, size, (x, y), tuple(observers), tuple(paths), scene.picture)
