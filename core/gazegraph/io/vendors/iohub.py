"""The HDF5 files of PsychoPy's ioHub, from 2013 on."""

import math
import re
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

from gazegraph._utils.wording import counted
from gazegraph.coordinates import Axes, axes, coordinates_name
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen, Stimulus
from gazegraph.images.names import MEDIA_SUFFIXES
from gazegraph.inputs import Fixation, Input, Mark, Restart, TrialStart
from gazegraph.io import eyes, source
from gazegraph.io.formats import overruled_coordinates
from gazegraph.io.messages import Text, marked_trials, within
from gazegraph.io.options import ReadOptions
from gazegraph.io.recording import Recording
from gazegraph.io.tabular.rows import fixations_of
from gazegraph.io.timeline import Trial, after_s, on_axes
from gazegraph.io.vendors.iohub_samples import EYES, TABLES, Rows, samples
from gazegraph.trackers.lost import in_pixels

_OTHERS = ("FixationEndEvent", "MessageEvent", "LogEvent", "session_meta_data", "EXP_CV")
_UNITS = {
    **dict.fromkeys(("pix", "pixel", "pixels"), "pixels-center"),
    **dict.fromkeys(("norm", "normalized"), "normalized-center"),
    "deg": "degrees",
}
_DISPLAYS = (
    re.compile(r"Registered Win: .*'size': \D*(\d+)\D+(\d+).*'units': '(\w+)'"),
    re.compile(r"Size \(pixels\): \D*(\d+)\D+(\d+).*CoordType: (\w+)"),
)
_OFF_THE_CORNER = re.compile(r"'pos': [^\[]*\[[^\]]*[1-9]")
_NAMELESS = re.compile(r"\d*|S_\d{4}_.*")
"""Session codes that ioHub makes up, or that count a participant's sessions."""
_BUILDER_FILE = re.compile(r"\d\dh\d\d")


def read(path: Path, options: ReadOptions) -> Recording:
    with source.damage_reported(path, ValueError, KeyError, RuntimeError, TypeError):
        stored = _load(path)
    names = [name for name in TABLES if name in stored]
    if not names:
        raise GazegraphError(
            f'"{path}" holds no eye samples from ioHub. Check that the tracker was recording, and '
            "that its events were saved."
        )
    sessions = np.unique(np.hstack([stored[name]["session_id"] for name in names])).tolist()
    inputs: list[Input] = []
    screens = set()
    notes: list[str] = []
    for session in sessions:
        own = {name: _of_session(rows, session) for name, rows in stored.items()}
        texts, log = (_texts(own.get(name)) for name in ("MessageEvent", "LogEvent"))
        screen, mapping = _display(path, [*log, *texts], options, notes)
        screens.add(screen)
        gaze, faults = samples([own[name] for name in names], options.eye, mapping)
        code = "".join(_strings(own["session_meta_data"]["code"])[:1])
        # Builder's code is the session, which all participants share. Its file name holds theirs.
        if len(sessions) == 1 and (_NAMELESS.fullmatch(code) or _BUILDER_FILE.search(path.stem)):
            code = ""
        trials = [
            within(trial, float(gaze.time_s[0]), after_s(gaze.time_s))
            for trial in _trials(path, own, texts, options, notes)
        ]
        trials = [
            trial._replace(start=replace(trial.start, observer=trial.start.observer or code))
            for trial in trials
        ]
        tracked = options.fixations == "tracker" and "FixationEndEvent" in own
        fixations = _fixations(own["FixationEndEvent"], options.eye, mapping) if tracked else []
        inputs += [Restart()] if inputs else []
        inputs += on_axes(trials, [*faults, *(Mark(*text) for text in texts)], gaze, fixations)
    if len(screens) > 1:
        raise GazegraphError(f'the sessions in "{path}" had different screens. Give --screen-px.')
    return Recording(str(path), inputs, screens.pop(), notes=notes)


