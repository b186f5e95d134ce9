"""How much of the latest gaze lay off the screen, which a tracker does not count as lost."""

import math
from collections import deque

from gazegraph.geometry import Point, Size

RECENT_S = 2.0
ALARM_S = 1.0
"""Gaze that stays away for this long is more than a glance or a blink's edge."""


class OffScreen:
    def __init__(self, size_px: Size | None) -> None:
        self._size_px = size_px
        self._recent: deque[tuple[float, bool]] = deque(maxlen=1000)
        self._left_s = math.inf
        self.now = self.lasting = False

    def see(self, time_s: float, gaze: Point | None) -> None:
        while self._recent and self._recent[0][0] < time_s - RECENT_S:
            self._recent.popleft()
        if gaze is None or self._size_px is None:
            self.now = False
            self._left_s = self._left_s if self._recent else math.inf
        else:
            self.now = not all(0 <= a <= b for a, b in zip(gaze, self._size_px, strict=True))
            self._recent.append((time_s, self.now))
            self._left_s = min(self._left_s, time_s) if self.now else math.inf
        self.lasting = time_s - self._left_s >= ALARM_S

    @property
    def share(self) -> float:
        """Of the recent gaze that was not lost."""
        return sum(off for _, off in self._recent) / (len(self._recent) or math.nan)
