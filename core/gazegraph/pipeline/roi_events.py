"""Tells a trial's fixations as events, and follows the visits to ROIs that they make."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gazegraph.events import Event, Kind
from gazegraph.pipeline.defined_rois import Hit, RoiKey
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.trial_fixations import TrialFixation
from gazegraph.pipeline.viewing import Binned, Viewing
from gazegraph.rois.gaze import Gaze, of_fixations

Discovered = tuple[Viewing, int]
_Told = list[Event]


def trial_event(
    trial: Trial,
    kind: Kind,
    time_s: float,
    known_s: float,
    viewing: Viewing | None = None,
    **more: Any,
) -> Event:
    label, name = None if trial.implied else trial.label, viewing.name if viewing else None
    return Event(kind, time_s, known_s, label, stimulus=name or None, key=trial.key, **more)


class RoiEvents:
    """A fixation is told by its position so far. If its final one lies in other ROIs, it is taken
    back and told again, so that the events that stand are those of the tables.
    """

    def __init__(self, trial: Trial, out: list[Event]) -> None:
        self.trial, self._out = trial, out
        self.discovered: tuple[Discovered, float] | None = None
        """The discovered ROI that gaze is in, and since when."""
        self.visits: dict[RoiKey, float] = {}
        """The defined ROIs and stimuli that gaze is in, the smallest first, and since when."""
        self.changed_s = trial.start_s
        """When an ROI or a stimulus last changed."""
        self._before: dict[RoiKey, float] = {}
        """`visits` as the last fixation began."""
        self._told: _Told = []
        self._told_visits: _Told = []
        """The last fixation's events: those of defined ROIs and stimuli apart from the others."""

    def event(
        self, kind: Kind, time_s: float, known_s: float, viewing: Viewing | None = None, **more: Any
    ) -> Event:
        return trial_event(self.trial, kind, time_s, known_s, viewing, **more)

    def tell(
        self, kind: Kind, time_s: float, known_s: float, viewing: Viewing | None, **more: Any
    ) -> None:
        self._out.append(self.event(kind, time_s, known_s, viewing, **more))

    def binned(self, binned: Sequence[Binned], known_s: float, *, begins: bool) -> None:
        """Tell the last fixation's newest parts and, if it `begins`, the fixation itself."""
        new, index = self.trial.fixations[-1], len(self.trial.fixations) - 1
        told: _Told = []
        if begins:
            self._told, self._told_visits, self._before = [], [], self.visits
            told.append(self._position("fixation_start", new.onset_s, known_s))
        for part, (created, merges) in zip(
            new.parts[len(new.parts) - len(binned) :], binned, strict=True
        ):
            viewing = part.viewing
            at = part.onset_s, known_s, viewing
            own: dict[str, Any] = {"index": index, "roi": part.roi}
            if created:
                told.append(self.event("roi_created", *at, x=part.x, y=part.y, **own))
            for gone, kept in merges:
                told.append(self.event("roi_merged", *at, index=index, roi=kept, source=gone))
                if self.discovered and self.discovered[0] == (viewing, gone):
                    self.discovered = (viewing, kept), self.discovered[1]
            now = None if part.roi is None else (viewing, part.roi)
            source = self.discovered and self.discovered[0]
            if now != source or not part.linked:
                told += self._leave_discovered(index, known_s)
                if now and source and part.linked:
                    told.append(self.event("transition", *at, source=source[1], **own))
                if now:
                    told.append(self.event("roi_entered", *at, **own))
                    self.discovered = now, part.onset_s
        if not (new.parts and new.parts[-1].viewing.is_on):
            told += self._leave_discovered(index, known_s)
        self._told += told
        self._out += told
        if begins and self.trial.has_tracks:
            until_s = max(new.onset_s, self.changed_s)
            self._follow(np.array([[new.onset_s, until_s, new.x, new.y, index]]), known_s)

    def rois_changed(self, time_s: float, at: tuple[float, float] | None, known_s: float) -> None:
        """See which ROIs lie under the fixation under way, whose gaze is now `at`."""
        self.changed_s = max(self.changed_s, time_s)
        if at is not None and self.trial.has_tracks:
            time_s, index = self.changed_s, len(self.trial.fixations) - 1
            time_s = max(time_s, self.trial.fixations[-1].onset_s)
            self._follow(np.array([[time_s, time_s, *at, index]]), known_s)

    def ended(self, known_s: float) -> None:
        last, index = self.trial.fixations[-1], len(self.trial.fixations) - 1
        if self.trial.has_tracks:
            hits = self.trial.hits(of_fixations([last], index))
            self.visits, final = self._steps(
                self._before, hits, last.onset_s, last.offset_s, known_s
            )
            told = self._told_visits
            if list(map(_what, told)) != list(map(_what, final[: len(told)])):
                self._out.append(
                    self.event("fixation_retracted", last.onset_s, known_s, index=index)
                )
                self._out += [event._replace(known_s=known_s) for event in self._told]
                told = []
            self._out += final[len(told) :]
            self._told_visits = final
        ending = self._position("fixation_end", last.offset_s, known_s)
        self._out.append(ending._replace(duration_s=last.duration_s))

    def retracted(self, gone: TrialFixation, known_s: float) -> None:
        """Take back every event that bears its index, and go back to the visits before it."""
        fixations = self.trial.fixations
        index = len(fixations)
        self._out.append(self.event("fixation_retracted", gone.onset_s, known_s, index=index))
        self.visits, self.discovered = self._before if gone.linked else {}, None
        if gone.linked and self._told[:1] and self._told[0].index != index:
            self.visits = self._visits_after(index)  # several are taken back, after a late marker
        self._before, self._told_visits = self.visits, []
        if gone.linked and fixations[-1].parts and (roi := fixations[-1].parts[-1].roi):
            viewing = fixations[-1].parts[-1].viewing
            for part in reversed(viewing.fixations):
                if part.roi == roi:
                    self.discovered = (viewing, roi), part.onset_s
                if part.roi != roi or not part.linked:
                    break

    def left(self, known_s: float) -> None:
        self._out += self._leave_discovered(None, known_s)
        for key, since_s in self.visits.items():
            self._out.append(self._left(key, since_s, self._last_offset_s(), None, known_s))
        self.visits = {}

    def _visits_after(self, count: int) -> dict[RoiKey, float]:
        visits: dict[RoiKey, float] = {}
        for index, fixation in enumerate(self.trial.fixations[:count]):
            hits = self.trial.hits(of_fixations([fixation], index))
            before = visits if fixation.linked else {}
            visits = self._steps(before, hits, fixation.onset_s, fixation.offset_s, 0.0)[0]
        return visits

    def _last_offset_s(self, until: int | None = None) -> float:
        return self.trial.fixations[-1 if until is None else until - 1].offset_s

    def _position(self, kind: Kind, time_s: float, known_s: float) -> Event:
        last, index = self.trial.fixations[-1], len(self.trial.fixations) - 1
        part = last.main_part
        if part is None or (part.roi is None and self.trial.picture is None):
            return self.event(kind, time_s, known_s, index=index, x=last.x, y=last.y)
        return self.event(
            kind, time_s, known_s, part.viewing, index=index, x=part.x, y=part.y, roi=part.roi
        )

    def _leave_discovered(self, index: int | None, known_s: float) -> _Told:
        if self.discovered is None:
            return []
        ((viewing, roi), since_s), self.discovered = self.discovered, None
        last = next(part for part in reversed(viewing.fixations) if part.roi == roi)
        # With no offset yet, the picture has changed under the fixation.
        until_s = max(self.changed_s, since_s) if math.isnan(last.offset_s) else last.offset_s
        stay = {"index": index, "duration_s": until_s - since_s, "roi": roi}
        return [self.event("roi_left", until_s, known_s, viewing, **stay)]

    def _follow(self, gaze: Gaze, known_s: float) -> None:
        hits = self.trial.hits(gaze)
        if self.visits or hits:
            self.visits, told = self._steps(self.visits, hits, gaze[0, 0], gaze[0, 1], known_s)
            self._told_visits += told
            self._out += told

    def _steps(
        self,
        visits: dict[RoiKey, float],
        hits: list[Hit],
        from_s: float,
        to_s: float,
        known_s: float,
    ) -> tuple[dict[RoiKey, float], _Told]:
        """Return the visits under way at `to_s`, and the events that lead there from `visits`."""
        index, told = len(self.trial.fixations) - 1, []
        hits = sorted((hit for hit in hits if hit.roi.name), key=lambda hit: hit.area)
        edges_s = {from_s, *(edge_s for hit in hits for edge_s in hit[:2] if edge_s < to_s)}
        for time_s in sorted(map(float, edges_s)):
            inside = {
                hit.roi: visits.get(hit.roi, time_s)
                for hit in hits
                if hit.onset_s <= time_s and (time_s < hit.offset_s or hit.offset_s == to_s)
            }
            arrives = bool(visits) and index > 0 and time_s == self.trial.fixations[-1].onset_s
            left_s = self._last_offset_s(index) if arrives else time_s
            told += [
                self._left(key, since_s, left_s, index, known_s)
                for key, since_s in visits.items()
                if key not in inside
            ]
            for kind in ("stimulus", "defined") if arrives else ():
                source, target = (
                    next((k for k in own if k.kind == kind), None) for own in (visits, inside)
                )
                if source and target and source.label != target.label:
                    step = self._about(target, "transition", time_s, index, known_s)
                    told.append(step._replace(source=source.label))
            new = (key for key in inside if key not in visits)
            told += [self._about(key, "roi_entered", time_s, index, known_s) for key in new]
            visits = inside
        return visits, told

    def _about(
        self, key: RoiKey, kind: Kind, time_s: float, index: int | None, known_s: float
    ) -> Event:
        text = "stimulus" if key.kind == "stimulus" else None
        return self.event(kind, time_s, known_s, key.viewing, index=index, roi=key.label, text=text)

    def _left(
        self, key: RoiKey, since_s: float, until_s: float, index: int | None, known_s: float
    ) -> Event:
        left = self._about(key, "roi_left", until_s, index, known_s)
        return left._replace(duration_s=until_s - since_s)


def _what(event: Event) -> object:
    return event.kind, event.roi, event.source
