"""Work that goes with each flip of a window. None of it ever raises out of `win.flip()`."""

from collections.abc import Callable
from typing import Any

Task = Callable[[], None]


class Flips:
    def __init__(self, win: Any, failed: Callable[[Exception], None]) -> None:
        self.before: list[Task] = []
        """Called when the frame is drawn and not yet shown."""
        self.after: list[Task] = []
        self._win, self._failed, self._swap = win, failed, win.backend.swapBuffers
        # PsychoPy has a callback for after a flip, but none for before it.
        win.backend.swapBuffers = self._swapping

    def close(self) -> None:
        self.before, self.after = [], []
        if getattr(self._win.backend, "swapBuffers", None) == self._swapping:
            self._win.backend.swapBuffers = self._swap

    def _swapping(self, *given: Any, **named: Any) -> None:
        self._run(self.before)
        self._swap(*given, **named)
        self._win.callOnFlip(self._run, self.after)

    def _run(self, tasks: list[Task]) -> None:
        for task in tasks:
            self.guarded(task)

    def guarded(self, task: Task) -> None:
        try:
            task()
        except Exception as error:
            self._failed(error)
