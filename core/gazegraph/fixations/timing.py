"""Learns the sampling interval, and tells absent samples from jitter and bursts."""

from gazegraph._utils.compiled import inner
from gazegraph.fixations.rules import GAP_S
from gazegraph.fixations.state import State

SHORTEST_S = 2e-4
"""No tracker is this fast, so samples closer than this were stamped in a burst."""
LONGEST_S = 0.25
MEMORY_S = 2.0
SETTLING = 32


@inner
def is_irregular(s: State) -> bool:
    return s.early_share > 0.02


@inner
def gap_limit_s(s: State) -> float:
    return max(GAP_S, 1.6 * s.interval_s)


@inner
def note_if_ordinary(s: State, dt: float) -> bool:
    """Take in an interval if it is as usual, and say whether it was. This is the quick path."""
    ordinary = s.steady and 0.55 * s.interval_s < dt < 1.6 * s.interval_s
    if ordinary:
        s.interval_s += s.interval_s * (1 / MEMORY_S) * (dt - s.interval_s)
    return ordinary


@inner
def note_interval(s: State, dt: float) -> None:
    """Take in the time from one sample to the next."""
    if note_if_ordinary(s, dt):
        return
    irregular = is_irregular(s)
    hole = dt >= gap_limit_s(s)
    late = hole or (s.intervals > 0 and dt > (2.5 * s.pause_s if irregular else 1.6 * s.interval_s))
    s.late_run = s.late_run + 1 if late else 0
    if s.late_run >= 8 and dt < LONGEST_S:
        # So many in a row are no dropouts: the tracker runs at a lower rate.
        s.intervals, s.owed, s.late_run = 0, 0.0, 0
        hole = late = False
    early = dt < max(0.55 * s.interval_s, SHORTEST_S)

    if late and s.interval_s >= SHORTEST_S and (hole or not irregular or s.intervals > SETTLING):
        s.owed += min(dt / s.interval_s - 1, 1e12)
    if s.owed > 0:
        if early:
            s.owed -= 1 - dt / max(s.interval_s, SHORTEST_S)
        if hole or not (early or late) or s.owed <= 0:
            s.missing += max(int(s.owed + 0.5), 0)
            s.owed = 0.0

    if not hole and (irregular or not late):
        s.intervals += 1
        rate = max(s.interval_s, SHORTEST_S) * (1 / MEMORY_S)
        if rate * s.intervals < 1:
            rate = 1 / s.intervals
        s.interval_s += rate * (dt - s.interval_s)
        s.early_share += rate * (early - s.early_share)
        s.pause_s += min(dt * 4, 1.0) * (dt - s.pause_s)
        if s.intervals <= SETTLING or (late and s.intervals * s.interval_s < MEMORY_S):
            s.pause_s = max(s.pause_s, dt)
    settled = s.intervals * s.interval_s > MEMORY_S
    s.steady = settled and s.early_share < 1e-3 and s.owed == 0 and s.late_run == 0
