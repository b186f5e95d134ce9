"""The kernel's memory: one NumPy record, whose layout is read from these classes."""

import math
from typing import Annotated, Any, get_args, get_type_hints

import numpy as np

from gazegraph.arrays import Floats, Ints
from gazegraph.fixations.rules import Rules

RING = 1024
MAX_WINDOW = RING // 8
SCALES = 3
OUTBOX = 128

TIME, X, Y, PUPIL, PUPILS, STEPS = range(6)
"""The ring's columns: a sample's time, then sums over all the samples before it."""
START, END, CANCEL, GAP_START, GAP_END = range(5)
NO_GAP, LOST, NO_DATA, FROZEN, BLINK = range(5)
MOVING, RESTING, LEAVING = range(3)

PerScale = Annotated[Floats, np.float64, (SCALES,)]
Row = Annotated[Floats, np.float64, (6,)]


class State:
    """Positions are in degrees. Samples with gaze are numbered from 0, and kept in a ring."""

    px_per_degree: float
    width_px: float
    height_px: float
    min_fixation_s: float
    max_blink_s: float

    # The fields of Rules.
    window_s: PerScale
    leave_deg: PerScale
    leave_noise: PerScale
    rest_deg: PerScale
    rest_noise: PerScale
    rest_s: float
    away_deg: float
    away_noise: float
    edge_noise: float
    edge_deg: float
    drift_deg_s: float
    lead_s: float
    settle_s: float
    hiding_deg: float
    reopen_s: float

    # The fields of Totals.
    samples: int
    lost: int
    missing: int
    off_screen: int
    out_of_order: int
    repeated: int
    squared_steps_deg: float
    steps: int

    clock_s: float
    interval_s: float
    intervals: int
    early_share: float
    """How many samples come far too soon, as they do with jitter or in bursts."""
    pause_s: float
    """The interval in which a random moment lies: for bursts, their period."""
    late_run: int
    owed: float
    """Samples that seem absent, but may only be late."""

    seen_s: float
    """When gaze was last seen, or just before the first sample."""
    last_x: float
    last_y: float
    last_lost: bool
    gap: int
    gap_onset_s: float
    hole_cause: int
    """The gravest cause since gaze was last seen."""
    reopened_s: float

    step_x: float
    step_y: float
    reversals: int
    still_share: float
    still_seen: int
    run: int
    """How many samples have repeated the position of the one before them."""
    run_onset_s: float
    run_sums: Row

    count: int
    window: Annotated[Ints, np.int64, (SCALES,)]
    noise: PerScale
    """The usual squared movement at rest."""
    noise_seen: PerScale
    leave_limit: PerScale
    rest_limit: PerScale
    next_review: int
    bridged: int
    """The first sample after the latest dropout."""
    bridged_limit: float

    phase: int
    calm: int
    """No movement has been seen from this sample on."""
    moved: bool
    first: int
    onset_s: float
    onset_sums: Row
    announced: bool
    left: int
    """The first sample of what may be a saccade."""
    alarm: int
    home_x: float
    home_y: float

    pending: int
    outbox: Annotated[Floats, np.float64, (OUTBOX, 8)]
    ring: Annotated[Floats, np.float64, (RING, 6)]


LAYOUT = np.dtype(
    [
        (name, *(get_args(hint)[1:] or ({int: np.int64}.get(hint, hint),)))
        for name, hint in get_type_hints(State, include_extras=True).items()
    ],
    align=True,
)


def new_state(rules: Rules, **given: float) -> np.ndarray[Any, np.dtype[np.void]]:
    """Return an array of one record, as it is before the first sample."""
    state = np.zeros(1, LAYOUT)
    unknown = {"clock_s": -math.inf, "reopened_s": -math.inf, "last_x": math.nan}
    # Noise is taken to be strong until it is measured, so that it starts no false saccade.
    for name, value in {**rules._asdict(), **given, **unknown, "noise": 0.2}.items():
        state[name] = value
    return state
