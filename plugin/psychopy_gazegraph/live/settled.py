"""The trials as `analyze` will find them, however the gaze was delivered.

The live pipeline cannot wait: it takes a silence for a gap, and may get a flip's marker after the
gaze that followed the flip. This one waits for as long as the tracker is there, and takes gaze only
after its markers.
"""

import math
from collections import deque
from collections.abc import Iterator
from itertools import groupby
from typing import cast

import numpy as np

from gazegraph.inputs import Fixation, Input, Restart, Samples, Silence, Timed, TrialEnd
from gazegraph.pipeline.pipeline import Pipeline
from gazegraph.pipeline.trial import Trial
from psychopy_gazegraph.live.alerts import Guard

_BATCH = 20
"""Inputs cost less together than one by one, so they gather while no trial waits to end."""


class Settled:
    def __init__(self, pipeline: Pipeline, live: Pipeline, guard: Guard) -> None:
        self.pipeline, self._live, self._guard = pipeline, live, guard
        self._shared, self._end_s = 0, -math.inf
        self._waiting: deque[Input] = deque()

    def take(self, inputs: list[Input], until_s: float, connected: bool) -> None:
        """Take what the live pipeline was fed. No marker is still to come before `until_s`."""
        for item in inputs:
            if isinstance(item, Timed):
                self._push(item)
            elif not (connected and isinstance(item, Silence)):
                self._waiting.append(item)
            if isinstance(item, Restart):
                until_s = self._end_s = math.inf
            elif isinstance(item, TrialEnd):
                self._end_s = max(self._end_s, item.time_s)
        if len(self._waiting) < _BATCH and self._end_s < self.pipeline.clock_s:
            return
        due = []
        while self._waiting and not _reach_s(self._waiting[0]) > until_s:
            due.append(self._waiting.popleft())
        for item in _joined(due):
            self._push(item)
        for own in self.pipeline.trials[self._shared : len(self._live.trials)]:
            if own.closed and (live := self._live.trials[own.key]).closed:
                _share_moves(own, live)
                self._shared = own.key + 1

    def _push(self, item: Input) -> None:
        with self._guard:
            if isinstance(item, Silence):
                self.pipeline.advance(item.time_s)
            else:
                self.pipeline.push(item)


def _joined(inputs: list[Input]) -> Iterator[Input]:
    """Join runs of samples that have the same columns."""
    for columns, run in groupby(inputs, _columns):
        if not columns:
            yield from run
        else:
            parts = (cast(Samples, samples)[:columns] for samples in run)
            yield Samples(*map(np.concatenate, zip(*parts, strict=True)))


def _columns(item: Input) -> int:
    return 3 + (item.pupil is not None) if isinstance(item, Samples) else 0


def _share_moves(own: Trial, live: Trial) -> None:
    """Keep an ended trial's moves once, as they are most of its size."""
    pairs = zip(own.rois.changing, live.rois.changing, strict=False)
    for tracks, same in (own.placements, live.placements), *pairs:
        if (tracks.until_s, tracks.last.tolist()) == (same.until_s, same.last.tolist()):
            tracks.keyframes = same.keyframes


def _reach_s(item: Input) -> float:
    if isinstance(item, Samples) and len(item.time_s):
        return float(item.time_s[-1])
    if isinstance(item, Fixation):
        return item.onset_s if math.isnan(item.offset_s) else item.offset_s
    return item.time_s if isinstance(item, Silence) else -math.inf
