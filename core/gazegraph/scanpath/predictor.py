"""A model at work on one image."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats, Floats32
from gazegraph.cues.cache import get_cues
from gazegraph.errors import GazegraphError
from gazegraph.images import Picture
from gazegraph.scanpath.field import STAGES, Degree, Field, knows_objects
from gazegraph.scanpath.lspi_state import PathState, follow, start_state
from gazegraph.scanpath.model import Model
from gazegraph.scanpath.paper.objects import Masks
from gazegraph.scanpath.viewer import from_centre

Seed = int | Sequence[int] | np.random.Generator


class PredictedFixation(NamedTuple):
    x: float
    y: float
    duration_ms: float


@dataclass(frozen=True, eq=False)
class Predictor:
    """Holds an image's cues, so that each further path costs well under a millisecond."""

    model: Model
    field: Field

    def __post_init__(self) -> None:
        if not knows_objects(self.model.cue_names):
            object.__setattr__(self, "field", self.field.without("object"))
        if self.field.names != self.model.cue_names:
            trained, given = set(self.model.cue_names), set(self.field.names)
            lacks, adds = (
                ", ".join(sorted(s)) or "none" for s in (trained - given, given - trained)
            )
            raise GazegraphError(
                f"the model was trained on other cues (missing here: {lacks}; unknown to it: "
                f"{adds}). Give the kinds of masks that it was trained on, or train it again."
            )

    @classmethod
    def of(
        cls,
        picture: Picture,
        px_per_degree: float | Degree | None = None,
        *,
        compute_cues: bool = True,
        model: Model | None = None,
        masks: Masks | None = None,
    ) -> "Predictor":
        """Compute an image's cues.

        The default `model` is the shipped one that reads cue maps. The weaker one that reads the
        pixels is used if `compute_cues` is False or, after a warning, if the maps are unavailable.
        `px_per_degree` is in image pixels. Without it, the image is as large as in training.
        """
        cues = None
        if model is None:
            cues = get_cues(picture) if compute_cues else None
            model = Model.shipped(semantic=cues is not None)
        if masks is not None and model.recipe.semantics != "masks":
            raise GazegraphError(f"this model ({model.recipe}) does not use masks. Leave them out.")
        if px_per_degree is None:
            px_per_degree = model.as_in_training(picture.size)
        x, y = np.broadcast_to(px_per_degree, 2).astype(float).tolist()
        if not (0 < x < np.inf and 0 < y < np.inf):
            raise GazegraphError(f"px_per_degree is {px_per_degree}. Give a number above 0.")
        return cls(model, model.recipe.field(picture, (x, y), masks, cues))

    def path(
        self, length: int = STAGES, seed: Seed | None = None, *, focused: bool = True
    ) -> list[PredictedFixation]:
        """Return LSPI's likeliest path or, with a seed, a sample.

        A sample that is not `focused` is drawn from `next_fixation` itself. It varies as much as
        observers do, and is less like any one of them.
        """
        if length < 1:
            raise GazegraphError(f"the length is {length}. Ask for one fixation or more.")
        viewer, random = self.model.viewer, None if seed is None else np.random.default_rng(seed)
        if random is None:
            points = follow(self._start, self.model.policy, length)
        elif focused:
            points = viewer.focused.sample(self.field, self._focused_appeal, length, random)
        else:
            points = viewer.sample(self.field, self._appeal, length, random)
        durations_ms = viewer.durations_ms(self.field, points, random)
        return list(map(PredictedFixation, *points.T.tolist(), durations_ms.tolist()))

    def next_fixation(self, history: Sequence[Sequence[float]] | Floats = ()) -> Floats:
        """Return the probability that the fixation after `history` falls in each cell of a grid.

        `history` holds rows that begin with x and y. The grid covers the image, and sums to 1.
        """
        points = np.array([row[:2] for row in history], float).reshape(-1, 2)
        if not np.isfinite(points).all():
            raise GazegraphError("the history has a fixation with no position. Leave it out.")
        odds = self._odds(from_centre(self.field, points)).astype(float)
        cells: Floats = (odds / self.field.area)[self.field.labels]
        return cells / float(cells.sum())

    def log2_density(self, path: Floats) -> Floats:
        """Return, for each fixation given those before it, the bits gained over a uniform guess."""
        past, places = from_centre(self.field, path), self.field.place_of(path[:, :2])
        odds = np.array([self._odds(past[: index + 2]) for index in range(len(path))], float)
        chances = odds[np.arange(len(path)), places] / odds.sum(axis=1)
        bits: Floats = np.log2(chances / self.field.area[places])
        return bits

    @cached_property
    def _start(self) -> PathState:
        return start_state(self.field)

    @cached_property
    def _appeal(self) -> Floats32:
        return self.model.viewer.appeal(self.field)

    @cached_property
    def _focused_appeal(self) -> Floats32:
        return self.model.viewer.focused.appeal(self.field)

    def _odds(self, past: Floats32) -> Floats32:
        return self.model.viewer.odds(self.field, self._appeal, past)


def predict(
    picture: Picture,
    px_per_degree: float | Degree | None = None,
    length: int = STAGES,
    seed: Seed | None = None,
    *,
    compute_cues: bool = True,
) -> list[PredictedFixation]:
    """Return one path from the shipped model, in image pixels. `Predictor` gives many."""
    return Predictor.of(picture, px_per_degree, compute_cues=compute_cues).path(length, seed)
