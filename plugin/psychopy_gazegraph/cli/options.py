"""Options that several commands share, each declared once."""

import functools
import inspect
import math
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen, Size
from gazegraph.io.options import ReadOptions
from gazegraph.settings import Binning, FixationSource, StreamOptions

Inputs = Annotated[
    list[Path], Argument(metavar="INPUT", help="Recordings, tables, folders or patterns.")
]
Conditions = Annotated[
    Path | None, Option(help="A table to join by observer, trial or image.", metavar="FILE")
]
Jobs = Annotated[int, Option(help="How many processes to use; -1 for one on each core.")]


def with_options(**groups: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Replace each named parameter by the parameters of the function that builds its value."""

    def parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
        # Python 3.10's get_type_hints would hide an Option whose default is None in an Optional.
        return {
            name: parameter.replace(kind=parameter.KEYWORD_ONLY)
            for name, parameter in inspect.signature(function).parameters.items()
        }

    def decorate(function: Callable[..., Any]) -> Any:
        own = {name: p for name, p in parameters(function).items() if name not in groups}
        added = {name: parameters(group) for name, group in groups.items()}
        merged = functools.reduce(lambda a, b: a | b, added.values(), own)

        @functools.wraps(function)
        def command(**given: Any) -> Any:
            built = {name: groups[name](**{p: given[p] for p in added[name]}) for name in groups}
            return function(**{name: given[name] for name in own}, **built)

        vars(command)["__signature__"] = inspect.Signature(list(merged.values()))
        command.__annotations__ = {name: p.annotation for name, p in merged.items()}
        return command

    return decorate


def _option(panel: str, text: str, metavar: str | None = None) -> Any:
    return Option(help=text, metavar=metavar, rich_help_panel=panel)


_geometry = functools.partial(_option, "Geometry, where the input does not hold it")
_reading = functools.partial(_option, "Reading the input")
_binning = functools.partial(_option, "Fixations and ROIs")


def parse_size(option: str, text: str) -> tuple[float, float]:
    """Read a size such as 1920x1080."""
    try:
        width, height = map(float, text.lower().replace("×", "x").replace(",", ".").split("x"))
    except ValueError:
        width = height = math.nan
    if not math.isfinite(width + height):
        raise GazegraphError(f'{option} is "{text}". Give width x height, as in 80x60.')
    return width, height


def parse_pixels(option: str, text: str | None) -> Size | None:
    if text is None:
        return None
    width, height = parse_size(option, text)
    return round(width), round(height)


def screen_options(
    screen_px: Annotated[str | None, _geometry("The screen in pixels.", "WxH")] = None,
    screen_cm: Annotated[str | None, _geometry("The screen's picture in cm.", "WxH")] = None,
    distance_cm: Annotated[float | None, _geometry("From the eye to the screen.")] = None,
    px_per_degree: Annotated[
        float | None, _geometry("In place of --screen-cm and --distance-cm.")
    ] = None,
) -> Screen:
    size_cm = None if screen_cm is None else parse_size("--screen-cm", screen_cm)
    return Screen.described(
        parse_pixels("--screen-px", screen_px), size_cm, distance_cm, px_per_degree
    )


def tracker_options(
    stream: Annotated[str | None, _reading("The gaze stream's name or source id.", "NAME")] = None,
    profile: Annotated[
        str | None, _reading("A tracker profile's name or TOML file.", "NAME|FILE")
    ] = None,
    coordinates: Annotated[
        str | None,
        _reading("What x and y mean, if the input does not say: pixels, normalized, ..."),
    ] = None,
    eye: Annotated[str | None, _reading("Which eye. Default: both.", "both|left|right")] = None,
    fixations: Annotated[
        FixationSource | None, _reading("Detect fixations (the default), or take the tracker's.")
    ] = None,
) -> StreamOptions:
    return StreamOptions(
        stream=stream,
        profile=profile,
        coordinates=coordinates,
        eye=eye or "both",
        fixations=fixations or "detect",
    )


@with_options(tracker=tracker_options)
def stream_options(
    tracker: StreamOptions,
    markers: Annotated[
        str | None, _reading("The marker stream's source id or name.", "NAME")
    ] = None,
    trial_start: Annotated[
        str | None,
        _reading("The text marker that starts a trial; a (group) is the image.", "REGEX"),
    ] = None,
    trial_end: Annotated[str | None, _reading("The text marker that ends one.", "REGEX")] = None,
    placement: Annotated[
        str | None, _reading("Where images lay: center, fit, fill or left,top,width,height.")
    ] = None,
) -> StreamOptions:
    return replace(
        tracker, markers=markers, trial_start=trial_start, trial_end=trial_end, placement=placement
    )


@with_options(stream=stream_options, screen=screen_options)
def read_options(
    stream: StreamOptions,
    screen: Screen,
    images: Annotated[Path | None, Option(help="The folder of images.", metavar="DIR")] = None,
    columns: Annotated[
        str | None, _reading("A table's columns, as in time_ms=Time,x=GazeX,y=GazeY.")
    ] = None,
    observer: Annotated[
        str | None, _reading("The observer, where the file names none.", "ID")
    ] = None,
    rois: Annotated[Path | None, _reading("A table of ROIs that you define.", "FILE")] = None,
    eye: str | None = None,
    fixations: FixationSource | None = None,
) -> ReadOptions:
    from gazegraph.images import ImageFolder

    pairs = [pair.partition("=") for pair in columns.split(",")] if columns else []
    if not all(ours.strip() and theirs.strip() for ours, _, theirs in pairs):
        raise GazegraphError(f'--columns is "{columns}". Give pairs, as in time_ms=Time,x=GazeX.')
    return ReadOptions(
        **asdict(stream),
        screen=screen,
        images=None if images is None else ImageFolder(images),
        columns={ours.strip(): theirs.strip() for ours, _, theirs in pairs},
        observer=observer,
        rois=rois,
        stated=("eye",) * bool(eye) + ("fixations",) * bool(fixations),
    )


def setting_changes(
    radius_deg: Annotated[float | None, _binning("How far an ROI reaches, in degrees.")] = None,
    binning: Annotated[Binning | None, _binning("katti is the paper's plain rule.")] = None,
    min_fixation_s: Annotated[float | None, _binning("The shortest fixation.")] = None,
    max_blink_s: Annotated[float | None, _binning("The longest blink.")] = None,
) -> dict[str, Any]:
    """Return the `Settings` fields that were given. The rest are the recording's, or defaults."""
    return {name: value for name, value in locals().items() if value is not None}
