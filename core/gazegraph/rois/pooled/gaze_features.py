"""What the density of gaze says about each site, and about two sites together."""

from typing import NamedTuple

import numpy as np
from numpy import float32

from gazegraph._utils.arrays import Floats, Floats32, Ints
from gazegraph._utils.compiled import step

REACH_DEG = 14.0
"""Sites further apart are not compared."""
SCALES_DEG = np.array([0.6, 1.2, 2.4], float32)
MOST_FIXATIONS = 200
"""The network has seen no larger pools, and treats them like one of this size."""
FEATURES = 16


class Distances(NamedTuple):
    """All that does not depend on how many fixations each site has."""

    places: Floats32
    """A row of x and a row of y, in degrees from their mean."""
    squares: Floats32
    logs: Floats32
    roots: Floats32
    """For each scale, the square root of a Gaussian kernel."""

    @classmethod
    def of(cls, places: Floats) -> "Distances":
        x, y = centred = np.ascontiguousarray((places - places.mean(axis=0)).T, float32)
        squares = (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2
        # The floor keeps far tails from denormal numbers, which are very slow.
        roots = np.exp(np.maximum(squares * (-0.25 / SCALES_DEG**2)[:, None, None], -15))
        return cls(centred, squares, np.log(np.sqrt(squares) + 0.3), roots)


@step
def near_pairs(squares: Floats32, used: Ints) -> tuple[Ints, Ints]:
    """Return the upper and the lower site of each pair that is compared, as places in `used`."""
    pairs, found = np.empty((2, len(used) ** 2 // 2 + 1), np.int64), 0
    for upper in range(len(used)):
        for lower in range(upper + 1, len(used)):
            pairs[0, found], pairs[1, found] = upper, lower
            found += squares[used[upper], used[lower]] < REACH_DEG**2
    return pairs[0, :found], pairs[1, :found]


@step
def gaze_features(
    distances: Distances, counts: Floats, used: Ints, upper: Ints, lower: Ints
) -> tuple[Floats32, Floats32]:
    """Describe the density of gaze at each used site, and between the two of each pair.

    Both results have a row for each feature. At each of three scales, a walk steps from a site to
    each other by that one's share of the density there.
    """
    sites, pairs, total = len(used), len(upper), 0.0
    of_sites, of_pairs = np.empty((FEATURES, sites), float32), np.empty((FEATURES, pairs), float32)
    lines, matrices = np.empty((7, sites), float32), np.empty((4, sites, sites), float32)
    x, y, share, root_share = lines[0], lines[1], lines[2], lines[3]
    root, end_x, end_y = lines[4], lines[5], lines[6]
    walk, around, overlaps, twice = matrices[0], matrices[1], matrices[2], matrices[3]
    for site in used:
        total += counts[site]
    for i in range(sites):
        x[i], y[i] = distances.places[0, used[i]], distances.places[1, used[i]]
        share[i] = counts[used[i]] / total
        root_share[i] = np.sqrt(share[i])
        of_sites[0, i] = np.log(min(total, MOST_FIXATIONS) / 100)
    for pair in range(pairs):
        # An unsigned index spares the test for counting from the end.
        a, b = np.uint64(upper[pair]), np.uint64(lower[pair])
        of_pairs[0, pair] = np.sqrt(distances.squares[used[a], used[b]]) / float32(4)
        of_pairs[1, pair] = distances.logs[used[a], used[b]]
        of_pairs[2, pair] = abs(x[a] - x[b]) / float32(4)
        of_pairs[3, pair] = abs(y[a] - y[b]) / float32(4)

    for level in range(len(SCALES_DEG)):
        scale = SCALES_DEG[level]
        for i in range(sites):
            roots = distances.roots[level, used[i]]
            for j in range(sites):
                root[j] = roots[np.uint64(used[j])]
            density = dx = dy = dxx = dyy = float32(0)
            for j in range(sites):
                weight, u, v = root[j] * root[j] * share[j], x[j] - x[i], y[j] - y[i]
                density, dx, dy = density + weight, dx + weight * u, dy + weight * v
                dxx, dyy = dxx + weight * u * u, dyy + weight * v * v
            by_root = float32(1) / np.sqrt(density)
            for j in range(sites):
                around[i, j] = along = root[j] * root_share[j] * by_root
                walk[i, j] = along * along
            dx, dy, row = dx / density, dy / density, 4 + 4 * level
            of_sites[1 + level, i] = np.log(density * float32(30)) / 2
            of_sites[row, i], of_sites[row + 1, i] = dx / scale, dy / scale
            of_sites[row + 2, i] = np.sqrt(max(dxx / density - dx * dx, float32(0))) / scale
            of_sites[row + 3, i] = np.sqrt(max(dyy / density - dy * dy, float32(0))) / scale
        np.dot(around, around.T, overlaps)

        np.dot(walk, walk, twice)
        for i in range(sites):
            for j in range(sites):
                twice[i, j] = max(twice[i, j], float32(1e-9))
        np.dot(twice, twice, walk)
        for i in range(sites):
            at_x = at_y = float32(0)
            for j in range(sites):
                at_x, at_y = at_x + walk[i, j] * x[j], at_y + walk[i, j] * y[j]
                around[i, j] = np.sqrt(walk[i, j])
            end_x[i], end_y[i] = at_x, at_y
        reached = np.dot(around, around.T, twice)

        for pair in range(pairs):
            a, b = np.uint64(upper[pair]), np.uint64(lower[pair])
            far, halfway = of_pairs[0, pair] * (float32(4) / scale), float32(-3)
            if far < 7:
                # For Gaussian kernels, the overlap gives the density halfway between the two.
                halfway = np.log(overlaps[a, b]) + far * far / float32(8)
            u, v = end_x[a] - end_x[b], end_y[a] - end_y[b]
            of_pairs[4 + level, pair] = overlaps[a, b]
            of_pairs[7 + level, pair] = min(max(halfway, float32(-5)), float32(3)) / float32(2)
            of_pairs[10 + level, pair] = reached[a, b]
            of_pairs[13 + level, pair] = np.log(np.sqrt(u * u + v * v) + float32(0.2))
    return of_sites, of_pairs
