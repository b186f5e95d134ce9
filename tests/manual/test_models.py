"""The examples of verdicts, detectors and scanpaths."""

from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from gazegraph.detect.prepared import find_objects
from gazegraph.images import Picture
from gazegraph.scanpath import Model
from manual.examples import runs
from manual.study import GROUPS, PLACES
from portrait import overlap

pytestmark = pytest.mark.usefixtures("folder")


@runs("scene.md", prepare="gazegraph prepare images", code="get_cues")
def test_prepared_maps_show_the_face(prepare, code):
    assert "6 images are prepared" in prepare.run()
    assert len(list(Path("images/gazegraph-cues").glob("*.npz"))) == 6
    faces = code.run()["faces"]
    assert faces[5, 14] > 0.5 > faces[18, 5]


@pytest.mark.semantic
@runs("install.md", prepare="--objects")
def test_objects_are_prepared_for_another_computer(prepare):
    pytest.importorskip("transformers")
    for name in PLACES.keys() - {"chelsea.png"}:
        Path("images", name).unlink()
    prepare.run()
    assert "cat" in {box.label for box in find_objects(Picture(Path("images/chelsea.png")))}


@runs("scene.md", predict="images --out verdicts.csv")
def test_each_image_gets_a_verdict(predict):
    predict.run()
    verdicts = pd.read_csv("verdicts.csv").set_index("image")
    assert verdicts["model"].to_dict() == dict.fromkeys(PLACES, "semantic")
    assert verdicts["p_action"]["camera.png"] > verdicts["p_action"]["coffee.png"]


@runs("scene.md", train="classify train", predict="--model mine.npz")
def test_own_classes_are_learned(train, predict):
    labels = pd.DataFrame({"image": list(PLACES), "label": ["alive"] * 3 + ["thing"] * 3})
    labels.to_csv("labels.csv", index=False)
    assert "alive" in train.run()
    predict.run()
    assert pd.read_csv("verdicts.csv")["p_alive"].between(0, 1).tolist() == [True] * 6


@runs("detection.md", command="--detector head", code="name_rois")
def test_the_head_is_found_and_names_its_roi(command, code, capsys):
    command.run()
    (box,) = pd.read_csv("heads.csv").query("image == 'astronaut.png'").itertuples()
    assert overlap(box, "head") > 0.5
    (same,) = code.run()["boxes"]
    assert (same.x0, same.y1) == pytest.approx((box.x0, box.y1), abs=0.1)
    assert "{1: 'head'}" in capsys.readouterr().out


@runs("detection.md", detector="def find", command="signs.py:find")
def test_own_boxes_are_kept_where_people_looked(detector, command):
    detector.save("signs.py")
    command.run()
    images = set(pd.read_csv("signs.csv").query("label == 'sign'")["image"])
    assert "astronaut.png" in images and "motorcycle_left.png" not in images


@runs("scanpaths.md", likeliest="--length 6", samples="--samples 20", score="--predicted")
def test_paths_are_predicted_and_scored(likeliest, samples, score):
    likeliest.run()
    samples.run()
    assert pd.read_csv("paths.csv")["image"].value_counts().to_dict() == dict.fromkeys(PLACES, 6)
    assert len(pd.read_csv("samples.csv")) == 6 * 10 * 20
    score.run()
    assert pd.read_csv("pairs.csv")["sequence"].between(0, 1).all()


@runs("scanpaths.md", code="Predictor.of")
def test_the_likeliest_path_begins_on_the_face(code):
    assert code.run()["viewer"].path(1)[0][:2] == pytest.approx(PLACES["astronaut.png"][0], abs=50)


@runs("scanpaths.md", train="scanpath train", score="--model lab.npz")
@pytest.mark.slow
def test_a_model_is_trained_and_scored(train, score):
    train.run()
    assert Model.load(Path("lab.npz"))
    plots = {path.stem for path in Path().glob("lab-*.png")}
    assert plots == {"lab-convergence", "lab-rewards", "lab-weights"}
    assert "bits" in score.run()


@runs("scanpaths.md", score="--groups")
def test_groups_of_observers_are_scored(score):
    pd.DataFrame(GROUPS.items(), columns=["observer", "group"]).to_csv("groups.csv", index=False)
    score.run("--out", "pairs.csv")
    pairs = pd.read_csv("pairs.csv")
    assert pairs["multimatch_position"].between(0, 1).all()
    scores = pairs.groupby(["source", "against"])["sequence"].mean()
    assert scores["anxious", "anxious"] > 0.9 > 0.7 > scores["anxious", "control"]


@runs("scanpaths.md", compare="scanpath compare")
def test_the_papers_model_is_compared_with_its_baselines(compare):
    Path("masks").mkdir()
    for name, ((x, y), *_) in PLACES.items():
        with Image.open(f"images/{name}") as image:
            mask = Image.new("L", image.size)
        mask.paste(255, (x - 30, y - 30, x + 30, y + 30))
        mask.save(Path("masks", name).with_suffix(".png"))
    compare.run()
    scores = pd.read_csv("comparison/comparison.csv").set_index("source")["sequence"]
    assert scores["observers"] > scores["LSPI"] > scores["LSPI, no semantics"]
    assert Path("comparison/comparison.png").is_file()
