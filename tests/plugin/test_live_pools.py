"""The frame loop and the monitor have the pooled ROIs that `analyze` gives for the same trials."""

import threading
from types import SimpleNamespace

import numpy as np

from gaze import SCREEN, A, B, looks
from gazegraph.geometry import Stimulus
from gazegraph.inputs import TrialEnd, TrialStart
from gazegraph.pipeline.pipeline import Pipeline
from gazegraph.rois.regions import rectangle
from gazegraph.study.pooling import pool_scenes
from psychopy_gazegraph.coder.pools import LivePools
from psychopy_gazegraph.monitor.relay import Live
from psychopy_gazegraph.monitor.server import ViewRequest
from psychopy_gazegraph.monitor.update import Update

IMAGE, LEFT = Stimulus("a.png", (1000, 700)), rectangle("left", 0, 0, 500, 700)


def trial(number, places=None, image=IMAGE):
    scattered = np.random.default_rng(number).uniform(50, 650, (12, 2)).tolist()
    start = TrialStart(10 * number, image, f"s{number}", regions=(LEFT,))
    return [start, *looks(*(places or scattered), start_s=10 * number), TrialEnd(10 * number + 9)]


def viewings_of(*trials):
    pipeline = Pipeline(SCREEN)
    for item in (item for own in trials for item in own):
        pipeline.push(item)
    pipeline.finish()
    return pipeline.viewings


def analyzed(*numbers):
    return pool_scenes(viewings_of(*map(trial, numbers)), None)["a.png"].pool.rois


class Run:
    def __init__(self, earlier, prepare=list):
        self.pipeline, listeners = Pipeline(SCREEN), []
        parts = {"pipeline": self.pipeline, "lock": threading.RLock(), "listen": listeners.append}
        self.pools = LivePools(SimpleNamespace(**parts, now=lambda: 0.0), earlier, None, prepare)
        (self.heard,) = listeners

    def push(self, *inputs):
        for item in inputs:
            self.heard([item], self.pipeline.push(item))
        return self.pipeline.viewings[-1]


def test_a_trial_starts_with_the_rois_of_all_before_it_and_keeps_their_ids():
    another = trial(4, image=Stimulus("a.png", (900, 700)))
    run = Run(viewings_of(trial(1), trial(2), trial(3), another))
    assert run.pools.ahead(IMAGE, wait=False) == analyzed(1, 2, 3)
    run.push(*trial(5))
    before = analyzed(1, 2, 3, 5)
    last = before[-1]
    viewing = run.push(*trial(6, [(last.x, last.y)] * 20 + [(990, 690)])[:-1])
    rois = run.pools.rois(viewing, wait=True)
    assert [roi[:8] for roi in rois[:-2]] == [roi[:8] for roi in before[:-1]]
    assert (rois[-2].id, rois[-2].fixations) == (last.id, last.fixations + 20)
    assert run.pools.current(viewing) == rois[-1].id == last.id + 1
    run.pools.close()


def test_a_frame_never_waits_for_the_pool():
    go = threading.Event()
    run = Run([], prepare=lambda _: go.wait(60))
    viewing = run.push(*trial(1, [A, A, B]), *trial(2, [B])[:-1])
    assert (run.pools.rois(viewing, wait=False), run.pools.current(viewing)) == ((), None)
    go.set()
    assert [roi.fixations for roi in run.pools.rois(viewing, wait=True)] == [2, 2]
    assert run.pools.current(viewing) == 2
    run.pools.close()


def test_all_so_far_has_the_earlier_participants_and_their_defined_rois():
    live = Live(Pipeline(SCREEN), None, viewings_of(trial(1), trial(2)))
    live.take(Update([*trial(3), *trial(4), *looks(A, start_s=60)], 61.0, None, None, False))
    rows = live.frame(ViewRequest(scope="pool"))["scene"]["rois"]["rows"]
    expected = {roi.id: roi.fixations for roi in analyzed(1, 2, 3, 4)}
    on_left = sum(fixation.x < 500 for n in (1, 2, 3, 4) for fixation in trial(n)[1:-1])
    assert {row["id"]: row["fixations"] for row in rows} == expected | {"left": on_left}
