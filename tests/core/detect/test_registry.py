import sys

import numpy as np
import pytest

from gazegraph import GazegraphError
from gazegraph.detect import detect, get_detector, weights
from gazegraph.inputs import Detection
from portrait import IMAGE, ON_FACE, graph, overlap

OWN = """
from gazegraph.inputs import Detection

def halves(image):
    return [("left", 0, 0, 256, 512, 0.4), ("right", 256, 0, image.shape[1], 512, 0.6)]

class AtRois:
    def open(self, image):
        return lambda graph: [Detection("roi", *roi[3:7], roi.fixations) for roi in graph.rois]

    def threshold(self, graph):
        return 2

def backwards(image):
    return [("box", 9, 9, 1, 1, 0.5)]

def broken(image):
    return 1 / 0
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own_detectors.py").write_text(OWN)
    return tmp_path / "own_detectors.py"


def test_a_users_function_is_focused_by_keeping_what_was_looked_at(own):
    detector = get_detector("own_detectors:halves")
    assert [box.label for box in detect(IMAGE, detector)] == ["right", "left"]
    assert detect(IMAGE, detector, graph(ON_FACE)) == (Detection("left", 0, 0, 256, 512, 0.4),)


def test_a_users_class_is_given_the_rois(own):
    gaze = graph([(100, 100), (100, 100), (400, 400)])
    found = detect(IMAGE, get_detector(f"{own}:AtRois"), gaze)
    assert found == (Detection("roi", 76, 76, 124, 124, 2),)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("heads", "Choose face, head, person or detr"),
        ("absent:find", "No module named 'absent'"),
        ("absent.py:find", "cannot be loaded"),
        ("own_detectors.py:absent", 'no function or detector "absent"'),
        ("own_detectors.py:backwards", "x0 < x1"),
        ("own_detectors.py:broken", "ZeroDivisionError"),
    ],
)
def test_a_wrong_detector_gives_its_cause(own, name, message):
    with pytest.raises(GazegraphError, match=message):
        detect(IMAGE, get_detector(name))


def test_the_papers_rule_is_refused_where_it_would_do_nothing():
    with pytest.raises(GazegraphError, match="is for face, head and person"):
        get_detector("detr", scale_rule="katti")


def test_saved_weights_give_the_same_boxes(tmp_path):
    weights.save(get_detector("person"), tmp_path)
    again, gaze = get_detector("person", weights=tmp_path), graph(ON_FACE)
    assert detect(IMAGE, again, gaze, cues=False) == detect(
        IMAGE, get_detector("person"), gaze, cues=False
    )


@pytest.mark.parametrize(
    ("arrays", "message"),
    [({"format": 99}, "newer gazegraph"), ({"format": np.array([{}])}, "cannot be read")],
)
def test_newer_and_pickled_files_are_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "head.npz", **arrays)
    with pytest.raises(GazegraphError, match=message):
        get_detector("head", weights=tmp_path)


def test_detr_without_the_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr("gazegraph.detect.detr.is_installed", lambda: False)
    with pytest.raises(GazegraphError, match="pip install torch transformers"):
        get_detector("detr:anywhere")


@pytest.mark.semantic
def test_detr_says_how_to_supply_a_missing_model(tmp_path):
    pytest.importorskip("transformers")
    with pytest.raises(GazegraphError, match=r"model\.safetensors from huggingface\.co"):
        get_detector(f"detr:{tmp_path}")


@pytest.mark.semantic
def test_detr_finds_the_person():
    pytest.importorskip("transformers")
    best = detect(IMAGE, get_detector("detr"), graph(ON_FACE))[0]
    assert best.label == "person"
    assert overlap(best, "person") > 0.8


def test_a_mistyped_scale_rule_is_refused():
    with pytest.raises(GazegraphError, match='scale_rule is "Katti"'):
        get_detector("head", scale_rule="Katti")
