import pandas as pd
import pytest
from typer.testing import CliRunner

from disc_study import study_of, write_study
from gazegraph import GazegraphError
from gazegraph.scanpath import Model
from looks import without_the_model
from psychopy_gazegraph.cli import build_app

STUDY = "fixations.csv --images images --px-per-degree 12"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a scanpath command in this process, as a computer without DINOv2 would."""
    write_study(tmp_path)
    monkeypatch.chdir(tmp_path)
    without_the_model(monkeypatch, tmp_path)

    def run(line):
        arguments = ["scanpath", *line.split()]
        result = CliRunner().invoke(build_app(("scanpath",)), arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run


def test_predict_needs_only_images_and_its_table_can_be_scored_and_binned(run, tmp_path):
    assert "6 images" in run("predict images --length 7 --out paths.csv")
    paths = pd.read_csv("paths.csv")
    assert list(paths)[:4] == ["image", "index", "x", "y"]
    assert paths["index"].tolist() == list(range(7)) * 6
    run(f"score {STUDY} --predicted paths.csv --out pairs.csv")
    assert pd.read_csv("pairs.csv")["source"].value_counts().to_dict() == {
        "observers": 6 * 4 * 3,
        "predicted": 6 * 4,
    }
    assert study_of(tmp_path, paths).fixations["x"].sum() == pytest.approx(paths["x"].sum())


def test_a_seed_without_samples_is_named(run):
    assert "--seed is not used" in run("predict images/3.png --seed 1 --out one.csv")


def test_an_images_samples_do_not_depend_on_the_other_images(run):
    run("predict images --samples 2 --out all.csv")
    run("predict images/3.png --samples 2 --out one.csv")
    run("predict images/3.png --samples 2 --seed 1 --out other.csv")
    every, one, other = map(pd.read_csv, ("all.csv", "one.csv", "other.csv"))
    assert one["observer"].unique().tolist() == ["predicted 1", "predicted 2"]
    assert every.query("image == '3.png'")["x"].tolist() == one["x"].tolist() != other["x"].tolist()


def test_a_damaged_image_is_named_and_costs_no_other(run, tmp_path):
    (tmp_path / "images" / "2.png").write_text("no image")
    with pytest.raises(GazegraphError, match=r"2\.png"):
        run("predict images --out paths.csv")
    assert pd.read_csv("paths.csv")["image"].nunique() == 5


def test_train_writes_a_model_that_predict_and_score_use(run, tmp_path):
    assert "likeliest" in run(f"train {STUDY} --out lab/mine.npz")
    plots = sorted(file.name for file in (tmp_path / "lab").glob("*.png"))
    assert plots == ["mine-convergence.png", "mine-rewards.png", "mine-weights.png"]
    assert len(Model.load("lab/mine.npz").images) == 6
    run("predict images --model lab/mine.npz --out paths.csv")
    assert pd.read_csv("paths.csv")["duration_ms"][:2].tolist() == pytest.approx(
        [150, 400], rel=0.1
    )
    assert "trained on 6 images" in run(f"score {STUDY} --model lab/mine.npz")


def test_compare_runs_every_baseline_and_ablation(run, tmp_path):
    write_study(tmp_path, images=12)
    run(f"compare {STUDY} --masks masks --out result")
    scores = pd.read_csv("result/comparison.csv", index_col="source")["sequence_2"]
    assert len(scores) == 10
    assert scores["LSPI"] == scores["observers"] == 1 > scores["SVM"]
    assert (tmp_path / "result" / "comparison.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict absent --out paths.csv", "does not exist"),
        ("predict images --model semantic --out paths.csv", "gazegraph prepare"),
        ("predict images --masks masks --out paths.csv", "does not use masks"),
        (f"train {STUDY} --masks masks --out m.npz", "--preset paper"),
        (f"compare {STUDY} --preset default --out result", "--preset paper"),
    ],
)
def test_a_mistake_names_its_fix(run, line, message):
    with pytest.raises(GazegraphError, match=message):
        run(line)
