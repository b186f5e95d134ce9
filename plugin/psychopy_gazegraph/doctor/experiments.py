"""What the Builder experiments in a folder will ask of the computer."""

from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from gazegraph.errors import GazegraphError

_TRACKER_FIELDS = ("stream", "profile", "coordinates", "eye")
_OURS = ("GazeGraphComponent", "GazeCheckRoutine")


class Experiment(NamedTuple):
    path: Path
    monitor: str
    screen_number: int
    tracker: dict[str, str]
    """The fields of `StreamOptions` that it sets."""
    has_gaze_check: bool


def _fields(element: ElementTree.Element) -> dict[str, str]:
    return {own.get("name", ""): own.get("val", "").strip() for own in element.findall("Param")}


def read_experiment(path: Path) -> Experiment | None:
    """Return None for one that records no gaze. PsychoPy's own reader would need PsychoPy."""
    try:
        root = ElementTree.parse(path).getroot()
    except (OSError, ElementTree.ParseError) as error:
        raise GazegraphError(
            f'"{path}" cannot be read ({error}). Open it in Builder, and save it again.'
        ) from None
    in_flow = {entry.get("name") for entry in root.findall("Flow/*")}
    routines = [own for own in root.findall("Routines/*") if own.get("name") in in_flow]
    parts = [
        (part.tag, fields)
        for routine in routines
        for part in routine.iter()
        if part.tag in _OURS and (fields := _fields(part)).get("disabled") != "True"
    ]
    if not parts:
        return None
    settings = {k: v for own in root.findall("Settings") for k, v in _fields(own).items()}
    tracker = {
        name: value
        for _, fields in parts
        for name in _TRACKER_FIELDS
        if (value := fields.get(name, "")) not in ("", "both") and not value.startswith("$")
    }
    number = settings.get("Screen", "")
    return Experiment(
        path,
        settings.get("Monitor", ""),
        int(number) if number.isdecimal() else 1,
        tracker,
        any(tag == "GazeCheckRoutine" for tag, _ in parts),
    )
