"""A trial's fixations, each counted once, and the pictures to which they fall."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from gazegraph.inputs import Fixation
from gazegraph.pipeline.viewing import ViewedFixation, Viewing
from gazegraph.rois.gaze import Path

if TYPE_CHECKING:
    from gazegraph.pipeline.roi_events import RoiEvents
    from gazegraph.pipeline.trial import Trial

_Share = tuple[Viewing, float, float, float, float]
"""A picture, the onset and offset of its share of a fixation, and x and y in its pixels."""


@dataclass(slots=True)
class TrialFixation:
    """A fixation or a pursuit, in screen pixels."""

    onset_s: float
    offset_s: float
    """NaN while it lasts."""
    x: float
    y: float
    pupil: float
    linked: bool
    """Gaze came straight from the trial's previous fixation, with no hole in the data between."""
    carried_over: bool
    """It was under way when the trial began."""
    cut: bool
    """It reaches over an edge of the trial, and only the part inside counts."""
    parts: tuple[ViewedFixation, ...]
    """One for the picture under it, or several where pictures changed meanwhile."""
    pursuit: bool = False
    path: Path = ()
    peak_velocity_deg_s: float = math.nan
    """That of the saccade which led to it. A study measures it."""

    @property
    def duration_s(self) -> float:
        return self.offset_s - self.onset_s

    @property
    def main_part(self) -> ViewedFixation | None:
        """The part on the picture that it lay on for longest."""
        if len(self.parts) < 2:
            return self.parts[0] if self.parts else None
        return max(self.parts, key=lambda part: (part.roi is not None, part.duration_s))


