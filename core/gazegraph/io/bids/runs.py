"""A recording cut into the runs of BIDS: one observer on one time axis in each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

import numpy as np

from gazegraph.geometry import Size
from gazegraph.inputs import (
    Fixation,
    GazeCheck,
    Restart,
    Samples,
    Screenshot,
    StimulusOn,
    Timed,
    TrialEnd,
    TrialStart,
)
from gazegraph.io.recording import Recording
from gazegraph.io.regions import RoiFile
from gazegraph.io.timeline import Trial, after_s
from gazegraph.pipeline.schedule import Recheck, Schedule


@dataclass
class Run:
    observer: str
    parts: list[Samples]
    """The samples between the tracker's pauses."""
    trials: list[Trial] = field(default_factory=list)
    fixations: list[Fixation] = field(default_factory=list)
    markers: list[Timed | GazeCheck] = field(default_factory=list)


def runs_of(recording: Recording) -> list[Run]:
    """Return the runs. Corrections for drift are applied to their gaze."""
    runs: list[Run] = []
    for run in _axes(recording):
        for piece in _by_observer(run, recording.observer):
            last = runs[-1] if runs else None
            if (
                last is not None
                and last.observer == piece.observer
                and max(last.parts[-1].time_s[-1], *(trial.end_s for trial in last.trials[-50:]))
                <= min(piece.parts[0].time_s[0], piece.trials[0].start.time_s)
            ):
                last.parts += piece.parts
                last.trials += piece.trials
                last.fixations += piece.fixations
                last.markers += piece.markers
            else:
                runs.append(piece)
    return runs


def _axes(recording: Recording) -> Iterator[Run]:
    run, schedule, (right, down) = Run("", []), Schedule(), (0.0, 0.0)
    for item in recording.by_time():
        if isinstance(item, Samples):
            run.parts.append(item._replace(x=item.x + right, y=item.y + down))
        elif isinstance(item, Fixation):
            if not math.isnan(item.offset_s):
                run.fixations.append(item._replace(x=item.x + right, y=item.y + down))
        elif isinstance(item, GazeCheck):
            right, down = item.shift_px
            run.markers.append(replace(item, shift_px=(0.0, 0.0)))
        elif isinstance(item, Timed):
            schedule.add(item)
        elif isinstance(item, Restart):
            if any(len(part.time_s) for part in run.parts):
                yield _finished(run, schedule)
            run, schedule = Run("", []), Schedule()


def _finished(run: Run, schedule: Schedule) -> Run:
    """Pair the markers as the pipeline does, and drop the samples that it drops."""
    samples = Samples.joined(run.parts)
    reached_s = np.fmax.accumulate(np.concatenate([[-math.inf], samples.time_s[:-1]]))
    run.parts = [samples.take(samples.time_s >= reached_s)]
    time_s = run.parts[0].time_s
    open_at: dict[str, int] = {}
    while schedule.next_s < math.inf:
        marker = schedule.pop()
        if isinstance(marker, TrialStart):
            open_at[marker.slot] = len(run.trials)
            start = (
                marker if marker.time_s > -math.inf else replace(marker, time_s=float(time_s[0]))
            )
            run.trials.append(Trial(start, max(after_s(time_s), start.time_s)))
        elif isinstance(marker, TrialEnd):
            at = open_at.pop(marker.slot)
            run.trials[at] = run.trials[at]._replace(end_s=marker.time_s)
        elif not isinstance(marker, Recheck | Screenshot):
            run.markers.append(marker)
    return run


def _by_observer(run: Run, fallback: str) -> Iterator[Run]:
    groups = [
        (observer, list(trials))
        for observer, trials in groupby(run.trials, lambda t: t.start.observer or fallback)
    ]
    edges_s = [-math.inf, *(trials[0].start.time_s for _, trials in groups[1:]), math.inf]
    for (observer, trials), (first_s, end_s) in zip(groups, pairwise(edges_s), strict=False):
        samples = run.parts[0].part(*np.searchsorted(run.parts[0].time_s, [first_s, end_s]))
        if len(samples.time_s):
            fixations = [seen for seen in run.fixations if first_s <= seen.onset_s < end_s]
            markers = [marker for marker in run.markers if first_s <= marker.time_s < end_s]
            yield Run(observer, [samples], trials, fixations, markers)


def add_rois(run: Run, rois: RoiFile, screen_px: Size | None, first_trial: int) -> None:
    """Put a file's ROIs into the run's markers. Trials with no name count from `first_trial`."""
    for at, trial in enumerate(run.trials):
        start = trial.start
        named = replace(start, observer=run.observer, trial=start.trial or str(first_trial + at))
        run.trials[at] = trial._replace(
            start=replace(start, tracks=rois.added_to(named, screen_px).tracks)
        )
        for place, on in enumerate(run.markers):
            if not (isinstance(on, StimulusOn) and on.stimulus.is_picture):
                continue
            if start.time_s <= on.time_s < trial.end_s:
                tracks = rois.on(on.stimulus, named.facts | on.variables, screen_px)
                run.markers[place] = replace(on, tracks=on.tracks + tracks)
