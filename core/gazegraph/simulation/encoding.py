"""Gaze as the rows that a profile's tracker would send."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Bools, Floats
from gazegraph.coordinates import axes
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.inputs import Samples
from gazegraph.simulation.eye import Piece
from gazegraph.trackers.description import Channel, StreamDescription
from gazegraph.trackers.matching import bound
from gazegraph.trackers.profile import SECONDS, Column, Profile

_BLOCK_ROWS = 4096
_WINDOW_S = 0.3
"""Pupil Capture's shortest fixation by default, and so the length of the window it reports."""
_REPEAT_S = 1 / 30


class Rows(NamedTuple):
    due_s: Floats
    """When the tracker knows each row, which for a fixation is after its timestamp."""
    stamp_s: Floats
    values: Floats


def _layout(profile: Profile) -> StreamDescription:
    """Return the profile's own layout, or the least one that has its channels."""
    if profile.layout and profile.layout.channels:
        return profile.layout
    columns = list(dict.fromkeys([*profile.columns(), *profile.match.get("labels", ())]))
    places = {column for column in columns if isinstance(column, int)}
    labels = iter([column for column in columns if isinstance(column, str)])
    count = max(len(columns), max(places, default=0) + 1, profile.match.get("channel_count", 0))
    channels = [Channel("" if at in places else next(labels, "")) for at in range(count)]
    name = profile.match.get("name", profile.name)
    named = profile.layout or StreamDescription(name, "Gaze", channel_format="double64")
    return replace(named, channels=tuple(channels))


class Encoder:
    """The inverse of `Decoder`. Both eyes are sent looking at the same point."""

    def __init__(self, profile: Profile, screen: Screen) -> None:
        if not profile.coordinates:
            raise GazegraphError(
                f'the profile "{profile.name}" states no coordinates to send gaze in. Add a line '
                'such as coordinates = "pixels".'
            )
        self.layout = _layout(profile)
        self._profile, self._screen = bound(profile, self.layout), screen
        self._axes = axes(profile.coordinates, screen)
        self._unit_s = SECONDS[profile.duration_unit or "ms"]
        self._fixations = 0

    def rows(self, piece: Piece) -> Iterator[Rows]:
        """Give the piece's rows in the order in which they are due."""
        profile = self._profile
        table = np.array([own[:5] for own in piece.fixations], float).reshape(-1, 5)
        table[:, 4] = self._fixations + 1 + np.arange(len(table))
        self._fixations += len(table)
        if not profile.gaze and profile.shape != "state":
            yield self._reports(table)
        elif piece.samples is not None:
            for start in range(0, len(piece.samples.time_s), _BLOCK_ROWS):
                yield self._sampled(piece.samples.part(start, start + _BLOCK_ROWS), table)

    def _sampled(self, samples: Samples, table: Floats) -> Rows:
        profile, time_s = self._profile, samples.time_s
        values = np.zeros((len(time_s), self.layout.channel_count))
        seen = np.isfinite(samples.x + samples.y)
        x, y = self._sent(samples.x, samples.y, seen)
        pupil = np.zeros(len(x)) if samples.pupil is None else samples.pupil / profile.pupil_scale
        for place, channel in enumerate(self.layout.channels):
            if channel.unit.startswith("bool"):
                values[:, place] = seen
        width, height = self._screen.size_px or (0, 0)
        self._put_extras(values, x=x, y=y, time_s=time_s, time_ms=time_s * 1000)
        self._put_extras(values, width_px=width, height_px=height)
        for eye in profile.gaze.values():
            _put(values, (eye.x, x), (eye.y, y), (eye.valid, seen))
            _put(values, (eye.pupil, np.where(seen, pupil, np.minimum(abs(profile.sends_lost), 0))))
        if profile.shape == "state":
            self._put_state(values, time_s, table)
        return Rows(np.maximum.accumulate(time_s), time_s, values)

    def _put_state(self, values: Floats, time_s: Floats, table: Floats) -> None:
        columns = self._profile.fixations
        table = np.vstack([(-math.inf, -math.inf, math.nan, math.nan, 0), table])
        onset_s, offset_s, x, y, ids = table[np.searchsorted(table[:, 0], time_s, "right") - 1].T
        inside = time_s <= offset_s
        elapsed = np.where(inside, time_s - onset_s, 0) / self._unit_s
        x, y = self._sent(x, y, inside)
        _put(values, (columns.x, x), (columns.y, y), (columns.valid, inside))
        _put(values, (columns.duration, elapsed), (columns.id, ids))
        self._put_extras(values, onset_s=np.maximum(onset_s, 0))
        for eye in self._profile.gaze.values():
            _put(values, (eye.fixated, inside), (eye.elapsed, elapsed))

    def _reports(self, table: Floats) -> Rows:
        rows = [
            (*report, onset_s, *rest)
            for onset_s, offset_s, *rest in table.tolist()
            for report in self._reports_of(onset_s, offset_s)
        ]
        due_s, stamp_s, duration_s, eye, onset_s, x, y, ids = np.array(rows).reshape(-1, 8).T
        values, columns = np.zeros((len(rows), self.layout.channel_count)), self._profile.fixations
        x, y = self._axes.from_pixels(x, y)
        _put(values, (columns.x, x), (columns.y, y), (columns.valid, 1), (columns.id, ids))
        _put(values, (columns.duration, duration_s / self._unit_s), (columns.eye, eye))
        offset_s = np.where(duration_s > 0, onset_s + duration_s, 0)
        self._put_extras(values, onset_us=onset_s * 1e6, offset_us=offset_s * 1e6)
        return Rows(due_s, stamp_s, values)

    def _reports_of(self, onset_s: float, offset_s: float) -> list[tuple[float, ...]]:
        """Return when each row of one fixation is due, its timestamp, its duration and its eye."""
        duration_s = offset_s - onset_s
        if self._profile.shape == "whole":
            return [(offset_s, onset_s, duration_s, 0)]
        if self._profile.shape == "events":
            eyes = (0,) if self._profile.fixations.eye is None else (-1, 1)
            edges = ((onset_s, 0.0), (offset_s, duration_s))
            return [(time_s, time_s, lasted_s, eye) for time_s, lasted_s in edges for eye in eyes]
        window_s = min(duration_s, _WINDOW_S)
        repeats = math.ceil((duration_s - window_s) / _REPEAT_S) + 1
        stamps_s = np.linspace(onset_s, offset_s - window_s, repeats).tolist()
        return [(stamp_s + window_s, stamp_s, window_s, 0) for stamp_s in stamps_s]

    def _sent(self, x: Floats, y: Floats, seen: Bools) -> tuple[Floats, Floats]:
        x, y = self._axes.from_pixels(x, y)
        lost = self._profile.sends_lost
        return np.where(seen, x, lost), np.where(seen, y, lost)

    def _put_extras(self, values: Floats, **quantities: Floats | float) -> None:
        for label, quantity in self._profile.extras.items():
            if quantity in quantities:
                _put(values, (self.layout.index(label), quantities[quantity]))


def _put(values: Floats, *columns: tuple[Column, Floats | Bools | float]) -> None:
    for place, column in columns:
        if isinstance(place, int):
            values[:, place] = column
