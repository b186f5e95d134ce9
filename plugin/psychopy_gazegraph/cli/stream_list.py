"""What `gazegraph streams` prints."""

from gazegraph.coordinates import COORDINATES, axes
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.settings import StreamOptions
from gazegraph.trackers.choice import MARKER_STREAM, NoStream, choose_gaze, is_markers
from gazegraph.trackers.description import StreamDescription
from gazegraph.trackers.matching import Refusal, check_options, profile_for
from psychopy_gazegraph.lsl.discovery import ADVICE, survey


def reading(stream: StreamDescription, options: StreamOptions, screen: Screen) -> str:
    """Say how a stream would be read, or why not."""
    if stream.name == MARKER_STREAM:
        return "Read as trial markers."
    if is_markers(stream):
        return "Markers of another program. --trial-start cuts trials from them."
    try:
        profile = profile_for(stream, options)
    except Refusal as refusal:
        return f"Not read: it {refusal.reason}"
    eyes = [eye for eye in profile.gaze if eye != "both"]
    whose = {0: "", 1: f" of the {''.join(eyes)} eye", 2: " of both eyes"}[len(eyes)]
    parts = [f"gaze samples{whose}"] * bool(profile.gaze) + ["fixations"] * bool(profile.shape)
    how = {"labelled": "by its labels", "bare": "by its channels' order"}.get(
        profile.name, f"by the profile {profile.name}"
    )
    text = f"Read {how}: {' and '.join(parts)}, in {COORDINATES[profile.coordinates]}."
    try:
        axes(profile.coordinates, screen.filled_from(stream.screen))
    except GazegraphError:
        return f"{text} Outside PsychoPy it needs the screen's geometry (--screen-px)."
    return text


def _facts(stream: StreamDescription) -> str:
    rate = f"nominally {stream.rate_hz:g} Hz" if stream.rate_hz else "irregular"
    channels = f"{stream.channel_count} channel{'s' * (stream.channel_count != 1)}"
    return f'Type "{stream.type}", {channels} of {stream.channel_format}, {rate}.'


def report(options: StreamOptions, screen: Screen, wait_s: float) -> str:
    check_options(options)
    seen = survey(wait_s)
    streams = sorted((stream.description for stream in seen.streams), key=lambda s: s.title)
    if not streams and not seen.mute:
        return f"No streams were found. {ADVICE}"
    blocks = [f"{s.title}\n  {_facts(s)}\n  {reading(s, options, screen)}" for s in streams]
    try:
        verdict = f"The tracker would be {choose_gaze(streams, options).title}."
    except NoStream:
        verdict = "None of these would be read as the tracker."
    except GazegraphError as error:
        verdict = f"No tracker would be chosen: {error}"
    return "\n\n".join([*blocks, *seen.mute_notes, verdict])
