"""How the path so far bears on the next fixation: lengths, directions and returns."""

import numpy as np

from gazegraph._utils.arrays import Floats32
from gazegraph._utils.compiled import njit

MEMORY = 8
"""How many fixations back a return is noticed."""
HISTORY_FEATURES = (
    *("shift/1 degree", "shift/2.5 degrees", "shift/6 degrees", "shift/distance"),
    *("shift/near and dense", "shift/near again", "shift/level", "shift/oblique"),
    *("shift/rightward", "shift/onward", "shift/in line"),
    *("revisit/last but one", "revisit/1 degree", "revisit/3 degrees"),
)
_COUNT = len(HISTORY_FEATURES)
_ONE, _TENTH = np.float32(1), np.float32(0.1)


@njit(nogil=True, cache=True, error_model="numpy")
def _nearness(squared_deg: float, scale_deg: float) -> np.float32:
    squared_scale = np.float32(scale_deg * scale_deg)
    return squared_scale / (squared_scale + np.float32(squared_deg))


@njit(nogil=True, cache=True, error_model="numpy")
def history_features(points: Floats32, attraction: Floats32, past: Floats32) -> Floats32:
    """Return HISTORY_FEATURES x paths x places.

    `points` is (x, y) x paths x places, and `past` is paths x two or more fixations x (x, y).
    The loops are kept short so that the compiler can vectorise each.
    """
    paths, places = attraction.shape
    cues = np.empty((_COUNT, paths, places), np.float32)
    for p in range(paths):
        x, y = points[0, p], points[1, p]
        last_x, last_y = past[p, -1, 0], past[p, -1, 1]
        came_x, came_y = last_x - past[p, -2, 0], last_y - past[p, -2, 1]
        came = came_x * came_x + came_y * came_y
        stayed, per_came = _nearness(came, 3.0), _ONE / np.sqrt(came + _TENTH)
        for i in range(places):
            dx, dy = x[i] - last_x, y[i] - last_y
            near = dx * dx + dy * dy
            cues[0, p, i] = _nearness(near, 1.0)
            cues[1, p, i] = _nearness(near, 2.5)
            cues[2, p, i] = _nearness(near, 6.0)
            cues[3, p, i] = _TENTH * np.sqrt(near + _TENTH)
        for i in range(places):
            cues[4, p, i] = cues[1, p, i] * attraction[p, i]
        for i in range(places):
            cues[5, p, i] = cues[1, p, i] * stayed
        for i in range(places):
            cos = _TENTH * (x[i] - last_x) / cues[3, p, i]
            cues[6, p, i] = cos * cos
            cues[7, p, i] = cos * cos * (_ONE - cos * cos)
            cues[8, p, i] = cos
        for i in range(places):
            along = (x[i] - last_x) * came_x + (y[i] - last_y) * came_y
            onward = _TENTH * along * per_came / cues[3, p, i]
            cues[9, p, i] = onward
            cues[10, p, i] = onward * onward
        cues[12, p] = np.inf
        for earlier in range(past.shape[1] - 1):
            earlier_x, earlier_y = past[p, earlier, 0], past[p, earlier, 1]
            for i in range(places):
                dx, dy = x[i] - earlier_x, y[i] - earlier_y
                cues[11, p, i] = dx * dx + dy * dy
                cues[12, p, i] = min(cues[12, p, i], dx * dx + dy * dy)
        for i in range(places):
            cues[11, p, i] = _nearness(cues[11, p, i], 2**0.5)
            cues[13, p, i] = _nearness(cues[12, p, i], 3.0)
            cues[12, p, i] = _nearness(cues[12, p, i], 1.0)
    return cues
