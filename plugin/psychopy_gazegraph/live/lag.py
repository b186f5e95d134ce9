"""How long after their timestamps the samples come, and whether that puts their times in doubt."""

import math
from collections import deque
from collections.abc import Sequence
from heapq import nsmallest
from typing import Literal

from gazegraph._utils.arrays import Floats
from gazegraph.clocks.reaction import OFFSET_S, Timing
from gazegraph.inputs import Lags

READ_EVERY_S = 0.05
TELL_EVERY_S = 2.0
"""Each message cuts the recording's samples in two, which makes it slower to read."""
_STRETCH_S = 0.2
_STRETCHES = 50
"""A busy computer may keep all samples waiting for a few seconds, but not for ten."""
_AGREE_S = 0.05


Cause = Literal["delay", "clock"]


class LagMeter:
    def __init__(self) -> None:
        self.timing = Timing()
        """What the gaze checks have shown, with all their shifts in one."""
        self.steady_s = math.nan
        """The lag of the quickest samples, which bursts leave alone. NaN if not known."""
        self._readings: list[tuple[float, float]] = []
        self._least_s: deque[float] = deque(maxlen=_STRETCHES)
        self._next_s = self._stretch_end_s = -math.inf

    @property
    def is_offset(self) -> bool:
        """Whether there is a steady lag that no gaze check has explained."""
        return self.steady_s > self.timing.delay_s + OFFSET_S or self.steady_s < -OFFSET_S

    @property
    def due(self) -> bool:
        return bool(self._readings) and self._next_s - self._readings[0][0] >= TELL_EVERY_S

    def add(self, times_s: Floats, arrivals_s: Sequence[float]) -> None:
        """Take the samples that have come. `arrivals_s` may go on beyond them."""
        last_s, arrival_s = float(times_s[-1]), arrivals_s[len(times_s) - 1]
        if arrival_s >= self._stretch_end_s:
            self._stretch_end_s = arrival_s + _STRETCH_S
            self._least_s.append(math.inf)
        if arrival_s - last_s < self._least_s[-1]:
            self._least_s[-1] = arrival_s - last_s
            least_s, second_s, *_ = *nsmallest(2, self._least_s), math.inf
            self.steady_s = least_s if second_s - least_s < _AGREE_S else math.nan
        if last_s >= self._next_s:
            for time_s, arrival_s in zip(times_s.tolist(), arrivals_s, strict=False):
                if time_s >= self._next_s:
                    self._readings.append((time_s, arrival_s - time_s))
                    self._next_s = time_s + READ_EVERY_S

    def restart(self) -> None:
        """Measure the steady lag anew, as the clock has changed."""
        self._least_s.clear()
        self.steady_s, self._stretch_end_s = math.nan, -math.inf

    def tell(self, *, matters: bool) -> list[Lags]:
        """Hand over the readings. An offset `matters` unless the markers have the same."""
        readings, self._readings = self._readings, []
        if not readings:
            return []
        last_s = readings[-1][0]
        earlier_ms = tuple(round(1000 * (last_s - time_s)) for time_s, _ in readings)
        lags_ms = tuple(round(1000 * lag_s, 1) for _, lag_s in readings)
        doubtful = matters and (self.is_offset or self.timing.doubtful)
        return [Lags(last_s, earlier_ms, lags_ms, self.timing.shift_s, doubtful)]


class Bursts:
    """Learns how long a sender keeps its samples back, so that its pauses are no gaps."""

    LONGEST_S = 10.0

    def __init__(self) -> None:
        self.pause_s = 0.0
        self._arrival_s = self._time_s = math.nan
        self._until_s = -math.inf

    def add(self, times_s: Floats, arrivals_s: Sequence[float]) -> None:
        pause_s, gap_s = arrivals_s[0] - self._arrival_s, times_s[0] - self._time_s
        self._arrival_s, self._time_s = arrivals_s[len(times_s) - 1], times_s[-1]
        if self._arrival_s > self._until_s:
            self.pause_s = 0.0
        if gap_s < pause_s / 2 and pause_s > self.pause_s / 2:
            self.pause_s = min(max(self.pause_s, pause_s), self.LONGEST_S)
            self._until_s = self._arrival_s + 3 * self.pause_s
