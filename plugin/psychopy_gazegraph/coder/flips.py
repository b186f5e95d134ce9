"""Work that goes with each flip of a window. None of it ever raises out of `win.flip()`."""

from collections.abc import Callable
from typing import Any

from psychopy import logging

from psychopy_gazegraph.lsl.link import now

Task = Callable[[], None]
_TOGETHER_S = 1e-4


class Flips:
    def __init__(self, win: Any, failed: Callable[[Exception], None]) -> None:
        self.before: list[Task] = []
        """Called when the frame is drawn and not yet shown."""
        self.after: list[Task] = []
        self._win, self._failed, self._swap = win, failed, win.backend.swapBuffers
        self._flip: tuple[float | None, float] | None = None
        """PsychoPy's stamp of the flip before, and what brings its stamps to LSL's clock."""
        # PsychoPy has a callback for after a flip, but none for before it.
        win.backend.swapBuffers = self._swapping

    @property
    def time_s(self) -> float | None:
        """The flip's own time on LSL's clock, while its callbacks run. Otherwise None."""
        if (flip := self._flip) is None or (stamp_s := self._stamp_s) is flip[0]:
            return None
        return float(stamp_s or 0) + flip[1]

    @property
    def _stamp_s(self) -> float | None:
        return getattr(self._win, "_frameTime", None)

    def close(self) -> None:
        self.before, self.after = [], []
        if getattr(self._win.backend, "swapBuffers", None) == self._swapping:
            self._win.backend.swapBuffers = self._swap

    def _swapping(self, *given: Any, **named: Any) -> None:
        self._run(self.before)
        self._swap(*given, **named)
        # At each flip, since an experiment may reset PsychoPy's clock or put in another.
        self._flip = self._stamp_s, _clock_offset_s()
        self._win.callOnFlip(self._flipped)

    def _flipped(self) -> None:
        self._run(self.after)
        self._flip = None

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
