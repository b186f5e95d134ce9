"""The HDF5 files of PsychoPy's ioHub, from 2013 on."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tables

from gazegraph.coordinates import Axes, axes, coordinates_name
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen, Stimulus
from gazegraph.images.names import SUFFIXES
from gazegraph.inputs import Fixation, Input, Mark, Restart, Samples, TrialStart
from gazegraph.io import eyes, source
from gazegraph.io.messages import Text, marked_trials, within
from gazegraph.io.options import ReadOptions
from gazegraph.io.recording import Recording
from gazegraph.io.tabular.rows import fixations_of
from gazegraph.io.timeline import Trial, after_s, on_axes

Rows = Any
"""One of the file's tables, as a structured array."""

_SAMPLES = ("BinocularEyeSampleEvent", "GazepointSampleEvent", "MonocularEyeSampleEvent")
_OTHERS = ("FixationEndEvent", "MessageEvent", "LogEvent", "session_meta_data", "EXP_CV")
_EYES = {21: "left", 22: "right"}
_UNITS = {
    **dict.fromkeys(("pix", "pixel", "pixels"), "pixels-center"),
    **dict.fromkeys(("norm", "normalized"), "normalized-center"),
    "deg": "degrees",
}
_DISPLAYS = (
    re.compile(r"Registered Win: .*'size': \D*(\d+)\D+(\d+).*'units': '(\w+)'"),
    re.compile(r"Size \(pixels\): \D*(\d+)\D+(\d+).*CoordType: (\w+)"),
)
_NAMELESS = re.compile(r"\d*|S_\d{4}_.*")
"""Session codes that ioHub makes up, or that count a participant's sessions."""
_BUILDER_FILE = re.compile(r"\d\dh\d\d")


def read(path: Path, options: ReadOptions) -> Recording:
    with source.damage_reported(path, tables.HDF5ExtError, ValueError, SystemError):
        stored = _load(path)
    name = next((name for name in _SAMPLES if name in stored), None)
    if name is None:
        raise GazegraphError(
            f'"{path}" holds no eye samples from ioHub. Check that the tracker was recording, and '
            "that its events were saved."
        )
    sessions = np.unique(stored[name]["session_id"]).tolist()
    inputs: list[Input] = []
    screens = set()
    for session in sessions:
        own = {name: _of_session(rows, session) for name, rows in stored.items()}
        texts, log = (_texts(own.get(name)) for name in ("MessageEvent", "LogEvent"))
        screen, mapping = _display(path, [*log, *texts], options)
        screens.add(screen)
        samples = _samples(own[name], options.eye, mapping)
        code = "".join(_strings(own["session_meta_data"]["code"])[:1])
        # Builder's code is the session, which all participants share. Its file name holds theirs.
        if len(sessions) == 1 and (_NAMELESS.fullmatch(code) or _BUILDER_FILE.search(path.stem)):
            code = ""
        trials = [
            within(trial, float(samples.time_s[0]), after_s(samples.time_s))
            for trial in _trials(own, texts, options)
        ]
        trials = [
            trial._replace(start=replace(trial.start, observer=trial.start.observer or code))
            for trial in trials
        ]
        tracked = options.fixations == "tracker" and "FixationEndEvent" in own
        fixations = _fixations(own["FixationEndEvent"], options.eye, mapping) if tracked else []
        inputs += [Restart()] if inputs else []
        inputs += on_axes(trials, [Mark(*text) for text in texts], samples, fixations)
    if len(screens) > 1:
        raise GazegraphError(f'the sessions in "{path}" had different screens. Give --screen-px.')
    return Recording(str(path), inputs, screens.pop())


def _load(path: Path) -> dict[str, Rows]:
    with tables.open_file(str(path)) as file:
        found = {
            re.sub(r"_\d+$", "", table.name): table
            for table in file.walk_nodes("/", "Table")
            if table.name.startswith((*_SAMPLES, *_OTHERS)) and table.nrows
        }
        source.check_size(path, sum(table.size_in_memory for table in found.values()))
        stored = {name: table.read() for name, table in found.items()}
    return stored if "session_meta_data" in stored else {}


def _column(rows: Rows, name: str) -> str:
    return next((column for column in rows.dtype.names if column.lower() == name), "")


def _of_session(rows: Rows, session: int) -> Rows:
    if column := _column(rows, "session_id"):
        # What ioHub logs while it starts up may come before the first session.
        rows = rows[np.isin(rows[column], (0, session))]
    if "filter_id" in rows.dtype.names and len(rows):
        rows = rows[rows["filter_id"] == rows["filter_id"].min()]  # filters store copies
        rows = rows[np.argsort(rows["time"], kind="stable")]
    return rows


