"""The graph of discovered ROIs, for one viewing or pooled over many."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats, Ints
from gazegraph.rois.binning import Merge, make_binner
from gazegraph.settings import Settings

BOX_MARGIN_DEG = 1.0
"""An ROI's box reaches this far beyond its fixations: about the radius of the fovea."""

Snapshot = dict[str, Any]
Transitions = dict[tuple[int, int], int]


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


class _Tally:
    """Running sums by ROI, so that reading the graph does not cost more as a run grows."""

    def __init__(self) -> None:
        self.sums: dict[int, tuple[float, ...]] = {}
        self.transitions: Transitions = {}

    def add(self, roi: int, sums: tuple[float, ...]) -> None:
        """Add count, x, y and dwell, and widen the box x0, y0, x1, y1."""
        if (old := self.sums.get(roi)) is not None:
            n, x, y, dwell_s, x0, y0, x1, y1 = sums
            sums = (
                *(old[0] + n, old[1] + x, old[2] + y, old[3] + dwell_s),
                *(min(old[4], x0), min(old[5], y0), max(old[6], x1), max(old[7], y1)),
            )
        self.sums[roi] = sums

    def link(self, source: int, target: int, count: int) -> None:
        if source != target:
            self.transitions[source, target] = self.transitions.get((source, target), 0) + count


