"""Holding a clip still, so that fixations on it can be binned as those on an image are.

Each thing that is looked at gets a landmark, which travels with the optical flow and has a home
that stays. A fixation's anchor lies as far from that home as the fixation from the landmark. Where
nothing moves, a fixation is its own anchor. Each shot has its homes on a sheet of its own, and so
has a thing whose home would lie on another's. Sheets lie far apart, so no ROI reaches over two.
"""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from gazegraph._utils.arrays import Floats, Floats32, Ints
from gazegraph.clips.appearance import ALIKE, UNLIKE, Appearance
from gazegraph.clips.motion import Motion

SHEET_PX = 2.0**16
"""How far each sheet lies to the right of the one before."""
REACH_DEG = (3.0, 4.0)
"""How far a landmark reaches: a new one, and one that has drawn much gaze."""
DRIFT = 0.01
"""The variance that a landmark gains in each degree of travel, where a fixation's is 1."""
RETURNED = 0.5
"""What comes back into the frame may differ this much from what left it there."""
MOST_LANDMARKS = 120
MOST_SOUGHT = 8


@dataclass(eq=False)
class _Landmark:
    place: Floats
    frame: int
    home: Floats
    seen_at: Floats
    """The mean place of its fixations in the frame."""
    count: int = 0
    variance: float = 0.0
    patch: Floats32 | None = None
    earlier: list[Floats32] = field(default_factory=list)
    """Its patch at times in the past, since the last may be of something that hid it."""
    patch_frame: int = -1
    """The frame of the thumbnail that it was last seen in."""
    has_left: bool = False


def sheet_of(anchors: Floats) -> Ints:
    return np.asarray(np.rint(anchors[..., 0] / SHEET_PX), dtype=np.int64)


class Anchors:
    """Gives fixations their anchors as they come. All places are in the clip's pixels."""

    def __init__(self, motion: Motion, px_per_degree: tuple[float, float]) -> None:
        self._motion, self._degree = motion, np.array(px_per_degree)
        self._appearance = Appearance(motion, float(self._degree.mean()))
        self._shots: defaultdict[int, list[_Landmark]] = defaultdict(list)
        self._sheets = 0

    def add(self, x: float, y: float, frame: int) -> tuple[float, float]:
        """Return the anchor of a fixation at x, y on a frame."""
        point, marks = np.array([x, y]), self._shots[int(self._motion.shot_of(frame))]
        self._advance(marks, frame)
        thumbnail = self._motion.thumbnail(frame)
        pictured = thumbnail.frame if thumbnail else -1
        mark = self._nearby(marks, point, frame, pictured) or self._returned(marks, point, frame)
        if mark is None:
            mark = _Landmark(point, frame, self._new_home(marks, point), point)
            if len(marks) == MOST_LANDMARKS:
                marks.remove(min(marks, key=lambda old: (old.patch_frame, old.count)))
            marks.append(mark)
        # Gaze shows where the thing is, and so takes out the drift of the flow.
        gain = mark.variance / (mark.variance + 1)
        mark.place, mark.variance = mark.place + gain * (point - mark.place), gain
        offset = point - mark.place
        anchor = mark.home + offset
        # In the middle of its fixations, a landmark has the thing's own flow and not its edge's.
        mark.count += 1
        mark.place, mark.home = mark.place + offset / mark.count, mark.home + offset / mark.count
        mark.seen_at = mark.seen_at + (point - mark.seen_at) / mark.count
        if mark.patch is not None and mark.count.bit_count() == 1:
            mark.earlier = [*mark.earlier[-2:], mark.patch]
        if pictured != mark.patch_frame:
            if mark.patch is None or self._appearance.is_whole(mark.place):
                mark.patch = self._appearance.patch(mark.place, frame)
            mark.patch_frame = pictured
        mark.has_left = False
        return float(anchor[0]), float(anchor[1])

    def _degrees(self, steps: Floats) -> Floats:
        return np.asarray(np.hypot(*(steps / self._degree).T), dtype=np.float64)

    def _advance(self, marks: list[_Landmark], frame: int) -> None:
        if not marks or marks[0].frame == frame:
            return
        before = np.array([mark.place for mark in marks])
        after = self._motion.carry(before, marks[0].frame, frame)
        travel, inside = self._degrees(after - before).tolist(), self._motion.in_frame(after)
        for mark, place, degrees, stays in zip(marks, after, travel, inside.tolist(), strict=True):
            mark.place, mark.frame = place, frame
            mark.variance += DRIFT * degrees
            mark.has_left |= not stays

    def _nearby(
        self, marks: list[_Landmark], point: Floats, frame: int, pictured: int
    ) -> _Landmark | None:
        """Return the landmark that reaches a point best, and still lies on what it lay on."""
        if not marks:
            return None
        distance = self._degrees(np.array([mark.place for mark in marks]) - point)
        cost = 2 * (distance / REACH_DEG[0]) ** 2 - np.log([mark.count for mark in marks])
        reaching = np.flatnonzero((cost < 2) & (distance < REACH_DEG[1]))
        for mark in (marks[int(i)] for i in reaching[cost[reaching].argsort(kind="stable")]):
            if mark.patch is None or (mark.patch_frame == pictured and not mark.has_left):
                return mark
            found = self._appearance.match(mark.patch, mark.place, frame)
            if found is None or found.difference < (RETURNED if mark.has_left else UNLIKE):
                return mark
        return None

    def _returned(self, marks: list[_Landmark], point: Floats, frame: int) -> _Landmark | None:
        """Return a landmark that has lost its thing, if that is what lies at the point."""
        best, least, compare = None, 1.0, self._appearance.match
        for mark in sorted(marks, key=lambda mark: -mark.count)[:MOST_SOUGHT]:
            limit = RETURNED if self._degrees(mark.seen_at - point) < REACH_DEG[0] else ALIKE
            for patch in (mark.patch, *mark.earlier):
                if patch is None or not self._appearance.is_distinct(patch):
                    continue
                here = compare(patch, point, frame)
                if here is not None and here.difference < least * limit:
                    there = compare(patch, mark.place, frame)
                    if there is None or there.difference > max(RETURNED, 2 * here.difference):
                        best, least, place = mark, here.difference / limit, point + here.shift
        if best is not None:
            best.place, best.variance = place, 0.0
        return best

    def _new_home(self, marks: list[_Landmark], point: Floats) -> Floats:
        if marks:
            now = self._degrees(np.array([mark.place for mark in marks]) - point)
            nearest = marks[int(now.argmin())]
            home = nearest.home + (point - nearest.place)
            at_home = self._degrees(np.array([mark.home for mark in marks]) - home)
            replaces = now.min() < REACH_DEG[0] - 1e-6
            crowds = (at_home < now - 1) & (at_home < min(now.min(), 3 * REACH_DEG[0]))
            if not replaces and not crowds.any():
                return home
        self._sheets += 1
        return np.array([point[0] + (self._sheets - 1) * SHEET_PX, point[1]])


def anchored(
    motion: Motion, places: Floats, frames: Ints, px_per_degree: tuple[float, float]
) -> Floats:
    """Return the anchors of many observers' fixations. Their order makes no difference."""
    rows, back = np.unique(np.column_stack([frames, places]), axis=0, return_inverse=True)
    anchors = Anchors(motion, px_per_degree)
    found = [anchors.add(x, y, int(frame)) for frame, x, y in rows.tolist()]
    return np.reshape(found, (-1, 2))[back.ravel()]
