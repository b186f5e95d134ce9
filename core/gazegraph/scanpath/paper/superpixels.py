"""The paper's fields: about 300 superpixels, each with the mean of every cue (section VI)."""

import cv2
import numpy as np
from skimage.segmentation import slic

from gazegraph._utils.arrays import Bools, Floats, Floats32, Ints, Pixels
from gazegraph.cues.backbone import grid
from gazegraph.cues.density import cell_centres
from gazegraph.scanpath.field import Degree, Field
from gazegraph.scanpath.paper import judd
from gazegraph.scanpath.paper.objects import Objects
from gazegraph.scanpath.paper.saliency import blurred, itti, scaled
from gazegraph.scanpath.pixels import resized

SUPERPIXELS = 300
_BLOB_DEG = 2.0
_CENTRE_SIGMA = 0.5  # of half the image's width and height


def small_rgb(pixels: Pixels) -> Floats32:
    small = resized(pixels, grid((pixels.shape[1], pixels.shape[0]), 200 * 150))
    return np.asarray(small / 255, np.float32)


def superpixels(rgb: Floats32) -> Ints:
    lab = blurred(np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab), np.float32), 1)
    # scikit-image stretches the values to 0..1, which would make edges of a flat image's noise.
    compactness = 20 / max(float(np.ptp(lab)), 1)
    labels = slic(lab, SUPERPIXELS, compactness, max_num_iter=4, convert2lab=False, start_label=0)
    return np.asarray(labels, np.int64)


def means(values: Floats32, labels: Ints) -> Floats:
    """Return a map's mean within each superpixel."""
    full = resized(values, (labels.shape[1], labels.shape[0]))
    return np.asarray(
        np.bincount(labels.ravel(), full.ravel()) / np.bincount(labels.ravel()), float
    )


def two_hops(labels: Ints) -> Bools:
    """Return which superpixels are the same, touch, or touch one and the same other."""
    touching = np.eye(labels.max() + 1, dtype=np.float32)
    touching[labels[1:], labels[:-1]] = touching[labels[:, 1:], labels[:, :-1]] = 1
    touching += touching.T
    near: Bools = touching @ touching > 0
    return near


def _blobs(centres_deg: Floats, points_deg: Floats) -> Floats:
    squared = ((centres_deg[:, :, None] - points_deg) ** 2).sum(axis=1)
    blobs: Floats = np.exp(-squared / (2 * _BLOB_DEG**2)).sum(axis=0).clip(max=1).round(6)
    return blobs


def paper_field(
    pixels: Pixels,
    px_per_degree: Degree,
    objects: Objects,
    semantic_maps: dict[str, Floats32],
    second_set: bool,
) -> Field:
    """Return a field whose cues all run from 0 to 1, so that their weights can be compared."""
    size, rgb = (pixels.shape[1], pixels.shape[0]), small_rgb(pixels)
    labels = superpixels(rgb)
    x, y = (means(values, labels) for values in cell_centres(*labels.shape))
    size_deg = np.divide(size, px_per_degree)
    points_deg = (np.array([x, y]) + 1) * size_deg[:, None] / 2
    low_level = itti(rgb)
    centre = {"centre/Gaussian": np.exp(-(x * x + y * y) / (2 * _CENTRE_SIGMA**2))}
    if second_set:
        subbands = judd.subband_energy(rgb)
        low_level |= subbands | judd.colour_statistics(rgb) | {"Torralba": judd.torralba(subbands)}
        semantic_maps = semantic_maps | {"horizon": judd.horizon(rgb)}
        centre = {
            "centre/distance": np.hypot(*(points_deg.T - size_deg / 2).T / np.hypot(*size_deg / 2))
        }
    cues = {
        f"low level/{name}": means(scaled(values), labels) for name, values in low_level.items()
    }
    cues |= {f"semantic/{name}": _blobs(at * size_deg, points_deg) for name, at in objects.items()}
    cues |= {
        f"semantic/{name}": means(scaled(values), labels) for name, values in semantic_maps.items()
    }
    cues |= centre
    return Field(
        size,
        px_per_degree,
        labels,
        points_deg.astype(np.float32),
        tuple(cues),
        np.array(list(cues.values()), np.float32),
        np.zeros(len(x), np.float32),
        two_hops(labels),
    )
