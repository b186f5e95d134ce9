"""The paper's second set of cues, after Judd et al. 2009. RGB runs from 0 to 1."""

import cv2
import numpy as np

from gazegraph._utils.arrays import Floats32, Ints, Pixels
from gazegraph.scanpath.paper.saliency import blurred
from gazegraph.scanpath.pixels import resized

_MEDIAN_WIDTHS_PX = (1, 3, 5, 9, 17)


def subband_energy(rgb: Floats32) -> dict[str, Floats32]:
    """Return the local energy of a steerable pyramid: 3 scales x 4 angles, and the finest rest."""
    spectrum = np.fft.fft2(np.pad(rgb.mean(axis=2), 8, "reflect"))
    down, across = np.meshgrid(*map(np.fft.fftfreq, spectrum.shape), indexing="ij")
    octave = -np.log2(np.maximum(2 * np.hypot(down, across), 1e-6))
    angle = np.arctan2(down, across)
    filters = {"subband finest": np.cos(np.pi / 2 * octave.clip(0, 1))}
    for scale in (1, 2, 3):
        ring = np.cos(np.pi / 2 * (octave - scale).clip(-1, 1))
        for degrees in (0, 45, 90, 135):
            wedge = np.cos(angle - np.radians(degrees)).clip(0)
            filters[f"subband {scale} at {degrees}"] = ring * wedge * wedge * wedge
    return {
        name: blurred(np.abs(np.fft.ifft2(spectrum * gain))[8:-8, 8:-8].astype(np.float32), 2)
        for name, gain in filters.items()
    }


def torralba(subbands: dict[str, Floats32]) -> Floats32:
    """Return how unlikely each pixel's subbands are under one Gaussian for the whole image."""
    stack = np.array(list(subbands.values()))
    centred = stack.reshape(len(stack), -1) - stack.mean(axis=(1, 2))[:, None]
    precision = np.linalg.inv(np.cov(centred) + 1e-8 * np.eye(len(stack)))
    distance = np.sqrt((precision @ centred * centred).sum(axis=0).clip(0))
    return blurred(distance.reshape(stack.shape[1:]).astype(np.float32), 2)


def _rarity(bins: Ints | Pixels) -> Floats32:
    rarity: Floats32 = -np.log(np.bincount(bins.ravel())[bins] / bins.size).astype(np.float32)
    return rarity


def colour_statistics(rgb: Floats32) -> dict[str, Floats32]:
    """Return the channels, how rare each value is, and how rare each colour is at five scales."""
    levels = (rgb * 255).round().astype(np.uint8)
    maps: dict[str, Floats32] = {}
    for channel, name in enumerate(("red", "green", "blue")):
        maps |= {name: rgb[..., channel], f"rarity of {name}": _rarity(levels[..., channel] >> 2)}
    for width in _MEDIAN_WIDTHS_PX:
        cells = cv2.medianBlur(levels, width).astype(np.int64) // 26
        maps[f"rarity of colour {width}"] = _rarity(cells @ np.array([100, 10, 1]))
    return maps


def horizon(rgb: Floats32) -> Floats32:
    """Return a band around the row that best parts the colours above it from those below."""
    rows = resized(rgb, (8, len(rgb))).reshape(len(rgb), -1)
    above = np.arange(1, len(rows))
    between = ((rows - rows.mean(axis=0)).cumsum(axis=0)[:-1] ** 2).sum(axis=1)
    row = np.argmax(between / (above * above[::-1])) + 0.5
    band = np.exp(-0.5 * ((np.arange(len(rows)) - row) / (0.1 * len(rows))) ** 2)
    return np.tile(band[:, None], (1, rgb.shape[1])).astype(np.float32)
