"""Reading a stream that no profile knows, from what its channels say about themselves."""

import re

from gazegraph.trackers.description import Channel, StreamDescription, folded
from gazegraph.trackers.profile import EYES, EyeColumns, FixationColumns, Profile

_UNITS = {
    **dict.fromkeys(("pixels", "pixel", "px", "pix", "screenpixels"), "pixels"),
    **dict.fromkeys(("normalized", "normalised", "norm", "fraction", "01"), "normalized"),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), "s"),
    **dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), "ms"),
    **dict.fromkeys(("us", "µs", "μs", "microsecond", "microseconds"), "us"),
}
_LABEL = re.compile(
    "(?P<first>left|right|l(?=[xy]$)|r(?=[xy]$))?"
    "(?:eye|gaze|screen|fixation|fix|point|position|pos|por|norm|is)*"
    "(?P<role>x|y|z|pupil(?:diameter|size|area)?|diameter|confidence|conf|validity|valid"
    "|duration|dur|id)"
    f"(?:pos|position)?(?P<last>left|right|both)?(?:eye)?(?P<unit>{'|'.join(_UNITS)})?"
)
_ROLES = {
    "screenx": "x",
    "screeny": "y",
    **dict.fromkeys(("diameter", "diameterx", "pupildiameter", "pupilsize", "pupilarea"), "pupil"),
    **dict.fromkeys(("confidence", "conf", "validflag", "validity"), "valid"),
    "dur": "duration",
}
_NOT_ON_A_SCREEN = re.compile("(direction|intersection|head|pupil|reflex)[xyz]")


def _meaning(channel: Channel) -> tuple[str, str, str]:
    """Return a channel's role, eye and unit, each empty where it doesn't say."""
    match = _LABEL.fullmatch(folded(channel.label))
    parts = match.groupdict("") if match else dict.fromkeys(_LABEL.groupindex, "")
    kind = folded(channel.type)
    role = _ROLES.get(kind) or _ROLES.get(parts["role"], parts["role"])
    if role in "xy" and _NOT_ON_A_SCREEN.fullmatch(kind):
        role = ""
    words = re.findall("left|right", channel.label.lower())
    eye = channel.eye or parts["first"] or parts["last"] or (words[0] if words else "both")
    eye = {"l": "left", "r": "right"}.get(eye, eye)
    return (
        role,
        eye if eye in EYES else "both",
        _UNITS.get(folded(channel.unit) or parts["unit"], ""),
    )


def is_three_dimensional(stream: StreamDescription) -> bool:
    """Tell whether gaze is given in space, with nothing that places it on a screen."""
    kinds = {folded(channel.type) for channel in stream.channels}
    labels = " ".join(folded(channel.label) for channel in stream.channels)
    if "screenx" in kinds:
        return False
    roles = {_meaning(channel)[0] for channel in stream.channels}
    in_space = "directionz" in kinds or re.search(r"(dir|direction|vector|forward)z", labels)
    return "z" in roles or ("x" not in roles and bool(in_space))


def _bare(stream: StreamDescription) -> Profile | None:
    if any(_meaning(channel)[0] for channel in stream.channels):
        return None
    if stream.channel_count == 2 and not stream.is_labelled:
        return Profile("bare", gaze={"both": EyeColumns(0, 1)})
    if stream.channel_count == 3 and not stream.is_labelled and "fix" in stream.type.lower():
        return Profile("bare", shape="whole", fixations=FixationColumns(0, 1, 2))
    return None


def _rank(channel: Channel) -> tuple[bool, bool]:
    """Order rival channels: a stated type goes before a label, and gaze before a fixation."""
    return not folded(channel.type).startswith("screen"), "fix" in channel.label.lower()


def _sends_fixations(stream: StreamDescription, x: Channel) -> bool:
    """Tell a row for each fixation from samples that also say how long one has lasted."""
    if "fix" in f"{stream.type} {x.label}".lower():
        return True
    return "gaze" not in x.label.lower() and (not stream.rate_hz or stream.channel_count == 3)


def infer_profile(stream: StreamDescription) -> Profile | None:
    """Return a profile from XDF's gaze convention or from plain labels, if they show x and y."""
    found: dict[str, dict[str, int]] = {eye: {} for eye in EYES}
    meanings = [_meaning(channel) for channel in stream.channels]
    places = [at for at, meaning in enumerate(meanings) if meaning[0] in ("x", "y")]
    best = min((_rank(stream.channels[at]) for at in places), default=None)
    for at, (role, eye, _) in enumerate(meanings):
        if at not in places or _rank(stream.channels[at]) == best:
            found[eye].setdefault(role, at)
    eyes = {eye: roles for eye, roles in found.items() if "x" in roles and "y" in roles}
    if not eyes:
        return _bare(stream)
    units = {meanings[roles[axis]][2] for roles in eyes.values() for axis in "xy"}
    coordinates = units.pop() if units in ({"pixels"}, {"normalized"}) else ""
    shared = found["both"]
    roles = shared | next(iter(eyes.values()))
    if (
        "duration" in roles
        and len(eyes) == 1
        and _sends_fixations(stream, stream.channels[roles["x"]])
    ):
        unit = meanings[roles["duration"]][2]
        return Profile(
            "labelled",
            coordinates,
            shape="repeated" if "id" in roles else "whole",
            fixations=FixationColumns(*map(roles.get, FixationColumns._fields[:-1])),
            duration_unit=unit if unit in ("s", "ms", "us") else "",
        )
    pupils = next((roles for roles in found.values() if "pupil" in roles), {})
    gaze = {
        eye: EyeColumns(
            roles["x"],
            roles["y"],
            roles.get("pupil", (pupils if eye == "both" else shared).get("pupil")),
            roles.get("valid", shared.get("valid")),
        )
        for eye, roles in eyes.items()
    }
    return Profile("labelled", coordinates, gaze)
