"""The trials as `analyze` will find them, however the gaze was delivered.

The live pipeline cannot wait: it takes a silence for a hole, and may get a flip's marker after the
gaze that followed the flip. This one waits for as long as the tracker is there, and takes gaze only
after its markers.
"""

import math
from collections import deque

from gazegraph.inputs import Fixation, Input, Restart, Samples, Silence, Timed
from gazegraph.pipeline.pipeline import Pipeline
from psychopy_gazegraph.live.alerts import Guard


class Settled:
    def __init__(self, pipeline: Pipeline, guard: Guard) -> None:
        self.pipeline, self._guard = pipeline, guard
        self._waiting: deque[Input] = deque()

    def take(self, inputs: list[Input], until_s: float, connected: bool) -> None:
        """Take what the live pipeline was fed. No marker is still to come before `until_s`."""
        for item in inputs:
            if isinstance(item, Timed):
                self._push(item)
            elif not (connected and isinstance(item, Silence)):
                self._waiting.append(item)
            if isinstance(item, Restart):
                until_s = math.inf
        while self._waiting and not _reach_s(self._waiting[0]) > until_s:
            self._push(self._waiting.popleft())

    def _push(self, item: Input) -> None:
        with self._guard:
            if isinstance(item, Silence):
                self.pipeline.advance(item.time_s)
            else:
                self.pipeline.push(item)


def _reach_s(item: Input) -> float:
    if isinstance(item, Samples) and len(item.time_s):
        return float(item.time_s[-1])
    if isinstance(item, Fixation):
        return item.onset_s if math.isnan(item.offset_s) else item.offset_s
    return item.time_s if isinstance(item, Silence) else -math.inf
