"""The frontal face cascade that scikit-image ships (Liao et al. 2007).

scikit-image's own loop gives no scores and takes several times as long, so a kernel here runs it.
"""

import math
from xml.etree import ElementTree

import cv2
import numpy as np
from skimage import data

from gazegraph._utils.arrays import Floats, Ints
from gazegraph._utils.compiled import njit
from gazegraph.detect.pyramid import Pyramid, Tile
from gazegraph.detect.scanner import FIELDS, LEVEL, SCORE

_SAMPLES = 4
_CELLS = 6
_WINDOW = _SAMPLES * _CELLS
_BORDER = 2
"""A window's score gathers the hits this many pixels to either side of it."""


@njit(nogil=True, cache=True)
def _thirds(sums: Floats, y: int, x: np.uint64, width: np.uint64) -> tuple[float, float, float]:
    """Return the sums of three neighbouring strips, from the image's top down to `y`."""
    row, third = np.uint64(y), x + width + width
    a, b, c, d = sums[row, x], sums[row, x + width], sums[row, third], sums[row, third + width]
    return b - a, c - b, d - c


@njit(nogil=True, cache=True)
def _margins(sums: Floats, blocks: Ints, votes: Floats, ends: Ints, needed: Floats) -> Floats:
    """Return each window's summed margin over the stages, or 0 where a stage rejects it."""
    out = np.zeros((sums.shape[0] - _WINDOW, sums.shape[1] - _WINDOW))
    alive, totals = np.empty(out.shape[1], np.uint64), np.empty(out.shape[1])
    for i in range(out.shape[0]):
        count, weak = out.shape[1], 0
        for n in range(count):
            alive[n] = n
        # A stage is run over all the row's survivors at once, which leaves no branch to mispredict.
        for stage in range(len(ends)):
            totals[:count] = -needed[stage]
            while weak < ends[stage] and count:
                y, h, w = i + blocks[weak, 1], blocks[weak, 3], np.uint64(blocks[weak, 2])
                for n in range(count):
                    x = alive[n] + np.uint64(blocks[weak, 0])
                    a, b = _thirds(sums, y, x, w), _thirds(sums, y + h, x, w)
                    c, d = _thirds(sums, y + 2 * h, x, w), _thirds(sums, y + 3 * h, x, w)
                    middle, code = c[1] - b[1], 0
                    upper = b[0] - a[0], b[1] - a[1], b[2] - a[2], c[2] - b[2]
                    lower = d[2] - c[2], d[1] - c[1], d[0] - c[0], c[0] - b[0]
                    for block in upper + lower:  # clockwise from the top left
                        code = 2 * code + (block >= middle)
                    totals[n] += votes[weak, code]
                weak += 1
            kept = 0
            for n in range(count):
                passed = totals[n] > -1e-5
                out[i, alive[n]] = (out[i, alive[n]] + totals[n]) * passed
                alive[kept] = alive[n]
                kept += passed
            count = kept
    return out


@njit(nogil=True, cache=True)
def _gathered(margins: Floats, tile: tuple[int, int, int, int, int], cell_px: float) -> Floats:
    level, top, left, bottom, right = tile
    out, count = np.empty(((bottom - top) * (right - left), FIELDS)), 0
    for i in range(bottom - top):
        for j in range(right - left):
            total = x = y = 0.0
            for dy in range(2 * _BORDER + 1):
                for dx in range(2 * _BORDER + 1):
                    margin = margins[i * _SAMPLES + dy, j * _SAMPLES + dx]
                    total, x, y = total + margin, x + margin * dx, y + margin * dy
            if total > 0:
                x = left + j - _CELLS / 2 + (x / total - _BORDER) / _SAMPLES
                y = top + i + (y / total - _BORDER) / _SAMPLES
                for k, edge in enumerate((x, y, x + _CELLS, y + _CELLS)):
                    out[count, k] = edge * cell_px
                out[count, SCORE], out[count, -1] = math.log(total), cell_px
                for k, index in enumerate((level, top + i, left + j)):
                    out[count, LEVEL + k] = index
                count += 1
    return out[:count].copy()


class FaceCascade:
    size = _CELLS, _CELLS
    overhang = 0

    def __init__(self) -> None:
        root = ElementTree.parse(data.lbp_frontal_face_cascade_filename())

        def numbers(tag: str) -> Floats:
            return np.array([(node.text or "").split() for node in root.iter(tag)], np.float64)

        nodes, leaves = numbers("internalNodes").astype(np.int64), numbers("leafValues")
        codes = np.arange(256)
        chosen = nodes[:, 3 + codes // 32] >> codes % 32 & 1
        self._stages = (
            numbers("rect").astype(np.int64)[nodes[:, 2]],
            np.ascontiguousarray(np.where(chosen, leaves[:, :1], leaves[:, 1:])),
            np.cumsum([len(stage) for stage in root.iter("weakClassifiers")], dtype=np.int64),
            numbers("stageThreshold").ravel(),
        )

    def margins(self, grey: Floats) -> Floats:
        """Return how clearly the 24-pixel window from each pixel on is a face, or 0 for not."""
        return _margins(np.asarray(cv2.integral(grey, sdepth=cv2.CV_64F)), *self._stages)

    def scan(self, pyramid: Pyramid, tile: Tile) -> Floats:
        pixels = pyramid.pixels(tile.covered(self.size), _SAMPLES, _BORDER)
        # Whole grey levels make the sums exact, so that ties fall alike in every tile.
        margins = self.margins(np.rint(pixels).astype(np.float64))
        return _gathered(margins, (*tile,), pyramid.cell_px(tile.level))
