"""Checking the timestamps in a table of samples."""

import math

import numpy as np

from gazegraph._utils.arrays import Bools, Floats
from gazegraph.clocks.strays import JITTER_S
from gazegraph.inputs import Samples
from gazegraph.io.timeline import interval_s

_FEWEST = 5
"""With fewer samples, nothing shows which timestamps are the right ones."""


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
