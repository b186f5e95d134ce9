"""From files to a study: each recording through the pipeline, then the observers pooled."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow

from gazegraph._utils.collector import collecting_rarely
from gazegraph._utils.progress import Progress, no_progress
from gazegraph.errors import GazegraphError
from gazegraph.inputs import Fixation, GazeCheck, Restart
from gazegraph.io import find_inputs, read
from gazegraph.io.finding import telling_folders
from gazegraph.io.options import ReadOptions
from gazegraph.io.recording import Recording
from gazegraph.io.regions import RoiFile, read_regions
from gazegraph.io.source import stem
from gazegraph.measures.gaze_time import measure_saccades, quality_between
from gazegraph.pipeline.pipeline import Pipeline
from gazegraph.pipeline.trial import Drift, Trial
from gazegraph.settings import Settings
from gazegraph.stats.design import DesignError
from gazegraph.study.checks import duplicate_file_notes, image_notes
from gazegraph.study.cutting import period_notes
from gazegraph.study.drift import drift_notes, drifts
from gazegraph.study.exclusion import count_outside_as_lost, exclude
from gazegraph.study.factors import factor_levels, is_roi_factor
from gazegraph.study.naming import in_order, name_images, shared_trial_names
from gazegraph.study.options import AnalysisOptions
from gazegraph.study.periods import Span
from gazegraph.study.pooling import pool_scenes, pooling_notes
from gazegraph.study.roi_file import take_back_rois
from gazegraph.study.samples import NO_SAMPLES, RecordedSamples, SampleReader
from gazegraph.study.study import Study


def settings_for(recording: Recording, options: ReadOptions, changes: dict[str, Any]) -> Settings:
    """Return the recording's own settings, or the defaults, with the user's changes."""
    return replace(recording.settings or Settings(fixations=options.fixations), **changes)


def trials_of(
    recording: Recording, settings: Settings, shifts: Sequence[Drift] = (), *, use_up: bool = False
) -> list[Trial]:
    """Return a recording's trials as their timestamps have them.

    `use_up` takes its ready-made fixations away, so that the trials can reuse their memory.
    """
    inputs = deque(recording.by_time())
    if use_up:
        recording.inputs = [item for item in recording.inputs if not isinstance(item, Fixation)]
    first_trial = recording.first_trial or 1
    pipeline = Pipeline(
        recording.screen, settings, tables_only=True, first_trial=first_trial, drifts=shifts
    )
    name, axis, done = Path(recording.source).name, 0, 0
    while inputs:
        pipeline.push(item := inputs.popleft())
        if isinstance(item, Restart):
            for trial in pipeline.trials[done:]:
                trial.observer = trial.observer or recording.observer
                trial.source, trial.path, trial.axis = name, recording.source, axis
                trial.origin_s = 0.0 if recording.trial_clock else trial.start_s
                trial.named |= recording.first_trial is not None
            axis, done = axis + 1, len(pipeline.trials)
    for viewing in pipeline.viewings if settings != recording.settings else ():
        viewing.verdict = None  # the live verdict was about other ROIs
    return pipeline.trials


def _measured_trials(
    recording: Recording, settings: Settings, analysis: AnalysisOptions
) -> tuple[list[Trial], RecordedSamples | None]:
    """Return the trials with all that needs their recording, and its samples for the ROIs."""
    shifts = drifts(recording, trials_of(recording, settings), analysis) if analysis.drift else []
    trials = trials_of(recording, settings, shifts, use_up=True)
    for column, places in recording.varying.items():
        for place in places:
            trials[place].varying += (column,)
    recorded = RecordedSamples(recording) if any(t.quality.samples for t in trials) else None
    for trial in trials:
        samples = recorded.of(trial) if recorded else NO_SAMPLES
        measure_saccades(trial, samples)
        for period in analysis.periods:
            if isinstance(span := period.of(trial), Span):
                quality = quality_between(trial, samples, span.start_s, span.end_s)
                trial.period_quality[period.name] = quality
    return trials, recorded if analysis.measures_shares or analysis.pupil else None


class _Result(NamedTuple):
    trials: list[Trial]
    described: dict[str, Any]
    notes: list[str]
    samples: RecordedSamples | None


def _process(
    path: Path, options: ReadOptions, changes: dict[str, Any], analysis: AnalysisOptions
) -> _Result | str:
    """Return one file's trials, or why there are none."""
    try:
        with collecting_rarely():
            recording = read(path, options)
            pyarrow.default_memory_pool().release_unused()  # it keeps a table's size, and more
            settings = settings_for(recording, options, changes)
            trials, samples = _measured_trials(recording, settings, analysis)
        if not trials:
            raise GazegraphError("it holds no gaze. Check that the tracker was sending.")
    except GazegraphError as error:
        return error.about(path)
    except Exception as error:  # one damaged file must not cost the user the others
        return f'"{path}" cannot be read ({type(error).__name__}: {error}). It may be damaged.'
    described: dict[str, Any] = {"screen": asdict(recording.screen), "settings": asdict(settings)}
    checks = (item for item in recording.inputs if isinstance(item, GazeCheck))
    if shifts := sum(any(check.shift_px) for check in checks):
        described["drift_corrections"] = shifts
    return _Result(trials, described, recording.notes, samples)


