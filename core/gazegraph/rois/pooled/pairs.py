"""How likely two sites are to lie on one object: a small network on their gaze and their look."""

from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats, Floats32, Ints
from gazegraph.rois.pooled.appearance import Appearance, Weights, sample, sigmoid, unit

REACH_DEG = 14.0
"""Sites further apart are not compared."""
SCALES_DEG = np.array([0.6, 1.2, 2.4], np.float32)[:, None, None]
MOST_FIXATIONS = 200
"""The network has seen no larger pools, and treats them like one of this size."""
NEARNESS_DEG = 2.3
NEARNESS_SHARE = 0.3
"""Plain nearness has this much say. It costs a little accuracy, and two samples agree better."""
_ALONG = np.linspace(0, 1, 7, dtype=np.float32)[1:-1, None]
_ALIKE = 0.4


class Features(NamedTuple):
    """Each has a row for each feature."""

    of_sites: Floats32
    of_pairs: Floats32


def squared_distances(places: Floats) -> Floats32:
    x, y = (places - places.mean(axis=0)).astype(np.float32).T
    return np.asarray((x[:, None] - x) ** 2 + (y[:, None] - y) ** 2, dtype=np.float32)


def near_pairs(squares: Floats32) -> tuple[Ints, Ints]:
    """Return the upper and the lower site of each pair that is compared."""
    upper, lower = np.nonzero(np.triu(squares < REACH_DEG**2, 1))
    return upper, lower


def gaze_features(places: Floats, counts: Floats, upper: Ints, lower: Ints) -> Features:
    """Describe the density of gaze at each site and between the two of a pair, at three scales."""
    squares, pair, scales = squared_distances(places), upper * len(places) + lower, len(SCALES_DEG)
    centred = (places - places.mean(axis=0)).astype(np.float32)
    share = (counts / counts.sum()).astype(np.float32)

    def at_pairs(matrices: Floats32) -> Floats32:
        return matrices.reshape(scales, -1).take(pair, axis=1)

    # The floors keep far tails from denormal numbers, which are very slow.
    root = np.exp(np.maximum(squares * (-0.25 / SCALES_DEG**2), -15))
    step = root * root * share
    density = step.sum(axis=2)
    step /= density[..., None]
    mean = step @ centred
    spread = np.sqrt(np.maximum(step @ centred**2 - mean**2, 0))
    local = np.concatenate([mean - centred, spread], axis=2) / SCALES_DEG
    total = np.full((1, len(places)), np.log(min(counts.sum(), MOST_FIXATIONS) / 100))
    of_sites = [total, np.log(density * 30) / 2, local.transpose(0, 2, 1).reshape(4 * scales, -1)]

    distance, scale = np.sqrt(squares.take(pair)), SCALES_DEG[:, 0]
    around = root * np.sqrt(share / density[..., None])
    overlap = at_pairs(around @ around.transpose(0, 2, 1))
    # For Gaussian kernels, the overlap gives the density halfway between the two.
    halfway = np.where(distance < 7 * scale, np.log(overlap) + distance**2 / (8 * scale**2), -3)
    walk = np.maximum(step @ step, 1e-9)
    walk = walk @ walk
    reached, ends = np.sqrt(walk), (walk @ centred).transpose(2, 0, 1)
    apart = np.sqrt(((ends.take(upper, axis=2) - ends.take(lower, axis=2)) ** 2).sum(axis=0))
    of_pairs = [
        [distance / 4, np.log(distance + 0.3)],
        np.abs(centred.T.take(upper, axis=1) - centred.T.take(lower, axis=1)) / 4,
        overlap,
        halfway.clip(-5, 3) / 2,
        at_pairs(reached @ reached.transpose(0, 2, 1)),
        np.log(apart + 0.2),
    ]
    return Features(*(np.concatenate(rows, dtype=np.float32) for rows in (of_sites, of_pairs)))


def image_features(look: Appearance, places: Floats, upper: Ints, lower: Ints) -> Features:
    """Describe how alike two places look, and what lies between. Places run from 0 to 1."""
    rows, columns = look.fine.shape[:2]
    x, y = (places.clip(0, 0.999) * (columns, rows)).astype(np.float32).T
    column, row = ((v[upper] + _ALONG * (v[lower] - v[upper])).astype(np.intp) for v in (x, y))
    line, pair = row * columns + column, upper * len(places) + lower
    of_sites, of_pairs = [], []
    for grid in look.fine, look.coarse:
        own = unit(sample(grid, places))
        likeness = own @ grid.reshape(rows * columns, -1).T
        first, second = (likeness.take(site * rows * columns + line) for site in (upper, lower))
        region = np.maximum(likeness - _ALIKE, 0)
        of_sites.append(np.log(np.linalg.norm(region, axis=1) + 1e-3))
        region = unit(region)
        of_pairs += [
            (own @ own.T).take(pair),
            np.maximum(first, second).min(axis=0),
            np.minimum(first, second).min(axis=0),
            (first + second).mean(axis=0) / 2,
            (region @ region.T).take(pair),
        ]
    return Features(np.array(of_sites, np.float32), 2 * np.array(of_pairs, np.float32))


def _first_layer(weights: Weights, part: str, seen: Features, upper: Ints, lower: Ints) -> Floats32:
    layer = seen.of_pairs.T @ weights[f"{part}_pair"]
    layer += (seen.of_sites.T @ weights[f"{part}_upper"]).take(upper, axis=0)
    layer += (seen.of_sites.T @ weights[f"{part}_lower"]).take(lower, axis=0)
    return layer


class PairModel:
    """Compares the sites of one image. What the image says is worked out once, for all samples."""

    def __init__(
        self, places: Floats, weights: Weights, look: Appearance | None, extent: Floats
    ) -> None:
        """`places` and the image's `extent` are in degrees."""
        self._places, self._weights = places, weights
        self._squares = squared_distances(places)
        self._from_image: Floats32 | None = None
        if look is not None:
            upper, lower = near_pairs(self._squares)
            of_sites, of_pairs = image_features(look, places / extent, upper, lower)
            traits = np.tanh(sample(look.traits, places / extent)).T
            first, second = traits.take(upper, axis=1), traits.take(lower, axis=1)
            seen = Features(
                np.vstack([of_sites, traits]),
                np.vstack([of_pairs, first * second, np.abs(first - second)]),
            )
            self._from_image = _first_layer(weights, "image", seen, upper, lower)
            self._row = np.zeros(self._squares.shape, np.intp)
            self._row[upper, lower] = np.arange(len(upper))

    def likeness(self, counts: Floats) -> Floats32:
        """Return a matrix from 0 to 1 over the sites that have fixations, given their counts."""
        used, weights = np.flatnonzero(counts), self._weights
        squares = self._squares[used][:, used]
        upper, lower = near_pairs(squares)
        seen = gaze_features(self._places[used], counts[used], upper, lower)
        layer = _first_layer(weights, "gaze", seen, upper, lower)
        if self._from_image is not None:
            layer += self._from_image.take(self._row[used[upper], used[lower]], axis=0)
        layer += weights["first_bias"]
        layer = np.maximum(layer, 0, out=layer) @ weights["second"]
        layer += weights["second_bias"]
        same = sigmoid(np.maximum(layer, 0, out=layer) @ weights["last"] + weights["last_bias"])
        near = np.exp(squares[upper, lower] / (-2 * NEARNESS_DEG**2))
        likeness = np.zeros_like(squares)
        likeness[upper, lower] = likeness[lower, upper] = same + NEARNESS_SHARE * (near - same)
        return likeness
