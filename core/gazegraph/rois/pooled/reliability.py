"""How far pooled ROIs can be trusted: whether they come back, and whether gaze clusters at all."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.special import gammaincc, ndtr

from gazegraph._utils.arrays import Bools, Floats, Ints

RESAMPLES = 20
LEAST_OVERLAP = 0.75
"""An ROI has come back if it and a new one share this much of their fixations (Hennig 2007)."""
CHANCE_P = 0.01
CELLS = 16
CENTRE_SPREAD = 0.22
"""People look at the middle of any image. This is the SD of that, as a share of each side."""
_ALONG = np.diff(ndtr(np.linspace(-0.5, 0.5, CELLS + 1) / CENTRE_SPREAD))
_TWO, _THREE = (((_ALONG / _ALONG.sum()) ** power).sum() ** 2 for power in (2, 3))
"""The chance that so many fixations, which only favour the middle, share a cell."""


@lru_cache
def resamples(observers: int) -> Ints:
    """Return how often each resample draws each observer. In all, each is drawn equally often."""
    # The legacy generator's numbers are the same in every version of NumPy.
    drawn = np.random.RandomState(0).permutation(np.tile(np.arange(observers), RESAMPLES))
    return np.array([np.bincount(row, minlength=observers) for row in drawn.reshape(RESAMPLES, -1)])


def stability(rois: Ints, observers: Ints, regroup: Callable[[Ints], Ints]) -> Floats:
    """Return how often each ROI, from id 1 on, comes back when the observers are resampled.

    `observers` count from 0. For each row of its argument, `regroup` gives each fixation's group
    if each counts as often as that row says. With one observer there is nothing to resample, and
    the result is NaN.
    """
    if not observers.any():
        return np.full(rois.max(initial=0), np.nan)
    weights = resamples(observers.max() + 1)[:, observers]
    return np.asarray(came_back(rois, regroup(weights), weights).mean(axis=0))


def came_back(rois: Ints, groups: Ints, weights: Ints) -> Bools:
    """Say for each resample, and each ROI from id 1 on, whether one of the `groups` repeats it.

    `groups` and `weights` have a row for each resample. A fixation counts as often as its weight.

    >>> came_back(np.array([1, 1, 1, 2]), np.array([[0, 0, 0, 0]]), np.ones((1, 4), int)).tolist()
    [[True, False]]
    """
    shape = len(groups), int(rois.max()), max(groups.max(), 0) + 1
    cells = (np.arange(shape[0])[:, None] * shape[1] + rois - 1) * shape[2] + groups.clip(0)
    both = np.bincount(cells.ravel(), weights.ravel(), math.prod(shape)).reshape(shape)
    either = both.sum(axis=2, keepdims=True) + both.sum(axis=1, keepdims=True) - both
    return np.asarray(((both > 0) & (both >= LEAST_OVERLAP * either)).any(axis=2))


def chance_p(places: Floats, observers: Ints) -> float:
    """Return how often gaze that ignores the image would cluster as much. Places run from 0 to 1.

    It counts the pairs of fixations by different observers that share a cell of a grid, and
    compares that with gaze that only favours the middle. One observer's own pairs count only if
    there is nobody else.
    """
    if (observers == observers[0]).all():
        observers = np.arange(len(places))
    each = np.bincount(observers).astype(np.float64)
    others = len(places) - each
    pairs = each @ others / 2
    column, row = (places * CELLS).astype(np.int64).clip(0, CELLS - 1).T
    cells = row * CELLS + column
    in_all = (np.bincount(cells) ** 2).sum()
    in_own = (np.unique(observers * CELLS**2 + cells, return_counts=True)[1] ** 2).sum()
    if in_all == in_own:
        return 1.0
    mean = pairs * _TWO
    variance = mean * (1 - _TWO) + each @ (others * (others - 1)) * (_THREE - _TWO**2)
    # A gamma distribution with the count's mean and variance has its long upper tail too.
    return float(gammaincc(mean**2 / variance, ((in_all - in_own) / 2 - 0.5) * mean / variance))
