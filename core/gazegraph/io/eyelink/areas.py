"""Data Viewer's interest areas, which are in screen pixels."""

import math
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from gazegraph.geometry import IDENTITY, Affine
from gazegraph.inputs import StimulusOff, StimulusOn
from gazegraph.io.messages import Text
from gazegraph.io.options import ReadOptions
from gazegraph.io.tabular.header import key
from gazegraph.io.timeline import Trial
from gazegraph.rois import regions
from gazegraph.rois.regions import Region
from gazegraph.rois.tracks import Keyframe, Track

_N = r"-?\d+(?:\.\d+)?"
_AREA = re.compile(
    rf"(?:(?P<start>{_N})\s+(?P<end>{_N})\s+)?(?P<shape>RECTANGLE|ELLIPSE|FREEHAND)\s+(?P<id>\d+)"
    rf"(?P<points>(?:\s+{_N},\s*{_N}){{3,}}|(?:\s+{_N}){{4}})(?:\s+(?P<label>.*))?",
    re.IGNORECASE,
)
_MESSAGE = re.compile(r"!V\s+IAREA\s+(.+)")
_AT_ONCE_S = 0.05
"""Messages this close together are about one display."""


class Area(NamedTuple):
    id: int
    label: str
    region: Region
    time_s: float
    """That of its message or, for one that comes and goes, its start."""
    end_s: float = math.inf


def parse_area(text: str, time_s: float) -> Area | None:
    """Return the area that a command such as `RECTANGLE 1 0 0 400 300 face` makes, if it is one."""
    area = _parsed(text)
    return area and area._replace(time_s=time_s + area.time_s, end_s=time_s + area.end_s)


@lru_cache(maxsize=2**14)
def _parsed(text: str) -> Area | None:
    if not (match := _AREA.fullmatch(text.strip())):
        return None
    numbers, shape = list(map(float, re.findall(_N, match["points"]))), match["shape"].lower()
    xs, ys = numbers[::2], numbers[1::2]
    if min(xs) == max(xs) or min(ys) == max(ys) or (shape == "freehand") != (len(xs) > 2):
        return None
    if shape == "freehand":
        region = regions.polygon("area", zip(xs, ys, strict=True))
    else:
        make = regions.ellipse if shape == "ellipse" else regions.rectangle
        region = make("area", min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))
    # Experiment Builder writes the times of a dynamic area as offsets, which are negative.
    times_s = [abs(float(match[edge])) / 1000 for edge in ("start", "end") if match[edge]]
    return Area(int(match["id"]), (match["label"] or "").strip(), region, *times_s or [0.0])


def courses(areas: Iterable[Area]) -> dict[str, list[tuple[float, float, Region]]]:
    """Return each ROI's shapes, from a start to an end.

    As in Data Viewer, a still area holds for all the time, whenever its message came. A later one
    with its id takes its place. Areas that share a label are told apart by their ids.
    """
    by_key: dict[tuple[int, str, int], list[Area]] = defaultdict(list)
    for area in sorted(areas, key=lambda area: area.time_s):
        key = (area.id, area.label, 0)
        while (own := by_key[key]) and _is_beside(area, own[-1]):
            key = (*key[:2], key[2] + 1)
        if not (own and area.end_s == math.inf and area.region == own[-1].region):
            own.append(area)
    labels, found = Counter(label for _, label, _ in by_key), {}
    for (number, label, twin), own in by_key.items():
        name = label if label and not label.isdecimal() else f"area_{label or number}"
        if label and labels[label] > 1:
            name += f"_{number}"
        if twin:
            name += f"_{twin + 1}"
        starts_s = [area.time_s for area in own]
        starts_s[0] = -math.inf if own[0].end_s == math.inf else starts_s[0]
        found[name] = [
            (start_s, min(area.end_s, next_s), replace(area.region, name=name))
            for area, start_s, next_s in zip(own, starts_s, [*starts_s[1:], math.inf], strict=True)
            if start_s < min(area.end_s, next_s)
        ]
    return found


def _is_beside(area: Area, last: Area) -> bool:
    """Tell a second area that a script gave the same id from a new place of the first."""
    at_once = area.end_s == math.inf and area.time_s - last.time_s < _AT_ONCE_S
    return at_once and area.region != last.region


def _tracks(
    areas: Sequence[Area], start_s: float, on: str | None = None, affine: Affine = IDENTITY
) -> tuple[Track, ...]:
    """Return the areas of a trial that began at `start_s`, in the pixels that `affine` leads to."""
    tracks = []
    for name, course in courses(areas).items():
        frames: dict[float, Keyframe] = {}
        for from_s, to_s, region in course:
            frames[from_s] = Keyframe(from_s - start_s, region.mapped(affine))
            if to_s < math.inf:
                frames[to_s] = Keyframe(to_s - start_s, None)
        if frames:
            tracks.append(Track(name, tuple(frames.values()), on))
    return tuple(tracks)


def unread_areas(texts: Sequence[Text]) -> list[str]:
    """Return the messages that should make an interest area, but make none."""
    matches = (_MESSAGE.match(text) for _, text in texts)
    return [match[0] for match in matches if match and parse_area(match[1], 0) is None]


def with_areas(trial: Trial, texts: Sequence[Text], options: ReadOptions) -> Trial:
    """Put each interest area on the picture that it was shown with, or else on the screen."""
    matches = ((time_s, _MESSAGE.match(text)) for time_s, text in texts)
    areas = [area for time_s, m in matches if m and (area := parse_area(m[1], time_s))]
    if not areas:
        return trial
    start, markers = trial.start, list(trial.markers)
    pictures = [(start.time_s, -1, stimulus) for stimulus in start.shown]
    pictures += [
        (m.time_s, at, m.stimulus) for at, m in enumerate(markers) if isinstance(m, StimulusOn)
    ]
    onsets_s = [onset_s for onset_s, _, _ in pictures]
    # Where the user places or names the images, their pixels are not known yet.
    settled = options.placement is None and "image" not in map(key, options.columns)
    groups: dict[int | None, list[Area]] = {}
    for area in areas:
        latest = max(bisect_right(onsets_s, area.time_s + _AT_ONCE_S) - 1, 0)
        alone = sum(abs(onset_s - onsets_s[latest]) < _AT_ONCE_S for onset_s in onsets_s) == 1
        # An area that is sent later, while a picture lies on a background, may be about either.
        gone = sum(isinstance(m, StimulusOff) and m.time_s <= onsets_s[latest] for m in markers)
        alone &= latest == gone or abs(area.time_s - onsets_s[latest]) < _AT_ONCE_S
        placed = settled and alone and pictures[latest][2].rect is not None
        groups.setdefault(latest if placed else None, []).append(area)
    for place, own in groups.items():
        if place is None:
            start = replace(start, tracks=start.tracks + _tracks(own, start.time_s))
            continue
        _, at, stimulus = pictures[place]
        tracks = _tracks(own, start.time_s, stimulus.name, stimulus.affine)
        if at >= 0 and isinstance(shown := markers[at], StimulusOn):
            markers[at] = replace(shown, tracks=shown.tracks + tracks)
        else:
            start = replace(start, tracks=start.tracks + tracks)
    return trial._replace(start=start, markers=markers)
