"""What a detector is, and how one is run on an image."""

from collections.abc import Callable, Iterable
from typing import Protocol, runtime_checkable

from gazegraph.arrays import Pixels
from gazegraph.inputs import Detection
from gazegraph.rois.graph import RoiGraph

Finder = Callable[[RoiGraph | None], Iterable[Detection]]
"""Finds the candidates in one image: about a graph's ROIs or, given None, everywhere."""


@runtime_checkable
class Detector(Protocol):
    def open(self, image: Pixels) -> Finder:
        """Return the finder for an RGB image. It is called again whenever the ROIs change."""

    def threshold(self, graph: RoiGraph | None) -> float:
        """Return the lowest score that counts as a detection with this gaze, or with none."""


class Search:
    """One image under one detector. What has been searched is kept as the ROIs form."""

    def __init__(self, image: Pixels, detector: Detector) -> None:
        self._detector = detector
        self._find = detector.open(image)

    def update(self, graph: RoiGraph | None, *, keep_all: bool = False) -> tuple[Detection, ...]:
        """Return what `detect` would, searching only what earlier calls have not."""
        if graph is not None and not graph.rois:
            return ()
        found = sorted(self._find(graph), key=lambda detection: -detection.score)
        if keep_all:
            return tuple(found)
        threshold = self._detector.threshold(graph)
        return tuple(detection for detection in found if detection.score >= threshold)


def detect(
    image: Pixels, detector: Detector, graph: RoiGraph | None = None, *, keep_all: bool = False
) -> tuple[Detection, ...]:
    """Return the detections about the ROIs of `graph` or, without one, everywhere; best first.

    `keep_all` adds the candidates that score below the detector's threshold.
    """
    return Search(image, detector).update(graph, keep_all=keep_all)
