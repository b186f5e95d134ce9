"""Work that goes with each flip of a window. None of it ever raises out of `win.flip()`."""

import math
from collections.abc import Callable
from typing import Any

from psychopy import logging

from psychopy_gazegraph.lsl.link import now

Task = Callable[[], object]
_TOGETHER_S = 1e-4


class Flips:
    def __init__(self, win: Any, failed: Callable[[Exception], None]) -> None:
        self.before: list[Task] = []
        """Called when the frame is drawn and not yet shown."""
        self.after: list[Task] = []
        self.shown_s = math.nan
        """When the last flip was, on LSL's clock."""
        self._win, self._failed, self._swap = win, failed, win.backend.swapBuffers
        self._flipping, self._last_s, self._offset_s = False, math.nan, math.nan
        self._measured: tuple[object, ...] = ()
        # PsychoPy has a callback for after a flip, but none for before it.
        win.backend.swapBuffers = self._swapping

    @property
    def time_s(self) -> float | None:
        """The flip's own time on LSL's clock, while its callbacks run. Otherwise None."""
        if self._flipping and (stamp_s := self._win._frameTime) is not self._last_s:
            return float(stamp_s) + self._offset_s
        return None

    def close(self) -> None:
        self.before, self.after = [], []
        if getattr(self._win.backend, "swapBuffers", None) == self._swapping:
            self._win.backend.swapBuffers = self._swap

    def _swapping(self, *given: Any, **named: Any) -> None:
        self._run(self.before)
        self._swap(*given, **named)
        self._last_s, clock = getattr(self._win, "_frameTime", 0.0), logging.defaultClock
        # An experiment may reset PsychoPy's clock or put in another, and two clocks may drift.
        if (state := (clock, clock.getLastResetTime(), int(self._last_s))) != self._measured:
            self._measured, self._offset_s = state, _clock_offset_s()
        self._flipping = True
        self._win.callOnFlip(self._flipped)

    def _flipped(self) -> None:
        self.shown_s = self.time_s or now()
        self._run(self.after)
        self._flipping = False

    def _run(self, tasks: list[Task]) -> None:
        for task in tasks:
            self.guarded(task)

    def guarded(self, task: Task) -> None:
        try:
            task()
        except Exception as error:
            self._failed(error)


def _clock_offset_s() -> float:
    """Read both clocks, and again if another thread came between."""
    for _ in range(3):
        before_s, theirs_s, after_s = now(), logging.defaultClock.getTime(), now()
        if after_s - before_s < _TOGETHER_S:
            break
    return (before_s + after_s) / 2 - float(theirs_s)
