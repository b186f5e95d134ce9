"""Tells the experimenter what has gone wrong, in the log and without flooding it."""

import logging
import math
import time

_REPEAT_S = 10.0
_FAULTS = {
    "disconnected": "the tracker has gone. The run goes on, and takes it up when it is back.",
    "reconnected": "the tracker is back.",
    "no_data": "no gaze is coming, though the tracker's stream is there.",
    "frozen": "the tracker keeps sending one and the same position.",
    "late": "a trial's gaze came over 100 ms late. A display that follows gaze was late too.",
    "overflow": "LSL dropped samples while this process was held up.",
    "foreign_clock": "the tracker's clock is not LSL's, so samples go by their arrival.",
    "clock_jump": "the tracker's clock jumped. Its samples were lined up again by their arrival.",
    "bad_timestamp": "a sample with an impossible timestamp was left out.",
    "marker_clock": "a marker's timestamp does not fit the time at which it came.",
    "late_marker": "a marker came late.",
    "doubled_marker": "a trial marker came twice, and was counted once.",
    "missing_start": "a trial ended whose start marker never came.",
    "missing_end": "a trial began before the last one's end marker came.",
    "malformed_marker": "a marker could not be read. Its text is in the recording.",
    "unplaced_image": "a trial's image could not be placed on the screen. See --placement.",
    "markers_lost": "the marker stream went away in the middle of a trial.",
}


class Guard:
    """A `with` block whose error is told of, and stops nothing else."""

    def __init__(self, alerts: "Alerts") -> None:
        self._alerts = alerts

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> bool:
        if isinstance(error, Exception):
            self._alerts.warn(f"live processing failed ({error!r}). Recording goes on.", error)
        return isinstance(error, Exception)


class Alerts:
    """Any thread may call it."""

    def __init__(self) -> None:
        self.latest: str | None = None
        self.guard = Guard(self)
        self._said_s: dict[str, float] = {}

    def warn(self, text: str, error: Exception | None = None) -> None:
        self.latest = text
        if time.monotonic() - self._said_s.get(text, -math.inf) >= _REPEAT_S:
            self._said_s[text] = time.monotonic()
            logging.getLogger("psychopy_gazegraph").warning("%s", text, exc_info=error)

    def fault(self, kind: str | None) -> None:
        # Some trackers always have their own clock, which is no news in each trial.
        if kind in _FAULTS and not (kind == "foreign_clock" and _FAULTS[kind] in self._said_s):
            self.warn(_FAULTS[kind])
