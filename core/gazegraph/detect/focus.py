"""Which windows of the pyramid are searched (Katti et al. 2010, section 4.2)."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from gazegraph.arrays import Floats
from gazegraph.detect.gaze import Gaze
from gazegraph.detect.pyramid import LEVELS, Pyramid, Tile
from gazegraph.detect.scanner import COLUMN, LEVEL, ROW, Scanner
from gazegraph.rois.graph import Roi

EXHAUSTIVE_STRIDE = 2
_FIRST_STRIDE = 4
"""A focused search starts with every fourth level, and tries all about its best boxes."""
_FINE_LEVELS = (-2, -1, 1, 2)
_LEAST_PROMISE = 0.15
"""The least product of a spot's gaze and a level's weight, each beside the largest."""
_GAZE_ERROR_DEG = (1.3, 0.4)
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


def _within_image(tiles: Iterable[Tile], pyramid: Pyramid, scanner: Scanner) -> Iterator[Tile]:
    (width, height), over = scanner.size, scanner.overhang
    for level, top, left, bottom, right in tiles:
        if pyramid.first_level <= level < LEVELS:
            cell_px = pyramid.cell_px(level)
            top, left = max(top, -over), max(left, width // 2 - over)
            bottom = min(bottom, round(pyramid.height / cell_px) - height + over + 1)
            right = min(right, round(pyramid.width / cell_px) - width // 2 + over + 1)
            if top < bottom and left < right:
                yield Tile(level, top, left, bottom, right)


def _planned(tiles: Iterable[Tile], pyramid: Pyramid, scanner: Scanner) -> list[Tile]:
    """Join tiles wherever that leaves fewer cells to compute."""
    width, height = (side + 2 for side in scanner.size)

    def cells(tile: Tile) -> int:
        return (tile.bottom - tile.top + height) * (tile.right - tile.left + width)

    levels: dict[int, list[Tile]] = {}
    for tile in _within_image(tiles, pyramid, scanner):
        others = levels.setdefault(tile.level, [])
        for i, other in enumerate(others):
            # Each window costs too, so a bare saving in cells is not enough.
            if cells(both := other.joined(tile)) < 0.8 * (cells(other) + cells(tile)):
                others[i] = both
                break
        else:
            others.append(tile)
    return [tile for level in levels.values() for tile in level]


def _about(level: int, row: float, column: float, rows: float, columns: float) -> Tile:
    top, left = round(row - rows), round(column - columns)
    return Tile(level, top, left, round(row + rows) + 1, round(column + columns) + 1)


def everywhere(pyramid: Pyramid, scanner: Scanner, stride: int = EXHAUSTIVE_STRIDE) -> list[Tile]:
    levels = (_about(level, 0, 0, 1e9, 1e9) for level in range(0, LEVELS, stride))
    return _planned(levels, pyramid, scanner)


def about_gaze(pyramid: Pyramid, scanner: Scanner, prior: Prior, gaze: Gaze) -> list[Tile]:
    """Return the windows that put a spot where gaze lies on such objects, at likely scales."""
    error_px = np.interp(gaze.agreement, (0, 1), _GAZE_ERROR_DEG) * gaze.px_per_degree
    shares = gaze.spot_shares / gaze.spot_shares.max(initial=0)
    tiles = []
    for level in range(0, LEVELS, _FIRST_STRIDE):
        cell_px = pyramid.cell_px(level)
        columns, rows = np.hypot(prior.reach_cells, error_px / cell_px).tolist()
        promising = gaze.spots[shares * prior.level_weights[level] >= _LEAST_PROMISE]
        for x, y in (promising / cell_px).tolist():
            tiles.append(_about(level, y - prior.depth_cells, x, rows, columns))
    return _planned(tiles, pyramid, scanner)


def about_candidates(pyramid: Pyramid, scanner: Scanner, candidates: Floats) -> list[Tile]:
    """Return the windows of nearly the same place and scale as those of `candidates`."""
    half_height = scanner.size[1] / 2
    tiles = []
    for level, row, column in candidates[:, (LEVEL, ROW, COLUMN)].astype(int).tolist():
        for step in _FINE_LEVELS:
            ratio = pyramid.cell_px(level) / pyramid.cell_px(level + step)
            top = (row + half_height) * ratio - half_height
            tiles.append(_about(level + step, top, column * ratio, 1, 1))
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
            tiles.append(_about(level, row, column, half_h / cell_px, half_w / cell_px))
    return _planned(tiles, pyramid, scanner)
