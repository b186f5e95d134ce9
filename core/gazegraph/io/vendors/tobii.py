"""The data export of Tobii Pro Lab, for screen-based trackers."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from gazegraph._utils.arrays import Floats, Ints
from gazegraph.clocks.strays import JITTER_S
from gazegraph.coordinates import Axes
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen, Stimulus
from gazegraph.inputs import Fixation, Input, Restart, Samples, TrialStart
from gazegraph.io import eyes, timeline
from gazegraph.io.options import ReadOptions
from gazegraph.io.recording import Recording
from gazegraph.io.tabular.columns import chosen_labels, unused_columns
from gazegraph.io.tabular.plain import check_rate
from gazegraph.io.tabular.rows import Labels, fixations_of, sample_trials, spans
from gazegraph.io.tabular.table import Table
from gazegraph.io.timeline import Trial, interval_s, on_axes
from gazegraph.trackers.lost import blanked

_UNIT = re.compile(r"_(?:(?:a?dacs|adcs|rcs)_?)?px$|(diameter_[a-z]+|duration)_m[ms]$")
_CALIBRATION = "Eyetracker Calibration"
_MEDIA = (
    *("presented_media_position_x", "presented_media_position_y"),
    *("presented_media_width", "presented_media_height"),
    *("original_media_width", "original_media_height"),
)


def read(table: Table, options: ReadOptions) -> Recording:
    # Versions, and a setting of the export, differ in whether they name these units.
    bare = [_UNIT.sub(r"\1", re.sub(r"_mcs_(px|norm)$", r"_mcs\1", k)) for k in table.keys]
    table = replace(table, keys=bare)
    if "gaze_point_3d_x" in " ".join(bare):
        raise GazegraphError(
            f'"{table.path}" gives gaze in the scene camera of glasses, not on a screen. Export '
            "gaze mapped to a snapshot, and name its columns with --columns."
        )
    starts = [text.endswith("StimulusStart") for text in table.texts(table.first("event"))]
    is_gaze = table.among(table.first("sensor"), "eye tracker")
    if "sensor" not in table:
        is_gaze = table.among(table.first("event"), "")
    showing = np.cumsum(starts)[is_gaze]
    table = table.where(is_gaze)
    if not len(table):
        raise GazegraphError(f'"{table.path}" has no rows from the eye tracker. Export it again.')
    inputs: list[Input] = []
    notes = unused_columns(table, options.columns)
    for start, stop in spans(Labels(table, "participant_name", "", "recording_name").changes()):
        own = table.part(start, stop)
        inputs += [Restart()] if inputs else []
        inputs += _recording(own, showing[start:stop], options)
        if _is_only_a_calibration(own):
            name = own.labels(own.first("recording_name", "participant_name"))[1][0]
            notes.append(
                f'the recording "{name}" in "{table.path}" holds only a '
                "calibration, so its trial shows no stimulus."
            )
    return Recording(str(table.path), inputs, _screen(table, options), notes=notes)


def _is_only_a_calibration(table: Table) -> bool:
    column = table.first("presented_stimulus_name", "presented_media_name")
    return set(table.labels(column)[1]) - {""} == {_CALIBRATION}


def _screen(table: Table, options: ReadOptions) -> Screen:
    columns = ("recording_resolution_width", "recording_resolution_height")
    if options.screen.size_px or not all(column in table for column in columns):
        return Screen()
    width, height = (table.numbers(column, required=True) for column in columns)
    reason = "though the rows above had another screen. Export those recordings apart."
    table.refuse_any((width != width[0]) | (height != height[0]), columns[0], reason)
    return Screen((round(width[0]), round(height[0])))


def _recording(table: Table, showing: Ints, options: ReadOptions) -> list[Input]:
    time = table.timed("recording_timestamp") or "recording_timestamp"
    if time == "recording_timestamp":
        # It is in ms or in µs, and at 30 to 1,200 samples a second their steps are far apart.
        ticks = table.numbers(time, required=True)
        time_s = ticks / (1e6 if interval_s(ticks) > 200 else 1e3)
    else:
        time_s = table.seconds(time)
    image = table.first("presented_media_name", "presented_stimulus_name")
    named = chosen_labels(table, options.columns, "participant_name", image, "")
    labels = Labels(table, *named, "presented_stimulus_name")
    labels.codes.append(showing)
    runs = sample_trials(labels, _samples(table, time_s, options.eye), time)
    check_rate(table, time, runs)
    samples = Samples.joined([run.samples for run in runs if run.samples])
    stimulus = table.first("presented_stimulus_name", image)
    codes, stimuli = table.labels(stimulus)
    showings: list[tuple[tuple[object, ...], TrialStart, list[tuple[Stimulus, float, float]]]] = []
    nexts_s = [*(run.start.time_s for run in runs[1:]), runs[-1].end_s]
    for run, next_s, (row, _) in zip(runs, nexts_s, spans(labels.changes()), strict=True):
        name, start = run.start.stimulus.image or stimuli[codes[row]], run.start
        which = showing[row], codes[row], start.observer, start.trial
        if not showings or showings[-1][0] != which:
            showings.append((which, start, []))
        if name and _CALIBRATION not in (name, stimuli[codes[row]]):
            for medium in _media_shown(table.part(row, row + 1), name):
                _add(showings[-1][2], medium, start.time_s, min(run.end_s, next_s))
    trials = [timeline.showing(start, shown) for _, start, shown in showings if shown]
    tracked = options.fixations == "tracker" and "eye_movement_type" in table
    fixations = _fixations(table, time_s) if tracked else []
    faults = [fault for run in runs for fault in run.markers]
    return on_axes(trials or [Trial(runs[0].start, runs[-1].end_s)], faults, samples, fixations)


def _media(table: Table) -> Floats:
    unknown = np.full(len(table), np.nan)
    return np.column_stack([table.numbers(c) if c in table else unknown for c in _MEDIA])


def _has_point(table: Table, point: str) -> bool:
    return bool(table.first(*(f"{point}_x{unit}" for unit in ("", "_mcspx", "_mcsnorm"))))


def _point(table: Table, point: str) -> Floats:
    """Return the columns x and y in screen pixels, also where they are counted on the medium."""
    unit = table.first(f"{point}_x", f"{point}_x_mcspx", f"{point}_x_mcsnorm")[len(point) + 2 :]
    x, y = (table.numbers(f"{point}_{axis}{unit}") for axis in "xy")
    given = np.column_stack(blanked(x, y, Axes()))
    if not unit:
        return given
    corner, shown, own = np.hsplit(_media(table), 3)
    if unit == "_mcspx":
        scale = shown / np.where(own > 0, own, np.nan)
        return np.asarray(np.nan_to_num(corner) + given * np.nan_to_num(scale, nan=1))
    if np.isnan(corner + shown).all():
        raise GazegraphError(
            f'"{table.path}" gives gaze as shares of the medium, but not its place. Export it '
            "again with the gaze points in DACS pixels."
        )
    return np.asarray(corner + given * shown)


def _add(
    shown: list[tuple[Stimulus, float, float]], medium: Stimulus, onset_s: float, offset_s: float
) -> None:
    """Add a stretch of a medium's time, which goes on if only the others beside it changed."""
    for at, (other, first_s, last_s) in enumerate(shown):
        if other == medium and onset_s - last_s < JITTER_S:
            shown[at] = medium, first_s, offset_s
            return
    shown.append((medium, onset_s, offset_s))


