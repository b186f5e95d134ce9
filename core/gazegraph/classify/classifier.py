"""A linear classifier with calibrated probabilities, and its file of plain arrays."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph._utils.versioned import DAMAGE, load_arrays, save_arrays
from gazegraph.errors import GazegraphError

FORMAT = 1
UNDECIDED = "undecided"
DECISIVE_ODDS = 2.0
"""A class is named only if it is this many times as likely as the next."""


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    probability: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return probability


@dataclass(frozen=True, eq=False)
class Classifier:
    """Its probabilities take all classes to be equally common."""

    features: str
    """The name of the features that it reads: a key of `gazegraph.classify.features.FEATURES`."""
    classes: tuple[str, ...]
    mean: Floats
    """The features' values at which all classes are equally likely. NaN stands for it."""
    weights: Floats
    """Features x classes."""

    def probabilities(self, values: Floats | None) -> Floats:
        """Return each class's probability. With nothing to go by, they are equal."""
        if values is None:
            return np.full(len(self.classes), 1 / len(self.classes))
        if values.shape[-1] != len(self.weights):
            raise GazegraphError(
                f"the classifier reads {len(self.weights)} features, but there are "
                f"{values.shape[-1]}. Train it again with this version of gazegraph."
            )
        return softmax(np.where(np.isnan(values), 0, values - self.mean) @ self.weights)

    def decide(self, probabilities: Floats) -> str:
        """Return the likeliest class, or "undecided" where the next is nearly as likely."""
        *_, second, best = probabilities.argsort().tolist()
        decisive = probabilities[best] >= DECISIVE_ODDS * probabilities[second]
        return str(self.classes[best]) if decisive else UNDECIDED

    def save(self, path: Path) -> None:
        save_arrays(path, asdict(self), FORMAT)

    @classmethod
    def load(cls, path: Path) -> "Classifier":
        try:
            stored = load_arrays(path, FORMAT)
            features, classes = str(stored["features"]), tuple(stored["classes"].tolist())
            mean, weights = stored["mean"].astype(float), stored["weights"].astype(float)
            if weights.shape == (len(mean), len(classes)) and np.isfinite(mean @ weights).all():
                return cls(features, classes, mean, weights)
        except DAMAGE:
            pass
        raise GazegraphError(
            f'"{path}" is no classifier, or is damaged. Make one with gazegraph classify train.'
        )
