import numpy as np
import pytest

from gazegraph import Settings
from gazegraph.rois import graph as graph_module
from gazegraph.rois.graph import RoiGraph
from gazegraph.rois.transitions import interaction, transition_probability


def graph_of(*fixations, size=None):
    graph, previous = RoiGraph((10, 10), Settings(3, "katti"), size), None
    for fixation in fixations:
        previous = graph.add(*fixation, previous)[0]
    return graph


def test_a_small_example_worked_by_hand():
    # man, man, book, man, dog, book: the second look at the man is 2 degrees from the first
    graph = graph_of(
        *[(100, 100, 0.2), (120, 100, 0.2), (300, 100, 0.3)],
        *[(110, 130, 0.1), (100, 300, 0.1), (300, 120, 0.1)],
    )
    man, book, dog = graph.rois
    assert man[:10] == pytest.approx((1, 110, 110, 90, 90, 130, 140, 3, 0.5, 0.5))
    assert (book.bias_weight, dog.bias_weight) == pytest.approx((0.4, 0.1))
    assert graph.counts.tolist() == [[0, 1, 1], [1, 0, 0], [0, 1, 0]]
    assert transition_probability(graph.counts).tolist() == [[0, 0.5, 0.5], [1, 0, 0], [0, 1, 0]]
    assert interaction(graph.counts).tolist() == [[0, 1.5, 0.5], [1.5, 0, 1], [0.5, 1, 0]]


def test_boxes_stay_on_the_image():
    assert graph_of((2, 98, 0.1), size=(100, 100)).rois[0][3:7] == (0, 88, 12, 100)


def test_a_merge_keeps_the_older_id_and_counts_again(monkeypatch):
    answers = iter([(1, ()), (2, ()), (3, ()), (2, ()), (1, [(2, 1)]), (4, ())])

    class Scripted:
        def add(self, x, y):
            return next(answers)

    monkeypatch.setattr(graph_module, "make_binner", lambda settings: Scripted())
    graph = graph_of(*[(x, 0, 0.1) for x in (0, 40, 200, 40, 20, 400)])
    assert [(roi.id, roi.fixations, roi.x) for roi in graph.rois] == [
        (1, 4, 25),
        (3, 1, 200),
        (4, 1, 400),
    ]
    assert graph.transitions == {(1, 3): 1, (3, 1): 1, (1, 4): 1}


def test_reading_along_the_way_changes_nothing():
    points = np.random.default_rng(1).uniform(0, 200, (60, 2)).tolist()
    watched = RoiGraph((10, 10), Settings())
    unwatched = RoiGraph((10, 10), Settings())
    for i, (x, y) in enumerate(points):
        for graph in watched, unwatched:
            graph.add(x, y, 0.0, i - 1 if i else None)
        assert sum(roi.fixations for roi in watched.rois) == i + 1
        for graph in watched, unwatched:
            graph.amend(i, (x + 1, y, 0.2))
    assert (watched.rois, watched.transitions) == (unwatched.rois, unwatched.transitions)


@pytest.mark.parametrize("final_x", [300, 100])
def test_a_closed_graph_is_binned_again_by_where_each_fixation_began(final_x):
    graph = RoiGraph((10, 10), Settings(radius_deg=30))
    for x, end_x in (100, 100), (300, final_x):
        graph.amend(graph.add(x, 50)[0], (end_x, 50, 0.2))
    graph.close()
    again = graph.rebinned(Settings(radius_deg=3))
    assert (len(graph.rois), [roi.x for roi in again.rois]) == (1, [100, final_x])
