"""What an ASC file's messages say of the tracker's set-up: screen, validations and drift."""

import math
import re
import statistics
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path

from gazegraph.coordinates import Axes
from gazegraph.geometry import Screen, Size
from gazegraph.inputs import GazeCheck, Input, TrialStart
from gazegraph.io.messages import Text

_NUMBER = r"(-?\d+(?:[.,]\d+)?)"
_COORDS = re.compile(r"(GAZE|DISPLAY)_COORDS[\s=:]+" + r"[\s,]+".join([_NUMBER] * 4))
_VALIDATION = re.compile(rf"!CAL VALIDATION .*\b(LEFT|RIGHT)\s+\w+\s+ERROR\s+{_NUMBER}\s+avg")
_CALIBRATION = re.compile(r"!CAL CALIBRATION .*\b(LEFT|RIGHT)\s+(GOOD|FAIR|POOR)")
_DRIFT = re.compile(rf"DRIFTCORRECT .*\b(LEFT|RIGHT)\s+at\b.*deg\.\s+{_NUMBER},\s*{_NUMBER}\s+pix")
_SOON_S = 0.05
"""Some trackers state a recording's screen just after its START."""


def _number(word: str) -> float:
    return float(word.replace(",", "."))


class Screens:
    """The screen as the tracker knew it, which may change from one recording to the next."""

    def __init__(self, texts: Sequence[Text], starts_s: Sequence[float]) -> None:
        found = [(time_s, match) for time_s, text in texts if (match := _COORDS.match(text))]
        found = [(time_s, match) for time_s, match in found if match[1] == "GAZE"] or found
        self._times_s = [time_s for time_s, _ in found]
        self._edges = [list(map(_number, match.groups()[1:])) for _, match in found]
        self._sizes = list(dict.fromkeys(filter(None, map(self.size_at, starts_s))))

    def _edges_at(self, time_s: float) -> list[float]:
        return self._edges[max(bisect_right(self._times_s, time_s + _SOON_S) - 1, 0)]

    def size_at(self, time_s: float) -> Size | None:
        if not self._edges:
            return None
        left, top, right, bottom = self._edges_at(time_s)
        # The last pixel is meant, as in 1023 and 767, but many scripts send the size itself.
        width, height = round(abs(right - left)), round(abs(bottom - top))
        return (width, height) if width % 2 == height % 2 == 0 else (width + 1, height + 1)

    def axes_at(self, time_s: float, prescaler: float = 1.0) -> Axes:
        left, top, right, bottom = self._edges_at(time_s) if self._edges else (0, 0, 1, 1)
        across, down = math.copysign(1, right - left), math.copysign(1, bottom - top)
        return Axes(across / prescaler, down / prescaler, -across * left, -down * top)

    def whole(self, px_per_degree: Sequence[float]) -> Screen:
        """Return the screen that holds those of all recordings."""
        degrees = [degree for degree in px_per_degree if 0 < degree < math.inf]
        widths, heights = ([size[axis] for size in self._sizes] for axis in (0, 1))
        size = (max(widths), max(heights)) if self._sizes else None
        return Screen(size, statistics.median(degrees) if degrees else None)

    def notes(self, path: Path) -> list[str]:
        sizes = " and ".join(f"{width}x{height}" for width, height in self._sizes)
        note = f'"{path}" has screens of {sizes}. Each trial keeps the pixels of its own.'
        return [note] if len(self._sizes) > 1 else []


def with_validations(inputs: list[Input], texts: Sequence[Text], eye: str) -> list[Input]:
    """Put each validation before the trial that follows it. It holds until the next calibration."""
    checks, errors_deg = [], {}
    for time_s, text in texts:
        match = text.startswith("!CAL") and (_VALIDATION.match(text) or _CALIBRATION.match(text))
        if not match or eye not in ("both", match[1].lower()):
            continue
        if match.re is _VALIDATION:
            errors_deg[match[1]] = _number(match[2])
            checks.append(GazeCheck(time_s, statistics.mean(errors_deg.values())))
        elif errors_deg:
            errors_deg.clear()
            checks.append(GazeCheck(time_s, None))
    times_s = [check.time_s for check in checks]
    completed: list[Input] = []
    done = 0
    for item in inputs:
        if isinstance(item, TrialStart) and (due := bisect_right(times_s, item.time_s)) > done:
            completed.append(checks[due - 1])
            done = due
        completed.append(item)
    return completed


def drift_errors(
    texts: Sequence[Text], eye: str, screens: Screens
) -> list[tuple[float, float, float]]:
    """Return each drift check's time, and its error as the mean of the eyes that are read."""
    errors: dict[float, list[complex]] = {}
    for time_s, text in texts:
        if (match := _DRIFT.match(text)) and eye in ("both", match[1].lower()):
            across, down, *_ = screens.axes_at(time_s)
            error = complex(across * _number(match[2]), down * _number(match[3]))
            errors.setdefault(time_s, []).append(error)
    means = ((time_s, sum(own) / len(own)) for time_s, own in errors.items())
    return [(time_s, mean.real, mean.imag) for time_s, mean in means]
