from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from skimage import data

from gazegraph.detect import Search, detect, get_detector
from gazegraph.detect.verification import candidates
from gazegraph.detect.votes import Votes
from gazegraph.images import Picture
from looks import without_the_model
from portrait import BOXES, IMAGE, ON_FACE, ON_HELMET, graph, overlap

each_detector = pytest.mark.parametrize("label", list(BOXES))


def votes_for_one_box():
    """Cells of 10 pixels, of which the sixteen in the box 20, 40, 60, 80 vote for it."""
    logits = np.full((5, 10, 10), -20, np.float32)
    y, x = np.mgrid[45:80:10, 25:60:10]
    logits[:4, 4:8, 2:6] = np.log(np.array([x - 20, y - 40, 60 - x, 80 - y]) / 20)
    logits[4, 4:8, 2:6] = 0
    return Votes(logits, (100, 100))


def test_a_box_settles_on_the_votes_that_are_like_it():
    near, far = votes_for_one_box().settled(np.array([[25.0, 45, 65, 85], [70, 0, 90, 20]]))
    assert near == pytest.approx([20, 40, 60, 80, 0.5, 0.5, 1], abs=1e-4)
    assert far.tolist() == [70, 0, 90, 20, 0, 0, 0]


def test_a_window_moves_a_voted_box_but_makes_none_without_votes():
    windows = np.array([[20, 40, 60, 72, 0.8], [70, 0, 90, 20, 0.99]])
    boxes, _ = candidates(votes_for_one_box(), windows, None)
    # The overlap is 0.8, so the window pulls with 0.8 * sqrt(0.8 * 0.8) against the votes' 1.
    assert boxes == pytest.approx(np.array([[20, 40, 60, (80 + 0.64 * 72) / 1.64]]), abs=1e-4)


@each_detector
@pytest.mark.parametrize("points", [None, ON_FACE[:1], (ON_FACE + ON_HELMET) * 25])
def test_the_one_box_is_the_object(label, points):
    (box,) = detect(IMAGE, get_detector(label), points and graph(points))
    assert overlap(box, label) > 0.6


@each_detector
def test_what_was_not_looked_at_is_not_reported(label):
    for points in ([(480, 60), (470, 70)], [(-50, 900)]):
        assert detect(IMAGE, get_detector(label), graph(points, size=None)) == ()


def test_the_maps_throw_out_faces_that_the_cascade_sees_in_a_motorcycle():
    pixels, face = data.stereo_motorcycle()[0], get_detector("face")
    gaze = graph([(370, 120), (430, 240), (500, 230), (600, 270)], 1, 16, pixels.shape[1::-1])
    assert detect(pixels, face, gaze, cues=False)
    assert detect(pixels, face, gaze) == detect(pixels, face) == ()


def test_a_head_that_fills_the_image_is_found_whole():
    image = np.array(Image.fromarray(IMAGE[20:200, 150:300]).resize((450, 540)))
    (box,) = detect(image, get_detector("head"), graph([(54, 81), (74, 124)], 3, 8, (150, 180)))
    uncropped = replace(box, x0=box.x0 + 450, x1=box.x1 + 450, y0=box.y0 + 60, y1=box.y1 + 60)
    assert overlap(uncropped, "head", 3) > 0.6


def test_boxes_are_in_the_pixels_of_the_gaze_and_a_live_search_ends_as_one_search_would():
    head, gaze = get_detector("head"), graph([], 2)
    search = Search(IMAGE, head)
    for x, y in ON_HELMET + ON_FACE:
        gaze.add(2 * x, 2 * y, 0.25)
        found = search.update(gaze)
    assert found == detect(IMAGE, head, gaze)
    assert overlap(found[0], "head", 2) > 0.6


def test_without_the_model_the_windows_serve_alone_and_a_warning_says_so(
    tmp_path, monkeypatch, caplog
):
    Image.fromarray(IMAGE).save(tmp_path / "a.bmp")
    without_the_model(monkeypatch, tmp_path)
    head, gaze = get_detector("head"), graph(ON_FACE)
    assert detect(Picture(tmp_path / "a.bmp"), head, gaze) == detect(IMAGE, head, gaze, cues=False)
    assert "DINOv2 cannot be" in caplog.text
