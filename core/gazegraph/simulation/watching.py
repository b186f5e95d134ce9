"""Where a simulated viewer looks in a clip: at what stands out, wherever it has moved to."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np

from gazegraph._utils.arrays import Floats, Pixels
from gazegraph.clips.cache import get_motion
from gazegraph.clips.clip import open_clip
from gazegraph.simulation.eye import Look

_MOST_SPOTS = 3
_APART = 0.15
"""Spots lie at least this share of the frame's width apart."""


def _spots(rgb: Pixels) -> list[Floats]:
    """Return the places whose colour is the most unusual, in shares of the frame's sides."""
    unusual = np.linalg.norm(rgb - np.median(rgb, axis=(0, 1)), axis=2)
    unusual = cv2.GaussianBlur(unusual, (0, 0), rgb.shape[1] / 25)
    spots: list[Floats] = []
    least = 0.6 * unusual.max()
    while len(spots) < _MOST_SPOTS and (peak := cv2.minMaxLoc(unusual))[1] >= least:
        spots.append(np.add(peak[3], 0.5) / rgb.shape[1::-1])
        cv2.circle(unusual, peak[3], round(_APART * rgb.shape[1]), (-1.0,), cv2.FILLED)
    return spots


class Watching:
    """`media_s` goes on with each look, and an experiment's markers may set it."""

    def __init__(self, path: str, rng: np.random.Generator) -> None:
        self._motion, self._rng, self.media_s = get_motion(open_clip(path)), rng, 0.0

    def looks(self, duration_s: Callable[[], float]) -> Iterator[Look]:
        """Give looks in shares of the frame's sides."""
        motion, size = self._motion, self._motion.clip.size
        while True:
            lasts_s, place = duration_s(), np.array([0.5, 0.5])
            frame = int(motion.clip.frame_at(self.media_s + lasts_s / 2))
            if (thumbnail := motion.thumbnail(frame)) is not None:
                spots = _spots(thumbnail.pixels)
                spot = spots[self._rng.integers(len(spots))]
                place = motion.carry(spot * size, thumbnail.frame, frame)[0] / size
            x, y = np.clip(place + self._rng.normal(0, 0.008, 2), 0.02, 0.98).tolist()
            self.media_s += lasts_s
            yield x, y, lasts_s
