"""Measures movement at three time scales, and learns how much of it is noise."""

import math

from gazegraph._utils.arrays import Floats
from gazegraph._utils.compiled import inner
from gazegraph.fixations.outbox import slot
from gazegraph.fixations.state import COARSE, FINE, MAX_WINDOW, SCALES, State, X, Y
from gazegraph.fixations.timing import SHORTEST_S

REVIEW_S = 0.032
QUANTILE = 0.4
"""Below the median, because saccades raise the finest scale's values."""
GAIN = 0.04
FLOOR = 1e-6
FASTEST_DEG_S = 300.0
TREMOR_DEG = 0.01


@inner
def mean(s: State, start: int, stop: int) -> tuple[float, float]:
    a, b, share = slot(start), slot(stop), 1 / (stop - start)
    return (s.ring[b, X] - s.ring[a, X]) * share, (s.ring[b, Y] - s.ring[a, Y]) * share


@inner
def squared_distance(s: State, start: int, stop: int, x: float, y: float) -> float:
    mean_x, mean_y = mean(s, start, stop)
    return (mean_x - x) ** 2 + (mean_y - y) ** 2


@inner
def movement(s: State, stop: int, before: int, after: int) -> float:
    """Return the squared distance between the means of two adjacent windows that end at `stop`."""
    a, b, c = slot(stop - after - before), slot(stop - after), slot(stop)
    ring, share = s.ring, 1 / (before * after)
    dx = (ring[c, X] - ring[b, X]) * before - (ring[b, X] - ring[a, X]) * after
    dy = (ring[c, Y] - ring[b, Y]) * before - (ring[b, Y] - ring[a, Y]) * after
    return float((dx * dx + dy * dy) * share * share)


@inner
def limit(s: State, rule: Floats, scale: int) -> float:
    """Return the square of one of the limits in `Rules`, at the present noise and rate."""
    return float(rule[0] ** 2 + rule[1] ** 2 * s.noise[scale] + s.drift[scale])


@inner
def slack(s: State, start: int) -> float:
    """Return what to add to a limit if there was a dropout after sample `start`."""
    return s.bridged_limit if start < s.bridged else 0.0


@inner
def _noise_share(s: State, half_deg: float) -> float:
    noise = math.sqrt(s.noise[FINE] - FLOOR)
    return noise / (noise + half_deg)


@inner
def hidden_share(s: State) -> float:
    """Return how much of a saccade's faint start and end the noise hides, from 0 to 1."""
    return _noise_share(s, s.hiding_deg)


@inner
def flown(s: State, sample: int, x: float, y: float) -> float:
    """Return how long an eye takes from (x, y) to a sample, if its first degree takes 1.

    Gaze without noise is no eye's, and may jump in no time.
    """
    distance = math.sqrt(squared_distance(s, sample, sample + 1, x, y))
    return math.sqrt(min(distance, FASTEST_DEG_S * s.interval_s)) * _noise_share(s, TREMOR_DEG)


@inner
def _learn(s: State, scale: int) -> None:
    """Move the noise towards a running quantile of movement, in steps that are large at first."""
    s.noise_seen[scale] += 1
    gain, noise = max(GAIN, 3 / (s.noise_seen[scale] + 2)), s.noise[scale]
    moved = movement(s, s.count, s.window[scale], s.window[scale])
    hushed = moved < noise * 0.01
    s.hushed[scale] = s.hushed[scale] + 1 if hushed and moved > FLOOR else 0
    if moved > noise:
        noise *= (1 + gain * QUANTILE) ** 2
    elif hushed and (s.noise_seen[scale] < 16 or s.hushed[scale] >= 2):
        # What was learnt was movement, as when a recording begins in it, and would hide saccades.
        noise /= 8
    else:
        noise /= (1 + gain * (1 - QUANTILE)) ** 2
    s.noise[scale] = max(noise, FLOOR)


@inner
def review(s: State, learn: bool) -> None:
    """Fit the windows to the sampling rate, and measure the noise in them."""
    interval_s = max(s.interval_s, SHORTEST_S)
    rate_hz, width = 1 / interval_s, 0
    pause_s = REVIEW_S if s.noise_seen[COARSE] > 32 else REVIEW_S / 8
    s.next_review = s.count + (1 if s.count < 16 else int(pause_s * rate_hz))
    for scale in range(SCALES):
        width = min(max(int(s.window_s[scale] * rate_hz + 0.5), width + 1), MAX_WINDOW)
        s.window[scale] = width
        s.drift[scale] = (s.drift_deg_s * max(width * interval_s - s.window_s[scale], 0.0)) ** 2
        # The finest scale learns during movement too, or a rise in noise would be one long saccade.
        if learn and s.count - 2 * width >= (0 if scale == FINE else s.calm):
            _learn(s, scale)
