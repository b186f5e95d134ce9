"""An image at many scales, of which only the tiles that are asked for are ever resampled."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from gazegraph._utils.arrays import Floats32, Pixels
from gazegraph._utils.compiled import njit

LEVELS_PER_OCTAVE = 12
LEVELS = 5 * LEVELS_PER_OCTAVE
_FINEST_CELLS = 200 * 150
"""Level 0 cuts any image into this many cells, since photographs are framed alike at any size."""
_SMALLEST_CELL_PX = 2.0


class Tile(NamedTuple):
    """A block of one level's cells. As a block of windows, the cells at their top centres."""

    level: int
    top: int
    left: int
    bottom: int
    right: int

    def covered(self, size: tuple[int, int]) -> "Tile":
        """Return the cells under this block of windows, each of the given width and height."""
        level, top, left, bottom, right = self
        half = size[0] // 2
        return Tile(level, top, left - half, bottom + size[1] - 1, right + half - 1)


@njit(nogil=True, cache=True, fastmath=True)
def _resample(source: Pixels, y0: float, x0: float, step: float, out: Floats32) -> None:
    """Sample bilinearly from (x0, y0) on, repeating the edge beyond the image."""
    height, width = source.shape
    columns = np.empty((2, out.shape[1]), np.uint32)
    across = np.empty(out.shape[1], np.float32)
    for j in range(out.shape[1]):
        x = min(max(x0 + j * step, 0.0), width - 1.0)
        columns[0, j], columns[1, j], across[j] = int(x), min(int(x) + 1, width - 1), x - int(x)
    first, last = np.int64(columns[0, 0]), np.int64(columns[1, -1]) + 1
    line = np.empty(width, np.float32)
    part = line[first:last]
    for i in range(out.shape[0]):
        y = min(max(y0 + i * step, 0.0), height - 1.0)
        upper, lower = source[int(y), first:last], source[min(int(y) + 1, height - 1), first:last]
        down = np.float32(y - int(y))
        for j in range(len(part)):
            part[j] = np.float32(upper[j]) + down * (np.float32(lower[j]) - np.float32(upper[j]))
        for j in range(out.shape[1]):
            left = line[columns[0, j]]
            out[i, j] = left + across[j] * (line[columns[1, j]] - left)


class Pyramid:
    """Works on grey, so that a stimulus gives the same boxes with or without its colour."""

    def __init__(self, image: Pixels) -> None:
        self.height, self.width = image.shape[:2]
        self._finest_px = math.sqrt(self.height * self.width / _FINEST_CELLS)
        self.first_level = max(math.ceil(self.level_of(_SMALLEST_CELL_PX)), 0)
        self._halvings: list[Pixels] = [np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))]

    def cell_px(self, level: int) -> float:
        """Return the side of a level's cells, in image pixels."""
        return self._finest_px * math.pow(2, level / LEVELS_PER_OCTAVE)

    def shape(self, level: int) -> tuple[int, int]:
        """Return the rows and columns of cells that the image has at a level."""
        cell_px = self.cell_px(level)
        return round(self.height / cell_px), round(self.width / cell_px)

    def level_of(self, cell_px: float) -> float:
        return LEVELS_PER_OCTAVE * math.log2(cell_px / self._finest_px)

    def pixels(self, tile: Tile, samples: int, border: int) -> Floats32:
        """Return a tile with `samples` pixels to a cell's side, and `border` more all round."""
        step = self.cell_px(tile.level) / samples
        halvings = max(int(math.log2(step) + 0.2), 0)
        while len(self._halvings) <= halvings:
            self._halvings.append(np.asarray(cv2.pyrDown(self._halvings[-1])))
        rows, columns = tile.bottom - tile.top, tile.right - tile.left
        out = np.empty((rows * samples + 2 * border, columns * samples + 2 * border), np.float32)
        y0 = (tile.top * samples - border + 0.5) * step - 0.5
        x0 = (tile.left * samples - border + 0.5) * step - 0.5
        shrink = 1 << halvings
        _resample(self._halvings[halvings], y0 / shrink, x0 / shrink, step / shrink, out)
        return out