def _load(path: Path) -> dict[str, Rows]:
    """Return the tables. PyTables would unpickle their attributes, and so run the file's code."""
    found = {}

    def note(name: str, node: h5py.HLObject) -> None:
        name = re.sub(r"_\d+$", "", name.rpartition("/")[2])
        is_table = isinstance(node, h5py.Dataset) and node.dtype.names and node.size
        # A table may point into other files of this computer, which ioHub's never do.
        if is_table and name in (*TABLES, *_OTHERS) and not (node.external or node.is_virtual):
            found[name] = node

    with h5py.File(path, "r") as file:
        file.visititems(note)
        source.check_size(path, sum(table.nbytes for table in found.values()))
        stored = {name: table[:] for name, table in found.items()}
    return stored if "session_meta_data" in stored else {}


def _column(rows: Rows, name: str) -> str:
    return next((column for column in rows.dtype.names if column.lower() == name), "")


def _of_session(rows: Rows, session: int) -> Rows:
    if column := _column(rows, "session_id"):
        # What ioHub logs while it starts up may come before the first session.
        rows = rows[np.isin(rows[column], (0, session))]
    if "filter_id" in rows.dtype.names and len(rows):
        rows = rows[rows["filter_id"] == rows["filter_id"].min()]  # filters store copies
    return rows


def _strings(column: Rows) -> list[str]:
    if column.dtype.kind != "S":
        return [str(value) for value in column]
    texts = source.decode(b"\0".join(text.partition(b"\0")[0] for text in column.tolist()))
    return texts.split("\0")[: len(column)]


def _texts(rows: Rows | None) -> list[Text]:
    texts = () if rows is None else map(Text, rows["time"].tolist(), _strings(rows["text"]))
    return sorted(texts, key=lambda text: text.time_s)


def _display(
    path: Path, texts: list[Text], options: ReadOptions, notes: list[str]
) -> tuple[Screen, Axes]:
    """Return the screen, and how the window's units lie on it. `notes` is added to."""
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
    # Gaze is counted on the whole screen, whose size a window shows only if it fills it. A Retina
    # window logs its frame buffer, which has twice the pixels that gaze is given in.
    window = match.string if match else ""
    sized = not (_OFF_THE_CORNER.search(window) or (units == "pix" and "'useRetina': T" in window))
    logged = Screen((int(match[1]), int(match[2]))) if match and sized else Screen()
    screen = options.screen.filled_from(logged)
    coordinates = _UNITS.get(units, units)
    if match and _UNITS.get(options.coordinates or "") != coordinates:
        notes += overruled_coordinates("ioHub's file", coordinates, options)
    return screen, axes(coordinates, screen)


def _fixations(rows: Rows, eye: str, mapping: Axes) -> list[Fixation]:
    found = {}
    for code in np.unique(rows["eye"]).tolist():
        names = ("time", "duration", "average_gaze_x", "average_gaze_y", "average_pupil_measure1")
        end_s, lasted_s, x, y, pupil = (rows[n][rows["eye"] == code].astype(float) for n in names)
        pupil = np.where(pupil > 0, pupil, np.nan)
        own = fixations_of(end_s - lasted_s, end_s, *in_pixels(x, y, mapping), pupil)
        found[EYES.get(code, "both")] = [seen for seen in own if math.isfinite(seen.x)]
    return eyes.fixations(found, eye)


def _trials(
    path: Path, own: dict[str, Rows], texts: list[Text], options: ReadOptions, notes: list[str]
) -> list[Trial]:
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
    elif conditions is not None and len(conditions):
        notes.append(
            f'the condition table of "{path}" is not used, as it has '
            f"{counted(len(conditions), 'row')} for {counted(len(trials) or 1, 'trial')}."
        )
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
        if all(Path(text).suffix.lower() in MEDIA_SUFFIXES for text in texts)
    ]
    described = []
    for at, trial in enumerate(trials):
        start = trial.start
        variables = {name: texts[at] for name, texts in columns.items()} | start.variables
        named = start.stimulus.image or len(images) != 1
        stimulus = start.stimulus if named else Stimulus(images[0][at])
        start = replace(start, stimulus=stimulus, variables=variables)
        described.append(trial._replace(start=start))
    return described
