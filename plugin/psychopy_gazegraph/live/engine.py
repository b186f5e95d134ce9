"""One turn of a live run: what has come is journalled, pushed through the pipeline, and told."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterable

from gazegraph.clocks.reaction import Timing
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
from psychopy_gazegraph.live.settled import Settled
from psychopy_gazegraph.lsl.link import now
from psychopy_gazegraph.lsl.outlets import TextOutlet, gaze_ages_xml

Listener = Callable[[list[Input], list[Event]], None]
AHEAD_S = 0.02
"""Gaze that is further ahead of LSL's clock is not on it, and markers have to follow it."""
_OFFSETS_EVERY_S = 5.0
_IDLE_S = 0.1


class FlipLog:
    """What the frame loop tells the reader."""

    def __init__(self) -> None:
        self.flipping_s = math.inf
        """Since when a flip is under way, whose messages are still to come."""
        self.gaze_ages: deque[tuple[float, float]] = deque()
        """The flips that are still to be recorded: each one's time, and its gaze's age in ms."""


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
        settled: Settled | None,
    ) -> None:
        self._settled = settled
        self.pipeline, self.gaze, self.markers = pipeline, gaze, markers
        self._events, self._writer, self._alerts = events, writer, alerts
        self.lock = threading.RLock()
        self.listeners: list[Listener] = []
        self.frames = FlipLog()
        self._own_streams = {"journal": JOURNAL}
        if isinstance(markers, TextOutlet):
            self._own_streams["markers"] = writer.add_stream(markers.xml)
        self._inbox: deque[Message | tuple[float, str]] = deque()
        self._gate, self._reading = threading.RLock(), threading.Lock()
        self._reached_s = self._edge_s = self._offsets_s = self._told_s = -math.inf
        self._may_imply, self._implied = isinstance(markers, MarkerFeed), False
        self._disk_error: str | None = None

    def put(self, item: Message | tuple[float, str]) -> None:
        """Queue a message, or a time and a text that is only to be sent."""
        self._inbox.append(item)

    def put_now(self, makers: Iterable[Callable[[float], Message]], flip_s: float | None) -> float:
        # Under the gate, no gaze from after the present can get to the pipeline first.
        with self._gate:
            now_s, after_gaze_s = now(), math.nextafter(self._reached_s, math.inf)
            if flip_s is None or after_gaze_s > now_s + AHEAD_S:
                time_s = max(now_s, after_gaze_s, self._edge_s)
            else:
                time_s = max(flip_s, self._edge_s)
            messages = [make(time_s) for make in makers]
            if any(isinstance(message, TrialStart | TrialEnd) for message in messages):
                self._edge_s = time_s
            self._inbox.extend(messages)
        return time_s

    def settle(self, timing: Timing) -> None:
        """Take what is known of the tracker's timestamps, from any thread."""
        with self._reading:
            self._inbox.extend(self.gaze.lags())
            self.gaze.settle(timing)

    def turn(self, *, last: bool = False) -> None:
        """A step that fails is told of, and takes no marker and no gaze with it."""
        now_s, guard, batch, gaze = now(), self._alerts.guard, Batch(), Batch()
        with self._reading:
            with guard:
                self.gaze.collect(gaze, now_s)
            with self._gate:
                self._reached_s = self.gaze.clock.newest_s
                marked_s = math.inf if self._reached_s > now() + AHEAD_S else now()
                marked_s = min(marked_s, self.frames.flipping_s)
                own = [self._inbox.popleft() for _ in range(len(self._inbox))]
            batch.add(*(item for item in own if not isinstance(item, tuple)))
            for item in own:
                with guard:
                    self._send(item)
            with guard:
                if isinstance(self.markers, MarkerFeed):
                    self._add_markers(batch, self.markers, gaze, math.inf if last else now_s)
                self._add_faults(batch, now_s)
                for fed in batch.inputs:
                    self.gaze.note(fed)
                gaze = self.gaze.watch(gaze, now_s)
            batch.extend(gaze)
            if last:
                batch.add(*self.gaze.lags(), Restart())
        for entry in batch.entries:
            self._writer.add_entry(now_s, entry)
        with guard:
            self._record_gaze_ages()
            if last or now_s >= self._offsets_s:
                self._record_offsets(now_s)
        if batch.inputs or now_s - self._told_s >= _IDLE_S:
            self._told_s = now_s
            self._publish(self._push(batch.inputs, marked_s))

    def _send(self, item: Message | tuple[float, str]) -> None:
        if isinstance(item, Spoken):
            item = item.time_s, marker_text(item)
        if isinstance(item, tuple) and isinstance(self.markers, TextOutlet):
            data = item[1].encode(errors="replace")
            self.markers.send(data, item[0])
            self._writer.add_samples(self._own_streams["markers"], [item[0]], [[data]])

    def _record_gaze_ages(self) -> None:
        ages = self.frames.gaze_ages
        if flips := [ages.popleft() for _ in range(len(ages))]:
            if "flips" not in self._own_streams:
                self._own_streams["flips"] = self._writer.add_stream(gaze_ages_xml())
                self._offsets_s = -math.inf
            times_s, rows = [flip[0] for flip in flips], [flip[1:] for flip in flips]
            self._writer.add_samples(self._own_streams["flips"], times_s, rows)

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
                    batch.add(*feed.with_rois([TrialStart(first_s, slot=WHOLE_RUN)]))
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
        offsets_s = dict.fromkeys(self._own_streams.values(), 0.0)
        if self.gaze.connected:
            offsets_s[self.gaze.stream] = self.gaze.connection.correction_s
        if isinstance(self.markers, MarkerFeed) and self.markers.connection:
            offsets_s[self.markers.stream] = self.markers.connection.correction_s
        for stream, offset_s in offsets_s.items():
            self._writer.add_offset(stream, now_s, offset_s)

    def _push(self, inputs: list[Input], marked_s: float) -> list[Event]:
        events: list[Event] = []
        guard = self._alerts.guard
        with self.lock:
            for item in inputs:
                with guard:
                    events += self.pipeline.push(item)
            if self._settled is not None:
                self._settled.take(inputs, marked_s, self.gaze.connected)
            for listener in self.listeners:
                with guard:
                    listener(inputs, events)
        return events

    def _publish(self, events: list[Event]) -> None:
        self._events.send_events(events)
        for event in events:
            if event.kind == "fault" or (event.kind, event.text) == ("gap_start", "frozen"):
                self._alerts.fault(event.text)
