"""From sites to groups, in one compiled call that lets other threads run meanwhile."""

import math

import numpy as np

from gazegraph._utils.arrays import Floats, Ints
from gazegraph._utils.compiled import njit, step
from gazegraph.rois.pooled.gaze_features import gaze_features, near_pairs
from gazegraph.rois.pooled.linkage import average_linkage
from gazegraph.rois.pooled.pairs import PairModel, likeness

STRAYS, STRAY_SHARE, STRAY_DEG = 4, 0.2, 2.0
"""So few fixations, so near to a group that is so much larger, were aimed at it."""


@njit(nogil=True, cache=True)
def group_sites(model: PairModel, places: Floats, samples: Floats, cut: float) -> Ints:
    """Group the sites for each sample, which is a row of how many fixations each site has.

    Groups count from 0, and a site with no fixations gets -1.
    """
    groups = np.empty(samples.shape, np.int64)
    found, weights = np.empty(len(places), np.int64), np.empty(len(places), np.float32)
    for sample in range(len(samples)):
        counts, sites = samples[sample], 0
        for site in range(len(places)):
            groups[sample, site], found[sites], weights[sites] = -1, site, counts[site]
            sites += counts[site] > 0
        if sites:
            used = found[:sites]
            upper, lower = near_pairs(model.distances.squares, used)
            of_sites, of_pairs = gaze_features(model.distances, counts, used, upper, lower)
            alike = likeness(model, used, upper, lower, of_sites, of_pairs)
            linked = average_linkage(alike, weights[:sites], cut)
            _without_strays(places, counts, used, linked, groups[sample])
    return groups


@step
def _without_strays(places: Floats, counts: Floats, used: Ints, linked: Ints, groups: Ints) -> None:
    """Number the `linked` groups in `groups`, with those of strays joined to the nearest."""
    sites = len(used)
    totals, lines = np.zeros(sites), np.zeros((3, sites), np.int64)
    into, is_apart, numbers = lines[0], lines[1], lines[2]
    for i in range(sites):
        totals[linked[i]] += counts[used[i]]
    for i in range(sites):
        own, least = linked[i], math.inf
        if totals[own] > STRAYS:
            is_apart[own] = True
            continue
        for j in range(sites):
            if totals[own] <= STRAY_SHARE * totals[linked[j]]:
                dx = places[used[i], 0] - places[used[j], 0]
                dy = places[used[i], 1] - places[used[j], 1]
                gap = math.sqrt(dx * dx + dy * dy)
                if gap < least:
                    least, into[own] = gap, linked[j]
        is_apart[own] |= least > STRAY_DEG
    for i in range(sites):
        if is_apart[linked[i]]:
            into[linked[i]] = linked[i]
    for i in range(sites):
        numbers[into[linked[i]]] = 1
    for i in range(1, sites):
        numbers[i] += numbers[i - 1]
    for i in range(sites):
        groups[used[i]] = numbers[into[linked[i]]] - 1
