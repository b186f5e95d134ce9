"""Putting a file's timestamps on the recording computer's clock.

A live run mends a sender's clock by when samples arrive. A file keeps only a trace of that: the
order of its chunks among the clock offsets, whose times are known.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.clocks.gaze import FAR_S, LATE_S
from gazegraph.io.timeline import interval_s
from gazegraph.io.xdf.streams import Rows, Stream

_REACH_S = 60.0
"""Timestamps further than this from every clock offset are not on the sender's LSL clock."""
_DOUBT_S = 1.0
"""LabRecorder writes twice a second, so chunks place a clock at least this well."""
_DELAY_S = 5.0
"""No sender holds its samples back for longer."""


class Epoch(NamedTuple):
    """Rows stamped by one clock."""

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
        for run in self._runs:  # a running median, as now and then a measurement is held up
            windows = np.lib.stride_tricks.sliding_window_view(np.pad(run[:, 1], 2, "edge"), 5)
            run[:, 1] = np.median(windows, axis=1)

    def distance_s(self, first_s: float, last_s: float) -> float:
        """Return how far these timestamps lie from any time at which the clock was measured."""
        return min((_distance_s(run, first_s, last_s) for run in self._runs), default=0.0)

    def offsets_s(self, stamp_s: Floats) -> Floats:
        if not self._runs:
            return np.zeros(len(stamp_s))
        run = min(self._runs, key=lambda run: _distance_s(run, stamp_s[0], stamp_s[-1]))
        return np.asarray(np.interp(stamp_s, run[:, 0], run[:, 1]))


def _distance_s(run: Floats, first_s: float, last_s: float) -> float:
    return float(max(run[0, 0] - last_s, first_s - run[-1, 0], 0.0))


class _Witness(NamedTuple):
    shift_s: float
    firm: bool
    """Whether clock offsets of different times agree on it."""


def _witness(rows: Rows, part: slice, offsets: Floats) -> _Witness | None:
    """Return the shift that fits the order of the file's chunks, if that order shows one."""
    stamp_s, place = rows.stamp_s[part], rows.place[part]
    after = np.searchsorted(place, offsets[:, 0])
    inside = (after > 0) & (after < len(place))
    if not inside.any():
        return None
    after, time_s = after[inside], offsets[inside, 1] + offsets[inside, 2]
    chunk_end = np.searchsorted(place, place[after], "right") - 1
    low_s, high_s = (time_s - stamp_s[chunk_end]).max(), (time_s - stamp_s[after - 1]).min()
    if abs(high_s - low_s) > _DOUBT_S:
        return None
    return _Witness(float(low_s + high_s) / 2, bool(np.ptp(time_s) > LATE_S))


def _contradicts(witness: _Witness | None, shift_s: float) -> bool:
    """Samples may be written late, but not before their time."""
    return witness is not None and not -_DOUBT_S <= witness.shift_s - shift_s <= _DELAY_S


def _mended(
    first_s: float, seamless_s: float, before: Epoch, witness: _Witness | None
) -> tuple[float, str | None]:
    """Return the shift and the fault of rows that follow `before`, and are not on LSL's clock."""
    if 0 < first_s - before.last_s < FAR_S and not _contradicts(witness, before.shift_s):
        return before.shift_s, before.fault  # only a hole
    if witness and witness.shift_s > seamless_s - first_s + _DOUBT_S:
        return witness.shift_s, "clock_jump"
    return seamless_s - first_s, "clock_jump"


def repaired(
    rows: Rows, stream: Stream, streams: Sequence[Stream], *, keep_own_clock: bool
) -> tuple[Floats, list[Epoch]]:
    """Return the rows' times. With `keep_own_clock`, the first clock stands even if not LSL's."""
    clock, stamp_s = LslClock(stream), rows.stamp_s
    offsets = np.array([offset for each in streams for offset in each.offsets]).reshape(-1, 3)
    cuts = (np.flatnonzero(abs(np.diff(stamp_s)) > LATE_S) + 1).tolist()
    time_s, step_s, own_s = np.empty(len(stamp_s)), interval_s(stamp_s), 0.0
    epochs: list[Epoch] = []
    for start, stop in zip([0, *cuts], [*cuts, len(stamp_s)], strict=True):
        part, first_s, last_s = slice(start, stop), stamp_s[start], stamp_s[stop - 1]
        time_s[part], fault = stamp_s[part] + clock.offsets_s(stamp_s[part]), None
        witness, shift_s = _witness(rows, part, offsets), time_s[start] - first_s
        hole_s = time_s[start] - time_s[start - 1] if epochs else 0.0
        on_lsl_clock = (
            -LATE_S < hole_s < (math.inf if stream.offsets else FAR_S)
            and clock.distance_s(first_s, last_s) < _REACH_S
            and not (witness and witness.firm and _contradicts(witness, shift_s))
        )
        if epochs and (own_s or not on_lsl_clock):
            witness = witness and witness._replace(shift_s=witness.shift_s - own_s)
            shift_s, fault = _mended(first_s, time_s[start - 1] + step_s, epochs[-1], witness)
            time_s[part] = stamp_s[part] + shift_s
        elif witness and not on_lsl_clock:
            if keep_own_clock:
                own_s = witness.shift_s - shift_s
            else:
                shift_s, fault = witness.shift_s, "foreign_clock"
                time_s[part] = stamp_s[part] + shift_s
        elif witness and witness.firm and not keep_own_clock:
            fault = "clock_in_doubt" if witness.shift_s - shift_s > _DOUBT_S else None
        epochs.append(Epoch(first_s, last_s, shift_s, fault))
    return time_s, epochs


def marker_times(rows: Rows, stream: Stream, epochs: Sequence[Epoch], near_s: Floats) -> Floats:
    """Return markers' times, by their LSL clock, or by the gaze's if they share that one.

    `near_s` is the time of the gaze that lies beside each in the file.
    """
    clock, time_s, newest_s = LslClock(stream), np.empty(len(rows.stamp_s)), -math.inf
    mended = [epoch for epoch in epochs if epoch.fault]
    low_s, high_s = epochs[0].first_s + epochs[0].shift_s, epochs[-1].last_s + epochs[-1].shift_s
    for at, stamp_s in enumerate(rows.stamp_s.tolist()):
        own_s = stamp_s + clock.offsets_s(np.array([stamp_s]))[0]
        shared_s = [
            stamp_s + epoch.shift_s
            for epoch in mended
            if epoch.first_s - _REACH_S < stamp_s < epoch.last_s + _REACH_S
        ]
        # A time near the gaze beside it settles it. Else its own clock stands, if that fits at all.
        beside = [each_s for each_s in (own_s, *shared_s) if abs(each_s - near_s[at]) < LATE_S]
        in_line = max(low_s - _REACH_S, newest_s - LATE_S) < own_s < high_s + _REACH_S
        if beside:
            newest_s = beside[0]
        elif shared_s and not in_line:
            newest_s = shared_s[0]
        else:
            newest_s = own_s
        time_s[at] = newest_s
    return time_s
