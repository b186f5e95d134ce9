"""What a detector is, and how one is run on an image."""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeGuard, runtime_checkable

import numpy as np
from PIL import Image

from gazegraph._utils.arrays import Pixels
from gazegraph.cues.cache import get_cues
from gazegraph.cues.maps import Cues
from gazegraph.detect.gaze import Graph
from gazegraph.detect.verification import Verified
from gazegraph.detect.windows import WindowDetector
from gazegraph.errors import GazegraphError
from gazegraph.images import Picture
from gazegraph.inputs import Detection

Finder = Callable[[Graph | None], Iterable[Detection]]
"""Finds the candidates in one image: about a graph's ROIs or, given None, everywhere."""


@runtime_checkable
class Detector(Protocol):
    def open(self, image: Pixels) -> Finder:
        """Return the finder for an RGB image. It is called again whenever the ROIs change."""

    def threshold(self, graph: Graph | None) -> float:
        """Return the lowest score that counts as a detection with this gaze, or with none."""


def uses_maps(detector: Detector) -> TypeGuard[WindowDetector]:
    """Whether cue maps verify its boxes. The paper's rule is left as the paper has it."""
    return isinstance(detector, WindowDetector) and detector.scale_rule == "learned"


def _checked(image: Pixels) -> Pixels:
    if image.dtype != np.uint8 or image.shape[2:] != (3,) or not image.size:
        raise GazegraphError(
            f"the image is {image.dtype} of shape {image.shape}. Give 8-bit RGB, as "
            "gazegraph.images.Picture(path).load() does for any file."
        )
    return image


def at_size(image: Pixels, size: tuple[float, float] | None) -> Pixels:
    """Return the image in the pixels that gaze is in, should the file be a resized copy."""
    own = image.shape[1::-1]
    if size is None or own == (seen := (max(round(size[0]), 1), max(round(size[1]), 1))):
        return image
    if own == seen[::-1]:
        raise GazegraphError(
            f"the image is {own[0]}x{own[1]}, but was seen as {seen[0]}x{seen[1]}. "
            "Save it the way up that it was shown."
        )
    return np.array(Image.fromarray(image).resize(seen, Image.Resampling.BILINEAR))


class Search:
    """One image under one detector. What has been searched is kept as the ROIs form."""

    def __init__(
        self, image: Picture | Pixels, detector: Detector, *, cues: Cues | bool = True
    ) -> None:
        self._image = image.load() if isinstance(image, Picture) else _checked(image)
        self._detector = detector
        if uses_maps(detector) and (maps := get_cues(image) if cues is True else cues):
            self._detector = Verified.of(detector, maps)
        self._finders: dict[tuple[float, float] | None, Finder] = {}

    def update(self, graph: Graph | None, *, keep_all: bool = False) -> tuple[Detection, ...]:
        """Return what `detect` would, searching only what earlier calls have not."""
        if graph is not None and not graph.rois:
            return ()
        size = None if graph is None else graph.size
        if size not in self._finders:
            self._finders[size] = self._detector.open(at_size(self._image, size))
        found = sorted(self._finders[size](graph), key=lambda detection: -detection.score)
        if keep_all:
            return tuple(found)
        threshold = self._detector.threshold(graph)
        return tuple(detection for detection in found if detection.score >= threshold)


def detect(
    image: Picture | Pixels,
    detector: Detector,
    graph: Graph | None = None,
    *,
    keep_all: bool = False,
    cues: Cues | bool = True,
) -> tuple[Detection, ...]:
    """Return the detections about the ROIs of `graph` or, without one, everywhere; best first.

    `keep_all` adds the candidates that score below the detector's threshold. `cues` are the image's
    maps if they are at hand, True to get them, or False to do without.
    """
    return Search(image, detector, cues=cues).update(graph, keep_all=keep_all)
