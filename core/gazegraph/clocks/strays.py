"""Wild timestamps. One rule serves all files and streams.

A timestamp is believed if it is one of a few that follow each other, or if it lies in line between
such. Any other is wild: its sample is left out, and its trial is flagged.
"""

import numpy as np

from gazegraph._utils.arrays import Bools, Floats
from gazegraph.inputs import Fault

AGREEING = 3
"""This many timestamps that follow each other are a clock, and no slip."""
FAULT = "bad_timestamp"
JITTER_S = 0.05
"""Samples that are out of order by less than this were only written late."""
_FAR_S = 60.0
"""A lone sample is not this far from all the others, or from its own arrival."""


def wild(stamp_s: Floats, arrival_s: Floats | None = None, back_s: float = JITTER_S) -> Bools:
    """Say which timestamps, in the order of their arrival, are contradicted by the rest.

    A stamp may lie `back_s` behind the one before it.

    >>> wild(np.array([0.0, 0.1, 0.2, 99.0, 0.4, 0.5, 0.6])).nonzero()[0].tolist()
    [3]
    """
    found = ~np.isfinite(stamp_s)
    if arrival_s is not None and not found.all():
        lag_s = arrival_s - stamp_s
        found |= abs(lag_s - np.median(lag_s[~found])) > _FAR_S
    if found.any():
        found[~found] = _out_of_line(stamp_s[~found], back_s)
        return found
    return _out_of_line(stamp_s, back_s)


def _out_of_line(stamp_s: Floats, back_s: float) -> Bools:
    steps_s, found = np.diff(stamp_s), np.zeros(len(stamp_s), bool)
    if len(steps_s) < AGREEING or abs(steps_s).max() <= back_s:
        return found
    usual_s = float(np.median(abs(steps_s[:: 1 + len(steps_s) // 1000])))
    breaks = np.flatnonzero((steps_s < -back_s) | (steps_s > back_s + usual_s)) + 1
    lengths = np.diff(breaks, prepend=0, append=len(stamp_s))
    if lengths.min() >= AGREEING or lengths.max() < AGREEING:
        return found
    believed = np.repeat(lengths >= AGREEING, lengths)
    anchors, doubtful = np.flatnonzero(believed), np.flatnonzero(~believed)
    after = np.searchsorted(anchors, doubtful)
    anchors_s = stamp_s[anchors]
    around_s = np.concatenate([anchors_s[:1] - _FAR_S, anchors_s, anchors_s[-1:] + _FAR_S])
    own_s, before_s, after_s = stamp_s[doubtful], around_s[after], around_s[after + 1]
    astray = (own_s < before_s - back_s) | (own_s > after_s + back_s)
    # Where the clock went back, a stamp may belong to either side.
    far = np.minimum(abs(own_s - before_s), abs(own_s - after_s)) > _FAR_S
    found[doubtful] = astray & ((before_s <= after_s + back_s) | far)
    return found


def faults(kept_s: Floats, left_out: Bools) -> list[Fault]:
    """Flag each place at which samples were left out, given the times of those that were kept."""
    if not (left_out.any() and len(kept_s)):
        return []
    beside = np.minimum(np.cumsum(~left_out)[left_out], len(kept_s) - 1)
    return [Fault(time_s, FAULT) for time_s in np.unique(kept_s[beside]).tolist()]
