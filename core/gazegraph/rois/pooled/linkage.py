"""Average linkage of items that carry weights, which SciPy's `linkage` does not take."""

import numpy as np

from gazegraph._utils.arrays import Floats, Floats32, Ints


def average_linkage(likeness: Floats32, weights: Floats, cut: float) -> Ints:
    """Join groups while their mean likeness is above `cut`, and return each item's group.

    All groups that are each other's best match join at once. That gives the same tree as one
    join at a time (Murtagh 1983), in a few rounds.

    >>> likeness = np.array([[1, 0.9, 0.6], [0.9, 1, 0.1], [0.6, 0.1, 1]])
    >>> average_linkage(likeness, np.array([1.0, 1, 1]), 0.5).tolist()
    [0, 0, 1]
    >>> average_linkage(likeness, np.array([9.0, 1, 1]), 0.5).tolist()
    [0, 0, 0]
    """
    means, weights = likeness.astype(np.float32), weights.astype(np.float32)
    own, into = np.arange(len(weights)), np.arange(len(weights))
    # A group is never its own best match. Means carry that on to the groups that it joins.
    means[own, own] = -np.inf
    while True:
        best = means.argmax(axis=1)
        gone = np.flatnonzero((best[best] == own) & (best < own) & (means[own, best] > cut))
        if not len(gone):
            break
        kept = into[gone] = best[gone]
        weights[kept] += weights[gone]
        share = (weights[gone] / weights[kept])[:, None]
        for rows in means, means.T:
            rows[kept] = rows[kept] * (1 - share) + rows[gone] * share
            rows[gone] = -np.inf
    while (into != (further := into[into])).any():
        into = further
    return np.asarray((np.cumsum(into == own) - 1)[into], dtype=np.int64)
