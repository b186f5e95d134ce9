"""What belongs together in an image, by the likeness that pooled ROIs are grouped by."""

import numpy as np

from gazegraph._utils.arrays import Floats32, Ints
from gazegraph.cues.maps import Cues
from gazegraph.rois.pooled.appearance import Appearance

OBJECT_HISTORY = (
    "object/stay",
    "object/one alike",
    "object/return",
    "object/one alike before",
)
_UNLIKE = 0.3
"""Places whose cosine is lower have nothing in common."""
_REACH_DEG = 5.0


def appearance_of(cues: Cues) -> Floats32:
    """Return rows x columns of unit vectors. The product of two says how alike their places are."""
    return Appearance.of(cues.features).coarse


def _alike(appearance: Floats32, others: Floats32) -> Floats32:
    likeness: Floats32 = np.maximum(appearance @ others.swapaxes(-1, -2) - np.float32(_UNLIKE), 0)
    return likeness


def _near(offsets_deg: Floats32) -> Floats32:
    # The cap keeps the far tails from denormal numbers, which are very slow.
    near: Floats32 = np.exp(-np.minimum(offsets_deg**2 / np.float32(2 * _REACH_DEG**2), 15))
    return near


def object_cues(
    appearance: Floats32, points_deg: Floats32, density: Floats32
) -> dict[str, Floats32]:
    """Return how much gaze the whole object at each cell draws, and how large that object is."""
    columns = density.shape[1]
    x, y = points_deg[0, :columns], points_deg[1, ::columns]
    together = _alike(appearance, appearance).reshape(*density.shape, *density.shape)
    together *= _near(y[:, None] - y)[:, None, :, None]
    together *= _near(x[:, None] - x)[:, None]
    both = np.column_stack([density.ravel(), np.ones(density.size, np.float32)])
    gaze, size = np.log(together.reshape(density.size, -1) @ both / 30 + 0.01).T
    return {"object/gaze": gaze, "object/size": size}


def object_history(
    appearance: Floats32, points_deg: Floats32, places: Ints | None, past: Ints
) -> Floats32:
    """Return OBJECT_HISTORY x paths x places, given paths x places and paths x earlier places.

    For `places`, None is all of them, on one path.
    """
    chosen = np.s_[None, :] if places is None else (places,)
    alike = _alike(appearance[past], appearance[chosen])
    x, y = (axis[chosen][:, None] - axis[past][..., None] for axis in points_deg)
    together = alike * _near(np.sqrt(x * x + y * y))
    before = together[:, :-1].max(axis=1), alike[:, :-1].max(axis=1)
    return np.stack([together[:, -1], alike[:, -1], *before])
