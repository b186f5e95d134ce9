"""Linear filters over a HOG pyramid (Katti et al. 2010, section 4.1)."""

from dataclasses import dataclass

import numpy as np

from gazegraph._utils.arrays import Floats, Floats32
from gazegraph._utils.compiled import njit
from gazegraph.detect.hog import CHANNELS, hog
from gazegraph.detect.pyramid import Pyramid, Tile
from gazegraph.detect.scanner import FIELDS, LEVEL, SCORE


@njit(nogil=True, cache=True, fastmath=True)
def _response(features: Floats32, weights: Floats32, row: int, column: int) -> float:
    start, total = np.uint64(column * CHANNELS), np.float32(0)
    for i in range(weights.shape[0]):
        for k in range(np.uint64(weights.shape[1])):
            total += features[row + i, start + np.uint64(k)] * weights[i, k]
    return float(total)


@njit(nogil=True, cache=True)
def _peaks(
    features: Floats32,
    weights: Floats32,
    biases: Floats,
    tile: tuple[int, int, int, int, int],
    cell_px: float,
) -> Floats:
    level, top, left, bottom, right = tile
    scores, scoring = np.full((bottom - top + 2, right - left + 2), -np.inf), weights[SCORE]
    for i in range(bottom - top):
        for j in range(right - left):
            scores[i + 1, j + 1] = _response(features, scoring, i, j) + biases[SCORE]
    out, count = np.empty((scores.size // 4, FIELDS)), 0
    for i in range(bottom - top):
        for j in range(right - left):
            score = scores[i + 1, j + 1]
            peak = score > 0
            for k in range(4):  # Of equal neighbours the first wins, so peaks never touch.
                peak = peak and score > scores[i + k // 3, j + k % 3]
                peak = peak and score >= scores[i + 2 - k // 3, j + 2 - k % 3]
            if peak:
                for k in range(4):
                    edge = _response(features, weights[k], i, j) + biases[k]
                    out[count, k] = (edge + (top + i if k % 2 else left + j)) * cell_px
                out[count, SCORE], out[count, -1] = score, cell_px
                for k, index in enumerate((level, top + i, left + j)):
                    out[count, LEVEL + k] = index
                count += 1
    return out[:count].copy()


@dataclass(frozen=True)
class Filters:
    """Four filters that give a box's edges, in cells from the window's top centre, and a fifth.

    That one scores the window, and a peak above 0 is a candidate.
    """

    weights: Floats32
    """5 x rows x columns x CHANNELS."""
    biases: Floats
    overhang: int

    @property
    def size(self) -> tuple[int, int]:
        return self.weights.shape[2], self.weights.shape[1]

    def scan(self, pyramid: Pyramid, tile: Tile) -> Floats:
        features = hog(pyramid, tile.covered(self.size))
        rows = features.reshape(len(features), -1)
        weights = self.weights.reshape(*self.weights.shape[:2], -1)
        return _peaks(rows, weights, self.biases, (*tile,), pyramid.cell_px(tile.level))
