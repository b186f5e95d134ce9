"""An ROI graph as it stood at any moment, from the ROIs that the pipeline gave its fixations."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats, Ints
from gazegraph.rois.graph import RoiGraph

X, Y, DURATION, ROI, PREVIOUS = range(5)


class Node(NamedTuple):
    id: int
    x: float
    y: float
    fixations: int
    dwell_s: float


class Standing(NamedTuple):
    """A graph at one moment."""

    px_per_degree: tuple[float, float]
    nodes: list[Node]
    counts: Ints
    """The transitions, in the order of `nodes`."""
    points: Floats
    """As `RoiGraph.points`."""
    roi_by_handle: Ints


def history_rows(graph: RoiGraph, start: int = 0, stop: int | None = None) -> Floats:
    """Return a row for each handle. One taken back is NaN, and -1 stands for no previous one."""
    rows = [
        (*(point or (math.nan,) * 3), roi, -1 if previous is None else previous)
        for point, roi, previous in graph.history(start, stop)
    ]
    return np.array(rows, dtype=np.float64).reshape(-1, 5)


@dataclass
class History:
    """It bins nothing. It counts in arrays, so that a seek in a long trial is immediate."""

    px_per_degree: tuple[float, float]
    rows: Floats = field(default_factory=lambda: np.empty((0, 5)))
    merges: list[tuple[int, int, int]] = field(default_factory=list)
    """The handle of the fixation that caused each, the ROI that went, and the one that stayed."""

    @classmethod
    def of(cls, graph: RoiGraph) -> "History":
        return cls(graph.px_per_degree, history_rows(graph), list(graph.merges))

    def standing(
        self, stop: int | None = None, growing: Sequence[tuple[int, float]] = ()
    ) -> Standing:
        """Return the graph before handle `stop`. `growing` has handles with their dwell so far."""
        rows = self.rows[:stop].copy()
        for handle, duration_s in growing:
            rows[handle : handle + 1, DURATION] = duration_s
        first = rows[:, ROI].astype(np.int64)
        merges = [merge for merge in self.merges if merge[0] < len(rows)]
        newest = max([first.max(initial=0), *(gone for _, gone, _ in merges)])
        final = np.arange(newest + 1)
        for _, gone, kept in reversed(merges):
            final[gone] = final[kept]
        rows[:, ROI] = rois = final[first]

        kept_rows = ~np.isnan(rows[:, X])
        points = rows[kept_rows, :PREVIOUS]
        sizes = np.bincount(rois[kept_rows], minlength=len(final))
        ids = np.flatnonzero(sizes)
        x, y, dwell_s = (np.bincount(rois[kept_rows], points[:, i])[ids] for i in (X, Y, DURATION))
        columns = ids, x / sizes[ids], y / sizes[ids], sizes[ids], dwell_s
        nodes = [Node(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]

        previous = rows[:, PREVIOUS].astype(np.int64)
        moved = kept_rows & (previous >= 0) & kept_rows[previous] & (rois[previous] != rois)
        places = np.searchsorted(ids, rois)
        counts = np.zeros((len(ids), len(ids)), dtype=np.int64)
        np.add.at(counts, (places[previous[moved]], places[moved]), 1)
        return Standing(self.px_per_degree, nodes, counts, points, rois)
