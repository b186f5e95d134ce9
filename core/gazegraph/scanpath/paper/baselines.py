"""The paper's baselines and ablations (figures 5 and 6), all on the same superpixels."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from gazegraph._utils.arrays import Bools, Floats, Floats32
from gazegraph._utils.progress import Progress, no_progress
from gazegraph.errors import GazegraphError
from gazegraph.scanpath.examples import Examples
from gazegraph.scanpath.field import STAGES, Field
from gazegraph.scanpath.lspi_state import follow, start_state
from gazegraph.scanpath.metrics.evaluation import as_table, pair_rows
from gazegraph.scanpath.paper.saliency import image_signature, itti_saliency
from gazegraph.scanpath.paper.superpixels import means, small_rgb
from gazegraph.scanpath.training import learn_policy

ABLATIONS: dict[str, tuple[float | None, str | None]] = {
    "LSPI": (None, None),
    "LSPI, discount 0": (0.0, None),
    "LSPI, no centre": (None, "centre"),
    "LSPI, no semantics": (None, "semantic"),
}
"""Each one's discount, where it is not the paper's, and the group of cues that it lacks."""


def winner_takes_all(field: Field, saliency: Floats | Floats32) -> Floats:
    """Return the path through the most salient superpixels, with the paper's visited mask."""
    alone = replace(field, names=("saliency",), cues=saliency[None].astype(np.float32))
    return follow(start_state(alone), np.tile([1.0, 0, 0], (STAGES, 1)), STAGES)


def linear_svm(cues: Floats32, positive: Bools, costs: Floats) -> Floats:
    """Return the weights of LIBLINEAR's default SVM (Fan et al. 2008), without its intercept.

    The loss is the squared hinge, and the intercept is penalised like any weight.
    """
    signed = np.c_[cues, np.ones(len(cues))] * np.where(positive, 1, -1)[:, None]

    def loss(weights: Floats) -> tuple[float, Floats]:
        short = np.maximum(1 - signed @ weights, 0)
        return weights @ weights / 2 + costs @ short**2, weights - 2 * (costs * short) @ signed

    start, exactly = np.zeros(signed.shape[1]), {"ftol": 1e-14}
    return np.asarray(minimize(loss, start, jac=True, method="L-BFGS-B", options=exactly).x[:-1])


def svm_weights(train: Examples) -> Floats:
    """Fit a linear SVM that tells fixated superpixels, by how often, from those never fixated."""
    counts = np.concatenate(
        [
            np.bincount(
                field.place_of(np.concatenate(seen.paths)[:, :2]), minlength=len(field.area)
            )
            for field, seen in zip(train.fields, train.recorded, strict=True)
        ]
    )
    cues = np.concatenate([field.cues.T for field in train.fields])
    fixated = counts > np.min(counts)
    weights = np.where(fixated, counts / counts[fixated].sum(), 1 / np.count_nonzero(~fixated))
    return linear_svm(cues, fixated, weights * len(counts))


def _lspi(
    train: Examples, discount: float | None, lacking: str | None
) -> Callable[[Field], Floats]:
    def cut(field: Field) -> Field:
        return field.without(lacking) if lacking else field

    policy = learn_policy(list(map(cut, train.fields)), train.recorded, discount)[-1].weights
    return lambda field: follow(start_state(cut(field)), policy, STAGES)


def compare(train: Examples, test: Examples, progress: Progress = no_progress) -> pd.DataFrame:
    """Return the scores of every method on the test images, pair by pair."""
    if train.recipe.preset == "default":
        raise GazegraphError("the baselines belong to the paper's model. Give --preset paper.")
    if not test.fields:
        raise GazegraphError("there is one image only. Give some to train on and some to test on.")
    ablations = progress(ABLATIONS.items(), "Training", len(ABLATIONS))
    learned = {name: _lspi(train, *ablation) for name, ablation in ablations}
    svm, random, parts = svm_weights(train), np.random.default_rng(0), []
    images = zip(test.fields, test.recorded, strict=True)
    for field, seen in progress(images, "Testing", len(test.fields)):
        rgb, winner = small_rgb(seen.require_picture().load()), partial(winner_takes_all, field)
        paths = {
            "random": random.random((STAGES, 2)) * field.size,
            "centre": winner(-np.hypot(*(field.points_deg - field.centre_deg[:, None]))),
            "Itti": winner(means(itti_saliency(rgb), field.labels)),
            "image signature": winner(means(image_signature(rgb), field.labels)),
            "SVM": winner(svm @ field.cues),
            **{name: method(field) for name, method in learned.items()},
        }
        parts += [pair_rows(seen), *(pair_rows(seen, n, {n: path}) for n, path in paths.items())]
    return as_table(parts)
