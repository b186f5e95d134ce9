"""How likely two sites are to lie on one object: a small network on their gaze and their look."""

from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats, Floats32, Ints
from gazegraph._utils.compiled import step
from gazegraph.rois.pooled.appearance import Appearance, Weights, sample, unit
from gazegraph.rois.pooled.gaze_features import REACH_DEG, Distances

NEARNESS_DEG = 2.3
NEARNESS_SHARE = 0.3
"""Plain nearness has this much say. It costs a little accuracy, and two samples agree better."""
_ALONG = np.linspace(0, 1, 7, dtype=np.float32)[1:-1, None]
_ALIKE = 0.4


def compared(distances: Distances) -> tuple[Ints, Ints]:
    """Return the upper and the lower site of each pair that is compared when all are used."""
    upper, lower = np.nonzero(np.triu(distances.squares < REACH_DEG**2, 1))
    return upper, lower


def image_features(
    look: Appearance, places: Floats, upper: Ints, lower: Ints
) -> tuple[Floats32, Floats32]:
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
    return np.array(of_sites, np.float32), 2 * np.array(of_pairs, np.float32)


class Network(NamedTuple):
    """The weights that read gaze, by their names in the model's file."""

    gaze_pair: Floats32
    gaze_upper: Floats32
    gaze_lower: Floats32
    second: Floats32
    second_bias: Floats32
    last: Floats32
    last_bias: Floats32


class PairModel(NamedTuple):
    """Compares the sites of one image. What the image says is worked out once, for all samples."""

    distances: Distances
    nearness: Floats32
    network: Network
    from_image: Floats32
    """Rows of the first layer's bias, plus what the image adds to it."""
    rows: Ints
    """Which of those rows each two sites have."""

    @classmethod
    def of(
        cls, places: Floats, weights: Weights, look: Appearance | None, extent: Floats
    ) -> "PairModel":
        """`places` and the image's `extent` are in degrees."""
        distances = Distances.of(places)
        nearness = np.exp(np.maximum(distances.squares / (-2 * NEARNESS_DEG**2), -30))
        network = Network(*(np.array(weights[n], np.float32, order="C") for n in Network._fields))
        layer = np.array([weights["first_bias"]], np.float32)
        rows = np.zeros(distances.squares.shape, np.int64)
        if look is not None:
            upper, lower = compared(distances)
            layer = layer + _from_image(look, weights, places / extent, upper, lower)
            rows[upper, lower] = np.arange(len(upper))
        return cls(distances, nearness, network, layer, rows)


def _from_image(
    look: Appearance, weights: Weights, places: Floats, upper: Ints, lower: Ints
) -> Floats32:
    of_sites, of_pairs = image_features(look, places, upper, lower)
    traits = np.tanh(sample(look.traits, places)).T
    first, second = traits.take(upper, axis=1), traits.take(lower, axis=1)
    of_sites = np.vstack([of_sites, traits])
    layer = np.vstack([of_pairs, first * second, np.abs(first - second)]).T @ weights["image_pair"]
    layer += (of_sites.T @ weights["image_upper"]).take(upper, axis=0)
    layer += (of_sites.T @ weights["image_lower"]).take(lower, axis=0)
    return np.asarray(layer, dtype=np.float32)


@step
def likeness(
    model: PairModel, used: Ints, upper: Ints, lower: Ints, of_sites: Floats32, of_pairs: Floats32
) -> Floats32:
    """Return a matrix from 0 to 1 over the `used` sites, given their `gaze_features`."""
    network, zero, one = model.network, np.float32(0), np.float32(1)
    first = _product(of_pairs.T, network.gaze_pair)
    as_upper = _product(of_sites.T, network.gaze_upper)
    as_lower = _product(of_sites.T, network.gaze_lower)
    for pair in range(len(upper)):
        i, j = np.uint64(upper[pair]), np.uint64(lower[pair])
        row = np.uint64(model.rows[used[i], used[j]])
        for at in range(first.shape[1]):
            rest = as_upper[i, at] + as_lower[j, at] + model.from_image[row, at]
            first[pair, at] = max(first[pair, at] + rest, zero)
    second = _product(first, network.second)
    alike = np.zeros((len(used), len(used)), np.float32)
    for pair in range(len(upper)):
        i, j, logit = np.uint64(upper[pair]), np.uint64(lower[pair]), network.last_bias[0]
        for at in range(second.shape[1]):
            logit += max(second[pair, at] + network.second_bias[at], zero) * network.last[at]
        same = one / (one + np.exp(min(-logit, np.float32(30))))
        near = model.nearness[used[i], used[j]]
        alike[i, j] = alike[j, i] = same + np.float32(NEARNESS_SHARE) * (near - same)
    return alike


@step
def _product(left: Floats32, right: Floats32) -> Floats32:
    return np.dot(left, right, np.empty((len(left), right.shape[1]), np.float32))
