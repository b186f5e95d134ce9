"""What is known of an image, besides the gaze on it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gazegraph.classify.detector_features import DETECTORS, Surfaces, detector_features
from gazegraph.cues.maps import Cues
from gazegraph.detect.prepared import find_objects
from gazegraph.errors import GazegraphError
from gazegraph.images import Picture
from gazegraph.inputs import Detection
from gazegraph.rois.snapshot import Snapshot

if TYPE_CHECKING:
    from gazegraph.detect import Detector

SURE = 0.75
"""The least probability of a box that is kept, since a wrong box misleads more than none."""


class Found(NamedTuple):
    """What the detectors found about the ROIs."""

    detections: tuple[Detection, ...]
    features: tuple[float, ...]
    """The values of `DETECTOR_FEATURES`. Only a search without cue maps has them."""


class Evidence(NamedTuple):
    """What is known of an image. None is unknown."""

    cues: Cues | None = None
    found: Found | None = None


def built_in_detectors() -> list["Detector"]:
    # Not at the top: an experiment's process judges scenes, but must not pay for the detectors.
    from gazegraph.detect import get_detector

    return [get_detector(name) for name in DETECTORS]


class Inspection:
    """One image under the built-in detectors, and the objects that it was prepared with."""

    def __init__(
        self,
        picture: Picture,
        detectors: Sequence["Detector"] | None = None,
        cues: Cues | None = None,
        *,
        with_objects: bool = True,
    ) -> None:
        from gazegraph.detect import Search

        pixels, self._picture = picture.load(), picture
        self._surfaces = None if cues else Surfaces(pixels)
        self._searches = [
            Search(pixels, d, cues=cues or False) for d in detectors or built_in_detectors()
        ]
        self._objects = find_objects(picture) if with_objects else ()

    def update(self, graph: Snapshot) -> Found:
        from gazegraph.detect import looked_at

        sx, sy = np.divide(graph.size or self._picture.size, self._picture.size).tolist()
        objects = [
            Detection(box.label, box.x0 * sx, box.y0 * sy, box.x1 * sx, box.y1 * sy, box.score)
            for box in self._objects
        ]
        detections = looked_at(objects, graph)
        candidates: list[Detection] = []
        better_known = {box.label for box in objects}
        for search in self._searches:
            try:
                found = search.update(graph, keep_all=True)
            except GazegraphError as error:
                raise GazegraphError(f'"{self._picture.path}": {error}') from error
            candidates += found
            detections += [d for d in found if d.score >= SURE and d.label not in better_known]
        features = detector_features(graph, self._surfaces, candidates) if self._surfaces else ()
        return Found(tuple(detections), features)
