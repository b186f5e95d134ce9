"""The cue maps of one image, read out from its DINOv2 features."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazegraph._utils.arrays import Floats32, sigmoid
from gazegraph.cues import density

ATTRIBUTES = (
    *("text", "face", "emotion", "sound", "smell", "taste"),
    *("touch", "motion", "operability", "watchability", "touched", "gazed"),
)
"""The semantic attributes of Xu et al. 2014. `gazed` is what someone in the image looks at."""
WEIGHTS = Path(__file__).with_name("weights")
_ELSEWHERE = np.float32(0.01)
"""The least weight of a patch, so that an image with nobody in it is described as a whole."""

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Cues:
    """Each map covers the whole image, at a resolution of its own."""

    maps: dict[str, Floats32]
    content: NDArray[np.int8]
    """The features, rows x columns x 384 in steps of `content_step`, for a lab's own classes."""
    content_step: Floats32

    @property
    def features(self) -> Floats32:
        return np.asarray(self.content * self.content_step, dtype=np.float32)

    @cached_property
    def content_of_people(self) -> Floats32:
        """The mean features of the faces, and then of what moves: how they are turned and posed."""
        parts = (self.content_at(self.maps[name] + _ELSEWHERE) for name in ("face", "motion"))
        return np.concatenate(list(parts))

    def content_at(self, weights: Floats32) -> Floats32:
        """Return the mean of the features under a map of weights."""
        weighed = np.flatnonzero(weights > 1e-3 * weights.max())
        shares = weights.ravel()[weighed]
        patches = self.content.reshape(weights.size, -1)[weighed].astype(np.float32)
        mean: Floats32 = shares / shares.sum() @ patches * self.content_step
        return mean


@cache
def load_read_out(path: Path) -> Arrays:
    with np.load(path) as stored:
        return dict(stored)


def attribute_maps(patches: Floats32, weights: Arrays) -> Floats32:
    """Return each attribute's probability at each patch, as rows x columns x 12."""
    logits = patches @ weights["weights"] + weights["bias"]
    return np.asarray(sigmoid(logits), dtype=np.float32)


def with_content(maps: Mapping[str, Floats32], patches: Floats32) -> Cues:
    """Round maps and features as the cache does, so that a result never depends on the cache."""
    step = np.maximum(np.abs(patches).max(axis=(0, 1)), 1e-6) / np.float32(127)
    rounded = {name: each.astype(np.float16).astype(np.float32) for name, each in maps.items()}
    return Cues(rounded, np.round(patches / step).astype(np.int8), step)


def read_cues(patches: Floats32) -> Cues:
    action = load_read_out(WEIGHTS / "action.npz")
    attributes = attribute_maps(patches, load_read_out(WEIGHTS / "attributes.npz"))
    maps = dict(zip(ATTRIBUTES, attributes.transpose(2, 0, 1), strict=True))
    maps |= density.read_out(patches)
    return with_content(maps | {"action": patches @ action["weights"] + action["bias"]}, patches)
