"""Detectors that take the whole image at once. Gaze picks out the boxes that were looked at."""

import math
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass
from functools import cache
from typing import Any

from gazegraph._utils.arrays import Pixels
from gazegraph.detect.gaze import Graph
from gazegraph.detect.naming import looked_at
from gazegraph.detect.search import Finder
from gazegraph.errors import GazegraphError
from gazegraph.inputs import Detection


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
            try:
                # A copy, so that a function that draws on it does not spoil it for the others.
                found = list(self.function(image.copy()))
            except Exception as error:
                raise GazegraphError(
                    f"the detector failed ({type(error).__name__}: {error}). It must take an RGB "
                    "array and return a list of (label, x0, y0, x1, y1, score)."
                ) from error
            return [_checked(box) for box in found]

        return lambda graph: boxes() if graph is None else looked_at(boxes(), graph)

    def threshold(self, graph: Graph | None) -> float:
        return self.lowest_score
