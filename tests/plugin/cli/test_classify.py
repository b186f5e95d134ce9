import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from skimage import data
from typer.testing import CliRunner

from gazegraph import GazegraphError
from looks import use_colours_as_features, without_the_model
from psychopy_gazegraph.cli import build_app

STUDY = "gaze.csv --images images --px-per-degree 16"
NAMES = [f"{i}.png" for i in range(12)]
EYES, MOUTH = (125, 62), (124, 107)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Twelve portraits, of which the odd ones are darker and draw gaze to the mouth."""
    monkeypatch.chdir(tmp_path)
    without_the_model(monkeypatch, tmp_path)
    Path("images").mkdir()
    rows, portrait = [], data.astronaut()[40:240, 100:340]
    for i, name in enumerate(NAMES):
        pixels = (portrait * (1 - i / 100 - i % 2 / 3)).astype("uint8")
        Image.fromarray(pixels).save(f"images/{name}", compress_level=0)
        dwell_ms = (100 + i, 400) if i % 2 else (400, 100 + i)
        rows += [(name, "s1", k, *place, dwell_ms[k]) for k, place in enumerate((EYES, MOUTH))]
    columns = ["image", "observer", "index", "x", "y", "duration_ms"]
    pd.DataFrame(rows, columns=columns).to_csv("gaze.csv", index=False)
    write_labels(["neutral", "wide open"] * 6)

    def run(line):
        app = build_app(("classify", "prepare"))
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run


def write_labels(labels, names=NAMES):
    pd.DataFrame({"image": names, "label": labels}).to_csv("labels.csv", index=False)


def test_predict_uses_the_maps_of_all_images_or_of_none(run, monkeypatch, tmp_path):
    use_colours_as_features(monkeypatch)
    assert "1 image is prepared" in run("prepare images/0.png")
    Path("images/1.png").unlink()
    assert 'lack of a file: "1.png"' in run(f"classify predict {STUDY} --out out.csv")
    table = pd.read_csv("out.csv").set_index("image")
    assert list(table)[:3] == ["p_action", "verdict", "model"]
    assert table.model[NAMES[:3]].tolist() == ["semantic", "none", "semantic"]
    assert len(table) == 12 and table.p_action.between(0, 1).all()
    without_the_model(monkeypatch, tmp_path)
    assert run(f"classify predict {STUDY} --out out.csv").count("DINOv2 cannot be") == 1
    table = pd.read_csv("out.csv")
    assert (set(table.model), set(table.verdict)) == ({"none"}, {"undecided"})


def test_a_damaged_image_is_named_and_the_others_are_kept(run, monkeypatch):
    Image.open("images/2.png").save("images/3.png", format="BMP")
    Path("images/3.png").write_bytes(Path("images/3.png").read_bytes()[:999])
    use_colours_as_features(monkeypatch)
    with pytest.raises(GazegraphError, match=r"1 of 12 images.*\n.*3\.png"):
        run(f"classify predict {STUDY} --out out.csv")
    assert len(pd.read_csv("out.csv")) == 11
    with pytest.raises(GazegraphError, match=r"1 of 12 images.*\n.*3\.png"):
        run("prepare images")
    assert len(list(Path("images/gazegraph-cues").iterdir())) == 11


def test_a_bias_classifier_learns_labels_as_people_type_them(run):
    labels = ["neutral", "wide open", "Neutral ", "Wide-open"] * 3
    rows = [f"{name[:-4]};{label}" for name, label in zip(NAMES, labels, strict=True)]
    Path("labels.csv").write_text("\n".join(["Image;Label", *rows, "x.png;"]), "utf-8-sig")
    options = "--labels labels.csv --features eyes-mouth --leave-one-out --out faces.npz"
    assert "Balanced accuracy 1.000" in run(f"classify train {STUDY} {options}")
    run(f"classify predict {STUDY} --model faces.npz --out out.csv")
    table = pd.read_csv("out.csv").set_index("image").loc[NAMES]
    assert table.verdict.tolist() == ["neutral", "wide_open"] * 6
    assert table.model.iloc[0] == "eyes-mouth (faces.npz)"
    assert table.dwell_ratio.iloc[0] == pytest.approx(0.85 / 0.25)


def test_features_that_say_nothing_are_reported_as_chance(run):
    output = run("classify train gaze.csv --px-per-degree 16 --labels labels.csv --out m.npz")
    assert "interaction features" in output and "not clearly above chance" in output


@pytest.mark.slow
def test_a_prepared_folder_trains_and_predicts_on_a_computer_without_the_model(
    run, monkeypatch, cli
):
    use_colours_as_features(monkeypatch)
    run("prepare images")
    output = run(f"classify train {STUDY} --labels labels.csv --out m.npz")
    assert "Balanced accuracy 1.000" in output and "semantic features" in output
    shutil.move("images", "copied")
    other = os.environ | {"GAZEGRAPH_CACHE": "empty"}
    line = "classify predict gaze.csv --images copied --px-per-degree 16 --model m.npz --out o.csv"
    done = cli(*line.split(), env=other)
    assert done.returncode == 0, done.stderr
    verdicts = pd.read_csv("o.csv").set_index("image").verdict[NAMES]
    assert verdicts.tolist() == ["neutral", "wide_open"] * 6


@pytest.mark.parametrize(
    ("labels", "names", "message"),
    [
        (["a"] * 12, NAMES, 'every image is labelled "a"'),
        (["a", "b"] * 5 + ["a", "bb"], NAMES, 'class "bb" has 1'),
        (["a", "b"], ["0.png", "0.PNG"], "as a and, in row 3, as b"),
        (["a", "b"], ["x.png", "y.png"], "labels none of the images"),
        (["a", "Undecided"], NAMES[:2], "row 3.*Leave such a label empty"),
    ],
)
def test_labels_that_cannot_be_learned_are_refused_by_name(run, labels, names, message):
    write_labels(labels, names)
    with pytest.raises(GazegraphError, match=message):
        run(f"classify train {STUDY} --labels labels.csv --features interaction --out m.npz")
    assert not Path("m.npz").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("prepare images", "DINOv2 cannot be loaded"),
        (f"classify predict {STUDY} --model semantic --out o.csv", "DINOv2 cannot be loaded"),
        (f"classify predict {STUDY} --model best --out o.csv", 'no model "best"'),
        (f"classify predict {STUDY} --model labels.csv --out o.csv", "no classifier"),
        (f"classify predict {STUDY} --out gaze.csv", "is an input"),
        ("classify predict gaze.csv --px-per-degree 16 --model semantic --out o.csv", "--images"),
    ],
)
def test_mistakes_get_a_message_with_the_fix(run, line, message):
    with pytest.raises(GazegraphError, match=message):
        run(line)
    assert not Path("o.csv").exists()
