"""What each ROI shows, read from the image under its fixations."""

from typing import NamedTuple

import cv2
import numpy as np

from gazegraph._utils.arrays import Floats, Floats32, Ints, sigmoid
from gazegraph.rois.pooled.appearance import Appearance, sample

LEAST_P = {"face": 0.65, "text": 0.8, "animal": 0.85, "person": 0.75}
"""An ROI gets the first of these names that is at least so likely, or none."""
LABELS = tuple(LEAST_P)


class Name(NamedTuple):
    label: str
    p: float


def evidence(look: Appearance, places: Floats, groups: Ints) -> Floats32:
    """Return a row for each group: how much of each kind lies under its places, and next to them.

    Places run from 0 to 1, and groups count from 0.
    """
    beside = cv2.dilate(look.kinds, np.ones((3, 3), np.uint8))
    values = sample(np.dstack([look.kinds, beside]), places)
    # Whole steps add up alike in any order.
    sums = [np.bincount(groups, np.rint(column * 2.0**20)) for column in values.T]
    means = np.transpose(sums) / 2.0**20 / np.bincount(groups)[:, None]
    return np.hstack([np.sqrt(means), means], dtype=np.float32)


def name_rois(
    look: Appearance, points: Floats, rois: Ints, size: tuple[float, float]
) -> dict[int, Name]:
    """Name the ROIs that can be named, given x and y in pixels and the ROI of each fixation."""
    if not len(rois):
        return {}
    ids, groups = np.unique(rois, return_inverse=True)
    seen = evidence(look, points[:, :2] / size, groups)
    chances = sigmoid(seen @ look.weights["names"] + look.weights["names_bias"])
    names: dict[int, Name] = {}
    for label, column in zip(LABELS, chances.T.tolist(), strict=True):
        for roi, p in zip(ids.tolist(), column, strict=True):
            if p >= LEAST_P[label]:
                names.setdefault(roi, Name(label, round(p, 3)))
    return names
