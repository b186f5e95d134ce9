"""The kernel's memory: one NumPy record, whose layout is read from these classes."""

import math
from typing import Annotated, Any, cast, get_args, get_type_hints

import numpy as np
from numpy.typing import NDArray

from gazegraph._utils.arrays import Floats, Ints
from gazegraph.fixations.rules import Rules

RING = 1024
MAX_WINDOW = RING // 8
SCALES = 3
OUTBOX = 256
PATH = 2048


def _codes(count: int) -> list[int]:
    """Return NumPy integers, as Numba compiles a function anew for each plain one it is given."""
    return cast(list[int], list(np.arange(count, dtype=np.int64)))


TIME, X, Y, PUPIL, PUPILS, STEPS = range(6)
"""The ring's columns: a sample's time, then sums over all the samples before it."""
START, END, CANCEL, GAP_START, GAP_END = _codes(5)
NO_GAP, LOST, NO_DATA, FROZEN, BLINK = _codes(5)
FINE, MIDDLE, COARSE = _codes(SCALES)
MOVING, RESTING, LEAVING = range(3)

PerScale = Annotated[Floats, np.float64, (SCALES,)]
Pair = Annotated[Floats, np.float64, (2,)]
Row = Annotated[Floats, np.float64, (6,)]


class State:
    """Positions are in degrees. Samples with gaze are numbered from 0, and kept in a ring."""

    px_per_degree: float
    degree_per_px: float
    width_px: float
    height_px: float
    min_fixation_s: float
    max_blink_s: float

    # The fields of Rules.
    window_s: PerScale
    leave_fine: Pair
    leave_coarse: Pair
    away: Pair
    edge: Pair
    rest_fine: Pair
    rest_middle: Pair
    drift_deg_s: float
    lead_s: float
    flight_s: float
    landing_s: float
    settle_s: float
    hiding_deg: float
    wobbling_deg: float
    reopen_s: float
    glide_window_s: float
    glide_floor: Pair
    glide_noise_deg: float
    speeding: float
    steady_share: float
    stretch: float
    glide_lag_s: float
    pursuit: Pair
    start_floor: Pair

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
    steady: bool
    """Whether an ordinary interval has nothing to change but the estimate."""
    owed: float
    """Samples that seem absent, but may only be late."""

    seen_s: float
    """When gaze was last seen, or else the first timestamp."""
    last_x: float
    last_y: float
    last_lost: bool
    gap: int
    gap_onset_s: float
    hole_cause: int
    """The gravest cause since gaze was last seen."""
    lid_until_s: float
    """Until then, after what may have been a blink, the eyelid's drift passes for no pursuit."""
    reopened_s: float
    ended_s: float
    """When the latest gap ended, and the latest fixation."""

    step_x: float
    step_y: float
    reversals: int
    repeats: int
    changes: int
    """Of the recent samples at rest, how many kept the position and how many did not."""
    run: int
    """How many samples have repeated the position of the one before them."""
    run_onset_s: float
    run_sums: Row

    count: int
    window: Annotated[Ints, np.int64, (SCALES,)]
    noise: PerScale
    """The usual squared movement at rest."""
    noise_seen: PerScale
    hushed: PerScale
    """How many times in a row movement has been far below the noise."""
    drift: PerScale
    """The squared drift in windows that a low sampling rate has made longer than meant."""
    leave_limits: Pair
    rest_limits: Pair
    """The squares of those limits in Rules, at the present noise and rate."""
    fitted_s: float
    """The interval to which the windows are fitted, and these numbers of samples."""
    steady_half: int
    glide_lag: int
    glide_half: float
    path_step: int
    unsure: int
    next_review: int
    next_watch: int
    bridged: int
    """The first sample after the latest dropout."""
    bridged_limit: float
    skipped: float
    """How many samples that dropout would have held."""

    glide_x: float
    glide_y: float
    """How far pursuit takes gaze from one sample to the next."""
    gliding: bool
    next_glide: int

    phase: int
    calm: int
    """No movement has been seen from this sample on."""
    moved: bool
    first: int
    onset_s: float
    onset_sums: Row
    announced: bool
    tallied: int
    """The steps before this sample have gone into the totals."""
    tallied_steps: float
    left: int
    """The first sample of what may be a saccade."""
    unseen_s: float
    """How long before that sample the saccade began."""
    anchor: int
    home_x: float
    home_y: float
    """Where gaze would have been at sample `anchor`, had it not left."""

    judged_from_s: float
    """The start of the part of the look that may show pursuit."""
    points: int
    traced: int
    """The look's path has so many points, from the samples before this one."""
    thinning: int
    unkept: int
    """The path keeps one point in so many, and has left out so many since the last."""

    pending: int
    room: int
    """With more events than this pending, they must be collected."""
    pursuit_row: int
    pursuit_points: int
    """The pending event that is a pursuit, and the length of its path: 0 if there is none."""
    outbox: Annotated[Floats, np.float64, (OUTBOX, 8)]
    ring: Annotated[Floats, np.float64, (RING, 6)]
    path: Annotated[Floats, np.float64, (PATH, 3)]
    """Time, x and y, in pixels."""


LAYOUT = np.dtype(
    [
        (name, *(get_args(hint)[1:] or ({int: np.int64}.get(hint, hint),)))
        for name, hint in get_type_hints(State, include_extras=True).items()
    ],
    align=True,
)


def new_state(rules: Rules, **given: float) -> NDArray[Any]:
    """Return an array of one record, as it is before the first sample."""
    state = np.zeros(1, LAYOUT)
    unknown = dict.fromkeys(
        ("clock_s", "lid_until_s", "reopened_s", "ended_s", "last_x"), -math.inf
    )
    # Noise is taken to be strong until it is measured, so that it starts no false saccade.
    for name, value in {**rules._asdict(), **given, **unknown, "noise": 0.2}.items():
        state[name] = value
    return state
