"""A trial's defined ROIs and stimuli as tracks, and when gaze lay in each."""

import math
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

import numpy as np

from gazegraph._utils.spelling import unlike
from gazegraph.geometry import IDENTITY, inverted
from gazegraph.inputs import Moves
from gazegraph.rois.gaze import OFFSET, Gaze
from gazegraph.rois.regions import Region
from gazegraph.rois.tracks import Track, Tracks, unpacked_placements

if TYPE_CHECKING:
    from gazegraph.pipeline.clip_viewing import ClipViewing
    from gazegraph.pipeline.viewing import Viewing


def as_clip(viewing: "Viewing | None") -> "ClipViewing | None":
    return cast("ClipViewing", viewing) if viewing and viewing.stimulus.kind == "clip" else None


class RoiKey(NamedTuple):
    """A defined ROI or a stimulus, within one trial."""

    kind: Literal["defined", "stimulus"]
    name: str
    viewing: "Viewing | None"
    """The stimulus that it lies on, or that it is. None for an ROI on the screen."""

    @property
    def label(self) -> str:
        """Its name, after that of its picture where the trial has several."""
        viewing = self.viewing
        if self.kind == "stimulus" or viewing is None or viewing.trial.picture or not viewing.name:
            return self.name
        return f"{viewing.name}.{self.name}"


class Hit(NamedTuple):
    """A stay of gaze in an ROI, within one fixation."""

    onset_s: float
    offset_s: float
    fixation: int
    area: float
    """The ROI's, in screen pixels."""
    roi: RoiKey


@dataclass(frozen=True)
class _Layer:
    """Tracks in the same pixels. Those known beforehand are shared by many trials."""

    tracks: Tracks
    viewing: "Viewing | None"
    zero_s: float = 0.0
    from_file: bool = False
    replaced: frozenset[str] = frozenset()
    hidden_by_file: frozenset[str] = frozenset()
    given: tuple[Track, ...] = ()
    """The tracks, if they were known beforehand. On a clip their times are the clip's own."""

    @property
    def clip(self) -> "ClipViewing | None":
        return as_clip(self.viewing) if self.given and self.tracks.until_s > -math.inf else None

    def own_s(self, time_s: float) -> float:
        """Return an instant in the time of its tracks."""
        return self.clip.playback.track_s(time_s) if self.clip else time_s - self.zero_s

    def since_s(self, track: int) -> float:
        """Return when a track was first there."""
        since_s = self.tracks.since_s[track]
        return self.clip.playback.reaches_s(since_s) if self.clip else self.zero_s + since_s

    def stays(self, gaze: Gaze) -> list[list[float]]:
        if self.clip is None:
            return stays(gaze, self.tracks, self.zero_s)
        return self.clip.playback.hits(gaze, partial(stays, tracks=self.tracks))

    def shows(self, name: str) -> bool:
        return name not in self.replaced and name not in self.hidden_by_file


_NO_NAMES: frozenset[str] = frozenset()
_shared = lru_cache(maxsize=4096)(Tracks)


def stays(gaze: Gaze, tracks: Tracks, zero_s: float = 0.0) -> list[list[float]]:
    """Return the rows of `hits`, for tracks whose times count from `zero_s`."""
    from gazegraph.rois.hits import hits  # Numba is slow to import, and many studies need no hits

    if not zero_s or tracks.until_s == -math.inf:
        rows: list[list[float]] = hits(gaze, tracks).tolist()
        return rows
    # The keyframes move rather than the gaze, whose times must come back exactly.
    shifted = copy(tracks)
    shifted.keyframes = tracks.keyframes.copy()
    shifted.keyframes["time_s"] += zero_s
    return stays(gaze, shifted)


