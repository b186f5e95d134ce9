"""The trials that a study keeps, within one period: the rows behind its long tables and tests."""

from collections.abc import Iterable
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gazegraph._utils.spelling import unlike
from gazegraph.measures.timecourse import ROI_COLUMNS, TrialRoi, share_rows, trial_rois
from gazegraph.study.batches import joined
from gazegraph.study.sample_measures import SampleMeasures

if TYPE_CHECKING:
    from gazegraph.study.study import Study

MOST_CURVES = 50
"""With more discovered ROIs than this, their time courses are made only when asked for."""


class Part:
    def __init__(self, study: "Study", measures: SampleMeasures) -> None:
        """`study` has no excluded trials, and no further periods."""
        self.study, self.trials, self.options = study, study.all_trials, study.analysis
        self.period, self._measures = study.period, measures
        self.onsets_known = all(trial.onsets_known for trial in self.trials)

    @cached_property
    def trial_names(self) -> pd.DataFrame:
        names = [(trial.observer, trial.name) for trial in self.trials]
        return pd.DataFrame(names, columns=["observer", "trial"])

    @cached_property
    def _times_in_rois(self) -> list[TrialRoi]:
        return trial_rois(self.trials, map(self._measures.time, self.trials), self.study.scenes)

    @cached_property
    def rois(self) -> pd.DataFrame:
        """The ROIs whose share is measured, for each trial, with its observer and name."""
        columns = [*ROI_COLUMNS, "stimulus", "name"]
        rows = pd.DataFrame(list(map(attrgetter(*columns), self._times_in_rois)), columns=columns)
        rows = rows.astype({"key": "int64", "view": "int64", "roi": object})
        return rows.join(self.trial_names, on="key")

    def visit_pieces(self) -> Iterable[pd.DataFrame]:
        """Give `visit_rows`, and a batch at a time unless they have shares."""
        if self.options.measures_shares:
            return [self.visit_rows]
        return (batch.visit_rows() for batch in self.study.batches)

    @cached_property
    def visit_rows(self) -> pd.DataFrame:
        rows = joined(batch.visit_rows() for batch in self.study.batches)
        if not self.options.measures_shares:
            return rows
        first_ms = rows["time_to_first_fixation_ms"]
        first = first_ms == first_ms.groupby([rows["key"], rows["kind"]]).transform("min")
        shares = share_rows(self._times_in_rois, self.trials, None)[["share", "tracked_ms"]]
        found = rows[ROI_COLUMNS].astype({"roi": object})
        found = found.merge(self.rois[ROI_COLUMNS].join(shares), "left", ROI_COLUMNS)
        return rows.assign(first_look=first, share=found["share"], tracked_ms=found["tracked_ms"])

    @cached_property
    def no_curves(self) -> str:
        """Why a comparison has no time courses, if so."""
        if self.options.bin_ms:
            return ""
        if not self.onsets_known:
            return "the input has no onsets"
        names = self.rois["name"][self.rois["kind"] == "discovered"]
        return f"there are {count} ROIs" if (count := names.nunique()) > MOST_CURVES else ""

    @cached_property
    def course_rows(self) -> pd.DataFrame:
        """The bins of `rois`, each with its ROI's place there as `row`."""
        return share_rows(self._times_in_rois, self.trials, self.options.bin_width_ms)

    def timecourse_rows(self) -> pd.DataFrame:
        course = self.course_rows
        rois = self.rois.infer_objects()
        before, after = (
            rois[columns].take(course["row"].to_numpy()).reset_index(drop=True)
            for columns in (["key", "view", "roi"], ["kind", "stimulus"])
        )
        return pd.concat([before, course.drop(columns="row"), after], axis=1)

    @cached_property
    def pupil_rows(self) -> pd.DataFrame:
        return self._measures.pupil_rows(self.trials, self.period)

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return a table with the column `period` after `image`."""
        table = table.rename(columns={"period": unlike("period", table.columns, "_variable")})
        table.insert(list(table).index("image") + 1, "period", np.array(self.period, object))
        return table
