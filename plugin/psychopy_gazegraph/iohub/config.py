"""The device's settings, checked in the experiment's process: ioHub would fail in silence."""

import json
from dataclasses import asdict, replace
from typing import Any, Literal

from psychopy.layout import Position

from gazegraph.errors import GazegraphError, in_python
from gazegraph.settings import StreamOptions
from gazegraph.trackers import portable
from psychopy_gazegraph.builder.runtime import stop
from psychopy_gazegraph.coder.display import Display
from psychopy_gazegraph.lsl.discovery import find_gaze


@in_python
def tracker_config(
    win: Any,
    timeout_s: float = 10.0,
    *,
    stream: str | None = None,
    profile: str | None = None,
    coordinates: str | None = None,
    eye: Literal["both", "left", "right"] = "both",
) -> dict[str, Any]:
    """Return the settings of `eyetracker.lsl.EyeTracker` for `launchHubServer`.

    The arguments are those of `GazeSession`. A missing tracker or unknown geometry raises.
    """
    display = Display(win)
    reading = portable(
        StreamOptions(stream=stream, profile=profile, coordinates=coordinates, eye=eye)
    )
    found = find_gaze(reading, display.screen, timeout_s)[0].description
    corners = [display.to_window(x, y) for x, y in ((0, 0), (1, 0), (0, 1))]
    setup = {
        "options": asdict(replace(reading, stream=found.source_id or found.name)),
        "screen": asdict(display.screen),
        "corners": [getattr(Position(pix, "pix", win), win.units).tolist() for pix in corners],
    }
    return {"name": "tracker", "runtime_settings": {"setup": json.dumps(setup)}}


def builder_config(win: Any, **options: Any) -> dict[str, Any]:
    try:
        return tracker_config(win, **{name: value for name, value in options.items() if value})
    except GazegraphError as error:
        stop(win, str(error))
