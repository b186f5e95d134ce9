"""Decides where a fixation ends: movement raises a suspicion, and staying away confirms it."""

import math

from gazegraph._utils.compiled import inner
from gazegraph.fixations.glide import place, set_glide, unexplained
from gazegraph.fixations.noise import flown, hidden_share, movement, slack
from gazegraph.fixations.outbox import close_fixation
from gazegraph.fixations.ring import mean, slot, time_of
from gazegraph.fixations.rules import CONFIRM_S, END_WITHIN_S, NOISY_DEG, NOISY_END_WITHIN_S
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
    most *= (home + width) / (2 * home)
    return movement(s, s.count, home, width, most) > most


@inner
def _watch(s: State) -> None:
    s.next_watch = s.count + s.window[FINE]
    width = s.window[FINE]
    if not _has_moved(s, width, s.leave_limits[0]):
        width = s.window[COARSE]
        if not _has_moved(s, width, s.leave_limits[1]):
            return
    s.phase = LEAVING
    _find_departure(s, s.count - width)


@inner
def _find_home(s: State, stop: int) -> None:
    start = max(stop - HOME_WINDOWS * s.window[COARSE], s.first)
    s.anchor = (start + stop) // 2
    s.home_x, s.home_y = place(s, start, stop)


@inner
def _find_departure(s: State, moved: int) -> None:
    """Find the sample from which gaze headed for where it has been since sample `moved`."""
    _find_home(s, moved)
    x, y = place(s, moved, s.count)
    distance = math.sqrt((x - s.home_x) ** 2 + (y - s.home_y) ** 2) + 1e-12
    along_x, along_y = (x - s.home_x) / distance, (y - s.home_y) / distance
    edge = math.sqrt(s.edge[0] ** 2 + s.edge[1] ** 2 * s.noise[FINE] * s.window[FINE])
    # Slow drift has taken gaze part of the way already.
    x, y = place(s, max(moved - s.window[COARSE], s.first), moved)
    edge = min(edge, 0.7 * distance) + x * along_x + y * along_y
    total, best = 0.0, -math.inf
    for sample in range(s.count - 1, max(moved - s.window[MIDDLE] - 1, s.first), -1):
        x, y = place(s, sample, sample + 1)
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
        after, (x, y) = s.ring[slot(sample + 1)], place(s, sample, sample + 1)
        dx, dy = x + shift_x - s.home_x, y + shift_y - s.home_y
        if sample < stop and dx * dx + dy * dy > most:
            shift_x, shift_y = shift_x - dx, shift_y - dy
        after[X] += shift_x
        after[Y] += shift_y


@inner
def _end_before(s: State, stop: int) -> None:
    last_s, next_s = time_of(s, stop - 1), time_of(s, stop)
    if next_s - last_s > 1.6 * s.interval_s:
        next_s = last_s + s.interval_s
    close_fixation(s, next_s, stop, s.ring[slot(stop)])


@inner
def _takeoff_s(s: State, width: int) -> float:
    """Return when the saccade began, by a parabola that is fitted to the first half of it so far.

    A slow saccade, or one that the tracker has smoothed, stays within the noise for long.
    """
    x, y = place(s, s.count - width, s.count)
    dx, dy = x - s.home_x, y - s.home_y
    stop = s.left
    while stop < s.count:
        x, y = place(s, stop, stop + 1)
        stop += 1
        if (x - s.home_x) * dx + (y - s.home_y) * dy > (dx * dx + dy * dy) / 2:
            break
    start = max(stop - 6 * s.window[COARSE], s.first, s.count - RING + 2)
    level_x, level_y = place(s, start, stop)
    # Each step back adds 1 to the age of every later sample, so the sums follow from the last.
    plain = by_age = by_square = squares = fourths = best = 0.0
    takeoff = s.left
    for sample in range(stop - 1, (start + stop) // 2 - 1, -1):
        x, y = place(s, sample, sample + 1)
        plain += (x - level_x) * dx + (y - level_y) * dy
        by_square += 2 * by_age + plain
        by_age += plain
        square = float(stop - sample) ** 2
        squares, fourths = squares + square, fourths + square * square
        fit = by_square * abs(by_square) / (fourths - squares * squares / (stop - start) + 1e-9)
        if fit > best:
            best, takeoff = fit, sample
    halfway_s = time_of(s, stop - 1)
    return halfway_s - s.stretch * (halfway_s - time_of(s, takeoff))


@inner
def _decide(s: State) -> None:
    """Wait as long as is allowed, then end the fixation unless gaze has come back."""
    since, waited_s = s.count - s.left, s.clock_s - time_of(s, s.left) + s.unseen_s
    if since < 2 or (waited_s + s.interval_s < CONFIRM_S and since < RING // 4):
        return
    width = min(s.window[MIDDLE], since // 2)
    most = s.away[0] ** 2 + s.away[1] ** 2 * s.noise[MIDDLE] * s.window[MIDDLE] / width
    x, y = mean(s, s.count - width, s.count)
    lag = s.count - width / 2 - s.anchor + (s.skipped if s.anchor < s.bridged else 0.0)
    if unexplained(s, x - s.home_x, y - s.home_y, lag) < most:
        _mend_spike(s, s.count - width, 4 * most)
        s.phase = RESTING
        return
    within_s = END_WITHIN_S
    if s.noise[FINE] > NOISY_DEG**2:
        fitted_s = time_of(s, s.left) - _takeoff_s(s, width)
        within_s, s.unseen_s = NOISY_END_WITHIN_S, max(s.unseen_s, fitted_s)
    stop, oldest = s.left, max(s.first + 1, s.count - RING // 2)
    while stop > oldest and time_of(s, s.left) - time_of(s, stop - 1) < s.unseen_s:
        stop -= 1
    while stop < s.count - 3 and s.clock_s - time_of(s, stop) > within_s:
        stop += 1
    _end_before(s, stop)
    s.calm, s.moved, s.next_watch = max(stop, s.left), True, stop
    s.next_glide = s.calm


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
        close_fixation(s, max(at_s, s.seen_s), s.count, s.ring[slot(s.count)])
    set_glide(s, 0.0, 0.0)
    s.calm, s.moved, s.next_watch, s.next_glide = s.count, False, s.count, s.count
