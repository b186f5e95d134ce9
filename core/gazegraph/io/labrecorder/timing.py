"""Putting a file's timestamps on the recording computer's clock.

A live run mends a sender's clock by when samples arrive. A file keeps only a trace of that: the
order of its chunks among the clock offsets, whose times are known.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gazegraph.arrays import Bools, Floats
from gazegraph.clock import FAR_S, LATE_S
from gazegraph.io.labrecorder.streams import Rows, Stream
from gazegraph.io.timeline import interval_s

_REACH_S = 60.0
"""Timestamps further than this from every clock offset are not on the sender's LSL clock."""
_DOUBT_S = 1.0
"""LabRecorder writes twice a second, so chunks place a clock at least this well."""


class Epoch(NamedTuple):
    """Rows stamped by one clock."""

    rows: slice
    first_s: float
    last_s: float
    """Like `first_s`, a raw timestamp."""
    shift_s: float
    fault: str | None


class LslClock:
    """One sender's LSL clock, which starts anew when its computer does."""

    def __init__(self, stream: Stream) -> None:
        table = np.array(stream.offsets).reshape(-1, 3)[:, 1:]
        resets = np.flatnonzero(abs(np.diff(table[:, 1])) > LATE_S) + 1
        runs = np.split(table, resets) if len(table) else []
        self._runs = [run for run in runs if len(run) > 1] or runs

    def distance_s(self, first_s: float, last_s: float) -> float:
        """Return how far these timestamps lie from any time at which the clock was measured."""
        return min((_distance_s(run, first_s, last_s) for run in self._runs), default=0.0)

    def offsets_s(self, stamp_s: Floats) -> Floats:
        if not self._runs:
            return np.zeros(len(stamp_s))
        run = min(self._runs, key=lambda run: _distance_s(run, stamp_s[0], stamp_s[-1]))
        # A running median, since now and then a measurement is held up on its way.
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(run[:, 1], 2, "edge"), 5)
        return np.interp(stamp_s, run[:, 0], np.median(windows, axis=1))


def _distance_s(run: Floats, first_s: float, last_s: float) -> float:
    return float(max(run[0, 0] - last_s, first_s - run[-1, 0], 0.0))


def credible(stamp_s: Floats) -> Bools:
    """Tell which timestamps are numbers, and not far outside of both their neighbours."""
    keep = np.isfinite(stamp_s)
    before, own, after = stamp_s[:-2], stamp_s[1:-1], stamp_s[2:]
    keep[1:-1] &= ~((before <= after) & ((own > after + LATE_S) | (own < before - LATE_S)))
    return keep


def _witnessed(rows: Rows, part: slice, streams: Sequence[Stream]) -> tuple[float, float] | None:
    """Return the least and the greatest shift that fit the order of the file's chunks."""
    known = np.array([offset for stream in streams for offset in stream.offsets]).reshape(-1, 3)
    stamp_s, place = rows.stamp_s[part], rows.place[part]
    after = np.searchsorted(place, known[:, 0])
    inside = (after > 0) & (after < len(place))
    if not inside.any():
        return None
    after, time_s = after[inside], known[inside, 1] + known[inside, 2]
    chunk_end = np.searchsorted(place, place[after], "right") - 1
    low_s, high_s = (time_s - stamp_s[chunk_end]).max(), (time_s - stamp_s[after - 1]).min()
    return (min(low_s, high_s), max(low_s, high_s)) if abs(high_s - low_s) < _DOUBT_S else None


def repaired(
    rows: Rows, stream: Stream, streams: Sequence[Stream], *, keep_own_clock: bool
) -> tuple[Floats, list[Epoch]]:
    """Return the rows' times. With `keep_own_clock`, the first clock stands even if not LSL's."""
    clock, stamp_s = LslClock(stream), rows.stamp_s
    cuts = (np.flatnonzero(abs(np.diff(stamp_s)) > LATE_S) + 1).tolist()
    time_s, step_s = np.empty(len(stamp_s)), interval_s(stamp_s)
    epochs: list[Epoch] = []
    for start, stop in zip([0, *cuts], [*cuts, len(stamp_s)], strict=True):
        part, first_s, last_s = slice(start, stop), stamp_s[start], stamp_s[stop - 1]
        shifts_s: Floats | float = clock.offsets_s(stamp_s[part])
        lsl_shift_s, fault = float(np.ravel(shifts_s)[0]), None
        newest_s = time_s[start - 1] if epochs else first_s + lsl_shift_s
        onward = (
            -LATE_S < first_s + lsl_shift_s - newest_s < (math.inf if stream.offsets else FAR_S)
        )
        if not (onward and clock.distance_s(first_s, last_s) < _REACH_S):
            bounds = _witnessed(rows, part, streams)
            if not epochs:
                if bounds and not keep_own_clock:
                    shifts_s, fault = sum(bounds) / 2, "foreign_clock"
            elif 0 < first_s - epochs[-1].last_s < FAR_S:
                shifts_s, fault = epochs[-1].shift_s, epochs[-1].fault
            else:
                shifts_s, fault = newest_s + step_s - first_s, "clock_jump"
                if bounds and not keep_own_clock and shifts_s < bounds[0] - _DOUBT_S:
                    shifts_s = sum(bounds) / 2
        time_s[part] = stamp_s[part] + shifts_s
        epochs.append(Epoch(part, first_s, last_s, time_s[start] - first_s, fault))
    return time_s, epochs


def marker_times(rows: Rows, stream: Stream, epochs: Sequence[Epoch]) -> Floats:
    """Return markers' times, by their LSL clock, or by the gaze's if they share that one."""
    clock, time_s, newest_s = LslClock(stream), np.empty(len(rows.stamp_s)), -math.inf
    mended = [epoch for epoch in epochs if epoch.fault]
    low_s, high_s = epochs[0].first_s + epochs[0].shift_s, epochs[-1].last_s + epochs[-1].shift_s
    for at, stamp_s in enumerate(rows.stamp_s.tolist()):
        time_s[at] = stamp_s + clock.offsets_s(np.array([stamp_s]))[0]
        if not max(low_s, newest_s) - LATE_S < time_s[at] < high_s + LATE_S:
            for epoch in mended:
                if epoch.first_s - LATE_S < stamp_s < epoch.last_s + LATE_S:
                    time_s[at] = stamp_s + epoch.shift_s
        newest_s = time_s[at]
    return time_s
