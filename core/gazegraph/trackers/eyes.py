"""Turning rows of channels into one point of gaze, with no jump when an eye drops out."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np

from gazegraph._utils.arrays import Floats, Ints
from gazegraph._utils.compiled import inner, njit
from gazegraph.coordinates import Axes
from gazegraph.trackers.lost import is_seen, signs
from gazegraph.trackers.profile import EYES, EyeColumns, Profile

_MEMORY_S = 0.1
"""The eyes' disparity is averaged over about this long, since a closing lid distorts its end."""
_NOWHERE = (math.nan, math.nan)
_is_seen = inner(is_seen)
_LEFT, _RIGHT, _BOTH = range(3)
"""The rows of `EYES`."""
_X, _Y, _PUPIL, _VALID = range(4)
"""The first fields of `EyeColumns`."""
_HALF, _CLOCK = 3, 4
"""Below a row for each eye, the state has half of right minus left, and the last time."""


@njit(nogil=True, cache=True)
def _combine(
    time_s: Floats,
    values: Floats,
    columns: Ints,
    mapping: Floats,
    limits: tuple[float, float, float],
    lost: Floats,
    state: Floats,
    out: Floats,
) -> None:
    """Fill `out` with x, y and pupil.

    `columns` has each eye's channels, or -1. `mapping` has a row of scales and one of origins, and
    `lost` the signs of lost gaze.
    """
    min_valid, max_valid, farthest = limits
    for row in range(len(time_s)):
        for eye in range(3):
            x = y = pupil = math.nan
            if columns[eye, _X] >= 0:
                x, y = values[row, columns[eye, _X]], values[row, columns[eye, _Y]]
                seen = _is_seen(x, y, farthest, lost)
                if columns[eye, _VALID] >= 0:
                    validity = values[row, columns[eye, _VALID]]
                    seen &= not (validity < min_valid or validity > max_valid)
                if not seen:
                    x = y = math.nan
                elif columns[eye, _PUPIL] >= 0 and 0 < values[row, columns[eye, _PUPIL]] < math.inf:
                    pupil = values[row, columns[eye, _PUPIL]]
            state[eye, _X], state[eye, _Y], state[eye, _PUPIL] = x, y, pupil
        step_s = time_s[row] - state[_CLOCK, 0]
        state[_CLOCK, 0] = time_s[row]
        weight = step_s / (step_s + _MEMORY_S) if 0 < step_s < math.inf else 0.0
        for part in range(3):
            left, right, half = state[_LEFT, part], state[_RIGHT, part], state[_HALF, part]
            known = 0.0 if math.isnan(half) else half
            if math.isnan(left):
                value = state[_BOTH, part] if math.isnan(right) else right - known
            elif math.isnan(right):
                value = left + known
            else:
                value, now = (left + right) / 2, (right - left) / 2
                state[_HALF, part] = now if math.isnan(half) else half + weight * (now - half)
            scale, origin = mapping[0, part], mapping[1, part]
            out[part, row] = value * scale + origin


class Eyes:
    """Reads the given columns as a profile says. The tracker's own average is the last resort."""

    def __init__(self, gaze: dict[str, EyeColumns], profile: Profile, axes: Axes) -> None:
        table = [
            [-1 if column is None else cast(int, column) for column in gaze.get(eye, EyeColumns())]
            for eye in EYES
        ]
        self._columns = np.array(table, np.int64)
        self._places = [tuple(row[:4]) for row in table]
        self._has_eyes = bool(gaze.keys() - {"both"})
        self._profile, self._axes = profile, axes
        self._lost = signs(axes, profile.lost)
        scales = axes.scale_x, axes.scale_y, profile.pupil_scale
        origins = axes.origin_x, axes.origin_y, 0.0
        self._rules = (
            np.array([scales, origins], float),
            (float(profile.min_valid), float(profile.max_valid), float(profile.lost_beyond)),
            np.array(self._lost),
        )
        self._state = np.full((_CLOCK + 1, 3), np.nan)
        self.combine(np.empty(0), np.empty((0, 1)))  # compiles now, not in a trial

    def combine(self, time_s: Floats, values: Floats) -> Floats:
        """Return three rows: x and y in screen pixels, and pupil size. NaN is lost."""
        out = np.empty((3, len(time_s)))
        _combine(time_s, values, self._columns, *self._rules, self._state, out)
        return out

    def position(self, row: Sequence[float]) -> tuple[float, float]:
        """Return what `combine` would make of this row, without changing what it remembers."""
        left = right = None
        if self._has_eyes:
            left, right = self._seen(row, _LEFT), self._seen(row, _RIGHT)
        if left and right:
            x, y = (left[0] + right[0]) / 2, (left[1] + right[1]) / 2
        elif point := left or right or self._seen(row, _BOTH):
            x, y = point
            if (left or right) and not math.isnan(half_x := self._state.item(_HALF, _X)):
                side = 1 if left else -1
                x, y = x + side * half_x, y + side * self._state.item(_HALF, _Y)
        else:
            return _NOWHERE
        scale_x, scale_y, origin_x, origin_y = self._axes
        return x * scale_x + origin_x, y * scale_y + origin_y

    def _seen(self, row: Sequence[float], eye: int) -> tuple[float, float] | None:
        at_x, at_y, _, at_valid = self._places[eye]
        profile = self._profile
        validity = row[at_valid] if at_valid >= 0 else math.nan
        if at_x < 0 or validity < profile.min_valid or validity > profile.max_valid:
            return None
        x, y = float(row[at_x]), float(row[at_y])
        lost = self._lost if x in self._lost else ()  # which spares nearly every sample the loop
        return (x, y) if is_seen(x, y, profile.lost_beyond, lost) else None
