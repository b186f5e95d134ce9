"""Eye tracking in the Brain Imaging Data Structure (BIDS 1.11)."""

import math
import re
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.coordinates import Axes, axes
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.inputs import Fixation, Input, Samples, Timed
from gazegraph.io import eyes
from gazegraph.io.bids.events import our_events, their_trials
from gazegraph.io.bids.sidecars import applying, metadata
from gazegraph.io.messages import within
from gazegraph.io.options import ReadOptions
from gazegraph.io.recording import Recording
from gazegraph.io.tabular.rows import fixations_of
from gazegraph.io.tabular.table import PER_SECOND, Table
from gazegraph.io.timeline import (
    JITTER_S,
    ImageRecording,
    after_s,
    interval_s,
    on_axes,
    spread_ties,
)
from gazegraph.io.xdf.journal import built
from gazegraph.settings import Settings

_ORIGINS = {
    ("left", "top"): "pixels",
    ("bottom", "left"): "pixels-bottom-left",
    ("center", "center"): "pixels-center",
}
_PIXELS = ("pixel", "pixels", "px", "pix")


def read(path: Path, options: ReadOptions) -> Recording:
    try:
        return _read(path, options)
    except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
        raise GazegraphError(
            f'the metadata of "{path}" is missing or malformed ({error!r}). Keep the dataset\'s '
            "JSON files with it, and check it with the BIDS validator."
        ) from error


def _read(path: Path, options: ReadOptions) -> Recording:
    sidecar = metadata(path, "physio")
    if "x_coordinate" not in sidecar["Columns"]:
        raise GazegraphError(f'"{path}" holds no gaze. Give a file with recording-eye in its name.')
    ours = sidecar.get("Gazegraph", {})
    screen, mapping = _geometry(path, sidecar, options)
    files = sorted(path.parent.glob(re.sub(r"recording-eye\d", "recording-eye?", path.name)))
    samples = _samples(files or [path], options.eye, mapping)
    settings = built(Settings, ours["Settings"]) if ours.get("Settings") else None
    tracked = "tracker" in (options.fixations, settings and settings.fixations)
    fixations = _fixations(files, options.eye, mapping) if tracked else []
    events = next(iter(applying(path, "events.tsv")[::-1]), None)
    table = Table.open(events, lambda keys: "onset" in keys) if events else None
    markers: list[Timed] = []
    checks: list[Input] = []
    if table is not None and ours and not options.trial_start:
        trials, markers, checks = our_events(table)
    else:
        trials = their_trials(table, float(samples.time_s[0] - sidecar["StartTime"]), options)
        trials = [within(t, float(samples.time_s[0]), after_s(samples.time_s)) for t in trials]
    inputs = checks + on_axes(trials, markers, samples, fixations, ours.get("Resumed", ()))
    subject = re.match(r"sub-([^_]+)", path.name)
    observer = ours.get("Observer") or (subject[1] if subject else "")
    kind = ImageRecording if ours.get("InImagePixels") else Recording
    return kind(str(path), inputs, screen, observer, settings)


def _geometry(path: Path, sidecar: dict[str, Any], options: ReadOptions) -> tuple[Screen, Axes]:
    system = sidecar.get("SampleCoordinateSystem", "gaze-on-screen")
    if system != "gaze-on-screen" and "Gazegraph" not in sidecar and not options.coordinates:
        raise GazegraphError(
            f'"{path}" gives {system} positions, not gaze on a screen. If they are on the screen '
            "after all, say how with --coordinates."
        )
    shown = metadata(path, "events").get("StimulusPresentation", {})
    pixels, metres, distance_m = (
        shown.get(f"Screen{n}") for n in ("Resolution", "Size", "Distance")
    )
    size_px = (int(pixels[0]), int(pixels[1])) if isinstance(pixels, list) else None
    screen = Screen(size_px, sidecar.get("Gazegraph", {}).get("PixelsPerDegree"))
    if size_px and isinstance(metres, list) and isinstance(distance_m, int | float | list):
        away_m = math.hypot(*np.ravel(distance_m))
        screen = screen.filled_from(Screen.measured(size_px, 100 * metres[0], 100 * away_m))
    units = sidecar.get("x_coordinate", {}).get("Units", "")
    origin = tuple(sorted(shown.get("ScreenOrigin", ())))
    said = _ORIGINS.get(origin) if units.lower() in _PIXELS else None
    if not (coordinates := said or options.coordinates):
        raise GazegraphError(
            f'"{path}" gives gaze in {units or "unnamed units"} from '
            f"{' '.join(origin) or 'an unnamed origin'}. Say what that means with --coordinates."
        )
    return screen, axes(coordinates, options.screen.filled_from(screen))


