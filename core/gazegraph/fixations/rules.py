"""The detector's thresholds. They are in degrees, seconds or multiples of the measured noise."""

from typing import NamedTuple

GAP_S = 0.095
"""Gaze unseen for this long is a gap; anything shorter is bridged. It is 0.1 s less jitter."""
MIN_BLINK_S = 0.05
START_WITHIN_S = 0.06
CONFIRM_S = 0.028
END_WITHIN_S = 0.0299
"""An end is confirmed for about the first, and never dated back further than the second."""
NOISY_DEG = 0.08
NOISY_END_WITHIN_S = 0.0399
"""Noise above the first hides a saccade for longer, so an end may be dated back by the second."""
ROUNDING_S = 5e-6

REST_S = 0.04
"""How long gaze must rest for a fixation to start."""
STEADY_S = 0.048
"""Or how long it must move steadily, for a pursuit to start at speed."""
LID_S = 0.15
"""Movement this soon after a gap is put down to the eyelid."""

SLOWEST_PURSUIT_DEG_S = 0.5
FASTEST_PURSUIT_DEG_S = 50.0
SHORTEST_PURSUIT_S = 0.1
WIDE_PURSUIT = 2.5
"""A path this many times as wide as `Rules.pursuit` is a pursuit, whatever its shape and speed."""
PATH_STEP_S = 0.04

Limit = tuple[float, float]


class Rules(NamedTuple):
    """The fitted thresholds.

    Movement is the distance between the mean positions in two adjacent windows. A limit is a pair:
    degrees, and a multiple of the noise at that window's width. The two add in squares.
    """

    window_s: tuple[float, float, float] = (0.0063, 0.0114, 0.0187)
    """The fine, the middle and the coarse window."""
    leave_fine: Limit = (0.33, 8.7)
    leave_coarse: Limit = (0.89, 3.3)
    """Movement that may end a fixation."""
    away: Limit = (0.18, 1.7)
    """How far gaze must then stay from where it was, or the movement was only a spike."""
    edge: Limit = (0.032, 1.25)
    """Samples displaced this far towards a saccade's goal are part of the saccade."""
    rest_fine: Limit = (0.062, 6.1)
    rest_middle: Limit = (0.5, 3.5)
    """Movement that keeps a fixation from starting."""
    drift_deg_s: float = 1.47
    """How fast gaze may drift between samples that lie far apart."""
    flight_s: float = 0.0087
    landing_s: float = 0.0086
    """How long a saccade takes for its first degree, and for its last."""
    lead_s: float = 0.0034
    settle_s: float = 0.0365
    """How much of a large saccade's start, and of the wobble after it, strong noise hides."""
    hiding_deg: float = 0.13
    """The noise that hides half as much."""
    wobbling_deg: float = 0.41
    """The saccade that wobbles for half as long."""
    reopen_s: float = 0.015
    """How long the lid disturbs gaze after the last movement that follows a blink."""
    stretch: float = 1.2
    """A saccade's first half takes this many times as long as the parabola that is fitted to it."""
    glide_window_s: float = 0.14
    glide_lag_s: float = 0.018
    """The time over which the velocity of pursuit is measured, and how long ago that time ends."""
    glide_noise_deg: float = 0.135
    """The noise that makes that time twice as long."""
    glide_floor: Limit = (0.043, 2.7)
    start_floor: Limit = (0.25, 2.0)
    """Movement that is too small to be taken for pursuit: within a look, and at its start."""
    steady_share: float = 0.7
    """Of the limits for rest, the share that a pursuit must keep to if it starts at speed."""
    speeding: float = 1.18
    """How many times as fast pursuit may suddenly get."""
    pursuit: Limit = (0.95, 6.0)
    """A look that travels further is marked as pursuit."""
