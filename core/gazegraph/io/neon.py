"""Gaze and fixations that Pupil Labs' Neon has mapped onto a surface."""

from dataclasses import replace

from gazegraph.arrays import Floats
from gazegraph.coordinates import axes
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Stimulus
from gazegraph.inputs import Samples
from gazegraph.io import formats
from gazegraph.io.options import ReadOptions
from gazegraph.io.rows import Labels, fixation_trial, fixations_of, sample_trials, spans
from gazegraph.io.table import Table
from gazegraph.io.timeline import Trial, one_after_another
from gazegraph.recording import Recording

_ON_SURFACE = "fixation_detected_on_surface"


def read(table: Table, options: ReadOptions) -> Recording:
    if _ON_SURFACE in table:
        trials = _fixation_trials(table, options)
    else:
        x, y = _positions(table, "gaze_position_on_surface", options)
        samples = Samples(table.seconds("timestamp_ns"), x, y)
        trials = sample_trials(_labels(table), samples, "timestamp_ns")
        if options.fixations == "tracker":
            trials = _with_fixations(table, trials, options)
    # The surface stands for the image, so that gaze beside it joins no ROI.
    size = options.screen.require_size_px()
    surface = Stimulus("", size, (0.0, 0.0, *size))
    trials = [trial._replace(start=replace(trial.start, stimulus=surface)) for trial in trials]
    return Recording(str(table.path), one_after_another(trials))


def _labels(table: Table) -> Labels:
    return Labels(table, "recording_id", "", "section_id")


def _positions(table: Table, prefix: str, options: ReadOptions) -> tuple[Floats, Floats]:
    from_cloud = "recording_id" in table
    if not (from_cloud or options.coordinates):
        raise GazegraphError(
            f'"{table.path}" is from Neon Player, whose versions count a surface from different '
            "corners. Give --coordinates normalized or normalized-bottom-left."
        )
    mapping = axes("normalized" if from_cloud else str(options.coordinates), options.screen)
    return mapping.to_pixels(*(table.numbers(f"{prefix}_{axis}_normalized") for axis in "xy"))


def _fixation_trials(table: Table, options: ReadOptions) -> list[Trial]:
    labels = _labels(table)
    onset_s, offset_s = table.seconds("start_timestamp_ns"), table.seconds("end_timestamp_ns")
    reason = "which is not after its start. Export it again, since spreadsheets round such times."
    table.refuse_any(offset_s <= onset_s, "end_timestamp_ns", reason)
    fixations = fixations_of(onset_s, offset_s, *_positions(table, "fixation", options))
    return [
        fixation_trial(labels.start(start, min(onset_s[start:stop])), sorted(fixations[start:stop]))
        for start, stop in spans(labels.changes())
    ]


def _with_fixations(table: Table, trials: list[Trial], options: ReadOptions) -> list[Trial]:
    path = table.path.with_name(formats.neon_fixations_name(table.path.name))
    if path == table.path or not path.exists():
        raise GazegraphError(
            f'the fixations of "{table.path}" are not beside it. Put the export\'s fixations file '
            "there, or leave out --fixations tracker."
        )
    beside = Table.open(path, lambda keys: _ON_SURFACE in keys)
    own = {
        (trial.start.observer, trial.start.trial): trial.fixations
        for trial in (_fixation_trials(beside, options) if len(beside) else ())
    }
    return [t._replace(fixations=own.get((t.start.observer, t.start.trial), ())) for t in trials]
