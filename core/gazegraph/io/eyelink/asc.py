"""EyeLink ASC files, as SR Research's edf2asc writes them."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

import numpy as np

from gazegraph.clocks import strays
from gazegraph.coordinates import Axes
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.inputs import Fault, Fixation, Samples, Timed
from gazegraph.io import eyes
from gazegraph.io.eyelink.areas import unread_areas
from gazegraph.io.eyelink.commands import expanded
from gazegraph.io.eyelink.lines import COUNT, LINE, Lines, read_lines
from gazegraph.io.eyelink.setup import Screens, drift_errors, with_validations
from gazegraph.io.eyelink.trials import marks, trials_of
from gazegraph.io.messages import Text
from gazegraph.io.options import ReadOptions
from gazegraph.io.recording import Recording
from gazegraph.io.timeline import after_s, on_axes, spread_ties
from gazegraph.trackers.lost import FARTHEST, is_seen, signs

_MESSAGE = re.compile(r"MSG\s+(\S+)\s*(?:(-?\d+)\s+(?=\D))?(.*)")
_UNREAD = re.compile(r"[SE]SACC|SFIX|[SE]BLINK|INPUT|\*\*")
_UNREAD_OR_CHATTER = re.compile(
    _UNREAD.pattern + r"|MSG\s+\d+\s+(?:!CAL(?! VALIDATION| CALIBRATION)|VALIDATE|ELCL|RECCFG"
    r"|THRESHOLDS|!MODE|!CMD)"
)
"""Most messages are the tracker's own, and only a user's pattern could want them."""
_EYES = {"LEFT": "left", "RIGHT": "right", "L": "left", "R": "right"}


@dataclass
class _Block:
    """What lies between a START and its END."""

    start_s: float
    eyes: list[str]
    first_row: int
    stop_row: int
    end_s: float = math.nan
    prescaler: float = 1.0
    px_per_degree: float = math.nan
    fixations: dict[str, list[Fixation]] = field(default_factory=dict)
    kinds: dict[str, str] = field(default_factory=dict)
    """What the positions of its SAMPLES and its EVENTS are: GAZE, HREF or PUPIL."""


def read(path: Path, options: ReadOptions) -> Recording:
    lines = read_lines(path)
    blocks, texts = _blocks(path, lines, _UNREAD if options.trial_start else _UNREAD_OR_CHATTER)
    texts, notes = expanded(texts, path)
    screens = Screens(texts, [block.start_s for block in blocks])
    screen = screens.whole([block.px_per_degree for block in blocks])
    if blocks:
        eyes.chosen([eye for block in blocks for eye in block.eyes], options.eye)
    runs: list[Samples] = []
    fixations: list[Fixation] = []
    periods: list[tuple[float, float]] = []
    faults: list[Timed] = []
    for block in blocks:
        axes = screens.axes_at(block.start_s, block.prescaler)
        sampled = _has_gaze_samples(block, options)
        wanted = options.fixations == "tracker" or not sampled
        own = _fixations(block, options.eye, axes) if wanted else []
        fixations += own
        if sampled:
            samples, wild = _samples(path, lines, block, options.eye, axes)
            runs.append(samples)
            faults += wild
            first_s = float(samples.time_s[0])
            if own:  # the first may precede every sample
                first_s = min(first_s, own[0].onset_s)
            periods.append((first_s, after_s(samples.time_s)))
        elif own:
            periods.append((block.start_s, max(own[-1].offset_s, block.end_s)))
        else:
            continue
        if math.isnan(block.end_s):
            faults.append(Fault(periods[-1][1] - 1e-4, "cut_short"))
    if not periods:
        raise GazegraphError(
            f'"{path}" has no gaze between a START and an END. Convert the EDF file again with '
            "edf2asc, and keep its events."
        )
    trials = trials_of(
        texts,
        periods,
        options,
        lambda time_s: options.screen.filled_from(Screen(screens.size_at(time_s))),
        notes,
    )
    inputs = on_axes(
        trials,
        [*faults, *marks(texts)],
        Samples.joined(runs) if runs else None,
        fixations if options.fixations == "tracker" or not runs else (),
        [first_s for first_s, _ in periods],
    )
    inputs = with_validations(inputs, texts, options.eye)
    drift = drift_errors(texts, options.eye, screens)
    notes += screens.notes(path)
    if unread := unread_areas(texts):
        notes.append(f'in "{path}", {len(unread)} messages such as "{unread[0]}" make no ROI.')
    return Recording(str(path), inputs, screen, notes=notes, drift_errors=drift)


def _has_gaze_samples(block: _Block, options: ReadOptions) -> bool:
    kind = block.kinds.get("SAMPLES", "GAZE")
    if kind != "GAZE" and not (options.fixations == "tracker" and block.fixations):
        raise GazegraphError(
            f"its samples are {kind} data, not gaze on the screen. Convert the EDF file again with "
            "edf2asc's default, which is GAZE"
            + (", or give --fixations tracker." if block.fixations else ".")
        )
    return kind == "GAZE" and block.stop_row > block.first_row


def _damaged(path: Path, line: float, fault: str) -> NoReturn:
    raise GazegraphError(
        f'line {line:.0f} of "{path}" {fault}, so the file is damaged or cut short. Convert it '
        "again with edf2asc, or remove that line."
    )


def _number(word: str) -> float:
    return math.nan if word == "." else float(word.replace(",", "."))


def _seconds(word: str) -> float:
    if not math.isfinite(value := _number(word)):
        raise ValueError(word)
    return value / 1000


def _blocks(path: Path, lines: Lines, unread: re.Pattern[str]) -> tuple[list[_Block], list[Text]]:
    blocks: list[_Block] = []
    texts: list[Text] = []
    for line, row, text in lines.others:
        if unread.match(text):
            continue
        match = _MESSAGE.match(text)
        kind, *words = ["MSG"] if match else text.split() or [""]
        try:
            if match:
                # A number before the text says how many ms ago the event was.
                texts.append(Text(_seconds(match[1]) - int(match[2] or 0) / 1000, match[3].strip()))
            elif kind == "START" and words and words[0][0].isdigit():
                if blocks and _seconds(words[0]) < max(blocks[-1].start_s, blocks[-1].end_s):
                    raise GazegraphError(
                        f'the time goes back at line {line} of "{path}", as where two recordings '
                        "were joined. Keep each in a file of its own."
                    )
                if blocks:
                    blocks[-1].stop_row = min(blocks[-1].stop_row, row)
                if not (recorded := _eyes_named(words)):
                    _damaged(path, line, "names no eye")
                blocks.append(_Block(_seconds(words[0]), recorded, row, len(lines.values)))
            elif blocks and words:
                _describe(blocks[-1], kind, words, row)
        except (ValueError, IndexError, KeyError):
            _damaged(path, line, f"is no whole {kind} line")
    _check_no_strays(path, lines, blocks)
    return blocks, texts


def _describe(block: _Block, kind: str, words: list[str], row: int) -> None:
    if kind == "EFIX":
        onset_s, duration_s = _seconds(words[1]), _seconds(words[3])
        # HREF events give the position on the screen too, after their own.
        first = 6 if block.kinds.get("EVENTS") == "HREF" else 4
        if first == 6 and len(words) == 7:
            return
        x, y, pupil = (_number(words[first + at]) for at in range(3))
        if math.isfinite(x + y) and duration_s > 0:
            seen = Fixation(onset_s, onset_s + duration_s, x, y, pupil or math.nan)
            block.fixations.setdefault(_EYES[words[0]], []).append(seen)
    elif kind == "END" and words[0][0].isdigit() and math.isnan(block.end_s):
        block.end_s, block.stop_row = _seconds(words[0]), row
        if "RES" in words:
            at = words.index("RES")
            block.px_per_degree = (_number(words[at + 1]) + _number(words[at + 2])) / 2
    elif kind == "PRESCALER":
        block.prescaler = max(1, int(words[0]))
    elif kind in ("SAMPLES", "EVENTS"):
        block.kinds[kind] = words[0] if words[0] in ("HREF", "PUPIL") else "GAZE"
        if kind == "SAMPLES":  # it names the columns, which may be of fewer eyes than were recorded
            block.eyes = _eyes_named(words) or block.eyes


def _eyes_named(words: list[str]) -> list[str]:
    return [_EYES[word] for word in ("LEFT", "RIGHT") if word in words]


def _check_no_strays(path: Path, lines: Lines, blocks: list[_Block]) -> None:
    """Refuse samples outside every block, which a lost START line would leave unread."""
    stops = [0, *(block.stop_row for block in blocks)]
    firsts = [*(block.first_row for block in blocks), len(lines.values)]
    for stop, first in zip(stops, firsts, strict=True) if blocks else ():
        between = lines.values[stop:first]
        # A message that runs over several lines may begin one with a number.
        if len(stray := between[between[:, COUNT] >= 4]) > 20:
            _damaged(path, stray[0, LINE], "is a sample with no START before it")


def _samples(
    path: Path, lines: Lines, block: _Block, eye: str, axes: Axes
) -> tuple[Samples, list[Fault]]:
    values = lines.values[block.first_row : block.stop_row]
    if (broken := values[:, COUNT] < 1 + 3 * len(block.eyes)).any():
        _damaged(path, values[broken.argmax(), LINE], "is no whole sample")
    time_s = values[:, 0] / 1000
    if (wild := strays.wild(time_s)).any():
        values, time_s = values[~wild], time_s[~wild]
    late_s = block.end_s + 1 if math.isfinite(block.end_s) else math.inf
    for wrong, fault in (
        (time_s > late_s, "lies after the END of its recording"),
        (np.diff(time_s, prepend=block.start_s) < -strays.JITTER_S, "goes back in time"),
    ):
        if wrong.any():
            _damaged(path, values[wrong.argmax(), LINE], fault)
    columns = {name: values[:, 1 + 3 * at : 4 + 3 * at] for at, name in enumerate(block.eyes)}
    if eye != "both":  # another recording of the file has this eye, so here it is lost
        columns.setdefault(eye, np.full((len(time_s), 3), np.nan))
    return eyes.gaze(spread_ties(time_s), columns, eye, axes), strays.faults(time_s, wild)


def _fixations(block: _Block, eye: str, axes: Axes) -> list[Fixation]:
    found, lost = [], signs(axes)
    seen = {
        side: [own for own in run if is_seen(own.x, own.y, FARTHEST, lost)]
        for side, run in block.fixations.items()
    }
    for own in eyes.fixations(seen, eye):
        if own.offset_s > block.start_s:
            x, y = axes.to_pixels(own.x, own.y)
            found.append(own._replace(onset_s=max(own.onset_s, block.start_s), x=x, y=y))
    return found
