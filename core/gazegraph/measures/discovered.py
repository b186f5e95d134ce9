"""The pooled ROIs as an ROI file, to preregister and to apply to a new sample."""

import pandas as pd

from gazegraph._utils.arrays import Floats
from gazegraph.images.names import UNKNOWN_SCREEN
from gazegraph.pipeline.scene import Scene
from gazegraph.rois.pooled.outlines import as_polygon
from gazegraph.rois.regions import polygon


def discovered_rows(scenes: dict[str, Scene]) -> pd.DataFrame:
    """It has no further columns, since an ROI file takes those for conditions."""
    rows = []
    for image, scene in scenes.items():
        # No later trial can be matched to a screen with no name, unless there is nothing else.
        if image.startswith(UNKNOWN_SCREEN) or (not image and len(scenes) > 1):
            continue
        for roi, outline in scene.pool.snapshot().outlines.items():
            name, corners = f"{scene.labels.get(roi, 'roi')}_{roi}", as_polygon(outline)
            if polygon(name, corners.tolist()).area >= 1:
                rows.append((image, name, "polygon", _written(corners)))
    return pd.DataFrame(rows, columns=["image", "name", "shape", "points"])


def _written(corners: Floats) -> str:
    """
    >>> import numpy as np
    >>> _written(np.array([[0, 1.25], [10, 0], [5, 8]])), _written(np.array([[-1.0, 2]]))
    ('0 1.25; 10 0; 5 8', '(-1 2)')
    """
    text = "; ".join(f"{x:.10g} {y:.10g}" for x, y in (corners + 0.0).tolist())
    return f"({text})" if text.startswith("-") else text  # or a spreadsheet would see a formula
