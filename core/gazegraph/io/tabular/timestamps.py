"""Checking the timestamps in a table of samples."""

import math

import numpy as np

from gazegraph._utils.arrays import Bools, Floats
from gazegraph.inputs import Samples
from gazegraph.io.timeline import JITTER_S, interval_s

_FAR_S = 60.0
"""A trial's first or last sample is not this far from all the others."""
_FEWEST = 5
"""With fewer samples, nothing shows which timestamps are the right ones."""


def wild(time_s: Floats) -> Bools:
    """Say which lone timestamps of a trial are contradicted by those around them.

    >>> wild(np.array([0.0, 0.1, 99.0, 0.3, 0.4, 0.5])).nonzero()[0].tolist()
    [2]
    """
    found = np.zeros(len(time_s), bool)
    if len(time_s) < _FEWEST:
        return found
    before, own, after = time_s[:-2], time_s[1:-1], time_s[2:]
    found[1:-1] = (before <= after) & ((own > after + JITTER_S) | (own < before - JITTER_S))
    for edge, steps_s in ((0, np.diff(time_s[:3])), (-1, np.diff(time_s[-3:])[::-1])):
        found[edge] = 0 <= steps_s[1] < 1 and not -JITTER_S <= steps_s[0] < _FAR_S
    return found


def doubled(samples: Samples, firsts: Bools) -> Bools:
    """Say which rows copy the one before. A tracker faster than its clock has ties that differ."""
    ties = (np.diff(samples.time_s, prepend=math.nan) == 0) & ~firsts
    rows = np.flatnonzero(ties)
    same = all(np.array_equal(v[rows], v[rows - 1], equal_nan=True) for v in (samples.x, samples.y))
    return np.asarray(ties & same)


def rounded(time_s: Floats) -> bool:
    """Say whether samples share timestamps that are too coarse to space them out by."""
    tied = len(time_s) >= _FEWEST and np.mean(np.diff(time_s) == 0) > 0.25
    return bool(tied and not 0 < interval_s(time_s) <= JITTER_S)
