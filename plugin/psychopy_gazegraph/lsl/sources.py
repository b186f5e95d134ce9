"""What a live run reads from, settled before anything is opened."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from gazegraph.clocks.markers import MarkerClock
from gazegraph.geometry import Screen
from gazegraph.settings import StreamOptions
from gazegraph.trackers import StreamDescription
from gazegraph.trackers.choice import NoStream, choose_markers, is_markers
from psychopy_gazegraph.lsl.discovery import Stream, await_gaze
from psychopy_gazegraph.lsl.link import Link
from psychopy_gazegraph.lsl.reconnect import Reconnection


class Sources(NamedTuple):
    gaze: Stream
    markers: Stream | None
    screen: Screen
    """The given one, completed from what the senders state."""
    visible: list[StreamDescription]


def _markers_among(
    streams: Sequence[StreamDescription], options: StreamOptions
) -> StreamDescription | None:
    with suppress(NoStream):
        return choose_markers(streams, options)
    return None


def find_sources(
    screen: Screen, options: StreamOptions, timeout_s: float, *, with_markers: bool
) -> Sources:
    """Wait for the tracker. Markers may come later, so they are taken only if they are there."""
    gaze, seen = await_gaze(options, timeout_s)
    markers = seen.pick(lambda found: _markers_among(found, options)) if with_markers else None
    if markers is not None:
        screen = screen.filled_from(markers.description.screen)
    visible = [stream.description for stream in seen.streams]
    return Sources(gaze, markers, screen.filled_from(gaze.description.screen), visible)


def link_markers(
    sources: Sources, options: StreamOptions, warn: Callable[[str], None]
) -> Link[MarkerClock]:
    """Read the markers of a sender that is there, or of one that appears or restarts later."""

    asked = bool(options.markers or options.trial_start)
    if sources.markers is None:
        try:
            choose_markers(sources.visible, options)
        except NoStream as error:
            warn(f"{error}\nGaze is being recorded, and the markers are read once they appear.")

    def choose(streams: Sequence[StreamDescription]) -> StreamDescription | None:
        if (chosen := _markers_among(streams, options)) is None and not asked:
            for stream in filter(is_markers, streams):
                reconnection.say(
                    f"the markers of {stream.title} are not being recorded. To cut trials by "
                    "them, start again with --markers or --trial-start."
                )
        return chosen

    def clock_for(stream: StreamDescription) -> MarkerClock:
        if stream.screen.size_px not in (None, sources.screen.size_px or stream.screen.size_px):
            warn(f"{stream.title} states another screen size than this run has. Check --screen-px.")
        return MarkerClock()

    reconnection = Reconnection(sources.visible, options.markers, warn, choose)
    first = sources.markers and sources.markers.info
    return Link(first, reconnection, clock_for, lambda *_: None)
