"""Markers waiting for gaze to reach their time, with doubled and missing ones mended."""

import heapq
import math
from dataclasses import dataclass, replace

from gazegraph.inputs import Fault, Timed, TrialEnd, TrialStart

DOUBLED_S = 0.25
"""A marker that says the same again this soon is an echo, not a new trial."""


@dataclass(frozen=True)
class Recheck:
    """A reminder to see whether the fixation under way has lasted into a new trial."""

    time_s: float
    of_rois: bool = False
    """The reminder is to see instead which ROIs lie under it, while they change by themselves."""


class Schedule:
    def __init__(self) -> None:
        self.next_s = math.inf
        """When the next marker is due."""
        self._heap: list[tuple[float, int, Timed | Recheck]] = []
        self._added = 0
        self._last: dict[str, TrialStart | TrialEnd] = {}

    def add(self, marker: Timed | Recheck) -> None:
        for item in self._mended(marker) if isinstance(marker, TrialStart | TrialEnd) else [marker]:
            self._added += 1
            heapq.heappush(self._heap, (item.time_s, self._added, item))
        self.next_s = self._heap[0][0]

    def pop(self) -> Timed | Recheck:
        marker = heapq.heappop(self._heap)[2]
        self.next_s = self._heap[0][0] if self._heap else math.inf
        return marker

    def _mended(self, marker: TrialStart | TrialEnd) -> list[Timed | Recheck]:
        """Make starts and ends alternate in each slot, and say in the trial's row what was done."""
        last = self._last.get(marker.slot)
        last_s = -math.inf if last is None else last.time_s
        alike = type(last) is type(marker)
        soon = abs(marker.time_s - last_s) <= DOUBLED_S
        if alike and soon and replace(marker, time_s=last_s) == last:
            inside_s = math.nextafter(last_s, -math.inf) if isinstance(last, TrialEnd) else last_s
            return [Fault(inside_s, "doubled_marker")]
        if marker.time_s < last_s:
            if isinstance(marker, TrialEnd):
                return [Fault(marker.time_s, "late_marker")]
            marker = replace(marker, time_s=last_s)
        self._last[marker.slot] = marker
        if isinstance(marker, TrialStart):
            if alike:
                return [Fault(last_s, "missing_end"), TrialEnd(marker.time_s, marker.slot), marker]
        elif not isinstance(last, TrialStart):
            start = TrialStart(last_s, slot=marker.slot)
            return [start, Fault(marker.time_s, "missing_start"), marker]
        return [marker]
