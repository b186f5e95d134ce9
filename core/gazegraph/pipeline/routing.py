"""Hands the fixations and gaps on the screen to the trials in which they fall."""

import math
from collections import deque

from gazegraph.events import Event
from gazegraph.inputs import Fault, Finding, Fixation, Mark, RegionChange
from gazegraph.pipeline.quality import Gap
from gazegraph.pipeline.viewing import Viewing

HISTORY = 4096
"""How many fixations and gaps a late start marker can still reach: some 20 minutes."""


class Router:
    def __init__(self) -> None:
        self.viewings: list[Viewing] = []
        self.open: dict[str, Viewing] = {}
        self.out: list[Event] = []
        self.under_way: Fixation | None = None
        self.gap: Gap | None = None
        """The gap under way."""
        self._linked = False
        self._since_before_data = False
        self._between_trials = False
        self._waiting = False
        """An open trial may yet be reached by the fixation under way."""
        self._history: deque[tuple[Fixation, bool] | Gap] = deque(maxlen=HISTORY)
        self._axis_start = 0

    def forget(self) -> None:
        """Start a new time axis, to which nothing earlier belongs."""
        self._history.clear()
        self._linked, self.gap, self._axis_start = False, None, len(self.viewings)

    def start(self, viewing: Viewing, known_s: float) -> None:
        self.viewings.append(viewing)
        self.open[viewing.slot] = viewing
        self._waiting = True
        image = viewing.stimulus.image or None
        self.out.append(Event("trial_start", viewing.start_s, known_s, viewing.number, text=image))
        missed: list[tuple[Fixation, bool] | Gap] = []
        for item in reversed(self._history):
            if (item if isinstance(item, Gap) else item[0]).offset_s <= viewing.start_s:
                break
            missed.append(item)
        for item in reversed(missed):
            if isinstance(item, Gap):
                viewing.add_gap(item)
            else:
                seen, linked = item
                viewing.begin(seen, linked, seen.onset_s < viewing.start_s, known_s)
                viewing.end(seen, False, known_s)

    def fixation_start(self, seen: Fixation, since_before_data: bool, known_s: float) -> None:
        self.under_way, self._since_before_data = seen, since_before_data
        self._between_trials = not self.open
        if self._between_trials:
            self.out.append(Event("fixation_start", seen.onset_s, known_s, x=seen.x, y=seen.y))
        self.admit(seen, known_s, known_s)

    def admit(self, seen: Fixation, holds_until_s: float, known_s: float) -> None:
        """Let the fixation under way into each trial that it is known to reach."""
        self._waiting = False
        for viewing in self.open.values():
            if not viewing.fixating:
                inside = seen.onset_s >= viewing.start_s
                if inside or holds_until_s > viewing.start_s:
                    viewing.begin(
                        seen, self._linked, self._since_before_data or not inside, known_s
                    )
                else:
                    self._waiting = True

    def fixation_end(self, seen: Fixation, known_s: float) -> None:
        if self._waiting:
            self.admit(seen, seen.offset_s, known_s)
        if self._between_trials:
            point = seen.x, seen.y, seen.offset_s - seen.onset_s
            self.out.append(Event("fixation_end", seen.offset_s, known_s, None, None, *point))
        for viewing in self.open.values():
            if viewing.fixating and seen.offset_s <= viewing.start_s > seen.onset_s:
                viewing.retract(known_s)
            elif viewing.fixating:
                viewing.end(seen, False, known_s)
        self._history.append((seen, self._linked))
        self.under_way, self._linked = None, True

    def fixation_cancel(self, known_s: float) -> None:
        if self._between_trials and self.under_way:
            self.out.append(Event("fixation_retracted", self.under_way.onset_s, known_s))
        for viewing in self.open.values():
            if viewing.fixating:
                viewing.retract(known_s)
        self.under_way = None

    def unlink(self, known_s: float) -> None:
        """Count no transition from the last fixation to the next, as anything may lie between."""
        self._linked = False
        for viewing in self.open.values():
            if not viewing.fixating:
                viewing.leave(known_s)

    def gap_start(self, onset_s: float, cause: str, known_s: float) -> None:
        if self.gap is None:
            self.gap = Gap(onset_s, math.inf, cause)
            self._tell(Event("gap_start", onset_s, known_s, text=cause))
        if cause != "lost":  # which may yet prove a blink
            self.unlink(known_s)

    def gap_end(self, gap: Gap, known_s: float) -> None:
        self.gap = None
        if gap.cause != "blink":
            self.unlink(known_s)
        lasted_s = gap.offset_s - gap.onset_s
        self._tell(Event("gap_end", gap.offset_s, known_s, duration_s=lasted_s, text=gap.cause))
        if lasted_s > 0:
            self._history.append(gap)
            for viewing in self.open.values():
                viewing.add_gap(gap)

    def mark(self, mark: Mark, known_s: float) -> None:
        for viewing in self._touched(mark.time_s, mark.time_s):
            viewing.marks.append(mark)
        self._tell(Event("mark", mark.time_s, known_s, text=mark.text))

    def fault(self, fault: Fault, known_s: float) -> None:
        time_s = fault.time_s if math.isfinite(fault.time_s) else known_s
        for viewing in self._touched(time_s, time_s + fault.lost_s):
            if fault.kind not in viewing.faults:
                viewing.faults.append(fault.kind)
        self._tell(
            Event("fault", time_s, known_s, duration_s=fault.lost_s or None, text=fault.kind)
        )

    def change_region(self, change: RegionChange, known_s: float) -> None:
        if (viewing := self.open.get(change.slot)) is None:
            return
        if (change.region is None) == (change.name in viewing.regions):  # not a mere move
            text = "removed" if change.region is None else "added"
            self.out.append(
                Event("region", change.time_s, known_s, viewing.number, roi=change.name, text=text)
            )
        viewing.region_changes.append(change)
        if change.region is None:
            viewing.regions.pop(change.name, None)
        else:
            viewing.regions[change.name] = viewing.all_regions[change.name] = change.region

    def note(self, finding: Finding) -> None:
        if not 0 < finding.trial <= len(self.viewings):
            return
        viewing, head = self.viewings[finding.trial - 1], (finding.time_s, finding.time_s)
        viewing.findings.append(finding)
        if finding.detections is not None:
            viewing.detections = finding.detections
            labels = ", ".join(detection.label for detection in finding.detections)
            self.out.append(Event("detections", *head, viewing.number, text=labels))
        if finding.verdict is not None:
            viewing.verdict = finding.verdict
            self.out.append(Event("verdict", *head, viewing.number, text=finding.verdict.verdict))

    def _touched(self, onset_s: float, offset_s: float) -> list[Viewing]:
        """Return the trials that overlap a stretch of time, closed ones too."""
        recent = self.viewings[max(self._axis_start, len(self.viewings) - 16) :]
        return [v for v in recent if v.start_s <= offset_s and onset_s < v.end_s]

    def _tell(self, event: Event) -> None:
        """Give an event to each open trial, or to none between trials."""
        self.out += [event._replace(trial=v.number) for v in self.open.values()] or [event]
