"""Writing recordings as a BIDS 1.11 eye-tracking dataset."""

import gzip
import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gazegraph import __version__
from gazegraph._utils.files import replacing
from gazegraph._utils.progress import Progress, no_progress
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Stimulus
from gazegraph.inputs import ImageMove, Mark, Samples, StimulusOn
from gazegraph.io import source
from gazegraph.io.bids.runs import Run, add_rois, runs_of
from gazegraph.io.bids.sidecars import FORMAT
from gazegraph.io.finding import telling_folders
from gazegraph.io.options import ReadOptions
from gazegraph.io.reading import read
from gazegraph.io.recording import Recording
from gazegraph.io.regions import RoiFile, read_regions
from gazegraph.io.tabular.output import FORMULA
from gazegraph.io.timeline import ImageRecording, interval_s
from gazegraph.io.xdf.journal import encode, plain

_PUPIL = {"Description": "Pupil area or diameter, as the tracker gave it.", "Units": "arbitrary"}
_POSITION = {
    "x_coordinate": {"Description": "Gaze, from the left.", "Units": "pixel"},
    "y_coordinate": {"Description": "Gaze, from the top.", "Units": "pixel"},
}
_EVENTS = {
    "trial_type": "trial, or the kind of marker.",
    "trial": "The recording's own name for the trial.",
    "image": "The image that was shown.",
    "message": "The text of an experiment's own marker.",
    "details": "The whole marker as JSON, on the timestamps' clock: the image's size and place, "
    "the trial's variables and its defined ROIs.",
}
_ROOT_FILES = ("dataset_description.json", "README", "participants.tsv", "participants.json")
_README = """Eye-tracking recordings, exported by gazegraph {version}.

Each run holds one observer's gaze in pixels from the top left, with n/a where it was lost. Where
two eyes were recorded and none was chosen, they are combined. The events list the trials.
"""


class Display(NamedTuple):
    """The measures that BIDS needs in order to call gaze "on screen"."""

    size_cm: tuple[float, float]
    distance_cm: float


class Dataset:
    """A new dataset, to which recordings are added one by one."""

    def __init__(self, root: Path, task: str, eye: str, display: Display | None) -> None:
        if not re.fullmatch("[A-Za-z0-9]+", task):
            raise GazegraphError(f'--task is "{task}". BIDS allows only letters and digits.')
        if any(root.glob("sub-*")) or any((root / n).exists() for n in _ROOT_FILES):
            raise GazegraphError(f'"{root}" holds a dataset already. Give a new folder as --out.')
        self._root, self._task, self._display = root, task, display
        self._eye = "cyclopean" if eye == "both" else eye
        self._labels: dict[str, str] = {}
        self._trials: Counter[str] = Counter()
        self.notes: list[str] = []
        self.runs: Counter[str] = Counter()
        """How many each observer has."""

    def add_files(
        self, paths: Sequence[Path], options: ReadOptions, progress: Progress = no_progress
    ) -> list[str]:
        """Add every good file, and return why each of the others was left out."""
        failures, folders = [], telling_folders(paths)
        rois = read_regions(options.rois, options.images) if options.rois else None
        self.notes += rois.check_images() if rois else []
        for path in progress(paths, "Exporting", len(paths)):
            try:
                recording = read(path, options)
                if recording.observer == source.stem(path):
                    recording.observer = folders[path] + recording.observer
                self._add(recording, rois)
                self.notes += [note for note in recording.notes if note not in self.notes]
            except GazegraphError as error:
                failures.append(str(error))
        self.notes += rois.unused() if rois else []
        return failures

    def _add(self, recording: Recording, rois: RoiFile | None) -> None:
        if not (runs := runs_of(recording)):
            raise GazegraphError(
                f'"{recording.source}" has no samples, which BIDS eye-tracking is made of. '
                "Export the recording that its fixations came from."
            )
        if rois is not None:
            rois.expect({name for run in runs for t in run.trials for name in t.start.variables})
        for run in runs:
            if rois is not None:
                add_rois(run, rois, recording.screen.size_px, self._trials[run.observer] + 1)
            self._trials[run.observer] += len(run.trials)
            subject = f"sub-{self._label(run.observer)}"
            self.runs[run.observer] += 1
            name = f"{subject}_task-{self._task}_run-{self.runs[run.observer]:02}"
            self._write_run(self._root / subject / "beh" / name, run, recording)
        self._describe()

    def _label(self, observer: str) -> str:
        """Return the letters and digits of a name, made unique where letter case is ignored."""
        if observer not in self._labels:
            base = re.sub("[^A-Za-z0-9]", "", normalize("NFKD", observer)) or "x"
            taken = {label.lower() for label in self._labels.values()}
            choices = (f"{base}x{number}" if number > 1 else base for number in count(1))
            self._labels[observer] = next(c for c in choices if c.lower() not in taken)
        return self._labels[observer]

    def _describe(self) -> None:
        description = {
            "Name": self._root.absolute().name or self._task,
            "BIDSVersion": "1.11.1",
            "DatasetType": "raw",
            "GeneratedBy": [{"Name": "gazegraph", "Version": __version__}],
        }
        _write_json(self._root / "dataset_description.json", description)
        _write_text(self._root / "README", _README.format(version=__version__))
        rows = [(f"sub-{label}", observer) for observer, label in self._labels.items()]
        _write_rows(self._root / "participants.tsv", [("participant_id", "observer"), *rows])
        observer = {"Description": "The observer's name in the recordings."}
        _write_json(self._root / "participants.json", {"observer": observer})

    def _write_run(self, stem: Path, run: Run, recording: Recording) -> None:
        samples = Samples.joined(run.parts)
        in_image = isinstance(recording, ImageRecording)
        shown: dict[str, Any] = {"ScreenOrigin": ["top", "left"]}
        if recording.screen.size_px:
            shown["ScreenResolution"] = recording.screen.size_px
        if self._display:
            shown["ScreenSize"] = [side_cm / 100 for side_cm in self._display.size_cm]
            shown["ScreenDistance"] = self._display.distance_cm / 100
        columns = {
            "timestamp": samples.time_s,
            "x_coordinate": samples.x,
            "y_coordinate": samples.y,
        }
        sidecar: dict[str, Any] = {
            "TaskName": self._task,
            "PhysioType": "eyetrack",
            "RecordedEye": self._eye,
            "SampleCoordinateSystem": "gaze-on-screen" if self._display else "custom",
            "SamplingFrequency": round(1 / (interval_s(samples.time_s) or 1), 3),
            "StartTime": 0,
            "timestamp": {"Description": "On the recording's own clock.", "Units": "s"},
            **_POSITION,
            "Gazegraph": {
                "Format": FORMAT,
                "Observer": run.observer,
                "InImagePixels": in_image,
                "TrialClock": recording.trial_clock,
                "PixelsPerDegree": recording.screen.px_per_degree,
                "Resumed": [part.time_s[0].item() for part in run.parts[1:]],
                "Settings": plain(recording.settings),
            },
        }
        if not self._display:
            sidecar["SampleCoordinateSystemDescription"] = "Pixels from the top left, with y down."
        if samples.pupil is not None:
            columns["pupil_size"], sidecar["pupil_size"] = samples.pupil, _PUPIL
        # The samples come last, so that a run that is found is whole.
        _write_events(stem, run, samples.time_s[0].item())
        described: dict[str, Any] = {name: {"Description": text} for name, text in _EVENTS.items()}
        described |= {"TaskName": self._task, "StimulusPresentation": shown}
        _write_json(Path(f"{stem}_events.json"), described)
        if run.fixations:
            self._write_fixations(f"{stem}_recording-eye1_physioevents", run)
        _write_columns(f"{stem}_recording-eye1_physio", columns, sidecar)

    def _write_fixations(self, stem: str, run: Run) -> None:
        onset_s, offset_s, x, y, pupil = np.array([own[:5] for own in run.fixations]).T
        columns = {
            "onset": onset_s,
            "duration": offset_s - onset_s,
            "trial_type": ["fixation"] * len(x),
            "x_coordinate": x,
            "y_coordinate": y,
            "pupil_size": pupil,
        }
        sidecar = {
            "TaskName": self._task,
            "Description": "The tracker's own fixations.",
            "OnsetSource": "timestamp",
            "pupil_size": _PUPIL,
        }
        _write_columns(stem, columns, sidecar | _POSITION)


