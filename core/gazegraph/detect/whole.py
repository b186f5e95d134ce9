"""Detectors that take the whole image at once. Gaze picks out the boxes that were looked at."""

import math
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass
from functools import cache
from typing import Any

from gazegraph.arrays import Pixels
from gazegraph.detect.naming import fixations_on
from gazegraph.detect.search import Finder
from gazegraph.errors import GazegraphError
from gazegraph.inputs import Detection
from gazegraph.rois.graph import RoiGraph


def _checked(box: Any) -> Detection:
    try:
        label, *numbers = astuple(box) if isinstance(box, Detection) else box
        x0, y0, x1, y1, score = map(float, numbers)
        if x0 < x1 and y0 < y1 and math.isfinite(x0 + y0 + x1 + y1 + score):
            return Detection(str(label), x0, y0, x1, y1, score)
    except (TypeError, ValueError):
        pass
    raise GazegraphError(
        f"the detector gave {box!r}. Return (label, x0, y0, x1, y1, score) for each box, "
        "with x0 < x1 and y0 < y1."
    )


@dataclass(frozen=True)
class WholeImageDetector:
    """A function from an RGB image to (label, x0, y0, x1, y1, score) rows, as a `Detector`."""

    function: Callable[[Pixels], Iterable[Any]]
    lowest_score: float = -math.inf

    def open(self, image: Pixels) -> Finder:
        @cache
        def boxes() -> list[Detection]:
            return [_checked(box) for box in self.function(image)]

        def find(graph: RoiGraph | None) -> list[Detection]:
            if graph is None:
                return boxes()
            points = graph.points
            return [box for box in boxes() if fixations_on(box, points, graph.px_per_degree).any()]

        return find

    def threshold(self, graph: RoiGraph | None) -> float:
        return self.lowest_score
