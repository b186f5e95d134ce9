"""The numbers that trackers write in place of gaze. One rule serves all files and streams."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.coordinates import Axes

FARTHEST = 32766.0
"""No screen is this large. EyeLink's -32768 and 100,000,000 lie beyond it."""
_ANYWHERE = (9999.0, -9999.0)
_FROM_A_CORNER = (0.0, -1.0, -999.0)


def signs(axes: Axes, own: Iterable[float] = ()) -> tuple[float, ...]:
    """Return x and y, in turn, of each point that stands for lost gaze in these coordinates.

    Where (0, 0) is the centre it is good gaze, and the tracker's own (0, 0) has become the corner.

    >>> signs(Axes(1, -1, 400, 300))[-2:]
    (-400.0, 300.0)
    """
    centred = axes.origin_x != 0 and axes.origin_y != 0
    values = (*own, *_ANYWHERE, *(() if centred else _FROM_A_CORNER))
    corner = axes.from_pixels(0.0, 0.0) if centred else ()
    return (*(float(value) for value in values for _ in "xy"), *corner)


def is_seen(x: Any, y: Any, farthest: float, signs: Sequence[float] | Floats) -> Any:
    """Tell gaze from what stands in for it. This takes numbers or arrays, and Numba compiles it."""
    seen = (abs(x) <= farthest) & (abs(y) <= farthest)
    for at in range(0, len(signs), 2):
        seen &= (x != signs[at]) | (y != signs[at + 1])
    return seen


def blanked(x: Floats, y: Floats, axes: Axes) -> tuple[Floats, Floats]:
    """Return the positions with NaN where gaze is lost.

    >>> blanked(np.array([0.0, 0, -32768]), np.array([0.0, 5, 5]), Axes())[1].tolist()
    [nan, 5.0, nan]
    """
    seen = is_seen(x, y, FARTHEST, signs(axes))
    return np.where(seen, x, np.nan), np.where(seen, y, np.nan)


def in_pixels(x: Floats, y: Floats, axes: Axes) -> tuple[Floats, Floats]:
    """Return a file's positions in screen pixels, with NaN where gaze is lost."""
    return axes.to_pixels(*blanked(x, y, axes))
