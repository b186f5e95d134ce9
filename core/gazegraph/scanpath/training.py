"""Fitting a model to recorded scanpaths."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from gazegraph.arrays import Bools, Floats32
from gazegraph.scanpath.clusters import spell
from gazegraph.scanpath.field import STAGES, Field
from gazegraph.scanpath.gain import Alignment
from gazegraph.scanpath.lspi import Iteration, iterate
from gazegraph.scanpath.model import Model
from gazegraph.scanpath.recipe import Recipe
from gazegraph.scanpath.recorded import Recorded
from gazegraph.scanpath.viewer import fit_viewer
from gazegraph.scanpath.walks import Walk, start_walk

Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]
PAPER_DISCOUNT = 0.6
ITERATIONS = 8


def quietly(items: Iterable[Any], description: str, total: int) -> Iterable[Any]:
    return items


@dataclass(frozen=True, eq=False)
class Judged:
    """A walk whose reward is the gain in sequence score against an image's observers."""

    walk: Walk
    observers: Alignment

    @classmethod
    def start(cls, field: Field, seen: Recorded) -> "Judged":
        walk = start_walk(field)
        letters = np.full((len(seen.paths), STAGES), -1)
        for row, path in zip(letters, seen.in_degrees(seen.paths), strict=True):
            row[: len(path)] = spell(path[:STAGES], seen.centres_deg)
        places = spell(field.points_deg[:, walk.places].T.astype(float), seen.centres_deg)
        return cls(walk, Alignment.start(places[:, None, None] == letters))

    @property
    def features(self) -> Floats32:
        return self.walk.features

    @property
    def barred(self) -> Bools:
        return self.walk.barred

    def rewards(self) -> Floats32:
        return self.observers.gains()

    def after(self, action: int) -> "Judged":
        return Judged(self.walk.after(action), self.observers.after(action))


def fit(
    recipe: Recipe,
    fields: Sequence[Field],
    recorded: Sequence[Recorded],
    discount: float | None = None,
    progress: Progress = quietly,
) -> tuple[Model, list[Iteration]]:
    """Return the model for these images and the fixations on them, and how LSPI came to it."""
    if discount is None:
        discount = 0.0 if recipe.preset == "default" else PAPER_DISCOUNT
    pairs = progress(zip(fields, recorded, strict=True), "Clustering fixations", len(fields))
    starts = [Judged.start(*pair) for pair in pairs]
    tried = (16, 16) if recipe.preset == "default" else (4, 2)
    passes = islice(iterate(starts, STAGES, discount, *tried), ITERATIONS)
    history = list(progress(passes, "Iterating the policy", ITERATIONS))
    diagonals_deg = [np.hypot(*np.divide(seen.size, seen.px_per_degree)) for seen in recorded]
    model = Model(
        recipe,
        fields[0].names,
        history[-1].weights,
        fit_viewer(fields, recorded),
        float(np.median(diagonals_deg)),
        tuple(seen.image for seen in recorded),
    )
    return model, history
