"""A viewing at one instant, ready to draw. The live monitor and replay both show this."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal

from gazegraph.detect import name_rois
from gazegraph.drawing import layers, panels
from gazegraph.drawing.shapes import Box
from gazegraph.drawing.trial_view import Story
from gazegraph.events import RoiId
from gazegraph.inputs import Detection
from gazegraph.pipeline.viewing import ViewedFixation
from gazegraph.rois.snapshot import Snapshot

Scope = Literal["viewing", "pool", "study"]
"""This viewing's own ROIs, those pooled up to this instant, or those of every viewing known."""
NUMBERED_FIXATIONS = 30


@dataclass
class Moment:
    story: Story
    time_s: float
    scope: Scope

    def __post_init__(self) -> None:
        self.time_s = max(self.story.heading.start_s, min(self.time_s, self.story.heading.end_s))
        self.fixations = self.story.fixations[: self.story.begun(self.time_s)]
        last = self.fixations[-1] if self.fixations else None
        self.under_way = last if last and not last.offset_s <= self.time_s else None
        # A recording's whole study holds the whole of each fixation, wherever the playhead is.
        if self.under_way and (self.scope != "study" or math.isnan(self.under_way.offset_s)):
            self.fixations[-1] = replace(self.under_way, offset_s=self.time_s)
        self.graph = self._standing()

    def _handle(self, fixation: ViewedFixation) -> int | None:
        return fixation.handle if self.scope == "viewing" else fixation.pool_handle

    def _standing(self) -> Snapshot:
        history = self.story.graph if self.scope == "viewing" else self.story.pool
        growing = [
            (h, f.duration_s) for f in self.fixations[-1:] if (h := self._handle(f)) is not None
        ]
        if self.scope == "study":
            return history.before(None, growing)
        # Up to the next fixation, not the last: one taken back between them may have merged ROIs.
        later = self.story.later if self.scope == "pool" else ()
        lists = [self.story.fixations[len(self.fixations) :], *(story.fixations for story in later)]
        handles = (self._handle(fixation) for fixations in lists for fixation in fixations)
        return history.before(next((h for h in handles if h is not None), None), growing)

    def roi_of(self, fixation: ViewedFixation) -> int | None:
        handle, rois = self._handle(fixation), self.graph.roi_by_handle
        return None if handle is None or handle >= len(rois) else int(rois[handle])

    def _defined(self) -> tuple[dict[str, list[float]], Counter[tuple[str, str]]]:
        """Return the durations of the fixations in each defined ROI, and the moves among them."""
        story = self.story
        others = {"viewing": (), "pool": story.earlier, "study": (*story.earlier, *story.later)}
        lists = [other.fixations for other in others[self.scope] if other.regions]
        if story.regions:
            rest = story.fixations[len(self.fixations) :] if self.scope == "study" else []
            lists.append(self.fixations + rest)
        durations_s: dict[str, list[float]] = defaultdict(
            list, {name: [] for name in story.regions}
        )
        for fixation in (f for fixations in lists for f in fixations if f.offset_s >= f.onset_s):
            for name in fixation.regions:
                durations_s[name].append(fixation.duration_s)
        return durations_s, Counter(
            (a.regions[0], b.regions[0])
            for fixations in lists
            for a, b in pairwise(fixations)
            if b.linked and a.regions and b.regions and a.regions[0] != b.regions[0]
        )

    def describe(self, box: Box, detections: tuple[Detection, ...], heat: bool) -> dict[str, Any]:
        """Return the layers over the stimulus and the panels beside it, ready for JSON."""
        graph, heading = self.graph, self.story.heading
        labels = name_rois(graph, detections) if detections and graph.rois else {}
        roi = self.roi_of(self.under_way) if self.under_way else None
        inside = self.under_way.regions if self.under_way else ()
        current: list[RoiId] = [*inside, *([roi] if roi else [])]
        durations_s, moves = self._defined()
        rows = [
            (panels.chip(n.id, labels.get(n.id, "")), n.fixations, n.dwell_s) for n in graph.rois
        ]
        rows += [(panels.chip(name), len(own), sum(own)) for name, own in durations_s.items()]
        path = [complex(f.x, f.y) for f in self.fixations[-NUMBERED_FIXATIONS:]]
        defined = self.story.regions_at(self.time_s)
        who = f"Observer {heading.observer} · trial" if heading.observer else "Trial"
        return {
            "title": heading.stimulus.image or "No image",
            "subtitle": f"{who} {heading.trial}",
            "box": box,
            "backdrop": layers.BACKDROP,
            "layers": {
                "heat": layers.heat(graph, box) if heat else [],
                "detections": layers.detections(detections, box),
                "rois": layers.regions(defined, inside) + layers.rois(graph, box, roi),
                "arrows": layers.arrows(graph, box),
                "fixations": layers.scanpath(path, box, len(self.fixations) - len(path) + 1),
                "names": layers.region_names(defined, box, inside)
                + layers.names(graph, box, labels),
            },
            "rois": panels.roi_list(rows, current),
            "matrix": panels.graph_matrix(graph, labels),
            "defined_matrix": panels.defined_matrix(moves),
            "timeline": panels.timeline(self.story, self.time_s, self.roi_of),
        }
