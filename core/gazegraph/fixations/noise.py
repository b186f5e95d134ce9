"""Measures movement at three time scales, and learns how much of it is noise."""

from numba import njit

from gazegraph.fixations.outbox import slot
from gazegraph.fixations.state import MAX_WINDOW, SCALES, State, X, Y
from gazegraph.fixations.timing import SHORTEST_S

REVIEW_S = 0.01
QUANTILE = 0.4
"""Below the median, because saccades raise the finest scale's values."""
GAIN = 0.05
FLOOR = 1e-6


@njit
def mean(s: State, start: int, stop: int) -> tuple[float, float]:
    a, b, share = slot(start), slot(stop), 1 / (stop - start)
    return (s.ring[b, X] - s.ring[a, X]) * share, (s.ring[b, Y] - s.ring[a, Y]) * share


@njit
def movement(s: State, before: int, after: int) -> float:
    """Return the squared distance from the newest `after` samples to the `before` before them."""
    a, b, c = slot(s.count - after - before), slot(s.count - after), slot(s.count)
    ring = s.ring
    dx = (ring[c, X] - ring[b, X]) * before - (ring[b, X] - ring[a, X]) * after
    dy = (ring[c, Y] - ring[b, Y]) * before - (ring[b, Y] - ring[a, Y]) * after
    return float((dx * dx + dy * dy) / (before * after) ** 2)


@njit
def review(s: State, learn: bool) -> None:
    """Fit the windows to the sampling rate, and the limits to the noise."""
    rate_hz = 1 / max(s.interval_s, SHORTEST_S)
    s.next_review = s.count + (1 if s.count < 32 else max(int(REVIEW_S * rate_hz), 1))
    width = 0
    for k in range(SCALES):
        width = min(max(int(s.window_s[k] * rate_hz + 0.5), width + 1), MAX_WINDOW)
        s.window[k] = width
        if learn and s.count - 2 * width >= (s.calm - 1 if k == 0 else s.calm) >= 0:
            # A running quantile, in steps that are large at first.
            s.noise_seen[k] += 1
            gain = max(GAIN, 6 / (s.noise_seen[k] + 2))
            if movement(s, width, width) > s.noise[k]:
                s.noise[k] *= (1 + gain * QUANTILE / 2) ** 2
            else:
                s.noise[k] = max(s.noise[k] / (1 + gain * (1 - QUANTILE) / 2) ** 2, FLOOR)
        # At low rates the windows are longer than meant, and the eye drifts further in them.
        drift = (s.drift_deg_s * max(width / rate_hz - s.window_s[k], 0.0)) ** 2
        s.leave_limit[k] = s.leave_deg[k] ** 2 + drift + s.leave_noise[k] ** 2 * s.noise[k]
        s.rest_limit[k] = s.rest_deg[k] ** 2 + drift + s.rest_noise[k] ** 2 * s.noise[k]
