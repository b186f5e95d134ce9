"""Bottom-up saliency. Each function takes RGB from 0 to 1, about 200 x 150 pixels."""

import cv2
import numpy as np

from gazegraph._utils.arrays import Floats32
from gazegraph.cues.backbone import grid
from gazegraph.scanpath.pixels import resized

_CENTRES_AND_SURROUNDS = [(centre, centre + step) for centre in (0, 1, 2) for step in (3, 4)]
_FLAT = 1e-4


def scaled(values: Floats32) -> Floats32:
    """Stretch a map to run from 0 to 1. A flat map becomes 0."""
    low, high = float(values.min()), float(values.max())
    return (values - low) / (high - low) if high - low > _FLAT else np.zeros_like(values)


def blurred(values: Floats32, sigma_px: float) -> Floats32:
    return np.asarray(cv2.GaussianBlur(values, (0, 0), sigma_px), np.float32)


def _promoted(values: Floats32) -> Floats32:
    """Itti's operator N: a map with one peak counts for more than one with many."""
    values = scaled(values)
    peaks = values[(values == cv2.dilate(values, np.ones((3, 3), np.uint8))) & (values > 0.1)]
    others = float(peaks.sum() - 1) / (len(peaks) - 1) if len(peaks) > 1 else 0.0
    return values * (1 - others) ** 2


def _pyramid(values: Floats32) -> list[Floats32]:
    levels = [values]
    for _ in range(_CENTRES_AND_SURROUNDS[-1][1]):
        levels.append(np.asarray(cv2.pyrDown(levels[-1]), np.float32))
    return levels


def _conspicuity(levels: list[Floats32]) -> Floats32:
    sizes = [(level.shape[1], level.shape[0]) for level in levels]
    total = np.zeros_like(levels[2])
    for centre, surround in _CENTRES_AND_SURROUNDS:
        contrast = np.abs(levels[centre] - resized(levels[surround], sizes[centre]))
        total += _promoted(resized(contrast, sizes[2]))
    return total


def itti(rgb: Floats32) -> dict[str, Floats32]:
    """Return the colour, intensity and orientation maps of Itti, Koch and Niebur 1998."""
    red, green, blue = rgb.transpose(2, 0, 1)
    intensity = (red + green + blue) / 3
    lit = (intensity > 0.1 * intensity.max()) / intensity.clip(_FLAT)  # hue is noise in the dark
    opponents = [(red - green) * lit, (blue - np.minimum(red, green)) * lit]
    levels = _pyramid(intensity)
    orientation = np.zeros_like(levels[2])
    for angle in np.arange(4) * np.pi / 4:
        gabor = cv2.getGaborKernel((9, 9), 2, angle, 6, 1, np.pi / 2)
        edges = [np.abs(cv2.filter2D(level, -1, gabor), dtype=np.float32) for level in levels]
        orientation += _promoted(_conspicuity(edges))
    return {
        "colour": np.add(*(_conspicuity(_pyramid(pair)) for pair in opponents)),
        "intensity": _conspicuity(levels),
        "orientation": orientation,
    }


def itti_saliency(rgb: Floats32) -> Floats32:
    total: Floats32 = np.sum([_promoted(values) for values in itti(rgb).values()], axis=0)
    return total


def image_signature(rgb: Floats32) -> Floats32:
    """Return the saliency of Hou, Harel and Koch 2012: what the signs of the DCT draw."""
    columns, rows = grid((rgb.shape[1], rgb.shape[0]), 32 * 24)
    lab = cv2.cvtColor(resized(rgb, (2 * columns, 2 * rows)), cv2.COLOR_RGB2Lab)
    drawn = np.array([cv2.idct(np.sign(cv2.dct(channel))) for channel in cv2.split(lab)])
    return blurred((drawn**2).mean(axis=0), 0.045 * 2 * columns)
