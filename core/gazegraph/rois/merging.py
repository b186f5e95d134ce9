"""Bins that adapt to the spread of their fixations, and merge where they cover one thing.

A merge can't be undone, so bins start small and merge more readily as fixations accumulate.
Lengths are in radii. The constants were fitted to the objects in OSIE's odd-numbered images.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

Merge = tuple[int, int]
"""The id that goes, and the older id that takes its fixations."""
Cell = tuple[float, float]

MATURE = 120
MATURE_PAIR = 12
"""From so many fixations in all, and in the two of them, bins merge most readily."""
USUAL_VARIANCE = 0.42**2
PRIOR_WEIGHT = 2.25
"""A bin's spread starts as the usual one, with the weight of this many fixations."""
PRIOR = PRIOR_WEIGHT * USUAL_VARIANCE
REACH = (1.0, 1.42)
"""How far a bin of the usual spread reaches, at first and when mature."""
MAX_REACH = 2.0
MERGE_DISTANCE = (1.3, 2.7)
MAX_MERGE_DISTANCE = 2.5
MAX_SPREAD = 1.65
"""No merge makes a bin whose RMS radius is larger, so that a dense pool never becomes one blob."""
UPRIGHT = 1.07
"""Vertical distances count for more: things above one another are less often one thing."""
CELL = 16.0
SLACK = 0.5
"""How far a bin may move before it is filed again."""
_CORNER = (MAX_MERGE_DISTANCE + SLACK) * (1 + 1j)


class _Bin:
    """Positions are complex numbers, so that two sums of squares give the spread along any line."""

    __slots__ = ("centre", "count", "due", "filed", "id", "squares", "stretch", "tightness")

    def __init__(self, roi: int, centre: complex) -> None:
        self.id, self.centre, self.count = roi, centre, 1
        self.squares, self.stretch = 0.0, 0j
        """The sums of |d|^2 and of d^2, where d runs from the centre to a fixation."""
        self.tightness: float = (1 + 1 / PRIOR_WEIGHT) ** 0.25
        self.due = 1.0
        """The count at which to look for a merge again."""
        self.filed = centre

    def take(self, centre: complex, count: int) -> None:
        """Add `count` fixations at one place."""
        step, total = centre - self.centre, self.count + count
        square = step * step * (self.count * count / total)
        self.centre += step * (count / total)
        self.count = total
        self.stretch += square
        self.squares += abs(square)
        variance = (PRIOR + self.squares / 2) / (PRIOR_WEIGHT + total)
        self.tightness = (USUAL_VARIANCE / variance) ** 0.25


def _cell(point: complex) -> Cell:
    # The grid is shifted so that a usual image lies within one cell.
    return (point.real + 3) // CELL, (point.imag + 3) // CELL


def _cells_around(point: complex) -> Iterable[Cell]:
    first, last = _cell(point - _CORNER), _cell(point + _CORNER)
    return (first,) if first == last else {first, last, (first[0], last[1]), (last[0], first[1])}


def _cover_one_thing(a: _Bin, b: _Bin, seen: int) -> bool:
    """Say whether two bins lie close for their spread. Bins that both draw much gaze stay apart."""
    step, total = a.centre - b.centre, a.count + b.count
    squared = abs(step) ** 2
    if a.squares + b.squares + squared * a.count * b.count / total > MAX_SPREAD**2 * total:
        return False
    turn = step.conjugate() ** 2 / (squared or 1.0)
    along_a = (a.squares + (a.stretch * turn).real) / 2
    along_b = (b.squares + (b.stretch * turn).real) / 2
    along = (PRIOR + along_a) / (PRIOR_WEIGHT + a.count)
    along *= (PRIOR + along_b) / (PRIOR_WEIGHT + b.count)
    across = (PRIOR + a.squares - along_a + b.squares - along_b) / (PRIOR_WEIGHT + total)
    lesser = max(min(a.count, b.count) * MATURE / max(seen, MATURE), 1.0)
    scale = (along / USUAL_VARIANCE**2 / lesser) ** 0.19 * (across / USUAL_VARIANCE) ** 0.16
    maturity = min(seen / MATURE, total / MATURE_PAIR, 1.0)
    limit = MERGE_DISTANCE[0] + (MERGE_DISTANCE[1] - MERGE_DISTANCE[0]) * maturity
    return bool(squared < (limit * scale) ** 2)


class MergingBinner:
    """A fixation joins the bin that reaches it best, or starts one. That bin may then merge."""

    def __init__(self, radius_deg: float) -> None:
        self._radius_deg = radius_deg
        self._seen = self._newest = 0
        self._near: defaultdict[Cell, list[_Bin]] = defaultdict(list)
        """The bins in and around each cell of a grid, so that the cost stays flat as they grow."""

    def add(self, x: float, y: float) -> tuple[int, Sequence[Merge]]:
        point = complex(x, y * UPRIGHT) / self._radius_deg
        maturity = self._seen / MATURE if self._seen < MATURE else 1.0
        self._seen += 1
        best, least = None, REACH[0] + (REACH[1] - REACH[0]) * maturity
        for other in self._near[_cell(point)]:
            distance = abs(other.centre - point)
            if distance < MAX_REACH and distance * other.tightness < least:
                best, least = other, distance * other.tightness
        if best is None:
            self._newest += 1
            best = _Bin(self._newest, point)
            self._enter(best)
            return best.id, ()
        best.take(point, 1)
        if best.count < best.due:
            return best.id, ()
        return self._merge(best, maturity)

    def _merge(self, grown: _Bin, maturity: float) -> tuple[int, list[Merge]]:
        farthest, gone = MAX_MERGE_DISTANCE * (0.7 + 0.3 * maturity), []
        self._refile(grown)
        centre, first = grown.centre, grown
        for other in self._near[_cell(centre)].copy():
            if other is first or abs(other.centre - centre) >= farthest:
                continue
            if _cover_one_thing(grown, other, self._seen):
                grown, other = (grown, other) if grown.id < other.id else (other, grown)
                grown.squares += other.squares
                grown.stretch += other.stretch
                grown.take(other.centre, other.count)
                self._leave(other)
                self._refile(grown)
                gone.append(other.id)
        grown.due = grown.count * 1.1
        return grown.id, [(roi, grown.id) for roi in gone]

    def _enter(self, new: _Bin) -> None:
        for cell in _cells_around(new.filed):
            self._near[cell].append(new)

    def _leave(self, old: _Bin) -> None:
        for cell in _cells_around(old.filed):
            self._near[cell].remove(old)

    def _refile(self, moved: _Bin) -> None:
        if abs(moved.centre - moved.filed) > SLACK:
            self._leave(moved)
            moved.filed = moved.centre
            self._enter(moved)
