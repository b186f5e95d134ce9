"""Choosing the gaze stream and the marker stream among several, live or in a file."""

import re
from collections.abc import Sequence

from gazegraph.errors import GazegraphError
from gazegraph.settings import StreamOptions
from gazegraph.trackers.description import StreamDescription
from gazegraph.trackers.library import load_profile
from gazegraph.trackers.matching import (
    EVENT_STREAM,
    UNSAID,
    Refusal,
    UnknownCoordinates,
    check_options,
    looks_like_gaze,
    profile_for,
    recognises,
)

MARKER_STREAM = "gazegraph-markers"
_TRACKER = ("the tracker", "--stream")


class NoStream(GazegraphError):
    """None of the streams will do, though one that appears later may."""


def listing(streams: Sequence[StreamDescription], notes: Sequence[str] = ()) -> str:
    """Return a line for each stream, to end a message."""
    notes = notes or [f'of type "{stream.type}"' for stream in streams]
    lines = [f"\n  {stream.title} {note}" for stream, note in zip(streams, notes, strict=True)]
    return "".join(sorted(lines))


def _only(candidates: Sequence[StreamDescription], what: str, option: str) -> StreamDescription:
    if len(candidates) == 1:
        return candidates[0]
    alike = len({(stream.name, stream.source_id) for stream in candidates}) < len(candidates)
    fix = f"Choose one with {option} and its name or source id"
    if alike:
        fix = f"Some share a name and a source id, so {option} can't part them: keep only one"
    raise GazegraphError(f"{len(candidates)} streams could be {what}. {fix}:{listing(candidates)}")


def choose_gaze(streams: Sequence[StreamDescription], options: StreamOptions) -> StreamDescription:
    """Return the one stream to read as gaze. Between two it never decides by itself."""
    check_options(options)
    named = [stream for stream in streams if stream.is_called(options.stream)]
    usable, unsaid, notes = [], [], []
    for stream in named or streams:
        try:
            if options.stream and not named:
                raise Refusal(stream, f'is of type "{stream.type}".')
            usable.append((stream, profile_for(stream, options)))
        except Refusal as refusal:
            notes.append(refusal.reason)
            if isinstance(refusal, UnknownCoordinates) and looks_like_gaze(stream):
                unsaid.append(stream)
    if unsaid or (named and not usable):  # it may be the tracker, so no other is taken in its place
        stream = _only([*(stream for stream, _ in usable), *(unsaid or named)], *_TRACKER)
        raise GazegraphError(f'stream "{stream.name}" {notes[0] if named else UNSAID}')
    if not usable:
        wanted = f'stream "{options.stream}"' if options.stream else "usable gaze stream"
        found = f" Streams found:{listing(streams, notes)}" if streams else ""
        raise NoStream(f"no {wanted} was found.{found}")
    if options.profile:
        profile = load_profile(options.profile)
        usable = [pair for pair in usable if recognises(profile, pair[0])] or usable
    # Some senders have one stream of samples and one of fixations, and the options say which.
    with_samples = [stream for stream, profile in usable if profile.gaze]
    one_computer = len({stream.hostname for stream, _ in usable}) == 1
    if options.fixations == "detect" and with_samples and one_computer:
        return _only(with_samples, *_TRACKER)
    return _only([stream for stream, _ in usable], *_TRACKER)


def is_markers(stream: StreamDescription) -> bool:
    """Tell whether the stream looks like an experiment's markers."""
    named = re.search("marker|trigger", f"{stream.type} {stream.name}", re.I)
    sparse = stream.is_text or (stream.channel_count == 1 and not stream.rate_hz)
    return stream.name != EVENT_STREAM and sparse and bool(named)


def choose_markers(
    streams: Sequence[StreamDescription], options: StreamOptions
) -> StreamDescription | None:
    """Return the one stream of trial markers, or None if there is none and none was asked for.

    Another program's markers are read only where the options name them or give patterns.
    """
    if options.markers:
        candidates = [stream for stream in streams if stream.is_called(options.markers)]
    elif options.trial_start:
        texts = [stream for stream in streams if stream.is_text and stream.name != EVENT_STREAM]
        candidates = [stream for stream in streams if is_markers(stream)] or texts
    else:
        candidates = [stream for stream in streams if stream.name == MARKER_STREAM]
    if candidates:
        return _only(candidates, "the trial markers", "--markers")
    if not (options.markers or options.trial_start):
        return None
    wanted = f'marker stream "{options.markers}"' if options.markers else "marker stream"
    found = f" Streams found:{listing(streams)}" if streams else ""
    raise NoStream(f"no {wanted} was found.{found}")
