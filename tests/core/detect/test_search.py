"""The search over windows, by itself. test_verification.py adds the cue maps."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from PIL import Image

from gazegraph import GazegraphError
from gazegraph.detect import Search, get_detector
from gazegraph.detect import detect as detect_with_cues
from gazegraph.detect.gaze import Gaze
from gazegraph.detect.scoring import distinct
from gazegraph.images import Picture
from portrait import BOXES, IMAGE, ON_FACE, ON_HELMET, graph, overlap

detect = partial(detect_with_cues, cues=False)
each_detector = pytest.mark.parametrize("label", list(BOXES))


class Counting:
    """A real scanner that keeps the tiles it was asked for."""

    def __init__(self, scanner):
        self.size, self.overhang, self._scanner = scanner.size, scanner.overhang, scanner
        self.tiles = []

    def scan(self, pyramid, tile):
        self.tiles.append(tile)
        return self._scanner.scan(pyramid, tile)

    def cells(self):
        covered = (tile.covered(self.size) for tile in self.tiles)
        return sum((tile.bottom - tile.top) * (tile.right - tile.left) for tile in covered)


def counting(label, **options):
    detector = get_detector(label, **options)
    return replace(detector, scanner=Counting(detector.scanner))


@each_detector
@pytest.mark.parametrize("points", [None, ON_FACE + ON_HELMET, (ON_FACE + ON_HELMET) * 25])
def test_the_best_box_is_the_object(label, points):
    best = detect(IMAGE, get_detector(label), points and graph(points))[0]
    assert best.label == label
    assert overlap(best, label) > 0.5


@each_detector
def test_what_was_not_looked_at_is_not_reported(label):
    found = detect(IMAGE, get_detector(label), graph([(480, 60), (470, 70)]))
    assert all(overlap(box, label) < 0.3 for box in found)


@each_detector
def test_no_fixations_give_no_boxes(label):
    assert detect(IMAGE, get_detector(label), graph([]), keep_all=True) == ()
    assert detect(IMAGE, get_detector(label), graph([(-50, 900)], size=None), keep_all=True) == ()


@each_detector
def test_a_degree_of_calibration_error_does_not_lose_the_object(label):
    shifted = [(x + 17, y + 17) for x, y in ON_FACE + ON_HELMET]
    assert overlap(detect(IMAGE, get_detector(label), graph(shifted))[0], label) > 0.5


@each_detector
@pytest.mark.parametrize("zoom", [0.25, 5.0])
def test_boxes_follow_the_size_of_the_image(label, zoom):
    image = np.array(Image.fromarray(IMAGE).resize((int(512 * zoom),) * 2))
    assert overlap(detect(image, get_detector(label), graph(ON_FACE, zoom))[0], label, zoom) > 0.5


@pytest.mark.parametrize("label", ["face", "head"])
@pytest.mark.parametrize("observers", [1, 15])
def test_a_face_that_fills_the_image_is_found_whole(label, observers):
    image = np.array(Image.fromarray(IMAGE[20:200, 150:300]).resize((450, 540)))
    features = [(204, 101), (246, 103), (224, 120), (224, 144)] * 2 * observers
    gaze = graph([(x - 150, y - 20) for x, y in features], 3, 8, size=(150, 180))
    (box,) = detect(image, get_detector(label), gaze)
    uncropped = replace(box, x0=box.x0 + 450, x1=box.x1 + 450, y0=box.y0 + 60, y1=box.y1 + 60)
    assert overlap(uncropped, label, 3) > 0.5


@pytest.mark.parametrize("px_per_degree", [12.0, 60.0])
def test_the_head_is_found_at_other_viewing_distances(px_per_degree):
    found = detect(IMAGE, get_detector("head"), graph(ON_FACE, px_per_degree=px_per_degree))
    assert overlap(found[0], "head") > 0.5


def test_the_binning_does_not_change_the_boxes():
    head, points = get_detector("head"), ON_FACE + ON_HELMET
    fine = detect(IMAGE, head, graph(points, binning="katti", radius_deg=0.5))
    assert fine
    assert fine == detect(IMAGE, head, graph(points, radius_deg=8))


def test_boxes_are_in_the_pixels_of_the_gaze_when_the_file_is_a_resized_copy():
    assert overlap(detect(IMAGE, get_detector("head"), graph(ON_FACE, 2))[0], "head", 2) > 0.5


def test_an_image_that_was_seen_on_its_side_is_refused():
    with pytest.raises(GazegraphError, match="is 512x400, but was seen as 400x512"):
        detect(IMAGE[:400], get_detector("head"), graph(ON_FACE, size=(400, 512)))


@pytest.mark.parametrize("image", [IMAGE[..., 0], IMAGE / 255, IMAGE[:0]])
def test_an_array_that_is_not_rgb_is_refused(image):
    with pytest.raises(GazegraphError, match="8-bit RGB"):
        detect(image, get_detector("head"))


@pytest.mark.parametrize("kind", ["grey", "rgba", "16-bit", "exif"])
def test_every_kind_of_file_gives_the_same_box(kind, tmp_path):
    colour, path, exif = Image.fromarray(IMAGE[:400]), tmp_path / "a.png", Image.Exif()
    exif[0x0112] = 6 if kind == "exif" else 1
    {
        "grey": colour.convert("L"),
        "rgba": colour.convert("RGBA"),
        "16-bit": Image.fromarray(np.asarray(colour.convert("L")).astype(np.uint16) * 257),
        "exif": colour.rotate(90, expand=True),
    }[kind].save(path, exif=exif)
    head, gaze = get_detector("head"), graph(ON_FACE, size=(512, 400))
    found, plain = detect(Picture(path).load(), head, gaze)[0], detect(IMAGE[:400], head, gaze)[0]
    assert (found.x0, found.y1) == pytest.approx((plain.x0, plain.y1), abs=1)


@each_detector
@pytest.mark.parametrize("size", [(1, 1), (9, 7), (3000, 2), (2, 3000), (300, 200)])
@pytest.mark.parametrize("rule", ["learned", "katti"])
def test_blank_images_of_any_shape_hold_nothing(label, size, rule):
    image, detector = np.full((*size[::-1], 3), 128, np.uint8), get_detector(label, scale_rule=rule)
    assert detect(image, detector, graph([(size[0] / 2, size[1] / 2)] * 9, size=size)) == ()
    assert detect(image, detector) == ()


@each_detector
def test_focusing_computes_under_a_tenth_of_the_cells(label):
    focused, exhaustive = counting(label), counting(label)
    detect(IMAGE, focused, graph((ON_FACE + ON_HELMET) * 25))
    detect(IMAGE, exhaustive)
    assert focused.scanner.cells() < 0.1 * exhaustive.scanner.cells()
    assert any(tile.level % 2 for tile in focused.scanner.tiles), "finer steps of scale"


def test_a_live_search_does_only_what_is_new_and_ends_as_one_search_would():
    detector, gaze = counting("head"), graph([])
    search = Search(IMAGE, detector, cues=False)
    for x, y in ON_HELMET + ON_FACE:
        gaze.add(x, y, 0.25)
        assert search.update(gaze) == detect(IMAGE, get_detector("head"), gaze)
    assert len(set(detector.scanner.tiles)) == len(detector.scanner.tiles) > 0


def test_the_papers_rule_searches_windows_of_the_rois_area():
    detector = counting("face", scale_rule="katti")
    # With a degree of margin the ROI is 96 pixels square, as the face is.
    found = detect(IMAGE, detector, graph([(200, 94), (248, 142)], radius_deg=5, binning="katti"))
    sides = [6 * 512 / 30000**0.5 * 2 ** (tile.level / 12) for tile in detector.scanner.tiles]
    assert sides == pytest.approx([96] * 5, rel=0.2)
    assert overlap(found[0], "face") > 0.5


def test_keep_all_adds_the_boxes_below_the_threshold():
    head, gaze = get_detector("head"), graph(ON_FACE + ON_HELMET)
    every = detect(IMAGE, head, gaze, keep_all=True)
    above = tuple(box for box in every if box.score >= head.threshold(gaze))
    assert detect(IMAGE, head, gaze) == above != every


def test_gaze_is_shared_out_by_count():
    gaze = Gaze(graph([(100, 100)] * 6 + [(400, 300)] * 3), (512, 512))
    assert gaze.spots == pytest.approx(np.array([[100, 100], [400, 300]]), abs=4)
    halves = gaze.shares(np.array([[0.0, 256, 512]]), np.array([[0.0, 512]]))
    assert halves.ravel() == pytest.approx([0.6, 0.3])


def test_overlapping_boxes_become_their_weighted_mean():
    boxes = np.array([[0, 0, 10, 10, 0], [2, 0, 12, 10, 0], [4, 4, 6, 6, 0], [50, 0, 60, 9, 0.0]])
    kept = distinct(boxes, np.array([0.25, 0.75, 0.5, 0.1]))
    assert kept == pytest.approx(np.array([[1.5, 0, 11.5, 10, 0.75], [50, 0, 60, 9, 0.1]]))
