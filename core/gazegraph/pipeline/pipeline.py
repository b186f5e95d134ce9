"""Gaze and markers in, events out: the same for a live run, its replay and a batch.

The pipeline has no clock, thread, file or socket. Time moves only with its input, and its output
does not depend on how the samples are cut into chunks.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from gazegraph.events import Event
from gazegraph.fixations import Detected, FixationDetector, Totals
from gazegraph.geometry import Screen
from gazegraph.inputs import (
    Fault,
    Finding,
    Fixation,
    GazeCheck,
    Input,
    Lags,
    Mark,
    Restart,
    Samples,
    ScreenChange,
    Screenshot,
    Silence,
    TrialEnd,
    TrialStart,
)
from gazegraph.pipeline.open_trial import OpenTrial
from gazegraph.pipeline.quality import Gap
from gazegraph.pipeline.roi_events import RoiEvents
from gazegraph.pipeline.routing import Router
from gazegraph.pipeline.schedule import Recheck, Schedule
from gazegraph.pipeline.trial import Drift, Trial
from gazegraph.pipeline.trial_fixations import TrialFixations
from gazegraph.pipeline.viewing import Viewing
from gazegraph.settings import Settings

HOLE_S = 0.1
"""No sample for this long at a trial's edge is a gap."""
DOUBT_S = 0.04
"""How far the detector's knowledge of a fixation may trail the newest sample."""
ROIS_EVERY_S = 1 / 60
"""How often a live run looks again at ROIs that glide, or come and go by the clock."""
SACCADE_S = 0.2
"""With the longest blink, the most that can lie between two ready-made fixations in a row."""


