"""Sets of time, as rows of onset and offset in order and without overlap."""

import numpy as np

from gazegraph._utils.arrays import Bools, Floats

Intervals = Floats
NEVER: Intervals = np.empty((0, 2))


def merged(intervals: Floats, apart_s: float = 1e-9) -> Intervals:
    """Return the time that any of the rows cover, with holes of up to `apart_s` closed.

    >>> merged(np.array([[4.0, 5], [0, 2], [1, 3]])).tolist()
    [[0.0, 3.0], [4.0, 5.0]]
    """
    if len(intervals) < 2:
        return intervals.reshape(-1, 2)
    onset_s, offset_s = intervals[np.argsort(intervals[:, 0], kind="stable")].T
    reach_s = np.maximum.accumulate(offset_s)
    apart = onset_s[1:] > reach_s[:-1] + apart_s
    return np.column_stack([onset_s[np.append(True, apart)], reach_s[np.append(apart, True)]])


def time_before(intervals: Intervals, times_s: Floats) -> Floats:
    """Return how much of the intervals lies before each time.

    >>> np.diff(time_before(np.array([[0.5, 1.25]]), np.array([0.0, 1, 2]))).tolist()
    [0.5, 0.25]
    """
    if not len(intervals):
        return np.zeros(len(times_s))
    totals_s = np.zeros(intervals.size)
    totals_s[1::2] = intervals[:, 1] - intervals[:, 0]
    return np.asarray(np.interp(times_s, intervals.ravel(), totals_s.cumsum()))


def covers(intervals: Intervals, times_s: Floats) -> Bools:
    """Say which times lie in an interval. Its onset is inside, and its offset is not."""
    return np.asarray(np.searchsorted(intervals.ravel(), times_s, "right") % 2 == 1)
