"""Features that need no image model: the people in an image, and what gaze lay on."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from gazegraph._utils.arrays import Floats32, Pixels
from gazegraph.inputs import Detection
from gazegraph.rois.snapshot import Snapshot

DETECTORS = ("face", "head", "person")
DETECTOR_FEATURES = (
    *DETECTORS,
    *("gaze_below_head", "skin_in_head"),
    *("on_skin", "on_foliage", "on_vivid", "on_dark", "on_white", "on_straight_edges"),
)
_CELLS = (64, 48)
_FINE = 3
"""Colours are told apart at this many points along each side of a cell."""
_LEAST_COLOUR = 0.02
_SOMEBODY = 0.05


class Surfaces:
    """Coarse maps of an image's colours and edges. Those of colour are NaN if it has none."""

    def __init__(self, pixels: Pixels) -> None:
        size = (_CELLS[0] * _FINE, _CELLS[1] * _FINE)
        small = Image.fromarray(pixels).resize(size, Image.Resampling.BOX)
        red, green, blue = np.asarray(small, np.float32).transpose(2, 0, 1) + 8
        # Ratios between the channels change little with how light or dark a surface is.
        ruddy, warm = np.log(red / green), np.log(green / blue)
        if ruddy.std() + warm.std() < _LEAST_COLOUR:
            ruddy = ruddy * np.nan
        known = ruddy * 0 + 1
        distance = ((ruddy - 0.33) / 0.13) ** 2 + ((warm - ruddy / 2) / 0.09) ** 2
        self.skin: Floats32 = np.exp(-0.5 * np.minimum(distance, 36))
        light = np.asarray(small.convert("L"), np.float32)
        down, across = (np.square(slope) + 1e-3 for slope in np.gradient(light))
        strength = np.minimum(np.sqrt(down + across) / 8, 1)
        fine = [
            self.skin,
            known * ((warm - ruddy > 0.15) & (ruddy > -0.05)),
            known * (np.hypot(ruddy, warm) > 0.9),
            light < 45,
            light > 225,
            strength * ((down - across) / (down + across)) ** 8,
        ]
        cells = np.array(fine, np.float32).reshape(-1, _CELLS[1], _FINE, _CELLS[0], _FINE)
        self.maps: Floats32 = cells.sum(axis=2).sum(axis=3).reshape(len(fine), -1) / _FINE**2

    def skin_in(self, head: Detection, size: tuple[float, float]) -> float:
        """Return the share of skin where a head has its face."""
        width, height = head.x1 - head.x0, head.y1 - head.y0
        scale_x, scale_y = np.divide(self.skin.shape[::-1], size)
        left, right = (max(int((head.x0 + part * width) * scale_x), 0) for part in (0.2, 0.8))
        top, bottom = (max(int((head.y0 + part * height) * scale_y), 0) for part in (0.3, 0.9))
        face = self.skin[top : bottom + 1, left : right + 1]
        return float(face.mean()) if face.size else 0.0


def detector_features(
    graph: Snapshot, surfaces: Surfaces, candidates: Sequence[Detection]
) -> tuple[float, ...]:
    """Return `DETECTOR_FEATURES`, given all candidates, best first. NaN is unknown."""
    if not graph.rois or graph.size is None:
        return (np.nan,) * len(DETECTOR_FEATURES)
    scores = [next((d.score for d in candidates if d.label == name), 0.0) for name in DETECTORS]
    heads = [box for box in candidates if box.label == "head"][:5]
    below = np.nan
    if heads:  # people act on what lies below their heads, and gaze follows
        gaze_y = float(graph.dwell @ graph.points[:, 1])
        below = (gaze_y - (heads[0].y0 + heads[0].y1) / 2) / graph.size[1]
    shares = surfaces.maps @ graph.dwell_map(*_CELLS[::-1]).ravel()
    if max(scores) < _SOMEBODY:  # or a blank image, having no straight edges, would seem alive
        shares = shares * np.nan
    in_head = max((head.score * surfaces.skin_in(head, graph.size) for head in heads), default=0.0)
    return *scores, below, *np.sqrt([in_head, *shares]).tolist()
