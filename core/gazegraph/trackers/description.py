"""What an LSL stream says about itself, live or in an XDF file."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree import ElementTree

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen


def folded(text: str) -> str:
    """Drop what senders spell differently: letter case, spaces and punctuation.

    >>> folded("Gaze_X (px)")
    'gazexpx'
    """
    return re.sub(r"[\W_]+", "", text).lower()


class Channel(NamedTuple):
    """One channel's metadata, by XDF's gaze convention. What is not stated is empty."""

    label: str = ""
    eye: str = ""
    type: str = ""
    unit: str = ""
    coordinate_system: str = ""


@dataclass(frozen=True)
class StreamDescription:
    name: str
    type: str = ""
    source_id: str = ""
    hostname: str = ""
    channel_format: str = "float32"
    rate_hz: float = 0.0
    """The nominal rate, which is often wrong. 0 is irregular."""
    channels: tuple[Channel, ...] = ()
    """One for each channel, whether the sender described it or not."""
    screen: Screen = field(default_factory=Screen)
    """What `desc/screen` states, as gazegraph's own streams do."""
    uid: str = ""
    """Differs for every outlet, even one that was restarted."""

    @classmethod
    def from_xml(cls, xml: str | bytes) -> "StreamDescription":
        try:
            info = ElementTree.fromstring(xml)
            count = int(_text(info, "channel_count"))
            rate_hz = float(_text(info, "nominal_srate") or 0)
        except (ElementTree.ParseError, ValueError) as error:
            raise GazegraphError(
                f"a stream's description is damaged ({error}). Check the program that sent it."
            ) from error
        channels = [_channel(node) for node in info.iterfind("desc/channels/*")][:count]
        return cls(
            name=_text(info, "name"),
            type=_text(info, "type"),
            source_id=_text(info, "source_id"),
            hostname=_text(info, "hostname"),
            channel_format=_text(info, "channel_format"),
            rate_hz=rate_hz,
            channels=(*channels, *[Channel()] * (count - len(channels))),
            screen=_screen(info),
            uid=_text(info, "uid"),
        )

    @property
    def channel_count(self) -> int:
        return len(self.channels)

    @property
    def is_text(self) -> bool:
        return self.channel_format == "string"

    @property
    def is_labelled(self) -> bool:
        return any(channel.label for channel in self.channels)

    @property
    def title(self) -> str:
        """The stream as messages name it, with what tells it from another of its name."""
        source = f"source id {self.source_id}" if self.source_id else "no source id"
        return f'"{self.name}" ({source}{self.hostname and ", on " + self.hostname})'

    def is_called(self, name: str | None) -> bool:
        """Tell whether a user means this stream by `name`."""
        return bool(name) and str(name).strip().casefold() in (
            self.name.casefold(),
            self.source_id.casefold(),
        )

    def index(self, label: str) -> int | None:
        labels = [folded(channel.label) for channel in self.channels]
        return labels.index(folded(label)) if folded(label) in labels else None


def _text(node: ElementTree.Element, path: str) -> str:
    return (node.findtext(path) or "").strip()


def _channel(node: ElementTree.Element) -> Channel:
    return Channel(
        label=_text(node, "label") or _text(node, "name"),
        eye=_text(node, "eye").lower(),
        type=_text(node, "type") or _text(node, "metatype"),
        unit=_text(node, "unit") or _text(node, "units"),
        coordinate_system=_text(node, "coordinate_system").lower(),
    )


def _screen(info: ElementTree.Element) -> Screen:
    width, height, degree = (
        _text(info, f"desc/screen/{name}") for name in ("width_px", "height_px", "px_per_degree")
    )
    try:
        size_px = (round(float(width)), round(float(height))) if width and height else None
        return Screen(size_px, float(degree) if degree else None)
    except (ValueError, OverflowError, GazegraphError):
        return Screen()  # asked of the user where it is needed
