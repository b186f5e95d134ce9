"""Detections as the names of ROIs, and as ROIs themselves."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from gazegraph._utils.arrays import Bools, Floats
from gazegraph.inputs import Detection
from gazegraph.rois.regions import Region, rectangle

TRACKER_ERROR_DEG = 0.5
"""A fixation this near a box counts as on it."""


class Fixated(Protocol):
    """What is needed here of a `RoiGraph`."""

    @property
    def points(self) -> Floats: ...

    @property
    def px_per_degree(self) -> tuple[float, float]: ...


def _fixations_on(box: Detection, points: Floats, px_per_degree: tuple[float, float]) -> Bools:
    """Say which rows of `points` lie on a box."""
    dx, dy = (TRACKER_ERROR_DEG * px for px in px_per_degree)
    x, y = points[:, 0], points[:, 1]
    return (box.x0 - dx <= x) & (x <= box.x1 + dx) & (box.y0 - dy <= y) & (y <= box.y1 + dy)


def looked_at(detections: Iterable[Detection], graph: Fixated) -> list[Detection]:
    """Return the boxes on which a fixation fell."""
    points = graph.points
    return [box for box in detections if _fixations_on(box, points, graph.px_per_degree).any()]


def name_rois(graph: Fixated, detections: Iterable[Detection]) -> dict[int, str]:
    """Name each ROI, by id, after the smallest box that holds half or more of its fixations.

    So an ROI on a person's head is "head", and one on the body "person". Others are left out.
    """
    points = graph.points
    rois = points[:, 3].astype(np.int64)
    totals = np.bincount(rois)
    names: dict[int, str] = {}
    for box in sorted(detections, key=lambda box: (box.x1 - box.x0) * (box.y1 - box.y0)):
        held = np.bincount(rois[_fixations_on(box, points, graph.px_per_degree)])
        for roi in np.flatnonzero(held).tolist():
            if 2 * held[roi] >= totals[roi]:
                names.setdefault(roi, box.label)
    return names


def as_regions(detections: Sequence[Detection]) -> tuple[Region, ...]:
    """Return detections as defined ROIs, numbered from the left within each label.

    >>> boxes = [Detection("head", 90, 0, 99, 9, 0.9), Detection("head", 10, 0, 19, 9, 0.8)]
    >>> [(region.name, region.box[0]) for region in as_regions(boxes)]
    [('head_1', 10.0), ('head_2', 90.0)]
    """
    seen: Counter[str] = Counter()
    regions = []
    for box in sorted(detections, key=lambda box: (box.x0, box.y0)):
        seen[box.label] += 1
        name = f"{box.label}_{seen[box.label]}"
        regions.append(rectangle(name, box.x0, box.y0, box.x1 - box.x0, box.y1 - box.y0))
    return tuple(regions)
