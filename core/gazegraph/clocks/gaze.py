"""Puts a sender's timestamps on this computer's LSL clock, whatever its own clock does.

LSL measures the offset between two computers, which is right only if the sender stamps with LSL's
clock. The arrival of the samples is the second witness. A stamp that contradicts it is held back
until those after it show whether it was a stray, the far side of a hole, or a new clock.
"""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from gazegraph.clocks import strays
from gazegraph.inputs import Fault

PROBATION_S = 0.25
"""How long doubtful stamps wait for the ones that settle their case."""
LATE_S = 2.0
"""Stamps that stay further behind their arrival than this are not on LSL's clock."""
FAR_S = 3600.0
"""No recording that is played fast has a longer hole, or leads its arrival by more."""
WINDOW_S = 2.0
"""The least lag in such a stretch is taken as free of the network's delays."""
SLEW = 0.01
"""Small corrections are spread out, so that no duration changes by more than this share."""
_STEADY_S = 0.05
_BURST_S = 0.5
_BURST_ROWS = 16


class Run(NamedTuple):
    """The next `rows` samples, and what to add to their stamps. With None they are unusable."""

    rows: int
    offset_s: float | None


class _Row(NamedTuple):
    stamp_s: float
    arrival_s: float


def _gained_s(rows: list[_Row]) -> float:
    """Return by how much stamps outran their arrival, leaving out one step that may be a jump."""
    longest_s = max((b.stamp_s - a.stamp_s for a, b in pairwise(rows)), default=0.0)
    return rows[-1].stamp_s - rows[0].stamp_s - longest_s - (rows[-1].arrival_s - rows[0].arrival_s)


@dataclass
class Epoch:
    """A stretch of gaze on one clock, which `shift_s` sets apart from the sender's LSL clock."""

    shift_s: float
    first_s: float
    last_s: float = math.inf


