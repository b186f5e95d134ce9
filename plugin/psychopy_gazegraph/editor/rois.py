"""From rows to the ROIs that the page shows, and back. The ROI file's own reader reads them."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from gazegraph._utils.progress import Progress
from gazegraph.drawing import layers
from gazegraph.drawing.palette import roi_colour
from gazegraph.drawing.shapes import ink_on
from gazegraph.errors import GazegraphError
from gazegraph.io import region_shapes
from gazegraph.io.region_times import Timing, keyframes
from gazegraph.io.regions import RoiRow, regions_of
from gazegraph.io.tabular.table import PER_SECOND
from gazegraph.rois.regions import Region
from gazegraph.rois.tracks import Track
from psychopy_gazegraph.editor.canvases import Canvas
from psychopy_gazegraph.editor.sheet import Row, Sheet

_SHAPE = (*region_shapes.TEXTS, *region_shapes.NUMBERS)
_TIMES = [f"{stem}_{unit}" for stem in ("time", "start", "end") for unit in PER_SECOND]
_KNOWN = {"image", "name", "follow", *_SHAPE, *_TIMES}
_NEVER_S = 1e9
"""Stands for infinity, which JSON lacks."""


class Key(NamedTuple):
    """One row of an ROI. A grid's region is its box."""

    row: Row
    timing: Timing
    region: Region


@dataclass
class Roi:
    id: str
    name: str
    keys: list[Key]
    grid: tuple[int, int] | None

    @property
    def rows(self) -> list[Row]:
        return [key.row for key in self.keys]

    @property
    def track(self) -> Track:
        return Track(self.name, keyframes(self.name, [(k.timing, k.region) for k in self.keys]))

    @property
    def is_timed(self) -> bool:
        return not math.isnan(self.keys[0].timing.time_s)

    @property
    def moves(self) -> bool:
        return len(self.keys) > 1 or self.keys[0].timing.follows

    @property
    def is_shared(self) -> bool:
        return not any(self.rows[0].place)


def reason(error: GazegraphError) -> str:
    """Return a message of the file's reader without its row, which counts within a part."""
    return re.sub(r'^(row \d+ of ".*?":? |in ".*?", (row \d+: )?)', "", str(error))


def _read(sheet: Sheet, rows: Sequence[Row], problems: list[str]) -> list[tuple[Row, RoiRow]]:
    """Return the rows that can be read. Each of the others adds a problem."""
    try:
        read = regions_of(sheet.table(rows)).rows if rows else []
        return list(zip(rows, read, strict=True))
    except GazegraphError as error:
        if len(rows) == 1:
            name = rows[0].subject.name
            problems.append(f'The row of "{name}" must be corrected in the file: {reason(error)}')
            return []
        cause, known, half = reason(error), len(problems), len(rows) // 2
    found = _read(sheet, rows[:half], problems) + _read(sheet, rows[half:], problems)
    problems += [cause] * (len(problems) == known)  # which lies in two rows together
    return found


def read_rois(
    sheet: Sheet, canvas: Canvas, rows: Sequence[Row], variables: Iterable[str]
) -> tuple[list[Roi], list[str]]:
    """Return the ROIs of a canvas's rows, and the problems with those that make none."""
    rois: list[Roi] = []
    problems: list[str] = []
    latest: dict[str, Roi] = {}
    seen: Counter[str] = Counter()
    for row, read in _read(sheet, rows, problems):
        name = read.shapes.name
        try:
            region, grid = _region(read, canvas)
        except GazegraphError as error:
            problems.append(str(error))
            continue
        subject = repr((*row.subject, [row.text(column) for column in variables]))
        last = latest.get(subject)
        if last and _goes_on(last.keys[-1].timing, read.timing):
            last.keys.append(Key(row, read.timing, region))
        else:
            seen[subject] += 1
            latest[subject] = Roi(
                f"{subject}{seen[subject]}", name, [Key(row, read.timing, region)], grid
            )
            rois.append(latest[subject])
    own = {roi.name for roi in rois if not roi.is_shared and not _further(roi)}
    return [roi for roi in rois if not (roi.is_shared and roi.name in own)], problems


def _goes_on(before: Timing, timing: Timing) -> bool:
    other_period = abs(before.start_s - timing.start_s) > 0 or abs(before.end_s - timing.end_s) > 0
    return before.time_s < timing.time_s and not other_period


