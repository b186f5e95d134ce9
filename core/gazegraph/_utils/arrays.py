"""Names for the array types in use, and what all the models do with them."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Pixels = NDArray[np.uint8]
Reals = TypeVar("Reals", Floats, Floats32)


def sigmoid(logits: Reals) -> Reals:
    """Return probabilities. SciPy's `expit` would be slow to load in an experiment's process.

    >>> sigmoid(np.array([-1000.0, 0.0, np.log(3)])).round(6).tolist()
    [0.0, 0.5, 0.75]
    """
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), logits.dtype)
