"""How the live input is doing, for the experiment, the status line and the monitor."""

import math
from collections.abc import Sequence
from enum import Enum
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazegraph.inputs import Samples

_RECENT_S = 2.0


class Status(str, Enum):
    """Whether there is gaze now, and if not, why. It compares equal to its text."""

    OK = "ok"
    BLINK = "blink"
    """The eyes were lost a moment ago, and it may yet prove to be more than a blink."""
    LOST = "lost"
    FROZEN = "frozen"
    NO_DATA = "no_data"
    DISCONNECTED = "disconnected"
    LATE = "late"
    CLOSED = "closed"

    def __str__(self) -> str:
        return self.value


class Health(NamedTuple):
    """The figures cover the last two seconds of samples. NaN is not known."""

    status: Status
    stream: str
    rate_hz: float
    lost_fraction: float
    precision_deg: float
    lag_s: float
    samples: int
    markers: str | None
    """The marker stream that is being read."""
    recording: Path | None
    recording_error: str | None
    problem: str | None
    """The latest warning."""


def recent_quality(batches: Sequence[Samples], px_per_degree: float) -> tuple[float, float, float]:
    """Return the rate, the lost share, and the RMS step between samples outside saccades."""
    if not batches:
        return math.nan, math.nan, math.nan
    time_s, x, y = np.concatenate([batch[:3] for batch in batches], axis=1)
    recent = time_s > time_s.max() - _RECENT_S
    steps_px = np.hypot(np.diff(x[recent]), np.diff(y[recent]))
    steps_px = steps_px[np.isfinite(steps_px)]
    precision_deg, span_s = math.nan, float(np.ptp(time_s[recent]))
    if len(steps_px):
        calm_px = steps_px[steps_px <= 4 * np.median(steps_px)]
        precision_deg = math.sqrt(np.mean(calm_px**2)) / px_per_degree
    rate_hz = (int(recent.sum()) - 1) / span_s if span_s else math.nan
    return rate_hz, float(np.isnan(x[recent]).mean()), precision_deg
