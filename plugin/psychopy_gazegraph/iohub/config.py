"""The device's settings, checked in the experiment's process: ioHub would fail in silence."""

import json
from dataclasses import asdict, replace
from typing import Any

from psychopy.layout import Position

from gazegraph.errors import GazegraphError
from gazegraph.settings import StreamOptions
from gazegraph.trackers import portable
from psychopy_gazegraph.builder.runtime import stop
from psychopy_gazegraph.coder.display import Display
from psychopy_gazegraph.lsl.discovery import find_gaze


def tracker_config(win: Any, timeout_s: float = 10.0, **options: Any) -> dict[str, Any]:
    """Return the settings of `eyetracker.lsl.EyeTracker` for `launchHubServer`.

    `options` are the fields of `StreamOptions`. A missing tracker or unknown geometry raises.
    """
    display = Display(win)
    reading = portable(StreamOptions(**{name: value for name, value in options.items() if value}))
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
        return tracker_config(win, **options)
    except GazegraphError as error:
        stop(win, str(error))
