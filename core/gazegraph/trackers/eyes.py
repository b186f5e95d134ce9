"""Turning rows of channels into one point of gaze, with no jump when an eye drops out."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np

from gazegraph._utils.arrays import Floats, Ints
from gazegraph._utils.compiled import njit
from gazegraph.coordinates import Axes, is_centred
from gazegraph.trackers.profile import EYES, EyeColumns, Profile

_MEMORY_S = 0.1
"""The eyes' disparity is averaged over about this long, since a closing lid distorts its end."""
_LOST_IN_A_CORNER = (0.0, -1.0)
_NOWHERE = (math.nan, math.nan)


@njit(nogil=True, cache=True)
def _combine(
    time_s: Floats, values: Floats, columns: Ints, rules: Floats, state: Floats, out: Floats
) -> None:
    """Fill `out` with x, y and pupil.

    `columns` has a row each for left, right and both. `rules` holds the scales and origins of x, y
    and pupil, the least validity, the largest position, and the signs of lost gaze. `state` holds
    half of right minus left for x, y and pupil, the last time, and room for each eye's values.
    """
    for row in range(len(time_s)):
        for eye in range(3):
            x = y = pupil = math.nan
            if columns[eye, 0] >= 0:
                x, y = values[row, columns[eye, 0]], values[row, columns[eye, 1]]
                seen = abs(x) <= rules[7] and abs(y) <= rules[7]
                if columns[eye, 3] >= 0 and values[row, columns[eye, 3]] < rules[6]:
                    seen = False
                for sign in range(8, len(rules)):
                    if x == rules[sign] and y == rules[sign]:
                        seen = False
                if not seen:
                    x = y = math.nan
                elif columns[eye, 2] >= 0 and 0 < values[row, columns[eye, 2]] < math.inf:
                    pupil = values[row, columns[eye, 2]]
            state[4 + 3 * eye], state[5 + 3 * eye], state[6 + 3 * eye] = x, y, pupil
        step_s = time_s[row] - state[3]
        state[3] = time_s[row]
        weight = step_s / (step_s + _MEMORY_S) if 0 < step_s < math.inf else 0.0
        for part in range(3):
            left, right, half = state[4 + part], state[7 + part], state[part]
            known = 0.0 if math.isnan(half) else half
            if math.isnan(left):
                value = state[10 + part] if math.isnan(right) else right - known
            elif math.isnan(right):
                value = left + known
            else:
                value, now = (left + right) / 2, (right - left) / 2
                state[part] = now if math.isnan(half) else half + weight * (now - half)
            out[part, row] = value * rules[part] + rules[3 + part]


class Eyes:
    """Reads the given columns as a profile says. The tracker's own average is the last resort."""

    def __init__(self, gaze: dict[str, EyeColumns], profile: Profile, axes: Axes) -> None:
        table = [
            [-1 if column is None else cast(int, column) for column in gaze.get(eye, EyeColumns())]
            for eye in EYES
        ]
        self._columns = np.array(table, np.int64)
        self._places = [tuple(row[:4]) for row in table]
        self._profile, self._axes = profile, axes
        self._lost = (
            *profile.lost,
            *(() if is_centred(profile.coordinates) else _LOST_IN_A_CORNER),
        )
        mapping = (*axes[:2], profile.pupil_scale, *axes[2:], 0.0)
        self._rules = np.array(
            [*mapping, profile.min_valid, profile.lost_beyond, *self._lost], float
        )
        self._state = np.full(13, np.nan)
        self.combine(np.empty(0), np.empty((0, 1)))  # compiles now, not in a trial

    def combine(self, time_s: Floats, values: Floats) -> Floats:
        """Return three rows: x and y in screen pixels, and pupil size. NaN is lost."""
        out = np.empty((3, len(time_s)))
        _combine(time_s, values, self._columns, self._rules, self._state, out)
        return out

    def position(self, row: Sequence[float]) -> tuple[float, float]:
        """Return what `combine` would make of this row, without changing what it remembers."""
        left, right = self._seen(row, 0), self._seen(row, 1)
        if left and right:
            x, y = (left[0] + right[0]) / 2, (left[1] + right[1]) / 2
        elif point := left or right or self._seen(row, 2):
            x, y = point
            if (left or right) and (half_x := self._state.item(0)) == half_x:
                side = 1 if left else -1
                x, y = x + side * half_x, y + side * self._state.item(1)
        else:
            return _NOWHERE
        scale_x, scale_y, origin_x, origin_y = self._axes
        return x * scale_x + origin_x, y * scale_y + origin_y

    def _seen(self, row: Sequence[float], eye: int) -> tuple[float, float] | None:
        at_x, at_y, _, at_valid = self._places[eye]
        if at_x < 0 or (at_valid >= 0 and row[at_valid] < self._profile.min_valid):
            return None
        x, y, limit = float(row[at_x]), float(row[at_y]), self._profile.lost_beyond
        if -limit <= x <= limit and -limit <= y <= limit and not (x == y and x in self._lost):
            return x, y
        return None