class TrialFixations:
    """Adds fixations to an open trial as they begin, end, or are taken back."""

    def __init__(self, trial: "Trial", events: "RoiEvents | None") -> None:
        self.trial, self.events = trial, events
        self.fixating = False
        self.changes_s: list[float] = []
        """When pictures came up or went away."""
        self._seen_s = -math.inf
        """The instant that the last fixation's x and y stand for, which picks a clip's frame."""

    def begin(self, seen: Fixation, linked: bool, carried_over: bool, known_s: float) -> None:
        fixations, onset_s = self.trial.fixations, max(seen.onset_s, self.trial.start_s)
        seen = seen.shifted(*self.trial.drift[:2])
        new = TrialFixation(
            onset_s=onset_s,
            offset_s=math.nan,
            x=seen.x,
            y=seen.y,
            pupil=seen.pupil,
            linked=linked and bool(fixations),
            carried_over=carried_over,
            cut=carried_over,
            parts=(),
        )
        self._seen_s = (onset_s + seen.offset_s) / 2 if seen.offset_s < math.inf else onset_s
        if not new.linked:
            self.leave(known_s)
        self._add(new, self._shares(new, math.inf), known_s)

    def end(self, seen: Fixation, cut: bool, known_s: float) -> None:
        """Give the last fixation its final position and offset."""
        last, seen = self.trial.fixations[-1], seen.shifted(*self.trial.drift[:2])
        last.x, last.y, last.pupil = seen.x, seen.y, seen.pupil
        last.pursuit, last.path = seen.pursuit, seen.path
        self._settle(last, seen.offset_s, cut, known_s)

    def pictures_changed(self, time_s: float, known_s: float) -> None:
        """Hand the fixation under way to the picture that lies under it from now on."""
        self.changes_s.append(time_s)
        if self.fixating:
            last = self.trial.fixations[-1]
            shares = self._shares(last, math.inf)
            if _go_on(last.parts, shares[: len(last.parts)]):
                self._add_parts(last, shares, known_s)
            else:
                self.retract(known_s)
                self._add(last, shares, known_s)

    def retract(self, known_s: float) -> None:
        """Take back the last fixation."""
        gone, self.fixating = self.trial.fixations.pop(), False
        for part in reversed(gone.parts):
            part.viewing.retract()
        gone.parts = ()
        if self.events is not None:
            self.events.retracted(gone, known_s)

    def leave(self, known_s: float) -> None:
        """End the visits under way, at the last fixation's offset."""
        if self.events is not None:
            self.events.left(known_s)

    def close(self, end_s: float, known_s: float) -> None:
        """After a late marker, take back what came after the trial's end."""
        fixations = self.trial.fixations
        while fixations and fixations[-1].onset_s >= end_s:
            self.retract(known_s)
        if fixations and fixations[-1].offset_s > end_s:
            self._settle(fixations[-1], end_s, True, known_s)
        self.leave(known_s)

    def _add(self, new: TrialFixation, shares: list[_Share], known_s: float) -> None:
        self.trial.fixations.append(new)
        self.fixating = True
        self._add_parts(new, shares, known_s, begins=True)

    def _add_parts(
        self, fixation: TrialFixation, shares: list[_Share], known_s: float, begins: bool = False
    ) -> None:
        index, binned = len(self.trial.fixations) - 1, []
        for viewing, onset_s, _, x, y in shares[len(fixation.parts) :]:
            later = onset_s > fixation.onset_s
            linked = fixation.linked and not later and self._ended_on(viewing, index - 1)
            carried_over = later or fixation.carried_over
            part = ViewedFixation(viewing, index, onset_s, math.nan, x, y, linked, carried_over)
            fixation.parts += (part,)
            binned.append(viewing.begin(part, self._seen_s))
        if self.events is not None:
            self.events.binned(binned, known_s, begins=begins)

    def _ended_on(self, viewing: Viewing, index: int) -> bool:
        before = self.trial.fixations[index]
        last = before.parts[-1] if before.parts else None
        return last is not None and last.viewing is viewing and last.offset_s == before.offset_s

    def _settle(self, last: TrialFixation, offset_s: float, cut: bool, known_s: float) -> None:
        offset_s = offset_s if offset_s > last.onset_s else last.onset_s
        shares = self._shares(last, offset_s)
        if not _go_on(last.parts, shares):  # its final position lies across a picture's edge
            self.retract(known_s)
            last.offset_s, self._seen_s = math.nan, (last.onset_s + offset_s) / 2
            self._add(last, shares, known_s)
        last.offset_s, last.cut, self.fixating = offset_s, last.cut or cut, False
        for part, (_, _, until_s, x, y) in zip(last.parts, shares, strict=True):
            part.viewing.settle(part, x, y, until_s)
        if self.events is not None:
            self.events.ended(known_s)

    def _shares(self, fixation: TrialFixation, offset_s: float) -> list[_Share]:
        """Return the picture under a fixation, from each change of pictures to the next."""
        onset_s, x, y = fixation.onset_s, fixation.x, fixation.y
        if not self.changes_s and (only := self.trial.picture) and not only.moved:
            return [(only, onset_s, offset_s, *only.stimulus.to_image(x, y))]
        edges_s = sorted({time_s for time_s in self.changes_s if onset_s < time_s < offset_s})
        shares: list[_Share] = []
        for from_s, to_s in pairwise([onset_s, *edges_s, offset_s]):
            at_s = (from_s + to_s) / 2
            placed = (v for v in self.trial.viewings if v.track is not None or not v.name)
            shown = [(v, *v.to_image(x, y, at_s)) for v in placed if v.was_on(from_s)]
            under = [(v, u, w) for v, u, w in shown if v.on_image(u, w)]
            if not (under or len(shown) == 1):
                continue
            viewing, u, w = min(reversed(under or shown), key=lambda own: own[0].stimulus.area)
            goes_on = shares and shares[-1][0] is viewing and shares[-1][2] == from_s
            shares.append((viewing, shares.pop()[1] if goes_on else from_s, to_s, u, w))
        return shares


def _go_on(parts: tuple[ViewedFixation, ...], shares: list[_Share]) -> bool:
    """Say whether the parts so far have these shares' pictures, onsets and side of the edge."""
    if len(parts) != len(shares):
        return False
    for part, (viewing, onset_s, _, x, y) in zip(parts, shares, strict=True):
        if viewing is not part.viewing or part.onset_s != onset_s:
            return False
        if viewing.on_image(x, y) == (part.roi is None):
            return False
    return True
