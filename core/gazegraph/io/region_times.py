"""The rows of one ROI in an ROI file, as keyframes."""

import math
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from gazegraph.errors import GazegraphError
from gazegraph.rois.regions import Region
from gazegraph.rois.tracks import Keyframe


class Timing(NamedTuple):
    """NaN is a cell that is empty."""

    row: int
    time_s: float
    start_s: float
    end_s: float
    follows: bool = False


def keyframes(name: str, rows: Sequence[tuple[Timing, Region]]) -> tuple[Keyframe, ...]:
    """Return an ROI's course. Before its first keyframe and after its last, it lies still."""
    timed = [not math.isnan(timing.time_s) for timing, _ in rows]
    if any(timed) and not all(timed):
        row = rows[timed.index(False)][0].row
        raise GazegraphError(f'row {row}: "{name}" has keyframes, but none here. Give its time.')
    starts_s = {timing.start_s for timing, _ in rows if not math.isnan(timing.start_s)}
    ends_s = {timing.end_s for timing, _ in rows if not math.isnan(timing.end_s)}
    periods: list[tuple[float, float, Sequence[tuple[Timing, Region]]]] = []
    if all(timed) and len(starts_s) < 2 and len(ends_s) < 2:
        periods.append((min(starts_s, default=-math.inf), min(ends_s, default=math.inf), rows))
    else:
        for (start_s, end_s, _), own in groupby(rows, lambda row: _period(row[0])):
            periods.append((start_s, end_s, list(own)))
    periods.sort(key=lambda period: period[0])
    for (_, end_s, _), (start_s, _, later) in pairwise(periods):
        if start_s < end_s:
            raise GazegraphError(
                f'row {later[0][0].row}: "{name}" is there already at that time. Give each ROI its '
                "own name, or give its rows a time_s, or a start_s and end_s that do not overlap."
            )
    frames: list[Keyframe] = []
    for start_s, end_s, own_rows in periods:
        frames += _course(name, start_s, end_s, own_rows)
        if end_s < math.inf:
            frames.append(Keyframe(end_s, None))
    return tuple(frames)


def _period(timing: Timing) -> tuple[float, float, int]:
    start_s = -math.inf if math.isnan(timing.start_s) else timing.start_s
    end_s = math.inf if math.isnan(timing.end_s) else timing.end_s
    return start_s, end_s, timing.row if math.isnan(timing.time_s) else 0


def _course(
    name: str, start_s: float, end_s: float, rows: Sequence[tuple[Timing, Region]]
) -> list[Keyframe]:
    if start_s >= end_s:
        raise GazegraphError(f'row {rows[0][0].row}: "{name}" ends before it starts.')
    for (before, old), (timing, new) in pairwise(rows):
        if timing.time_s <= before.time_s:
            raise GazegraphError(
                f'row {timing.row}: the keyframes of "{name}" are out of order, as '
                f"{timing.time_s:g} s follows {before.time_s:g} s. Sort them by time."
            )
        if (old.shape, len(old.points)) != (new.shape, len(new.points)) and not before.follows:
            raise GazegraphError(
                f'row {timing.row}: "{name}" changes its shape or its number of corners. Keep both '
                "from one keyframe to the next."
            )

    if any(timing.follows for timing, _ in rows):
        return _following(name, start_s, end_s, rows)

    def at(time_s: float) -> Region:
        for (before, old), (after, new) in pairwise(rows):
            if before.time_s <= time_s < after.time_s:
                share = (time_s - before.time_s) / (after.time_s - before.time_s)
                return old if old.shape == "mask" else old.towards(new, share)
        return rows[-1][1] if time_s >= rows[-1][0].time_s else rows[0][1]

    course = [(start_s, at(start_s))]
    course += [
        (timing.time_s, region) for timing, region in rows if start_s < timing.time_s < end_s
    ]
    if end_s < math.inf:
        course.append((end_s, at(end_s)))
    return [
        Keyframe(time_s, region, glides=region != later and region.shape != "mask")
        for (time_s, region), (_, later) in pairwise([*course, course[-1]])
    ]


def _following(
    name: str, start_s: float, end_s: float, rows: Sequence[tuple[Timing, Region]]
) -> list[Keyframe]:
    """Return the course of an ROI that follows. It begins with its first keyframe."""
    frames = []
    for (timing, region), later in zip(rows, [*rows[1:], None], strict=True):
        time_s = max(start_s, 0.0) if math.isnan(timing.time_s) else timing.time_s
        if region.shape == "mask":
            raise GazegraphError(
                f'row {timing.row}: "{name}" is a mask, which cannot follow. Give a rectangle, '
                "an ellipse or a polygon."
            )
        if not start_s <= time_s < end_s:
            raise GazegraphError(
                f'row {timing.row}: "{name}" follows, so its keyframes must lie between its start '
                "and its end."
            )
        glides = later is not None and not timing.follows
        frames.append(Keyframe(time_s, region, glides, timing.follows))
    return frames
