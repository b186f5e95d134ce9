"""One turn of a live run: what has come is journalled, pushed through the pipeline, and told."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterable

from gazegraph.events import Event
from gazegraph.inputs import (
    WHOLE_RUN,
    Fault,
    Input,
    Message,
    Restart,
    Samples,
    TrialEnd,
    TrialStart,
)
from gazegraph.io.markers import Spoken, marker_text
from gazegraph.io.xdf.layout import JOURNAL
from gazegraph.io.xdf.writer import Writer
from gazegraph.pipeline.pipeline import Pipeline
from psychopy_gazegraph.live.alerts import Alerts
from psychopy_gazegraph.live.batch import Batch
from psychopy_gazegraph.live.gaze_feed import GazeFeed
from psychopy_gazegraph.live.marker_feed import MarkerFeed
from psychopy_gazegraph.lsl.link import now
from psychopy_gazegraph.lsl.outlets import TextOutlet

Listener = Callable[[list[Input], list[Event]], None]
_OFFSETS_EVERY_S = 5.0
_IDLE_S = 0.1


class Engine:
    """With a `TextOutlet` for `markers` it sends its own, and otherwise reads another program's."""

    def __init__(
        self,
        pipeline: Pipeline,
        gaze: GazeFeed,
        markers: MarkerFeed | TextOutlet,
        events: TextOutlet,
        writer: Writer,
        alerts: Alerts,
    ) -> None:
        self.pipeline, self.gaze, self.markers = pipeline, gaze, markers
        self._events, self._writer, self._alerts = events, writer, alerts
        self.lock = threading.RLock()
        self.listeners: list[Listener] = []
        self._own_streams = [JOURNAL]
        if isinstance(markers, TextOutlet):
            self._own_streams.append(writer.add_stream(markers.xml))
        self._inbox: deque[Message | tuple[float, str]] = deque()
        self._gate = threading.RLock()
        self._reached_s = self._offsets_s = self._told_s = -math.inf
        self._may_imply, self._implied = isinstance(markers, MarkerFeed), False
        self._disk_error: str | None = None

    def put(self, item: Message | tuple[float, str]) -> None:
        """Queue a message, or a time and a text that is only to be sent."""
        self._inbox.append(item)

    def put_now(self, makers: Iterable[Callable[[float], Message]]) -> float:
        # Under the gate, no gaze from after the stamp can get to the pipeline first.
        with self._gate:
            now_s = max(now(), math.nextafter(self._reached_s, math.inf))
            self._inbox.extend([make(now_s) for make in makers])
        return now_s

    def turn(self, *, last: bool = False) -> None:
        now_s = now()
        gaze = self.gaze.collect(now_s)
        with self._gate:
            self._reached_s = self.gaze.clock.newest_s
            own = [self._inbox.popleft() for _ in range(len(self._inbox))]
        batch = self._send(own)
        if isinstance(self.markers, MarkerFeed):
            self._add_markers(batch, self.markers, gaze, math.inf if last else now_s)
        self._add_faults(batch, now_s)
        for item in batch.inputs:
            self.gaze.note(item)
        batch.extend(self.gaze.watch(gaze, now_s))
        if last:
            batch.add(Restart())
        for entry in batch.entries:
            self._writer.add_entry(now_s, entry)
        if last or now_s >= self._offsets_s:
            self._record_offsets(now_s)
        if batch.inputs or now_s - self._told_s >= _IDLE_S:
            self._told_s = now_s
            self._publish(self._push(batch.inputs))

    def _send(self, own: list[Message | tuple[float, str]]) -> Batch:
        batch = Batch()
        for item in own:
            if not isinstance(item, tuple):
                batch.add(item)
            if isinstance(item, Spoken):
                item = item.time_s, marker_text(item)
            if isinstance(item, tuple) and isinstance(self.markers, TextOutlet):
                data = item[1].encode(errors="replace")
                self.markers.send(data, item[0])
                self._writer.add_samples(self._own_streams[-1], [item[0]], [[data]])
        return batch

    def _add_markers(self, batch: Batch, feed: MarkerFeed, gaze: Batch, now_s: float) -> None:
        """Add another program's markers. Until one starts a trial, the whole run is one."""
        markers = feed.collect(self.gaze.clock, now_s)
        if self._may_imply or self._implied:
            cuts = (m.time_s for m in markers.inputs if isinstance(m, TrialStart | TrialEnd))
            if (cut_s := next(cuts, None)) is not None:
                if self._implied:
                    batch.add(TrialEnd(max(cut_s, self.pipeline.clock_s), WHOLE_RUN))
                self._may_imply = self._implied = False
            elif self._may_imply and not feed.expects_trials:
                data = next((item for item in gaze.inputs if isinstance(item, tuple)), None)
                if data is not None:
                    first_s = float(data.time_s[0]) if isinstance(data, Samples) else data.onset_s
                    batch.add(TrialStart(first_s, slot=WHOLE_RUN))
                    self._may_imply, self._implied = False, True
        batch.extend(markers)

    def _add_faults(self, batch: Batch, now_s: float) -> None:
        """Put what is still wrong into the row of each trial that begins meanwhile."""
        error = self._writer.disk.error if self._writer.disk else None
        if error and error != self._disk_error:
            self._alerts.warn(error)
            batch.add(Fault(self.gaze.time_s(now_s), "disk_full"))
        self._disk_error = error
        for start_s in [item.time_s for item in batch.inputs if isinstance(item, TrialStart)]:
            kinds = self.gaze.lasting_faults() + ["disk_full"] * bool(error)
            batch.add(*(Fault(start_s, kind) for kind in kinds))

    def _record_offsets(self, now_s: float) -> None:
        self._offsets_s = now_s + _OFFSETS_EVERY_S
        offsets_s = dict.fromkeys(self._own_streams, 0.0)
        if self.gaze.connected:
            offsets_s[self.gaze.stream] = self.gaze.connection.correction_s
        if isinstance(self.markers, MarkerFeed) and self.markers.connection:
            offsets_s[self.markers.stream] = self.markers.connection.correction_s
        for stream, offset_s in offsets_s.items():
            self._writer.add_offset(stream, now_s, offset_s)

    def _push(self, inputs: list[Input]) -> list[Event]:
        events: list[Event] = []
        errors: list[Exception] = []
        with self.lock:
            for item in inputs:
                try:
                    events += self.pipeline.push(item)
                except Exception as error:
                    errors.append(error)
            for listener in self.listeners:
                try:
                    listener(inputs, events)
                except Exception as error:
                    errors.append(error)
        for failure in errors:
            self._alerts.warn(f"live processing failed ({failure!r}). Recording goes on.", failure)
        return events

    def _publish(self, events: list[Event]) -> None:
        self._events.send_events(events)
        for event in events:
            if event.kind == "fault" or (event.kind, event.text) == ("gap_start", "frozen"):
                self._alerts.fault(event.text)
