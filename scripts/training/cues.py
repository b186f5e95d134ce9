"""Train the read-outs of OSIE's twelve attributes from DINOv2's features.

python scripts/training/cues.py [--images all|odd] [--out DIR]
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
import osie
from sklearn.linear_model import LogisticRegression

from gazegraph._utils.files import replacing
from gazegraph.cues.maps import WEIGHTS

RIDGE = 1.0
CALIBRATION_STRIDE = 7


@cache
def patch_shares(name):
    """Return the share of each patch that each attribute covers, as 768 x 12."""
    sampled = osie.masks(name)[2::5, 2::5].reshape(24, 5, 32, 5, -1)
    return sampled.mean(axis=(1, 3), dtype=np.float32).reshape(24 * 32, -1)


def fit_attributes(names):
    """Find each attribute's direction by ridge regression, then turn it into a probability."""
    squares, products, sample = 0.0, 0.0, []
    for i, name in enumerate(names):
        patches = osie.features(name).reshape(24 * 32, -1)
        patches, shares = np.pad(patches, ((0, 0), (0, 1)), constant_values=1), patch_shares(name)
        squares = squares + (patches.T @ patches).astype(float) / len(patches)
        products = products + (patches.T @ shares).astype(float) / len(patches)
        rows = slice(i % CALIBRATION_STRIDE, None, CALIBRATION_STRIDE)
        sample.append((patches[rows, :-1].copy(), shares[rows] > 0.5))
    penalty = np.diag([RIDGE * len(names)] * (len(squares) - 1) + [0])
    directions = np.linalg.solve(squares + penalty, products)[:-1].astype(np.float32)
    patches, inside = map(np.vstack, zip(*sample, strict=True))
    scores = patches @ directions
    directions, scores = directions / scores.std(axis=0), scores / scores.std(axis=0)
    fits = [LogisticRegression().fit(scores[:, [k]], inside[:, k]) for k in range(inside.shape[1])]
    slopes, biases = np.float32([(fit.coef_.item(), fit.intercept_.item()) for fit in fits]).T
    return {"weights": directions * slopes, "bias": biases}


def save(path, arrays):
    with replacing(path) as scratch:
        np.savez(scratch, **arrays)


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--images", choices=("all", "odd"), default="all")
    parser.add_argument("--out", type=Path, help="a folder, in place of the package")
    return parser.parse_args()


if __name__ == "__main__":
    given = arguments(__doc__)
    save((given.out or WEIGHTS) / "attributes.npz", fit_attributes(osie.names(given.images)))