class GazeClock:
    """Turns one connection's stamps into times that go on from `after_s`.

    `sparse` is for fixations, whose stamps may lie well before they are sent.

    >>> clock = GazeClock(correction_s=100)
    >>> clock.push([1.0, 9e9, 1.02], arrivals_s=[101.0, 101.01, 101.02])
    [Run(rows=1, offset_s=100), Run(rows=1, offset_s=None), Run(rows=1, offset_s=100)]
    """

    def __init__(
        self, correction_s: float, *, sparse: bool = False, after_s: float = -math.inf
    ) -> None:
        self.correction_s = correction_s
        """LSL's latest measure of the offset. The owner keeps it fresh."""
        self.newest_s = after_s
        self.lag_s = 0.0
        """How long after its time the newest sample came."""
        self.hurried = False
        """Whether the sender plays faster than real time."""
        self.shared = False
        """Whether the markers go by this clock too. Then a lag sets nothing apart from them."""
        self.epochs: deque[Epoch] = deque(maxlen=256)
        self.faults: list[Fault] = []
        """Found since the owner last emptied the list."""
        self._sparse = sparse
        self._step_s, self._back_s = (LATE_S, LATE_S) if sparse else (0.25, 0.0)
        self._late_s = 30.0 if sparse else LATE_S
        self._offset_s = self._target_s = correction_s
        self._foreign = False
        self._last_s = self._arrival_s = math.nan
        self._floor_s = self._least_s = self._window_end_s = math.inf
        self._held: list[_Row] = []
        self._waiting: deque[tuple[float, float]] = deque()
        self._runs: list[Run] = []

    def push(self, stamps_s: Iterable[float], arrivals_s: Iterable[float]) -> list[Run]:
        """Take new samples, and return what is now settled, from the oldest unsettled sample on."""
        self._waiting.extend(zip(stamps_s, arrivals_s, strict=True))
        if self._waiting and self.epochs and not self._held:
            self._slew(*self._waiting[0])
        self._work()
        return self._settled()

    def wait(self, now_s: float) -> list[Run]:
        """Settle what has been held long enough. With infinity, settle everything."""
        while self._held and now_s - self._held[0].arrival_s >= PROBATION_S:
            if not self._judge(final=now_s == math.inf):
                break
            self._work()
        return self._settled()

    @property
    def offset_s(self) -> float:
        """What is being added to the stamps."""
        return self._offset_s

    def shift(self, by_s: float) -> None:
        """Move all later samples, whose clock is shown to be wrong by this much."""
        self.correction_s += by_s
        self._offset_s += by_s
        self._target_s += by_s
        self.lag_s -= by_s

    def _settled(self) -> list[Run]:
        runs, self._runs = self._runs, []
        return runs

    def _emit(self, rows: int, offset_s: float | None) -> None:
        if self._runs and self._runs[-1].offset_s == offset_s:
            rows += self._runs.pop().rows
        self._runs.append(Run(rows, offset_s))

    def _work(self) -> None:
        while self._waiting:
            self._accept_steady()
            if not self._waiting:
                break
            row = _Row(*self._waiting.popleft())
            if not self.epochs and not self._held and self._on_lsl_clock([row]):
                self._anchor([row])
            elif self._in_line(row):
                self._release(row.stamp_s)
                self._accept([row])
            else:
                self._held.append(row)
                ahead = self.hurried and row.stamp_s > self._last_s
                waited = row.arrival_s - self._held[0].arrival_s >= PROBATION_S
                if waited or (ahead and len(self._held) >= _BURST_ROWS):
                    self._judge(final=False)

    def _accept_steady(self) -> None:
        """Take the samples that follow each other closely, as nearly all do."""
        waiting, last_s, rows = self._waiting, self._last_s, []
        while waiting and not self._held and 0 <= waiting[0][0] - last_s <= self._step_s:
            last_s, arrival_s = waiting[0]
            rows.append(waiting.popleft())
            if arrival_s >= self._window_end_s:
                break
        if rows:
            self._accept(rows)

    def _accept(self, rows: "list[tuple[float, float]] | list[_Row]") -> None:
        self._emit(len(rows), self._offset_s)
        self._last_s, self._arrival_s = max(rows)
        self.newest_s = max(self.newest_s, self._last_s + self._offset_s)
        self.lag_s = self._arrival_s - self._last_s - self._offset_s
        self._least_s = min(self._least_s, *(arrival - stamp for stamp, arrival in rows))
        self.hurried |= self._least_s < min(self._floor_s, self._offset_s) - _BURST_S
        if self._arrival_s >= self._window_end_s:
            self._review()

    def _in_line(self, row: _Row) -> bool:
        """Say whether a stamp goes on from the last, or ends a hole that took as long to pass."""
        step_s = row.stamp_s - self._last_s
        earliest_s = min(self._floor_s, self._least_s, self._offset_s) - self._step_s
        passed = row.arrival_s - row.stamp_s >= earliest_s
        return step_s > -self._back_s and (step_s <= self._step_s or passed)

    def _release(self, until_s: float) -> None:
        """Let go of held stamps that proved no new clock. The pipeline counts repeated ones."""
        for row in self._held:
            self._let_go(row, self._last_s - self._late_s <= row.stamp_s <= until_s)
        self._held.clear()

    def _let_go(self, row: _Row, usable: bool) -> None:
        self._emit(1, self._offset_s if usable else None)
        if not usable and not self.faults:
            self.faults.append(Fault(self.newest_s if self.epochs else row.arrival_s, strays.FAULT))

    def _judge(self, final: bool) -> bool:
        """Settle the first held stamps that agree with each other, if there are enough to tell."""
        held, count = self._held, 1
        while count < len(held):
            if not -self._step_s <= held[count].stamp_s - held[count - 1].stamp_s <= self._late_s:
                break
            count += 1
        rows, enough = held[:count], (2 if self.epochs else 1) if self._sparse else strays.AGREEING
        if count < enough and count == len(held) and not final:
            return False
        self._waiting.extendleft(reversed(held[count:]))
        self._held = []
        gained_s = _gained_s(rows)
        burst, step_s = gained_s > _BURST_S, rows[0].stamp_s - self._last_s
        # A sender at twice real time takes a second to show it, and may leave a hole before then.
        gaining = min(gained_s, -self.lag_s, self._floor_s - self._least_s) > _STEADY_S
        alone = not self.epochs and count == len(held)
        if not math.isfinite(gained_s) or (count < enough and not alone):
            for row in rows:
                self._let_go(row, usable=False)
        elif (self.hurried or burst or gaining) and 0 < step_s < FAR_S:
            self.hurried = True
            self._accept(rows)
        else:
            self.hurried |= burst
            self._anchor(rows)
        return True

    def _on_lsl_clock(self, rows: list[_Row]) -> bool:
        lags_s = [row.arrival_s - row.stamp_s - self.correction_s for row in rows]
        early_s, late_s = (FAR_S, FAR_S) if self.hurried else (self._step_s, self._late_s)
        onward = rows[0].stamp_s + self.correction_s > self.newest_s - self._step_s
        return onward and max(lags_s) >= -early_s and min(lags_s) <= late_s

    def _anchor(self, rows: list[_Row]) -> None:
        """Start a new epoch with these samples."""
        least_s = min(row.arrival_s - row.stamp_s for row in rows)
        self._foreign = not self._on_lsl_clock(rows)
        if self.epochs and abs(self._offset_s - self.correction_s) < self._step_s:
            self._foreign = True  # the stamps have just left LSL's clock, if only by a little
        interval_s = (rows[-1].stamp_s - rows[0].stamp_s) / max(len(rows) - 1, 1)
        onward_s = self.newest_s + max(interval_s, 1e-4) - rows[0].stamp_s
        offset_s = max(least_s, onward_s) if self._foreign else self.correction_s
        self._begin_epoch(offset_s, rows[0].stamp_s)
        self._floor_s = self._least_s = least_s
        self._window_end_s = rows[-1].arrival_s + WINDOW_S
        self._accept(rows)

    def _begin_epoch(self, offset_s: float, stamp_s: float) -> None:
        if self.epochs:
            self.epochs[-1].last_s = self.newest_s
        if self.epochs or self._foreign:
            kind = "clock_jump" if self.epochs else "foreign_clock"
            self.faults.append(Fault(stamp_s + offset_s, kind))
        self._offset_s = self._target_s = offset_s
        self.epochs.append(Epoch(offset_s - self.correction_s, stamp_s + offset_s))

    def _review(self) -> None:
        """Follow a clock's drift. A backlog drains, so a lag that stays is the clock's doing."""
        lag_s, change_s = self._least_s - self._offset_s, self._least_s - self._floor_s
        self.hurried = change_s < -_STEADY_S and lag_s < -self._step_s
        if abs(change_s) < _STEADY_S and not self._sparse:
            if lag_s > (self._step_s if self._foreign else LATE_S):
                if not self.shared:  # catching up tears a hole into the trial under way
                    self._foreign = True
                    self._begin_epoch(self._least_s, self._last_s)
            elif self._foreign or lag_s < -self._step_s:
                if not self._foreign:
                    self.faults.append(Fault(self.newest_s, "foreign_clock"))
                # Time can't be turned back, so gaze that is far ahead stays so. Markers follow it.
                self._foreign = True
                self._target_s = self._least_s if lag_s > -LATE_S else self._offset_s
        self._floor_s, self._least_s = self._least_s, math.inf
        self._window_end_s = self._arrival_s + WINDOW_S

    def _slew(self, stamp_s: float, arrival_s: float) -> None:
        if not self._foreign and abs(self.correction_s - self._offset_s) < self._step_s:
            self._target_s = self.correction_s
        step_s = stamp_s - self._last_s
        if self._target_s != self._offset_s and 0 < step_s <= self._step_s:
            most_s = min(step_s / 2, SLEW * (arrival_s - self._arrival_s + step_s))
            self._offset_s += min(max(self._target_s - self._offset_s, -most_s), most_s)
            if self._foreign:
                self.epochs[-1].shift_s = self._offset_s - self.correction_s
