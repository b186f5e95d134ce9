"""Deciding how a stream is read, or why it can't be."""

import re
from dataclasses import replace

from gazegraph.coordinates import coordinates_name
from gazegraph.errors import GazegraphError
from gazegraph.settings import StreamOptions
from gazegraph.trackers.convention import infer_profile, is_three_dimensional
from gazegraph.trackers.description import StreamDescription, folded
from gazegraph.trackers.library import built_in, load_profile
from gazegraph.trackers.profile import EYES, Column, EyeColumns, FixationColumns, Profile

EVENT_STREAM = "gazegraph-events"
UNSAID = (
    "does not say what its x and y mean. Give --coordinates pixels, normalized for 0 to 1, or "
    "percent for 0 to 100. All count from the top left."
)

_ANOTHER = "choose another stream (gazegraph streams)"
_SCENE_NAMES = re.compile(
    r"neon[ _]gaze|iviewng|^pupil_capture(_fixations)?$|^pupil_labs_gaze", re.I
)
_SCENE_LABELS = re.compile("sceneframenumber|eyeballcenterx|gazepoint3dx")
_SCENE_SYSTEMS = {"world", "world-space", "camera-space", "scene"}


class Refusal(GazegraphError):
    """A stream can't be read as gaze on a screen."""

    def __init__(self, stream: StreamDescription, reason: str) -> None:
        super().__init__(f'stream "{stream.name}" {reason}')
        self.reason = reason


class UnknownCoordinates(Refusal):
    """A stream could be read, if the user said what its x and y mean."""


def check_options(options: StreamOptions) -> None:
    """Raise for what is wrong whichever stream it is."""
    if options.eye not in EYES:
        raise GazegraphError(f'the eye is "{options.eye}". Choose both, left or right.')
    if options.coordinates is not None:
        coordinates_name(options.coordinates)
    if options.profile is not None:
        load_profile(options.profile)


def _off_screen(stream: StreamDescription) -> str | None:
    """Return why the stream's positions are not on a screen, whatever its channels' types say."""
    positions = [
        channel
        for channel in stream.channels
        if folded(channel.type) == "screenx" or folded(channel.label) in ("x", "normposx")
    ]
    systems = {channel.coordinate_system for channel in positions}
    if "pupillometry" in stream.name.lower() or systems & {"eye", "eye0", "eye1"}:
        return f"gives the pupil's place in an eye camera, not gaze on the screen: {_ANOTHER}."
    if is_three_dimensional(stream):
        return f"gives 3-D gaze, not a point on a screen. Project it there first, or {_ANOTHER}."
    if (
        _SCENE_NAMES.search(stream.name)
        or (systems and systems <= _SCENE_SYSTEMS)
        or stream.index("norm_pos_x") is not None
        or any(_SCENE_LABELS.match(folded(channel.label)) for channel in stream.channels)
    ):
        return (
            "gives gaze in its scene camera, not on the screen. Map it to a screen surface first, "
            f"or {_ANOTHER}."
        )
    return None


def _index(column: str | int, profile: Profile, stream: StreamDescription) -> int | None:
    if isinstance(column, int):
        return column if column < stream.channel_count else None
    layout = profile.layout
    if layout and not stream.is_labelled and layout.channel_count == stream.channel_count:
        return layout.index(column)
    return stream.index(column)


def bound(profile: Profile, stream: StreamDescription) -> Profile:
    """Return the profile with each channel given by its place in this stream."""

    def place(column: Column) -> int | None:
        if column is None:
            return None
        if (index := _index(column, profile, stream)) is None:
            raise Refusal(
                stream,
                f'has no channel {column!r}, which the profile "{profile.name}" needs. '
                "Give another --profile, or none.",
            )
        return index

    gaze = {eye: EyeColumns(*map(place, columns)) for eye, columns in profile.gaze.items()}
    return replace(profile, gaze=gaze, fixations=FixationColumns(*map(place, profile.fixations)))


