"""A tracker profile: which channels hold gaze, in what coordinates, and what marks it as lost."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import tomli

from gazegraph.coordinates import coordinates_name
from gazegraph.errors import GazegraphError
from gazegraph.trackers.description import Channel, StreamDescription
from gazegraph.trackers.lost import FARTHEST

Column = str | int | None
"""A channel's label, or its place counted from 0."""
EYES = ("left", "right", "both")
SHAPES = ("whole", "repeated", "state", "events")
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6}


class EyeColumns(NamedTuple):
    x: Column = None
    y: Column = None
    pupil: Column = None
    valid: Column = None
    """A flag or a confidence."""
    fixated: Column = None
    elapsed: Column = None
    """How long this eye's fixation has lasted."""


class FixationColumns(NamedTuple):
    x: Column = None
    y: Column = None
    duration: Column = None
    id: Column = None
    valid: Column = None
    eye: Column = None
    """Below 0 for the left eye, above 0 for the right."""


@dataclass(frozen=True)
class Profile:
    name: str
    coordinates: str = ""
    """Empty where the user must say."""
    gaze: dict[str, EyeColumns] = field(default_factory=dict)
    shape: str = ""
    """How the tracker's own fixations are sent, if they are."""
    fixations: FixationColumns = field(default_factory=FixationColumns)
    duration_unit: str = ""
    min_valid: float = 0.5
    max_valid: float = math.inf
    lost: tuple[float, ...] = ()
    """Gaze is lost where x and y both have one of these values."""
    lost_beyond: float = FARTHEST
    pupil_scale: float = 1.0
    match: dict[str, Any] = field(default_factory=dict)
    layout: StreamDescription | None = None
    """The stream as the tracker sends it. This and the next two are for the simulator."""
    sends_lost: float = math.nan
    extras: dict[str, str] = field(default_factory=dict)
    """What the channels that are not read hold, by label."""

    def columns(self) -> Iterator[str | int]:
        for group in (*self.gaze.values(), self.fixations):
            yield from (column for column in group if column is not None)


_COLUMN, _NUMBER = (str, int), (int, float)
_SCHEMA: dict[str, Any] = {
    "name": str,
    "coordinates": str,
    "min_valid": _NUMBER,
    "max_valid": _NUMBER,
    "lost": [_NUMBER],
    "lost_beyond": _NUMBER,
    "pupil_scale": _NUMBER,
    "match": {"name": str, "channel_count": int, "labels": [str], "x_type": str, "x_unit": str},
    "gaze": dict.fromkeys(EYES, dict.fromkeys(EyeColumns._fields, _COLUMN)),
    "fixations": dict.fromkeys(FixationColumns._fields, _COLUMN) | {"shape": str, "unit": str},
    "stream": {
        "name": str,
        "type": str,
        "format": str,
        "rate_hz": _NUMBER,
        "channels": [[str]],
        "lost": _NUMBER,
        "extras": [[str]],
    },
}


def _check(value: Any, schema: Any, key: str) -> None:
    kind: Any = type(schema) if isinstance(schema, dict | list) else schema
    if not isinstance(value, kind) or isinstance(value, bool):
        raise ValueError(f"{key} cannot be {value!r}")
    if isinstance(schema, list):
        for item in value:
            _check(item, schema[0], key)
    elif isinstance(schema, dict):
        for name, item in value.items():
            if name not in schema:
                raise ValueError(f'"{name}" is not one of {", ".join(schema)}')
            _check(item, schema[name], f"{key}.{name}".lstrip("."))


def _check_complete(profile: Profile) -> None:
    fixations, shape = profile.fixations, profile.shape
    if not profile.gaze and not shape:
        raise ValueError("it has no [gaze.both], [gaze.left], [gaze.right] or [fixations]")
    for eye, columns in profile.gaze.items():
        if None in columns[:2]:
            raise ValueError(f"[gaze.{eye}] needs x and y")
    if any(isinstance(column, int) and column < 0 for column in profile.columns()):
        raise ValueError("channels are counted from 0")
    if profile.duration_unit not in ("", *SECONDS):
        raise ValueError(f"fixations.unit must be one of {', '.join(SECONDS)}")
    if shape not in ("", *SHAPES):
        raise ValueError(f"fixations.shape must be one of {', '.join(SHAPES)}")
    if shape == "state" and fixations.x is not None and fixations.id is fixations.valid is None:
        raise ValueError('[fixations] of shape "state" needs id or valid')
    flagged = any(columns.fixated is not None for columns in profile.gaze.values())
    needs = {"": "", "state": "" if flagged else "x y", "repeated": "x y duration id"}
    for name in needs.get(shape, "x y duration").split():
        if getattr(fixations, name) is None:
            raise ValueError(f'[fixations] of shape "{shape}" needs {name}')


def _layout(stream: dict[str, Any], name: str) -> StreamDescription:
    return StreamDescription(
        name=stream.get("name", name),
        type=stream.get("type", "Gaze"),
        channel_format=stream.get("format", "double64"),
        rate_hz=stream.get("rate_hz", 0),
        channels=tuple(Channel(*row[: len(Channel._fields)]) for row in stream.get("channels", ())),
    )


def parse_profile(text: str, name: str) -> Profile:
    """Read a profile from TOML. `name` stands in where it states none."""
    try:
        table = tomli.loads(text)
        _check(table, _SCHEMA, "")
        fixations = table.pop("fixations", {})
        stream = table.pop("stream", {})
        name, coordinates = table.pop("name", name), table.pop("coordinates", "")
        if "max_valid" in table:  # a code in which 0 is best
            table.setdefault("min_valid", 0)
        profile = Profile(
            name=name,
            coordinates=coordinates and coordinates_name(coordinates),
            gaze={eye: EyeColumns(**columns) for eye, columns in table.pop("gaze", {}).items()},
            shape=fixations.pop("shape", "whole") if fixations else "",
            duration_unit=fixations.pop("unit", ""),
            fixations=FixationColumns(**fixations),
            lost=tuple(table.pop("lost", ())),
            layout=_layout(stream, name) if stream else None,
            sends_lost=stream.get("lost", math.nan),
            extras=dict(stream.get("extras", ())),
            **table,
        )
        _check_complete(profile)
    except ValueError as error:
        raise GazegraphError(
            f'the tracker profile "{name}" cannot be used: {error}. Mend it as the manual\'s page '
            "on trackers shows."
        ) from error
    return profile
