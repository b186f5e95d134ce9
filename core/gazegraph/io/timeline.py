"""Putting a file's trials, samples and fixations in the order in which a live run sends them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.geometry import Stimulus
from gazegraph.inputs import (
    Fixation,
    Input,
    Restart,
    Samples,
    StimulusOff,
    StimulusOn,
    Timed,
    TrialEnd,
    TrialStart,
)
from gazegraph.io.recording import Recording, interleave


class ImageRecording(Recording):
    """A recording whose gaze is in its images' pixels already, wherever they lay on the screen."""


class Trial(NamedTuple):
    """One trial of a file that stores its trials one after the other."""

    start: TrialStart
    end_s: float
    samples: Samples | None = None
    fixations: Sequence[Fixation] = ()
    markers: Sequence[Timed] = ()


def interval_s(time_s: Floats) -> float:
    """Return the usual time from one sample to the next, or 0 where there is none."""
    steps = time_s[1:] - time_s[:-1]
    steps = steps[steps > 0]
    if not len(steps):
        return 0.0
    # The median, in a quarter of the time that NumPy's takes for a short trial.
    middle = (len(steps) - 1) // 2, len(steps) // 2
    steps.partition(middle)
    return float(steps[middle[0]] + steps[middle[1]]) / 2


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
    return np.asarray(time_s + share * interval_s(time_s))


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


def on_axes(
    trials: Sequence[Trial],
    markers: Sequence[Timed],
    samples: Samples | None,
    fixations: Sequence[Fixation],
    resumed_s: Sequence[float] = (),
) -> list[Input]:
    """Lay trials over data that runs through them all.

    Where the tracker `resumed_s` between two trials a new axis begins, so that nothing is carried
    across the pause. What was recorded between two such pauses without a trial is left out.
    """
    trials = sorted(trials, key=lambda trial: trial.start.time_s)
    starts_s = np.array([trial.start.time_s for trial in trials])
    reach_s = np.maximum.accumulate([-math.inf, *(trial.end_s for trial in trials)])
    pauses_s = np.array(resumed_s, float)
    pauses_s = pauses_s[reach_s[np.searchsorted(starts_s, pauses_s)] <= pauses_s]
    edges_s = [-math.inf, *pauses_s, math.inf]
    markers = sorted(markers, key=lambda marker: marker.time_s)
    rows, own, marked, fixated = (
        np.searchsorted(times_s, edges_s).tolist()
        for times_s in (
            np.empty(0) if samples is None else samples.time_s,
            starts_s,
            np.array([marker.time_s for marker in markers]),
            np.array([fixation.onset_s for fixation in fixations]),
        )
    )
    inputs: list[Input] = []
    for at in range(len(edges_s) - 1):
        timed: list[Timed] = []
        for trial in trials[own[at] : own[at + 1]]:
            timed += [trial.start, *trial.markers, TrialEnd(trial.end_s, trial.start.slot)]
        if timed:
            inputs += [Restart()] if inputs else []
            inputs += in_order(
                [*timed, *markers[marked[at] : marked[at + 1]]],
                None if samples is None else samples.part(rows[at], rows[at + 1]),
                fixations[fixated[at] : fixated[at + 1]],
            )
    return inputs


def after_s(time_s: Floats) -> float:
    """Return the end of the last sample, which even a lone one has to lie before."""
    return float(time_s[-1]) + (interval_s(time_s[-1000:]) or 1e-3)


def showing(start: TrialStart, shown: Sequence[tuple[Stimulus, float, float]]) -> Trial:
    """Return the one trial that shows these images, each from an onset to an offset.

    It lasts from the first to the last. Several are named image_1, image_2 and so on.
    """
    start_s, end_s = min(own[1] for own in shown), max(own[2] for own in shown)
    if len(shown) == 1:
        return Trial(replace(start, time_s=start_s, stimulus=shown[0][0]), end_s)
    first: list[Stimulus] = []
    changes: list[StimulusOn | StimulusOff] = []
    names: dict[Stimulus, str] = {}
    for image, onset_s, offset_s in shown:
        named = replace(image, name=names.setdefault(image, f"image_{len(names) + 1}"))
        if onset_s == start_s:
            first.append(named)
        else:
            changes.append(StimulusOn(onset_s, named, start.slot))
        if offset_s < end_s:
            changes.append(StimulusOff(offset_s, named.name, start.slot))
    start = replace(start, time_s=start_s, stimulus=Stimulus(), stimuli=tuple(first))
    return Trial(start, end_s, markers=changes)