def _ticks_per_second(path: Path, sidecar: dict[str, Any], ticks: Floats | None = None) -> float:
    """Return the timestamps' unit as stated or, failing that, as the sampling rate shows it."""
    unit = sidecar.get("timestamp", {}).get("Units", "").replace("µ", "u").replace("μ", "u")
    if unit in PER_SECOND:
        return PER_SECOND[unit]
    if ticks is None:
        ticks = Table.headless(path, sidecar["Columns"]).numbers("timestamp", required=True)
    seen = interval_s(ticks) * sidecar["SamplingFrequency"]
    for per_second in PER_SECOND.values():
        if 0.4 < seen / per_second < 2.5:
            return per_second
    raise GazegraphError(f'the timestamps of "{path}" have no unit. Give their Units in its JSON.')


def _samples(files: list[Path], eye: str, mapping: Axes) -> Samples:
    times_s, found = {}, {}
    for path in files:
        sidecar = metadata(path, "physio")
        table = Table.headless(path, sidecar["Columns"])
        if not len(table):
            raise GazegraphError(f'"{path}" is empty. Copy or export it again.')
        if "timestamp" in table:
            ticks = table.numbers("timestamp", required=True)
            time_s = ticks / _ticks_per_second(path, sidecar, ticks)
            back = np.diff(time_s, prepend=math.nan) < -JITTER_S
            table.refuse_any(back, "timestamp", "which is earlier than the row before. Mend it.")
        else:
            time_s = np.arange(len(table)) / float(sidecar["SamplingFrequency"])
        x, y = table.numbers("x_coordinate"), table.numbers("y_coordinate")
        pupil = table.numbers("pupil_size") if "pupil_size" in table else x * np.nan
        side = _side(sidecar)
        times_s[side], found[side] = spread_ties(time_s), np.column_stack([x, y, pupil])
    time_s = next(iter(times_s.values()))
    if not all(np.array_equal(time_s, other) for other in times_s.values()):
        time_s = reduce(np.union1d, times_s.values())
        for side, values in found.items():
            found[side] = np.full((len(time_s), 3), np.nan)
            found[side][np.searchsorted(time_s, times_s[side])] = values
    return eyes.gaze(time_s, found, eye, mapping)


def _side(sidecar: dict[str, Any]) -> str:
    side = str(sidecar.get("RecordedEye", "")).lower()
    return side if side in ("left", "right") else "both"


def _fixations(files: list[Path], eye: str, mapping: Axes) -> list[Fixation]:
    found = {}
    for path in files:
        events = path.with_name(path.name.replace("_physio.", "_physioevents."))
        if not events.exists():
            continue
        sidecar = metadata(path, "physio")
        table = Table.headless(events, metadata(events, "physioevents")["Columns"])
        table = table.where(table.among(table.first("trial_type"), "fixation"))
        onset_s = table.numbers("onset", required=True) / _ticks_per_second(path, sidecar)
        offset_s = onset_s + table.numbers("duration", required=True)
        if "x_coordinate" in table:
            x, y = mapping.to_pixels(table.numbers("x_coordinate"), table.numbers("y_coordinate"))
            pupil = table.numbers("pupil_size") if "pupil_size" in table else None
        else:
            x, y, pupil = _means(_samples([path], "both", mapping), onset_s, offset_s)
        own = fixations_of(onset_s, offset_s, x, y, pupil)
        found[_side(sidecar)] = [seen for seen in own if math.isfinite(seen.x + seen.y)]
    return eyes.fixations(found, eye)


def _means(samples: Samples, onset_s: Floats, offset_s: Floats) -> list[Floats]:
    """Return the mean x, y and pupil of the samples in each of these times."""
    start, stop = np.searchsorted(samples.time_s, [onset_s, offset_s])
    means = []
    for values in (
        samples.x,
        samples.y,
        samples.x * np.nan if samples.pupil is None else samples.pupil,
    ):
        total, count = (
            np.append(0, np.cumsum(v)) for v in (np.nan_to_num(values), ~np.isnan(values))
        )
        seen = (count[stop] - count[start]).astype(float)
        means.append((total[stop] - total[start]) / np.where(seen, seen, np.nan))
    return means
