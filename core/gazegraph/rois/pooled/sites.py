"""Fixations gathered into a few hundred sites, so that the cost of pairs has a bound."""

from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats, Ints

CELL_DEG = 0.5
LEVELS = 3
"""A cell with few fixations is joined with its neighbours, and then once more."""
LEAST_SHARE = 1 / 150
MOST_SITES = 500
_STEPS = 2**16


class Sites(NamedTuple):
    places: Floats
    """The mean x and y of each site's fixations, from the top of the image down."""
    counts: Floats
    of_fixation: Ints


def _cells(places: Floats, side: float) -> Ints:
    column, row = np.floor(places / side).clip(-(2**20), 2**20).astype(np.int64).T
    return np.asarray((row << 24) + column, dtype=np.int64)


def _keys(places: Floats, side: float) -> Ints:
    """Name each fixation's cell: a small one where gaze is dense, a larger one elsewhere."""
    keys, left = np.empty(len(places), np.int64), np.arange(len(places))
    for level in range(LEVELS):
        cells = _cells(places[left], side * 2**level)
        keys[left] = cells * LEVELS + level
        _, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
        left = left[counts[cell] < max(LEAST_SHARE * len(places), 2 - level)]
    return keys


def gather(places: Floats) -> Sites:
    """Return the sites of fixations at x, y in degrees.

    >>> gather(np.array([[9.0, 9.0], [1.0, 1.0], [1.25, 1.0]])).places.tolist()
    [[1.125, 1.0], [9.0, 9.0]]
    """
    side = CELL_DEG
    while len((found := np.unique(_keys(places, side), return_inverse=True))[0]) > MOST_SITES:
        side *= 1.25
    return _sites(places, found[1])


def finely(places: Floats, groups: Ints) -> tuple[Sites, Ints]:
    """Return sites of the smallest size, however many that makes, and the group of each."""
    cell = np.unique(_cells(places, CELL_DEG), return_inverse=True)[1]
    sites = _sites(places, np.unique(groups * len(places) + cell, return_inverse=True)[1])
    own = np.empty(len(sites.counts), np.int64)
    own[sites.of_fixation] = groups
    return sites, own


def _sites(places: Floats, site: Ints) -> Sites:
    counts = np.bincount(site).astype(np.float64)
    # Whole steps add up alike in any order.
    steps = np.rint(places * _STEPS).T
    means = np.column_stack([np.bincount(site, along) / counts for along in steps]) / _STEPS
    order = np.lexsort(means.T)
    return Sites(means[order], counts[order], np.argsort(order)[site])
