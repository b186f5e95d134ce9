"""Whether the size of a degree on the screen is known."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec

from gazegraph.geometry import Screen, Size
from psychopy_gazegraph.coder.monitor_center import unmeasured
from psychopy_gazegraph.doctor.experiments import Experiment
from psychopy_gazegraph.doctor.findings import Finding, ok, problem, warning
from psychopy_gazegraph.launch import has_screen

_USUAL_DEG = 10, 150
"""A screen's width. Beyond these, a measure is likely to be in another unit than cm."""


def _described(screen: Screen, whose: str) -> Finding:
    degree = screen.require_px_per_degree()
    if screen.size_px is None:
        return ok(f"{whose} has {degree:.1f} pixels in a degree.")
    width, height = screen.size_px
    text = f"{whose} has {width} x {height} pixels, and {degree:.1f} in a degree."
    if _USUAL_DEG[0] <= width / degree <= _USUAL_DEG[1]:
        return ok(text)
    return warning(
        f"{text} That makes it {width / degree:.0f} degrees wide, which is unusual. Check that "
        "its width and its distance are in cm."
    )


def _connected() -> list[Size]:
    """Return the sizes of this computer's screens."""
    if not has_screen():
        return []
    from pyglet.canvas import get_display

    return [(own.width, own.height) for own in get_display().get_screens()]


def _of_monitor(name: str, number: int = 1) -> tuple[Finding, Screen]:
    from psychopy.monitors import Monitor

    monitor, connected = Monitor(name or "__blank__"), _connected()
    stated = monitor.getSizePix()
    size = None if stated is None else (round(stated[0]), round(stated[1]))
    if connected and number > len(connected):
        text = f"screen {number} is not connected. Connect it, or choose another in the experiment."
        return problem(text), Screen()
    actual = connected[max(number, 1) - 1] if connected else size
    if why := unmeasured(monitor, actual or (0, 0)):
        return problem(why), Screen(actual)
    if not (size := actual):
        return warning(f'"{name}" has no size in pixels. Enter it in Monitor Center.'), Screen()
    screen = Screen.measured(size, monitor.getWidth(), monitor.getDistance())
    measures = f"{monitor.getWidth():g} cm wide and {monitor.getDistance():g} cm away"
    return _described(screen, f'the monitor "{name}", {measures},'), screen


class ScreenCheck:
    """Goes by the options, else by the experiments' monitors, else by all that PsychoPy has."""

    def __init__(self, given: Screen, monitor: str | None, experiments: Sequence[Experiment]):
        self.screen = given
        """As far as the check has made it known."""
        named = [(own.monitor, own.screen_number) for own in experiments]
        self._asked, self._named = monitor, [(monitor, 1)] if monitor else [*dict.fromkeys(named)]

    def __call__(self) -> Iterator[Finding]:
        if self.screen.px_per_degree is not None:
            yield _described(self.screen, "the screen that you gave")
            if not self._asked:
                return
        if find_spec("psychopy") is None:
            yield (problem if self._asked else warning)(
                "with no PsychoPy there is no Monitor Center. To check the geometry, give "
                "--screen-px, --screen-cm and --distance-cm."
            )
            return
        from psychopy.monitors import getAllMonitors

        if not (found := [_of_monitor(*own) for own in self._named]):
            every = [_of_monitor(name) for name in sorted(getAllMonitors())]
            found = [own for own in every if own[0].level != "problem"]
        for finding, screen in found or [_of_monitor("testMonitor")]:
            self.screen = self.screen.filled_from(screen)
            yield finding
