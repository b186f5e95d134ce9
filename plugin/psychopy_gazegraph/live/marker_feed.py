"""Another program's markers: recorded raw, put on the gaze's time axis, and read."""

import math
from collections import deque
from typing import NamedTuple

from gazegraph.clocks.gaze import GazeClock
from gazegraph.clocks.markers import MarkerClock
from gazegraph.inputs import Fault, Message, TrialEnd, TrialStart
from gazegraph.io.marker_rois import MarkerRois
from gazegraph.io.markers import MarkerReader, row_text
from gazegraph.io.xdf.layout import Marker
from gazegraph.io.xdf.writer import Writer
from gazegraph.trackers.choice import MARKER_STREAM
from psychopy_gazegraph.live.batch import Batch
from psychopy_gazegraph.lsl.link import Connection, Link


class _Waiting(NamedTuple):
    stamp_s: float
    arrival_s: float
    text: str
    clock: MarkerClock


class MarkerFeed:
    def __init__(
        self,
        link: Link[MarkerClock],
        reader: MarkerReader,
        writer: Writer,
        has_patterns: bool,
        rois: MarkerRois | None = None,
    ) -> None:
        self._rois = rois
        self._link, self._reader, self._writer = link, reader, writer
        self._has_patterns = has_patterns
        self.connection: Connection[MarkerClock] | None = None
        self.stream = 0
        self._waiting: deque[_Waiting] = deque()
        self._in_trial = self._lost = False

    @property
    def expects_trials(self) -> bool:
        sender = self.connection.description.name if self.connection else None
        return self._has_patterns or sender == MARKER_STREAM

    def with_rois(self, messages: list[Message]) -> list[Message]:
        if self._rois is None:
            return messages
        return [own for message in messages for own in self._rois.added_to(message)]

    def collect(self, gaze: GazeClock, now_s: float) -> Batch:
        """Return the markers whose time is clear. With infinity for `now_s`, return all."""
        self._read()
        batch = Batch()
        while self._waiting:
            stamp_s, arrival_s, text, clock = self._waiting[0]
            if (time_s := clock.place(stamp_s, arrival_s, gaze, now_s)) is None:
                return batch
            self._waiting.popleft()
            messages = self.with_rois(self._reader.read(text, time_s))
            batch.add_derived(Marker(time_s, text, len(messages)), ())
            batch.add(*messages)
            if clock.fault:
                batch.add(Fault(time_s, clock.fault))
            for message in messages:
                if isinstance(message, TrialStart | TrialEnd):
                    self._in_trial = isinstance(message, TrialStart)
        if self._lost and self._in_trial and now_s < math.inf:
            batch.add(Fault(max(now_s, gaze.newest_s), "markers_lost"))
        self._lost = False
        return batch

    def _read(self) -> None:
        while self.connection or self._link.opened:
            if self.connection is None:
                self.connection = opened = self._link.opened.popleft()
                self.stream = self._writer.add_stream(opened.xml)
                self._writer.add_offset(self.stream, opened.arrival_s, opened.correction_s)
            connection = self.connection
            ended = connection.ended
            stamps_s, arrivals_s, rows = connection.take()
            if stamps_s:
                self._writer.add_samples(self.stream, stamps_s, rows)
            for stamp_s, arrival_s, row in zip(stamps_s, arrivals_s, rows, strict=True):
                corrected_s = stamp_s + connection.correction_s
                self._waiting.append(
                    _Waiting(corrected_s, arrival_s, row_text(row), connection.reader)
                )
            if not ended:
                return
            self.connection, self._lost = None, True
