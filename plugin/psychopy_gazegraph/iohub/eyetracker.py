"""The ioHub device. It runs in ioHub's process, on the same consumer as `GazeSession`."""

import json
import math
from collections import deque
from typing import Any, ClassVar

from psychopy.iohub.constants import EyeTrackerConstants
from psychopy.iohub.devices import Computer, Device
from psychopy.iohub.devices.eyetracker import (
    EyeTrackerDevice,
    FixationEndEvent,
    FixationStartEvent,
    MonocularEyeSampleEvent,
)

from gazegraph.events import Event
from gazegraph.geometry import Screen
from gazegraph.inputs import Input, Samples
from gazegraph.settings import StreamOptions
from psychopy_gazegraph.live.consumer import Consumer

CALIBRATION_NOTE = "An LSL tracker is calibrated in its maker's own software, not here."
_NOTE_S = 3.0
_LOST = 2
"""ioHub's status for a sample with no gaze."""
_EYES = {
    "left": EyeTrackerConstants.LEFT_EYE,
    "right": EyeTrackerConstants.RIGHT_EYE,
    "both": EyeTrackerConstants.BINOCULAR_AVERAGED,
}


class EyeTracker(EyeTrackerDevice):  # type: ignore[misc]
    EVENT_CLASS_NAMES: ClassVar = [
        "MonocularEyeSampleEvent",
        "FixationStartEvent",
        "FixationEndEvent",
    ]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        setup = json.loads(self._runtime_settings["setup"]) or self._setup_from_display()
        origin, right, down = (complex(*corner) for corner in setup["corners"])
        self._axes = origin, right - origin, down - origin
        options = StreamOptions(**setup["options"])
        self._eye = _EYES[options.eye]
        self._heard: deque[Samples | Event] = deque()
        self._latest_sample: list[Any] | None = None
        screen = Screen(tuple(setup["screen"]["size_px"]), setup["screen"]["px_per_degree"])
        self._consumer = Consumer(screen, options=options, timeout_s=10)
        self._consumer.listen(self._hear)

    def _setup_from_display(self) -> dict[str, Any]:
        """With no `tracker_config`, take the only tracker, and ioHub's own full screen."""
        display = self._display_device
        left, top, *_ = display.getBounds()
        points = (left, top), (left + 1, top), (left, top + 1)
        size_px, degree = display.getPixelResolution(), display.getPixelsPerDegree()[0]
        return {
            "options": {},
            "screen": {"size_px": size_px, "px_per_degree": degree},
            "corners": [display._pixel2DisplayCoord(*p, display.getIndex()) for p in points],
        }

    def trackerTime(self) -> float:
        return self._consumer.now()

    trackerSec = trackerTime

    def isConnected(self) -> bool:
        return self._consumer.status not in ("disconnected", "closed")

    def setConnectionState(self, enable: bool) -> bool:
        """The stream stays open until ioHub ends, and reconnects by itself."""
        return self.isConnected()

    def setRecordingState(self, recording: bool) -> bool:
        self._poll()
        return bool(self.enableEventReporting(recording))

    def isRecordingEnabled(self) -> bool:
        return bool(self.isReportingEvents())

    def getLastGazePosition(self) -> tuple[float, float] | None:
        gaze = self._consumer.gaze
        return self._in_units(*gaze) if gaze and self.isRecordingEnabled() else None

    def runSetupProcedure(self, calibration_args: object = None) -> dict[str, str]:
        return {"RESULT": "NOT_CALIBRATED_HERE", "MESSAGE": CALIBRATION_NOTE}

    @staticmethod
    def getCalibrationDict(calib: Any) -> dict[str, Any]:
        """PsychoPy's calibration routine calls this in the experiment, which has the window."""
        from psychopy import core, logging, visual

        logging.warning(CALIBRATION_NOTE)
        visual.TextStim(calib.win, CALIBRATION_NOTE, units="height", height=0.04).draw()
        calib.win.flip()
        core.wait(_NOTE_S, hogCPUperiod=0)
        return {}

    def _hear(self, fed: list[Input], events: list[Event]) -> None:
        self._heard.extend(item for item in fed if isinstance(item, Samples))
        self._heard.extend(e for e in events if e.kind in ("fixation_start", "fixation_end"))

    def _in_units(self, x: float, y: float) -> tuple[float, float]:
        origin, right, down = self._axes
        point = origin + x * right + y * down
        return point.real, point.imag

    def _poll(self) -> None:
        now_s = Computer.getTime()
        clocks = now_s, now_s - self._consumer.now()
        while self._heard:
            heard = self._heard.popleft()
            if not self.isRecordingEnabled():
                continue
            if isinstance(heard, Samples):
                pupil = [0.0] * len(heard.x) if heard.pupil is None else heard.pupil.tolist()
                rows = zip(
                    heard.time_s.tolist(), heard.x.tolist(), heard.y.tolist(), pupil, strict=True
                )
                for time_s, x, y, size in rows:
                    more = {"pupil_measure1": size, "status": _LOST * math.isnan(x + y)}
                    self._latest_sample = self._report(
                        MonocularEyeSampleEvent, time_s, x, y, *clocks, **more
                    )
            elif heard.x is not None and heard.y is not None:
                kind = FixationStartEvent if heard.kind == "fixation_start" else FixationEndEvent
                self._report(
                    kind, heard.time_s, heard.x, heard.y, *clocks, duration=heard.duration_s
                )

    def _report(
        self,
        kind: Any,
        lsl_s: float,
        x: float,
        y: float,
        now_s: float,
        offset_s: float,
        **more: Any,
    ) -> list[Any]:
        """Hand ioHub an event as the list of its class's fields."""
        x, y = self._in_units(x, y)
        values = more | {
            "event_id": Device._getNextEventID(),
            "type": kind.EVENT_TYPE_ID,
            "eye": self._eye,
            "device_time": lsl_s,
            "logged_time": now_s,
            "time": lsl_s + offset_s,
            "delay": now_s - lsl_s - offset_s,
            **dict.fromkeys(("gaze_x", "start_gaze_x", "end_gaze_x", "average_gaze_x"), x),
            **dict.fromkeys(("gaze_y", "start_gaze_y", "end_gaze_y", "average_gaze_y"), y),
        }
        event = [values.get(name, 0) for name in kind.CLASS_ATTRIBUTE_NAMES]
        self._addNativeEventToBuffer(event)
        return event

    def _close(self) -> None:
        self._consumer.close()
        super()._close()
