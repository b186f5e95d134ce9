"""Any LSL tracker as an ioHub device, `eyetracker.lsl.EyeTracker`."""

from importlib import import_module
from typing import Any

_EVENTS = "MonocularEyeSampleEvent", "FixationStartEvent", "FixationEndEvent"


def __getattr__(name: str) -> Any:
    # Every Builder script loads this package, so the device waits until ioHub asks for it.
    if name == "EyeTracker":
        return import_module("psychopy_gazegraph.iohub.eyetracker").EyeTracker
    if name in _EVENTS:
        return getattr(import_module("psychopy.iohub.devices.eyetracker"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
