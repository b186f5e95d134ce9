"""Following one box from frame to frame, with its size.

Median flow (Kalal, Mikolajczyk and Matas 2010) moves the box. The pattern that it first held pulls
it back from drift. Its colours, which outlast a turn of the head, say when it is lost.
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from gazegraph._utils.arrays import Bools, Floats, Floats32, Pixels

PATCH = 28
"""A box's contents are compared at about so many pixels a side."""
CONTEXT = 1.2
"""A patch is larger than its box by this factor, so that a plain object shows its outline."""
TRUSTED, FOUND = 0.6, 0.8
"""Correlations from which a pattern is the same one, and from which a box may jump to it."""
SAME_COLOURS = 0.7
"""The Bhattacharyya coefficient from which two histograms are of one thing."""
PULL = 0.15
PATTERN_MEMORY_S, COLOUR_MEMORY_S = 1.0, 4.0
SEARCH_EVERY = 4
_PLAIN = 2.0
"""The standard deviation, in grey levels, of a patch with no pattern."""
_GRID = np.stack(np.meshgrid(*[np.linspace(-0.42, 0.42, 7)] * 2), axis=-1).reshape(-1, 2)
_SPREAD = (4 * np.eye(12) + np.eye(12, k=1) + np.eye(12, k=-1)).astype(np.float32)
_PAIRS = np.triu_indices(len(_GRID), 1)


class Frame(NamedTuple):
    rgb: Pixels
    grey: Pixels
    time_s: float

    @classmethod
    def of(cls, rgb: Pixels, time_s: float) -> "Frame":
        return cls(rgb, np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8), time_s)

    def holds(self, place: Floats) -> bool:
        return bool(((place >= 0) & (place < self.grey.shape[::-1])).all())


def _peak(scores: Floats32, at: int) -> float:
    """Return the top of the parabola through a maximum and its neighbours."""
    if not 0 < at < len(scores) - 1:
        return at
    left, top, right = scores[at - 1 : at + 2].tolist()
    return float(at + (right - left) / (2 * (2 * top - left - right) or 1))


def _lucas_kanade(before: Pixels, after: Pixels, points: Floats32) -> tuple[Floats32, Bools]:
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, points, None, winSize=(11, 11), maxLevel=3
    )
    return np.asarray(moved, dtype=np.float32), found.ravel() == 1


def _median_flow(
    before: Frame, after: Frame, centre: Floats, size: Floats
) -> tuple[Floats, Floats]:
    x0, y0 = np.maximum(centre - size / 2 - 64, 0).astype(int)
    x1, y1 = (centre + size / 2 + 64).astype(int)
    old, new = before.grey[y0:y1, x0:x1], after.grey[y0:y1, x0:x1]
    points = (centre - (x0, y0) + _GRID * size).astype(np.float32)
    moved, found = _lucas_kanade(old, new, points)
    back, returned = _lucas_kanade(new, old, moved)
    error = np.where(found & returned, np.hypot(*(back - points).T), np.inf)
    good = error <= min(max(np.median(error), 0.1), 2.0)
    if good.sum() < 4:
        return centre, size
    one, other = (ends[good[_PAIRS[0]] & good[_PAIRS[1]]] for ends in _PAIRS)
    spans = [np.hypot(*(at[one] - at[other]).T) for at in (points, moved)]
    size = size * float(np.clip(np.median(spans[1] / spans[0]), 0.9, 1.1))
    return np.median(moved[good] - _GRID[good] * size, axis=0) + np.array([x0, y0]), size


def _colours(frame: Frame, centre: Floats, size: Floats) -> Floats32:
    sides = np.maximum(size * 0.8, 1).astype(int).tolist()
    pixels = cv2.getRectSubPix(frame.rgb, sides, (centre - 0.5).tolist())
    counts = cv2.calcHist([pixels], [0, 1, 2], None, [12] * 3, [0, 256] * 3)
    # Spread out, so that a slight change of light does not empty a bin.
    counts = _SPREAD @ np.tensordot(_SPREAD, counts, 1) @ _SPREAD
    return np.asarray(counts / counts.sum(), dtype=np.float32)


