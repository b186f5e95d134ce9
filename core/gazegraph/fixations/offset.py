"""Decides where a fixation ends: movement raises a suspicion, and staying away confirms it."""

import math

from gazegraph._utils.compiled import inner
from gazegraph.fixations.noise import (
    flown,
    hidden_share,
    limit,
    mean,
    movement,
    slack,
    squared_distance,
)
from gazegraph.fixations.outbox import close_fixation, slot, time_of
from gazegraph.fixations.rules import CONFIRM_S, EDGE_S, END_WITHIN_S, WANDER
from gazegraph.fixations.state import (
    COARSE,
    FINE,
    LEAVING,
    MIDDLE,
    RESTING,
    RING,
    State,
    X,
    Y,
)

HOME_WINDOWS = 3
"""Gaze is compared with this many windows of the fixation before it."""


@inner
def _has_moved(s: State, width: int, most: float) -> bool:
    home = min(HOME_WINDOWS * width, s.count - width - s.first)
    if home < (width + 1) // 2:
        return False
    most += slack(s, s.count - width - home)
    # A mean over more samples is less noisy than those from which the limit was learnt.
    return movement(s, s.count, home, width) * 2 * home > most * (home + width)


@inner
def _watch_wander(s: State) -> None:
    sums, share = s.ring[slot(s.count)], 1 / (s.count - s.first)
    x, y = (sums[X] - s.onset_sums[X]) * share, (sums[Y] - s.onset_sums[Y]) * share
    start = s.count - s.window[COARSE]
    most = WANDER[0] ** 2 + WANDER[1] ** 2 * s.noise[COARSE]
    if start > s.first and squared_distance(s, start, s.count, x, y) > most:
        s.phase, s.left, s.unseen_s, s.home_x, s.home_y = LEAVING, s.count - 1, 0.0, x, y


@inner
def _watch(s: State) -> None:
    s.next_watch = s.count + s.window[FINE]
    width = s.window[FINE]
    if not _has_moved(s, width, limit(s, s.leave_fine, FINE)):
        width = s.window[COARSE]
        if not _has_moved(s, width, limit(s, s.leave_coarse, COARSE)):
            # Wandering is slow, so one look between two reviews of the noise is enough.
            if s.next_watch >= s.next_review:
                _watch_wander(s)
            return
    s.phase = LEAVING
    _find_departure(s, s.count - width)


@inner
def _find_home(s: State, stop: int) -> None:
    s.home_x, s.home_y = mean(s, max(stop - HOME_WINDOWS * s.window[COARSE], s.first), stop)


@inner
def _find_departure(s: State, moved: int) -> None:
    """Find the sample from which gaze headed for where it has been since sample `moved`."""
    _find_home(s, moved)
    x, y = mean(s, moved, s.count)
    distance = math.sqrt((x - s.home_x) ** 2 + (y - s.home_y) ** 2) + 1e-12
    along_x, along_y = (x - s.home_x) / distance, (y - s.home_y) / distance
    edge = math.sqrt(s.edge[0] ** 2 + s.edge[1] ** 2 * s.noise[FINE] * s.window[FINE])
    # Slow drift has taken gaze part of the way already.
    x, y = mean(s, max(moved - s.window[COARSE], s.first), moved)
    edge = min(edge, 0.7 * distance) + x * along_x + y * along_y
    total, best = 0.0, -math.inf
    for sample in range(s.count - 1, max(moved - s.window[MIDDLE] - 1, s.first), -1):
        x, y = mean(s, sample, sample + 1)
        total += x * along_x + y * along_y - edge
        if total > best:
            best, s.left = total, sample
    _find_home(s, s.left)
    s.unseen_s = s.lead_s * hidden_share(s) + s.flight_s * flown(s, s.left, s.home_x, s.home_y)


@inner
def _mend_spike(s: State, stop: int, most: float) -> None:
    """Put wild samples back on the fixation, so that they move neither it nor the windows."""
    shift_x = shift_y = 0.0
    for sample in range(s.left, s.count):
        before, after = s.ring[slot(sample)], s.ring[slot(sample + 1)]
        dx = after[X] + shift_x - before[X] - s.home_x
        dy = after[Y] + shift_y - before[Y] - s.home_y
        if sample < stop and dx * dx + dy * dy > most:
            shift_x, shift_y = shift_x - dx, shift_y - dy
        after[X] += shift_x
        after[Y] += shift_y


@inner
def _end_before(s: State, stop: int) -> None:
    last_s, next_s = time_of(s, stop - 1), time_of(s, stop)
    if next_s - last_s > 1.6 * s.interval_s:
        next_s = last_s + s.interval_s
    close_fixation(s, max(next_s - EDGE_S, last_s), stop, s.ring[slot(stop)])


@inner
def _decide(s: State) -> None:
    """Wait as long as is allowed, then end the fixation unless gaze has come back."""
    since, waited_s = s.count - s.left, s.clock_s - time_of(s, s.left) + s.unseen_s
    if since < 2 or (waited_s + s.interval_s < CONFIRM_S and since < RING // 4):
        return
    width = min(s.window[MIDDLE], since // 2)
    most = s.away[0] ** 2 + s.away[1] ** 2 * s.noise[MIDDLE] * s.window[MIDDLE] / width
    if squared_distance(s, s.count - width, s.count, s.home_x, s.home_y) < most:
        _mend_spike(s, s.count - width, 4 * most)
        s.phase = RESTING
        return
    stop, oldest = s.left, max(s.first + 1, s.count - RING // 2)
    while stop > oldest and time_of(s, s.left) - time_of(s, stop - 1) < s.unseen_s:
        stop -= 1
    while stop < s.count - 3 and s.clock_s - time_of(s, stop) > END_WITHIN_S:
        stop += 1
    _end_before(s, stop)
    s.calm, s.moved, s.next_watch = max(stop, s.left), True, stop


@inner
def follow(s: State) -> None:
    """Take in the newest sample of a fixation."""
    if s.phase == RESTING and s.count >= s.next_watch:
        _watch(s)
    if s.phase == LEAVING:
        _decide(s)


@inner
def break_off(s: State, at_s: float) -> None:
    """End any fixation with the last gaze that was seen, and forget that gaze."""
    if s.phase == LEAVING:
        _end_before(s, s.left)
    elif s.phase == RESTING:
        close_fixation(s, max(at_s - EDGE_S, s.seen_s), s.count, s.ring[slot(s.count)])
    s.calm, s.moved, s.next_watch = s.count, False, s.count
