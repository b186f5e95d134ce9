"""Tells a frozen tracker from gaze that is merely free of noise, or coarsely rounded."""

from gazegraph._utils.compiled import inner
from gazegraph.fixations.ring import slot
from gazegraph.fixations.state import MOVING, State

NOISE_FREE_S = 5.0
"""No eye holds one position for longer, however clean the signal."""


@inner
def is_noisy(s: State) -> bool:
    """Say whether gaze at rest trembles so that it hardly ever repeats a position."""
    return s.reversals >= 4 and s.repeats < 0.1 * s.changes


@inner
def is_frozen(s: State) -> bool:
    held_s = s.clock_s - s.run_onset_s
    if is_noisy(s):
        return held_s >= 0.1 and s.run >= 5
    return held_s >= (1.0 if s.reversals >= 4 and s.repeats < 1.5 * s.changes else NOISE_FREE_S)


@inner
def note_step(s: State, dx: float, dy: float) -> None:
    """Take in the step to a sample that is not yet in the ring."""
    if dx == 0 and dy == 0:
        if s.run == 0:
            s.run_onset_s = s.clock_s
            for column in range(6):
                s.run_sums[column] = s.ring[slot(s.count), column]
        s.run += 1
        return
    if s.phase != MOVING:
        # A run counts only once it is over, or a freeze would teach that freezing is normal.
        s.repeats += s.run
        s.changes += 1
        if s.changes > 512:
            s.repeats, s.changes = s.repeats // 2, s.changes // 2
        s.reversals += (dx * s.step_x + dy * s.step_y < 0) & (s.run < 8)
    s.step_x, s.step_y, s.run = dx, dy, 0
