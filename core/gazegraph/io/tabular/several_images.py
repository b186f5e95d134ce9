"""Trials of a plain table within which the image changes."""

from collections.abc import Sequence

import numpy as np

from gazegraph._utils.arrays import Ints
from gazegraph.inputs import Samples, StimulusOn, Timed
from gazegraph.io.timeline import Trial

_PAUSE_S = 1.0
"""After a longer one, the same number may well be another trial's."""
_ROUNDING_S = 0.002


def whole_trials(runs: Sequence[Trial]) -> list[list[int]]:
    """Return the places of each trial's runs of rows, given one run for each image."""
    groups: list[list[int]] = []
    for at, run in enumerate(runs):
        if groups and _goes_on([runs[place] for place in groups[-1]], run):
            groups[-1].append(at)
        else:
            groups.append([at])
    return groups


def _goes_on(earlier: Sequence[Trial], run: Trial) -> bool:
    last, start = earlier[-1], run.start
    if not (start.trial and start.onsets_known and last.start.stimulus != start.stimulus):
        return False
    # A picture that comes back has one viewing, which can have only one value of a variable.
    same = (own.start for own in earlier if own.start.stimulus == start.stimulus)
    last_s = last.samples.time_s[-1] if last.samples else last.end_s - _ROUNDING_S
    return (
        (last.start.observer, last.start.trial) == (start.observer, start.trial)
        and last_s < start.time_s <= last_s + _PAUSE_S
        and all(own.variables == start.variables for own in same)
    )


def as_one(runs: Sequence[Trial]) -> Trial:
    """Return the trial that shows each run's image in turn."""
    first, *later = runs
    if not later:
        return first
    markers: list[Timed] = list(first.markers)
    for start, *_, own in later:
        differ = {k: v for k, v in start.variables.items() if v != first.start.variables[k]}
        markers += [StimulusOn(start.time_s, start.stimulus, variables=differ), *own]
    samples = (
        Samples.joined([run.samples for run in runs if run.samples]) if first.samples else None
    )
    fixations = [fixation for run in runs for fixation in run.fixations]
    return Trial(first.start, runs[-1].end_s, samples, fixations, markers)


def regrouped(
    groups: list[list[int]], rows: Sequence[Ints], varying: dict[str, list[int]]
) -> tuple[list[Ints], dict[str, list[int]]]:
    """Return each trial's rows, and for each column the trials within which it changes."""
    owner = [place for place, group in enumerate(groups) for _ in group]
    return (
        [np.concatenate([rows[at] for at in group]) for group in groups],
        {name: sorted({owner[at] for at in places}) for name, places in varying.items()},
    )
