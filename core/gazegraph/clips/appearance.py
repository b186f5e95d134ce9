"""What a place in a clip looks like, from the thumbnails that its `Motion` keeps."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gazegraph._utils.arrays import Floats, Floats32
from gazegraph.clips.motion import Motion

RADIUS_DEG = 2.5
SEARCH_DEG = 1.5
"""Gaze lands this far from where it landed before on the same thing."""
ALIKE = 0.25
UNLIKE = 0.9
"""A difference is 0 for the same patch, and about 1 for unrelated ones of one colour."""
_PLAIN = 10.0**2
"""The variance, in levels, below which a patch says too little to be known again."""


class Match(NamedTuple):
    difference: float
    shift: Floats
    """From the place asked about to the best match, in the clip's pixels."""


class Appearance:
    """Cuts patches out of a clip, and compares them."""

    def __init__(self, motion: Motion, px_per_degree: float) -> None:
        self._motion = motion
        self._scale = motion.blocks["thumbnail"].shape[2] / motion.clip.size[0]
        self._radius = int(np.clip(round(RADIUS_DEG * px_per_degree * self._scale), 3, 12))
        self._search = max(round(self._radius * SEARCH_DEG / RADIUS_DEG), 1)
        bell = cv2.getGaussianKernel(2 * self._radius + 1, self._radius / 1.8)
        self._weights = np.asarray(bell @ bell.T, dtype=np.float32)[..., None]

    def _cut(self, place: Floats, frame: int, radius: int) -> Floats32 | None:
        if (thumbnail := self._motion.thumbnail(frame)) is None:
            return None
        there = self._motion.carry(place, frame, thumbnail.frame)[0]
        if not self._motion.in_frame(there):
            return None
        centre, side = (there * self._scale - 0.5).tolist(), 2 * radius + 1
        return np.asarray(
            cv2.getRectSubPix(thumbnail.pixels, (side, side), centre), dtype=np.float32
        )

    def patch(self, place: Floats, frame: int) -> Floats32 | None:
        return self._cut(place, frame, self._radius)

    def is_whole(self, place: Floats) -> bool:
        """Say whether the patch about a place lies in the frame."""
        margin = self._radius / self._scale * np.array([[-1], [1]])
        return bool(self._motion.in_frame(place + margin).all())

    def _variance(self, patch: Floats32) -> float:
        centred = patch - (patch * self._weights).sum(axis=(0, 1))
        return float((centred**2 * self._weights).sum()) / 3

    def is_distinct(self, patch: Floats32) -> bool:
        return self._variance(patch) > _PLAIN

    def match(self, patch: Floats32, place: Floats, frame: int) -> Match | None:
        """Look for a patch about a place. None if there is no picture of that place."""
        if (around := self._cut(place, frame, self._radius + self._search)) is None:
            return None
        windows = sliding_window_view(around, patch.shape)[:, :, 0]
        squares = np.einsum("ijklc,kl->ij", (windows - patch) ** 2, self._weights[..., 0]) / 3
        row, column = np.unravel_index(squares.argmin(), squares.shape)
        spread = self._variance(patch) + self._variance(windows[row, column]) + _PLAIN
        shift = (np.array([column, row]) - self._search) / self._scale
        return Match(float(squares[row, column]) / spread, shift)
