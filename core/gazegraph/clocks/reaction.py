"""Whether gaze is delayed or its clock is wrong. Arrival cannot tell, but the eyes can.

Both make samples arrive after their timestamps. With a delay, the timestamps show the eyes on a
target a usual reaction time after it came up. With a clock that is behind they show them there too
soon, or even before it was shown.
"""

import math
from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.inputs import Samples

OFFSET_S = 0.1
"""A steady lag up to this is taken as the tracker's latency."""
FASTEST_S, USUAL_S, SLOWEST_S = 0.08, 0.25, 0.6
"""From a target's onset until the eyes are on it."""
_MARGIN_S = 0.05
_STEP_S = 0.01
_LONGEST_S = 3.0
_FOLLOWED = 0.75
"""The share of gaze that must lie nearest to the target of its time."""


class Timing(NamedTuple):
    shift_s: float = 0.0
    """What to add to the timestamps."""
    delay_s: float = 0.0
    """The lag that is shown to be a delay."""
    doubtful: bool = False


def reaction_s(gaze: Samples, edges_s: Floats, targets: Floats, lag_s: float) -> float:
    """Return how long gaze trails the targets by its timestamps, or NaN if it does not follow them.

    Target i, a row of x and y, is shown from `edges_s[i]` to `edges_s[i + 1]`.
    """
    seen = np.isfinite(gaze.x + gaze.y)
    _, rows = np.unique(gaze.time_s[seen] // _STEP_S, return_index=True)
    time_s, x, y = (column[seen][rows] for column in gaze[:3])
    nearest = np.hypot(x[:, None] - targets[:, 0], y[:, None] - targets[:, 1]).argmin(axis=1)
    if len(set(nearest.tolist())) < 3:
        return math.nan
    trails_s = np.arange(-max(lag_s, 0.0) - SLOWEST_S, _LONGEST_S, _STEP_S)
    shown = np.searchsorted(edges_s, time_s - trails_s[:, None], "right") - 1
    # Only the steps between targets count: nobody knows where the eyes were before and after.
    agreed = (shown.clip(0, len(targets) - 1) == nearest).sum(axis=1)
    best = np.flatnonzero(agreed == agreed.max())
    during = (shown[best[0]] >= 0) & (shown[best[0]] < len(targets))
    if not during.any() or (shown[best[0]] == nearest)[during].mean() < _FOLLOWED:
        return math.nan
    return float(np.median(trails_s[best]))


def timing_of(lag_s: float, reaction_s: float) -> Timing:
    """Explain a steady lag by the reaction time that the timestamps show.

    >>> timing_of(0.4, reaction_s=-0.15)
    Timing(shift_s=0.4, delay_s=0.0, doubtful=False)
    >>> timing_of(0.4, reaction_s=0.25)
    Timing(shift_s=0.0, delay_s=0.4, doubtful=False)
    """
    if reaction_s > SLOWEST_S:  # as when a sender stamps late samples with the time of sending
        return Timing(doubtful=True)
    if not lag_s > OFFSET_S:
        return Timing()
    if reaction_s < FASTEST_S and reaction_s + lag_s <= SLOWEST_S:
        return Timing(shift_s=lag_s)
    if reaction_s < -_MARGIN_S:  # some of each, in parts that can only be guessed
        return Timing(shift_s=USUAL_S - reaction_s, doubtful=True)
    if reaction_s >= max(FASTEST_S, USUAL_S + _MARGIN_S - lag_s / 2):
        return Timing(delay_s=lag_s)
    return Timing(doubtful=True)
