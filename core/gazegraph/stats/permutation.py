"""Relabelling observers: swapping each one's two levels, or dealing the groups anew."""

import math
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats

PERMUTATIONS = 10_000
ALPHA = 0.05
_TIE = 1e-5
"""Sums in another order, and in single precision, differ by less than this share."""


class Relabelling(NamedTuple):
    """Within observers a label is the sign of a difference. Between them, 1 marks one group."""

    values: Floats
    """A row for each observer, in an order that the values alone decide."""
    observed: Floats
    """The true labels, under which a positive result means that the first level is higher."""
    drawn: Floats
    """A row of labels for each permutation."""
    exact: bool
    """Whether those are all that there are."""

    def p(self, null: Floats, found: Floats) -> Floats:
        """Return how often a permutation's statistic is at least each of those found."""
        own = 0 if self.exact else 1  # a random draw may lack the true labels
        return (reached(null, found) + own) / (len(null) + own)


def reached(null: Floats, found: Floats) -> Floats:
    return np.asarray(len(null) - np.searchsorted(np.sort(null), found * (1 - _TIE)), float)


def relabel(a: Floats, b: Floats, paired: bool, permutations: int, seed: int) -> Relabelling:
    """Prepare a test of two levels. Each has a row for each observer, with NaN for no data."""
    values = a - b if paired else np.vstack([a, b])
    labels = np.ones(len(values)) if paired else np.repeat([1.0, 0.0], [len(a), len(b)])
    present = ~np.isnan(values).all(axis=1)
    values, labels = values[present], labels[present]
    if paired and values.size:
        plain = np.nan_to_num(values).round(9)
        first = plain[np.arange(len(plain)), (plain != 0).argmax(axis=1)]
        labels = np.where(first < 0, -1.0, 1.0)
        values = values * labels[:, None]
    order = sorted(range(len(values)), key=lambda row: (values[row].round(9) + 0.0).tobytes())
    smaller = None if paired else int(min(labels.sum(), len(labels) - labels.sum()))
    return Relabelling(
        values[order], labels[order], *_drawn(len(values), smaller, permutations, seed)
    )


@lru_cache(maxsize=4)
def _drawn(count: int, group: int | None, permutations: int, seed: int) -> tuple[Floats, bool]:
    random = np.random.default_rng(seed)
    if group is None:
        if 2**count <= permutations:
            return 1.0 - 2 * (np.arange(2**count)[:, None] >> np.arange(count) & 1), True
        return random.choice([-1.0, 1.0], (permutations, count)), False
    if math.comb(count, group) > permutations:
        labels = np.tile(np.arange(count) < group, (permutations, 1))
        return random.permuted(labels, axis=1).astype(float), False
    members = np.array(list(combinations(range(count), group)), int)
    drawn = np.zeros((len(members), count))
    np.put_along_axis(drawn, members, 1.0, axis=1)
    return drawn, True


def centred(relabelling: Relabelling, paired: bool) -> Floats:
    """Return values whose sum under any labels is 0 on average, with 0 for no data."""
    values = relabelling.values
    return np.nan_to_num(values if paired else values - column_means(values))


def column_means(values: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0))
