"""Putting a tracker's own fixations together from its reports, so that each counts once."""

import math
from abc import ABC, abstractmethod
from collections import deque
from typing import NamedTuple

from gazegraph.inputs import Fixation

_DROPOUT_S = 0.05
"""How long a numbered fixation may be flagged invalid and still go on."""
_HOLE_S = 0.2
"""With no row for this long, a fixation that has no number is not taken to have gone on."""
_SLACK_S = 0.02
"""Two fixations overlap only by more than this, since timestamps jitter."""
_JUMP_PX = 250.0
"""The running position of one fixation does not move this far with one sample."""


class Report(NamedTuple):
    """One row of a stream. NaN is not given, and a NaN position is no fixation."""

    time_s: float
    x: float
    y: float
    duration_s: float
    id: float
    eye: float


class Assembler(ABC):
    """Keeps the fixation under way, and hands on each one in order and without overlap."""

    def __init__(self) -> None:
        self._open: Fixation | None = None
        self._done_s = -math.inf
        self._id = math.nan
        self._done_ids: deque[float] = deque(maxlen=4)
        self._count = 0

    @abstractmethod
    def take(self, report: Report) -> list[Fixation]:
        """Return the fixations that this row ends, and the one that it announces."""

    def flush(self) -> list[Fixation]:
        """End the fixation under way where it was last reported."""
        fixation, self._open = self._open, None
        if fixation is None:
            return []
        if not math.isnan(self._id):
            self._done_ids.append(self._id)
        self._done_s = max(fixation[:2])
        return [fixation._replace(offset_s=self._done_s)]

    def _begin(self, onset_s: float, offset_s: float, report: Report) -> list[Fixation]:
        ended = self.flush()
        if offset_s >= self._done_s:
            onset_s = max(onset_s, self._done_s)
        self._open, self._id = Fixation(onset_s, offset_s, report.x, report.y), report.id
        self._count = 1
        return [*ended, self._open._replace(offset_s=math.nan)]

    def _extend(
        self, fixation: Fixation, offset_s: float, report: Report, *, average: bool
    ) -> None:
        self._count = self._count + 1 if average else 1
        x = fixation.x + (report.x - fixation.x) / self._count
        y = fixation.y + (report.y - fixation.y) / self._count
        self._open = Fixation(fixation.onset_s, max(fixation.offset_s, offset_s), x, y)


class Whole(Assembler):
    """One row for each fixation, stamped at its onset.

    A sender that pushes each fixation as it ends stamps the end instead. That shows in fixations
    which would overlap, so the reading with fewer overlaps so far is taken.
    """

    def __init__(self, evidence_for_ends: int = 0) -> None:
        super().__init__()
        self._last: Report | None = None
        self.evidence_for_ends = evidence_for_ends

    def take(self, report: Report) -> list[Fixation]:
        time_s, x, y, duration_s = report[:4]
        last = self._last
        if math.isnan(x) or not duration_s > 0 or (last and last[:4] == report[:4]):
            return []
        if last:
            room_s = time_s - last.time_s + _SLACK_S
            self.evidence_for_ends += (last.duration_s > room_s) - (duration_s > room_s)
        self._last = report
        onset_s = time_s - duration_s if self.evidence_for_ends > 0 else time_s
        return [Fixation(onset_s, onset_s + duration_s, x, y)]


class Repeated(Assembler):
    """One id sent again and again, each time for a window that begins at its timestamp."""

    def take(self, report: Report) -> list[Fixation]:
        if math.isnan(report.x + report.duration_s) or report.id in self._done_ids:
            return []
        offset_s = report.time_s + report.duration_s
        if self._open is None or report.id != self._id:
            return self._begin(report.time_s, offset_s, report)
        self._extend(self._open, offset_s, report, average=True)
        return []


class State(Assembler):
    """Every sample says whether a fixation is under way, and for how long it has been.

    A tracker that numbers its fixations reports their running position and duration. Otherwise
    they are taken from the samples. With only a flag, a jump of the position shows a new one too.
    """

    def __init__(self, running: bool = False) -> None:
        """`running` is for positions that are the fixation's so far, and not the sample's."""
        super().__init__()
        self._running = running
        self._point = (math.nan, math.nan)
        self._seen_s = self._elapsed_s = self._origin_s = -math.inf

    def take(self, report: Report) -> list[Fixation]:
        time_s, numbered = report.time_s, not math.isnan(report.id)
        elapsed_s, since_s = max(0.0, report.duration_s), time_s - self._seen_s
        last, self._point = self._point, (report.x, report.y)
        if math.isnan(report.x):
            return [] if numbered and since_s < _DROPOUT_S else self.flush()
        if report.id in self._done_ids:
            return []
        # A time that starts again shows a saccade that fell between two samples.
        again = elapsed_s < min(self._elapsed_s, since_s)
        bare = self._running and not numbered and math.isnan(report.duration_s)
        if bare:
            again = not math.dist(last, self._point) <= _JUMP_PX
        same = report.id == self._id if numbered else not again and since_s < _HOLE_S
        self._seen_s, self._elapsed_s = time_s, elapsed_s
        if bare and same and self._open is None:  # silence has ended this one already
            return []
        if self._open is None or not same:
            self._origin_s = time_s - elapsed_s
            across_hole = elapsed_s >= since_s > _HOLE_S
            return self._begin(time_s if across_hole else self._origin_s, time_s, report)
        offset_s = self._origin_s + elapsed_s if numbered and elapsed_s else time_s
        self._extend(self._open, offset_s, report, average=not (numbered or bare))
        return []


class Events(Assembler):
    """Each eye sends a start, with no duration, and then an end. Both eyes make one fixation."""

    def __init__(self) -> None:
        super().__init__()
        self._started: set[bool] = set()
        self._ended: set[bool] = set()
        self._expected = {False, True}

    def take(self, report: Report) -> list[Fixation]:
        time_s, duration_s, eye = report.time_s, report.duration_s, report.eye > 0
        if math.isnan(report.x):
            return []
        if not duration_s > 0:
            joins = self._open is not None and not self._ended and eye not in self._started
            if self._open and not self._ended and time_s - self._open.onset_s < _SLACK_S:
                joins = True
            found = [] if joins else self._begin(time_s, time_s, report)
            self._started.add(eye)
            return found
        middle_s, found = time_s - duration_s / 2, []
        paired = eye in self._started - self._ended
        if not paired and (
            middle_s < self._done_s or (eye in self._ended and middle_s < self._known_s())
        ):
            return []
        if self._open is None or not (paired or not self._ended or middle_s < self._known_s()):
            found = self._begin(time_s - duration_s, time_s, report)
        if self._open is not None:
            self._extend(
                self._open, self._open.onset_s + duration_s, report, average=bool(self._ended)
            )
        self._ended.add(eye)
        return found + self.flush() if self._ended >= self._started | self._expected else found

    def _known_s(self) -> float:
        return self._open.offset_s if self._open else -math.inf

    def flush(self) -> list[Fixation]:
        # The stream is silent for as long as a fixation lasts, so silence doesn't end one.
        if not self._ended:
            return []
        self._expected, self._started, self._ended = self._ended | self._started, set(), set()
        return super().flush()

    def _begin(self, onset_s: float, offset_s: float, report: Report) -> list[Fixation]:
        found = super()._begin(onset_s, offset_s, report)
        self._started = set()
        return found


ASSEMBLERS: dict[str, type[Whole | Repeated | State | Events]] = {
    "whole": Whole,
    "repeated": Repeated,
    "state": State,
    "events": Events,
}
