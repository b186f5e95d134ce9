"""Which windows of the pyramid are searched (Katti et al. 2010, section 4.2)."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from gazegraph._utils.arrays import Bools, Floats, Ints
from gazegraph._utils.compiled import njit
from gazegraph.detect.gaze import Gaze
from gazegraph.detect.pyramid import LEVELS, Pyramid, Tile
from gazegraph.detect.scanner import COLUMN, LEVEL, ROW, Scanner
from gazegraph.rois.snapshot import Roi

Neighbourhood = tuple[int, float, float, float, float]
"""A level, a window's row and column, and how many rows and columns to either side."""

EXHAUSTIVE_STRIDE = 2
_FIRST_STRIDE = 4
"""A focused search starts with every fourth level, and tries all about its best boxes."""
_FINE_LEVELS = (-2, -1, 1, 2)
_LEAST_PROMISE = 0.15
"""The least product of a spot's gaze and a level's weight, each beside the largest."""
_GAZE_ERROR_DEG = (2.0, 0.4)
"""How far a spot may lie from what was looked at, with little gaze and with much."""


@dataclass(frozen=True)
class Prior:
    """What training found of where gaze lies in a detector's window, and at which scales."""

    box_cells: Floats
    """The usual object's x0, y0, x1, y1, from the window's top centre."""
    depth_cells: float
    """How far below the window's top centre the spot of gaze lies."""
    reach_cells: Floats
    """How far from there it strays, along x and y."""
    level_weights: Floats
    """How common each level is among the objects looked at, with 1 for the commonest."""


@njit(nogil=True, cache=True)
def _join(tiles: Ints, width: int, height: int) -> Ints:
    """Join tiles wherever that leaves clearly fewer cells to compute, as each window costs too."""
    count = 0
    for n in range(len(tiles)):
        level, top, left, bottom, right = tiles[n]
        alone = (bottom - top + height) * (right - left + width)
        for other in tiles[:count]:
            if other[0] != level:
                continue
            y0, x0 = min(top, other[1]), min(left, other[2])
            y1, x1 = max(bottom, other[3]), max(right, other[4])
            apart = alone + (other[3] - other[1] + height) * (other[4] - other[2] + width)
            if (y1 - y0 + height) * (x1 - x0 + width) < 0.8 * apart:
                other[1], other[2], other[3], other[4] = y0, x0, y1, x1
                break
        else:
            for k in range(5):
                tiles[count, k] = tiles[n, k]
            count += 1
    return tiles[:count]


def _planned(wanted: Sequence[Neighbourhood], pyramid: Pyramid, scanner: Scanner) -> list[Tile]:
    """Return tiles that hold those of the wanted windows that lie on the image."""
    (width, height), over = scanner.size, scanner.overhang
    level, row, column, rows, columns = np.array(wanted, np.float64).reshape(-1, 5).T
    all_rows, all_columns = np.array([pyramid.shape(own[0]) for own in wanted]).reshape(-1, 2).T
    top, left = np.maximum(row - rows, -over), np.maximum(column - columns, width // 2 - over)
    bottom = np.minimum(row + rows, all_rows - height + over)
    right = np.minimum(column + columns, all_columns - width // 2 + over)
    tiles = np.rint(np.column_stack([level, top, left, bottom, right])).astype(np.int64)
    tiles[:, 3:] += 1
    real = (pyramid.first_level <= level) & (level < LEVELS) & (tiles[:, 1:3] < tiles[:, 3:]).all(1)
    return [Tile(*tile) for tile in _join(tiles[real], width + 2, height + 2).tolist()]


def everywhere(pyramid: Pyramid, scanner: Scanner, stride: int = EXHAUSTIVE_STRIDE) -> list[Tile]:
    levels = [(level, 0, 0, math.inf, math.inf) for level in range(0, LEVELS, stride)]
    return _planned(levels, pyramid, scanner)


def about_gaze(
    pyramid: Pyramid, scanner: Scanner, prior: Prior, gaze: Gaze, wanted: Bools | bool = True
) -> list[Tile]:
    """Return the windows that put a spot where gaze lies on such objects, at likely scales."""
    error_px = np.interp(gaze.agreement, (0, 1), _GAZE_ERROR_DEG) * gaze.px_per_degree
    shares = wanted * gaze.spot_shares / gaze.spot_shares.max(initial=0)
    tiles = []
    for level in range(0, LEVELS, _FIRST_STRIDE):
        cell_px = pyramid.cell_px(level)
        columns, rows = np.hypot(prior.reach_cells, error_px / cell_px).tolist()
        promising = gaze.spots[shares * prior.level_weights[level] >= _LEAST_PROMISE]
        for x, y in (promising / cell_px).tolist():
            tiles.append((level, y - prior.depth_cells, x, rows, columns))
    return _planned(tiles, pyramid, scanner)


def about_candidates(pyramid: Pyramid, scanner: Scanner, candidates: Floats) -> list[Tile]:
    """Return the windows of nearly the same place and scale as those of `candidates`."""
    half_height = scanner.size[1] / 2
    tiles = []
    for level, row, column in candidates[:, (LEVEL, ROW, COLUMN)].astype(int).tolist():
        for step in _FINE_LEVELS:
            ratio = pyramid.cell_px(level) / pyramid.cell_px(level + step)
            top = (row + half_height) * ratio - half_height
            tiles.append((level + step, top, column * ratio, 1, 1))
    return _planned(tiles, pyramid, scanner)


def of_roi_size(
    pyramid: Pyramid, scanner: Scanner, prior: Prior, rois: Iterable[Roi]
) -> list[Tile]:
    """Return the windows whose box is centred in an ROI, with about its area: the paper's rule."""
    (width, height), tiles = prior.box_cells[2:] - prior.box_cells[:2], []
    for roi in rois:
        half_w, half_h = (roi.x1 - roi.x0) / 2, (roi.y1 - roi.y0) / 2
        if half_w <= 0 or half_h <= 0:
            continue
        fitting = round(pyramid.level_of(2 * math.sqrt(half_w * half_h / (width * height))))
        for level in range(fitting - 2, fitting + 3):
            cell_px = pyramid.cell_px(level)
            row = (roi.y0 + half_h) / cell_px - prior.box_cells[1] - height / 2
            column = (roi.x0 + half_w) / cell_px
            tiles.append((level, row, column, half_h / cell_px, half_w / cell_px))
    return _planned(tiles, pyramid, scanner)
