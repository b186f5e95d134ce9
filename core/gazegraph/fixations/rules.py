"""The detector's thresholds. They are in degrees, seconds or multiples of the measured noise."""

from typing import NamedTuple

GAP_S = 0.095
"""Gaze unseen for this long is a gap; anything shorter is bridged. It is 0.1 s less jitter."""
MIN_BLINK_S = 0.05
START_WITHIN_S = 0.06
CONFIRM_S = 0.028
END_WITHIN_S = 0.0299
"""An end is confirmed for about the first, and never dated back further than the second."""
EDGE_S = 5e-6
"""A fixation ends this much before the next sample, so that rounding never takes that in."""

REST_S = 0.04
"""How long gaze must rest for a fixation to start."""
WANDER = (1.5, 4.0)
"""Gaze that creeps this far from a fixation's mean has left it, however slowly."""

Limit = tuple[float, float]


class Rules(NamedTuple):
    """The fitted thresholds.

    Movement is the distance between the mean positions in two adjacent windows. A limit is a pair:
    degrees, and a multiple of the noise at that window's width. The two add in squares.
    """

    window_s: tuple[float, float, float] = (0.0067, 0.0134, 0.0191)
    """The fine, the middle and the coarse window."""
    leave_fine: Limit = (0.3, 8.7)
    leave_coarse: Limit = (0.89, 3.3)
    """Movement that may end a fixation."""
    away: Limit = (0.22, 1.7)
    """How far gaze must then stay from where it was, or the movement was only a spike."""
    edge: Limit = (0.041, 1.26)
    """Samples displaced this far towards a saccade's goal are part of the saccade."""
    rest_fine: Limit = (0.091, 5.1)
    rest_middle: Limit = (0.41, 3.4)
    """Movement that keeps a fixation from starting."""
    drift_deg_s: float = 1.58
    """How fast gaze may drift between samples that lie far apart."""
    flight_s: float = 0.0083
    landing_s: float = 0.0071
    """How long a saccade takes for its first degree, and for its last."""
    lead_s: float = 0.0038
    settle_s: float = 0.038
    """How much of a large saccade's start, and of the wobble after it, strong noise hides."""
    hiding_deg: float = 0.129
    """The noise that hides half as much."""
    wobbling_deg: float = 0.44
    """The saccade that wobbles for half as long."""
    reopen_s: float = 0.0156
    """How long the lid disturbs gaze after the last movement that follows a blink."""
