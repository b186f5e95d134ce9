import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

from gazegraph import GazegraphError
from portrait import IMAGE, ON_FACE, overlap
from psychopy_gazegraph.cli import build_app


@pytest.fixture
def arguments(tmp_path):
    """Two copies of a portrait: the face of one was looked at, and a corner of the other."""
    rows = [("face.png", "s01", i, x, y, 250) for i, (x, y) in enumerate(ON_FACE)]
    rows.append(("corner.png", "s01", 0, 490, 40, 250))
    table = pd.DataFrame(rows, columns=["image", "observer", "index", "x", "y", "duration_ms"])
    table.to_csv(tmp_path / "gaze.csv", index=False)
    for name in table["image"].unique():
        Image.fromarray(IMAGE).save(tmp_path / name)
    given = ["detect", tmp_path / "gaze.csv", "--px-per-degree", 24, "--out", tmp_path / "out.csv"]
    return [*map(str, given)]


def run(*arguments):
    CliRunner().invoke(build_app(("detect",)), [*map(str, arguments)], catch_exceptions=False)


def test_the_command_writes_what_was_looked_at(cli, arguments, tmp_path):
    done = cli(*arguments, "--images", tmp_path, "--detector", "face", "--detector", "head")
    assert done.returncode == 0, done.stderr
    table = pd.read_csv(tmp_path / "out.csv")
    assert list(table) == ["image", "label", "x0", "y0", "x1", "y1", "score"]
    right = [(b.image, b.label) for b in table.itertuples() if overlap(b, b.label) > 0.5]
    assert right == [("face.png", "face"), ("face.png", "head")]


def test_an_exhaustive_search_ignores_gaze(arguments, tmp_path):
    run(*arguments, "--images", tmp_path, "--detector", "head", "--exhaustive", "--jobs", 2)
    table = pd.read_csv(tmp_path / "out.csv")
    right = [box.image for box in table.itertuples() if overlap(box, "head") > 0.5]
    assert right == ["corner.png", "face.png"]


def test_a_missing_image_fails_the_command_and_costs_no_other(arguments, tmp_path):
    (tmp_path / "corner.png").unlink()
    with pytest.raises(GazegraphError, match=r'1 of 2 images were left out:\n"corner\.png"'):
        run(*arguments, "--images", tmp_path, "--detector", "head")
    assert set(pd.read_csv(tmp_path / "out.csv")["image"]) == {"face.png"}


def test_without_images_it_asks_for_them_and_writes_nothing(arguments, tmp_path):
    with pytest.raises(GazegraphError, match="--images"):
        run(*arguments, "--detector", "head")
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("name", ["gaze.csv", "face.png"])
def test_the_table_never_takes_the_place_of_an_input(arguments, tmp_path, name):
    before = (tmp_path / name).read_bytes()
    with pytest.raises(GazegraphError, match="is an input"):
        run(*arguments, "--images", tmp_path, "--detector", "head", "--out", tmp_path / name)
    assert (tmp_path / name).read_bytes() == before
