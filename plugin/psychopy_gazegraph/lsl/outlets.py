"""The streams that a live run sends: its markers, and the pipeline's events."""

import json
import math
import time
import uuid
from collections.abc import Iterable

from gazegraph.events import Event
from gazegraph.geometry import Screen
from gazegraph.trackers.description import Channel, StreamDescription
from psychopy_gazegraph.lsl.library import pylsl

LINGER_S = 0.3
"""What is sent just before an outlet closes seldom arrives."""


def stream_info(stream: StreamDescription) -> pylsl.StreamInfo:
    """Return the LSL metadata that reads back as this description."""
    info = pylsl.StreamInfo(
        stream.name,
        stream.type,
        stream.channel_count,
        stream.rate_hz,
        stream.channel_format,
        stream.source_id,
    )
    channels = info.desc().append_child("channels")
    described = max(
        (at + 1 for at, channel in enumerate(stream.channels) if any(channel)), default=0
    )
    for channel in stream.channels[:described]:
        node = channels.append_child("channel")
        for name, value in channel._asdict().items():
            if value:
                node.append_child_value(name, value)
    screen = info.desc().append_child("screen")
    numbers = (*(stream.screen.size_px or (None, None)), stream.screen.px_per_degree)
    for name, number in zip(("width_px", "height_px", "px_per_degree"), numbers, strict=True):
        if number is not None:
            screen.append_child_value(name, str(number))
    return info


def gaze_ages_xml() -> str:
    """Return the header of the recording's stream that says how old the gaze was at each flip."""
    channels = (Channel("gaze_age", unit="milliseconds"),)
    stream = StreamDescription("gazegraph-flips", "Timing", "", "", "float32", 0, channels)
    xml: str = stream_info(stream).as_xml()
    return xml


class TextOutlet:
    """A marker stream with a source id of its own, which states the screen's geometry."""

    def __init__(self, name: str, screen: Screen) -> None:
        source_id = f"{name}-{uuid.uuid4().hex[:8]}"
        info = stream_info(
            StreamDescription(name, "Markers", source_id, "", "string", 0, (Channel(),), screen)
        )
        self._outlet = pylsl.StreamOutlet(info)
        self.xml: str = self._outlet.get_info().as_xml()
        self._sent_s = -math.inf

    def send(self, data: bytes, time_s: float) -> None:
        self._outlet.push_sample([data], time_s if math.isfinite(time_s) else 0.0)
        self._sent_s = time.monotonic()

    def send_events(self, events: Iterable[Event]) -> None:
        """Send each as one JSON object, stamped with the time at which it happened."""
        for event in events:
            if event.trial is None and event.kind in ("trial_start", "trial_end"):
                continue  # the time before the first marker is no trial of the tables
            fields = {
                name: value
                for name, value in event.to_dict().items()
                if not isinstance(value, float) or math.isfinite(value)
            }
            self.send(json.dumps(fields, default=float).encode(), event.time_s)

    def close(self) -> None:
        if self._outlet.have_consumers():
            time.sleep(max(self._sent_s + LINGER_S - time.monotonic(), 0.0))
        del self._outlet
