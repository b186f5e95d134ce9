"""The built-in detectors with cue maps, which verify and refine what the search finds.

The maps know well what is a head or a person, but are coarse. The windows are often wrong about
that, but place their edges to a pixel or two. So a box's score comes from the maps, and its edges
from both.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from gazegraph._utils.arrays import Floats, Floats32, Pixels, sigmoid
from gazegraph._utils.versioned import load_arrays
from gazegraph.cues.maps import Arrays, Cues
from gazegraph.detect.gaze import Gaze, Graph
from gazegraph.detect.pyramid import Pyramid
from gazegraph.detect.scanner import SCORE
from gazegraph.detect.scoring import distinct
from gazegraph.detect.votes import LEAST_WEIGHT, Votes, overlaps, read_out
from gazegraph.detect.windows import WindowDetector, WindowFinder
from gazegraph.inputs import Detection

FILE_NAME, FORMAT = "verification.npz", 1
THRESHOLD = 0.4
"""For calibrated scores, F1 is highest at half its own value (Lipton et al. 2014)."""
_SAME_IOU = 0.3
_WINDOW_PULL = 0.8
_ON_A_HEAD, _FACE_IOU = 0.2, 0.1
"""The least weight of the votes under a face, and its least overlap with their box."""


@cache
def _score_weights(folder: Path) -> Arrays:
    """Return logistic weights for the features of `candidates`, by label and way of searching."""
    return load_arrays(folder / FILE_NAME, FORMAT)


def candidates(votes: Votes, windows: Floats, gaze: Gaze | None) -> tuple[Floats, Floats]:
    """Return a box for each object that has votes, and the features by which to score it."""
    seeds = np.vstack([windows[:, :4], votes.boxes_at(None if gaze is None else gaze.spots)])
    found = votes.settled(seeds)
    found = found[found[:, SCORE] > 0]
    found = distinct(found, found[:, SCORE])
    boxes, (mass, strongest, agreement) = found[:, :4], found[:, SCORE:].T
    edges, backing = np.ascontiguousarray(windows[:, :4].T), np.zeros(len(boxes))
    for i, box in enumerate(boxes):
        iou = overlaps(box.copy(), edges)
        pull = _WINDOW_PULL * np.sqrt(iou * (iou > _SAME_IOU) * windows[:, SCORE])
        boxes[i], backing[i] = (box + edges @ pull) / (1 + pull.sum()), pull.max(initial=0)
    width, height = ((boxes[:, 2:] - boxes[:, :2]) / votes.cell_px).T
    # Beyond 16 cells a side size tells nothing more, and photographs have few such heads.
    small = np.log(np.minimum(width * height, 256) / 256) / 3
    features = np.ones(len(boxes)), np.sqrt(mass), strongest, agreement, backing, small, small**2
    return boxes, np.column_stack(features)


@dataclass(frozen=True)
class Verified:
    """A built-in detector for the one image whose votes it holds."""

    detector: WindowDetector
    logits: Floats32

    @classmethod
    def of(cls, detector: WindowDetector, cues: Cues) -> "Verified":
        logits = read_out(cues, detector.folder)
        return cls(detector, logits["person" if detector.label == "person" else "head"])

    def open(self, image: Pixels) -> "VerifiedFinder":
        votes = Votes(self.logits, (image.shape[1], image.shape[0]))
        return VerifiedFinder(self, WindowFinder(self.detector, Pyramid(image)), votes)

    def threshold(self, graph: Graph | None) -> float:
        return self.detector.threshold(graph) if self.detector.label == "face" else THRESHOLD


@dataclass(frozen=True)
class VerifiedFinder:
    verified: Verified
    finder: WindowFinder
    votes: Votes

    def windows(self, graph: Graph | None) -> tuple[Floats, Gaze | None]:
        """Search as without maps, but skip the spots of gaze where the maps see no such object."""
        found, gaze = self.finder.candidates(
            graph, lambda spots: self.votes.weight_at(spots) > LEAST_WEIGHT
        )
        return self.verified.detector.best(found, gaze), gaze

    def _on_a_head(self, face: Floats) -> bool:
        centre = (face[None, :2] + face[2:4]) / 2
        heads = np.ascontiguousarray(self.votes.boxes_at(centre).T)
        fits = overlaps(face[:4].copy(), heads).max(initial=0) > _FACE_IOU
        return bool(fits and self.votes.weight_at(centre)[0] > _ON_A_HEAD)

    def __call__(self, graph: Graph | None) -> list[Detection]:
        label, (windows, gaze) = self.verified.detector.label, self.windows(graph)
        if label == "face":  # a face has no votes of its own, but must lie on a head
            rows = windows[[self._on_a_head(face) for face in windows], : SCORE + 1]
        else:
            boxes, features = candidates(self.votes, windows, gaze)
            way = "exhaustive" if gaze is None else "focused"
            weights = _score_weights(self.verified.detector.folder)[f"{label}_{way}"]
            rows = np.column_stack([boxes, sigmoid(features @ weights)])
        return [Detection(label, *row) for row in rows.tolist()]
