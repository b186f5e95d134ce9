"""What every reader gives: one file's input for the pipeline."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from gazegraph.geometry import Screen
from gazegraph.inputs import (
    Fixation,
    Input,
    Restart,
    Samples,
    Silence,
    Timed,
    TrialEnd,
    TrialStart,
)
from gazegraph.settings import Settings


@dataclass
class Recording:
    """A file's contents, with its units converted."""

    source: str
    """The file, for messages and for the trials' rows."""
    inputs: list[Input]
    """In the order in which a live run fed them. Pushed as they are, they give its events."""
    screen: Screen = field(default_factory=Screen)
    observer: str = ""
    """Stands in where a trial names none."""
    settings: Settings | None = None
    """Those of the live run, if there was one."""
    first_trial: int | None = None
    """Where a live run began to count its trials. Their names and the images' then stand."""
    notes: list[str] = field(default_factory=list)
    """What the user should know about the file."""
    varying: dict[str, list[int]] = field(default_factory=dict)
    """A table's columns that change within trials, with the places of those trials."""
    trial_clock: bool = False
    """Whether its times count anew in each trial, so that periods count from their 0."""
    drift_errors: list[tuple[float, float, float]] = field(default_factory=list)
    """The time of each of the tracker's own drift checks, and gaze minus its target in pixels."""

    def by_time(self) -> Iterator[Input]:
        """Give the inputs as if no marker and no sample had been late.

        The pipeline holds a marker until gaze reaches its time, so on each time axis all markers
        go first. An axis with no trial markers is one trial.
        """
        axis: list[Input] = []
        for item in (*self.inputs, Restart()):
            if isinstance(item, Restart):
                yield from _markers_first(axis)
                yield item
                axis = []
            elif not isinstance(item, Silence):
                axis.append(item)


def _markers_first(axis: list[Input]) -> list[Input]:
    markers: list[Timed] = []
    rest: list[Input] = []
    for item in axis:
        if isinstance(item, tuple) or not isinstance(item, Timed):
            rest.append(item)
        else:
            markers.append(item)
    if not any(isinstance(marker, TrialStart | TrialEnd) for marker in markers):
        first_s = next(filter(math.isfinite, map(_first_time_s, rest)), None)
        markers += [] if first_s is None else [TrialStart(first_s)]
    return [*sorted(markers, key=lambda marker: marker.time_s), *rest]


def _first_time_s(item: Input) -> float:
    if isinstance(item, Samples) and len(item.time_s):
        return float(item.time_s[0])
    return item.onset_s if isinstance(item, Fixation) else math.nan


def interleave(samples: Samples, fixations: Sequence[Fixation]) -> list[Input]:
    """Put a tracker's own fixations among its samples, as a live stream would send them."""
    edges_s = [edge for fixation in fixations for edge in fixation[:2]]
    cuts = np.searchsorted(np.maximum.accumulate(samples.time_s), edges_s).tolist()
    inputs: list[Input] = []
    done = 0
    for fixation, onset, offset in zip(fixations, cuts[::2], cuts[1::2], strict=True):
        onset, offset = max(onset, done), max(offset, done)
        inputs += [samples.part(done, onset), fixation._replace(offset_s=math.nan)]
        inputs += [samples.part(onset, offset), fixation]
        done = offset
    return [*inputs, samples.part(done)]