class Pipeline:
    """Finds fixations, bins them into ROIs and counts transitions, trial by trial.

    >>> pipeline = Pipeline(Screen(px_per_degree=30))
    >>> for item in TrialStart(0), Fixation(0, 0.2, 100, 100), Fixation(0.25, 0.5, 600, 100):
    ...     events = pipeline.push(item)
    >>> [(event.source, event.roi) for event in events if event.kind == "transition"]
    [(1, 2)]
    """

    def __init__(
        self,
        screen: Screen,
        settings: Settings | None = None,
        *,
        tables_only: bool = False,
        first_trial: int = 1,
        drifts: Sequence[Drift] = (),
    ) -> None:
        """`tables_only` saves the time of the events about fixations.

        Trials that have no name count from `first_trial`. `drifts` has each trial's correction.
        """
        self.screen, self.settings = screen, settings or Settings()
        screen.require_px_per_degree()
        self._tables_only = tables_only
        self._trials = Router()
        self.trials, self.viewings = self._trials.trials, self._trials.viewings
        """Every trial so far, and every picture's viewing."""
        self._next_trial, self._drifts = first_trial, drifts
        self.shift_px = (0.0, 0.0)
        self._checks: list[GazeCheck] = []
        self._totals_at_start = Totals()
        self._new_axis()

    def _new_axis(self) -> None:
        self.clock_s = -math.inf
        """How far the data has come."""
        self._first_s = math.inf
        self._schedule = Schedule()
        self._detector: FixationDetector | None = None
        self._silent = self._reminded = False
        self._trials.forget()

    @property
    def gap(self) -> str | None:
        """Why there is no gaze now: lost, no_data or frozen."""
        return self._trials.gap.cause if self._trials.gap else None

    @property
    def open(self) -> OpenTrial | None:
        """The trial under way."""
        return self._trials.open

    def push(self, item: Input) -> list[Event]:
        """Take one input, and return the events that it made known."""
        if isinstance(item, Fixation):
            self._push_fixation(item)
        elif isinstance(item, Samples):
            self._push_samples(item)
        elif isinstance(item, Restart):
            self._end_axis()
        elif isinstance(item, Silence):
            self._fall_silent(item.time_s)
        elif isinstance(item, GazeCheck):
            self.shift_px = item.shift_px
            self._checks.append(item)
            x, y = item.shift_px
            self._trials.out.append(Event("gaze_check", item.time_s, item.time_s, x=x, y=y))
        elif isinstance(item, Finding):
            self._trials.note(item)
        else:
            self._schedule.add(item)
            if self.clock_s > -math.inf:
                self._apply_due(self.clock_s, self.clock_s)
        events = self._trials.out.copy()
        self._trials.out.clear()
        return events

    def finish(self) -> list[Event]:
        """End the input. A trial never closed ends at its last data."""
        return self.push(Restart())

    def advance(self, time_s: float) -> None:
        """Apply the markers up to a time as the next sample would, when none can come before it."""
        self._apply_due(time_s, time_s)

    def _push_samples(self, samples: Samples) -> None:
        if self.shift_px != (0.0, 0.0):
            samples = samples._replace(
                x=samples.x + self.shift_px[0], y=samples.y + self.shift_px[1]
            )
        done, count = 0, len(samples.time_s)
        while done < count:
            if self._detector is None:
                self._detector = FixationDetector(self.screen, self.settings)
            # The first sample ever, or after a silence, goes alone: it shows how long the hole was.
            alone = self._silent or self._first_s == math.inf
            chunk = samples.part(0, done + 1) if alone else samples
            before_s = self._detector.clock_s
            if self._first_s == math.inf and math.isfinite(samples.time_s[done]):
                self._first_s = float(samples.time_s[done])
            done, found = self._detector.push(chunk, done, self._schedule.next_s)
            self.clock_s = max(self.clock_s, self._detector.clock_s)
            if alone and self._detector.clock_s > before_s:
                self._resume(before_s, self._detector.clock_s, found)
            for detected in found:
                self._take(detected)
            if done < len(chunk.time_s):
                self._apply_due(float(samples.time_s[done]), float(samples.time_s[done]))

    def _resume(self, before_s: float, now_s: float, found: list[Detected]) -> None:
        """Account for a hole that the detector cannot know of."""
        gap, silent, self._silent = self._trials.gap, self._silent, False
        if before_s == -math.inf:
            if self.open is not None and now_s - self.open.trial.start_s >= HOLE_S:
                self.open.trial.add_gap(Gap(self.open.trial.start_s, now_s, "no_data"))
        elif silent and gap and gap.cause == "no_data" and not found:
            self._trials.gap_end(gap._replace(offset_s=gap.onset_s), now_s)  # only a delay

    def _take(self, found: Detected) -> None:
        trials = self._trials
        if found.kind == "gap_start":
            trials.gap_start(found.onset_s, found.cause, found.known_s)
        elif found.kind == "gap_end":
            trials.gap_end(Gap(found.onset_s, found.offset_s, found.cause), found.known_s)
        elif self.settings.fixations == "detect":
            seen = _as_fixation(found)
            if found.kind == "fixation_start":
                trials.fixation_start(seen, self._at_first_sample(seen), found.known_s)
            elif found.kind == "fixation_end":
                trials.fixation_end(seen, found.known_s)
            else:
                trials.fixation_cancel(found.known_s)

    def _at_first_sample(self, seen: Fixation) -> bool:
        return self._detector is not None and seen.onset_s - self._first_s < self._slack_s / 2

    @property
    def _slack_s(self) -> float:
        return max(DOUBT_S, 2.5 * self._sample_s)

    def _push_fixation(self, seen: Fixation) -> None:
        trials, whole = self._trials, not math.isnan(seen.offset_s)
        if self._detector is not None and self.settings.fixations == "detect":
            return
        known_s = max(self.clock_s, seen.offset_s if whole else seen.onset_s)
        if not math.isfinite(seen.onset_s + seen.x + seen.y):
            trials.unlink(known_s)
            return
        seen = seen.shifted(*self.shift_px)
        if trials.under_way is not None and trials.under_way.onset_s != seen.onset_s:
            trials.fixation_cancel(known_s)
        if trials.under_way is None:
            self._first_s = min(self._first_s, seen.onset_s)
            if self._schedule.next_s <= seen.onset_s:
                self._apply_due(seen.onset_s, known_s)
            if seen.onset_s - self.clock_s > self.settings.max_blink_s + SACCADE_S:
                trials.unlink(known_s)
            trials.fixation_start(seen, self._at_first_sample(seen), known_s)
        trials.under_way, self.clock_s = seen, known_s
        if whole:
            if self._schedule.next_s < seen.offset_s:
                self._apply_due(math.nextafter(seen.offset_s, -math.inf), known_s)
            trials.fixation_end(seen, known_s)

    def _fall_silent(self, time_s: float) -> None:
        if self._detector is not None and self._detector.clock_s > -math.inf:
            if self._schedule.next_s <= (edge_s := min(self.clock_s + self._slack_s, time_s)):
                self._apply_due(edge_s, time_s)
            for found in self._detector.interrupt():
                self._take(found._replace(known_s=time_s))
            self._silent = True
            self._trials.gap_start(self._detector.clock_s, "no_data", time_s)
        self._apply_due(time_s, time_s)

    def _end_axis(self) -> None:
        while self._schedule.next_s < math.inf:
            self._apply_due(self._schedule.next_s, max(self._schedule.next_s, self.clock_s))
        if self.open is not None:
            # One sample's time past the last, so that the last lies inside the trial.
            last_s = self.clock_s + self._sample_s
            end_s = max(last_s, self.open.trial.start_s)
            self._close(self.open, end_s, end_s)
        for found in self._detector.interrupt() if self._detector else ():
            self._take(found)
        self._trials.fixation_cancel(self.clock_s)
        self._new_axis()

    @property
    def _sample_s(self) -> float:
        interval_s = self._detector.interval_s if self._detector else 0.0
        return interval_s if math.isfinite(interval_s) else 0.0

    def _apply_due(self, until_s: float, known_s: float) -> None:
        trials = self._trials
        while self._schedule.next_s <= until_s:
            marker, opened = self._schedule.pop(), self.open
            if isinstance(marker, TrialStart):
                self._start(marker, known_s)
            elif isinstance(marker, Mark):
                trials.mark(marker, known_s)
            elif isinstance(marker, Fault):
                self._fault(marker, known_s)
            elif isinstance(marker, Lags):
                trials.lags(marker, known_s)
            elif isinstance(marker, Screenshot):
                trials.screenshot(marker)
            elif opened is None:
                continue
            elif isinstance(marker, Recheck):
                self._recheck(opened, marker, known_s)
            elif marker.slot in opened.slots:
                self._change(opened, marker, known_s)

    def _change(self, opened: OpenTrial, marker: TrialEnd | ScreenChange, known_s: float) -> None:
        if not isinstance(marker, TrialEnd):
            opened.change(marker, known_s)
        elif len(opened.slots) > 1:
            opened.leave(marker.slot, marker.time_s, known_s)
            self._assess(opened.trial, marker.time_s)
        else:
            self._close(opened, marker.time_s, known_s)
            return
        self._rois_changed(opened, marker.time_s, known_s)

    def _recheck(self, opened: OpenTrial, reminder: Recheck, known_s: float) -> None:
        if reminder.of_rois:
            self._reminded = False
            self._rois_changed(opened, reminder.time_s, known_s)
        elif (held := self._held()) is not None:
            self._trials.admit(held, held.offset_s, known_s)

    def _rois_changed(self, opened: OpenTrial, time_s: float, known_s: float) -> None:
        if opened.events is None:
            return
        held = self._held() if opened.fixations.fixating else None
        at = held and (held.path[-1][1:] if held.path else (held.x, held.y))
        opened.events.rois_changed(time_s, at, known_s)
        if time_s < opened.trial.rois.changes_until_s and not self._reminded:
            self._reminded = True
            self._schedule.add(Recheck(time_s + ROIS_EVERY_S, of_rois=True))

    def _fault(self, fault: Fault, known_s: float) -> None:
        self._trials.fault(fault, known_s)
        if fault.lost_s > 0 and self._detector is None:
            self._trials.fixation_cancel(known_s)
            self._trials.gap_start(fault.time_s, "no_data", known_s)
            self._trials.gap_end(Gap(fault.time_s, fault.time_s + fault.lost_s, "no_data"), known_s)

    def _held(self) -> Fixation | None:
        """Return the fixation under way, with the time up to which it is known to last."""
        if self._detector is not None and self.settings.fixations == "detect":
            current = self._detector.current
            return None if current is None else _as_fixation(current)
        seen = self._trials.under_way
        return seen._replace(offset_s=math.inf) if seen and math.isnan(seen.offset_s) else seen

    def _landing(self, trial: Trial) -> Fixation | None:
        """Return the fixation that the trial's end cuts short, so that its saccade still counts."""
        detects = self.settings.fixations == "detect" and trial.fixations
        found = self._detector.landing if self._detector and detects else None
        return None if found is None else _as_fixation(found)

    def _start(self, marker: TrialStart, known_s: float) -> None:
        if marker.time_s == -math.inf:
            marker = replace(marker, time_s=min(self._first_s, self._schedule.next_s, known_s))
        if self.open is not None and self.open.trial.implied:
            self._close(self.open, max(marker.time_s, self.clock_s), known_s)
        if (opened := self.open) is not None:
            opened.join(marker, known_s)
        else:
            opened = self._open(marker, known_s)
        self._rois_changed(opened, marker.time_s, known_s)

    def _open(self, marker: TrialStart, known_s: float) -> OpenTrial:
        name = marker.trial or str(self._next_trial)
        trial = Trial(len(self.trials), name, marker, self.screen, self.settings)
        trial.drift = self._drifts[trial.key] if self._drifts else trial.drift
        self._next_trial += not trial.implied
        events = None if self._tables_only else RoiEvents(trial, self._trials.out)
        opened = OpenTrial(TrialFixations(trial, events), self._register)
        opened.join(marker, known_s)
        for check in self._checks:
            if check.time_s <= marker.time_s:
                trial.accuracy_deg = check.accuracy_deg
        self._totals_at_start = self._totals(marker.time_s)
        self._trials.start(opened, known_s)
        if self._trials.under_way is not None:
            # The eye may have left already; only the next samples can tell.
            self._schedule.add(Recheck(max(marker.time_s + self._slack_s, self.clock_s)))
        return opened

    def _register(self, viewing: Viewing) -> None:
        self.viewings.append(viewing)
        viewing.number = len(self.viewings)

    def _close(self, opened: OpenTrial, end_s: float, known_s: float) -> None:
        trials, trial, fixations = self._trials, opened.trial, opened.fixations
        end_s = max(end_s, trial.start_s)
        if (held := self._held() or self._landing(trial)) is not None:
            trials.admit(held, held.offset_s, known_s)
            if fixations.fixating:
                cut = end_s - held.offset_s <= self._slack_s
                fixations.end(held._replace(offset_s=end_s) if cut else held, cut, known_s)
        if trials.gap is not None:
            trial.add_gap(trials.gap)
        elif self._detector is not None and end_s - self.clock_s >= HOLE_S:
            trial.add_gap(Gap(self.clock_s, end_s, "no_data"))
        fixations.close(end_s, known_s)
        trial.close(end_s)
        for viewing in trial.stimuli:
            viewing.close()
        self._assess(trial, end_s)
        lasted_s = end_s - trial.start_s
        trials.tell("trial_end", end_s, known_s, duration_s=lasted_s, text=trial.image or None)
        trial.closed, trials.open = True, None

    def _totals(self, time_s: float) -> Totals:
        """Return the detector's counts, with the samples absent so far from a hole under way."""
        if self._detector is None:
            return Totals()
        totals = self._detector.totals
        return totals._replace(
            missing=totals.missing + self._absent(self._detector.clock_s, time_s)
        )

    def _absent(self, onset_s: float, offset_s: float) -> int:
        if not (self._sample_s > 0 and self._slack_s < offset_s - onset_s < math.inf):
            return 0
        return round((offset_s - onset_s) / self._sample_s) - 1

    def _assess(self, trial: Trial, until_s: float) -> None:
        totals = None
        if self._detector is not None:
            now, before = self._totals(until_s), self._totals_at_start
            totals = Totals._make(a - b for a, b in zip(now, before, strict=True))
            early = self._absent(trial.start_s, min(self._first_s, until_s))
            totals = totals._replace(missing=totals.missing + early)
        trial.assess(totals, until_s)


def _as_fixation(found: Detected) -> Fixation:
    return Fixation(
        found.onset_s, found.offset_s, found.x, found.y, found.pupil, found.pursuit, found.path
    )
