"""An image as a model sees it: the places that gaze can go to, and the cues at each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from gazegraph._utils.arrays import Bools, Floats, Floats32, Ints
from gazegraph.cues.backbone import grid
from gazegraph.cues.density import PHASES, cell_centres
from gazegraph.geometry import Size
from gazegraph.rois.pooled.appearance import unit
from gazegraph.scanpath.history_features import HISTORY_FEATURES, history_features
from gazegraph.scanpath.objects import OBJECT_HISTORY, object_cues, object_history
from gazegraph.scanpath.pixels import resized

STAGES = 6
"""Each of the first six fixations has weights of its own. Later ones share the sixth's."""
Degree = tuple[float, float]
"""Image pixels to a degree, along x and y."""
_CELLS = 40 * 30


def cell_of(points_px: Floats, size: Sequence[float], shape: Sequence[int]) -> tuple[Ints, Ints]:
    """Return the row and column of each point, in a grid of this shape over the image."""
    last = shape[1] - 1, shape[0] - 1
    cells = points_px * (shape[1], shape[0]) // size
    column, row = np.minimum(np.maximum(cells, 0), last).astype(np.int64).T
    return row, column


@dataclass(frozen=True, eq=False)
class Field:
    size: Size
    px_per_degree: Degree
    labels: Ints
    """A coarse picture of the image, in which each cell holds the number of its place."""
    points_deg: Floats32
    """The places' centres: a row of x and a row of y."""
    names: tuple[str, ...]
    """Each cue as group/name."""
    cues: Floats32
    """Cues x places."""
    attraction: Floats32
    """The logarithm of a rough guess at the fixation density."""
    neighbours: Bools | None = None
    """For superpixels: which lie within two hops of each other."""
    appearance: Floats32 | None = None
    """For a field that knows objects: a unit vector for each place."""

    @cached_property
    def area(self) -> Floats32:
        """Each place's share of the image."""
        return (np.bincount(self.labels.ravel()) / self.labels.size).astype(np.float32)

    @cached_property
    def centre_deg(self) -> Floats32:
        return np.array(np.divide(self.size, self.px_per_degree) / 2, np.float32)

    def place_of(self, points_px: Floats) -> Ints:
        """Return the place under each point, or the nearest for a point off the image."""
        places: Ints = self.labels[cell_of(points_px, self.size, self.labels.shape)]
        return places

    def history_features(self, past_deg: Floats32, places: Ints | None = None) -> Floats32:
        """Return `history_names` x paths x places, for paths x fixations x (x, y).

        `places` holds each path's own choice. None is all of them, for one path.
        """
        points, attraction = self.points_deg[:, None], self.attraction[None]
        if places is not None:
            points, attraction = self.points_deg.take(places, axis=1), self.attraction[places]
        own = history_features(points, attraction, past_deg)
        if self.appearance is None:
            return own
        past_px = past_deg.reshape(-1, 2).astype(float) * self.px_per_degree
        past = self.place_of(past_px).reshape(past_deg.shape[:2])
        return np.concatenate([own, object_history(self.appearance, self.points_deg, places, past)])

    def without(self, group: str) -> "Field":
        kept = [i for i, name in enumerate(self.names) if not name.startswith(f"{group}/")]
        names = tuple(self.names[i] for i in kept)
        appearance = None if group == "object" else self.appearance
        return replace(self, names=names, cues=self.cues[kept], appearance=appearance)


def knows_objects(cue_names: Sequence[str]) -> bool:
    return any(name.startswith("object/") for name in cue_names)


def history_names(cue_names: Sequence[str]) -> tuple[str, ...]:
    return (*HISTORY_FEATURES, *OBJECT_HISTORY) if knows_objects(cue_names) else HISTORY_FEATURES


def grid_field(
    maps: dict[str, Floats32], size: Size, px_per_degree: Degree, appearance: Floats32 | None = None
) -> Field:
    """Return the default model's field: a grid, whose cues are the phases' density maps.

    With `objects.appearance_of` the image, it also knows what belongs together.
    """
    columns, rows = grid(size, _CELLS)
    x, y = cell_centres(rows, columns)
    density = resized(maps["density"], (columns, rows))
    logs = {
        name: np.log(values + 0.01)
        for name, values in {
            **{name: resized(maps[name], (columns, rows)) for name in PHASES},
            "density_around": cv2.GaussianBlur(density, (0, 0), 2),
        }.items()
    }
    cues = {f"density/{name.removeprefix('density_')}": values for name, values in logs.items()}
    cues |= {"centre/x": x * x, "centre/y": y * y}
    half_deg = np.divide(size, px_per_degree)[:, None] / 2
    points_deg = ((np.stack([x.ravel(), y.ravel()]) + 1) * half_deg).astype(np.float32)
    if appearance is not None:
        on_grid = np.asarray(cv2.resize(appearance, (columns, rows)), np.float32)
        appearance = unit(on_grid.reshape(x.size, -1))
        cues |= object_cues(appearance, points_deg, density)
    return Field(
        size,
        px_per_degree,
        np.arange(rows * columns, dtype=np.int64).reshape(rows, columns),
        points_deg,
        tuple(cues),
        np.stack([values.ravel() for values in cues.values()]),
        np.log(density + 0.01).ravel(),
        appearance=appearance,
    )
