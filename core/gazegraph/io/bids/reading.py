"""Eye tracking in the Brain Imaging Data Structure (BIDS 1.11)."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.clocks import strays
from gazegraph.coordinates import Axes, axes, coordinates_name
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.inputs import Fault, Fixation, Input, Mark, Samples, Timed
from gazegraph.io import eyes
from gazegraph.io.bids.events import our_events, their_trials
from gazegraph.io.bids.sidecars import applying, metadata
from gazegraph.io.formats import overruled_coordinates
from gazegraph.io.markers import check_patterns
from gazegraph.io.messages import Text, within
from gazegraph.io.options import ReadOptions
from gazegraph.io.recording import Recording
from gazegraph.io.tabular.rows import fixations_of
from gazegraph.io.tabular.table import PER_SECOND, Table
from gazegraph.io.timeline import ImageRecording, Trial, after_s, interval_s, on_axes, spread_ties
from gazegraph.io.xdf.journal import built
from gazegraph.settings import Settings
from gazegraph.trackers.lost import in_pixels

_ORIGINS = {
    ("left", "top"): "pixels",
    ("bottom", "left"): "pixels-bottom-left",
    ("center", "center"): "pixels-center",
}
_PIXELS = ("pixel", "pixels", "px", "pix")
_LONGEST_S = 20
"""Fixations are usually shorter than this in seconds, and longer in ms."""
_MEND_START_TIME = (
    "In its JSON file, make it the seconds from the events' time 0 to the first sample: 0, if both "
    "begin together."
)


def read(path: Path, options: ReadOptions) -> Recording:
    try:
        return _read(path, options)
    except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
        raise GazegraphError(
            f'the metadata of "{path}" is missing or malformed ({error!r}). Keep the dataset\'s '
            "JSON files with it, and check it with the BIDS validator."
        ) from error


def _read(path: Path, options: ReadOptions) -> Recording:
    check_patterns(options)
    sidecar = metadata(path, "physio")
    if "x_coordinate" not in sidecar["Columns"]:
        raise GazegraphError(f'"{path}" holds no gaze. Give a file with recording-eye in its name.')
    ours = sidecar.get("Gazegraph", {})
    screen, coordinates = _geometry(path, sidecar, options)
    mapping = axes(coordinates, options.screen.filled_from(screen))
    files = sorted(path.parent.glob(re.sub(r"recording-eye\d", "recording-eye?", path.name)))
    samples, faults = _samples(files or [path], options.eye, mapping)
    settings = built(Settings, ours["Settings"]) if ours.get("Settings") else None
    tracked = "tracker" in (options.fixations, settings and settings.fixations)
    fixations = _fixations(files, options.eye, mapping) if tracked else []
    events = next(iter(applying(path, "events.tsv")[::-1]), None)
    table = Table.open(events, lambda keys: "onset" in keys) if events else None
    markers: list[Timed] = []
    checks: list[Input] = []
    notes = overruled_coordinates("the BIDS dataset", coordinates, options)
    if table is not None and ours and not options.trial_start:
        trials, markers, checks = our_events(table)
    else:
        texts = _messages(files)
        zero_s = float(samples.time_s[0]) - _start_time_s(path, sidecar)
        trials, others = their_trials(table, zero_s, texts, options, notes)
        trials = [within(t, float(samples.time_s[0]), after_s(samples.time_s)) for t in trials]
        if table is not None and len(table) and not (options.trial_start and texts):
            _check_start_time(path, sidecar, float(samples.time_s[0]), trials)
        markers += [Mark(*text) for text in (*texts, *others)]
    resumed_s = ours.get("Resumed", ())
    inputs = checks + on_axes(trials, [*markers, *faults], samples, fixations, resumed_s)
    subject = re.match(r"sub-([^_]+)", path.name)
    observer = ours.get("Observer") or (subject[1] if subject else "")
    kind = ImageRecording if ours.get("InImagePixels") else Recording
    own_clock = ours.get("TrialClock", False)
    return kind(str(path), inputs, screen, observer, settings, notes=notes, trial_clock=own_clock)


def _start_time_s(path: Path, sidecar: dict[str, Any]) -> float:
    start_s = sidecar.get("StartTime")
    if not (isinstance(start_s, int | float) and math.isfinite(start_s)):
        raise GazegraphError(f'the StartTime of "{path}" is no number. {_MEND_START_TIME}')
    return start_s


def _check_start_time(
    path: Path, sidecar: dict[str, Any], first_s: float, trials: list[Trial]
) -> None:
    """Refuse a `StartTime` that is the tracker's own timestamp, as eye2bids writes it."""
    start = sidecar["StartTime"]
    in_ticks = first_s > 1 and any(abs(start / ticks - first_s) < 0.1 for ticks in (1e3, 1e6))
    if in_ticks or not any(trial.end_s > trial.start.time_s for trial in trials):
        raise GazegraphError(
            f'the StartTime of "{path}" is {start}, which sets its gaze apart from its events. '
            + _MEND_START_TIME
        )


