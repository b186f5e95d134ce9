"""Attentional bias: how dwell divides between two parts of what a detector found."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.inputs import Detection
from gazegraph.rois.snapshot import Snapshot

Box = tuple[float, float, float, float]
WHOLE: Box = (0.0, 0.0, 1.0, 1.0)
EYES: Box = (0.0, 0.1, 1.0, 0.48)
NOSE_AND_MOUTH: Box = (0.15, 0.48, 0.85, 1.0)
"""Left, top, right and bottom, as parts of a face's box, which runs from brow to chin."""
_FLOOR = 0.05
"""Added to both shares, so that a part that nobody looked at gives a finite ratio."""


def parts(detections: Iterable[Detection], labels: Sequence[str], part: Box = WHOLE) -> list[Box]:
    """Return the same part of each box that has one of the labels.

    >>> parts([Detection("face", 100, 200, 300, 400, 1.0)], ["face"], NOSE_AND_MOUTH)
    [(130.0, 296.0, 270.0, 400.0)]
    """
    left, top, right, bottom = part
    sized = ((d.x0, d.y0, d.x1 - d.x0, d.y1 - d.y0) for d in detections if d.label in labels)
    return [(x + left * w, y + top * h, x + right * w, y + bottom * h) for x, y, w, h in sized]


def log_ratio(graph: Snapshot, first: Sequence[Box], second: Sequence[Box]) -> Floats | None:
    """Return the log of the dwell on `first` over that on what `second` has besides.

    None where either was not found, or neither was looked at.
    """
    if not (first and second):
        return None
    on_first = graph.inside(first).max(axis=0)
    on_second = graph.inside(second).max(axis=0) * (1 - on_first)
    a, b = on_first @ graph.dwell, on_second @ graph.dwell
    if a + b == 0:
        return None
    return np.array([math.log((a / (a + b) + _FLOOR) / (b / (a + b) + _FLOOR))])


def eyes_to_mouth(graph: Snapshot, detections: Sequence[Detection]) -> Floats | None:
    """Eyes against nose and mouth: the paper's cue to a neutral or an expressive face."""
    eyes, rest = (parts(detections, ["face"], part) for part in (EYES, NOSE_AND_MOUTH))
    return log_ratio(graph, eyes, rest)


def face_to_body(graph: Snapshot, detections: Sequence[Detection]) -> Floats | None:
    """The head against the rest of the person."""
    return log_ratio(graph, parts(detections, ["face", "head"]), parts(detections, ["person"]))
