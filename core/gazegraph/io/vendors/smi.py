"""The samples that SMI's IDF Converter and BeGaze export as text."""

import re
from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.coordinates import Axes
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.images.names import MEDIA_SUFFIXES
from gazegraph.inputs import Mark, Samples
from gazegraph.io import eyes, source
from gazegraph.io.labels import LABELS
from gazegraph.io.messages import Text, marked_trials, within
from gazegraph.io.options import ReadOptions
from gazegraph.io.recording import Recording
from gazegraph.io.tabular.columns import renamed
from gazegraph.io.tabular.plain import check_rate
from gazegraph.io.tabular.rows import Labels, sample_trials
from gazegraph.io.tabular.spellings import respelled
from gazegraph.io.tabular.table import Table
from gazegraph.io.timeline import Trial, after_s, on_axes

_SCREEN = re.compile(r"## Calibration Area:\W+([1-9]\d*)\W+([1-9]\d*)")
_PUPILS = ("pupil_diameter_mm", "mapped_diameter_mm", "dia_px", "dia_x_px")


def read(table: Table, options: ReadOptions) -> Recording:
    table = renamed(table, options.columns)
    table = replace(table, keys=respelled(["time_us" if k == "time" else k for k in table.keys]))
    if "b_por_x_px" in table and "x" not in table:
        raise GazegraphError(
            f'"{table.path}" gives gaze in the scene camera of glasses, not on a screen. Export '
            "gaze mapped to a reference view, and name its columns with --columns."
        )
    time = table.timed("time") or "time_us"
    reason = "which is neither SMP nor MSG. Mend that cell, or remove the row."
    table.refuse_any(~table.among("type", "smp", "msg"), "type", reason)
    texts = _messages(table.where(table.among("type", "msg")), time)
    table = table.where(table.among("type", "smp"))
    if not len(table):
        raise GazegraphError(f'"{table.path}" holds no samples. Export it again with them.')
    runs = sample_trials(Labels(table, *LABELS), _samples(table, time, options.eye), time)
    check_rate(table, time, runs)
    samples = Samples.joined([run.samples for run in runs if run.samples])
    if (np.diff(samples.time_s) < 0).any():
        raise GazegraphError(
            f'the time goes back in "{table.path}", as where two recordings were joined. Keep each '
            "in a file of its own."
        )
    first_s, end_s = float(samples.time_s[0]), after_s(samples.time_s)
    marked = [within(trial, first_s, end_s) for trial in marked_trials(texts, options)]
    nexts_s = [*(run.start.time_s for run in runs[1:]), end_s]
    trials = marked or [Trial(r.start, min(r.end_s, s)) for r, s in zip(runs, nexts_s, strict=True)]
    markers = [*(fault for run in runs for fault in run.markers), *(Mark(*t) for t in texts)]
    inputs = on_axes(trials, markers, samples, ())
    size = _SCREEN.search(source.decode(source.head(table.path)))
    screen = Screen((int(size[1]), int(size[2])) if size else None)
    named = any(trial.start.stimulus.image for trial in trials)
    return Recording(str(table.path), inputs, screen, notes=[] if named else _image_hint(texts))


def _messages(table: Table, time: str) -> list[Text]:
    """Return the messages. Each stands in the first column of gaze, whatever that is named."""
    free = (
        c
        for k, c in zip(table.keys, table.columns, strict=True)
        if k not in (time, "type", "trial")
    )
    rows = zip(*(cells.to_pylist() for cells in free), strict=True)
    texts = (re.sub(r"^#\s*Message:\s*", "", max(row, key=_likeness)) for row in rows)
    return sorted(map(Text, table.seconds(time).tolist(), texts), key=lambda text: text.time_s)


def _likeness(cell: str) -> tuple[bool, bool]:
    return cell.startswith("#"), bool(cell)


def _samples(table: Table, time: str, eye: str) -> Samples:
    def columns(x: str, y: str, pupil: str) -> Floats:
        size = table.numbers(pupil) if pupil else np.full(len(table), np.nan)
        return np.column_stack([table.numbers(x), table.numbers(y), size])

    if "x" in table:
        found = {"both": columns("x", "y", table.first("pupil"))}
    else:
        found = {
            side: columns(
                f"{side[0]}_por_x_px",
                f"{side[0]}_por_y_px",
                table.first("pupil", *(f"{side[0]}_{name}" for name in _PUPILS)),
            )
            for side in ("left", "right")
            if f"{side[0]}_por_x_px" in table
        }
    return eyes.gaze(table.seconds(time), found, eye, Axes())


def _image_hint(texts: list[Text]) -> list[str]:
    suffixes = {PureWindowsPath(text).suffix for _, text in texts}
    return [
        f'messages name images. To start a trial at each, give --trial-start "(.+\\{suffix})".'
        for suffix in sorted(suffixes)
        if suffix.lower() in MEDIA_SUFFIXES
    ]
