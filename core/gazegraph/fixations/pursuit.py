"""Keeps the path of a look, and tells from it whether gaze followed something."""

from gazegraph._utils.compiled import inner
from gazegraph.fixations.ring import mean, time_of
from gazegraph.fixations.rules import (
    SHORTEST_PURSUIT_S,
    SLOWEST_PURSUIT_DEG_S,
    WIDE_PURSUIT,
)
from gazegraph.fixations.state import COARSE, PATH, RING, TIME, State, X, Y

TAIL = 16
"""Room in the path for the points of the newest samples."""


@inner
def _put(s: State, point: int, start: int, stop: int) -> None:
    """Make a point of the path from the mean of some samples."""
    time_s = (time_of(s, start) + time_of(s, stop - 1)) / 2
    if start < s.bridged:
        time_s = first_s = time_of(s, start)
        for sample in range(start, stop):
            time_s += (time_of(s, sample) - first_s) / (stop - start)
    s.path[point, TIME] = time_s
    x, y = mean(s, start, stop)
    s.path[point, X], s.path[point, Y] = x * s.px_per_degree, y * s.px_per_degree


@inner
def begin_path(s: State) -> None:
    s.traced, s.points, s.thinning, s.unkept = s.first, 0, 1, 0
    s.judged_from_s = max(s.onset_s, s.lid_until_s)


@inner
def extend_path(s: State) -> None:
    """Add the samples that are too old to turn out to be part of a saccade."""
    step = s.path_step
    while s.traced + step <= s.count - s.unsure:
        s.unkept += 1
        if s.unkept >= s.thinning:
            _put(s, s.points, s.traced, s.traced + step)
            s.points, s.unkept = s.points + 1, 0
        s.traced += step
        if s.points == PATH - TAIL:
            # No eye goes so long without a saccade. Made-up gaze may, and keeps fewer points.
            s.points, s.thinning = s.points // 2, s.thinning * 2
            for point in range(s.points):
                for column in range(3):
                    s.path[point, column] = s.path[2 * point + 1, column]


@inner
def _complete_path(s: State, offset_s: float, stop: int) -> int:
    """Return how many points reach up to sample `stop`. The kept ones stay as they are."""
    points, start, step = s.points, max(s.traced, s.count - RING + 1), s.path_step
    while points > 0 and s.path[points - 1, TIME] > offset_s:
        points, start = points - 1, stop
    while start < stop and points < PATH:
        end = start + step if 2 * (stop - start) > 3 * step else stop
        if 2 * (end - start) >= step:
            _put(s, points, start, end)
            points += 1
        start = end
    return points


@inner
def pursued_points(s: State, offset_s: float, stop: int) -> int:
    """Return the length of the path before sample `stop` if the look is a pursuit, or else 0.

    It is one if a line fitted to it over time is long, or if it is wide, as a circle is.
    """
    points, first = _complete_path(s, offset_s, stop), 0
    while first < points and s.path[first, TIME] < s.judged_from_s:
        first += 1
    duration_s = offset_s - s.judged_from_s
    if points - first < 2 or duration_s < SHORTEST_PURSUIT_S:
        return 0
    # A tracker that smooths drags the saccade on into the first point.
    first += points - first > 3
    middle_s = spread = squared_speed = squared_extent = 0.0
    for point in range(first, points):
        middle_s += s.path[point, TIME] - s.onset_s
    middle_s = s.onset_s + middle_s / (points - first)
    for point in range(first, points):
        spread += (s.path[point, TIME] - middle_s) ** 2
    for axis in range(X, Y + 1):
        trend, low = 0.0, s.path[first, axis]
        high = low
        for point in range(first, points):
            value = s.path[point, axis]
            trend += (s.path[point, TIME] - middle_s) * (value - s.path[first, axis])
            low, high = min(low, value), max(high, value)
        squared_speed += (trend * s.degree_per_px / (spread + 1e-12)) ** 2
        squared_extent += ((high - low) * s.degree_per_px) ** 2
    least = s.pursuit[0] ** 2 + s.pursuit[1] ** 2 * s.noise[COARSE]
    steady = squared_speed * duration_s**2 > least and squared_speed > SLOWEST_PURSUIT_DEG_S**2
    return points if steady or squared_extent > WIDE_PURSUIT**2 * least else 0
