"""The tracker's health in words: the figures at the top of the page, and the alarms."""

import math
from pathlib import Path
from typing import Any

from gazegraph.drawing.words import in_words
from gazegraph.pipeline.quality import (
    POOR_LOST_FRACTION,
    POOR_OFF_SCREEN_FRACTION,
    POOR_PRECISION_DEG,
)
from gazegraph.pipeline.trial import Trial

Figure = dict[str, Any]
_ALARMS = {
    "lost": ("Gaze lost", "The tracker sees no eye. Check the participant's position."),
    "frozen": ("Gaze frozen", "The tracker repeats one position. Check its software."),
    "off_screen": ("Gaze off the screen", "The participant looks away, or the calibration is off."),
    "late": ("Gaze late", "Samples arrive too late. Check the network and the tracker's computer."),
    "no_data": ("No data", "The tracker sends nothing. Check that it is still streaming."),
    "disconnected": ("Tracker disconnected", "Start its stream again, and the run goes on."),
}

_UNMEASURED = {"frozen": "frozen", "no_data": "no data", "disconnected": "no data"}


def alarm(health: dict[str, Any], off_screen: bool = False) -> tuple[str, str] | None:
    found = _ALARMS.get(health["status"], _ALARMS["off_screen"] if off_screen else None)
    if health["recording_error"]:
        also = f" · {found[0]}" if found else ""
        return f"Not recording{also}", health["recording_error"]
    return found


def _figure(name: str, value: str, poor: bool = False, detail: str = "") -> Figure:
    return {"name": name, "value": value, "poor": poor, "detail": detail or value}


def _measure(name: str, value: float | None, form: str, most: float = math.inf) -> Figure:
    if value is None or not math.isfinite(value):
        return _figure(name, "–")
    return _figure(name, form.format(value), value > most)


def _quality(rate_hz: float, lost: float, off_screen: float, precision_deg: float) -> list[Figure]:
    return [
        _measure("Rate", rate_hz, "{:.0f} Hz"),
        _measure("Lost", lost, "{:.0%}", POOR_LOST_FRACTION),
        _measure("Off screen", off_screen, "{:.0%}", POOR_OFF_SCREEN_FRACTION),
        _measure("Precision", precision_deg, "{:.2f}°", POOR_PRECISION_DEG),
    ]


def of_tracker(health: dict[str, Any], off_screen: float) -> list[Figure]:
    measured = health["rate_hz"], health["lost_fraction"], off_screen, health["precision_deg"]
    rate, *rest = _quality(*measured)
    # One position, repeated, would measure as the best gaze that there is.
    if word := _UNMEASURED.get(health["status"]):
        rest = [_figure(figure["name"], word, poor=True) for figure in rest]
    lag = _measure("Lag", health["lag_s"] and max(1000 * health["lag_s"], 0), "{:.0f} ms")
    lag["poor"] = health["status"] == "late"
    recording = _figure("Recording", "off", poor=True)
    if path := health["recording"]:
        failed = bool(health["recording_error"])
        recording = _figure(
            "Cannot record to" if failed else "Recording to", Path(path).name, failed, str(path)
        )
    return [_figure("Tracker", health["stream"] or "–"), rate, lag, *rest, recording]


def of_trial(trial: Trial) -> list[Figure]:
    quality = trial.quality
    reasons = [*trial.concerns, *map(in_words, trial.faults)]
    measured = _quality(
        quality.rate_hz,
        quality.lost_fraction,
        quality.off_screen_fraction,
        quality.precision_rms_deg,
    )
    return [
        *(measured if quality.samples else []),
        *([_figure("Concerns", ", ".join(reasons), poor=True)] if reasons else []),
        _figure("Recording", trial.source),
    ]
