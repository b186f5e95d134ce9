"""The pooled ROIs as an ROI file, to preregister and to apply to a new sample."""

import cv2
import numpy as np
import pandas as pd

from gazegraph._utils.arrays import Floats
from gazegraph.images.names import UNKNOWN_SCREEN
from gazegraph.measures.clips import clip_pool, discovered_keyframes
from gazegraph.pipeline.scene import Scene
from gazegraph.rois.pooled.outlines import as_polygon

_TIMES = ["time_s", "start_s", "end_s"]
_STILL = [(np.zeros(2), np.nan, np.nan, np.nan)]


def discovered_rows(scenes: dict[str, Scene]) -> pd.DataFrame:
    """It has no further columns, since an ROI file takes those for conditions."""
    rows = []
    for image, scene in scenes.items():
        # No later trial can be matched to a screen with no name, unless there is nothing else.
        if image.startswith(UNKNOWN_SCREEN) or (not image and len(scenes) > 1):
            continue
        for roi, outline in scene.pool.snapshot().outlines.items():
            name, corners = f"{scene.labels.get(roi, 'roi')}_{roi}", as_polygon(outline)
            if cv2.contourArea(corners.astype(np.float32)) < 1:
                continue
            for shift, *times_s in (
                discovered_keyframes(pool, roi) if (pool := clip_pool(scene)) else _STILL
            ):
                rows.append(
                    (image, name, "polygon", _written((corners + shift).round(2)), *times_s)
                )
    table = pd.DataFrame(rows, columns=["image", "name", "shape", "points", *_TIMES]).round(4)
    return table if table["time_s"].notna().any() else table.drop(columns=_TIMES)


def _written(corners: Floats) -> str:
    """
    >>> _written(np.array([[0, 1.25], [10, 0], [5, 8]])), _written(np.array([[-1.0, 2]]))
    ('0 1.25; 10 0; 5 8', '(-1 2)')
    """
    text = "; ".join(["%.10g %.10g"] * len(corners)) % tuple((corners + 0.0).ravel().tolist())
    return f"({text})" if text.startswith("-") else text  # or a spreadsheet would see a formula