def recognises(profile: Profile, stream: StreamDescription) -> bool:
    """Tell whether the stream has all of the profile's channels and meets its `[match]`."""
    match = profile.match
    columns = [*profile.columns(), *match.get("labels", ())]
    if any(isinstance(column, str) for column in columns) and not stream.is_labelled:
        return False
    places = [_index(column, profile, stream) for column in columns]
    if None in places:
        return False
    x = stream.channels[places[0] or 0]
    return (
        match.get("name", "").casefold() in stream.name.casefold()
        and match.get("channel_count", stream.channel_count) == stream.channel_count
        and folded(match.get("x_type", x.type)) == folded(x.type)
        and folded(match.get("x_unit", x.unit)) == folded(x.unit)
    )


def looks_like_gaze(stream: StreamDescription) -> bool:
    words = [stream.name, stream.type, *(c.type + c.label for c in stream.channels)]
    return bool(re.search("gaze(?!graph)|eye|fixation|screenx", " ".join(words), re.I))


def _given(stream: StreamDescription, options: StreamOptions, profile: Profile) -> Profile:
    aimed = stream.is_called(options.stream) or bool(profile.match and recognises(profile, stream))
    if not aimed and (reason := _off_screen(stream)):
        raise Refusal(stream, reason)
    placed = bound(profile, stream)
    by_label = any(isinstance(column, str) for column in profile.columns())
    if aimed or (by_label and not profile.match and stream.is_labelled):
        return placed
    if not looks_like_gaze(stream) or (profile.match and profile.name not in built_in()):
        raise Refusal(
            stream,
            f'is not one that the profile "{profile.name}" recognises. If it should be read so, '
            "name it with --stream.",
        )
    return placed


def _inferred(stream: StreamDescription, options: StreamOptions) -> Profile:
    if not (looks_like_gaze(stream) or stream.is_called(options.stream) or not stream.type):
        raise Refusal(stream, f'is of type "{stream.type}", not gaze.')
    if reason := _off_screen(stream):
        raise Refusal(stream, reason)
    profile = infer_profile(stream)
    if profile is None:
        kind = "channels" if stream.is_labelled else "unlabelled channels"
        raise Refusal(
            stream,
            f"has {stream.channel_count} {kind}, and none is known to be x or y on a screen. "
            "3-D gaze, as from a headset, cannot be read. For gaze on a screen, name its channels "
            "in a tracker profile (--profile FILE.toml).",
        )
    if profile.gaze and stream.type.lower().startswith("fix") and not stream.rate_hz:
        raise Refusal(
            stream,
            'sends fixations, but not one x, y and duration for each. Label a channel "duration", '
            "or name the channels in a tracker profile (--profile FILE.toml).",
        )
    # A unit says nothing of the origin, so the user may add that.
    given = coordinates_name(options.coordinates) if options.coordinates else ""
    return replace(profile, coordinates=given) if given.startswith(profile.coordinates) else profile


def _for_eye(profile: Profile, stream: StreamDescription, eye: str) -> Profile:
    if eye == "both" or (not profile.gaze and profile.fixations.eye is not None):
        return profile
    if eye not in profile.gaze:
        raise Refusal(stream, f"does not give the {eye} eye on its own. Leave out --eye.")
    return replace(profile, gaze={eye: profile.gaze[eye]})


def profile_for(stream: StreamDescription, options: StreamOptions) -> Profile:
    """Return how to read this stream, with channels by their places, or raise a `Refusal`."""
    check_options(options)
    if stream.name == EVENT_STREAM:
        raise Refusal(stream, "holds gazegraph's own events, not gaze.")
    if stream.is_text:
        raise Refusal(stream, "holds text, not gaze.")
    if options.profile is not None:
        profile = _given(stream, options, load_profile(options.profile))
    elif known := next((p for p in built_in().values() if p.match and recognises(p, stream)), None):
        profile = bound(known, stream)
    else:
        profile = _inferred(stream, options)
    if not profile.coordinates:
        if options.coordinates is None:
            raise UnknownCoordinates(stream, UNSAID)
        profile = replace(profile, coordinates=coordinates_name(options.coordinates))
    if options.fixations == "tracker" and not profile.shape:
        raise Refusal(stream, "sends no fixations of its own. Leave out --fixations tracker.")
    if options.fixations == "detect" and profile.gaze:
        profile = replace(profile, shape="")
    return _for_eye(profile, stream, options.eye)
