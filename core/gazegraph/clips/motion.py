"""A clip's motion and cuts, for look-up. The file stays on disk, so memory does not grow."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazegraph._utils.arrays import Floats, Ints, Pixels
from gazegraph._utils.compiled import njit
from gazegraph.clips.clip import Clip
from gazegraph.geometry import Size

BLOCK = 8
"""Steps of flow to one thumbnail."""
UNITS = 65536
"""Stored flow counts this many to the clip's width, or its height."""
_CELLS = 54 * 30
_THUMBNAIL_PIXELS = 128 * 72


class Thumbnail(NamedTuple):
    frame: int
    pixels: Pixels


def cells_of(clip: Clip) -> Size:
    columns, rows = clip.scaled(_CELLS)
    return max(columns, 6), max(rows, 6)


def block_type(clip: Clip) -> np.dtype[Any]:
    (columns, rows), (width, height) = cells_of(clip), clip.scaled(_THUMBNAIL_PIXELS)
    fields = [("flow", "<i2", (BLOCK, rows, columns, 2)), ("thumbnail", "u1", (height, width, 3))]
    return np.dtype(fields, align=True)


@njit(cache=True, nogil=True)
def _shift(flow: NDArray[np.int16], x: float, y: float, axis: int, near: Floats) -> float:
    """Return the median flow of 3 x 3 cells about a place, which is given from 0 to 1.

    Beyond the frame it is that at the edge, so what leaves comes back in where it should.
    """
    rows, columns = flow.shape[:2]
    u = min(max(x * columns - 0.5, 1.0), columns - 2.001)
    v = min(max(y * rows - 0.5, 1.0), rows - 2.001)
    right, down = u - int(u), v - int(v)
    for n in range(9):
        i, j = int(v) + n // 3 - 1, int(u) + n % 3 - 1
        upper = flow[i, j, axis] * (1 - right) + flow[i, j + 1, axis] * right
        lower = flow[i + 1, j, axis] * (1 - right) + flow[i + 1, j + 1, axis] * right
        value, at = upper * (1 - down) + lower * down, n
        while at and near[at - 1] > value:
            near[at] = near[at - 1]
            at -= 1
        near[at] = value
    return float(near[4] / UNITS)


@njit(cache=True, nogil=True)
def _carry(flow: NDArray[np.int16], places: Floats, starts: Floats, stops: Floats) -> None:
    """Move each place from its start to its stop, in steps. A NaN start takes the row above."""
    near = np.empty(9)
    for n in range(len(places)):
        now, x, y = starts[n], places[n, 0], places[n, 1]
        if math.isnan(now):
            now, x, y = stops[n - 1], places[n - 1, 0], places[n - 1, 1]
        while now != stops[n]:
            onward = stops[n] > now
            step = math.floor(now) if onward else math.ceil(now) - 1
            then = min(step + 1.0, stops[n]) if onward else max(float(step), stops[n])
            field, u, v = flow[step // BLOCK, step % BLOCK], x, y
            if not onward:  # the flow is kept where it starts
                u, v = x - _shift(field, x, y, 0, near), y - _shift(field, x, y, 1, near)
            x += (then - now) * _shift(field, u, v, 0, near)
            y += (then - now) * _shift(field, u, v, 1, near)
            now = then
        places[n, 0], places[n, 1] = x, y


@dataclass(frozen=True, eq=False)
class Motion:
    """How each place in a clip moves from frame to frame. Places are in the clip's pixels."""

    clip: Clip
    steps: Ints
    """The frames between which flow is kept."""
    cuts: Ints
    """The first frame of each shot but the first."""
    blocks: NDArray[Any]

    def __reduce__(self) -> tuple[object, ...]:
        from gazegraph.clips.cache import get_motion

        return get_motion, (self.clip,)

    def shot_of(self, frames: ArrayLike) -> Ints:
        return np.asarray(np.searchsorted(self.cuts, frames, side="right"), dtype=np.int64)

    def shot_frames(self, shot: int) -> range:
        return range(self._edges[shot], self._edges[shot + 1])

    def carry(self, places: ArrayLike, start: ArrayLike, stop: ArrayLike) -> Floats:
        """Return where what lies at each place in frame `start` lies in frame `stop`.

        That may be outside the frame. Across a cut it is NaN.
        """
        moved = np.reshape(places, (-1, 2)) / self._size
        starts, stops = (np.full(len(moved), frames) for frames in (start, stop))
        apart = (self.shot_of(starts) != self.shot_of(stops)) | ~np.isfinite(moved).all(axis=1)
        starts[apart] = stops[apart]
        _carry(self._flow, moved, self._in_steps[starts], self._in_steps[stops])
        moved[apart] = np.nan
        return np.asarray(moved * self._size, dtype=np.float64)

    def path(self, place: ArrayLike, frames: Ints) -> Floats:
        """Return where what lies at a place in the first of some frames of a shot lies in each."""
        moved = np.full((len(frames), 2), np.divide(place, self._size))
        stops, starts = self._in_steps[frames], np.full(len(frames), np.nan)
        starts[0] = stops[0]
        _carry(self._flow, moved, starts, stops)
        return np.asarray(moved * self._size, dtype=np.float64)

    def thumbnail(self, frame: int) -> Thumbnail | None:
        """Return a small picture of a frame close by in the same shot, if any."""
        shot, block = self.shot_frames(int(self.shot_of(frame))), self._in_steps[frame] / BLOCK
        for near in (round(block), math.floor(block), math.ceil(block)):
            if near < len(self.blocks) and (shown := int(self.steps[near * BLOCK])) in shot:
                return Thumbnail(shown, self.blocks["thumbnail"][near])
        return None

    def in_frame(self, places: Floats) -> NDArray[np.bool_]:
        return np.asarray(((places >= 0) & (places < self._size)).all(axis=-1))

    @cached_property
    def _edges(self) -> list[int]:
        return [0, *self.cuts.tolist(), len(self.clip)]

    @cached_property
    def _size(self) -> Floats:
        return np.array(self.clip.size, dtype=np.float64)

    @cached_property
    def _flow(self) -> NDArray[np.int16]:
        return np.asarray(self.blocks["flow"])

    @cached_property
    def _in_steps(self) -> Floats:
        times_s = self.clip.times_s
        return np.interp(times_s, times_s[self.steps], np.arange(len(self.steps), dtype=np.float64))
