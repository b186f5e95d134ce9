from gazegraph.detect import looked_at, name_rois
from gazegraph.inputs import Detection
from portrait import graph

HEAD = Detection("head", 80, 20, 140, 90, 0.5)
PERSON = Detection("person", 40, 20, 200, 400, 0.9)
DOG = Detection("dog", 400, 400, 500, 500, 0.9)


def test_an_roi_takes_the_name_of_the_smallest_box_that_holds_it():
    gaze = graph([(110, 50), (112, 55), (110, 300), (400, 50)])
    assert name_rois(gaze, [PERSON, HEAD, DOG]) == {1: "head", 2: "person"}


def test_one_stray_fixation_does_not_name_an_roi():
    gaze = graph([(145, 50), (165, 50), (170, 50)], binning="katti")
    assert name_rois(gaze, [HEAD]) == {}
    assert name_rois(graph([]), [HEAD]) == {}


def test_a_box_is_looked_at_from_half_a_degree_away():
    assert looked_at([HEAD, DOG], graph([(151, 50), (387, 450)])) == [HEAD]
