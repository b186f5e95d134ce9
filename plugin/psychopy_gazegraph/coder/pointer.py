"""The mouse in a PsychoPy window as a stand-in for a tracker."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from psychopy_gazegraph.coder.display import Display
from psychopy_gazegraph.simulator.mouse import MouseTracker


@contextmanager
def mouse_as_tracker(display: Display) -> Iterator[str]:
    """Send the pointer as gaze from every flip on, and give that stream's source id."""
    sending = True
    with closing(MouseTracker(display.screen)) as tracker:

        def flipped() -> None:
            if sending:
                tracker.move_to(*display.pointer())
                display.win.callOnFlip(flipped)

        display.win.mouseVisible = True
        flipped()
        try:
            yield tracker.source_id
        finally:
            sending = False
