"""One trial: an observer's fixations on one image, binned as they come."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from gazegraph.events import RoiId
from gazegraph.inputs import Detection, Finding, Fixation, Mark, RegionChange, TrialStart, Verdict
from gazegraph.pipeline.quality import Gap, Quality, concerns
from gazegraph.pipeline.roi_events import RoiEvents
from gazegraph.rois.binning import Merge
from gazegraph.rois.graph import RoiGraph
from gazegraph.rois.regions import Region, regions_at
from gazegraph.settings import Settings

EDGE_S = 0.04
"""A gap that reaches no further into a trial than this is the pause between two trials."""
_NO_MERGES: Sequence[Merge] = ()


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
    """The pipeline calls the methods. Others only read."""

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
        self._members: dict[int, list[ViewedFixation]] = {}
        """By ROI, so that a merge does not cost more as the trial grows."""
        self.fixating = False
        self._looked_at = self.stimulus
        """Where the image lay when the last fixation began. It may have moved since."""
        self.narrator: RoiEvents | None = None
        self.gaps: list[Gap] = []
        self.marks: list[Mark] = []
        self.faults: list[str] = []
        self.quality = Quality()
        """Set when the trial closes."""
        self.accuracy_deg: float | None = None
        self.findings: list[Finding] = []
        self.detections: tuple[Detection, ...] = ()
        self.verdict: Verdict | None = None

    @property
    def visits(self) -> dict[RoiId, float]:
        """The ROIs that gaze is in, each with the time at which it entered."""
        return {} if self.narrator is None else self.narrator.visits

    @property
    def current_roi(self) -> int | None:
        return None if self.narrator is None else self.narrator.current_roi

    @property
    def concerns(self) -> list[str]:
        """The reasons to call the closed trial poor."""
        on_image = sum(fixation.roi is not None for fixation in self.fixations)
        return concerns(self.quality, len(self.fixations), on_image, self.accuracy_deg)

    def on_image(self, x: float, y: float) -> bool:
        extent = self.stimulus.extent
        return extent is None or (0 <= x <= extent[0] and 0 <= y <= extent[1])

    def begin(self, seen: Fixation, linked: bool, carried_over: bool, known_s: float) -> None:
        """Take a fixation that has started, and bin it by its position so far."""
        onset_s, _, x, y, pupil = seen
        self._looked_at = self.stimulus
        if self.stimulus.rect is not None:
            x, y = self.stimulus.to_image(x, y)
        before = self.fixations[-1] if linked and self.fixations else None
        if before is None:
            self.leave(known_s)
        if onset_s < self.start_s:
            onset_s = self.start_s
        linked = before is not None
        new = ViewedFixation(onset_s, math.nan, x, y, pupil, linked, carried_over, carried_over)
        self.fixations.append(new)
        self.fixating = True
        if self.regions:
            new.regions = regions_at(self.regions.values(), x, y)
        created, merges, pool_merges = False, _NO_MERGES, _NO_MERGES
        if self.on_image(x, y):
            previous = before.handle if before else None
            new.handle, new.roi, created, merges = self.graph.add(x, y, 0.0, previous)
            for gone, kept in merges:
                for fixation in self._members.pop(gone):
                    fixation.roi = kept
                    self._members[kept].append(fixation)
            self._members.setdefault(new.roi, []).append(new)
            if self.pool is not None:
                previous = before.pool_handle if before else None
                new.pool_handle, _, _, pool_merges = self.pool.add(x, y, 0.0, previous)
        if self.narrator is not None:
            self.narrator.began(created, merges, pool_merges, known_s)

    def end(self, seen: Fixation, cut: bool, known_s: float) -> None:
        """Give the last fixation its final position and offset."""
        last = self.fixations[-1]
        _, offset_s, x, y, last.pupil = seen
        last.x, last.y = (x, y) if self._looked_at.rect is None else self._looked_at.to_image(x, y)
        self._settle(last, offset_s, cut, known_s)

    def retract(self, known_s: float) -> None:
        """Take back the last fixation."""
        gone = self.fixations.pop()
        self.fixating = False
        self._amend(gone, None)
        if self.narrator is not None:
            self.narrator.retracted(gone, known_s)

    def leave(self, known_s: float) -> None:
        """End the visits under way, at the last fixation's offset."""
        if self.narrator is not None:
            self.narrator.left(known_s)

    def define(self, regions: dict[str, Region]) -> None:
        """Add defined ROIs to a closed trial, as if they had lain there from its start."""
        self.all_regions |= regions
        self.region_changes = [
            *(
                RegionChange(self.start_s, name, region, self.slot)
                for name, region in regions.items()
            ),
            *(change for change in self.region_changes if change.name not in regions),
        ]
        for fixation in self.fixations:
            names = [name for name in fixation.regions if name not in regions]
            names += regions_at(regions.values(), fixation.x, fixation.y)
            fixation.regions = tuple(sorted(names, key=lambda name: self.all_regions[name].area))

    def add_gap(self, gap: Gap) -> None:
        if gap.offset_s > self.start_s + EDGE_S:
            self.gaps.append(gap._replace(onset_s=max(gap.onset_s, self.start_s)))

    def close(self, end_s: float, known_s: float) -> None:
        """End the trial. After a late marker, that takes back what came after `end_s`."""
        while self.fixations and self.fixations[-1].onset_s >= end_s:
            self.retract(known_s)
        if self.fixations and self.fixations[-1].offset_s > end_s:
            self._settle(self.fixations[-1], end_s, True, known_s)
        self.leave(known_s)
        self.gaps = [
            gap._replace(offset_s=min(gap.offset_s, end_s))
            for gap in self.gaps
            if gap.onset_s < end_s - EDGE_S
        ]
        self.marks = [mark for mark in self.marks if mark.time_s <= end_s]
        self.end_s = end_s

    def _settle(self, last: ViewedFixation, offset_s: float, cut: bool, known_s: float) -> None:
        last.offset_s = offset_s if offset_s > last.onset_s else last.onset_s
        last.cut |= cut
        self.fixating = False
        self._amend(last, (last.x, last.y, last.offset_s - last.onset_s))
        if self.narrator is not None:
            self.narrator.ended(known_s)

    def _amend(self, fixation: ViewedFixation, point: tuple[float, float, float] | None) -> None:
        if fixation.handle is not None:
            self.graph.amend(fixation.handle, point)
        if fixation.pool_handle is not None and self.pool is not None:
            self.pool.amend(fixation.pool_handle, point)
