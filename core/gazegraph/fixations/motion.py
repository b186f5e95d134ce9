"""Decides where fixations start and end. Each function looks at the newest sample in the ring."""

import math

from numba import njit

from gazegraph.fixations.noise import mean, movement
from gazegraph.fixations.outbox import close_fixation, post_fixation, slot
from gazegraph.fixations.rules import EDGE_S, END_WITHIN_S, START_WITHIN_S
from gazegraph.fixations.state import (
    LEAVING,
    MOVING,
    RESTING,
    RING,
    SCALES,
    START,
    STEPS,
    TIME,
    State,
    X,
    Y,
)

HOME_WINDOWS = 3
"""Gaze is compared with this many windows of the fixation before it."""
LID_S = 0.15
"""Movement this soon after a gap is put down to the eyelid."""


@njit
def time_of(s: State, sample: int) -> float:
    return float(s.ring[slot(sample), TIME])


@njit
def end_before(s: State, stop: int) -> float:
    """Return when a fixation ends whose last sample is the one before `stop`."""
    last_s = time_of(s, stop - 1)
    next_s = time_of(s, stop) if stop < s.count else s.clock_s
    if next_s - last_s > 1.6 * s.interval_s:
        next_s = last_s + s.interval_s
    return max(next_s - EDGE_S, last_s)


@njit
def _hidden_share(s: State) -> float:
    noise = math.sqrt(s.noise[0])
    return noise / (noise + s.hiding_deg)


@njit
def _slack(s: State, span: int) -> float:
    """Return what to add to a limit if the newest `span` samples hold a dropout."""
    return s.bridged_limit if s.count - span < s.bridged else 0.0


@njit
def _track_calm(s: State) -> None:
    for k in range(SCALES):
        width = s.window[k]
        if s.count - 2 * width < s.calm:
            break
        if movement(s, width, width) > s.rest_limit[k] + _slack(s, 2 * width):
            s.calm, s.moved = s.count - 2 * width + 1, True


@njit
def _seek_rest(s: State) -> None:
    _track_calm(s)
    s.calm = max(s.calm, s.count - RING // 2)
    onset_s = time_of(s, s.calm)
    if s.count - s.calm < 2 or s.clock_s + s.interval_s - onset_s < min(s.rest_s, s.min_fixation_s):
        return
    if s.moved:
        onset_s += s.reopen_s if onset_s - s.reopened_s < LID_S else 0.0
        onset_s += s.settle_s * _hidden_share(s) - s.interval_s / 2
        if time_of(s, s.count - 2) < onset_s:
            return
    first = s.calm
    while time_of(s, first) < onset_s:
        first += 1
    s.phase, s.first, s.onset_s = RESTING, first, time_of(s, first)
    for column in range(6):
        s.onset_sums[column] = s.ring[slot(first), column]
    s.onset_sums[STEPS] = s.ring[slot(first + 1), STEPS]


@njit
def _watch(s: State) -> None:
    for k in range(SCALES):
        width = s.window[k]
        home = min(HOME_WINDOWS * width, s.count - width - s.first)
        if home < width:
            return
        limit = s.leave_limit[k] + _slack(s, width + home)
        if movement(s, home, width) * 2 * home > limit * (home + width):
            s.phase, s.alarm = LEAVING, s.count
            _find_departure(s, width)
            return


@njit
def _find_departure(s: State, width: int) -> None:
    """Find the sample from which gaze has been heading for where it is now."""
    stop = s.count - width
    home_x, home_y = mean(s, max(stop - HOME_WINDOWS * max(s.window[1], width), s.first), stop)
    x, y = mean(s, stop, s.count)
    distance = math.hypot(x - home_x, y - home_y) + 1e-12
    along_x, along_y = (x - home_x) / distance, (y - home_y) / distance
    edge = math.sqrt(s.edge_deg**2 + s.edge_noise**2 * s.noise[0] * s.window[0])
    total, best, s.left = 0.0, -math.inf, s.count - 1
    for sample in range(s.count - 1, max(stop - s.window[1], s.first), -1):
        x, y = mean(s, sample, sample + 1)
        total += (x - home_x) * along_x + (y - home_y) * along_y - min(edge, distance * 0.7)
        if total > best:
            best, s.left = total, sample
    stop = s.left
    s.home_x, s.home_y = mean(s, max(stop - HOME_WINDOWS * s.window[1], s.first), stop)


@njit
def _decide(s: State) -> None:
    """Wait as long as is allowed, then end the fixation unless gaze has come back."""
    within_s = max(END_WITHIN_S, 1.9 * s.interval_s)
    lead_s = s.lead_s * _hidden_share(s)
    waited_s = s.clock_s - time_of(s, s.left) + lead_s
    in_time = waited_s + s.interval_s < within_s and s.count - s.left < RING // 4
    if in_time or s.count - s.left < 2:
        return
    width = max(min(s.window[1], (s.count - s.left) // 2), 1)
    x, y = mean(s, s.count - width, s.count)
    limit = s.away_deg**2 + s.away_noise**2 * s.noise[1] * s.window[1] / width
    if (x - s.home_x) ** 2 + (y - s.home_y) ** 2 < limit:
        _mend_spike(s, s.count - width, limit)
        s.phase = RESTING
        return
    stop = s.left
    while stop - 1 > s.first and time_of(s, s.left) - time_of(s, stop - 1) < lead_s:
        stop -= 1
    while stop < s.count - 2 and s.clock_s - time_of(s, stop) > within_s:
        stop += 1
    close_fixation(s, end_before(s, stop), stop, s.ring[slot(stop)])
    # The samples since then have not been searched for rest yet.
    s.calm, s.moved, newest = stop, True, s.count
    for count in range(stop + 1, newest + 1):
        s.count = count
        _track_calm(s)


@njit
def _mend_spike(s: State, stop: int, limit: float) -> None:
    """Put wild samples back on the fixation, so that they move neither it nor the windows."""
    shift_x = shift_y = 0.0
    for sample in range(s.left, s.count):
        before, after = s.ring[slot(sample)], s.ring[slot(sample + 1)]
        dx = after[X] + shift_x - before[X] - s.home_x
        dy = after[Y] + shift_y - before[Y] - s.home_y
        if sample < stop and dx * dx + dy * dy > 4 * limit:
            shift_x, shift_y = shift_x - dx, shift_y - dy
        after[X] += shift_x
        after[Y] += shift_y


@njit
def follow(s: State, may_announce: bool) -> None:
    """Take in the newest sample."""
    if s.phase == MOVING:
        _seek_rest(s)
    elif s.phase == RESTING:
        _watch(s)
    if s.phase == LEAVING:
        _decide(s)
    if s.phase != MOVING and not s.announced and may_announce:
        due = s.clock_s + s.interval_s - s.onset_s > max(START_WITHIN_S, 2.5 * s.interval_s)
        if due:
            s.announced = True
            post_fixation(s, START, math.nan, s.count, s.ring[slot(s.count)])


@njit
def break_off(s: State) -> None:
    """End any fixation with the last gaze that was seen, and forget that gaze."""
    if s.phase != MOVING:
        stop = s.left if s.phase == LEAVING else s.count
        close_fixation(s, end_before(s, stop), stop, s.ring[slot(stop)])
    s.calm, s.moved = s.count, False
