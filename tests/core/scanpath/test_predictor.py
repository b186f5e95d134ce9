import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage.data import astronaut

from gazegraph import GazegraphError
from gazegraph.images import Picture
from gazegraph.scanpath import Model, Predictor, predict
from looks import without_the_model

FIXTURES = Path(__file__).parents[2] / "fixtures"
FACE = (224, 118)


@pytest.fixture(scope="module")
def picture(tmp_path_factory):
    file = tmp_path_factory.mktemp("images") / "astronaut.png"
    Image.fromarray(astronaut()).save(file)
    return Picture(file)


@pytest.fixture(scope="module")
def predictor(picture):
    return Predictor.of(picture, 16, model=Model.shipped(semantic=False))


def test_the_likeliest_path_begins_on_the_face(predictor):
    first = predictor.path()[0]
    assert (first.x, first.y) == pytest.approx(FACE, abs=50)
    assert 100 < first.duration_ms < 400


def test_by_default_it_does_so_from_cue_maps(picture):
    predictor = Predictor.of(picture)
    assert predictor.model.recipe.semantics == "maps"
    assert predictor.path()[0][:2] == pytest.approx(FACE, abs=40)


def test_a_long_path_goes_on_from_a_short_one_and_does_not_stare(predictor):
    long = np.array(predictor.path(60))
    assert long[:4] == pytest.approx(np.array(predictor.path(4)))
    assert np.hypot(*np.diff(long[:, :2], axis=0).T).min() > 0
    assert len(np.unique(long[:, :2], axis=0)) > 30


def test_a_seed_decides_a_sample(predictor):
    assert predictor.path(9, 0) == predictor.path(9, 0) != predictor.path(9, 1)


def test_plain_samples_follow_the_stated_probability(predictor):
    chances = predictor.next_fixation()
    firsts = np.array([predictor.path(1, seed, focused=False)[0] for seed in range(1000)])
    edges = [np.linspace(0, 512, cells + 1) for cells in chances.shape]
    counts = np.histogram2d(firsts[:, 1], firsts[:, 0], edges)[0]
    assert counts.cumsum() / 1000 == pytest.approx(chances.cumsum(), abs=0.06)


def test_the_next_fixation_depends_on_the_history(predictor):
    left, right = (predictor.next_fixation([FACE, (x, 400)]) for x in (60, 450))
    rows, columns = left.shape
    assert left.sum() == pytest.approx(1)
    assert left[:, : columns // 3].sum() > 2 * right[:, : columns // 3].sum()
    bits = predictor.log2_density(np.array([FACE, (60, 400), (0, 0)], float))
    assert bits[2] == pytest.approx(np.log2(left[0, 0] * rows * columns), abs=1e-4)


@pytest.mark.parametrize(
    ("mode", "size"), [("L", (1, 1)), ("RGBA", (3000, 2)), ("I;16", (30, 500)), ("P", (3840, 2160))]
)
def test_paths_stay_on_an_image_of_any_kind(tmp_path, mode, size):
    Image.new(mode, size).save(tmp_path / "a.png")
    predictor = Predictor.of(Picture(tmp_path / "a.png"), compute_cues=False)
    paths = np.array(predictor.path(14) + predictor.path(14, seed=1))
    assert np.all((paths >= 0) & (paths <= (*size, 1e5)))


def test_with_no_geometry_a_larger_copy_gives_the_same_path(picture, tmp_path):
    Image.fromarray(astronaut().repeat(2, 0).repeat(2, 1)).save(tmp_path / "a.png")
    doubled = np.array(predict(Picture(tmp_path / "a.png"), length=2))
    assert doubled == pytest.approx(np.array(predict(picture, length=2)) * (2, 2, 1), rel=0.01)


@pytest.mark.slow
def test_predicting_does_not_load_torch(picture):
    code = (
        "import sys, pathlib, gazegraph.images as i, gazegraph.scanpath as s;"
        "s.predict(i.Picture(pathlib.Path(sys.argv[1])), seed=1);"
        "sys.exit(bool({'torch', 'pandas', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code, picture.path]).returncode == 0


def test_bad_arguments_are_refused(picture, predictor, monkeypatch):
    with pytest.raises(GazegraphError, match="length"):
        predictor.path(0)
    with pytest.raises(GazegraphError, match="px_per_degree"):
        predict(picture, 0)
    with pytest.raises(GazegraphError, match="no position"):
        predictor.next_fixation([(np.nan, 3)])
    without_the_model(monkeypatch, picture.path.parent)
    with pytest.raises(GazegraphError, match="gazegraph prepare"):
        Predictor.of(picture, model=Model.shipped(semantic=True))


def test_a_saved_model_gives_the_same_paths(predictor, tmp_path):
    predictor.model.save(tmp_path / "model")
    again = Predictor(Model.load(tmp_path / "model"), predictor.field)
    assert again.path(8) + again.path(8, 1) == predictor.path(8) + predictor.path(8, 1)


@pytest.mark.parametrize(
    "file", sorted(FIXTURES.glob("*/scanpath.npz")), ids=lambda f: f.parent.name
)
def test_the_model_of_every_release_opens_and_finds_the_face(file, picture):
    path = Predictor.of(picture, model=Model.load(file)).path()
    assert path[0][:2] == pytest.approx(FACE, abs=50)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scanpath_format": 3}, "newer.*Upgrade"),
        ({"policy": np.full((6, 10), np.nan)}, "damaged"),
        ({"viewer": np.zeros(3)}, "damaged"),
        ({"images": np.array([print], object)}, "damaged"),
    ],
)
def test_a_newer_damaged_or_pickled_model_is_refused(tmp_path, change, message):
    with np.load(FIXTURES / "0.1.0" / "scanpath.npz") as stored:
        np.savez(tmp_path / "model.npz", **dict(stored) | change)
    with pytest.raises(GazegraphError, match=message):
        Model.load(tmp_path / "model.npz")


def test_a_file_that_is_no_model_is_refused(picture):
    with pytest.raises(GazegraphError, match="no scanpath model"):
        Model.load(picture.path)
    with pytest.raises(GazegraphError, match="cannot be opened"):
        Model.load(picture.path.with_name("absent.npz"))
