import shutil

import numpy as np
import pytest
from PIL import Image

from gazegraph import GazegraphError
from gazegraph.cues import backbone, cache
from gazegraph.cues.cache import compute_missing, find_cues, get_cues, prepare
from gazegraph.cues.maps import ATTRIBUTES
from gazegraph.images import Picture
from looks import save_turned, use_colours_as_features, without_the_model

PIXELS = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)


@pytest.fixture
def calls(monkeypatch, tmp_path):
    calls = use_colours_as_features(monkeypatch)
    monkeypatch.setenv("GAZEGRAPH_CACHE", str(tmp_path / "cache"))
    return calls


@pytest.fixture
def image(tmp_path):
    (tmp_path / "images").mkdir()
    Image.fromarray(PIXELS).save(tmp_path / "images" / "a.png")
    return tmp_path / "images" / "a.png"


def test_maps_are_computed_once_and_follow_the_content_not_the_name(calls, image):
    assert find_cues(Picture(image)) is None
    assert prepare(image) == prepare(image) == {image.parent / "gazegraph-cues"}
    renamed = Picture(image.rename(image.with_name("b.png")))
    assert {*ATTRIBUTES, "density", "action"} <= get_cues(renamed).maps.keys()
    assert len(calls) == 1
    Image.fromarray(255 - PIXELS).save(renamed.path)
    assert find_cues(renamed) is None


def test_computed_maps_equal_cached_ones_and_leave_the_image_folder_alone(calls, image):
    fresh, cached = get_cues(Picture(image)), find_cues(Picture(image))
    assert all(np.array_equal(fresh.maps[name], cached.maps[name]) for name in fresh.maps)
    assert list(image.parent.iterdir()) == [image]
    assert prepare(image) == {image.parent / "gazegraph-cues"}
    assert len(calls) == 1


def test_a_turned_image_is_prepared_as_stored_and_upright(calls, image):
    prepare(save_turned(PIXELS, image))
    assert find_cues(Picture(image)).maps["face"].shape == (24, 32)
    assert find_cues(Picture(image, upright=False)).maps["face"].shape == (32, 24)


def test_a_folder_that_cannot_be_written_to_uses_the_users_cache(calls, image, tmp_path):
    (image.parent / "gazegraph-cues").touch()  # unlike a missing permission, this stops root too
    assert prepare(image) == {tmp_path / "cache" / "cues"}
    assert find_cues(Picture(image)) is not None


def test_maps_of_other_weights_are_not_used(calls, image, tmp_path, monkeypatch):
    prepare(image)
    weights = shutil.copytree(cache.WEIGHTS, tmp_path / "weights")
    monkeypatch.setattr(cache, "WEIGHTS", weights)
    monkeypatch.setattr(cache, "_version", cache._version.__wrapped__)
    assert find_cues(Picture(image)) is not None
    np.savez(weights / "density.npz", changed=1)
    assert find_cues(Picture(image)) is None


def test_a_long_wait_shows_its_progress_and_a_damaged_image_costs_no_other(calls, image, capsys):
    pictures = [Picture(image.with_name(f"{n}.png")) for n in range(12)]
    for n, picture in enumerate(pictures):
        Image.fromarray(PIXELS // (n + 1)).save(picture.path)
    pictures[0].path.write_text("no image")
    compute_missing(pictures)
    assert all(map(find_cues, pictures[1:]))
    assert "Computing cue maps: 10 of 11" in capsys.readouterr().err


def test_an_array_gets_the_maps_of_its_file_and_they_are_kept(calls, image):
    assert np.array_equal(get_cues(PIXELS).content, get_cues(Picture(image)).content)
    get_cues(PIXELS.copy())
    assert len(calls) == 2
    assert get_cues(PIXELS.reshape(40, 30, 3)).content.shape[:2] == (32, 24)


def test_without_the_model_prepared_maps_serve_and_its_lack_is_said_once(
    calls, image, tmp_path, monkeypatch, caplog
):
    prepare(image)
    other = Picture(save_turned(PIXELS, image.with_name("b.png")))
    without_the_model(monkeypatch, tmp_path)
    compute_missing([Picture(image)])
    assert get_cues(Picture(image)) is not None and not caplog.text
    assert get_cues(other) is get_cues(other) is None
    assert caplog.text.count("DINOv2 cannot be loaded") == 1
    with pytest.raises(backbone.ModelUnavailable, match=r'"b\.png" has no cue maps.*prepare'):
        compute_missing([Picture(image), other])


def test_a_half_copied_file_is_computed_again_and_a_newer_one_refused(calls, image):
    (path,) = prepare(image).pop().iterdir()
    path.write_bytes(path.read_bytes()[:5000])
    assert find_cues(Picture(image)) is None
    prepare(image)
    assert find_cues(Picture(image)) is not None
    np.savez(path, format=cache.FORMAT + 1)
    with pytest.raises(GazegraphError, match="newer gazegraph"):
        find_cues(Picture(image))


def test_content_is_the_weighted_mean_of_the_features(calls, image):
    Image.fromarray(np.repeat(np.uint8([[0] * 16 + [192] * 16]), 24, axis=0)).save(image)
    weights = np.zeros((24, 32), np.float32)
    weights[3, 2], weights[20, 30] = 1, 3
    expected = 0.25 * -1 + 0.75 * 0.5
    assert get_cues(Picture(image)).content_at(weights) == pytest.approx(expected, abs=0.005)
