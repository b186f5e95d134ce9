"""The scanpaths that observers made on an image."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gazegraph.arrays import Floats
from gazegraph.geometry import Size
from gazegraph.images import Picture
from gazegraph.scanpath.clusters import cluster_centres
from gazegraph.scanpath.field import Degree


@dataclass(frozen=True, eq=False)
class Recorded:
    image: str
    size: Size
    px_per_degree: Degree
    observers: tuple[str, ...]
    paths: tuple[Floats, ...]
    """One for each entry of `observers`, never empty: rows of x, y and duration_ms."""
    picture: Picture | None = None

    @cached_property
    def centres_deg(self) -> Floats:
        return cluster_centres(self.in_degrees(self.paths))

    def in_degrees(self, paths: Sequence[Floats]) -> list[Floats]:
        return [path[:, :2] / self.px_per_degree for path in paths]

    def on_image(self) -> "Recorded":
        """Return these paths without the fixations that lie off the image."""
        paths = [p[np.all((p[:, :2] >= 0) & (p[:, :2] <= self.size), axis=1)] for p in self.paths]
        kept = [i for i, path in enumerate(paths) if len(path)]
        observers = tuple(self.observers[i] for i in kept)
        return replace(self, observers=observers, paths=tuple(paths[i] for i in kept))
