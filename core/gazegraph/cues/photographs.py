"""Whether an image is a photograph of a scene, the only kind that the models have learned from."""

from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from gazegraph.cues.maps import Arrays, Cues

WEIGHTS = Path(__file__).with_name("photographs.npz")
LEAST_SHARE = 0.6


@cache
def _read_out(path: Path) -> Arrays:
    with np.load(path) as stored:
        return dict(stored)


@lru_cache(maxsize=4)
def photographic_share(cues: Cues, weights: Path = WEIGHTS) -> float:
    """Return the mean over the patches of the probability of being part of such a photograph."""
    read_out = _read_out(weights)
    logits = cues.content @ (cues.content_step * read_out["weights"]) + read_out["bias"]
    return float(0.5 + 0.5 * np.tanh(logits / 2).mean())


def is_photograph(cues: Cues) -> bool:
    return photographic_share(cues) >= LEAST_SHARE
