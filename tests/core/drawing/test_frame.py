import json
from itertools import permutations

import numpy as np
import pytest

from gaze import A, B, C, looks, run
from gazegraph.drawing.frame import describe
from gazegraph.drawing.trial_view import Graphs, TrialView
from gazegraph.geometry import Stimulus
from gazegraph.inputs import Detection, RegionChange, TrialEnd, TrialStart
from gazegraph.rois.graph import RoiGraph
from gazegraph.rois.pool import GrowingPool, Pool
from gazegraph.rois.regions import grid, mask, rectangle
from gazegraph.rois.snapshot import Snapshot
from gazegraph.settings import Settings
from gazegraph.study.pooling import fixations_of

IMAGE, BOX = Stimulus("a.png", (1000, 800)), (0, 0, 1000, 800)


def trials_of(*inputs):
    return run(*inputs)[0].trials


def shown(trials, time_s, scope="viewing", detections=()):
    *earlier, trial = trials
    pool = Pool([("", fixations_of(other.viewings[0])) for other in earlier], Settings())

    def graphs(viewing):
        own = viewing.graph.snapshot()
        return Graphs(own, GrowingPool(pool).snapshot(own), pool.handles, earlier)

    view = TrialView(trial, time_s, scope, graphs)
    described = describe(view, BOX, {trial.viewings[0]: detections}, heat=True)
    return json.loads(json.dumps(described, allow_nan=False))


def listed(scene):
    return [(row["name"], row["fixations"], row["dwell_s"]) for row in scene["rois"]["rows"]]


@pytest.mark.parametrize("binning", ["merging", "katti"])
def test_a_history_gives_the_graph_as_it_stood_after_every_fixation(binning):
    random = np.random.default_rng(1)
    graph, seen = RoiGraph((30.0, 30.0), Settings(binning=binning)), []
    for handle in range(300):
        previous = handle - 1 if handle and random.random() < 0.9 else None
        graph.add(*random.uniform(0, 600, 2), random.random(), previous)
        if random.random() < 0.1:
            graph.amend(handle, None)
        seen.append((graph.rois, graph.counts))
    history = graph.snapshot()
    for stop, (rois, counts) in enumerate(seen, 1):
        standing = history.before(stop)
        np.testing.assert_allclose([r[:-1] for r in standing.rois], [r[:-1] for r in rois])
        np.testing.assert_array_equal(standing.counts, counts)


def test_merges_are_followed_to_the_oldest_roi_and_only_once_they_happen():
    rows = np.array(
        [[0, 0, 1, 1, -1], [9, 0, 1, 2, 0], [3, 0, 1, 3, 1], [6, 0, 1, 2, 2], [2, 0, 1, 1, 3]],
        float,
    )
    history = Snapshot(rows, ((3, 3, 2), (4, 2, 1)), (1, 1))
    assert [history.before(stop).roi_by_handle.tolist() for stop in (3, 4, 5)] == [
        [1, 2, 3],
        [1, 2, 2, 2],
        [1, 1, 1, 1, 1],
    ]


def test_an_instant_shows_nothing_of_what_came_after_it():
    trials = trials_of(TrialStart(0, IMAGE), *looks(A, B, A, C, start_s=0.1), TrialEnd(1.2))
    assert listed(shown(trials, 0.05)) == []
    scene = shown(trials, 0.65)
    assert listed(scene) == [("1", 2, 0.25), ("2", 1, 0.2)]
    assert [row["current"] for row in scene["rois"]["rows"]] == [True, False]
    assert scene["matrix"]["counts"] == [[0, 1], [1, 0]]
    visits = scene["timeline"]["lanes"][0]["visits"]
    assert [(start, end, roi["id"]) for start, end, roi in visits] == [
        (0.1, 0.3, 1),
        (0.35, 0.55, 2),
        (0.6, 0.65, 1),
    ]


def test_the_pool_holds_the_earlier_viewings_and_this_one_so_far():
    first = TrialStart(0, IMAGE), *looks(A, B), TrialEnd(0.5)
    trials = trials_of(*first, TrialStart(2, IMAGE), *looks(B, C, start_s=2.1), TrialEnd(3))
    assert listed(shown(trials, 2.0, "pool")) == [("1", 1, 0.2), ("2", 1, 0.2)]
    assert listed(shown(trials, 2.2, "pool")) == [("1", 1, 0.2), ("2", 2, 0.3)]
    assert listed(shown(trials, 2.2, "study")) == [("1", 1, 0.2), ("2", 2, 0.4), ("3", 1, 0.2)]
    assert listed(shown(trials, 2.2)) == [("1", 1, 0.1)]


def test_a_detection_names_the_roi_inside_it():
    trials = trials_of(TrialStart(0, IMAGE), *looks(A, B), TrialEnd(1))
    scene = shown(trials, 1, detections=(Detection("head", 650, 150, 750, 250, 0.9),))
    assert [label[2] for label in scene["layers"]["names"]] == ["1", "2 head"]


def test_a_moving_roi_is_drawn_where_it_was_and_keeps_its_dwell():
    here, there = rectangle("ball", 150, 150, 100, 100), rectangle("ball", 650, 150, 100, 100)
    moves = RegionChange(0.22, "ball", there), RegionChange(0.48, "ball", None)
    trials = trials_of(TrialStart(0, IMAGE, regions=(here,)), *moves, *looks(A, B, C), TrialEnd(1))
    lying = [[r for _, r in trials[0].rois.regions(time_s, None)] for time_s in (0.1, 0.3, 0.6)]
    assert lying == [[here], [there], []]
    assert shown(trials, 0.3)["layers"]["rois"][0][1][:2] == [650, 150]
    assert ("ball", 2, 0.4) in listed(shown(trials, 1))


def test_a_mask_is_outlined_and_hundreds_of_rois_are_cut_to_the_most_seen():
    inside = np.zeros((800, 1000), bool)
    inside[150:250, 100:300] = True
    regions = mask("shape", inside), *grid("cell", 0, 0, 1000, 800, 20, 25)
    scene = shown(trials_of(TrialStart(0, IMAGE, regions=regions), *looks(A, C), TrialEnd(1)), 1)
    corners = np.reshape(scene["layers"]["rois"][0][1], (-1, 2))
    assert [*corners.min(axis=0), *corners.max(axis=0)] == [100.5, 150.5, 299.5, 249.5]
    assert ("cell_r16c18", 1, 0.2) in listed(scene)
    assert scene["rois"]["note"] == "and 473 with less dwell"
    assert [roi["id"] for roi in scene["defined_matrix"]["rois"]] == ["cell_r6c6", "cell_r16c18"]


def test_where_arrows_are_too_many_the_rarest_all_go_and_the_figure_says_so():
    places = [(100.0 + 250 * (i % 4), 100.0 + 250 * (i // 4)) for i in range(12)]
    once_each = [place for pair in permutations(places, 2) for place in pair]
    trials = trials_of(TrialStart(0, IMAGE), *looks(*once_each), TrialEnd(99))
    counts = trials[0].viewings[0].graph.counts
    *arrows, footnote = shown(trials, 99)["layers"]["arrows"]
    rarest = int(footnote[2].split()[2])
    assert len(arrows) == (counts >= rarest).sum() <= 80 < (counts >= rarest - 1).sum()
