"""The graph of discovered ROIs of one viewing."""

import math
from array import array
from collections.abc import Sequence

import numpy as np

from gazegraph._utils.arrays import Floats, Ints
from gazegraph.images import Picture
from gazegraph.rois.binning import Merge, make_binner
from gazegraph.rois.snapshot import COLUMNS, DURATION, ROI, Roi, Snapshot, X, Y, described
from gazegraph.settings import Settings

Transitions = dict[tuple[int, int], int]
_NEVER_MOVED = array("d")
"""Ready-made fixations begin where they end, and a large study need not hold each place twice."""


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
        self._rows = array("d")
        """Those of `Snapshot.rows`, end to end."""
        self._binned_at = array("d")
        """Each handle's x and y as it began."""
        self._merged_into: dict[int, int] = {}
        self._newest = 0
        self._tally: _Tally
        self._tallied = 0
        self._view: tuple[int, tuple[Roi, ...], Transitions] | None = None

    def add(
        self, x: float, y: float, duration_s: float = 0.0, previous: int | None = None
    ) -> tuple[int, int, bool, Sequence[Merge]]:
        """Bin a fixation that gaze reached straight from the one with handle `previous`.

        Returns its handle, its ROI, whether that ROI is new, and the merges that it caused.
        """
        roi, merges = self._binner.add(x / self.px_per_degree[0], y / self.px_per_degree[1])
        if merges:
            self._merged_into.update(merges)
            self.merges += [(self.handles, gone, kept) for gone, kept in merges]
        created = roi > self._newest
        if created:
            self._newest = roi
        self._rows.extend((x, y, duration_s, roi, -1 if previous is None else previous))
        self._binned_at.extend((x, y))
        self.version += 1
        return self.handles - 1, roi, created, merges

    def amend(self, handle: int, point: tuple[float, float, float] | None) -> None:
        """Give a fixation its final x, y and duration, or take it back. It keeps its ROI."""
        at, rows = COLUMNS * handle, self._rows
        rows[at + X], rows[at + Y], rows[at + DURATION] = point or (math.nan,) * 3
        if handle < self._tallied:
            self._tallied = 0
        self.version += 1

    def close(self) -> None:
        """Take no more fixations, and free the bins."""
        del self._binner
        began, rows = self._binned_at, self._rows
        if began[::2] == rows[X::COLUMNS] and began[1::2] == rows[Y::COLUMNS]:
            self._binned_at = _NEVER_MOVED

    def resolve(self, roi: int) -> int:
        """Return the id that an ROI goes by after the merges so far."""
        while roi in self._merged_into:
            roi = self._merged_into[roi]
        return roi

    def roi_of(self, handle: int) -> int:
        return self.resolve(self._bin(handle))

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
        return self.snapshot().counts

    @property
    def points(self) -> Floats:
        """A row of x, y, duration_s and ROI for each fixation, in order."""
        return self.snapshot().points

    @property
    def handles(self) -> int:
        """How many fixations were added, with those taken back."""
        return len(self._rows) // COLUMNS

    def rebinned(self, settings: Settings) -> "RoiGraph":
        """Return the graph that other settings would have given, with the same handles."""
        graph = RoiGraph(self.px_per_degree, settings, self.size)
        for handle in range(self.handles):
            x, y, duration_s, _, previous = self._row(handle)
            start_x, start_y = self._binned_at[2 * handle : 2 * handle + 2] or (x, y)
            graph.add(start_x, start_y, previous=None if previous < 0 else int(previous))
            graph.amend(handle, (x, y, duration_s))
        return graph

    def snapshot(self, picture: Picture | None = None) -> Snapshot:
        """Return a still copy, at the cost of copying bytes. `picture` gives an unknown size."""
        rows, size = np.array(self._rows), self.size or (picture.size if picture else None)
        return Snapshot(rows.reshape(-1, COLUMNS), tuple(self.merges), self.px_per_degree, size)

    def _row(self, handle: int) -> Sequence[float]:
        return self._rows[COLUMNS * handle : COLUMNS * (handle + 1)]

    def _bin(self, handle: int) -> int:
        return int(self._rows[COLUMNS * handle + ROI])

    def _count(self, tally: _Tally, handles: range) -> None:
        for handle in handles:
            x, y, duration_s, _, previous = self._row(handle)
            if not math.isnan(x):
                tally.add(self._bin(handle), (1, x, y, duration_s, x, y, x, y))
                if previous >= 0 and not math.isnan(self._row(int(previous))[X]):
                    tally.link(self._bin(int(previous)), self._bin(handle), 1)

    def _viewed(self) -> tuple[int, tuple[Roi, ...], Transitions]:
        if self._view is None or self._view[0] != self.version:
            if not self._tallied:  # only now, since most graphs of a study are never read
                self._tally = _Tally()
            # The last fixation may still be amended, so it stays out of the running sums.
            settled = max(self.handles - 1, self._tallied)
            self._count(self._tally, range(self._tallied, settled))
            self._tallied = settled
            last, merged = _Tally(), _Tally()
            self._count(last, range(settled, self.handles))
            for tally in (self._tally, last):
                for roi, sums in tally.sums.items():
                    merged.add(self.resolve(roi), sums)
                for (source, target), count in tally.transitions.items():
                    merged.link(self.resolve(source), self.resolve(target), count)
            rois = described(merged.sums.items(), self.px_per_degree, self.size)
            self._view = (self.version, rois, merged.transitions)
        return self._view
