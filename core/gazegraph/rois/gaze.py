"""Gaze as ROIs are tested against it: stretches of time, each with one position."""

import math
from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from gazegraph._utils.arrays import Floats

Gaze = Floats
"""Rows of onset_s, offset_s, x, y and the fixation's index, in order and without overlap.

A fixation has one row and a pursuit several. Raw samples are a row each, all with one index.
"""
ONSET, OFFSET, X, Y, INDEX = range(5)
Path = tuple[tuple[float, float, float], ...]
"""Time, x and y along a pursuit."""


class Look(Protocol):
    """A fixation or a pursuit."""

    @property
    def onset_s(self) -> float: ...
    @property
    def offset_s(self) -> float: ...
    @property
    def x(self) -> float: ...
    @property
    def y(self) -> float: ...
    @property
    def path(self) -> Path: ...


def of_fixations(fixations: Iterable[Look], first: int = 0) -> Gaze:
    rows: list[Sequence[float]] = []
    for index, look in enumerate(fixations, first):
        if not look.path:
            rows.append((look.onset_s, look.offset_s, look.x, look.y, index))
            continue
        time_s, x, y = np.array(look.path).T
        middles_s = ((time_s[1:] + time_s[:-1]) / 2).clip(look.onset_s, look.offset_s)
        edges_s = [look.onset_s, *middles_s.tolist(), look.offset_s]
        steps = zip(edges_s, edges_s[1:], x, y, strict=False)
        rows += [(*step, index) for step in steps if step[0] < step[1]]
    return np.array(rows, np.float64).reshape(-1, 5)


def of_samples(time_s: Floats, x: Floats, y: Floats, longest_s: float) -> Gaze:
    """Return each sample with gaze, lasting until the next or at most for `longest_s`."""
    offset_s = np.minimum(np.append(time_s[1:], np.inf), time_s + longest_s)
    rows = np.column_stack([time_s, offset_s, x, y, np.zeros(len(x))])
    return np.asarray(rows[np.isfinite(x + y)], np.float64)


def through(gaze: Gaze, times_s: Floats, placements: Floats) -> Gaze:
    """Return gaze in the pixels of a stimulus that has each placement from its time on.

    Gaze is cut where the placement changes, and left out where that is NaN or not yet given.
    """
    if (
        len(gaze)
        and len(times_s) == 2
        and times_s[0] <= gaze[0, ONSET] <= gaze[-1, ONSET] < times_s[1]
    ):
        a, b, c, d, e, f = placements[0]  # as under a still picture, which is worth a short cut
        if gaze[-1, OFFSET] <= times_s[1] and math.isfinite(a + b + c + d + e + f):
            own, x, y = gaze.copy(), gaze[:, X], gaze[:, Y]
            own[:, X], own[:, Y] = a * x + b * y + c, d * x + e * y + f
            return own
    first = np.maximum(np.searchsorted(times_s, gaze[:, ONSET], "right") - 1, 0)
    stop = np.searchsorted(times_s, gaze[:, OFFSET])
    counts = np.maximum(stop - first, gaze[:, ONSET] >= times_s[0])
    keys = np.repeat(first - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
    cut, (a, b, c, d, e, f) = np.repeat(gaze, counts, axis=0), placements[keys].T
    cut[:, ONSET] = np.maximum(cut[:, ONSET], times_s[keys])
    cut[:, OFFSET] = np.minimum(cut[:, OFFSET], np.append(times_s[1:], np.inf)[keys])
    cut[:, X], cut[:, Y] = a * cut[:, X] + b * cut[:, Y] + c, d * cut[:, X] + e * cut[:, Y] + f
    return np.asarray(cut[np.isfinite(cut[:, X])], np.float64)
