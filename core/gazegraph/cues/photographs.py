"""Whether an image is a photograph of a scene, the only kind that the models have learned from."""

from functools import lru_cache
from pathlib import Path

from gazegraph._utils.arrays import sigmoid
from gazegraph.cues.maps import Cues, load_read_out

WEIGHTS = Path(__file__).with_name("photographs.npz")
LEAST_SHARE = 0.6


@lru_cache(maxsize=4)
def photographic_share(cues: Cues, weights: Path = WEIGHTS) -> float:
    """Return the mean over the patches of the probability of being part of such a photograph."""
    read_out = load_read_out(weights)
    logits = cues.content @ (cues.content_step * read_out["weights"]) + read_out["bias"]
    return float(sigmoid(logits).mean())


def is_photograph(cues: Cues) -> bool:
    return photographic_share(cues) >= LEAST_SHARE
