"""What each next fixation would add to a path's sequence score against a set of viewers.

Against recorded viewers this is the reward, and a path's rewards sum to its score. Against
simulated ones it is a cue. The alignment with a viewer's six fixations fits in six bits, where bit
j says that the common subsequence grows on reaching fixation j, so every step is one look-up.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazegraph._utils.arrays import Bools, Floats32
from gazegraph._utils.compiled import njit
from gazegraph.scanpath.field import STAGES

_CODES = 1 << STAGES


def _tables() -> tuple[NDArray[np.uint16], Floats32]:
    """Return the next alignment, and each stage's gain, for every alignment and set of matches."""
    bits = np.arange(_CODES)[:, None] >> np.arange(STAGES) & 1
    common = bits.cumsum(axis=1)[:, None]
    extended = common - bits[:, None] + bits
    grown = np.maximum.accumulate(np.maximum(common, extended), axis=-1)
    following = np.diff(grown, prepend=0) @ (1 << np.arange(STAGES))
    lengths = np.arange(1, STAGES + 1)
    counted = (lengths > np.arange(STAGES)[:, None]) / lengths / STAGES
    gains = counted @ (grown - common).reshape(-1, STAGES).T
    return (following.ravel() * _CODES).astype(np.uint16), gains.astype(np.float32)


_FOLLOWING, _GAINS = _tables()


@njit(nogil=True, cache=True, fastmath={"reassoc"})
def _mean_gains(table: Floats32, matches: NDArray[np.uint8], codes: NDArray[np.uint16]) -> Floats32:
    means = np.empty(len(matches), np.float32)
    for place in range(len(matches)):
        total = np.float32(0)
        for viewer in range(len(codes)):
            total += table[codes[viewer] + matches[place, viewer]]
        means[place] = total / len(codes)
    return means


@dataclass(frozen=True, eq=False)
class Alignment:
    matches: NDArray[np.uint8]
    """Places x viewers. Bit j says that the place matches the viewer's fixation j."""
    codes: NDArray[np.uint16]
    """Where each viewer's alignment begins in the tables."""
    stage: int = 0

    @classmethod
    def start(cls, matches: Bools) -> "Alignment":
        """Begin an empty path, from places x viewers x six fixations."""
        bits = matches.view(np.uint8) @ (1 << np.arange(STAGES)).astype(np.uint8)
        return cls(np.ascontiguousarray(bits), np.zeros(bits.shape[1], np.uint16))

    def gains(self) -> Floats32:
        """Return each place's mean gain over the viewers."""
        return _mean_gains(_GAINS[self.stage], self.matches, self.codes)

    def after(self, place: int) -> "Alignment":
        codes = _FOLLOWING.take(self.matches[place] + self.codes)
        return Alignment(self.matches, codes, self.stage + 1)
