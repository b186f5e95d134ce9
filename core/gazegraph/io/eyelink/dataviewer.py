"""Fixation reports from EyeLink Data Viewer."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gazegraph._utils.arrays import Bools
from gazegraph._utils.wording import listed
from gazegraph.coordinates import Axes
from gazegraph.errors import GazegraphError
from gazegraph.images.names import MEDIA_SUFFIXES
from gazegraph.io.options import ReadOptions
from gazegraph.io.recording import Recording
from gazegraph.io.tabular import plain
from gazegraph.io.tabular.columns import renamed, with_variables
from gazegraph.io.tabular.header import key
from gazegraph.io.tabular.rows import Labels
from gazegraph.io.tabular.table import Table
from gazegraph.io.timeline import one_after_another
from gazegraph.trackers.lost import blanked

_COLUMNS = {
    "x": ("current_fix_x",),
    "y": ("current_fix_y",),
    "onset_ms": ("current_fix_start",),
    "duration_ms": ("current_fix_duration",),
    "index": ("current_fix_index",),
    "pupil": ("current_fix_pupil",),
    "observer": ("recording_session_label", "data_file"),
    "trial": ("trial_index", "trial_label"),
}


def read(table: Table, options: ReadOptions) -> Recording:
    if "current_fix_duration" not in table or "current_fix_y" not in table:
        raise GazegraphError(
            f'"{table.path}" is a fixation report without CURRENT_FIX_Y or CURRENT_FIX_DURATION. '
            "Make it again with both."
        )
    # A trial without fixations has a row of dots.
    empty = np.isnan(table.numbers("current_fix_duration"))
    note = (
        f'"{table.path}" has trials without a fixation, which are left out: see its '
        f"{'rows' if empty.sum() > 1 else 'row'} {listed(table.rows[empty])}."
    )
    notes = [note] if empty.any() else []
    table = table.where(~empty)
    if not len(table):
        raise GazegraphError(f'"{table.path}" holds no fixations. Make the report again.')
    columns = {ours: table.first(*theirs) for ours, theirs in _COLUMNS.items()}
    images = [column for column in table.keys if column and _names_images(table, column)]
    columns["image"] = images[0] if len(images) == 1 else table.first("image")
    columns = {ours: theirs for ours, theirs in columns.items() if theirs}
    columns |= {key(ours): theirs for ours, theirs in options.columns.items()}
    fixations = renamed(table, columns)
    labels = Labels(fixations, "observer", "image", "trial")
    if "trial" not in fixations and "onset_ms" in fixations and "duration_ms" in fixations:
        labels.codes.append(np.cumsum(_hidden_restarts(fixations)))
    x, y = blanked(fixations.numbers("x"), fixations.numbers("y"), Axes())
    trials, rows = plain.fixation_trials(labels, x, y)
    spare = {k for k in table.keys if not k.startswith(("current_", "next_", "previous_"))}
    trials, _ = with_variables(trials, table, rows, spare - set(map(key, columns.values())))
    # The report's times count from each trial's start.
    trials = [t._replace(start=replace(t.start, time_s=min(t.start.time_s, 0.0))) for t in trials]
    return Recording(str(table.path), one_after_another(trials), notes=notes)


def _hidden_restarts(table: Table) -> Bools:
    """Say where a trial begins though the onset rises, as after a trial of one long fixation."""
    step_s = np.diff(table.seconds("onset_ms"), prepend=np.nan)
    overlaps = step_s < np.roll(table.seconds("duration_ms"), 1) - plain.OVERLAP_S
    first = table.numbers("index") == 1 if "index" in table else False
    return np.asarray((step_s > 0) & (overlaps | first))


def _names_images(table: Table, column: str) -> bool:
    return all(Path(text).suffix.lower() in MEDIA_SUFFIXES for text in table.labels(column)[1])
