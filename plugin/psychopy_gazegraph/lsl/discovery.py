"""Finding the tracker and the experiment's markers among the streams on the network."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.settings import StreamOptions
from gazegraph.trackers import Decoder, StreamDescription, decoder_for
from gazegraph.trackers.choice import NoStream, choose_gaze, choose_markers
from gazegraph.trackers.matching import check_options, looks_like_gaze
from psychopy_gazegraph.lsl.library import pylsl

LOOK_S = 0.7
"""liblsl asks known peers half a second after everyone else, so a shorter look can miss one."""
ADVICE = (
    "Start the program that sends the stream, and check that no firewall or VPN hides it. "
    "With no tracker, run: gazegraph simulate"
)
_ANSWER_S = 2.0
Found = TypeVar("Found")


class Stream(NamedTuple):
    info: pylsl.StreamInfo
    """To open an inlet with."""
    xml: str
    """The full metadata."""
    description: StreamDescription


class Survey(NamedTuple):
    """What one look at the network showed."""

    streams: list[Stream]
    mute: list[StreamDescription]
    """Streams that are announced, but don't answer a connection."""

    def pick(
        self, choose: Callable[[Sequence[StreamDescription]], StreamDescription | None]
    ) -> Stream | None:
        chosen = choose([stream.description for stream in self.streams])
        return next((stream for stream in self.streams if stream.description is chosen), None)

    @property
    def mute_notes(self) -> list[str]:
        return [
            f"{stream.title} is announced but does not answer. Let it through the firewall."
            for stream in self.mute
        ]


def describe(info: pylsl.StreamInfo, timeout_s: float = _ANSWER_S) -> Stream | None:
    """Fetch a resolved stream's full metadata. None if it has gone, or doesn't answer."""
    try:
        full = pylsl.StreamInlet(info, max_buflen=1, recover=False).info(timeout_s)
        if full.uid() != info.uid():  # it has gone, and another stream has taken its port
            return None
        xml = full.as_xml()
        return Stream(info, xml, StreamDescription.from_xml(xml))
    except (RuntimeError, UnicodeError, GazegraphError):
        return None


def survey(wait_s: float = 0.0) -> Survey:
    """Return every stream that is visible, with its full metadata."""
    infos = pylsl.resolve_streams(max(wait_s, LOOK_S))
    with ThreadPoolExecutor(16) as pool:  # so that mute streams cost one timeout, not one each
        streams = list(pool.map(describe, infos))
    mute = [
        StreamDescription(info.name(), info.type(), info.source_id(), info.hostname())
        for info, stream in zip(infos, streams, strict=True)
        if stream is None
    ]
    return Survey([stream for stream in streams if stream], mute)


def _wait_for(pick: Callable[[Survey], Found], timeout_s: float, seen: Survey | None) -> Found:
    deadline_s = time.monotonic() + timeout_s
    while True:
        seen = seen or survey()
        try:
            return pick(seen)
        except NoStream as error:
            if time.monotonic() >= deadline_s:
                notes = [f"  {note}" for note in seen.mute_notes]
                raise NoStream("\n".join([str(error), *notes, ADVICE])) from None
        seen = None


def _gaze_in(seen: Survey, options: StreamOptions) -> Stream:
    stream = seen.pick(lambda streams: choose_gaze(streams, options))
    assert stream is not None
    if options.stream is None and any(map(looks_like_gaze, seen.mute)):
        raise NoStream(
            f"{stream.description.title} could be read, but may not be the tracker that you mean. "
            "If it is, name it with --stream."
        )
    return stream


def await_gaze(
    options: StreamOptions, timeout_s: float, seen: Survey | None = None
) -> tuple[Stream, Survey]:
    """Wait for the one gaze stream, and return it with all that was visible then.

    Two candidates raise at once, and none raises `NoStream`. `seen` stands in for the first look.
    """
    check_options(options)
    return _wait_for(lambda each: (_gaze_in(each, options), each), timeout_s, seen)


def find_gaze(
    options: StreamOptions, screen: Screen, timeout_s: float = 5.0, seen: Survey | None = None
) -> tuple[Stream, Decoder]:
    """Wait for the one gaze stream, and check that it can be read on this screen."""
    stream = await_gaze(options, timeout_s, seen)[0]
    return stream, decoder_for(stream.description, options, screen)


def find_markers(options: StreamOptions) -> Stream | None:
    """Return the one marker stream. With none it raises only if the options ask for markers."""
    return survey().pick(lambda streams: choose_markers(streams, options))
