"""A study's trials, and the tables made from them."""

import os
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gazegraph._utils.wording import quoted
from gazegraph.errors import GazegraphError, in_python
from gazegraph.images import ImageFolder
from gazegraph.io.options import ReadOptions
from gazegraph.io.regions import RoiFile, read_regions
from gazegraph.measures.clips import clips_by_view, track_rows, with_clip_times
from gazegraph.measures.defined import DefinedSums, defined_sums
from gazegraph.measures.discovered import discovered_rows
from gazegraph.measures.fixations import gap_rows, mark_rows
from gazegraph.measures.rois import detection_rows, image_rows, roi_rows, transition_rows
from gazegraph.pipeline.defined_rois import Hit
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.trial import Trial
from gazegraph.stats.comparison import Comparison
from gazegraph.study import comparing, cutting, saving
from gazegraph.study.batches import Batch, Batches, joined
from gazegraph.study.columns import TrialColumns
from gazegraph.study.conditions import join_conditions
from gazegraph.study.designs import design_notes
from gazegraph.study.drift import with_drift
from gazegraph.study.eeg_events import event_rows
from gazegraph.study.exclusion import poor_reasons
from gazegraph.study.options import AnalysisOptions
from gazegraph.study.part import Part
from gazegraph.study.pooling import find_rois
from gazegraph.study.roi_file import add_rois, roi_notes
from gazegraph.study.sample_measures import SampleMeasures
from gazegraph.study.sample_table import sample_rows
from gazegraph.study.samples import SampleReader

if TYPE_CHECKING:
    from gazegraph.pipeline.clip_viewing import ClipViewing


