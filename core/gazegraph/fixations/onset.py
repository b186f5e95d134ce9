"""Decides where a fixation starts: after the last window that showed movement."""

import math

from gazegraph._utils.compiled import inner
from gazegraph.fixations.glide import measure_glide, place, set_glide, start_glide
from gazegraph.fixations.noise import flown, hidden_share, movement, slack
from gazegraph.fixations.outbox import post_fixation
from gazegraph.fixations.pursuit import begin_path
from gazegraph.fixations.ring import mean, slot, time_of
from gazegraph.fixations.rules import LID_S, REST_S, START_WITHIN_S
from gazegraph.fixations.state import (
    FINE,
    MIDDLE,
    RESTING,
    RING,
    START,
    STEPS,
    State,
    X,
    Y,
)


@inner
def _is_loud(s: State, stop: int, width: int, most: float) -> bool:
    start = stop - 2 * width
    most += slack(s, start)
    return start >= s.calm and movement(s, stop, width, width, most) > most


@inner
def _mend_lone_spike(s: State) -> None:
    """Put the last sample but one between its neighbours, if it lies far from both."""
    middle = s.count - 2
    (x0, y0), (x2, y2) = mean(s, middle - 1, middle), mean(s, middle + 1, middle + 2)
    x, y = mean(s, middle, middle + 1)
    dx, dy = (x0 + x2) / 2 - x, (y0 + y2) / 2 - y
    usual = (x2 - x0) ** 2 + (y2 - y0) ** 2 + s.rest_limits[0] * s.window[FINE]
    if dx * dx + dy * dy > usual:
        for sample in range(middle + 1, s.count + 1):
            s.ring[slot(sample), X] += dx
            s.ring[slot(sample), Y] += dy


@inner
def _earliest_onset_s(s: State) -> float:
    """Return the end of the movement before the calm, with the part that noise hides."""
    onset_s = time_of(s, s.calm)
    if not s.moved:
        return onset_s
    s.anchor = s.calm
    x, y = place(s, s.calm, s.count)
    amplitude = math.sqrt((x - s.home_x) ** 2 + (y - s.home_y) ** 2)
    hidden_s = s.settle_s * amplitude / (amplitude + s.wobbling_deg)
    if onset_s - s.reopened_s < LID_S:
        hidden_s = s.settle_s + s.reopen_s
    landed_s = onset_s + s.landing_s * flown(s, s.calm - 1, x, y)
    return landed_s + hidden_s * hidden_share(s) - s.interval_s / 2


@inner
def _seek_glide(s: State, fine: float, middle: float) -> None:
    """Take steady, slow movement for calm: it is a pursuit that starts at speed."""
    half = s.steady_half
    start = s.count - 2 * half
    if start < s.next_glide or s.calm < start + half or time_of(s, start) < s.lid_until_s:
        return
    s.next_glide = start + s.window[FINE]
    x, y = measure_glide(s, s.count, half, 0.0)
    if x == 0 and y == 0:
        return
    before_x, before_y, calm = s.glide_x, s.glide_y, s.calm
    set_glide(s, x, y)
    s.calm = start
    for stop in range(s.count, start, -1):
        if _is_loud(s, stop, s.window[FINE], fine) or _is_loud(s, stop, s.window[MIDDLE], middle):
            set_glide(s, before_x, before_y)
            s.calm = calm
            return


@inner
def seek_rest(s: State) -> None:
    """Start a fixation if gaze has rested for long enough. The newest sample may be a spike."""
    if s.count - s.calm >= 3:
        _mend_lone_spike(s)
    fine, middle = s.rest_limits[0], s.rest_limits[1]
    for stop in range(s.next_watch, s.count):
        if _is_loud(s, stop, s.window[FINE], fine):
            s.calm, s.moved = stop - 2 * s.window[FINE] + 1, True
        elif _is_loud(s, stop, s.window[MIDDLE], middle):
            s.calm, s.moved = stop - 2 * s.window[MIDDLE] + 1, True
    s.next_watch, s.calm = s.count, max(s.calm, s.count - RING // 2)
    _seek_glide(s, fine * s.steady_share**2, middle * s.steady_share**2)
    rested_s = s.clock_s + s.interval_s - time_of(s, s.calm)
    if s.count - s.calm < 3 or rested_s < min(REST_S, s.min_fixation_s):
        return
    onset_s = _earliest_onset_s(s)
    if time_of(s, s.count - 2) < onset_s:
        return
    first = s.calm
    while time_of(s, first) < onset_s:
        first += 1
    s.phase, s.first, s.onset_s = RESTING, first, time_of(s, first)
    for column in range(len(s.onset_sums)):
        s.onset_sums[column] = s.ring[slot(first), column]
    s.tallied, s.tallied_steps = first + 1, s.ring[slot(first + 1), STEPS]
    begin_path(s)
    start_glide(s)


@inner
def announce_when_due(s: State) -> None:
    """Announce the fixation as late as is allowed, so that few have to be taken back."""
    if s.clock_s + s.interval_s - s.onset_s > max(START_WITHIN_S, 3.3 * s.interval_s):
        s.announced = True
        post_fixation(s, START, math.nan, s.count, s.ring[slot(s.count)])
