"""Turns the kernel's decisions into rows of events."""

import math

from gazegraph._utils.arrays import Floats
from gazegraph._utils.compiled import inner
from gazegraph.fixations.state import (
    CANCEL,
    END,
    MOVING,
    NO_GAP,
    PUPIL,
    PUPILS,
    RING,
    START,
    STEPS,
    TIME,
    State,
    X,
    Y,
)


@inner
def slot(sample: int) -> int:
    return sample & (RING - 1)


@inner
def time_of(s: State, sample: int) -> float:
    return float(s.ring[slot(sample), TIME])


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
def tally_steps(s: State, stop: int, sums: Floats) -> None:
    """Add the fixation's steps before sample `stop` to the totals, for RMS precision."""
    if stop > s.tallied:
        s.squared_steps_deg += sums[STEPS] - s.tallied_steps
        s.steps += stop - s.tallied
        s.tallied, s.tallied_steps = stop, sums[STEPS]


@inner
def close_fixation(s: State, offset_s: float, stop: int, sums: Floats) -> None:
    """End the fixation before sample `stop`, or drop it if that leaves too little."""
    if stop - s.first >= 2 and offset_s - s.onset_s >= s.min_fixation_s - 1e-4:
        if not s.announced:
            post_fixation(s, START, math.nan, stop, sums)
        post_fixation(s, END, offset_s, stop, sums)
        tally_steps(s, stop, sums)
        s.ended_s = offset_s
    elif s.announced:
        post_fixation(s, CANCEL, max(offset_s, s.onset_s), s.count, s.ring[slot(s.count)])
    s.phase, s.announced = MOVING, False
