"""Fitting a classifier to labelled images, and measuring it on images that it has not seen."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.stats import beta

from gazegraph._utils.arrays import Bools, Floats, Ints
from gazegraph.classify.classifier import Classifier, softmax
from gazegraph.classify.features import FEATURES

_PENALTIES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
_SLOPES = (1e-3, 30.0)


class Examples(NamedTuple):
    features: str
    values: Floats
    """Images x looks x features: an image may be there with the gaze of several groups."""
    labels: Ints
    """Each image's place in `classes`."""
    classes: tuple[str, ...]
    weights: Floats
    """How much each image counts within its class."""

    def where(self, chosen: Bools) -> "Examples":
        return self._replace(
            values=self.values[chosen], labels=self.labels[chosen], weights=self.weights[chosen]
        )


class Accuracy(NamedTuple):
    """The mean of the classes' recalls, with its 95% interval."""

    balanced: float
    low: float
    high: float


def _scales(centred: Floats, blocks: Sequence[int]) -> Floats:
    """Give each block of features the same total variance. What is constant is left out."""
    variance = np.split((centred**2).mean(axis=0), np.cumsum(blocks)[:-1])
    total = np.repeat([each.sum() for each in variance], blocks)
    scales: Floats = (total > 1e-12) / np.sqrt(np.maximum(total, 1e-12))
    return scales


def _calibration(scores: Floats, truth: Floats, shares: Floats) -> tuple[float, float]:
    """Return the log loss of held-out scores at the best slope, and that slope (Platt 1999)."""

    def loss(slope: float) -> float:
        return -float(shares @ (truth * np.log(softmax(slope * scores) + 1e-12)).sum(axis=1))

    best = minimize_scalar(loss, bounds=_SLOPES, method="bounded", options={"xatol": 0.01})
    return best.fun, best.x


def fit(examples: Examples) -> Classifier:
    """Fit a ridge regression. Leaving out each image in turn sets its penalty and calibration."""
    images, looks, _ = examples.values.shape
    labels, count = examples.labels, len(examples.classes)
    shares = examples.weights / np.bincount(labels, examples.weights)[labels] / count
    shares = np.repeat(shares / looks, looks)
    values = examples.values.reshape(images * looks, -1)
    known, root = ~np.isnan(values), np.sqrt(shares)[:, None]
    mean = shares @ np.where(known, values, 0) / np.maximum(shares @ known, 1e-12)
    centred = np.where(known, values - mean, 0)
    scales = _scales(centred, FEATURES[examples.features].blocks)
    targets = np.eye(count)[np.repeat(labels, looks)] - 1 / count
    # A few images that happen to be separable must not give probabilities of 0 and 1.
    truth = 1 / count + targets * images / (images + count**2)
    u, s, vt = np.linalg.svd(centred * scales * root, full_matrices=False)
    basis = np.hstack([u, root])  # the last column is the intercept's
    projected, grouped = basis.T @ (targets * root), basis.reshape(images, looks, -1)

    def tried(penalty: float) -> tuple[float, float, float]:
        kept = np.append(s**2 / (s**2 + penalty), 1)
        residuals = targets * root - basis * kept @ projected
        unexplained = np.eye(looks) - grouped * kept @ grouped.transpose(0, 2, 1)
        errors = np.linalg.solve(unexplained, residuals.reshape(images, looks, count))
        return *_calibration(targets - errors.reshape(-1, count) / root, truth, shares), penalty

    _, slope, penalty = min(map(tried, _PENALTIES))
    weights = slope * scales[:, None] * (vt.T * (s / (s**2 + penalty)) @ projected[:-1])
    return Classifier(examples.features, examples.classes, mean, weights)


def folds_of(labels: Ints, groups: Ints, folds: int | None) -> list[Bools]:
    """Deal the images, class by class, into folds, or one to a fold. A group stays together."""
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    order = np.lexsort((np.random.default_rng(0).random(len(first)), labels[first]))
    fold = (np.argsort(order) % (folds or len(first)))[group_of]
    return [fold == each for each in np.unique(fold)]


def held_out(examples: Examples, folds: Iterable[Bools]) -> Floats:
    """Return images x looks x classes probabilities, each from a fit without the image's fold."""
    probabilities = np.empty((*examples.values.shape[:2], len(examples.classes)))
    for fold in folds:
        probabilities[fold] = fit(examples.where(~fold)).probabilities(examples.values[fold])
    return probabilities


def accuracy(right: Floats, labels: Ints) -> Accuracy:
    """Return the balanced accuracy, given how often each image was classified rightly, 0 to 1.

    The interval joins the classes' Jeffreys intervals, so it is wide where a class is small.
    """
    sizes = np.bincount(labels)
    hits = np.bincount(labels, right)
    draws = beta.rvs(hits + 0.5, sizes - hits + 0.5, size=(10_000, len(sizes)), random_state=0)
    low, high = np.quantile(draws.mean(axis=1), (0.025, 0.975)).tolist()
    balanced = float((hits / sizes).mean())
    return Accuracy(balanced, min(low, balanced), max(high, balanced))
