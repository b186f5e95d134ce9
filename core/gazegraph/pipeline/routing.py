"""Hands the fixations, gaps and marks on the screen to the trial in which they fall."""

import math
from collections import deque
from collections.abc import Iterator
from typing import Any

from gazegraph.events import Event, Kind
from gazegraph.inputs import Fault, Finding, Fixation, Lags, Mark, Screenshot
from gazegraph.pipeline.open_trial import OpenTrial
from gazegraph.pipeline.quality import Gap
from gazegraph.pipeline.roi_events import trial_event
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import Viewing

HISTORY = 4096
"""How many fixations and gaps a late start marker can still reach: some 20 minutes."""


class Router:
    def __init__(self) -> None:
        self.trials: list[Trial] = []
        self.viewings: list[Viewing] = []
        self.open: OpenTrial | None = None
        self.out: list[Event] = []
        self.under_way: Fixation | None = None
        self.gap: Gap | None = None
        """The gap under way."""
        self._linked = False
        self._since_before_data = False
        self._between_trials = False
        self._history: deque[tuple[Fixation, bool] | Gap] = deque(maxlen=HISTORY)
        self._axis_start = 0

    def forget(self) -> None:
        """Start a new time axis, to which nothing earlier belongs."""
        self._history.clear()
        self._linked, self.gap, self._axis_start = False, None, len(self.trials)

    def start(self, opened: OpenTrial, known_s: float) -> None:
        trial, fixations, self.open = opened.trial, opened.fixations, opened
        self.trials.append(trial)
        self.tell("trial_start", trial.start_s, known_s, text=trial.image or None)
        missed: list[tuple[Fixation, bool] | Gap] = []
        for item in reversed(self._history):
            if (item if isinstance(item, Gap) else item[0]).offset_s <= trial.start_s:
                break
            missed.append(item)
        for item in reversed(missed):
            if isinstance(item, Gap):
                trial.add_gap(item)
            else:
                seen, linked = item
                fixations.begin(seen, linked, seen.onset_s < trial.start_s, known_s)
                fixations.end(seen, False, known_s)

    def fixation_start(self, seen: Fixation, since_before_data: bool, known_s: float) -> None:
        self.under_way, self._since_before_data = seen, since_before_data
        self._between_trials = self.open is None
        if self._between_trials:
            self.out.append(Event("fixation_start", seen.onset_s, known_s, x=seen.x, y=seen.y))
        self.admit(seen, known_s, known_s)

    def admit(self, seen: Fixation, holds_until_s: float, known_s: float) -> None:
        """Let the fixation under way into the trial, if it is known to reach it."""
        if self.open is not None and not self.open.fixations.fixating:
            start_s = self.open.trial.start_s
            if (inside := seen.onset_s >= start_s) or holds_until_s > start_s:
                carried_over = self._since_before_data or not inside
                self.open.fixations.begin(seen, self._linked, carried_over, known_s)

    def fixation_end(self, seen: Fixation, known_s: float) -> None:
        self.admit(seen, seen.offset_s, known_s)
        if self._between_trials:
            ended = Event("fixation_end", seen.offset_s, known_s, x=seen.x, y=seen.y)
            self.out.append(ended._replace(duration_s=seen.offset_s - seen.onset_s))
        if self.open is not None and self.open.fixations.fixating:
            if seen.offset_s <= self.open.trial.start_s > seen.onset_s:
                self.open.fixations.retract(known_s)
            else:
                self.open.fixations.end(seen, False, known_s)
        self._history.append((seen, self._linked))
        self.under_way, self._linked, self._since_before_data = None, True, False

    def fixation_cancel(self, known_s: float) -> None:
        if self._between_trials and self.under_way:
            self.out.append(Event("fixation_retracted", self.under_way.onset_s, known_s))
        if self.open is not None and self.open.fixations.fixating:
            self.open.fixations.retract(known_s)
        self.under_way = None

    def unlink(self, known_s: float) -> None:
        """Count no transition from the last fixation to the next, as anything may lie between."""
        self._linked = False
        if self.open is not None and not self.open.fixations.fixating:
            self.open.fixations.leave(known_s)

    def gap_start(self, onset_s: float, cause: str, known_s: float) -> None:
        if self.gap is None:
            self.gap = Gap(onset_s, math.inf, cause)
            self.tell("gap_start", onset_s, known_s, text=cause)
        if cause != "lost":  # which may yet prove a blink
            self.unlink(known_s)

    def gap_end(self, gap: Gap, known_s: float) -> None:
        self.gap = None
        if gap.cause != "blink":
            self.unlink(known_s)
        lasted_s = gap.offset_s - gap.onset_s
        self.tell("gap_end", gap.offset_s, known_s, duration_s=lasted_s, text=gap.cause)
        if lasted_s > 0:
            self._history.append(gap)
            if self.open is not None:
                self.open.trial.add_gap(gap)

    def mark(self, mark: Mark, known_s: float) -> None:
        for trial in self._touched(mark.time_s, mark.time_s):
            trial.marks.append(mark)
        self.tell("mark", mark.time_s, known_s, text=mark.text)

    def fault(self, fault: Fault, known_s: float) -> None:
        time_s = fault.time_s if math.isfinite(fault.time_s) else known_s
        for trial in self._touched(time_s, time_s + fault.lost_s):
            trial.add_fault(fault.kind)
        self.tell("fault", time_s, known_s, duration_s=fault.lost_s or None, text=fault.kind)

    def lags(self, lags: Lags, known_s: float) -> None:
        first_s = lags.time_s - max(lags.earlier_ms, default=0) / 1000
        for trial in self._touched(first_s, lags.time_s):
            for kind in trial.add_lags(lags):
                trial.add_fault(kind)
                time_s = max(first_s, trial.start_s)
                self.out.append(trial_event(trial, "fault", time_s, known_s, text=kind))

    def screenshot(self, shot: Screenshot) -> None:
        for trial in self._touched(shot.time_s, shot.time_s):
            trial.screenshot = trial.screenshot or shot

    def note(self, finding: Finding) -> None:
        if not 0 < finding.viewing <= len(self.viewings):
            return
        viewing = self.viewings[finding.viewing - 1]
        about = finding.time_s, finding.time_s, viewing
        viewing.findings.append(finding)
        if finding.detections is not None:
            viewing.detections = finding.detections
            labels = ", ".join(detection.label for detection in finding.detections)
            self.out.append(trial_event(viewing.trial, "detections", *about, text=labels))
        if finding.verdict is not None:
            viewing.verdict, text = finding.verdict, finding.verdict.verdict
            self.out.append(trial_event(viewing.trial, "verdict", *about, text=text))

    def tell(self, kind: Kind, time_s: float, known_s: float, **more: Any) -> None:
        """Give an event to the open trial, or to none between trials."""
        if self.open is None:
            self.out.append(Event(kind, time_s, known_s, **more))
        else:
            self.out.append(trial_event(self.open.trial, kind, time_s, known_s, **more))

    def _touched(self, onset_s: float, offset_s: float) -> Iterator[Trial]:
        """Give the trials that overlap a stretch of time, closed ones too."""
        for key in reversed(range(self._axis_start, len(self.trials))):
            if (trial := self.trials[key]).end_s <= onset_s:
                return
            if trial.start_s <= offset_s:
                yield trial
