"""A study's viewings, and the tables made from them."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from gazegraph import __version__
from gazegraph._utils.files import refuse_to_overwrite, replacing
from gazegraph.errors import GazegraphError
from gazegraph.io.tabular.output import write_csv
from gazegraph.measures.fixations import fixation_rows, gap_rows, mark_rows, saccade_rows
from gazegraph.measures.rois import detection_rows, image_rows, roi_rows, transition_rows
from gazegraph.measures.trials import trial_rows
from gazegraph.measures.visits import visit_rows
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.viewing import Viewing
from gazegraph.study.conditions import conditions_of

TABLES = (
    *("trials", "fixations", "saccades", "blinks", "gaps", "marks", "visits"),
    *("images", "rois", "transitions", "detections"),
)


@dataclass(repr=False)
class Study:
    """Each name in `TABLES` is a pandas table, made when it is first read."""

    viewings: list[Viewing]
    """By observer, trial and onset."""
    scenes: dict[str, Scene]
    recordings: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Each file's screen and settings."""
    options: dict[str, Any] = field(default_factory=dict)
    """How the files were read."""
    failures: dict[str, str] = field(default_factory=dict)
    """Each file that could not be read, with the reason."""
    notes: list[str] = field(default_factory=list)
    """What the user should know about the results."""
    _conditions: pd.DataFrame | None = None

    def __repr__(self) -> str:
        return f"<Study: {len(self.viewings)} trials on {len(self.scenes)} images>"

    def join_conditions(self, path: Path) -> None:
        """Add a table's columns to every row that belongs to a trial."""
        self._conditions, unmatched = conditions_of(self._names, path)
        self.options["conditions"] = path
        for name in TABLES:
            vars(self).pop(name, None)
        if unmatched:
            self.notes.append(f'{unmatched} trials have no row in "{path}", and so no conditions.')

    @cached_property
    def trials(self) -> pd.DataFrame:
        return self._named(trial_rows(self.viewings, self._fixations, self._saccades))

    @cached_property
    def fixations(self) -> pd.DataFrame:
        return self._named(self._fixations)

    @cached_property
    def saccades(self) -> pd.DataFrame:
        return self._named(self._saccades)

    @cached_property
    def blinks(self) -> pd.DataFrame:
        return self.gaps[self.gaps["cause"] == "blink"].drop(columns="cause").reset_index(drop=True)

    @cached_property
    def gaps(self) -> pd.DataFrame:
        return self._named(gap_rows(self.viewings))

    @cached_property
    def marks(self) -> pd.DataFrame:
        return self._named(mark_rows(self.viewings))

    @cached_property
    def visits(self) -> pd.DataFrame:
        rows = visit_rows(self._fixations, self.viewings, self.scenes)
        labels = [self.scenes[viewing.stimulus.image].labels for viewing in self.viewings]
        places = zip(rows["key"].tolist(), rows["roi"].tolist(), strict=True)
        return self._named(rows.assign(label=[labels[key].get(roi, "") for key, roi in places]))

    @cached_property
    def images(self) -> pd.DataFrame:
        return image_rows(self.scenes)

    @cached_property
    def rois(self) -> pd.DataFrame:
        return roi_rows(self.scenes)

    @cached_property
    def transitions(self) -> pd.DataFrame:
        return transition_rows(self.scenes)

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
        described = {"gazegraph": __version__, "settings": asdict(self.viewings[0].settings)}
        for name in "options", "recordings", "failures", "notes":
            described[name] = getattr(self, name)
        with replacing(folder / "settings.json") as scratch:
            scratch.write_text(json.dumps(described, indent=2, default=str), encoding="utf-8")
        with ThreadPoolExecutor() as threads:
            list(threads.map(write_csv, tables.values(), tables))

    @cached_property
    def _fixations(self) -> pd.DataFrame:
        return fixation_rows(self.viewings)

    @cached_property
    def _saccades(self) -> pd.DataFrame:
        return saccade_rows(self._fixations, self.viewings)

    @cached_property
    def _names(self) -> pd.DataFrame:
        rows = [(v.observer, v.trial, v.stimulus.image) for v in self.viewings]
        names = pd.DataFrame(rows, columns=["observer", "trial", "image"])
        numbered = names["trial"].str.fullmatch("0|[1-9][0-9]{0,17}").all()
        return names.astype({"trial": "int64"}) if numbered else names

    def _named(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Put the observer, trial and image in place of `key`, and the conditions at the end."""
        key = rows["key"].to_numpy(dtype="int64")
        names = self._names.take(key).reset_index(drop=True)
        named = pd.concat([names, rows.drop(columns="key")], axis=1)
        if self._conditions is None:
            return named
        conditions = self._conditions.rename(columns={name: f"{name}_condition" for name in named})
        return named.join(conditions.take(key).reset_index(drop=True))
