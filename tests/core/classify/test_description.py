import numpy as np
import pytest
from PIL import Image
from skimage import data

from gazegraph import GazegraphError
from gazegraph.classify import describe
from gazegraph.detect import detect, get_detector
from gazegraph.images import Picture
from gazegraph.inputs import Verdict
from gazegraph.pipeline.scene import Scene
from looks import FACE, HELMET, astronaut, graph_of, save_turned

PATH = (FACE, HELMET, FACE, FACE)


def described(path, *fixations, **geometry):
    return describe(
        Scene(path.name, Picture(path), graph_of(*fixations, **geometry), []), with_maps=False
    )


def kinds(found):
    return {box.label for box in found.detections}


def test_the_detectors_find_the_face_but_give_no_verdict(tmp_path):
    found = described(astronaut(tmp_path / "a.png"), *PATH)
    assert "face" in kinds(found)
    assert found.verdict.model == "none"


def test_no_fixations_gives_undecided_and_no_boxes(tmp_path):
    found = described(astronaut(tmp_path / "a.png"))
    assert found == (Verdict(0.5, "undecided", "none"), [], ())


def test_doubtful_boxes_are_not_kept(tmp_path):
    pixels = data.stereo_motorcycle()[0]
    Image.fromarray(pixels).save(tmp_path / "a.png")
    looks, size = [(370, 120), (430, 240), (500, 230), (600, 270)], pixels.shape[1::-1]
    boxes = detect(pixels, get_detector("face"), graph_of(*looks, size=size), cues=False)
    sure = [box for box in boxes if box.score >= 0.75]
    kept = described(tmp_path / "a.png", *looks, size=size).detections
    assert [box for box in kept if box.label == "face"] == sure != list(boxes)


def test_rgba_and_turned_files_give_the_same_results_as_a_plain_one(tmp_path):
    plain = described(astronaut(tmp_path / "a.png"), *PATH)
    Image.fromarray(data.astronaut()).convert("RGBA").save(tmp_path / "rgba.tif")
    assert described(tmp_path / "rgba.tif", *PATH) == plain
    assert described(save_turned(data.astronaut(), tmp_path / "turned.png"), *PATH) == plain
    assert described(tmp_path / "a.png", *PATH, size=None) == plain


def test_a_file_that_lies_on_its_side_is_named(tmp_path):
    Image.new("RGB", (80, 60)).save(tmp_path / "a.png")
    with pytest.raises(GazegraphError, match=r'a\.png": the image is 80x60'):
        described(tmp_path / "a.png", (30, 30), size=(60, 80))


def test_16_bit_grey_gives_the_same_results_as_8_bit_grey(tmp_path):
    grey = data.astronaut()[..., 1]
    Image.fromarray(grey).save(tmp_path / "8.tif")
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "16.tif")
    found = described(tmp_path / "8.tif", *PATH)
    assert found == described(tmp_path / "16.tif", *PATH)
    assert "face" in kinds(found)


@pytest.mark.parametrize("side", [1, 8, 3840])
def test_tiny_and_huge_images_are_searched(tmp_path, side):
    image = Image.fromarray(data.astronaut()).resize((side, side), Image.Resampling.BILINEAR)
    image.save(tmp_path / "a.bmp")
    path, geometry = np.array(PATH) * side / 512, {"px_per_degree": side / 32, "size": image.size}
    found = described(tmp_path / "a.bmp", *path, **geometry)
    assert ("face" in kinds(found)) == (side > 8)