def _media_shown(row: Table, names: str) -> list[Stimulus]:
    """Return the media of one row. Where there are several, each of its cells is a list."""
    cells = [re.split(r"\s*;\s*", row.texts(row.first(column))[0]) for column in _MEDIA]
    if (count := max(map(len, cells))) > 1:
        if any(len(own) != count for own in (names.split(";"), *cells) if own != [""]):
            row.refuse(0, _MEDIA[list(map(len, cells)).index(count)], "but not as many media.")
        columns = [pa.chunked_array([own * (count // len(own))]) for own in cells]
        row = Table(row.path, list(_MEDIA), list(_MEDIA), columns, row.rows.repeat(count))
    media = _media(row)
    for column, sides in zip(_MEDIA[2:], media.T[2:], strict=True):
        reason = "which is no size in pixels. Save the numbers with no thousands separator."
        row.refuse_any((sides < 10) & (sides % 1 > 0), column, reason)
    return list(map(_stimulus, map(str.strip, names.split(";")) if count > 1 else [names], media))


def _stimulus(name: str, media: Floats) -> Stimulus:
    left, top, width, height, own_width, own_height = media.tolist()
    if not (np.isfinite(media[:4]).all() and min(width, height) > 0):
        return Stimulus(name)
    size = (round(own_width), round(own_height)) if own_width > 0 and own_height > 0 else None
    return Stimulus(name, size, (left, top, width, height))


def _samples(table: Table, time_s: Floats, eye: str) -> Samples:
    sides = ("left", "right")
    apart = all(_has_point(table, f"gaze_point_{side}") for side in sides)
    if not apart and eye != "both":
        eyes.chosen(["both"], eye)
    found = {}
    for side in sides:
        point = _point(table, f"gaze_point_{side}" if apart else "gaze_point")
        pupil = f"pupil_diameter_{side}"
        size = table.numbers(pupil) if pupil in table else time_s * np.nan
        found[side] = np.column_stack([point, size])
        found[side][table.among(table.first(f"validity_{side}"), "invalid")] = np.nan
    return eyes.gaze(time_s, found, eye, Axes())


def _fixations(table: Table, time_s: Floats) -> list[Fixation]:
    """Return the fixations, each of which is repeated on the rows of all its samples."""
    numbered = np.where(
        table.among("eye_movement_type", "fixation"), table.numbers("eye_movement_type_index"), -1
    )
    rows = np.flatnonzero((np.diff(numbered, prepend=-1) != 0) & (numbered >= 0))
    duration = table.first("gaze_event_duration") or "eye_movement_event_duration"
    duration_ms, (x, y) = table.numbers(duration)[rows], _point(table, "fixation_point")[rows].T
    found = fixations_of(time_s[rows], time_s[rows] + duration_ms / 1000, x, y)
    return eyes.fixations({"both": [f for f in found if np.isfinite(f[:4]).all()]}, "both")
