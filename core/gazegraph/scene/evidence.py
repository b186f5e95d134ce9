"""What the scene classifiers go by: where gaze went, and what the image shows there."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gazegraph.arrays import Floats, Floats32, Ints
from gazegraph.cues.cache import find_objects
from gazegraph.cues.maps import Cues
from gazegraph.images import Picture
from gazegraph.inputs import Detection
from gazegraph.rois.graph import Roi, RoiGraph

if TYPE_CHECKING:
    from gazegraph.detect import Detector

DETECTORS = ("face", "head", "person")
_LEAST_DWELL_S = 0.05
"""What a fixation counts for at least, since one that still lasts has no duration yet."""


@dataclass(frozen=True)
class Look:
    """A still copy of an ROI graph, which can be read while the graph goes on growing."""

    rois: tuple[Roi, ...]
    counts: Ints
    points: Floats
    size: tuple[float, float] | None
    px_per_degree: tuple[float, float]

    @classmethod
    def at(cls, graph: RoiGraph, picture: Picture | None = None) -> "Look":
        size = graph.size or (picture.size if picture else None)
        return cls(graph.rois, graph.counts, graph.points, size, graph.px_per_degree)

    @cached_property
    def dwell(self) -> Floats:
        """Each fixation's share of the time."""
        dwell_s = np.fmax(self.points[:, 2], _LEAST_DWELL_S)
        shares: Floats = dwell_s / dwell_s.sum()
        return shares

    def spread(self, rows: int, columns: int) -> tuple[Floats32, Floats32]:
        """Return each fixation's weights on the rows and on the columns of a map of the image."""
        assert self.size is not None
        along = []
        for axis, cells in ((1, rows), (0, columns)):
            place = np.clip(self.points[:, axis] / self.size[axis], 0, 1) * cells - 0.5
            # The cap keeps the far tails from denormal numbers, which are very slow.
            weights = np.exp(-0.5 * np.minimum((np.arange(cells) - place[:, None]) ** 2, 36))
            along.append((weights / weights.sum(axis=1, keepdims=True)).astype(np.float32))
        return along[0], along[1]

    def dwell_map(self, rows: int, columns: int) -> Floats32:
        on_rows, on_columns = self.spread(rows, columns)
        return (on_rows.T * self.dwell.astype(np.float32)) @ on_columns

    def roi_means(self, values: Floats) -> Floats:
        """Return the mean by dwell in each ROI, given a value for each fixation."""
        places = np.searchsorted([roi.id for roi in self.rois], self.points[:, 3])
        return np.bincount(places, values * self.dwell) / np.bincount(places, self.dwell)

    def at_fixations(self, values: Floats32) -> Floats:
        """Return what a map of the image holds about each fixation."""
        on_rows, on_columns = self.spread(*values.shape)
        return np.asarray((on_rows @ values * on_columns).sum(axis=1), dtype=np.float64)

    def inside(self, boxes: Sequence[Sequence[float]], margin_deg: float = 0.0) -> Floats:
        """Return boxes x fixations: 1 where the fixation is in the box x0, y0, x1, y1."""
        corners = np.reshape(boxes, (-1, 1, 4))
        margin, places = np.multiply(self.px_per_degree, margin_deg), self.points[:, :2]
        within = (corners[..., :2] - margin <= places) & (places < corners[..., 2:] + margin)
        return np.asarray(within.all(axis=2), dtype=np.float64)


class Found(NamedTuple):
    """What the detectors found about the ROIs."""

    detections: tuple[Detection, ...]
    candidates: tuple[Detection, ...]
    """All that the built-in detectors considered, also below their thresholds."""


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

    def __init__(self, picture: Picture, detectors: Sequence["Detector"] | None = None) -> None:
        from gazegraph.detect import Search

        pixels, self._size = picture.load(), picture.size
        self._searches = [(d, Search(pixels, d)) for d in detectors or built_in_detectors()]
        self._objects = find_objects(picture)

    def update(self, graph: RoiGraph) -> Found:
        from gazegraph.detect import looked_at

        sx, sy = np.divide(graph.size or self._size, self._size).tolist()
        objects = [
            Detection(box.label, box.x0 * sx, box.y0 * sy, box.x1 * sx, box.y1 * sy, box.score)
            for box in self._objects
        ]
        detections, candidates = looked_at(objects, graph), []
        better_known = {box.label for box in objects}
        for detector, search in self._searches:
            found, threshold = search.update(graph, keep_all=True), detector.threshold(graph)
            candidates += found
            detections += [d for d in found if d.score >= threshold and d.label not in better_known]
        return Found(tuple(detections), tuple(candidates))
