"""The detector's thresholds. They are in degrees, seconds or multiples of the measured noise."""

from typing import NamedTuple

GAP_S = 0.095
"""Gaze unseen for this long is a gap; anything shorter is bridged. It is 0.1 s less jitter."""
MIN_BLINK_S = 0.05
START_WITHIN_S = 0.06
END_WITHIN_S = 0.028
EDGE_S = 5e-6
"""A fixation ends this much before the next sample, so that rounding never takes that in."""


class Rules(NamedTuple):
    """The fitted thresholds. Triples are for the fine, middle and coarse time scale."""

    window_s: tuple[float, float, float] = (0.004, 0.012, 0.032)
    """Movement is the distance between the mean positions in two adjacent windows."""
    leave_deg: tuple[float, float, float] = (0.12, 0.25, 0.5)
    leave_noise: tuple[float, float, float] = (4.0, 4.0, 4.0)
    """Movement that may end a fixation: a floor and a multiple of the noise, added in squares."""
    rest_deg: tuple[float, float, float] = (0.06, 0.15, 0.4)
    rest_noise: tuple[float, float, float] = (3.5, 3.5, 3.5)
    """The same for movement that keeps a fixation from starting."""
    rest_s: float = 0.036
    """How long gaze must rest for a fixation to start."""
    away_deg: float = 0.25
    away_noise: float = 3.0
    """How far gaze must stay from where it was, or its movement was only a spike."""
    edge_noise: float = 1.0
    edge_deg: float = 0.04
    """Samples displaced by this much towards a saccade's goal are part of it."""
    drift_deg_s: float = 3.0
    """How fast gaze may drift between samples that lie far apart."""
    lead_s: float = 0.004
    settle_s: float = 0.016
    """How much of a saccade's start, and of the wobble after it, strong noise hides."""
    hiding_deg: float = 0.1
    """The noise that hides half as much."""
    reopen_s: float = 0.04
    """How long the lid disturbs gaze after the last movement that follows a blink."""