@dataclass(repr=False)
class Study:
    """Each table of the results is a pandas table here, made when it is first read."""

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
    analysis: AnalysisOptions = field(default_factory=AnalysisOptions)
    read: ReadOptions = field(default_factory=ReadOptions)
    run: dict[str, Any] = field(default_factory=dict)
    """The inputs, and those options of `analyze` that no other field holds."""
    period: str = ""
    """The one that its trials are cut to, if it came from `during`."""
    whole: "Study | None" = None
    """The study that it was then cut from."""
    reader: SampleReader | None = None
    """It may hold the samples of the first reading."""
    _shared: SampleMeasures | None = None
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
        if self.analysis.outside_as_lost:
            raise GazegraphError(
                "with --outside-as-lost, the ROIs decide how much gaze is lost and which trials "
                "are poor. Call analyze again, with the new file as --rois."
            )
        return self.applying(None if rois is None else read_regions(Path(rois), self.image_folder))

    def applying(self, rois: RoiFile | None) -> "Study":
        copies = {trial: copy(trial) for trial in self.all_trials}
        for trial in copies.values():
            trial.rois = trial.rois.without_file()
        notes = [] if rois is None else add_rois(list(copies.values()), rois)
        notes += roi_notes(list(copies.values()))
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
            _shared=None,
        )

    @cached_property
    def kept(self) -> "Study":
        """The study without its excluded trials, and not divided into periods."""
        trials = [trial for trial in self.all_trials if not trial.excluded]
        if self.period or (len(trials) == len(self.all_trials) and not self.analysis.period):
            return self
        analysis = replace(self.analysis, period=())
        return replace(self, all_trials=trials, analysis=analysis, _shared=self._measures)

    @in_python
    def during(self, period: str) -> "Study":
        """Return the study cut to one of its periods, without the excluded trials.

        All its tables are about that period, and their times count from its start.
        """
        if period not in (known := {part.period: part.study for part in self.parts}) or not period:
            names = quoted(filter(None, known)) or "none"
            raise GazegraphError(f'there is no period "{period}". --period has named {names}.')
        return known[period]

    @cached_property
    def parts(self) -> list[Part]:
        """One for each period, or one for the whole trials."""
        if self.period or not self.analysis.periods:
            return [Part(self.kept, self._measures)]
        parts = []
        for period in self.analysis.periods:
            trials, scenes = cutting.within(self.kept.all_trials, self.scenes, period)
            own = replace(self, all_trials=trials, scenes=scenes, _shared=self._measures)
            own.period, own.whole = period.name, self
            parts += own.parts
        return parts

    @cached_property
    def hits(self) -> list[list[Hit]]:
        """For each of `all_trials`, the stays of its fixations in its defined ROIs and stimuli."""
        return [trial.hits() for trial in self.all_trials]

    @cached_property
    def defined(self) -> dict[str, DefinedSums]:
        """The defined ROIs and stimuli, by image."""
        pairs = zip(self.all_trials, self.hits, strict=True)
        return defined_sums((trial, hits) for trial, hits in pairs if not trial.excluded)

    @cached_property
    def trials(self) -> pd.DataFrame:
        rows = joined(map(Batch.trial_rows, self.batches))
        reasons = [poor_reasons(t, self.analysis, self.period) for t in self.all_trials]
        rows = rows.assign(
            poor=list(map(bool, reasons)), poor_reasons=list(map("; ".join, reasons))
        )
        return self._named(with_drift(rows, self.all_trials) if self.analysis.drift else rows)

    @cached_property
    def periods(self) -> pd.DataFrame:
        return self._by_period(lambda part: part.study.trials, always=True)

    @cached_property
    def viewings(self) -> pd.DataFrame:
        return self._by_period(
            lambda part: part.study._named(joined(map(Batch.viewing_rows, part.study.batches)))
        )

    @cached_property
    def fixations(self) -> pd.DataFrame:
        return joined(self.pieces("fixations"))

    @cached_property
    def saccades(self) -> pd.DataFrame:
        return joined(self.pieces("saccades"))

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
        return joined(self.pieces("visits"))

    @cached_property
    def images(self) -> pd.DataFrame:
        return image_rows(self.scenes)

    @cached_property
    def rois(self) -> pd.DataFrame:
        find_rois(self.scenes)
        return roi_rows(self.scenes, self.defined)

    @cached_property
    def roi_tracks(self) -> pd.DataFrame:
        return track_rows(self.scenes)

    @cached_property
    def discovered_rois(self) -> pd.DataFrame:
        return discovered_rows(self.scenes)

    @cached_property
    def transitions(self) -> pd.DataFrame:
        return self._by_period(lambda p: transition_rows(p.study.scenes, p.study.defined))

    @cached_property
    def detections(self) -> pd.DataFrame:
        return detection_rows(self.scenes)

    @cached_property
    def timecourse(self) -> pd.DataFrame:
        return self._by_period(lambda part: part.study._named(part.timecourse_rows()), always=True)

    @cached_property
    def pupil(self) -> pd.DataFrame:
        if not self.analysis.pupil:
            raise GazegraphError("the pupil was not measured. Give analyze pupil=True.")
        return self._by_period(lambda part: part.study._named(part.pupil_rows), always=True)

    @cached_property
    def exclusions(self) -> pd.DataFrame:
        rows = [
            (key, trial.excluded) for key, trial in enumerate(self.all_trials) if trial.excluded
        ]
        named = self._columns.around(pd.DataFrame(rows, columns=["key", "reason"]))
        return named[
            ["observer", "trial", "reason", *named.columns.drop(["observer", "trial", "reason"])]
        ]

    @cached_property
    @in_python
    def compared(self) -> list[Comparison]:
        """What was found for each compared factor in each period."""
        factors = self.analysis.compare
        return [comparing.compare(part, factor) for factor in factors for part in self.parts]

    def comparison(self, factor: str | None = None, period: str | None = None) -> Comparison:
        """Return one of `compared`. A name may be left out where there is only one."""
        return comparing.chosen(self.compared, factor, period)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        return comparing.comparison_rows(self.compared)

    @cached_property
    def clusters(self) -> pd.DataFrame:
        return comparing.cluster_rows(self.compared)

    @cached_property
    def difference_maps(self) -> pd.DataFrame:
        return comparing.map_rows(self.compared)

    @cached_property
    def mne_events(self) -> pd.DataFrame:
        fixations = joined(map(self._fixations, self.batches))
        rows, notes = in_python(event_rows)(fixations, self.all_trials, self.analysis.eeg_stream)
        self.notes += notes
        return self._named(self._in_periods(rows), no_view="")

    def samples(self, observer: str | None = None, trial: int | str | None = None) -> pd.DataFrame:
        """Read the raw samples of an observer, of a trial, or of all. The study keeps none."""
        return pd.concat(in_python(list)(self.sample_parts(observer, trial)), ignore_index=True)

    def sample_parts(
        self, observer: str | None = None, trial: int | str | None = None
    ) -> Iterator[pd.DataFrame]:
        """Give the rows of `samples` a part at a time, for a study too large to hold."""
        reader = SampleReader(self.read)
        for rows in sample_rows(self.all_trials, observer, trial, reader, self.analysis):
            yield self._named(rows)

    @cached_property
    def batches(self) -> Batches:
        return Batches(self.all_trials, self.hits, self.scenes)

    def pieces(self, table: str) -> Iterator[pd.DataFrame]:
        """Give `fixations`, `saccades` or `visits` for some thousand trials at a time."""
        if table == "fixations":
            rows = map(self._fixations, self.batches)
            return (self._named(self._in_periods(own), no_view="") for own in rows)
        if table == "saccades":
            return (self._named(self._in_periods(b.saccade_rows())) for b in self.batches)
        visits = ((p, p.study._named(own)) for p in self.parts for own in p.visit_pieces())
        return (part.labelled(own) if self.analysis.period else own for part, own in visits)

    def check_analysis(self) -> None:
        """Raise if what was asked for cannot be done, and note what it leaves out.

        Call it once the ROIs are complete.
        """
        if self.analysis.samples and not any(trial.quality.samples for trial in self.all_trials):
            raise GazegraphError("--samples needs raw samples, and the input has only fixations.")
        notes = list(self._measures.pupil_notes()) if self.analysis.pupil else []
        if self.analysis.measures_shares:
            self._measures.time(self.kept.all_trials[0])  # now, while the files are as they were
        for factor in self.analysis.compare:
            notes += [note for part in self.parts for note in design_notes(part, factor)]
        self.notes += [note for note in dict.fromkeys(notes) if note not in self.notes]
        if self.analysis.mne_events:
            _ = self.mne_events

    @property
    def inputs(self) -> list[str | Path | None]:
        """The files that were read, or tried."""
        tables = *map(self.options.get, ("rois", "conditions")), *self.analysis.exclusion_files
        return [*self.recordings, *self.failures, *tables]

    @cached_property
    def reported_in(self) -> set[Path]:
        """The folders that hold a report of this very study, which `save` leaves in place."""
        return set()

    def check_folder(self, folder: Path) -> None:
        """Raise unless all that `save` would replace is its own earlier output."""
        saving.check_folder(self, folder)

    @in_python
    def save(self, folder: Path | str) -> None:
        """Write every table as CSV, with the settings and the version in `settings.json`."""
        saving.save(self, Path(folder))

    @cached_property
    def _measures(self) -> SampleMeasures:
        kept = [trial for trial in self.all_trials if not trial.excluded]
        return self._shared or SampleMeasures(
            kept, self.reader or SampleReader(self.read), self.analysis
        )

    def _fixations(self, batch: Batch) -> pd.DataFrame:
        return with_clip_times(batch.fixation_rows(), self._clips)

    @cached_property
    def _clips(self) -> dict[int, "ClipViewing"]:
        return clips_by_view(self.all_trials)

    @cached_property
    def _columns(self) -> TrialColumns:
        return TrialColumns(self.all_trials, self._conditions)

    def _named(self, rows: pd.DataFrame, no_view: str | None = None) -> pd.DataFrame:
        if (excluded := np.array([bool(trial.excluded) for trial in self.all_trials])).any():
            rows = rows.assign(excluded=excluded[rows["key"].to_numpy(int)])
        return self._columns.around(rows, no_view)

    def _in_periods(self, rows: pd.DataFrame) -> pd.DataFrame:
        periods = () if self.period else self.analysis.periods
        return cutting.with_periods(rows, self.all_trials, periods) if periods else rows

    def _by_period(
        self, table: Callable[[Part], pd.DataFrame], always: bool = False
    ) -> pd.DataFrame:
        if not (always or self.analysis.period):
            return table(self.parts[0])
        return pd.concat([part.labelled(table(part)) for part in self.parts], ignore_index=True)