class RoiGraph:
    """Bins fixations as they come. Each is known by the handle that `add` gave it."""

    def __init__(
        self,
        px_per_degree: tuple[float, float],
        settings: Settings,
        size: tuple[float, float] | None = None,
    ) -> None:
        self.px_per_degree = px_per_degree
        """Image pixels in a degree, along x and y."""
        self.size = size
        self.version = 0
        """Grows with every change."""
        self.merges: list[tuple[int, int, int]] = []
        """For each merge: the handle of the fixation that caused it, the id gone, the id kept."""
        self._binner = make_binner(settings)
        self._points: list[tuple[float, float, float] | None] = []
        self._binned_at: list[tuple[float, float]] = []
        self._bins: list[int] = []
        self._previous: list[int | None] = []
        self._merged_into: dict[int, int] = {}
        self._newest = 0
        self._tally, self._tallied = _Tally(), 0
        self._view: tuple[int, tuple[Roi, ...], Transitions] = (0, (), {})

    def add(
        self, x: float, y: float, duration_s: float = 0.0, previous: int | None = None
    ) -> tuple[int, int, bool, Sequence[Merge]]:
        """Bin a fixation that gaze reached straight from the one with handle `previous`.

        Returns its handle, its ROI, whether that ROI is new, and the merges that it caused.
        """
        roi, merges = self._binner.add(x / self.px_per_degree[0], y / self.px_per_degree[1])
        if merges:
            self._merged_into.update(merges)
            self.merges += [(len(self._bins), gone, kept) for gone, kept in merges]
        created = roi > self._newest
        if created:
            self._newest = roi
        self._points.append((x, y, duration_s))
        self._binned_at.append((x, y))
        self._bins.append(roi)
        self._previous.append(previous)
        self.version += 1
        return len(self._bins) - 1, roi, created, merges

    def amend(self, handle: int, point: tuple[float, float, float] | None) -> None:
        """Give a fixation its final x, y and duration, or take it back. It keeps its ROI."""
        self._points[handle] = point
        if handle < self._tallied:
            self._tally, self._tallied = _Tally(), 0
        self.version += 1

    def resolve(self, roi: int) -> int:
        """Return the id that an ROI goes by after the merges so far."""
        while roi in self._merged_into:
            roi = self._merged_into[roi]
        return roi

    def roi_of(self, handle: int) -> int:
        return self.resolve(self._bins[handle])

    @property
    def rois(self) -> tuple[Roi, ...]:
        """The ROIs, by id."""
        return self._viewed()[1]

    @property
    def transitions(self) -> Transitions:
        """How often gaze went from one ROI to another, by (source, target)."""
        return self._viewed()[2]

    @property
    def counts(self) -> Ints:
        """The transitions as a matrix, in the order of `rois`."""
        place = {roi.id: i for i, roi in enumerate(self.rois)}
        counts = np.zeros((len(place), len(place)), dtype=np.int64)
        for (source, target), count in self.transitions.items():
            counts[place[source], place[target]] = count
        return counts

    @property
    def points(self) -> Floats:
        """A row of x, y, duration_s and ROI for each fixation, in order."""
        rows = [(*point, self.roi_of(i)) for i, point in enumerate(self._points) if point]
        return np.array(rows, dtype=np.float64).reshape(-1, 4)

    @property
    def handles(self) -> int:
        """How many fixations were added, with those taken back."""
        return len(self._bins)

    def history(
        self, start: int = 0, stop: int | None = None
    ) -> list[tuple[tuple[float, float, float] | None, int, int | None]]:
        """Return for a range of handles: the point, the ROI as first binned, and `previous`."""
        rows = slice(start, stop)
        return list(zip(self._points[rows], self._bins[rows], self._previous[rows], strict=True))

    def rebinned(self, settings: Settings) -> "RoiGraph":
        """Return the graph that other settings would have given, with the same handles."""
        graph = RoiGraph(self.px_per_degree, settings, self.size)
        for place, previous, point in zip(
            self._binned_at, self._previous, self._points, strict=True
        ):
            graph.amend(graph.add(*place, previous=previous)[0], point)
        return graph

    def snapshot(self) -> Snapshot:
        """Return plain data from which `restored` builds the graph again."""
        kept = {old: new for new, old in enumerate(i for i, p in enumerate(self._points) if p)}
        fixations = [
            [*point, None if previous is None else kept.get(previous)]
            for point, previous in zip(self._points, self._previous, strict=True)
            if point
        ]
        return {"px_per_degree": self.px_per_degree, "size": self.size, "fixations": fixations}

    @classmethod
    def restored(cls, snapshot: Snapshot, settings: Settings) -> "RoiGraph":
        size = snapshot["size"]
        graph = cls(tuple(snapshot["px_per_degree"]), settings, size and tuple(size))
        for fixation in snapshot["fixations"]:
            graph.add(*fixation)
        return graph

    def _count(self, tally: _Tally, handles: range) -> None:
        for handle in handles:
            if (point := self._points[handle]) is not None:
                x, y, duration_s = point
                tally.add(self._bins[handle], (1, x, y, duration_s, x, y, x, y))
                previous = self._previous[handle]
                if previous is not None and self._points[previous] is not None:
                    tally.link(self._bins[previous], self._bins[handle], 1)

    def _viewed(self) -> tuple[int, tuple[Roi, ...], Transitions]:
        if self._view[0] != self.version:
            # The last fixation may still be amended, so it stays out of the running sums.
            settled = max(len(self._bins) - 1, self._tallied)
            self._count(self._tally, range(self._tallied, settled))
            self._tallied = settled
            last, merged = _Tally(), _Tally()
            self._count(last, range(settled, len(self._bins)))
            for tally in (self._tally, last):
                for roi, sums in tally.sums.items():
                    merged.add(self.resolve(roi), sums)
                for (source, target), count in tally.transitions.items():
                    merged.link(self.resolve(source), self.resolve(target), count)
            self._view = (self.version, self._describe(merged), merged.transitions)
        return self._view

    def _describe(self, tally: _Tally) -> tuple[Roi, ...]:
        total_s = sum(sums[3] for sums in tally.sums.values()) or math.inf
        dx, dy = (BOX_MARGIN_DEG * px for px in self.px_per_degree)
        low, (width, height) = (0.0, self.size) if self.size else (-math.inf, (math.inf,) * 2)
        return tuple(
            Roi(
                *(roi, x / n, y / n),
                *(max(x0 - dx, low), max(y0 - dy, low), min(x1 + dx, width), min(y1 + dy, height)),
                *(int(n), dwell_s, dwell_s / total_s),
            )
            for roi, (n, x, y, dwell_s, x0, y0, x1, y1) in sorted(tally.sums.items())
        )
