"""ROIs in time. A track is a shape with keyframes, and a still ROI has one."""

import math
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazegraph._utils.arrays import Floats, Floats32, Ints
from gazegraph.geometry import IDENTITY, Affine, inverted
from gazegraph.rois.regions import Region

ABSENT = -1
KEYFRAME = np.dtype(
    [
        ("time_s", "f8"),
        ("previous", "i4"),  # the row of the track's keyframe before this one
        ("shape", "i4"),  # where in `Tracks.shapes` it begins
        ("glides", "i4"),
        ("placement", "f4", 6),  # from the gaze's pixels to the shape's
    ]
)


@dataclass(frozen=True)
class Keyframe:
    time_s: float
    """From the trial's start or, on a clip, in the clip's own time."""
    region: Region | None
    """None while the ROI does not exist."""
    glides: bool = False
    """Its corners move in straight lines to those of the next keyframe."""
    follows: bool = False
    """On a clip, it goes with what it lies on until the next keyframe."""


@dataclass(frozen=True)
class Track:
    """An ROI whose whole course is known beforehand."""

    name: str
    keyframes: tuple[Keyframe, ...]
    on: str | None = ""
    """The stimulus in whose pixels it is given. None is the screen."""
    where: tuple[tuple[str, str], ...] = ()
    """Its cells in columns of the ROI file that may yet prove to be trial variables."""

    @classmethod
    def still(cls, region: Region, on: str | None = "") -> "Track":
        return cls(region.name, (Keyframe(-math.inf, region),), on)

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.name, self.keyframes))


def _with_room(rows: NDArray[Any], count: int) -> NDArray[Any]:
    if count <= len(rows):
        return rows
    grown = np.empty(count + count // 4 + 4, rows.dtype)
    grown[: len(rows)] = rows
    return grown


class Tracks:
    """Many tracks in one array, so that a keyframe takes 44 bytes and one call tests them all.

    A track is known by its place in `names`. Its keyframes are added in the order of time.
    """

    def __init__(self, given: Iterable[Track] = ()) -> None:
        self.names: list[str] = []
        self.since_s: list[float] = []
        """When each track first existed."""
        self.until_s = -math.inf
        """The time of the last keyframe."""
        self.keyframes: NDArray[Any] = np.empty(0, KEYFRAME)
        self.last: Ints = np.empty(0, np.int64)
        """The row of each track's latest keyframe."""
        self.shapes: Floats = np.empty(0)
        """Each `Region.packed`, end to end."""
        self._rows = self._numbers = 0
        for track in given:
            place = self.new(track.name)
            for keyframe in track.keyframes:
                self.set(place, keyframe.time_s, keyframe.region, glides=keyframe.glides)

    def new(self, name: str) -> int:
        self.names.append(name)
        self.since_s.append(math.inf)
        self.last = np.append(self.last, ABSENT)
        return len(self.names) - 1

    def set(
        self,
        track: int,
        time_s: float,
        region: Region | None,
        placement: Affine = IDENTITY,
        *,
        glides: bool = False,
    ) -> None:
        """Give a track another shape from this time on or, with None, none."""
        shape = ABSENT
        if region is not None:
            shape, self._numbers = self._numbers, self._numbers + len(region.packed)
            self.shapes = _with_room(self.shapes, self._numbers)
            self.shapes[shape : self._numbers] = region.packed
            self.since_s[track] = min(self.since_s[track], time_s)
        self.until_s = max(self.until_s, time_s)
        self.keyframes = _with_room(self.keyframes, self._rows + 1)
        self.keyframes[self._rows] = time_s, self.last[track], shape, glides, placement
        self.last[track], self._rows = self._rows, self._rows + 1

    def move(self, tracks: Ints, time_s: float, placements: Floats32) -> None:
        """Put the shapes of these tracks elsewhere from this time on."""
        start, stop, previous = self._rows, self._rows + len(tracks), self.last[tracks]
        self.until_s = max(self.until_s, time_s)
        self.keyframes = _with_room(self.keyframes, stop)
        new = self.keyframes[start:stop]
        new["time_s"], new["previous"], new["glides"] = time_s, previous, False
        new["shape"], new["placement"] = self.keyframes["shape"][previous], placements
        self.last[tracks], self._rows = np.arange(start, stop), stop

    def between(self, track: int, from_s: float, to_s: float) -> NDArray[Any]:
        """Return the keyframes that hold during a stretch of time, and the one that follows."""
        from gazegraph.rois.hits import rows_between

        return self.keyframes[rows_between(self.keyframes, self.last[track], from_s, to_s)]

    def region_at(self, track: int, time_s: float) -> Region | None:
        """Return a track's shape at an instant, in the gaze's pixels."""
        keys = self.between(track, time_s, time_s)
        if not len(keys) or keys[0]["time_s"] > time_s or keys[0]["shape"] == ABSENT:
            return None
        key, name = keys[0], self.names[track]
        region = Region.unpacked(name, self.shapes[key["shape"] :])
        if key["glides"] and len(keys) > 1:
            share = (time_s - key["time_s"]) / (keys[1]["time_s"] - key["time_s"])
            region = region.towards(Region.unpacked(name, self.shapes[keys[1]["shape"] :]), share)
        return region.mapped(inverted(key["placement"].tolist()))

    def first_region(self, track: int) -> Region | None:
        return self.region_at(track, self.since_s[track])


def packed_placements(numbers: Sequence[float]) -> bytes:
    """Return placements, six numbers each, as `Moves` holds them."""
    return struct.pack(f"<{len(numbers)}f", *numbers)


def unpacked_placements(data: bytes) -> Floats32:
    return np.frombuffer(data, "<f4").reshape(-1, 6)
