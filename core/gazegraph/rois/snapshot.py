"""Where gaze went on an image, in the forms that the scene classifiers read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gazegraph._utils.arrays import Floats, Floats32, Ints
from gazegraph.images import Picture
from gazegraph.rois.graph import Roi, RoiGraph

_LEAST_DWELL_S = 0.05
"""What a fixation counts for at least, since one that still lasts has no duration yet."""


@dataclass(frozen=True)
class Look:
    """A still copy of an ROI graph, which can be read while the graph goes on growing."""

    rois: tuple[Roi, ...]
    counts: Ints
    points: Floats
    size: tuple[float, float] | None
    px_per_degree: tuple[float, float]

    @classmethod
    def at(cls, graph: RoiGraph, picture: Picture | None = None) -> "Look":
        size = graph.size or (picture.size if picture else None)
        return cls(graph.rois, graph.counts, graph.points, size, graph.px_per_degree)

    @cached_property
    def dwell(self) -> Floats:
        """Each fixation's share of the time."""
        dwell_s = np.fmax(self.points[:, 2], _LEAST_DWELL_S)
        shares: Floats = dwell_s / dwell_s.sum()
        return shares

    @cached_property
    def _spreads(self) -> dict[tuple[int, int], tuple[Floats32, Floats32]]:
        return {}

    def spread(self, rows: int, columns: int) -> tuple[Floats32, Floats32]:
        """Return each fixation's weights on the rows and on the columns of a map of the image."""
        if (rows, columns) not in self._spreads:
            self._spreads[rows, columns] = self._along(1, rows), self._along(0, columns)
        return self._spreads[rows, columns]

    def _along(self, axis: int, cells: int) -> Floats32:
        assert self.size is not None
        place = (self.points[:, axis, None] / self.size[axis]).clip(0, 1) * cells - 0.5
        # The cap keeps the far tails from denormal numbers, which are very slow.
        weights = np.exp(-0.5 * np.minimum((np.arange(cells) - place) ** 2, 36))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True), dtype=np.float32)

    def dwell_map(self, rows: int, columns: int) -> Floats32:
        on_rows, on_columns = self.spread(rows, columns)
        return (on_rows.T * self.dwell.astype(np.float32)) @ on_columns

    def roi_means(self, values: Floats) -> Floats:
        """Return the mean by dwell in each ROI, given a value for each fixation."""
        places = self.points[:, 3].astype(np.intp)
        ids = [roi.id for roi in self.rois]
        sums, totals = np.bincount(places, values * self.dwell), np.bincount(places, self.dwell)
        return np.asarray(sums[ids] / totals[ids], dtype=np.float64)

    def at_fixations(self, values: Floats32) -> Floats:
        """Return what a map of the image holds about each fixation."""
        on_rows, on_columns = self.spread(*values.shape)
        return np.asarray((on_rows @ values * on_columns).sum(axis=1), dtype=np.float64)

    def inside(self, boxes: Sequence[Sequence[float]], margin_deg: float = 0.0) -> Floats:
        """Return boxes x fixations: 1 where the fixation is in the box x0, y0, x1, y1."""
        corners = np.reshape(boxes, (-1, 1, 4))
        margin, places = np.multiply(self.px_per_degree, margin_deg), self.points[:, :2]
        within = (corners[..., :2] - margin <= places) & (places < corners[..., 2:] + margin)
        return np.asarray(within.all(axis=2), dtype=np.float64)
