"""The columns that every table of a trial has: its identity first, and its variables last."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from gazegraph._utils.spelling import unlike
from gazegraph.pipeline.trial import Trial


class TrialColumns:
    def __init__(self, trials: list[Trial], conditions: Collection[str] = ()) -> None:
        """`conditions` are the variables that came from a table of conditions."""
        self._trials, self._conditions = len(trials), conditions
        stimuli = [(trial, viewing) for trial in trials for viewing in trial.stimuli]
        labels = [trial.label for trial in trials]
        numbered = all(isinstance(label, int) for label in labels)
        self._names = pd.DataFrame(
            {
                "observer": [trial.observer for trial in trials],
                "trial": labels if numbered else [trial.name for trial in trials],
                "recording": [trial.source for trial in trials],
            }
        )
        # These have a row for each trial, and then one for each stimulus.
        images = [t.image for t in trials] + [v.stimulus.image for _, v in stimuli]
        self._images = pd.Series(images, dtype=object).astype(str)
        variables = [t.variables for t in trials] + [t.variables | v.variables for t, v in stimuli]
        self._variables = pd.DataFrame(variables) if any(variables) else None

    def around(self, rows: pd.DataFrame, no_view: str | None = None) -> pd.DataFrame:
        """Put the names in place of `key` and `view`.

        A row with a `view` has that stimulus's image and variables. One with -1 has the trial's,
        or `no_view` for its image.
        """
        key = rows["key"].to_numpy(dtype="int64")
        view = rows["view"].to_numpy(dtype="int64") if "view" in rows else np.full(len(key), -1)
        own, names = np.where(view < 0, key, self._trials + view), self._names.take(key)
        images = self._images.take(own).reset_index(drop=True)
        if no_view is not None:
            images = images.mask(view < 0, no_view)
        names = names.reset_index(drop=True).assign(image=images)
        rest = rows.drop(columns=["key", "view"], errors="ignore").reset_index(drop=True)
        named = pd.concat([names[["observer", "trial", "image"]], rest, names["recording"]], axis=1)
        if self._variables is None:
            return named
        suffix, taken = {True: "_condition", False: "_variable"}, {*named, *self._variables}
        clashes = {n: unlike(n, taken, suffix[n in self._conditions]) for n in named.columns}
        return named.join(self._variables.rename(columns=clashes).take(own).reset_index(drop=True))