class Follower:
    """A box x0, y0, x1, y1 in the pixels of the frames that it is given. It is NaN while lost."""

    def __init__(self, frame: Frame, box: Floats) -> None:
        self._centre, self._size = (box[:2] + box[2:]) / 2, np.maximum(box[2:] - box[:2], 2.0)
        self._lost, self._doubts = not frame.holds(self._centre), 0
        self._last_sure = self._centre, self._size
        shape = PATCH * self._size / math.sqrt(self._size.prod())
        self._shape = np.rint(shape).clip(8, 3 * PATCH).astype(int)
        self._first = self._patch(frame, self._centre, self._size)
        self._recent = self._first.copy()
        self._first_colours = _colours(frame, self._centre, self._size)
        self._recent_colours = self._first_colours.copy()

    @property
    def box(self) -> Floats:
        box = np.concatenate([self._centre - self._size / 2, self._centre + self._size / 2])
        return np.where(self._lost, np.nan, box)

    def step(self, before: Frame, after: Frame) -> None:
        sure = False
        if not self._lost:
            centre, size = _median_flow(before, after, self._centre, self._size)
            centre, size, as_at_first = self._corrected(after, centre, size)
            colours, sure = _colours(after, centre, size), as_at_first > TRUSTED
            same = as_at_first > FOUND or self._has_colours(colours)
            self._lost = not (same and after.holds(centre))
            if not self._lost:
                self._centre, self._size = centre, size
                self._learn(after, colours, min(after.time_s - before.time_s, PATTERN_MEMORY_S))
        if sure and not self._lost:
            self._doubts = 0
            if as_at_first > FOUND:
                self._last_sure = self._centre, self._size
            return
        if self._doubts % SEARCH_EVERY == 0:
            self._search(after)
        self._doubts += 1

    def _learn(self, frame: Frame, colours: Floats32, elapsed_s: float) -> None:
        self._recent_colours += elapsed_s / COLOUR_MEMORY_S * (colours - self._recent_colours)
        if self._match(frame, self._recent, self._centre, self._size, 1)[0] > TRUSTED:
            patch = self._patch(frame, self._centre, self._size)
            self._recent += elapsed_s / PATTERN_MEMORY_S * (patch - self._recent)

    def _has_colours(self, colours: Floats32) -> bool:
        known = self._first_colours, self._recent_colours
        return any(np.sqrt(colours * own).sum() > SAME_COLOURS for own in known)

    def _patch(self, frame: Frame, centre: Floats, size: Floats, margin: int = 0) -> Floats32:
        # Sampled at twice the size and then averaged, since warpAffine does not smooth.
        shape, step = 2 * (self._shape + 2 * margin), size * CONTEXT / self._shape / 2
        corner = centre - 0.5 - step * (shape - 1) / 2
        large = cv2.warpAffine(
            frame.grey,
            np.column_stack([np.diag(step), corner]),
            shape.tolist(),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        small = cv2.resize(large, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return np.asarray(small, dtype=np.float32)

    def _match(
        self, frame: Frame, pattern: Floats32, centre: Floats, size: Floats, margin: int
    ) -> tuple[float, Floats]:
        """Return the best correlation within `margin` pixels of a patch, and its centre."""
        around, contrast = self._patch(frame, centre, size, margin), float(pattern.std())
        scores = np.asarray(cv2.matchTemplate(around, pattern, cv2.TM_CCOEFF_NORMED), np.float32)
        _, score, _, (column, row) = cv2.minMaxLoc(scores)
        matched = around[row : row + len(pattern), column : column + pattern.shape[1]]
        # A faint shade on a wall can correlate with anything.
        if contrast < _PLAIN or not 0.5 < matched.std() / contrast < 2:
            return 0.0, centre
        peak = np.array([_peak(scores[row], column), _peak(scores[:, column], row)])
        return score, centre + (peak - margin) * size * CONTEXT / self._shape

    def _corrected(
        self, frame: Frame, centre: Floats, size: Floats
    ) -> tuple[Floats, Floats, float]:
        tried = [
            (*self._match(frame, self._first, centre, size * scale, 4), scale)
            for scale in (1.0, 1 / 1.05, 1.05)
        ]
        score, there, scale = max(tried, key=lambda found: found[0])
        pull = PULL * max(score - TRUSTED, 0) / (1 - TRUSTED)
        return centre + pull * (there - centre), size * scale**pull, score

    def _candidates(self, frame: Frame) -> Iterator[tuple[float, Floats, Floats]]:
        """Yield matches close by and, if the box is lost, in the whole frame."""
        patterns = (self._first, self._recent) if self._lost else (self._first,)
        # What passes in front may have dragged the box away, and changed its size.
        sure_centre, sure_size = self._last_sure
        for size in (self._size, sure_size, sure_size * 0.85, sure_size / 0.85):
            for centre, pattern in product((self._centre, sure_centre), patterns):
                yield *self._match(frame, pattern, centre, size, PATCH * 2 // 3), size
            if self._lost:
                step, pad = size * CONTEXT / self._shape, int(self._shape.max()) // 2
                sides = np.maximum(np.rint(frame.grey.shape[::-1] / step), 2).astype(int).tolist()
                small = cv2.resize(frame.grey, sides, interpolation=cv2.INTER_AREA)
                whole = np.pad(small, pad, mode="edge").astype(np.float32)
                for pattern in patterns:
                    scores = cv2.matchTemplate(whole, pattern, cv2.TM_CCOEFF_NORMED)
                    near = (cv2.minMaxLoc(scores)[3] + self._shape / 2 - pad) * step
                    yield *self._match(frame, pattern, near, size, 2), size

    def _search(self, frame: Frame) -> None:
        for score, centre, size in sorted(self._candidates(frame), key=lambda found: -found[0]):
            if score < FOUND:
                return
            if frame.holds(centre) and self._has_colours(_colours(frame, centre, size)):
                self._centre, self._size, self._lost = centre, size, False
                return
