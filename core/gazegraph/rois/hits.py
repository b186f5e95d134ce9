"""When gaze lay in which ROI: the one test, for a live run and for the tables."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazegraph._utils.arrays import Floats, Ints
from gazegraph._utils.compiled import njit
from gazegraph.rois.gaze import Gaze
from gazegraph.rois.regions import AREA, BOX, COUNT, DATA, ELLIPSE, MASK, POLYGON, SHAPE
from gazegraph.rois.tracks import ABSENT, Tracks

STEP_S = 0.001
"""How finely an ROI is followed between two keyframes."""


def hits(gaze: Gaze, tracks: Tracks) -> Floats:
    """Return a row of track, fixation, onset_s, offset_s and area for each stay of gaze in an ROI.

    A still ROI holds a whole fixation or none of it. A moving one holds it for as long as it lies
    under the gaze. Left and top edges are inside; right and bottom ones are not.

    >>> from gazegraph.rois.regions import rectangle
    >>> from gazegraph.rois.tracks import Keyframe, Track
    >>> away = Keyframe(0, rectangle("ball", 0, 0, 10, 10)), Keyframe(0.6, None)
    >>> hits(np.array([[0, 3.0, 5, 5, 0]]), Tracks([Track("ball", away)])).tolist()
    [[0.0, 0.0, 0.0, 0.6, 100.0]]
    """
    return _hits(gaze, tracks.keyframes, tracks.last, tracks.shapes)


def warm() -> None:
    """Compile or load the kernels now, so that no trial waits for them."""
    tracks = Tracks()
    hits(np.empty((0, 5)), tracks)
    tracks.between(tracks.new(""), 0.0, 0.0)


@njit(cache=True)
def inside(shapes: Floats, shape: int, later: int, share: float, x: float, y: float) -> bool:
    """Test a point against the shape that lies `share` of the way to a later one."""

    def number(at: int) -> float:
        return float(shapes[shape + at] + share * (shapes[later + at] - shapes[shape + at]))

    kind, count = shapes[shape + SHAPE], int(shapes[shape + COUNT])
    x0, y0, x1, y1 = number(BOX), number(BOX + 1), number(BOX + 2), number(BOX + 3)
    if not (x0 <= x < x1 and y0 <= y < y1):
        return False
    if kind == ELLIPSE:
        return math.hypot((2 * x - x0 - x1) / (x1 - x0), (2 * y - y0 - y1) / (y1 - y0)) <= 1
    crossings = 1
    if kind == MASK:
        pixel, crossings = int(y - y0) * round(x1 - x0) + int(x - x0), count
        low = 0
        while low < crossings:
            middle = (low + crossings) // 2
            if shapes[shape + DATA + middle] <= pixel:
                low = middle + 1
            else:
                crossings = middle
    elif kind == POLYGON:
        crossings, ax, ay = 0, number(DATA + count - 2), number(DATA + count - 1)
        for at in range(DATA, DATA + count, 2):
            bx, by = number(at), number(at + 1)
            crossings += (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay)
            ax, ay = bx, by
    return crossings % 2 == 1


@njit(cache=True)
def _hits(gaze: Gaze, keyframes: NDArray[Any], last: Ints, shapes: Floats) -> Floats:
    """Each track is walked back from its latest keyframe, so that a live run pays for few."""
    found = [(0.0, 0.0, 0.0, 0.0, 0.0)]
    for track in range(len(last) - 1, -1, -1):
        row, at, until_s, later, own = last[track], len(gaze) - 1, math.inf, ABSENT, len(found)
        while row != ABSENT and at >= 0:
            key = keyframes[row]
            since_s, shape, (a, b, c, d, e, f) = key["time_s"], key["shape"], key["placement"]
            if shape != ABSENT and not key["glides"]:
                # Most gaze lies outside the box, and passing over that costs far less.
                x0, y0, x1, y1 = shapes[shape + BOX : shape + BOX + 4]
                while at > 0 and gaze[at, 0] >= since_s:
                    x, y = gaze[at, 2], gaze[at, 3]
                    if x0 <= a * x + b * y + c < x1 and y0 <= d * x + e * y + f < y1:
                        break
                    at -= 1
            onset_s, offset_s, x, y, fixation = gaze[at]
            from_s, to_s = max(onset_s, since_s), min(offset_s, until_s)
            if shape != ABSENT and (from_s < to_s or onset_s == offset_s == from_s < until_s):
                glides = key["glides"] != 0 and later != ABSENT
                steps = max(math.ceil((to_s - from_s) / STEP_S - 1e-6), 1) if glides else 1
                u, v, stop_s = a * x + b * y + c, d * x + e * y + f, to_s
                for step in range(steps - 1, -1, -1):
                    start_s = from_s + (to_s - from_s) * step / steps
                    middle_s = (start_s + stop_s) / 2
                    share = (middle_s - since_s) / (until_s - since_s) if glides else 0.0
                    if inside(shapes, shape, later if glides else shape, share, u, v):
                        after = found[-1]
                        if len(found) > own and after[1] == fixation and after[2] == stop_s:
                            stop_s = found.pop()[3]
                        area = shapes[shape + AREA] / abs(a * e - b * d)
                        found.append((float(track), fixation, start_s, stop_s, area))
                    stop_s = start_s
            if onset_s >= since_s:
                at -= 1
            else:
                row, until_s, later = key["previous"], min(since_s, until_s), shape
    rows = np.empty((len(found) - 1, 5))
    for place in range(len(rows)):
        for column in range(5):
            rows[place, column] = found[len(rows) - place][column]
    return rows


@njit(cache=True)
def rows_between(keyframes: NDArray[Any], row: int, from_s: float, to_s: float) -> Ints:
    """Return the rows for `Tracks.between`, given the track's latest."""
    rows = [np.int64(0)]
    while row != ABSENT:
        if keyframes[row]["time_s"] > to_s and len(rows) > 1:
            rows.pop()
        rows.append(np.int64(row))
        if keyframes[row]["time_s"] <= from_s:
            break
        row = keyframes[row]["previous"]
    return np.array(rows[:0:-1])
