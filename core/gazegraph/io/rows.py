"""Cutting a table's rows of samples or fixations into trials."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gazegraph.arrays import Bools, Floats, Ints
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Stimulus
from gazegraph.inputs import Fault, Fixation, Samples, TrialStart
from gazegraph.io.table import Table
from gazegraph.io.timeline import JITTER_S, Trial, after_s, spread_ties


class Labels:
    """Each row's observer, image and trial, from those of these columns that a table has."""

    def __init__(
        self, table: Table, observer: str = "", image: str = "", trial: str = "", *more: str
    ) -> None:
        """A change in one of the `more` columns starts a trial too."""
        self.table = table
        self._labels = [table.labels(table.first(c)) for c in (observer, image, trial, *more)]
        self.observers, names = self._labels[0]
        if "" in names and len(names) > 1:
            reason = "though other rows name their observer. Fill in every row."
            table.refuse_any(self.observers == names.index(""), observer, reason)
        self.codes = [codes for codes, _ in self._labels]

    def changes(self, order: Ints | slice = slice(None)) -> Bools:
        """Say which rows, taken in this order, differ from the one before."""
        return np.asarray(np.any([np.diff(c[order], prepend=-1) for c in self.codes], axis=0))

    def start(self, row: int, time_s: float, onsets_known: bool = True) -> TrialStart:
        observer, image, trial = (texts[codes[row]] for codes, texts in self._labels[:3])
        return TrialStart(time_s, Stimulus(image), observer, trial, onsets_known=onsets_known)


def spans(firsts: Bools) -> list[tuple[int, int]]:
    """Return the start and stop of each run of rows, given which rows begin one."""
    return list(pairwise([*np.flatnonzero(firsts).tolist(), len(firsts)]))


def sample_trials(labels: Labels, samples: Samples, time_column: str) -> list[Trial]:
    """Return a trial for each run of rows with the same labels."""
    firsts = labels.changes()
    labels.table.refuse_any(
        (np.diff(samples.time_s, prepend=math.nan) < -JITTER_S) & ~firsts,
        time_column,
        "which is earlier than the row before. Sort the rows by time or, where a new trial begins "
        'there, add a column "trial".',
    )
    if firsts.sum() > 20 + len(firsts) / 2:
        raise GazegraphError(
            f'the observer, image or trial changes with nearly every row of "{labels.table.path}". '
            "Sort the rows by observer and trial, and then by time."
        )
    lost = np.isnan(samples.x) | np.isnan(samples.y)
    x, y = np.where(lost, np.nan, samples.x), np.where(lost, np.nan, samples.y)
    trials = []
    for start, stop in spans(firsts):
        rows = start + np.argsort(samples.time_s[start:stop], kind="stable")
        time_s = spread_ties(samples.time_s[rows])
        pupil = None if samples.pupil is None else samples.pupil[rows]
        first = labels.start(start, float(time_s[0]))
        trials.append(Trial(first, after_s(time_s), Samples(time_s, x[rows], y[rows], pupil)))
    return trials


def fixations_of(
    onset_s: Floats, offset_s: Floats, x: Floats, y: Floats, pupil: Floats | None = None
) -> list[Fixation]:
    columns = (onset_s, offset_s, x, y, np.full(len(x), np.nan) if pupil is None else pupil)
    return list(map(Fixation._make, zip(*(column.tolist() for column in columns), strict=True)))


def fixation_trial(start: TrialStart, fixations: Sequence[Fixation]) -> Trial:
    """Return the trial that ends with its last fixation. One with no position is lost time."""
    placed = [fixation for fixation in fixations if not math.isnan(fixation.x + fixation.y)]
    faults = [
        Fault(fixation.onset_s, "no_position", fixation.offset_s - fixation.onset_s)
        for fixation in (fixations if len(placed) < len(fixations) else ())
        if math.isnan(fixation.x + fixation.y)
    ]
    return Trial(start, fixations[-1].offset_s, None, placed, faults)


def running_sums(duration_s: Floats, firsts: Bools) -> tuple[Floats, Floats]:
    """Return onsets and offsets for fixations that follow each other from each trial's start."""
    # Whole nanoseconds add up exactly, so a trial's times don't depend on the rows above it.
    duration_ns = np.rint(duration_s * 1e9).astype(np.int64)
    onset_ns = np.cumsum(duration_ns) - duration_ns
    onset_ns -= np.maximum.accumulate(np.where(firsts, onset_ns, 0))
    return onset_ns / 1e9, (onset_ns + duration_ns) / 1e9
