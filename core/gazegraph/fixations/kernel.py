"""The loop over samples, for live and batch alike. It sorts out gaze, gaps and bad timestamps."""

import math
from typing import Any

from numba import from_dtype, types

from gazegraph._utils.arrays import Floats
from gazegraph._utils.compiled import inner, njit
from gazegraph.fixations.freezing import is_frozen, is_noisy, note_step
from gazegraph.fixations.glide import track_glide
from gazegraph.fixations.noise import review
from gazegraph.fixations.offset import break_off, follow
from gazegraph.fixations.onset import announce_when_due, seek_rest
from gazegraph.fixations.outbox import close_fixation, empty_outbox, post, post_so_far, tally_steps
from gazegraph.fixations.pursuit import extend_path
from gazegraph.fixations.ring import slot
from gazegraph.fixations.rules import LID_S, MIN_BLINK_S, ROUNDING_S
from gazegraph.fixations.state import (
    BLINK,
    COARSE,
    FROZEN,
    GAP_END,
    GAP_START,
    LAYOUT,
    LEAVING,
    LOST,
    MIDDLE,
    MOVING,
    NO_DATA,
    NO_GAP,
    PUPIL,
    PUPILS,
    RESTING,
    RING,
    START,
    STEPS,
    TIME,
    State,
    X,
    Y,
)
from gazegraph.fixations.timing import (
    SHORTEST_S,
    gap_limit_s,
    is_irregular,
    note_if_ordinary,
    note_interval,
)

FARTHEST_DEG = 1e4
"""Beyond this a position is a tracker's code for lost gaze, and would spoil the running sums."""


@inner
def _open_gap(s: State, cause: int, onset_s: float) -> None:
    break_off(s, onset_s)
    s.gap, s.gap_onset_s = cause, max(onset_s, s.ended_s)
    post(s, GAP_START, s.gap_onset_s, math.nan, cause)


@inner
def _close_gap(s: State) -> None:
    cause = s.hole_cause
    if cause == LOST and MIN_BLINK_S <= s.clock_s - s.gap_onset_s <= s.max_blink_s + ROUNDING_S:
        cause = BLINK
    post(s, GAP_END, s.gap_onset_s, s.clock_s, cause)
    s.gap, s.reopened_s, s.run = NO_GAP, s.clock_s, 0


@inner
def _freeze(s: State) -> None:
    """Take back the samples that repeated one position."""
    if s.phase != MOVING:
        close_fixation(s, s.run_onset_s, s.count - s.run + 1, s.run_sums)
    s.lost += s.run
    # Noise must show itself again, in case the signal has become a clean one.
    s.hole_cause, s.reversals = FROZEN, 0
    _open_gap(s, FROZEN, s.run_onset_s)


@inner
def _store(s: State, x: float, y: float, pupil: float, squared_step: float) -> None:
    here, after, ring = slot(s.count), slot(s.count + 1), s.ring
    known = 0 < pupil < 1e9
    ring[here, TIME] = s.clock_s
    ring[after, X] = ring[here, X] + x
    ring[after, Y] = ring[here, Y] + y
    ring[after, PUPIL] = ring[here, PUPIL] + (pupil if known else 0.0)
    ring[after, PUPILS] = ring[here, PUPILS] + known
    ring[after, STEPS] = ring[here, STEPS] + squared_step
    s.count += 1


@inner
def _advance(s: State, time_s: float, lost: bool) -> None:
    """Move the clock, and open a gap once gaze has been unseen for too long."""
    if s.clock_s == -math.inf:
        s.clock_s = s.seen_s = s.gap_onset_s = time_s
    else:
        dt = time_s - s.clock_s
        absent = dt >= gap_limit_s(s)
        if s.gap == NO_GAP and not s.last_lost:
            s.gap_onset_s = time_s if dt < 1.6 * s.interval_s else s.clock_s + s.interval_s
        note_interval(s, dt)
        s.clock_s = time_s
        if absent:
            s.hole_cause = max(s.hole_cause, NO_DATA)
    if lost:
        s.hole_cause = max(s.hole_cause, LOST)
    if s.hole_cause != NO_GAP and s.gap == NO_GAP and time_s - s.seen_s >= gap_limit_s(s):
        _open_gap(s, s.hole_cause, min(s.gap_onset_s, time_s))


@inner
def _tally_so_far(s: State) -> None:
    """Count the steps that are too old to turn out to be part of a saccade."""
    if s.announced and s.phase == RESTING:
        stop = s.count - s.window[COARSE] - s.window[MIDDLE]
        tally_steps(s, stop, s.ring[slot(stop)])


