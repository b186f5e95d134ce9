"""Tells a viewing's fixations as events, and follows the visits to ROIs that they make."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gazegraph.events import Event, RoiId
from gazegraph.rois.binning import Merge

if TYPE_CHECKING:
    from gazegraph.pipeline.viewing import ViewedFixation


class RoiEvents:
    def __init__(self, trial: int, fixations: list["ViewedFixation"], out: list[Event]) -> None:
        self.visits: dict[RoiId, float] = {}
        self.current_roi: int | None = None
        self._trial, self._fixations, self._out = trial, fixations, out

    def began(
        self, created: bool, merges: Sequence[Merge], pool_merges: Sequence[Merge], known_s: float
    ) -> None:
        new, index, tell = self._fixations[-1], len(self._fixations) - 1, self._out.append
        head = new.onset_s, known_s, self._trial, index
        tell(Event("fixation_start", *head, new.x, new.y, roi=new.roi))
        if created:
            tell(Event("roi_created", *head, new.x, new.y, roi=new.roi))
        for gone, kept in merges:
            tell(Event("roi_merged", *head, roi=kept, source=gone))
            if gone in self.visits:
                self.visits[kept] = self.visits.pop(gone)
        for gone, kept in pool_merges:
            tell(Event("pooled_roi_merged", *head, roi=kept, source=gone))
        places = new.places
        if new.linked:
            before = self._fixations[-2]
            for place in [place for place in self.visits if place not in places]:
                self._end_visit(place, before, index, known_s)
            defined = (
                fixation.regions[0] if fixation.regions else None for fixation in (before, new)
            )
            for source, target in (before.roi, new.roi), defined:
                if source != target and source is not None and target is not None:
                    tell(Event("transition", *head, roi=target, source=source))
        for place in places:
            if place not in self.visits:
                self.visits[place] = new.onset_s
                tell(Event("roi_entered", *head, roi=place))
        self.current_roi = new.roi

    def ended(self, known_s: float) -> None:
        last = self._fixations[-1]
        head = last.offset_s, known_s, self._trial, len(self._fixations) - 1
        self._out.append(Event("fixation_end", *head, last.x, last.y, last.duration_s, last.roi))

    def retracted(self, gone: "ViewedFixation", known_s: float) -> None:
        """Take back every event that bears its index, and go back to the visits before it."""
        index = len(self._fixations)
        self._out.append(Event("fixation_retracted", gone.onset_s, known_s, self._trial, index))
        self.visits, self.current_roi = {}, self._fixations[-1].roi if gone.linked else None
        for place in self._fixations[-1].places if gone.linked else ():
            for fixation in reversed(self._fixations):
                if place in fixation.places:
                    self.visits[place] = fixation.onset_s
                if place not in fixation.places or not fixation.linked:
                    break

    def left(self, known_s: float) -> None:
        for place in tuple(self.visits):
            self._end_visit(place, self._fixations[-1], None, known_s)
        self.current_roi = None

    def _end_visit(
        self, place: RoiId, last: "ViewedFixation", index: int | None, known_s: float
    ) -> None:
        head, stay_s = (
            (last.offset_s, known_s, self._trial, index),
            last.offset_s - self.visits.pop(place),
        )
        self._out.append(Event("roi_left", *head, duration_s=stay_s, roi=place))
