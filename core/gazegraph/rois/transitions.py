"""Measures on a matrix of transition counts, with sources in rows and targets in columns."""

import numpy as np

from gazegraph._utils.arrays import Floats, Ints


def transition_probability(counts: Ints) -> Floats:
    """Return P(m | l) at entry (l, m). An ROI that gaze never left has a row of zeros.

    >>> transition_probability(np.array([[0, 3, 1], [0, 0, 0], [2, 0, 0]]))[0].tolist()
    [0.0, 0.75, 0.25]
    """
    probability: Floats = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return probability


def interaction(counts: Ints) -> Floats:
    """Return P(m | l) + P(l | m) for each pair of ROIs, from 0 to 2 (Katti et al. 2010, eq. 1).

    >>> interaction(np.array([[0, 2, 2], [1, 0, 0], [0, 0, 0]]))[0].tolist()
    [0.0, 1.5, 0.5]
    """
    probability = transition_probability(counts)
    return probability + probability.T