@inner
def _classify(s: State) -> None:
    # What may be the start of a freeze must neither lower the noise nor be announced.
    trusted = s.run < 2 or not is_noisy(s)
    if s.count >= s.next_review:
        review(s, trusted)
        if s.phase == RESTING:
            track_glide(s)
            extend_path(s)
        _tally_so_far(s)
    if s.phase == MOVING:
        seek_rest(s)
    if s.phase != MOVING:
        follow(s)
    if s.phase != MOVING and trusted and not s.announced:
        announce_when_due(s)


@inner
def _admit(s: State, time_s: float, lost: bool, same: bool) -> bool:
    """Account for a sample that is out of the ordinary, and say whether it holds new gaze."""
    # Lost samples all look alike, so where stamps come in bursts they are taken to be new.
    if time_s == s.clock_s and lost == s.last_lost and (not is_irregular(s) if lost else same):
        s.repeated += 1
        return False
    _advance(s, time_s, lost)
    s.last_lost = lost
    if lost or (same and s.hole_cause == FROZEN):
        s.lost += 1
        return False

    if time_s - s.seen_s > MIN_BLINK_S + s.interval_s:
        s.lid_until_s = time_s + LID_S
    if s.gap != NO_GAP:
        _close_gap(s)
    elif time_s - s.seen_s > 1.6 * s.interval_s:
        s.bridged, s.bridged_limit = s.count, (s.drift_deg_s * (time_s - s.seen_s)) ** 2
        s.skipped = min((time_s - s.seen_s) / max(s.interval_s, SHORTEST_S) - 1, RING)
    return True


@inner
def _take(s: State, time_s: float, x_px: float, y_px: float, pupil: float) -> None:
    x, y = x_px * s.degree_per_px, y_px * s.degree_per_px
    lost = not abs(x) + abs(y) < FARTHEST_DEG
    same = x == s.last_x and y == s.last_y
    if not lost and s.hole_cause == NO_GAP and note_if_ordinary(s, time_s - s.clock_s):
        s.clock_s = time_s
    elif not _admit(s, time_s, lost, same):
        return
    dx, dy = (x - s.last_x, y - s.last_y) if s.count else (1.0, 1.0)
    note_step(s, dx, dy)
    if same and is_frozen(s):
        _freeze(s)
        return
    s.seen_s, s.last_x, s.last_y, s.hole_cause = time_s, x, y, NO_GAP
    if s.width_px > 0 and not (0 <= x_px <= s.width_px and 0 <= y_px <= s.height_px):
        s.off_screen += 1
    _store(s, x, y, pupil, dx * dx + dy * dy)
    _classify(s)


_COLUMN = types.Array(types.float64, 1, "A", readonly=True)
_STATE = types.Array(from_dtype(LAYOUT), 1, "C")


@njit((_STATE, *[_COLUMN] * 4, types.int64, types.float64), nogil=True, cache=True)
def scan(
    states: Any, time_s: Floats, x: Floats, y: Floats, pupil: Floats, start: int, until_s: float
) -> tuple[int, int]:
    """Take samples until one is due, the outbox is full or a pursuit ends.

    Return that place, and the number of events.
    """
    s: State = states[0]
    empty_outbox(s)
    for i in range(start, len(time_s)):
        finite = math.isfinite(time_s[i])
        if (finite and time_s[i] >= until_s) or s.pending > s.room:
            return i, s.pending
        s.samples += 1
        if finite and time_s[i] >= s.clock_s:
            _take(s, time_s[i], x[i], y[i], pupil[i] if i < len(pupil) else math.nan)
        else:
            s.out_of_order += 1
    return len(time_s), s.pending


@njit((_STATE,), nogil=True, cache=True)
def interrupt(states: Any) -> int:
    """End the open fixation, and return the number of events."""
    s: State = states[0]
    empty_outbox(s)
    break_off(s, s.seen_s)
    s.run = 0
    return s.pending


@njit((_STATE,), nogil=True, cache=True)
def peek(states: Any) -> int:
    """Post the announced fixation as it is so far, and return the number of events."""
    s: State = states[0]
    empty_outbox(s)
    if s.announced:
        stop = s.left if s.phase == LEAVING else s.count
        post_so_far(s, START, s.ring[slot(stop - 1), TIME], stop, s.ring[slot(stop)])
    return s.pending
