"""The built-in detectors: a scanner run on the windows that gaze picks out, or on all."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from gazegraph._utils.arrays import Bools, Floats, Pixels, sigmoid
from gazegraph.detect import focus
from gazegraph.detect.gaze import Gaze, Graph, agreement
from gazegraph.detect.pyramid import Pyramid, Tile
from gazegraph.detect.scanner import FIELDS, SCORE, Scanner
from gazegraph.detect.scoring import distinct, gaze_cues, image_cues
from gazegraph.inputs import Detection

ScaleRule = Literal["learned", "katti"]
SHIPPED = Path(__file__).with_name("trained")
_WORTH_REFINING = 0.15
_LEAST_SCORE = 0.005


@dataclass(frozen=True)
class Tuning:
    """Logistic weights for `image_cues` and `gaze_cues`, and each mode's threshold."""

    image_weights: Floats
    gaze_weights: Floats
    exhaustive_threshold: float
    katti_threshold: float
    focused_thresholds: Floats
    """For little gaze and for much."""


@dataclass(frozen=True)
class WindowDetector:
    label: str
    scanner: Scanner
    prior: focus.Prior
    tuning: Tuning
    scale_rule: ScaleRule = "learned"
    folder: Path = SHIPPED
    """Where its trained files are."""

    def open(self, image: Pixels) -> "WindowFinder":
        return WindowFinder(self, Pyramid(image))

    def threshold(self, graph: Graph | None) -> float:
        if graph is None:
            return self.tuning.exhaustive_threshold
        if self.scale_rule == "katti":
            return self.tuning.katti_threshold
        return float(np.interp(agreement(graph), (0, 1), self.tuning.focused_thresholds))

    def cues(self, candidates: Floats, gaze: Gaze | None) -> Floats:
        if gaze is None:
            return image_cues(candidates)
        return gaze_cues(candidates, gaze, self.scanner.size, self.prior.depth_cells)

    def best(self, candidates: Floats, gaze: Gaze | None) -> Floats:
        """Return one candidate for each object, scored by the probability that it is right."""
        weights = self.tuning.image_weights if gaze is None else self.tuning.gaze_weights
        scores = sigmoid(self.cues(candidates, gaze) @ weights)
        return distinct(candidates[scores >= _LEAST_SCORE], scores[scores >= _LEAST_SCORE])


class WindowFinder:
    def __init__(self, detector: WindowDetector, pyramid: Pyramid) -> None:
        self._detector, self._pyramid = detector, pyramid
        self._scanned: dict[Tile, Floats] = {}

    def __call__(self, graph: Graph | None) -> list[Detection]:
        best = self._detector.best(*self.candidates(graph))
        return [Detection(self._detector.label, *row) for row in best[:, : SCORE + 1].tolist()]

    def candidates(
        self, graph: Graph | None, worth: Callable[[Floats], Bools] | None = None
    ) -> tuple[Floats, Gaze | None]:
        """Return all that the scanner finds, and the gaze by which to score it.

        `worth` says which spots of gaze are worth a search.
        """
        detector, pyramid, scanner = self._detector, self._pyramid, self._detector.scanner
        if graph is None:
            return self._scan(focus.everywhere(pyramid, scanner)), None
        if detector.scale_rule == "katti":
            return self._scan(focus.of_roi_size(pyramid, scanner, detector.prior, graph.rois)), None
        gaze = Gaze(graph, (pyramid.width, pyramid.height))
        wanted = True if worth is None else worth(gaze.spots)
        coarse = self._scan(focus.about_gaze(pyramid, scanner, detector.prior, gaze, wanted))
        best = detector.best(coarse, gaze)
        tiles = focus.about_candidates(pyramid, scanner, best[best[:, SCORE] >= _WORTH_REFINING])
        return np.vstack([coarse, self._scan(tiles)]), gaze

    def _scan(self, tiles: list[Tile]) -> Floats:
        for tile in tiles:
            if tile not in self._scanned:
                self._scanned[tile] = self._detector.scanner.scan(self._pyramid, tile)
        found = np.concatenate([np.empty((0, FIELDS)), *(self._scanned[tile] for tile in tiles)])
        found[:, :4] = found[:, :4].clip(0, (self._pyramid.width, self._pyramid.height) * 2)
        return np.asarray(found[(found[:, 2:4] > found[:, :2]).all(axis=1)])
