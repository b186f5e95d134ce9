"""Putting a file's trials, samples and fixations in the order in which a live run sends them."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gazegraph.arrays import Floats
from gazegraph.inputs import Fixation, Input, Restart, Samples, Timed, TrialEnd, TrialStart
from gazegraph.recording import interleave


class Trial(NamedTuple):
    """One trial of a file that stores its trials one after the other."""

    start: TrialStart
    end_s: float
    samples: Samples | None = None
    fixations: Sequence[Fixation] = ()
    markers: Sequence[Timed] = ()


def interval_s(time_s: Floats) -> float:
    """Return the usual time from one sample to the next, or 0 where there is none."""
    steps = np.diff(time_s)
    steps = steps[steps > 0]
    return float(np.median(steps)) if len(steps) else 0.0


def spread_ties(time_s: Floats) -> Floats:
    """Space out the samples of a tracker that is faster than the ticks of its clock.

    >>> spread_ties(np.array([1.0, 1.0, 2.0, 2.0])).tolist()
    [1.0, 1.5, 2.0, 2.5]
    """
    firsts = np.flatnonzero(np.diff(time_s, prepend=-math.inf))
    if len(firsts) > 0.75 * len(time_s):
        return time_s
    counts = np.diff(firsts, append=len(time_s))
    share = (np.arange(len(time_s)) - np.repeat(firsts, counts)) / np.repeat(counts, counts)
    return time_s + share * interval_s(time_s)


def in_order(
    markers: Iterable[Timed], samples: Samples | None, fixations: Sequence[Fixation] = ()
) -> list[Input]:
    """Merge the parts of one time axis. Each marker goes before the data of its time."""
    waiting = sorted(markers, key=lambda marker: marker.time_s)[::-1]
    data = fixations if samples is None else interleave(samples, fixations)
    inputs: list[Input] = []
    for item in data:
        if isinstance(item, Samples):
            while waiting and len(item.time_s) and waiting[-1].time_s <= item.time_s[-1]:
                cut = int(np.searchsorted(item.time_s, waiting[-1].time_s))
                inputs += [item.part(0, cut), waiting.pop()] if cut else [waiting.pop()]
                item = item.part(cut)
            if not len(item.time_s):
                continue
        elif isinstance(item, Fixation):
            while waiting and waiting[-1].time_s <= item.onset_s:
                inputs.append(waiting.pop())
        inputs.append(item)
    return inputs + waiting[::-1]


def one_after_another(trials: Sequence[Trial]) -> list[Input]:
    """Join trials, on one time axis for as long as one observer's samples go forward."""
    inputs: list[Input] = []
    for trial, following in zip(trials, [*trials[1:], None], strict=False):
        goes_on = (
            following is not None
            and following.start.observer == trial.start.observer
            and trial.samples is not None
            and following.start.time_s > trial.samples.time_s[-1]
        )
        end_s = min(trial.end_s, following.start.time_s) if following and goes_on else trial.end_s
        inputs.append(trial.start)
        if trial.samples is None and not trial.markers:
            inputs += trial.fixations
        else:
            inputs += in_order(trial.markers, trial.samples, trial.fixations)
        inputs.append(TrialEnd(end_s))
        if following is not None and not goes_on:
            inputs.append(Restart())
    return inputs