class DefinedRois:
    def __init__(self, start_s: float) -> None:
        self._start_s = start_s
        self._layers: list[_Layer] = []
        self._changing: dict[Viewing | None, Tracks] = {}
        self._places: dict[tuple[Viewing | None, str], int] = {}
        self.stimulus_names = _NO_NAMES
        """Each stimulus is an ROI too, so a defined one of its name has to give way."""
        self.changes_until_s = -math.inf
        """Until when the tracks that were known beforehand change."""

    def __bool__(self) -> bool:
        return bool(self._layers)

    @property
    def changing(self) -> Iterator[Tracks]:
        """The tracks that messages have made, which grow with every move."""
        return iter(self._changing.values())

    def without_file(self) -> "DefinedRois":
        """Return a closed trial's ROIs, without those that `add` was told came from a file."""
        other = copy(self)
        other._layers = [
            replace(layer, hidden_by_file=frozenset()) if layer.hidden_by_file else layer
            for layer in self._layers
            if not layer.from_file
        ]
        return other

    def given(self) -> Iterator[Track]:
        """Give the tracks that were known beforehand, and whose times count from the start."""
        for layer in self._layers:
            if not layer.clip:
                yield from (track for track in layer.given if layer.shows(track.name))

    def take_back(self, is_wrong: Callable[[Track, "Viewing | None"], bool]) -> set[str]:
        """Remove some of the tracks that were known beforehand, and return their names."""
        gone: set[str] = set()
        for place, layer in enumerate(self._layers):
            if names := {t.name for t in layer.given if t.where and is_wrong(t, layer.viewing)}:
                self._layers[place] = replace(layer, replaced=layer.replaced | names)
                gone |= names
        return gone

    def renamed(self) -> set[str]:
        """Return the names that an ROI shares with a stimulus."""
        own = (name for layer in self._layers for name in layer.tracks.names if layer.shows(name))
        return set(self.stimulus_names.intersection(own)) if self.stimulus_names else set()

    def _key(self, name: str, viewing: "Viewing | None") -> RoiKey:
        if name in self.stimulus_names:
            taken = self.stimulus_names.union(*(layer.tracks.names for layer in self._layers))
            name = unlike(name, taken, "_roi")
        return RoiKey("defined", name, viewing)

    def with_viewings(self, others: "dict[Viewing, Viewing]") -> "DefinedRois":
        new = copy(self)
        new._layers = [
            replace(layer, viewing=others[layer.viewing]) if layer.viewing else layer
            for layer in self._layers
        ]
        return new

    def add(
        self, viewing: "Viewing | None", tracks: tuple[Track, ...], *, from_file: bool = False
    ) -> None:
        """Add tracks that are known beforehand. They take the place of others of their name."""
        if not tracks:
            return
        if (clip := as_clip(viewing)) is not None:
            tracks = clip.followed(tracks)
        new = _Layer(_shared(tracks), viewing, self._start_s, from_file, given=tracks)
        for place, old in enumerate(self._layers):
            # Beside several pictures, "eyes" on the screen and "left.eyes" are two ROIs.
            alike = viewing is None or viewing.trial.picture or from_file != old.from_file
            if old.viewing is viewing or (old.viewing is None and alike):
                names = frozenset(new.tracks.names)
                self._layers[place] = (
                    replace(old, hidden_by_file=old.hidden_by_file | names)
                    if from_file
                    else replace(old, replaced=old.replaced | names)
                )
        self._layers.append(new)
        self.changes_until_s = max(self.changes_until_s, self._start_s + new.tracks.until_s)
        if clip is not None:
            self.plays(clip)

    def plays(self, clip: "ClipViewing") -> None:
        """Take note that ROIs on a clip change for as long as it plays."""
        if any(layer.clip is clip for layer in self._layers):
            self.changes_until_s = max(self.changes_until_s, clip.plays_until_s)

    def given_on(self, viewing: "Viewing") -> Iterator[tuple[Track, Tracks, int]]:
        """Give a picture's ROIs that were known beforehand, and where each is packed."""
        for key, layer, track in self._tracks():
            if key.viewing is viewing and layer.given:
                yield layer.given[track], layer.tracks, track

    def change(
        self, viewing: "Viewing | None", name: str, time_s: float, region: Region | None
    ) -> bool:
        """Give an ROI another shape, or none. Says whether it has appeared or gone away."""
        if (tracks := self._changing.get(viewing)) is None:
            tracks = self._changing[viewing] = Tracks()
            self._layers.append(_Layer(tracks, viewing))
        if (track := self._places.get((viewing, name))) is None:
            track = self._places[viewing, name] = tracks.new(name)
            self._take_over(viewing, name, tracks, time_s)
        was_there = tracks.last[track] >= 0 and tracks.keyframes["shape"][tracks.last[track]] >= 0
        tracks.set(track, time_s, region)
        return bool(was_there == (region is None))

    def _take_over(
        self, viewing: "Viewing | None", name: str, tracks: Tracks, time_s: float
    ) -> None:
        """Go on from a track of this name that was known beforehand, as it lay until now."""
        for place, old in enumerate(self._layers):
            own = old.viewing is viewing and old.tracks is not tracks and old.shows(name)
            if own and name in old.tracks.names:
                self._layers[place] = replace(old, replaced=old.replaced | {name})
                region = old.tracks.region_at(old.tracks.names.index(name), old.own_s(time_s))
                tracks.set(len(tracks.names) - 1, self._start_s, region)

    def move(self, moves: Moves) -> None:
        """Put ROIs that lie on the screen elsewhere."""
        # A damaged recording may lack the entry that gave an ROI its shape.
        places = np.array([self._places.get((None, name), -1) for name in moves.names])
        if (known := places >= 0).any():
            placements = unpacked_placements(moves.placements)[known]
            self._changing[None].move(places[known], moves.time_s, placements)

    def _tracks(self) -> Iterator[tuple[RoiKey, _Layer, int]]:
        for layer in self._layers:
            for track, name in enumerate(layer.tracks.names):
                if layer.shows(name) and layer.tracks.since_s[track] < math.inf:
                    yield self._key(name, layer.viewing), layer, track

    def since_s(self) -> dict[RoiKey, float]:
        """Return every ROI, with the time at which it was first there."""
        return {
            key: max(
                layer.since_s(track),
                key.viewing.periods[0][0] if key.viewing else self._start_s,
            )
            for key, layer, track in self._tracks()
        }

    def regions(
        self, time_s: float | None, frame: "Viewing | None"
    ) -> Iterator[tuple[RoiKey, Region]]:
        """Give the ROIs at an instant or, with None, each as it first lay.

        They are in the pixels of `frame`, or of the screen.
        """
        for key, layer, track in self._tracks():
            tracks, viewing = layer.tracks, layer.viewing
            if time_s is None:
                region, at_s = tracks.first_region(track), layer.since_s(track)
            elif viewing is None or viewing.was_on(time_s):
                region, at_s = tracks.region_at(track, layer.own_s(time_s)), time_s
            else:
                continue
            if region is not None and viewing is not frame:
                region = region.mapped(inverted(viewing.placement(at_s)) if viewing else IDENTITY)
                region = region and region.mapped(frame.placement(at_s) if frame else IDENTITY)
            if region is not None:
                yield key, region if region.name == key.name else replace(region, name=key.name)

    def hits(self, gaze: Gaze) -> list[Hit]:
        found = []
        for layer in self._layers:
            viewing, names, own, area = layer.viewing, layer.tracks.names, gaze, 1.0
            if viewing is not None:
                if len(gaze) and viewing.periods[0][0] > gaze[-1, OFFSET]:
                    continue
                own, area = viewing.seen(gaze), 1 / math.prod(viewing.stimulus.scale)
            found += [
                Hit(onset_s, offset_s, int(index), area * size, self._key(name, viewing))
                for track, index, onset_s, offset_s, size in layer.stays(own)
                if layer.shows(name := names[int(track)])
            ]
        return found
