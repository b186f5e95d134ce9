"""Turns the kernel's decisions into rows of events."""

import math

from gazegraph._utils.arrays import Floats
from gazegraph._utils.compiled import inner
from gazegraph.fixations.pursuit import pursued_points
from gazegraph.fixations.ring import slot
from gazegraph.fixations.state import (
    CANCEL,
    END,
    MOVING,
    NO_GAP,
    OUTBOX,
    PUPIL,
    PUPILS,
    START,
    STEPS,
    State,
    X,
    Y,
)

DRIFT_DEG_S = 5.0
"""A faster glide is surely the eye's, and is not held against the tracker's precision."""


@inner
def empty_outbox(s: State) -> None:
    s.pending, s.room, s.pursuit_points = 0, OUTBOX - 8, 0


@inner
def post(s: State, kind: int, onset_s: float, offset_s: float, cause: int) -> None:
    row = s.outbox[s.pending]
    row[0], row[1], row[2], row[3], row[7] = kind, s.clock_s, onset_s, offset_s, cause
    row[4] = row[5] = row[6] = math.nan
    s.pending += 1


@inner
def post_fixation(s: State, kind: int, offset_s: float, stop: int, sums: Floats) -> None:
    """Post the fixation as it is before sample `stop`, where the ring's sums are `sums`."""
    post(s, kind, s.onset_s, offset_s, NO_GAP)
    row, before = s.outbox[s.pending - 1], s.onset_sums
    # Rounding takes off the error of the long sums, so that constant gaze comes back unchanged.
    scale = 1e6 * s.px_per_degree / (stop - s.first)
    row[4] = math.floor((sums[X] - before[X]) * scale + 0.5) / 1e6
    row[5] = math.floor((sums[Y] - before[Y]) * scale + 0.5) / 1e6
    if sums[PUPILS] > before[PUPILS]:
        row[6] = (sums[PUPIL] - before[PUPIL]) / (sums[PUPILS] - before[PUPILS])


@inner
def post_so_far(s: State, kind: int, offset_s: float, stop: int, sums: Floats) -> None:
    """Post the fixation with the length of its path, if it is a pursuit."""
    post_fixation(s, kind, offset_s, stop, sums)
    s.pursuit_row, s.pursuit_points = s.pending - 1, pursued_points(s, offset_s, stop)
    if s.pursuit_points:
        s.room = 0  # so that the path is collected before the next look writes over it


@inner
def tally_steps(s: State, stop: int, sums: Floats) -> None:
    """Add the fixation's steps before sample `stop` to the totals, for RMS precision."""
    if stop > s.tallied:
        squares, glide = sums[STEPS] - s.tallied_steps, s.glide_x**2 + s.glide_y**2
        if glide > (DRIFT_DEG_S * s.interval_s) ** 2:
            squares = max(squares - glide * (stop - s.tallied), 0.0)
        s.squared_steps_deg += squares
        s.steps += stop - s.tallied
        s.tallied, s.tallied_steps = stop, sums[STEPS]


@inner
def close_fixation(s: State, offset_s: float, stop: int, sums: Floats) -> None:
    """End the fixation before sample `stop`, or drop it if that leaves too little."""
    seen_s = offset_s - s.onset_s
    if s.first < s.bridged:  # lost samples are no evidence of a fixation
        seen_s = min(seen_s, (stop - s.first + 1) * s.interval_s)
    if stop - s.first >= 2 and seen_s >= s.min_fixation_s - 1e-4:
        if not s.announced:
            post_fixation(s, START, math.nan, stop, sums)
        post_so_far(s, END, offset_s, stop, sums)
        tally_steps(s, stop, sums)
        s.ended_s = offset_s
    elif s.announced:
        post_fixation(s, CANCEL, max(offset_s, s.onset_s), s.count, s.ring[slot(s.count)])
    s.phase, s.announced = MOVING, False