def _geometry(path: Path, sidecar: dict[str, Any], options: ReadOptions) -> tuple[Screen, str]:
    """Return the screen, and the name of the coordinates."""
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
    return screen, coordinates_name(coordinates)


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


def _samples(files: list[Path], eye: str, mapping: Axes) -> tuple[Samples, list[Fault]]:
    parts: list[eyes.Part] = []
    faults = []
    for path in files:
        sidecar = metadata(path, "physio")
        table = Table.headless(path, sidecar["Columns"])
        if not len(table):
            raise GazegraphError(f'"{path}" is empty. Copy or export it again.')
        if "timestamp" in table:
            ticks = table.numbers("timestamp", required=True)
            time_s = ticks / _ticks_per_second(path, sidecar, ticks)
            wild = np.zeros(len(table), bool) if "Gazegraph" in sidecar else strays.wild(time_s)
            table, time_s = table.where(~wild), time_s[~wild]
            faults += strays.faults(time_s, wild)
            back = np.diff(time_s, prepend=math.nan) < -strays.JITTER_S
            table.refuse_any(back, "timestamp", "which is earlier than the row before. Mend it.")
        else:
            time_s = np.arange(len(table)) / float(sidecar["SamplingFrequency"])
        x, y = table.numbers("x_coordinate"), table.numbers("y_coordinate")
        pupil = table.numbers("pupil_size") if "pupil_size" in table else x * np.nan
        parts.append((_side(sidecar), spread_ties(time_s), np.column_stack([x, y, pupil])))
    return eyes.gaze(*eyes.on_one_clock(parts), eye, mapping), faults


def _side(sidecar: dict[str, Any]) -> str:
    side = str(sidecar.get("RecordedEye", "")).lower()
    return side if side in ("left", "right") else "both"


def _physioevents(files: list[Path]) -> Iterator[tuple[Path, Table, Floats]]:
    """Give each file of samples that has events, with their table and their onsets."""
    for path in files:
        events = path.with_name(path.name.replace("_physio.", "_physioevents."))
        if events.exists():
            table = Table.headless(events, metadata(events, "physioevents")["Columns"])
            onsets = table.numbers(table.first("onset", "timestamp") or "onset")
            table, onsets = table.where(~np.isnan(onsets)), onsets[~np.isnan(onsets)]
            yield path, table, onsets / _ticks_per_second(path, metadata(path, "physio"))


def _messages(files: list[Path]) -> list[Text]:
    """Return what the experiment sent to the tracker, which each eye's file may repeat."""
    texts = dict.fromkeys(
        Text(time_s, text)
        for _, table, onset_s in _physioevents(files)
        for time_s, text in zip(onset_s.tolist(), table.texts(table.first("message")), strict=True)
        if text not in ("", "n/a")
    )
    return sorted(texts, key=lambda text: text.time_s)


def _fixations(files: list[Path], eye: str, mapping: Axes) -> list[Fixation]:
    found = {}
    for path, events, every_s in _physioevents(files):
        fixated = events.among(events.first("trial_type"), "fixation")
        table, onset_s = events.where(fixated), every_s[fixated]
        durations = table.numbers("duration", required=True)
        in_ms = len(table) and np.median(durations) > _LONGEST_S  # as eye2bids writes them
        offset_s = onset_s + durations / (1000 if in_ms else 1)
        if "x_coordinate" in table:
            x, y = in_pixels(table.numbers("x_coordinate"), table.numbers("y_coordinate"), mapping)
            pupil = table.numbers("pupil_size") if "pupil_size" in table else None
        else:
            x, y, pupil = _means(_samples([path], "both", mapping)[0], onset_s, offset_s)
        own = fixations_of(onset_s, offset_s, x, y, pupil)
        found[_side(metadata(path, "physio"))] = [
            seen for seen in own if math.isfinite(seen.x + seen.y)
        ]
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
