"""Fixation density from the pixels alone, in milliseconds and with no download."""

from pathlib import Path

import cv2
import numpy as np

from gazegraph._utils.arrays import Floats32, Pixels
from gazegraph.cues.backbone import grid
from gazegraph.cues.density import load_network
from gazegraph.geometry import Size

WEIGHTS = Path(__file__).parent / "weights" / "pixels.npz"
_CELLS = 20 * 15
_CELL_PX = 16


def resized(maps: Floats32 | Pixels, size: Size) -> Floats32:
    """Average where this shrinks, and interpolate where it enlarges."""
    method = cv2.INTER_AREA if size[0] <= maps.shape[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(maps, size, interpolation=method), np.float32)


def network_input(pixels: Pixels) -> Floats32:
    columns, rows = grid((pixels.shape[1], pixels.shape[0]), _CELLS)
    small = resized(pixels, (columns * _CELL_PX, rows * _CELL_PX))
    return np.asarray((small - 118) / 64, np.float32)


def density_maps(pixels: Pixels, weights: Path = WEIGHTS) -> dict[str, Floats32]:
    return load_network(weights)(network_input(pixels))