def _strings(column: Rows) -> list[str]:
    if column.dtype.kind != "S":
        return [str(value) for value in column]
    texts = source.decode(b"\0".join(text.partition(b"\0")[0] for text in column.tolist()))
    return texts.split("\0")[: len(column)]


def _texts(rows: Rows | None) -> list[Text]:
    return [] if rows is None else list(map(Text, rows["time"].tolist(), _strings(rows["text"])))


def _display(path: Path, texts: list[Text], options: ReadOptions) -> tuple[Screen, Axes]:
    """Return the screen, and how the window's units lie on it."""
    match = next((m for _, text in texts for form in _DISPLAYS if (m := form.search(text))), None)
    units = match[3] if match else options.coordinates and coordinates_name(options.coordinates)
    if not units:
        raise GazegraphError(
            f'"{path}" does not say in which units its window was. Give --screen-px WxH and '
            "--coordinates pixels (pix), normalized (norm), height or degrees (deg)."
        )
    if match and units not in (*_UNITS, "height"):
        raise GazegraphError(
            f'the window of "{path}" was in {units}, which cannot be turned into pixels here. '
            "Export its samples as a table in pixels."
        )
    # A Retina window logs its frame buffer, which has twice the pixels that gaze is given in.
    sized = match and not (units == "pix" and "'useRetina': T" in match.string)
    logged = Screen((int(match[1]), int(match[2]))) if match and sized else Screen()
    screen = options.screen.filled_from(logged)
    return screen, axes(_UNITS.get(units, units), screen)


def _samples(rows: Rows, eye: str, mapping: Axes) -> Samples:
    def columns(prefix: str, lost: Rows) -> Rows:
        names = (f"{prefix}gaze_x", f"{prefix}gaze_y", f"{prefix}pupil_measure1")
        return np.where(lost[:, None], np.nan, np.column_stack([rows[name] for name in names]))

    status = rows["status"]
    if "left_gaze_x" in rows.dtype.names:
        # The tens are the left eye's status and the ones the right's; from 2 on it is lost.
        found = {
            "left": columns("left_", status // 10 >= 2),
            "right": columns("right_", status % 10 >= 2),
        }
    else:
        found = {
            _EYES.get(code, "both"): columns("", (status != 0) | (rows["eye"] != code))
            for code in np.unique(rows["eye"]).tolist()
        }
    return eyes.gaze(rows["time"], found, eye, mapping)


def _fixations(rows: Rows, eye: str, mapping: Axes) -> list[Fixation]:
    found = {}
    for code in np.unique(rows["eye"]).tolist():
        names = ("time", "duration", "average_gaze_x", "average_gaze_y", "average_pupil_measure1")
        end_s, lasted_s, x, y, pupil = (rows[n][rows["eye"] == code].astype(float) for n in names)
        found[_EYES.get(code, "both")] = fixations_of(
            end_s - lasted_s, end_s, *mapping.to_pixels(x, y), np.where(pupil > 0, pupil, np.nan)
        )
    return eyes.fixations(found, eye)


def _trials(own: dict[str, Rows], texts: list[Text], options: ReadOptions) -> list[Trial]:
    """Go by the user's patterns, the conditions' times, or the messages of ioHub's examples."""
    conditions = own.get("EXP_CV")
    trials = marked_trials(texts, options)
    if conditions is not None and not trials:
        start, end = _column(conditions, "trial_start"), _column(conditions, "trial_end")
        times_s = zip(conditions[start].tolist(), conditions[end].tolist()) if start and end else ()  # noqa: B905
        trials = [Trial(TrialStart(float(start_s)), float(end_s)) for start_s, end_s in times_s]
    if not trials and any(text.upper().startswith("TRIAL_START") for _, text in texts):
        usual = replace(options, trial_start="(?i)^TRIAL_START", trial_end="(?i)^TRIAL_END")
        trials = marked_trials(texts, usual)
    if conditions is not None and len(conditions) == len(trials):
        trials = _with_conditions(trials, conditions)
    ran = [trial for trial in trials if trial.end_s > trial.start.time_s]
    return ran or [Trial(TrialStart(-math.inf), math.inf)]


def _with_conditions(trials: list[Trial], conditions: Rows) -> list[Trial]:
    columns = {
        name: _strings(conditions[name])
        for name in conditions.dtype.names
        if name.lower() not in ("experiment_id", "session_id", "trial_start", "trial_end")
    }
    images = [
        texts
        for texts in columns.values()
        if all(Path(text).suffix.lower() in SUFFIXES for text in texts)
    ]
    described = []
    for at, (start, end_s, *_) in enumerate(trials):
        variables = {name: texts[at] for name, texts in columns.items()} | start.variables
        named = start.stimulus.image or len(images) != 1
        stimulus = start.stimulus if named else Stimulus(images[0][at])
        described.append(Trial(replace(start, stimulus=stimulus, variables=variables), end_s))
    return described
