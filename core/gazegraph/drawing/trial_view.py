"""What there is to show of one viewing, as plain data that can live in another process."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gazegraph.geometry import Stimulus
from gazegraph.inputs import Detection, Finding, Mark, RegionChange, Verdict
from gazegraph.pipeline.quality import Gap
from gazegraph.pipeline.viewing import ViewedFixation, Viewing
from gazegraph.rois.regions import Region
from gazegraph.rois.snapshot import Snapshot


class Heading(NamedTuple):
    observer: str
    trial: str
    stimulus: Stimulus
    start_s: float
    end_s: float
    """Infinite while the trial lasts."""
    px_per_degree: tuple[float, float]

    @classmethod
    def of(cls, viewing: Viewing) -> "Heading":
        names = viewing.observer, viewing.trial or str(viewing.number), viewing.stimulus
        return cls(*names, viewing.start_s, viewing.end_s, viewing.graph.px_per_degree)


@dataclass
class Story:
    heading: Heading
    graph: Snapshot
    pool: Snapshot
    fixations: list[ViewedFixation] = field(default_factory=list)
    """Their ROIs are found by handle in `graph` and `pool`, which know of later merges."""
    gaps: list[Gap] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    regions: dict[str, list[RegionChange]] = field(default_factory=dict)
    """Each defined ROI's changes, in order."""
    earlier: Sequence["Story"] = ()
    """The viewings of this image that were pooled before it."""
    later: Sequence["Story"] = ()

    @classmethod
    def of(cls, viewing: Viewing, graph: Snapshot, pool: Snapshot) -> "Story":
        regions = defaultdict(list)
        for change in viewing.region_changes:
            regions[change.name].append(change)
        lists = viewing.fixations, viewing.gaps, viewing.marks, viewing.findings
        return cls(Heading.of(viewing), graph, pool, *lists, dict(regions))

    def begun(self, time_s: float) -> int:
        """Return how many fixations have begun by then."""
        return bisect_right(self.fixations, time_s, key=lambda fixation: fixation.onset_s)

    def regions_at(self, time_s: float) -> list[Region]:
        latest = (
            changes[made - 1].region
            for changes in self.regions.values()
            if (made := bisect_right(changes, time_s, key=lambda change: change.time_s))
        )
        return [region for region in latest if region is not None]

    def found(self, time_s: float) -> tuple[tuple[Detection, ...] | None, Verdict | None]:
        """Return the latest detections and verdict that the live run had by then."""
        known = [finding for finding in reversed(self.findings) if finding.time_s <= time_s]
        detections = next((f.detections for f in known if f.detections is not None), None)
        return detections, next((f.verdict for f in known if f.verdict is not None), None)