def _without_path(stimulus: Stimulus) -> Stimulus:
    """A file's path would tell strangers the names of the lab's folders and users."""
    return replace(stimulus, path="")


def _write_events(stem: Path, run: Run, zero_s: float) -> None:
    rows: list[tuple[float, float, str, str, str, str, dict[str, Any]]] = []
    for start, end_s, *_ in run.trials:
        details = encode(start.with_pictures(_without_path)) | {"end_s": end_s}
        lasted_s = end_s - start.time_s
        rows.append(
            (start.time_s, lasted_s, "trial", start.trial, start.stimulus.image, "", details)
        )
    for marker in run.markers:
        text = marker.text if isinstance(marker, Mark) else ""
        if isinstance(marker, StimulusOn | ImageMove):
            marker = replace(marker, stimulus=_without_path(marker.stimulus))
        details = encode(marker)
        rows.append((marker.time_s, 0.0, details["type"].lower(), "", "", text, details))
    cells = [
        (f"{time_s - zero_s:.6f}", f"{lasted_s:.6f}", *texts, json.dumps(details))
        for time_s, lasted_s, *texts, details in sorted(rows, key=lambda row: row[0])
    ]
    _write_rows(Path(f"{stem}_events.tsv"), [("onset", "duration", *_EVENTS), *cells])


def _cell(text: str) -> str:
    """Return text as one cell of a TSV file, and as text to a spreadsheet."""
    text = re.sub(r"[\t\r\n\0]", " ", text).strip()
    if text.startswith('"'):
        return '"' + text.replace('"', '""') + '"'
    return f"'{text}" if re.match(FORMULA, text) else text or "n/a"


def _write_rows(path: Path, rows: Sequence[Sequence[Any]]) -> None:
    _write_text(path, "".join("\t".join(map(_cell, row)) + "\n" for row in rows))


def _write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(text.encode(errors="replace"))


def _write_json(path: Path, content: dict[str, Any]) -> None:
    _write_text(path, json.dumps(content, indent=2) + "\n")


def _write_columns(stem: str, columns: dict[str, Any], sidecar: dict[str, Any]) -> None:
    """Write a table without a header, and the sidecar that names its columns."""
    _write_json(Path(f"{stem}.json"), {"Columns": list(columns), **sidecar})
    texts = (
        pc.cast(pa.array(values, from_pandas=True), pa.string()) for values in columns.values()
    )
    table = pa.table([pc.fill_null(cells, "n/a") for cells in texts], names=list(columns))
    style = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    with (
        replacing(Path(f"{stem}.tsv.gz")) as scratch,
        scratch.open("wb") as file,
        gzip.GzipFile("", "wb", 3, file, mtime=0) as packed,
    ):
        pyarrow.csv.write_csv(table, packed, style)
