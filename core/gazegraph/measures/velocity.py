"""The peak velocity of saccades."""

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.inputs import Samples

SPAN_S = 0.006
"""Speed is taken over this long: enough to calm the noise, and short beside a saccade."""
SLOWEST_S = 0.0105
"""With samples further apart, a saccade has too few of them to show its peak."""


def peak_speeds(samples: Samples, interval_s: float, onset_s: Floats, offset_s: Floats) -> Floats:
    """Return the highest speed in pixels a second between each onset and offset.

    It is NaN where gaze was lost on the way, or where the tracker is slower than 100 Hz.
    """
    time_s, x, y = samples[:3]
    step = max(round(SPAN_S / interval_s), 1) if interval_s else len(time_s)
    if interval_s > SLOWEST_S or len(time_s) <= step or not len(onset_s):
        return np.full(len(onset_s), np.nan)
    last = len(time_s) - step - 1
    first = (np.searchsorted(time_s, onset_s) - step).clip(0, last)
    counts = np.maximum(np.searchsorted(time_s, offset_s).clip(0, last) - first + 1, 1)
    starts = np.cumsum(counts) - counts
    here = np.repeat(first - starts, counts) + np.arange(counts.sum())
    there = here + step
    # Timestamps jitter more than a camera does, so they count only where samples are absent.
    absent = time_s[there] - time_s[here] > (step + 0.75) * interval_s
    took_s = np.where(absent, time_s[there] - time_s[here], step * interval_s)
    speeds = np.hypot(x[there] - x[here], y[there] - y[here]) / took_s
    return np.asarray(np.maximum.reduceat(speeds, starts))
