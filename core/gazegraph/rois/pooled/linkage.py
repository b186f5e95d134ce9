"""Average linkage of items that carry weights, which SciPy's `linkage` does not take."""

import numpy as np

from gazegraph._utils.arrays import Floats32, Ints
from gazegraph._utils.compiled import step


@step
def average_linkage(means: Floats32, weights: Floats32, cut: float) -> Ints:
    """Join groups while their mean likeness is above `cut`. Return the first item of each one's.

    It follows a chain of best matches until two are each other's, and joins those. That gives the
    same tree as joining the best pair of all each time (Murtagh 1983). Both arrays are used up.

    >>> likeness = np.float32([[1, 0.9, 0.6], [0.9, 1, 0.1], [0.6, 0.1, 1]])
    >>> average_linkage(likeness.copy(), np.float32([1, 1, 1]), 0.5).tolist()
    [0, 0, 2]
    >>> average_linkage(likeness.copy(), np.float32([9, 1, 1]), 0.5).tolist()
    [0, 0, 0]
    """
    items = len(weights)
    into, chain = np.arange(items), np.empty(items, np.int64)
    is_open, length = np.ones(items, np.bool_), 0
    for first in range(items):
        while length or is_open[first]:
            if not length:
                chain[0], length = first, 1
            last = chain[length - 1]
            before = best = chain[length - 2] if length > 1 else -1
            most = means[last, before] if length > 1 else cut
            for other in range(items):
                if means[last, other] > most and is_open[other] and other != last:
                    best, most = other, means[last, other]
            if best < 0:
                is_open[last], length = False, 0
            elif best != before:
                chain[length], length = best, length + 1
            else:
                kept, gone = min(last, best), max(last, best)
                weights[kept] += weights[gone]
                share = weights[gone] / weights[kept]
                for other in range(items):
                    mean = means[kept, other] + share * (means[gone, other] - means[kept, other])
                    means[kept, other] = means[other, kept] = mean
                into[gone], is_open[gone], length = kept, False, length - 2
    for item in range(items):
        into[item] = into[into[item]]
    return into
