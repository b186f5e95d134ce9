"""An ROI graph as it stood at one moment, for drawing and for the models."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats, Floats32, Ints
from gazegraph._utils.cached import cached_property

BOX_MARGIN_DEG = 1.0
"""An ROI's box reaches this far beyond its fixations: about the radius of the fovea."""
_LEAST_DWELL_S = 0.05
"""What a fixation counts for at least, since one that still lasts has no duration yet."""
COLUMNS = 5
X, Y, DURATION, ROI, PREVIOUS = range(COLUMNS)


class Roi(NamedTuple):
    """A discovered ROI, in image pixels."""

    id: int
    x: float
    y: float
    x0: float
    y0: float
    x1: float
    y1: float
    fixations: int
    dwell_s: float
    bias_weight: float
    """The ROI's share of the dwell on all ROIs."""
    label: str = ""
    """What a pooled ROI shows, if that is known."""


def described(
    sums: Iterable[tuple[int, Sequence[float]]],
    px_per_degree: tuple[float, float],
    size: tuple[float, float] | None,
) -> tuple[Roi, ...]:
    """Return the ROIs, given for each id its count, its sums of x, y and dwell, and its box."""
    sums = sorted(sums)
    total_s = sum(own[3] for _, own in sums) or math.inf
    dx, dy = (BOX_MARGIN_DEG * px for px in px_per_degree)
    low, (width, height) = (0.0, size) if size else (-math.inf, (math.inf,) * 2)
    return tuple(
        Roi(
            *(roi, x / n, y / n),
            *(max(x0 - dx, low), max(y0 - dy, low), min(x1 + dx, width), min(y1 + dy, height)),
            *(int(n), dwell_s, dwell_s / total_s),
        )
        for roi, (n, x, y, dwell_s, x0, y0, x1, y1) in sums
    )


@dataclass(frozen=True, eq=False)
class Snapshot:
    """It never changes, so it can be read while the graph goes on growing."""

    rows: Floats
    """For each handle: x, y, duration_s, the ROI as first binned, and the previous handle or -1.
    A fixation that was taken back has NaN for the first three."""
    merges: tuple[tuple[int, int, int], ...]
    """The handle of the fixation that caused each, the ROI that went, and the one that stayed."""
    px_per_degree: tuple[float, float]
    size: tuple[float, float] | None = None
    outlines: Mapping[int, tuple[Floats, ...]] = field(default_factory=dict)
    """The rings about each pooled ROI, by id."""
    labels: Mapping[int, str] = field(default_factory=dict)

    def before(self, stop: int | None, growing: Sequence[tuple[int, float]] = ()) -> "Snapshot":
        """Return the graph before handle `stop`. `growing` has handles with their dwell so far."""
        rows = self.rows[:stop].copy()
        for handle, duration_s in growing:
            rows[handle : handle + 1, DURATION] = duration_s
        return replace(self, rows=rows, merges=tuple(m for m in self.merges if m[0] < len(rows)))

    def with_durations(self, durations_s: Floats) -> "Snapshot":
        """Return the graph with another duration for each handle. NaN leaves a fixation out."""
        rows = self.rows.copy()
        rows[:, DURATION] = durations_s
        rows[np.isnan(durations_s + rows[:, X]), :ROI] = np.nan
        return replace(self, rows=rows)

    @cached_property
    def roi_by_handle(self) -> Ints:
        first = self.rows[:, ROI].astype(np.int64)
        if not self.merges:
            return first
        final = np.arange(max([first.max(initial=0), *(gone for _, gone, _ in self.merges)]) + 1)
        for _, gone, kept in reversed(self.merges):
            final[gone] = final[kept]
        return np.asarray(final[first], dtype=np.int64)

    @cached_property
    def points(self) -> Floats:
        """A row of x, y, duration_s and ROI for each fixation, in order."""
        points, gone = self.rows[:, :PREVIOUS], np.isnan(self.rows[:, X])
        if not (self.merges or gone.any()):
            return points  # a view, which spares a large study a copy of all its gaze
        points = points.copy()
        points[:, ROI] = self.roi_by_handle
        return points.compress(~gone, axis=0)

    @cached_property
    def rois(self) -> tuple[Roi, ...]:
        """The ROIs, by id."""
        own = self.points[:, ROI].astype(np.intp)
        points, counts = self.points.take(own.argsort(kind="stable"), axis=0), np.bincount(own)
        counts = counts[ids := counts.nonzero()[0]]
        firsts = counts.cumsum() - counts
        parts = (np.add, ROI), (np.minimum, DURATION), (np.maximum, DURATION)
        sums = np.concatenate(
            [counts[:, None], *(f.reduceat(points[:, :n], firsts) for f, n in parts)], axis=1
        )
        by_id = zip(ids.tolist(), sums.tolist(), strict=True)
        rois = described(by_id, self.px_per_degree, self.size)
        if not self.labels:
            return rois
        return tuple(roi._replace(label=self.labels.get(roi.id, "")) for roi in rois)

    @cached_property
    def _ids(self) -> Ints:
        return np.array([roi.id for roi in self.rois], np.int64)

    @cached_property
    def _places(self) -> Ints:
        """For each of `points`, the place of its ROI in `rois`."""
        return self._ids.searchsorted(self.points[:, ROI])

    @cached_property
    def counts(self) -> Ints:
        """The transitions as a matrix, in the order of `rois`."""
        rois, kept = self.roi_by_handle, ~np.isnan(self.rows[:, X])
        previous = self.rows[:, PREVIOUS].astype(np.int64)
        moved = kept & (previous >= 0) & kept[previous] & (rois[previous] != rois)
        places, size = self._ids.searchsorted(rois), len(self.rois)
        cells = (places[previous] * size + places)[moved]
        return np.bincount(cells, minlength=size * size).reshape(size, size)

    @cached_property
    def transitions(self) -> dict[tuple[int, int], int]:
        """How often gaze went from one ROI to another, by (source, target)."""
        made = self.counts.nonzero()
        sources, targets = (self._ids[places].tolist() for places in made)
        return dict(
            zip(zip(sources, targets, strict=True), self.counts[made].tolist(), strict=True)
        )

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
        share = np.minimum(np.maximum(self.points[:, axis, None] / self.size[axis], 0.0), 1.0)
        place = share * cells - 0.5
        # The cap keeps the far tails from denormal numbers, which are very slow.
        weights = np.exp(-0.5 * np.minimum((np.arange(float(cells)) - place) ** 2, 36.0))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True), dtype=np.float32)

    def dwell_map(self, rows: int, columns: int) -> Floats32:
        on_rows, on_columns = self.spread(rows, columns)
        return (on_rows.T * self.dwell.astype(np.float32)) @ on_columns

    def roi_means(self, values: Floats) -> Floats:
        """Return the mean by dwell in each ROI, given a value for each fixation."""
        sums = np.bincount(self._places, values * self.dwell)
        return np.asarray(sums / np.bincount(self._places, self.dwell), dtype=np.float64)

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
