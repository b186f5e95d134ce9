"""A study's trials some thousands at a time, so that no long table need be in memory whole."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from gazegraph.measures.fixations import fixation_rows, saccade_rows
from gazegraph.measures.trials import trial_rows
from gazegraph.measures.visits import viewing_rows, visit_rows
from gazegraph.pipeline.defined_rois import Hit
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.trial import Trial

TRIALS_AT_ONCE = 25_000
"""Up to here, keeping the rows takes little memory, and spares making them for each table."""
TRIALS_IN_A_BATCH = 1_000
"""Where a study has too many to take at once."""


def joined(pieces: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(pieces, ignore_index=True)


@dataclass(eq=False)
class Batch:
    """Trials that follow each other. Its rows have the `key` and `view` of the whole study."""

    trials: list[Trial]
    hits: list[list[Hit]]
    scenes: Mapping[str, Scene]
    first_key: int = 0
    first_view: int = 0

    def _placed(self, rows: pd.DataFrame) -> pd.DataFrame:
        if not self.first_key:
            return rows
        if "view" in rows:
            rows = rows.assign(view=rows["view"] + self.first_view * (rows["view"] >= 0))
        return rows.assign(key=rows["key"] + self.first_key)

    @cached_property
    def _fixations(self) -> pd.DataFrame:
        return fixation_rows(self.trials, self.hits)

    @cached_property
    def _saccades(self) -> pd.DataFrame:
        return saccade_rows(self._fixations, self.trials)

    @cached_property
    def _visits(self) -> pd.DataFrame:
        return visit_rows(self.trials, self.hits, self.scenes)

    def fixation_rows(self) -> pd.DataFrame:
        return self._placed(self._fixations)

    def saccade_rows(self) -> pd.DataFrame:
        return self._placed(self._saccades)

    def visit_rows(self) -> pd.DataFrame:
        return self._placed(self._visits)

    def trial_rows(self) -> pd.DataFrame:
        return self._placed(trial_rows(self.trials, self.hits, self._fixations, self._saccades))

    def viewing_rows(self) -> pd.DataFrame:
        return self._placed(viewing_rows(self.trials, self.hits))


class Batches:
    """A small study is one batch, which keeps its rows. A large one makes them anew each time."""

    def __init__(
        self, trials: list[Trial], hits: list[list[Hit]], scenes: Mapping[str, Scene]
    ) -> None:
        self._whole = Batch(trials, hits, scenes)
        self.are_many = len(trials) > TRIALS_AT_ONCE

    def __iter__(self) -> Iterator[Batch]:
        whole, first_view = self._whole, 0
        if not self.are_many:
            yield whole
            return
        for first in range(0, len(whole.trials), TRIALS_IN_A_BATCH):
            own = slice(first, first + TRIALS_IN_A_BATCH)
            yield Batch(whole.trials[own], whole.hits[own], whole.scenes, first, first_view)
            first_view += sum(len(trial.stimuli) for trial in whole.trials[own])
