"""Gaze and fixations that Pupil Labs' Neon has mapped onto a surface or a reference image."""

from dataclasses import replace

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.coordinates import Axes, axes
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Stimulus
from gazegraph.inputs import Fault, Samples
from gazegraph.io.formats import overruled_coordinates
from gazegraph.io.options import ReadOptions
from gazegraph.io.recording import Recording
from gazegraph.io.tabular.rows import Labels, fixation_trial, fixations_of, sample_trials, spans
from gazegraph.io.tabular.table import Table
from gazegraph.io.timeline import ImageRecording, Trial, one_after_another
from gazegraph.trackers.lost import blanked

_ON_SURFACE = "fixation_detected_on_surface"
_IN_IMAGE = "fixation_detected_in_reference_image"
_IMAGE_GAZE = "gaze_position_in_reference_image"


def read(table: Table, options: ReadOptions) -> Recording:
    in_image = _IN_IMAGE in table or f"{_IMAGE_GAZE}_x_px" in table
    if table.first(_ON_SURFACE, _IN_IMAGE):
        trials = _fixation_trials(table, options)
    else:
        table = _in_order(table, "timestamp_ns")
        x, y = _positions(table, _IMAGE_GAZE if in_image else "gaze_position_on_surface", options)
        samples = Samples(table.seconds("timestamp_ns"), *blanked(x, y, Axes()))
        trials = sample_trials(_labels(table), samples, "timestamp_ns")
        if options.fixations == "tracker":
            trials = _with_fixations(table, trials, options)
    if in_image:
        # Every export calls its image alike, so the folder tells one from another.
        shown = Stimulus(f"{table.path.absolute().parent.name}/reference_image.jpeg")
    else:
        # The surface stands for the image, so that gaze beside it joins no ROI.
        size = options.screen.require_size_px()
        shown = Stimulus("", size, (0.0, 0.0, *size))
    trials = [trial._replace(start=replace(trial.start, stimulus=shown)) for trial in trials]
    kind, stated = (ImageRecording, "pixels") if in_image else (Recording, "normalized")
    recording = kind(str(table.path), one_after_another(trials))
    if in_image or "recording_id" in table:
        recording.notes += overruled_coordinates("an export of Pupil Cloud", stated, options)
    return recording


def _labels(table: Table) -> Labels:
    return Labels(table, "recording_id", "", "section_id")


def _in_order(table: Table, time: str) -> Table:
    """Undo any sorting. The clock never restarts, so only one order fits."""
    return table.take(np.lexsort((table.seconds(time), _labels(table).viewings())))


def _positions(table: Table, prefix: str, options: ReadOptions) -> tuple[Floats, Floats]:
    if f"{prefix}_x_normalized" not in table:
        detected = table.first(_IN_IMAGE, "gaze_detected_in_reference_image")
        x, y = (table.numbers(f"{prefix}_{axis}_px") for axis in "xy")
        return blanked(np.where(table.among(detected, "false"), np.nan, x), y, Axes())
    from_cloud = "recording_id" in table
    if not (from_cloud or options.coordinates):
        raise GazegraphError(
            f'"{table.path}" is from Neon Player, whose versions count a surface from different '
            "corners. Give --coordinates normalized or normalized-bottom-left."
        )
    mapping = axes("normalized" if from_cloud else str(options.coordinates), options.screen)
    return mapping.to_pixels(*(table.numbers(f"{prefix}_{axis}_normalized") for axis in "xy"))


def _fixation_trials(table: Table, options: ReadOptions) -> list[Trial]:
    table = _in_order(table, "start_timestamp_ns")
    labels = _labels(table)
    onset_s, offset_s = table.seconds("start_timestamp_ns"), table.seconds("end_timestamp_ns")
    reason = "which is not after its start. Export it again, since spreadsheets round such times."
    table.refuse_any(offset_s <= onset_s, "end_timestamp_ns", reason)
    x, y = _positions(table, "fixation", options)
    moved = table.among(table.first(_ON_SURFACE), "true")
    if moved.any():
        # A fixation's position is a mean, which badly mapped samples can drag off the surface.
        width, height = options.screen.require_size_px()
        moved &= (x < 0) | (x > width) | (y < 0) | (y > height)
        x[moved], y[moved] = np.clip(x[moved], 0, width), np.clip(y[moved], 0, height)
    fixations = fixations_of(onset_s, offset_s, x, y)
    trials = []
    for start, stop in spans(labels.changes()):
        own = fixations[start:stop]
        trial = fixation_trial(labels.start(start, own[0].onset_s), own)
        moved_s = onset_s[start:stop][moved[start:stop]].tolist()
        faults = [Fault(time_s, "moved_onto_surface") for time_s in moved_s]
        trials.append(trial._replace(markers=[*trial.markers, *faults]))
    return trials


def _with_fixations(table: Table, trials: list[Trial], options: ReadOptions) -> list[Trial]:
    name = table.path.name.replace("gaze_positions", "gaze").replace("gaze", "fixations")
    path = table.path.with_name(name)
    if path == table.path or not path.exists():
        raise GazegraphError(
            f'the fixations of "{table.path}" are not beside it. Put the export\'s fixations file '
            "there, or leave out --fixations tracker."
        )
    beside = Table.open(path, lambda keys: _ON_SURFACE in keys or _IN_IMAGE in keys)
    own = {
        (trial.start.observer, trial.start.trial): trial
        for trial in (_fixation_trials(beside, options) if len(beside) else ())
    }
    completed = []
    for trial in trials:
        if fixated := own.get((trial.start.observer, trial.start.trial)):
            markers = [*trial.markers, *fixated.markers]
            trial = trial._replace(fixations=fixated.fixations, markers=markers)
        completed.append(trial)
    return completed
