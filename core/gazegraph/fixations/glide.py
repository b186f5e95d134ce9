"""Measures the glide: the velocity of smooth pursuit, which must not count as movement."""

import math

from gazegraph._utils.arrays import Floats
from gazegraph._utils.compiled import inner
from gazegraph.fixations.ring import mean, shift
from gazegraph.fixations.rules import FASTEST_PURSUIT_DEG_S, NOISY_DEG, SLOWEST_PURSUIT_DEG_S
from gazegraph.fixations.state import COARSE, FINE, RING, State


@inner
def set_glide(s: State, x: float, y: float) -> None:
    s.gliding = x * x + y * y > (SLOWEST_PURSUIT_DEG_S * s.interval_s) ** 2
    s.glide_x, s.glide_y = (x, y) if s.gliding else (0.0, 0.0)


@inner
def floor_of(s: State, rule: Floats, half: int) -> float:
    """Return the square of a limit in `Rules` for windows of `half` samples."""
    return float(rule[0] ** 2 + rule[1] ** 2 * s.noise[COARSE] * min(s.window[COARSE] / half, 4.0))


@inner
def measure_glide(s: State, stop: int, half: int, floor: float) -> tuple[float, float]:
    """Return the glide in two windows of `half` samples, unless it is too small or too fast."""
    dx, dy = shift(s, stop, half, half)
    moved = dx * dx + dy * dy
    lag = half + (s.skipped / 2 if stop - 2 * half < s.bridged < stop else 0.0)
    if not floor < moved < (FASTEST_PURSUIT_DEG_S * s.interval_s * lag) ** 2:
        return 0.0, 0.0
    share = (1 - (floor / moved) ** 2) / lag
    return dx * share, dy * share


@inner
def start_glide(s: State) -> None:
    """Measure the calm with which a look starts, since in noise even fast pursuit passes for it."""
    half = min((s.count - s.calm) // 2, s.steady_half)
    x, y = measure_glide(s, s.count, half, floor_of(s, s.start_floor, half))
    if (x != 0 or y != 0) and s.onset_s >= s.lid_until_s:
        set_glide(s, x, y)


@inner
def track_glide(s: State) -> None:
    """Follow the glide within a look. Early in it, that of the look before still counts."""
    # The newest samples may be the start of a saccade, which in noise only a wide window shows.
    stop = s.count - max(s.glide_lag, s.window[COARSE] if s.noise[FINE] > NOISY_DEG**2 else 0)
    wanted = s.glide_half * (1 + math.sqrt(s.noise[COARSE]) / s.glide_noise_deg)
    full = min(max(int(wanted + 0.5), 2), RING // 4)
    half = min((stop - s.first) // 2, full)
    if half > 0:
        x, y = measure_glide(s, stop, half, floor_of(s, s.glide_floor, half))
        kept = 1 - half / full
        set_glide(s, x + kept * (s.glide_x - x), y + kept * (s.glide_y - y))


@inner
def unexplained(s: State, dx: float, dy: float, lag: float) -> float:
    """Return the square of a step over `lag` samples, less what pursuit explains.

    Pursuit may speed up a little, or slow down until it stops.
    """
    if s.gliding:
        along = (dx * s.glide_x + dy * s.glide_y) / (s.glide_x**2 + s.glide_y**2)
        along = min(max(along, 0.0), lag * s.speeding)
        dx, dy = dx - along * s.glide_x, dy - along * s.glide_y
    return dx * dx + dy * dy


@inner
def place(s: State, start: int, stop: int) -> tuple[float, float]:
    """Return the mean of some samples, carried along the glide to the sample `s.anchor`."""
    x, y = mean(s, start, stop)
    if not s.gliding:
        return x, y
    lag = s.anchor - (start + stop - 1) / 2
    if start < s.bridged <= s.anchor:
        lag += s.skipped * min((s.bridged - start) / (stop - start), 1.0)
    elif s.anchor < s.bridged < stop:
        lag -= s.skipped * min((stop - s.bridged) / (stop - start), 1.0)
    return x + s.glide_x * lag, y + s.glide_y * lag
