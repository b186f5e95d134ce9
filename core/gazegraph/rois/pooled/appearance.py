"""What an image shows at each place, as far as pooling and naming need it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from gazegraph._utils.arrays import Floats, Floats32, sigmoid
from gazegraph._utils.versioned import load_arrays

FORMAT = 1
TRAINED = Path(__file__).with_name("trained")
COARSE = 32
"""So many leading components tell the large parts of one image apart."""

Weights = Mapping[str, Floats32]


@cache
def shipped(name: str) -> Weights:
    """Return the model for `gaze` alone, or the one for gaze on an `image`."""
    return load_arrays(TRAINED / f"{name}.npz", FORMAT)


def unit(vectors: Floats32) -> Floats32:
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return np.asarray(vectors / (lengths + np.float32(1e-6)), dtype=np.float32)


def shares(along: Floats, cells: int) -> Floats32:
    """Return the weights that interpolate between cells, for places from 0 to 1.

    >>> shares(np.array([0.0, 0.5]), 2).tolist()
    [[1.0, 0.0], [0.5, 0.5]]
    """
    at = (along * cells - 0.5).clip(0, cells - 1)
    return np.asarray(np.maximum(1 - np.abs(at[:, None] - np.arange(cells)), 0), dtype=np.float32)


def sample(grid: Floats32, places: Floats) -> Floats32:
    """Interpolate rows x columns x channels at places whose x and y run from 0 to 1."""
    last = np.array(grid.shape[1::-1]) - 1
    at = (places * (last + 1) - 0.5).clip(0, last)
    before = at.astype(np.intp)
    (left, top), (right, bottom) = before.T, np.minimum(before + 1, last).T
    across, down = (at - before).astype(np.float32).T[..., None]
    upper, lower = (grid[y, left] * (1 - across) + grid[y, right] * across for y in (top, bottom))
    return np.asarray(upper * (1 - down) + lower * down, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Appearance:
    """Grids of rows x columns x channels, each over the whole image."""

    fine: Floats32
    coarse: Floats32
    """Unit vectors, like `fine`: the product of two says how alike their places look."""
    traits: Floats32
    """What the model has learned to compare."""
    kinds: Floats32
    """The probability of each of `names.LABELS`, of another object, and of a thing in a hand."""
    weights: Weights

    @classmethod
    def of(cls, features: Floats32, weights: Weights | None = None) -> "Appearance":
        """Read it from DINOv2's features, which are `Cues.features`."""
        weights = weights or shipped("image")
        patches = features.reshape(-1, features.shape[2]) - weights["mean"]
        fine, traits, kinds = (
            (patches @ weights[name]).reshape(*features.shape[:2], -1)
            for name in ("components", "traits", "kinds")
        )
        coarse = fine[..., :COARSE] - fine[..., :COARSE].mean(axis=(0, 1))
        traits = traits + weights["traits_bias"]
        chances = sigmoid(np.asarray(kinds + weights["kinds_bias"], np.float32))
        return cls(unit(fine), unit(coarse), traits, chances, weights)
