"""Fitting a model to recorded scanpaths."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from gazegraph._utils.arrays import Bools, Floats32
from gazegraph._utils.progress import Progress, no_progress
from gazegraph.errors import GazegraphError
from gazegraph.scanpath.examples import Examples
from gazegraph.scanpath.field import STAGES, Field
from gazegraph.scanpath.gain import Alignment
from gazegraph.scanpath.likelihood import fit_viewer
from gazegraph.scanpath.lspi import Iteration, iterate
from gazegraph.scanpath.lspi_state import PathState, start_state
from gazegraph.scanpath.metrics.clusters import spell
from gazegraph.scanpath.metrics.evaluation import (
    CentreBias,
    as_table,
    model_rows,
    pair_rows,
    summarise,
)
from gazegraph.scanpath.model import Model
from gazegraph.scanpath.predictor import Predictor
from gazegraph.scanpath.recorded import Recorded

PAPER_DISCOUNT = 0.6
ITERATIONS = 8
_CAUTION = 0.2


@dataclass(frozen=True, eq=False)
class RewardedState:
    """A state whose reward is the gain in sequence score against an image's observers."""

    state: PathState
    observers: Alignment

    @classmethod
    def start(cls, field: Field, seen: Recorded) -> "RewardedState":
        state = start_state(field)
        letters = np.full((len(seen.paths), STAGES), -1)
        for row, path in zip(letters, seen.in_degrees(seen.paths), strict=True):
            row[: len(path)] = spell(path[:STAGES], seen.centres_deg)
        places = spell(field.points_deg[:, state.places].T.astype(float), seen.centres_deg)
        return cls(state, Alignment.start(places[:, None, None] == letters))

    @property
    def features(self) -> Floats32:
        return self.state.features

    @property
    def barred(self) -> Bools:
        return self.state.barred

    def rewards(self) -> Floats32:
        return self.observers.gains()

    def after(self, action: int) -> "RewardedState":
        return RewardedState(self.state.after(action), self.observers.after(action))


def learn_policy(
    fields: Sequence[Field],
    recorded: Sequence[Recorded],
    discount: float | None = None,
    progress: Progress = no_progress,
) -> list[Iteration]:
    """Run LSPI. The discount is the paper's for superpixels and 0 for a grid, unless given."""
    superpixels = fields[0].neighbours is not None
    if discount is None:
        discount = PAPER_DISCOUNT if superpixels else 0.0
    if not 0 <= discount <= 1:
        raise GazegraphError(f"the discount is {discount}. Give a number from 0 to 1.")
    pairs = progress(zip(fields, recorded, strict=True), "Clustering fixations", len(fields))
    starts = [RewardedState.start(*pair) for pair in pairs]
    # Some of the paper's cues are rare, and a small study would give those wild weights.
    best, explored, caution = (4, 2, _CAUTION) if superpixels else (16, 16, 0)
    passes = islice(iterate(starts, STAGES, discount, best, explored, caution), ITERATIONS)
    return list(progress(passes, "Iterating the policy", ITERATIONS))


def fit(
    examples: Examples,
    discount: float | None = None,
    progress: Progress = no_progress,
) -> tuple[Model, list[Iteration]]:
    """Return the model for these images and the fixations on them, and how LSPI came to it."""
    fields, recorded = examples.fields, examples.recorded
    history = learn_policy(fields, recorded, discount, progress)
    diagonals_deg = [2 * np.hypot(*field.centre_deg) for field in fields]
    model = Model(
        examples.recipe,
        fields[0].names,
        history[-1].weights,
        fit_viewer(fields, recorded),
        float(np.median(diagonals_deg)),
        tuple(seen.image for seen in recorded),
    )
    return model, history


def evaluate(model: Model, examples: Examples, progress: Progress = no_progress) -> pd.DataFrame:
    """Return the model's mean scores on these images, beside those between observers."""
    centre, parts = CentreBias(examples.recorded), []
    images = zip(examples.fields, examples.recorded, strict=True)
    for field, seen in progress(images, "Testing", len(examples.fields)):
        parts += [pair_rows(seen), *model_rows(Predictor(model, field), seen, centre)]
    return summarise(as_table(parts))


def train_and_test(
    examples: Examples,
    test_images: str | None = None,
    discount: float | None = None,
    progress: Progress = no_progress,
) -> tuple[Model, list[Iteration], pd.DataFrame | None]:
    """Fit, and test on other images. Unless `test_images` names those, then fit on them too."""
    train, test = examples.split(test_images, one_in=5)
    model, history = fit(train, discount, progress)
    if not test.fields:
        return model, history, None
    summary = evaluate(model, test, progress)
    if test_images is None:
        model, history = fit(examples, discount, progress)
    return model, history, summary
