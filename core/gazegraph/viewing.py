"""One trial: an observer's fixations on one image, binned as they come."""

import math
from dataclasses import dataclass

from gazegraph.events import Event, RoiId
from gazegraph.inputs import Detection, Finding, Fixation, Mark, RegionChange, TrialStart, Verdict
from gazegraph.quality import Gap, Quality
from gazegraph.rois.graph import RoiGraph
from gazegraph.rois.regions import Region, regions_at
from gazegraph.settings import Settings


@dataclass(slots=True)
class ViewedFixation:
    """A fixation within a trial, in image pixels."""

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
    cut: bool = False
    """It reaches over an edge of the trial, and only the part inside counts."""
    roi: int | None = None
    """Its ROI within this viewing. None off the image."""
    regions: tuple[str, ...] = ()
    """The defined ROIs that hold it, the smallest first."""
    handle: int | None = None
    pool_handle: int | None = None

    @property
    def duration_s(self) -> float:
        return self.offset_s - self.onset_s

    @property
    def places(self) -> tuple[RoiId, ...]:
        return self.regions if self.roi is None else (self.roi, *self.regions)


class Viewing:
    """The pipeline calls the methods, each of which adds its events to `out`."""

    def __init__(
        self, number: int, marker: TrialStart, px_per_degree: float, settings: Settings
    ) -> None:
        self.number = number
        self.observer, self.trial, self.slot = marker.observer, marker.trial, marker.slot
        self.stimulus, self.variables = marker.stimulus, marker.variables
        self.onsets_known = marker.onsets_known
        self.start_s, self.end_s = marker.time_s, math.inf
        self.closed = False
        self.source, self.path, self.axis = "", "", 0
        """The file that it was read from, by name and in full, and which of its time axes."""
        self.settings = settings
        scale_x, scale_y = self.stimulus.scale
        degree = px_per_degree * scale_x, px_per_degree * scale_y
        self.graph = RoiGraph(degree, settings, self.stimulus.extent)
        self.pool: RoiGraph | None = None
        """The ROIs of this and the run's earlier viewings of the image."""
        self.regions: dict[str, Region] = {region.name: region for region in marker.regions}
        """The defined ROIs as they lie now."""
        self.all_regions = dict(self.regions)
        """Also those that have gone away."""
        self.region_changes = [
            RegionChange(self.start_s, region.name, region, self.slot) for region in marker.regions
        ]
        """Every change to the defined ROIs, beginning with those that the trial started with."""
        self.fixations: list[ViewedFixation] = []
        self.fixating = False
        self.visits: dict[RoiId, float] = {}
        """The ROIs that gaze is in, each with the time at which it entered."""
        self.current_roi: int | None = None
        self.gaps: list[Gap] = []
        self.marks: list[Mark] = []
        self.faults: list[str] = []
        self.quality = Quality()
        """Set when the trial closes."""
        self.accuracy_deg: float | None = None
        self.findings: list[Finding] = []
        self.detections: tuple[Detection, ...] = ()
        self.verdict: Verdict | None = None

    def on_image(self, x: float, y: float) -> bool:
        extent = self.stimulus.extent
        return extent is None or (0 <= x <= extent[0] and 0 <= y <= extent[1])

    def begin(
        self, seen: Fixation, linked: bool, carried_over: bool, known_s: float, out: list[Event]
    ) -> None:
        """Take a fixation that has started, and bin it by its position so far."""
        x, y = self.stimulus.to_image(seen.x, seen.y)
        onset_s, index = max(seen.onset_s, self.start_s), len(self.fixations)
        before = self.fixations[-1] if linked and index else None
        new = ViewedFixation(
            onset_s, math.nan, x, y, seen.pupil, before is not None, carried_over, carried_over
        )
        if before is None:
            self.leave(known_s, out)
        self.fixations.append(new)
        self.fixating = True
        if self.regions:
            new.regions = regions_at(self.regions.values(), x, y)
        started = len(out)
        if self.on_image(x, y):
            self._bin(new, before, known_s, out)
        out.insert(
            started,
            Event("fixation_start", onset_s, known_s, self.number, index, x, y, None, new.roi),
        )
        self._move(new, before, known_s, out)

    def end(self, seen: Fixation, cut: bool, known_s: float, out: list[Event]) -> None:
        """Give the last fixation its final position and offset."""
        last = self.fixations[-1]
        last.x, last.y = self.stimulus.to_image(seen.x, seen.y)
        last.pupil = seen.pupil
        self._settle(seen.offset_s, cut, known_s, out)

    def retract(self, known_s: float, out: list[Event]) -> None:
        """Take back the last fixation, and with it every event that bears its index."""
        gone = self.fixations.pop()
        self.fixating = False
        self._amend(gone, None)
        index = len(self.fixations)
        out.append(Event("fixation_retracted", gone.onset_s, known_s, self.number, index))
        self.visits, self.current_roi = {}, None
        if gone.linked:
            self.current_roi = self.fixations[-1].roi
            for place in self.fixations[-1].places:
                for fixation in reversed(self.fixations):
                    if place in fixation.places:
                        self.visits[place] = fixation.onset_s
                    if place not in fixation.places or not fixation.linked:
                        break

    def leave(self, known_s: float, out: list[Event]) -> None:
        """End the visits under way, at the last fixation's offset."""
        for place in tuple(self.visits):
            self._end_visit(place, self.fixations[-1], None, known_s, out)
        self.current_roi = None

    def add_gap(self, gap: Gap) -> None:
        if gap.offset_s > self.start_s:
            self.gaps.append(gap._replace(onset_s=max(gap.onset_s, self.start_s)))

    def close(self, end_s: float, known_s: float, out: list[Event]) -> None:
        """End the trial. After a late marker, that takes back what came after `end_s`."""
        while self.fixations and self.fixations[-1].onset_s >= end_s:
            self.retract(known_s, out)
        if self.fixations and self.fixations[-1].offset_s > end_s:
            self._settle(end_s, True, known_s, out)
        self.leave(known_s, out)
        self.gaps = [
            gap._replace(offset_s=min(gap.offset_s, end_s))
            for gap in self.gaps
            if gap.onset_s < end_s
        ]
        self.marks = [mark for mark in self.marks if mark.time_s <= end_s]
        self.end_s = end_s

    def _bin(
        self, new: ViewedFixation, before: ViewedFixation | None, known_s: float, out: list[Event]
    ) -> None:
        head = new.onset_s, known_s, self.number, len(self.fixations) - 1
        previous = before.handle if before else None
        new.handle, new.roi, created, merges = self.graph.add(new.x, new.y, 0.0, previous)
        if created:
            out.append(Event("roi_created", *head, new.x, new.y, None, new.roi))
        for gone, kept in merges:
            out.append(Event("roi_merged", *head, roi=kept, source=gone))
            for fixation in self.fixations:
                fixation.roi = kept if fixation.roi == gone else fixation.roi
            if gone in self.visits:
                self.visits[kept] = self.visits.pop(gone)
        if self.pool is not None:
            previous = before.pool_handle if before else None
            new.pool_handle, _, _, merges = self.pool.add(new.x, new.y, 0.0, previous)
            out += [Event("pooled_roi_merged", *head, roi=k, source=g) for g, k in merges]

    def _move(
        self, new: ViewedFixation, before: ViewedFixation | None, known_s: float, out: list[Event]
    ) -> None:
        index, places = len(self.fixations) - 1, new.places
        head = new.onset_s, known_s, self.number, index
        if before is not None:
            for place in tuple(self.visits):
                if place not in places:
                    self._end_visit(place, before, index, known_s, out)
            if before.roi != new.roi and before.roi is not None and new.roi is not None:
                out.append(Event("transition", *head, None, None, None, new.roi, before.roi))
            if before.regions and new.regions and before.regions[0] != new.regions[0]:
                out.append(Event("transition", *head, roi=new.regions[0], source=before.regions[0]))
        for place in places:
            if place not in self.visits:
                self.visits[place] = new.onset_s
                out.append(Event("roi_entered", *head, None, None, None, place))
        self.current_roi = new.roi

    def _end_visit(
        self,
        place: RoiId,
        last: ViewedFixation,
        index: int | None,
        known_s: float,
        out: list[Event],
    ) -> None:
        stay_s = last.offset_s - self.visits.pop(place)
        out.append(
            Event("roi_left", last.offset_s, known_s, self.number, index, None, None, stay_s, place)
        )

    def _settle(self, offset_s: float, cut: bool, known_s: float, out: list[Event]) -> None:
        last = self.fixations[-1]
        last.offset_s, last.cut = max(offset_s, last.onset_s), last.cut or cut
        self.fixating = False
        point = last.x, last.y, last.offset_s - last.onset_s
        self._amend(last, point)
        index = len(self.fixations) - 1
        out.append(
            Event("fixation_end", last.offset_s, known_s, self.number, index, *point, last.roi)
        )

    def _amend(self, fixation: ViewedFixation, point: tuple[float, float, float] | None) -> None:
        if fixation.handle is not None:
            self.graph.amend(fixation.handle, point)
        if fixation.pool_handle is not None and self.pool is not None:
            self.pool.amend(fixation.pool_handle, point)
