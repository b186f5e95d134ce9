"""The simulator's outlets, which send each row and marker when its time has come."""

import math
import time
import uuid
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np

from gazegraph.geometry import Screen
from gazegraph.inputs import StimulusOn, TrialStart
from gazegraph.io.marker_rois import MarkerRois
from gazegraph.io.markers import Spoken, marker_text
from gazegraph.simulation.encoding import Encoder
from gazegraph.simulation.eye import Piece
from gazegraph.trackers.choice import MARKER_STREAM
from gazegraph.trackers.description import Channel, StreamDescription
from gazegraph.trackers.profile import Profile
from psychopy_gazegraph.lsl.library import pylsl
from psychopy_gazegraph.lsl.outlets import stream_info

_TICK_S = 0.002
"""Rows that fall due within this time go together."""
_NAP_S = 0.02
_MARKERS_JOIN_S = 3.0
_LINGER_S = 1.5
"""What a consumer has not yet taken is lost when an outlet closes."""
_SLOW_READER_HZ = 1000
_MOST_BACKLOG_S = 15.0


class Sender:
    """A tracker's stream and, if asked for, an experiment's markers beside it.

    At any `speed` the timestamps keep their spacing, so that durations stay true.
    """

    def __init__(
        self,
        profile: Profile,
        screen: Screen,
        rate_hz: float,
        *,
        markers: bool = False,
        speed: float = 1.0,
        rois: MarkerRois | None = None,
    ) -> None:
        self._rois = rois
        self.profile, self._speed = profile, speed
        self.encoder = Encoder(profile, screen)
        layout, source_id = self.encoder.layout, f"gazegraph-simulator-{uuid.uuid4().hex[:8]}"
        self.description = replace(
            layout, source_id=source_id, rate_hz=layout.rate_hz and rate_hz, screen=screen
        )
        self._markers, self._rows = None, 0
        if markers:  # first, so that whoever sees the gaze sees the markers too
            own = StreamDescription(MARKER_STREAM, "Markers", f"{source_id}-markers", "", "string")
            self._markers = pylsl.StreamOutlet(
                stream_info(replace(own, channels=(Channel(),), screen=screen))
            )
        self._gaze = pylsl.StreamOutlet(stream_info(self.description))
        self._origin_s: float = pylsl.local_clock()

    @property
    def now_s(self) -> float:
        """The time on the pieces' own axis."""
        return (float(pylsl.local_clock()) - self._origin_s) * self._speed

    def await_consumer(self, timeout_s: float) -> bool:
        """Wait until someone reads, since what is sent earlier is lost. Time then starts at 0."""
        if heard := _joined(self._gaze, timeout_s):
            _joined(self._markers or self._gaze, _MARKERS_JOIN_S)
        self._origin_s = pylsl.local_clock()
        return heard

    def send(self, piece: Piece, interrupted: Callable[[], bool] = lambda: False) -> float:
        """Send a piece at its pace, and return the time up to which it was sent."""
        markers = deque(piece.markers)
        for rows in self.encoder.rows(piece):
            done, self._rows = 0, self._rows + len(rows.due_s)
            while done < len(rows.due_s):
                now_s = self._wait(float(rows.due_s[done]), markers)
                stop = int(np.searchsorted(rows.due_s, now_s, "right"))
                if stop > done:
                    stamps_s = (rows.stamp_s[done:stop] + self._origin_s).tolist()
                    self._gaze.push_chunk(rows.values[done:stop], stamps_s)
                    done = stop
                if done < len(rows.due_s) and interrupted():
                    return now_s + 1e-5
        while markers or (piece.samples is None and self.now_s < piece.end_s):
            self._wait(piece.end_s, markers)
        return piece.end_s

    def _wait(self, until_s: float, markers: deque[Spoken]) -> float:
        """Sleep a little towards `until_s`, send the markers that are due, and return the time."""
        until_s = min(until_s, markers[0].time_s if markers else math.inf)
        if (left_s := (until_s - self.now_s) / self._speed) > 0:
            time.sleep(min(max(left_s, _TICK_S), _NAP_S))
        now_s = self.now_s
        while markers and markers[0].time_s <= now_s:
            marker = markers.popleft()
            if self._markers:
                self._markers.push_sample([self._text(marker)], marker.time_s + self._origin_s)
        return now_s

    def _text(self, marker: Spoken) -> str:
        if self._rois is None or not isinstance(marker, TrialStart | StimulusOn):
            return marker_text(marker)
        # A recording's own ROIs stay behind, since their moves are not sent.
        with_rois, *_ = self._rois.added_to(replace(marker, tracks=()))
        return marker_text(cast(Spoken, with_rois), with_rois=True)

    def linger(self) -> None:
        """Give consumers time for the last rows, and for the backlog that fast play can leave."""
        ahead_s = max(self.now_s * (1 - 1 / self._speed), 0.0)
        backlog_s = min(ahead_s, self._rows / _SLOW_READER_HZ, _MOST_BACKLOG_S)
        deadline_s = time.monotonic() + _LINGER_S + backlog_s
        while self._gaze.have_consumers() and time.monotonic() < deadline_s:
            time.sleep(_NAP_S)

    def close(self) -> None:
        del self._gaze, self._markers


def _joined(outlet: pylsl.StreamOutlet, timeout_s: float) -> bool:
    deadline_s = time.monotonic() + timeout_s
    while not outlet.wait_for_consumers(0.1):  # in short steps, which Ctrl-C can come between
        if time.monotonic() >= deadline_s:
            return False
    return True
