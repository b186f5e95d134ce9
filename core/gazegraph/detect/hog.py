"""Histograms of oriented gradients, in the form of Felzenszwalb et al. 2010 (section 6)."""

import math

import numpy as np

from gazegraph._utils.arrays import Floats32
from gazegraph._utils.compiled import njit
from gazegraph.detect.pyramid import Pyramid, Tile

CHANNELS = 32
"""18 signed orientations, 9 unsigned, 4 gradient energies, and 1 that marks cells off the image."""
_SAMPLES = 6
_CLIP = np.float32(0.2)
_ZERO = np.float32(0)
_COS = np.cos(np.arange(9) * np.pi / 9).astype(np.float32)
_SIN = np.sin(np.arange(9) * np.pi / 9).astype(np.float32)


@njit(nogil=True, cache=True, fastmath=True)
def _histograms(pixels: Floats32, rows: int, columns: int) -> Floats32:
    """Share each pixel's gradient between the four cells whose centres surround it."""
    cells = np.zeros((rows + 2, (columns + 2) * 18), np.float32)
    width = pixels.shape[1] - 2
    magnitude, bins = np.empty(width, np.float32), np.empty(width, np.uint32)
    line = np.empty(cells.shape[1], np.float32)
    starts, shares = np.empty(width, np.uint32), np.empty(width, np.float32)
    for x in range(width):
        starts[x], shares[x] = x // _SAMPLES * 18, (x % _SAMPLES + 0.5) / _SAMPLES
    for y in range(pixels.shape[0] - 2):
        above, below = pixels[y, 1:], pixels[y + 2, 1:]
        before, after = pixels[y + 1], pixels[y + 1, 2:]
        for x in range(width):
            dx, dy = after[x] - before[x], below[x] - above[x]
            best, chosen = _ZERO, np.uint32(0)
            for k in range(9):
                along = _COS[k] * dx + _SIN[k] * dy
                signed = np.uint32(k) if along > 0 else np.uint32(k + 9)
                chosen = signed if abs(along) > best else chosen
                best = max(best, abs(along))
            magnitude[x], bins[x] = best, starts[x] + chosen
        line[:] = 0
        for x in range(width):
            right = magnitude[x] * shares[x]
            line[bins[x]] += magnitude[x] - right
            line[bins[x] + np.uint32(18)] += right
        down = np.float32((y % _SAMPLES + 0.5) / _SAMPLES)
        upper, lower = cells[y // _SAMPLES], cells[y // _SAMPLES + 1]
        for i in range(len(line)):
            upper[i] += line[i] - down * line[i]
            lower[i] += down * line[i]
    return cells.reshape(rows + 2, columns + 2, 18)


@njit(nogil=True, cache=True, fastmath=True)
def _normalised(cells: Floats32, top: int, left: int, bottom: int, right: int) -> Floats32:
    """Normalise by the four blocks about each cell. The bounds are the image's, in the tile."""
    rows, columns = cells.shape[0] - 4, cells.shape[1] - 4
    energy = np.empty((rows + 2, columns + 2), np.float32)
    for i in range(rows + 2):
        for j in range(columns + 2):
            total = _ZERO
            for k in range(9):
                unsigned = cells[i + 1, j + 1, k] + cells[i + 1, j + 1, k + 9]
                total += unsigned * unsigned
            energy[i, j] = total
    gain = np.empty((rows + 1, columns + 1), np.float32)
    for i in range(rows + 1):
        for j in range(columns + 1):
            block = energy[i, j] + energy[i, j + 1] + energy[i + 1, j] + energy[i + 1, j + 1]
            # The floor keeps the noise in flat areas from being scaled up into edges.
            gain[i, j] = 1 / math.sqrt(block + 1000)
    out = np.zeros((rows, columns, CHANNELS), np.float32)
    for i in range(rows):
        for j in range(columns):
            if not (top <= i < bottom and left <= j < right):
                out[i, j, 31] = 0.5
                continue
            a, b, c, d = gain[i, j], gain[i, j + 1], gain[i + 1, j], gain[i + 1, j + 1]
            sum_a = sum_b = sum_c = sum_d = _ZERO
            for k in range(27):
                if k < 18:
                    value = cells[i + 2, j + 2, k]
                else:
                    value = cells[i + 2, j + 2, k - 18] + cells[i + 2, j + 2, k - 9]
                by_a, by_b = min(value * a, _CLIP), min(value * b, _CLIP)
                by_c, by_d = min(value * c, _CLIP), min(value * d, _CLIP)
                out[i, j, k] = np.float32(0.5) * (by_a + by_b + by_c + by_d)
                sum_a, sum_b, sum_c, sum_d = sum_a + by_a, sum_b + by_b, sum_c + by_c, sum_d + by_d
            for k, total in enumerate((sum_a, sum_b, sum_c, sum_d)):
                out[i, j, 27 + k] = np.float32(0.125) * total
    return out


def hog(pyramid: Pyramid, tile: Tile) -> Floats32:
    """Return rows x columns x CHANNELS. A cell's values don't depend on the tile that holds it."""
    # A cell is normalised by its neighbours, which in turn gather from half a cell further out.
    pixels = pyramid.pixels(tile, _SAMPLES, border=_SAMPLES + _SAMPLES // 2 + 1)
    cells = _histograms(pixels, tile.bottom - tile.top + 2, tile.right - tile.left + 2)
    bottom, right = pyramid.shape(tile.level)
    return _normalised(cells, -tile.top, -tile.left, bottom - tile.top, right - tile.left)
