"""What a plain table says of the times within its trials: their time 0, and their markers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gazegraph._utils.arrays import Floats, Ints
from gazegraph.clocks.strays import JITTER_S
from gazegraph.inputs import Mark, Samples
from gazegraph.io.tabular.table import Table
from gazegraph.io.timeline import Trial, interval_s

_FIRST_FIXATION_S = 1.0
"""Where onsets count from each trial's start, some trial has a fixation as early as this."""


def on_trial_clock(trials: list[Trial]) -> list[Trial] | None:
    """Where times count anew in each trial, begin a trial that lacks its first rows with the rest.

    It is None for any other clock, where only a trial's first row tells its start.
    """
    if not (trials[0].start.onsets_known and _overlap(trials)):
        return None
    firsts_s = np.array([trial.start.time_s for trial in trials])
    earliest_s, sampled = float(firsts_s.min()), [t.samples.time_s for t in trials if t.samples]
    step_s = interval_s(max(sampled, key=len)) if sampled else 0.0
    if earliest_s < (0 if sampled else _FIRST_FIXATION_S):
        return [_begun_by(trial, 0.0, step_s) for trial in trials]
    # Starts that scatter may be the stimuli's onsets, after a cross of varying length.
    together = (firsts_s <= earliest_s + 1.5 * step_s).sum() >= max(2, len(trials) / 4)
    return [_begun_by(trial, earliest_s, step_s) for trial in trials] if together else None


def _overlap(trials: list[Trial]) -> bool:
    """Say whether one time lies in most trials, and hardly any goes on from the one before."""
    start_s, end_s = np.array([(trial.start.time_s, trial.end_s) for trial in trials]).T
    middle_s = np.median((start_s + end_s) / 2)
    holds = (start_s < middle_s) & (middle_s < end_s)
    observers = np.array([trial.start.observer for trial in trials])
    follows = (start_s[1:] > end_s[:-1] - JITTER_S / 10)[observers[1:] == observers[:-1]]
    return bool(holds.mean() > 0.5 and follows.sum() <= len(follows) / 10)


def _begun_by(trial: Trial, start_s: float, step_s: float) -> Trial:
    """Samples that the table leaves out before its first row were lost."""
    if trial.samples is None:
        return trial._replace(start=replace(trial.start, time_s=min(trial.start.time_s, start_s)))
    lacking = round((trial.start.time_s - start_s) / step_s) if step_s else 0
    if lacking <= 0:
        return trial
    time_s, *columns = trial.samples
    before_s = np.linspace(start_s, time_s[0], lacking, endpoint=False)
    x, y, pupil = (
        None if own is None else np.append(np.full(lacking, np.nan), own) for own in columns
    )
    assert x is not None and y is not None
    samples = Samples(np.append(before_s, time_s), x, y, pupil)
    return trial._replace(start=replace(trial.start, time_s=start_s), samples=samples)


def marker_columns(table: Table) -> tuple[str, str]:
    """Return the keys of the column of markers' texts, and of that of a marker's times."""
    timed = table.timed("marker")
    return table.first("marker", "message"), timed if timed and table.has_numbers(timed) else ""


def with_marks(trials: list[Trial], table: Table, rows: Sequence[Ints]) -> list[Trial]:
    """Mark each row that has a new text, and each time that a column of times gives."""
    worded, timed = marker_columns(table)
    clock = table.timed("time") if trials[0].samples else table.timed("onset", "time")
    if not (clock and (worded or timed)):
        return trials
    time_s, (codes, texts) = table.seconds(clock), table.labels(worded)
    marked_s: Floats = np.full(len(table), np.nan)
    if timed:
        marked_s = table.seconds(timed, required=False)
    found = []
    for trial, own in zip(trials, rows, strict=True):
        own = own[np.argsort(time_s[own], kind="stable")]
        new = own[np.diff(codes[own], prepend=-1) != 0]
        marks = [Mark(float(time_s[row]), texts[codes[row]]) for row in new]
        marks = [mark for mark in marks if mark.text not in ("", "NA", ".")]
        for at_s in np.unique(marked_s[own][~np.isnan(marked_s[own])]).tolist():
            if not trial.start.time_s <= at_s <= trial.end_s:
                reason = (
                    f"but its trial runs from {trial.start.time_s:g} to {trial.end_s:g} s. Give "
                    f'it on the clock of "{table.name(clock)}", and check its unit.'
                )
                table.refuse(int(own[marked_s[own] == at_s][0]), timed, reason)
            marks.append(Mark(at_s, table.name(timed)))
        found.append(trial._replace(markers=(*trial.markers, *marks)))
    return found
