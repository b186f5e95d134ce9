"""Whether a monitor of PsychoPy's Monitor Center holds a real screen's measures."""

from typing import Any

from gazegraph.geometry import Size

STOCK_CM = 30, 57
"""The width and distance that PsychoPy makes up for its testMonitor."""


def unmeasured(monitor: Any, size_px: Size) -> str:
    """Return what to do about a monitor that nobody has measured, or nothing if somebody has."""
    given_cm, name = (monitor.getWidth(), monitor.getDistance()), monitor.name
    stated_px = monitor.getSizePix()
    copied = stated_px is not None and tuple(stated_px) == (1024, 768) != size_px
    if not all(given_cm):
        problem = "has no screen width or no distance"
    elif given_cm == STOCK_CM and (name == "testMonitor" or copied):
        problem = "still has the made-up width of 30 cm and distance of 57 cm"
    else:
        return ""
    own = "under a new name" if name in ("testMonitor", "__blank__") else f'as "{name}"'
    return (
        f"PsychoPy's monitor \"{name}\" {problem}. In Monitor Center, enter the screen's width "
        f"and its distance from the eyes in cm, and its size in pixels. Save that {own}, and "
        "choose it in Experiment Settings > Screen or with visual.Window(monitor=...)."
    )
