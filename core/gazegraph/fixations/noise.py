"""Measures movement at three time scales, and learns how much of it is noise."""

import math

from gazegraph._utils.arrays import Floats
from gazegraph._utils.compiled import inner
from gazegraph.fixations.glide import place, unexplained
from gazegraph.fixations.ring import shift
from gazegraph.fixations.rules import NOISY_END_WITHIN_S, PATH_STEP_S, STEADY_S
from gazegraph.fixations.state import COARSE, FINE, MAX_WINDOW, MIDDLE, SCALES, State
from gazegraph.fixations.timing import SHORTEST_S

REVIEW_S = 0.032
QUANTILE = 0.4
"""Below the median, because saccades raise the finest scale's values."""
GAIN = 0.04
FLOOR = 1e-6
FASTEST_DEG_S = 300.0
TREMOR_DEG = 0.01


@inner
def movement(s: State, stop: int, before: int, after: int, least: float) -> float:
    """Return the squared step between two adjacent windows.

    Pursuit is taken off only where the step is more than `least`, since that takes time.
    """
    dx, dy = shift(s, stop, before, after)
    moved = dx * dx + dy * dy
    if moved <= least:
        return moved
    skipped = s.skipped if stop - before - after < s.bridged else 0.0
    return unexplained(s, dx, dy, (before + after) / 2 + skipped)


@inner
def _limit(s: State, rule: Floats, scale: int) -> float:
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
    at_x, at_y = place(s, sample, sample + 1)
    distance = math.sqrt((at_x - x) ** 2 + (at_y - y) ** 2)
    return math.sqrt(min(distance, FASTEST_DEG_S * s.interval_s)) * _noise_share(s, TREMOR_DEG)


@inner
def _learn(s: State, scale: int) -> None:
    """Move the noise towards a running quantile of movement, in steps that are large at first."""
    s.noise_seen[scale] += 1
    gain, noise = max(GAIN, 3 / (s.noise_seen[scale] + 2)), s.noise[scale]
    moved = movement(s, s.count, s.window[scale], s.window[scale], noise)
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
def _samples_in(s: State, duration_s: float) -> int:
    return min(max(int(duration_s / s.fitted_s + 0.5), 1), MAX_WINDOW)


@inner
def _fit_windows(s: State, interval_s: float) -> None:
    s.fitted_s, width = interval_s, 0
    for scale in range(SCALES):
        width = s.window[scale] = min(max(_samples_in(s, s.window_s[scale]), width + 1), MAX_WINDOW)
        s.drift[scale] = (s.drift_deg_s * max(width * interval_s - s.window_s[scale], 0.0)) ** 2
    s.steady_half = max(_samples_in(s, STEADY_S / 2), 2)
    s.glide_lag, s.glide_half = _samples_in(s, s.glide_lag_s), s.glide_window_s / 2 / interval_s
    s.path_step, s.unsure = _samples_in(s, PATH_STEP_S), _samples_in(s, NOISY_END_WITHIN_S)


@inner
def review(s: State, learn: bool) -> None:
    """Fit the windows to the sampling rate, and measure the noise in them."""
    interval_s = max(s.interval_s, SHORTEST_S)
    pause_s = REVIEW_S if s.noise_seen[COARSE] > 32 else REVIEW_S / 8
    if abs(interval_s - s.fitted_s) > 0.005 * interval_s:
        _fit_windows(s, interval_s)
    s.next_review = s.count + (1 if s.count < 16 else int(pause_s / s.fitted_s + 1e-6))
    for scale in range(SCALES):
        # The finest scale learns during movement too, or a rise in noise would be one long saccade.
        if learn and s.count - 2 * s.window[scale] >= (0 if scale == FINE else s.calm):
            _learn(s, scale)
    s.leave_limits[0] = _limit(s, s.leave_fine, FINE)
    s.leave_limits[1] = _limit(s, s.leave_coarse, COARSE)
    s.rest_limits[0] = _limit(s, s.rest_fine, FINE)
    s.rest_limits[1] = _limit(s, s.rest_middle, MIDDLE)
