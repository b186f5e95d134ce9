"""A study's trials, and the tables made from them."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from gazegraph import __version__
from gazegraph._utils.files import refuse_to_overwrite, replacing
from gazegraph.errors import GazegraphError, in_python
from gazegraph.images import ImageFolder
from gazegraph.io.regions import RoiFile, read_regions
from gazegraph.io.tabular.output import write_csv
from gazegraph.measures.defined import DefinedSums, defined_sums
from gazegraph.measures.fixations import fixation_rows, gap_rows, mark_rows, saccade_rows
from gazegraph.measures.rois import detection_rows, image_rows, roi_rows, transition_rows
from gazegraph.measures.trials import trial_rows
from gazegraph.measures.visits import viewing_rows, visit_rows
from gazegraph.pipeline.defined_rois import Hit
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.trial import Trial
from gazegraph.study.columns import TrialColumns
from gazegraph.study.conditions import join_conditions
from gazegraph.study.roi_file import add_rois

TABLES = (
    *("trials", "viewings", "fixations", "saccades", "blinks", "gaps", "marks", "visits"),
    *("images", "rois", "transitions", "detections"),
)


@dataclass(repr=False)
class Study:
    """Each name in `TABLES` is a pandas table, made when it is first read."""

    all_trials: list[Trial]
    """By observer, trial and onset."""
    scenes: dict[str, Scene]
    """Each image, with its viewings and pooled ROIs."""
    recordings: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Each file's screen and settings."""
    options: dict[str, Any] = field(default_factory=dict)
    """How the files were read."""
    failures: dict[str, str] = field(default_factory=dict)
    """Each file that could not be read, with the reason."""
    notes: list[str] = field(default_factory=list)
    """What the user should know about the results."""
    image_folder: ImageFolder | None = None
    _roi_notes: list[str] = field(default_factory=list)
    _conditions: frozenset[str] = frozenset()

    def __repr__(self) -> str:
        return f"<Study: {len(self.all_trials)} trials on {len(self.scenes)} images>"

    def join_conditions(self, path: Path) -> None:
        """Add a table's columns to the trials' variables. Call it before reading the tables."""
        self._conditions, notes = join_conditions(self.all_trials, path)
        self.options["conditions"] = path
        self.notes += notes

    @in_python
    def with_rois(self, rois: str | os.PathLike[str] | None) -> "Study":
        """Return the study with the ROIs of this file, in place of those of the last one given.

        ROIs that are in the recordings stay, unless the file has one of the same name. Nothing is
        read or pooled again, and this study stays as it is.
        """
        return self.applying(None if rois is None else read_regions(Path(rois), self.image_folder))

    def applying(self, rois: RoiFile | None) -> "Study":
        copies = {trial: copy(trial) for trial in self.all_trials}
        for trial in copies.values():
            trial.rois = trial.rois.without_file()
        notes = [] if rois is None else add_rois(list(copies.values()), rois)
        return replace(
            self,
            all_trials=list(copies.values()),
            scenes={
                image: replace(scene, trials=[copies[trial] for trial in scene.trials])
                for image, scene in self.scenes.items()
            },
            options=self.options | {"rois": rois and rois.path},
            notes=[*(note for note in self.notes if note not in self._roi_notes), *notes],
            _roi_notes=notes,
        )

    @cached_property
    def hits(self) -> list[list[Hit]]:
        """For each of `all_trials`, the stays of its fixations in its defined ROIs and stimuli."""
        return [trial.hits() for trial in self.all_trials]

    @cached_property
    def defined(self) -> dict[str, DefinedSums]:
        """The defined ROIs and stimuli, by image."""
        return defined_sums(zip(self.all_trials, self.hits, strict=True))

    @cached_property
    def trials(self) -> pd.DataFrame:
        rows = trial_rows(self.all_trials, self.hits, self._fixations, self._saccades)
        return self._named(rows)

    @cached_property
    def viewings(self) -> pd.DataFrame:
        return self._named(viewing_rows(self.all_trials, self.hits))

    @cached_property
    def fixations(self) -> pd.DataFrame:
        return self._named(self._fixations, no_view="")

    @cached_property
    def saccades(self) -> pd.DataFrame:
        return self._named(self._saccades)

    @cached_property
    def blinks(self) -> pd.DataFrame:
        return self.gaps[self.gaps["cause"] == "blink"].drop(columns="cause").reset_index(drop=True)

    @cached_property
    def gaps(self) -> pd.DataFrame:
        return self._named(gap_rows(self.all_trials))

    @cached_property
    def marks(self) -> pd.DataFrame:
        return self._named(mark_rows(self.all_trials))

    @cached_property
    def visits(self) -> pd.DataFrame:
        return self._named(visit_rows(self.all_trials, self.hits, self.scenes))

    @cached_property
    def images(self) -> pd.DataFrame:
        return image_rows(self.scenes)

    @cached_property
    def rois(self) -> pd.DataFrame:
        return roi_rows(self.scenes, self.defined)

    @cached_property
    def transitions(self) -> pd.DataFrame:
        return transition_rows(self.scenes, self.defined)

    @cached_property
    def detections(self) -> pd.DataFrame:
        return detection_rows(self.scenes)

    @property
    def inputs(self) -> list[str | Path | None]:
        """The files that were read, or tried."""
        return [*self.recordings, *self.failures, *map(self.options.get, ("rois", "conditions"))]

    def check_folder(self, folder: Path) -> None:
        """Raise unless all that `save` would replace is its own earlier output."""
        settings = folder / "settings.json"
        ours = settings.is_file() and b'"gazegraph":' in settings.read_bytes()
        for path in settings, *(folder / f"{name}.csv" for name in TABLES):
            refuse_to_overwrite(path, self.inputs)
            if path.exists() and not ours:
                raise GazegraphError(
                    f'"{path}" is not an earlier result, and is never overwritten. Change --out.'
                )

    def save(self, folder: Path | str) -> None:
        """Write every table as CSV, with the settings and the version in `settings.json`."""
        folder = Path(folder)
        self.check_folder(folder)
        tables = {folder / f"{name}.csv": getattr(self, name) for name in TABLES}
        described = {"gazegraph": __version__, "settings": asdict(self.all_trials[0].settings)}
        for name in "options", "recordings", "failures", "notes":
            described[name] = getattr(self, name)
        with replacing(folder / "settings.json") as scratch:
            scratch.write_text(json.dumps(described, indent=2, default=str), encoding="utf-8")
        with ThreadPoolExecutor() as threads:
            list(threads.map(write_csv, tables.values(), tables))

    @cached_property
    def _fixations(self) -> pd.DataFrame:
        return fixation_rows(self.all_trials, self.hits)

    @cached_property
    def _saccades(self) -> pd.DataFrame:
        return saccade_rows(self._fixations, self.all_trials)

    @cached_property
    def _columns(self) -> TrialColumns:
        return TrialColumns(self.all_trials, self._conditions)

    def _named(self, rows: pd.DataFrame, no_view: str | None = None) -> pd.DataFrame:
        return self._columns.around(rows, no_view)
