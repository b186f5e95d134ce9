"""Cutting a table's rows of samples or fixations into trials."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from gazegraph._utils.arrays import Bools, Floats, Ints
from gazegraph.clocks import strays
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Stimulus
from gazegraph.inputs import Fault, Fixation, Samples, TrialStart
from gazegraph.io.tabular import timestamps
from gazegraph.io.tabular.table import Table
from gazegraph.io.timeline import Trial, after_s, spread_ties

_HOLE_S = 1.0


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
        self._stimulus = cache(Stimulus)  # one for all the trials of an image

    def changes(self, order: Ints | slice = slice(None)) -> Bools:
        """Say which rows, taken in this order, differ from the one before."""
        in_order = [codes[order] for codes in self.codes]
        differs = np.ones(len(in_order[0]), bool)
        differs[1:] = np.any([codes[1:] != codes[:-1] for codes in in_order], axis=0)
        return differs

    def viewings(self) -> Ints:
        """Return for each row the first that has all the same labels."""
        viewing = np.zeros(len(self.table), np.int64)
        for codes in self.codes:
            _, first, inverse = np.unique(
                viewing * len(viewing) + codes, return_index=True, return_inverse=True
            )
            viewing = first[inverse]
        return viewing

    def start(self, row: int, time_s: float, onsets_known: bool = True) -> TrialStart:
        observer, image, trial = (texts[codes[row]] for codes, texts in self._labels[:3])
        return TrialStart(time_s, self._stimulus(image), observer, trial, onsets_known=onsets_known)


def spans(firsts: Bools) -> list[tuple[int, int]]:
    """Return the start and stop of each run of rows, given which rows begin one."""
    return list(pairwise([*np.flatnonzero(firsts).tolist(), len(firsts)]))


def sample_trials(labels: Labels, samples: Samples, time_column: str) -> list[Trial]:
    """Return a trial for each run of rows with the same labels."""
    firsts = labels.changes()
    if _interleaved(firsts):
        raise GazegraphError(
            f'the observer, image or trial changes with nearly every row of "{labels.table.path}". '
            "Sort the rows by observer and trial, and then by time."
        )
    lost = np.isnan(samples.x) | np.isnan(samples.y)
    x, y = np.where(lost, np.nan, samples.x), np.where(lost, np.nan, samples.y)
    single = ~timestamps.doubled(samples, firsts)
    samples, steps_s = samples._replace(x=x, y=y), np.diff(samples.time_s)
    ordinary = (steps_s > 0) & (steps_s <= strays.JITTER_S)
    trials = []
    for start, stop in spans(firsts):
        own, faults = samples.part(start, stop), list[str]()
        if not ordinary[start : stop - 1].all():
            rows = start + np.flatnonzero(single[start:stop])
            rows, faults = _by_time(labels.table, time_column, samples.time_s, rows)
            own = samples.take(rows)._replace(time_s=spread_ties(samples.time_s[rows]))
        first = labels.start(start, float(own.time_s[0]))
        marked = [Fault(first.time_s, kind) for kind in faults]
        trials.append(Trial(first, after_s(own.time_s), own, markers=marked))
    return trials


def _interleaved(firsts: Bools) -> bool:
    """Say whether the labels change too often, and after too few samples, to mark trials."""
    lengths = np.diff(np.flatnonzero(firsts), append=len(firsts))
    return bool((lengths <= 2).sum() > 20 and lengths.mean() < 20)


def _by_time(table: Table, column: str, time_s: Floats, rows: Ints) -> tuple[Ints, list[str]]:
    """Return a trial's rows in the order of their times, and what was wrong with those."""
    wild = strays.wild(time_s[rows])
    # Many wild timestamps are no slips of a clock, but rows out of order.
    kept = rows[~wild] if wild.sum() <= 1 + len(rows) / 100 else rows
    steps_s = np.diff(time_s[kept], prepend=math.nan)
    if (back := steps_s < -strays.JITTER_S).any():
        table.refuse(
            kept[back][0],
            column,
            "which is earlier than the row before. Sort the rows by time or, where a new trial "
            'begins there, add a column "trial".',
        )
    if timestamps.rounded(time_s[kept]):
        table.refuse(
            kept[steps_s == 0][0],
            column,
            "as the row before has. The times are rounded, which a spreadsheet does on saving, or "
            "are in another unit. Export the file again, with all their digits.",
        )
    faults = {strays.FAULT: len(kept) < len(rows), "out_of_order": (steps_s < 0).any()}
    in_order = kept[np.argsort(time_s[kept], kind="stable")]
    return in_order, [kind for kind, found in faults.items() if found]


def unshuffled(labels: Labels, time_s: Floats) -> Ints | None:
    """Return the rows by viewing and time, where they are mixed up and only one order fits."""
    shuffled = (np.diff(time_s) < 0).sum() > 20 + len(time_s) / 4
    if not (shuffled or _interleaved(labels.changes())):
        return None
    order = np.lexsort((time_s, labels.viewings()))
    steps_s = np.diff(time_s[order], prepend=math.nan)[~labels.changes(order)]
    # Ties or a long hole may be two viewings of one image.
    return None if ((steps_s == 0) | (steps_s > _HOLE_S)).any() else order


def fixations_of(
    onset_s: Floats, offset_s: Floats, x: Floats, y: Floats, pupil: Floats | None = None
) -> list[Fixation]:
    columns = (onset_s, offset_s, x, y, *([] if pupil is None else [pupil]))
    return list(map(Fixation, *(column.tolist() for column in columns)))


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