def load_study(
    inputs: Sequence[Path],
    read: ReadOptions,
    changes: dict[str, Any],
    jobs: int = 1,
    progress: Progress = no_progress,
    conditions: Path | None = None,
    analysis: AnalysisOptions | None = None,
) -> Study:
    """Read every input. Bad files go to `Study.failures`, unless none is good."""
    Settings(**changes)
    analysis = analysis or AnalysisOptions()
    if not inputs:
        raise GazegraphError("there is no input. Name recordings, tables or folders.")
    if jobs == 0:
        raise GazegraphError("--jobs is 0. Give 1 or more, or -1 for one on each core.")
    rois = read_regions(read.rois, read.images) if read.rois else None
    notes: list[str] = []
    paths = find_inputs(inputs, read.columns, notes)
    if jobs == 1:
        outcomes: Iterable[_Result | str] = (
            _process(path, read, changes, analysis) for path in paths
        )
    else:
        from joblib import Parallel, delayed

        # joblib fails on a temporary folder whose name is not ASCII, as a Windows user's may be.
        spread = Parallel(jobs, return_as="generator", max_nbytes=None, temp_folder=os.devnull)
        outcomes = spread(delayed(_process)(path, read, changes, analysis) for path in paths)
    reader = SampleReader(read)
    outcomes = _lightened(outcomes, reader)
    results = dict(zip(map(str, paths), progress(outcomes, "Reading", len(paths)), strict=True))
    good = {path: result for path, result in results.items() if isinstance(result, _Result)}
    failures = {path: result for path, result in results.items() if isinstance(result, str)}
    if not good:
        raise GazegraphError("\n".join(failures.values()))
    _name_by_folder(good)
    with collecting_rarely():
        trials = in_order([trial for result in good.values() for trial in result.trials])
        viewings = [viewing for trial in trials for viewing in trial.viewings]
        renamed = [*name_images(viewings, read.images), *shared_trial_names(trials)]
    options = {f.name: getattr(read, f.name) for f in fields(read)}
    options |= {"screen": asdict(read.screen), "images": read.images and read.images.root}
    described = {path: result.described for path, result in good.items()}
    notes += dict.fromkeys(note for result in good.values() for note in result.notes)
    run = {"inputs": list(inputs), **changes}
    study = Study(trials, {}, described, options, failures, notes, read.images, analysis, read, run)
    study.reader = reader
    if conditions is not None:
        study.join_conditions(conditions)
    study.notes += take_back_rois(trials)
    _screen(study, rois)
    with collecting_rarely():
        study.scenes = pool_scenes([v for v in viewings if not v.trial.excluded], read.images)
    study.notes += [*image_notes(study.scenes, read.images), *duplicate_file_notes(trials)]
    study.notes += renamed
    study.notes += pooling_notes(study.scenes)
    return study.applying(rois) if rois or any(trial.rois for trial in trials) else study


def _screen(study: Study, rois: RoiFile | None) -> None:
    """Hold the options against the trials, and exclude those that are to be left out."""
    trials, analysis = study.all_trials, study.analysis
    for factor in analysis.compare:  # a mistyped name should not wait for the pooling
        with suppress(DesignError):
            _ = is_roi_factor(trials, factor) or factor_levels(trials, factor)
    study.notes += drift_notes(trials, analysis)
    study.notes += [note for period in analysis.periods for note in period_notes(trials, period)]
    if (analysis.period or analysis.bin_ms) and not all(t.onsets_known for t in trials):
        study.notes.append(
            "the input has no onsets, so periods and time courses go by sums of durations, and "
            "run early by the saccades between them."
        )
    if analysis.outside_as_lost:
        count_outside_as_lost(trials, study.applying(rois).all_trials, study.read, analysis)
    if analysis.excludes:
        study.notes += exclude(trials, analysis)


def _lightened(outcomes: Iterable[_Result | str], reader: SampleReader) -> Iterator[_Result | str]:
    """Keep one copy of a screen that many trials show, and no samples in memory."""
    known: dict[bytes, bytes] = {}
    for outcome in outcomes:
        for trial in outcome.trials if isinstance(outcome, _Result) else ():
            if shot := trial.screenshot:
                trial.screenshot = replace(shot, jpeg=known.setdefault(shot.jpeg, shot.jpeg))
        if isinstance(outcome, _Result) and outcome.samples:
            reader.set_aside(outcome.trials[0].path, outcome.samples)
            outcome = outcome._replace(samples=None)
        yield outcome


def _name_by_folder(results: dict[str, _Result]) -> None:
    """Tell s01/gaze.csv from s02/gaze.csv, whose names alone would make them one observer."""
    for path, folder in telling_folders(list(map(Path, results))).items():
        for trial in results[str(path)].trials if folder else ():
            trial.source = folder + trial.source
            if trial.observer == stem(path):
                trial.observer = folder + trial.observer