def _region(read: RoiRow, canvas: Canvas) -> tuple[Region, tuple[int, int] | None]:
    first, last = (cells := read.shapes.on(canvas.stimulus))[0], cells[-1]
    if first.name == read.shapes.name:
        return first, None
    down, across = map(int, re.findall(r"\d+", last.name)[-2:])
    return Region(read.shapes.name, "rectangle", (first.box[:2], last.box[2:])), (down, across)


def _further(roi: Roi) -> str:
    cells = sorted(roi.rows[0].by_key.items())
    return ", ".join(f"{c} {text}" for c, text in cells if c not in _KNOWN and "#" not in c)


def following(canvas: Canvas, track: Track) -> Track:
    """Return a track with a keyframe in each frame through which it follows."""
    if not (canvas.clip and any(key.follows for key in track.keyframes)):
        return track
    from gazegraph.clips.cache import get_motion
    from gazegraph.clips.defined import followed

    course = followed(get_motion(canvas.clip), (track,), canvas.size)[0].keyframes
    return replace(track, keyframes=tuple(replace(key, follows=False) for key in course))


def follow_all(canvas: Canvas, rois: Sequence[Roi], progress: Progress) -> None:
    """Do the slow part of `following` for many ROIs, in one pass over the clip."""
    own = [roi for roi in rois if any(key.timing.follows for key in roi.keys)]
    if canvas.clip and own:
        from gazegraph.clips.cache import get_motion
        from gazegraph.clips.defined import follow_ahead

        with suppress(GazegraphError):  # `described` raises it again, for its own ROI
            tracks = [roi.track for roi in own]
            follow_ahead(get_motion(canvas.clip, progress), tracks, canvas.size, progress)


def figure(region: Region) -> dict[str, Any]:
    return {"shape": region.shape, "points": region.points}


def described(roi: Roi, canvas: Canvas) -> dict[str, Any]:
    """Return an ROI for the page. Its course has a time, corners and whether it glides on."""
    timings, track = [key.timing for key in roi.keys], following(canvas, roi.track)
    first, colour = roi.keys[0].region, roi_colour(roi.name)
    period = {
        edge: next((s for t in timings if not math.isnan(s := getattr(t, edge))), None)
        for edge in ("start_s", "end_s")
    }
    return (
        figure(first)
        | period
        | {
            "id": roi.id,
            "name": roi.name,
            "grid": roi.grid,
            "colour": colour,
            "ink": ink_on(colour),
            "shared": not roi.rows[0].subject.image and not canvas.is_screen,
            "further": _further(roi).removeprefix("stimulus screen").strip(", "),
            "borders": layers.regions([first]) if first.shape == "mask" else [],
            "keys": [(t.time_s, t.follows) for t in timings if roi.is_timed],
            "course": [
                (max(key.time_s, -_NEVER_S), key.region and key.region.points, key.glides)
                for key in track.keyframes
            ],
        }
    )


def drawn(sheet: Sheet, row: Row, region: Region, grid: Sequence[int] | None, whole: bool) -> Row:
    """Return a row with this shape, in the file's own columns. A `whole` grid gets no box."""
    cells = dict.fromkeys(_SHAPE, "") | {"shape": "grid" if grid else region.shape}
    x0, y0, x1, y1 = (round(value, 1) for value in region.box)
    numbers = {"left": x0, "top": y0, "width": x1 - x0, "height": y1 - y0}
    if "x0" in row.by_key or ("x0" in sheet.header and "left" not in sheet.header):
        numbers = {"x0": x0, "y0": y0, "x1": x1, "y1": y1}
    if region.shape == "polygon":
        numbers = {}
        text = "; ".join(" ".join(map(sheet.number, point)) for point in region.points)
        # With a minus in front, a spreadsheet would take it for a formula.
        cells["points"] = f"({text})" if text.startswith("-") else text
    elif grid:
        numbers = ({} if whole else numbers) | {"rows": grid[0], "columns": grid[1]}
    return row.changed(cells | {column: sheet.number(n) for column, n in numbers.items()})


def timed(sheet: Sheet, row: Row, stem: str, time_s: float | None) -> Row:
    """Return a row with its time, start or end, in the file's own unit."""
    unit = next((unit for unit in PER_SECOND if f"{stem}_{unit}" in sheet.header), "s")
    cell = "" if time_s is None else sheet.number(round(time_s, 4) * PER_SECOND[unit], 4)
    return row.changed({f"{stem}_{unit}": cell})
