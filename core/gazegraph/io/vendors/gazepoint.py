"""The all_gaze and fixations exports of Gazepoint Analysis."""

import re

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.coordinates import Axes, axes
from gazegraph.errors import GazegraphError
from gazegraph.inputs import Fixation, Samples
from gazegraph.io import eyes, source
from gazegraph.io.options import ReadOptions
from gazegraph.io.recording import Recording
from gazegraph.io.tabular.columns import chosen_labels, unused_columns
from gazegraph.io.tabular.rows import Labels, fixation_trial, fixations_of, sample_trials, spans
from gazegraph.io.tabular.table import Table
from gazegraph.io.timeline import one_after_another
from gazegraph.trackers.lost import in_pixels


def read(table: Table, options: ReadOptions) -> Recording:
    mapping = axes("normalized", options.screen)
    labels = Labels(table, *chosen_labels(table, options.columns, "", "media_name", ""), "media_id")
    rows = spans(labels.changes())
    # The fixations export has the same columns, but only the last row of each fixation.
    ids = table.numbers("fpogid") if "fpogid" in table else None
    if (ids is not None and not (np.diff(ids) == 0).any()) or "bpogx" not in table:
        eyes.chosen(["both"], options.eye)
        found = _fixations(table, rows, mapping)
        trials = [
            fixation_trial(labels.start(start, 0.0), fixations)
            for (start, _), fixations in zip(rows, found, strict=True)
            if fixations
        ]
    else:
        # The column's name holds the time of day, as in TIME(2022/09/19 13:34:49.156).
        time = next((k for k in table.keys if re.fullmatch(r"time(_\d.*)?", k)), "time")
        samples = _samples(table, table.numbers(time, required=True), options.eye, mapping)
        trials = sample_trials(labels, samples, time)
        if options.fixations == "tracker" and ids is not None:
            found = _fixations(table, rows, mapping)
            trials = [t._replace(fixations=own) for t, own in zip(trials, found, strict=True)]
    if not trials:
        raise GazegraphError(f'"{table.path}" holds no valid fixation. Give the all_gaze export.')
    observer = options.observer or re.sub("_(all_gaze|fixations)$", "", source.stem(table.path))
    notes = unused_columns(table, options.columns)
    return Recording(str(table.path), one_after_another(trials), observer=observer, notes=notes)


def _valid(table: Table, column: str, flag: str) -> Floats:
    values = table.numbers(column)
    return np.where(table.numbers(flag) == 1, values, np.nan) if flag in table else values


def _samples(table: Table, time_s: Floats, eye: str, mapping: Axes) -> Samples:
    found = {}
    for name, side in (("left", "l"), ("right", "r")):
        # BPOG is the tracker's best of both eyes; each eye's own point is seldom exported.
        point = "bpog" if eye == "both" else f"{side}pog"
        if f"{point}x" in table:
            x, y = (_valid(table, point + axis, f"{point}v") for axis in "xy")
            has_pupil = f"{side}pmm" in table
            pupil = _valid(table, f"{side}pmm", f"{side}pmmv") if has_pupil else x * np.nan
            found[name] = np.column_stack([x, y, pupil])
    return eyes.gaze(time_s, found, eye, mapping)


def _fixations(table: Table, rows: list[tuple[int, int]], mapping: Axes) -> list[list[Fixation]]:
    """Return each trial's fixations, as the last valid row of each reports it."""
    ids = table.numbers("fpogid")
    x, y = in_pixels(_valid(table, "fpogx", "fpogv"), table.numbers("fpogy"), mapping)
    onset_s = table.numbers("fpogs", required=True)
    offset_s = onset_s + table.numbers("fpogd", required=True)
    found = []
    for start, stop in rows:
        valid = start + np.flatnonzero(~np.isnan(x[start:stop] + y[start:stop]))
        last = valid[np.diff(ids[valid], append=np.nan) != 0]
        own = fixations_of(onset_s[last], offset_s[last], x[last], y[last])
        found.append(eyes.fixations({"both": own}, "both"))
    return found
