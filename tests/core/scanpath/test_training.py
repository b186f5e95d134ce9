import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from disc_study import PX_PER_DEGREE, discs, study_of, write_study
from gazegraph import GazegraphError
from gazegraph.images import Picture
from gazegraph.scanpath import Predictor
from gazegraph.scanpath.examples import Examples
from gazegraph.scanpath.likelihood import fit_viewer
from gazegraph.scanpath.paper.objects import Masks
from gazegraph.scanpath.training import evaluate, fit, train_and_test


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("discs")
    write_study(folder, images=12)
    return folder


@pytest.fixture(scope="module")
def trained(folder):
    examples = Examples.of(study_of(folder), "paper", masks=folder / "masks")
    train, test = examples.split("1*", 5)
    return fit(train)[0], test


def test_the_papers_model_learns_a_different_cue_for_each_stage(trained):
    model, test = trained
    assert [seen.image for seen in test.recorded] == ["1.png", "10.png", "11.png"]
    assert not {"1.png", "10.png", "11.png"} & set(model.images)
    for field, number in zip(test.fields, (1, 10, 11), strict=True):
        found = np.array(Predictor(model, field).path(2))
        assert found[:, :2] == pytest.approx(np.array(discs(number)), abs=3 * PX_PER_DEGREE)
        assert found[:, 2] == pytest.approx([150, 400], rel=0.1)


def test_the_likelihood_learns_where_observers_go(trained):
    found = evaluate(*trained).set_index("source")
    assert found.loc["samples", "bits"] > 3
    assert found.loc["samples", "sequence"] > 0.8


def test_the_observers_names_do_not_change_what_is_learned(tmp_path):
    table, found = write_study(tmp_path, images=2), []
    for own in table, table.replace("s0", "s9"):
        examples = Examples.of(study_of(tmp_path, own), semantics="none")
        found.append(fit_viewer(examples.fields, examples.recorded).weights.tolist())
    assert found[0] == found[1]


def test_the_visited_mask_bars_two_hops_until_the_image_is_used_up(trained):
    field = trained[1].fields[0]
    places = field.place_of(np.array(Predictor(trained[0], field).path(200))[:, :2])
    assert not np.triu(field.neighbours[np.ix_(places[:10], places[:10])], 1).any()
    assert not field.neighbours[places[:-1], places[1:]].any()


def test_a_model_refuses_other_cues_by_name(trained, folder, tmp_path):
    picture = Picture(folder / "images" / "0.png")
    with pytest.raises(GazegraphError, match=r"masks=Masks\(folder\)"):
        Predictor.of(picture, model=trained[0])
    with pytest.raises(GazegraphError, match="does not use masks"):
        Predictor.of(picture, compute_cues=False, masks=Masks(folder / "masks"))
    shutil.copytree(folder / "masks" / "red", tmp_path / "red")
    shutil.copytree(folder / "masks" / "blue", tmp_path / "green")
    with pytest.raises(GazegraphError, match=r"missing here: semantic/blue.*semantic/green"):
        Predictor.of(picture, model=trained[0], masks=Masks(tmp_path))


THIN_DATA = {
    "one observer": "observer == 's0'",
    "paths of one fixation": "`index` == 0",
    "one image": "image == '0.png'",
    "one fixation in all": "image == '0.png' and observer == 's0' and `index` == 0",
}


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("kept", THIN_DATA.values(), ids=THIN_DATA)
def test_thin_data_gives_finite_weights_and_paths(tmp_path, preset, kept):
    table = write_study(tmp_path, images=2)
    examples = Examples.of(study_of(tmp_path, table.query(kept)), preset, "none")
    model, _, summary = train_and_test(examples)
    assert summary is None
    assert np.isfinite(model.policy).all()
    for seed in (None, 1):
        assert np.isfinite(Predictor(model, examples.fields[0]).path(8, seed)).all()


def test_a_constant_cue_is_named_and_gets_no_weight(tmp_path):
    write_study(tmp_path, images=2)
    (tmp_path / "masks" / "text").mkdir()
    Image.new("L", (400, 300)).save(tmp_path / "masks" / "text" / "0.png")
    study = study_of(tmp_path)
    model, _ = fit(Examples.of(study, "paper", masks=tmp_path / "masks"))
    assert "semantic/text" in study.notes[0]
    assert not model.policy[:, model.cue_names.index("semantic/text")].any()


def test_missing_images_and_stray_fixations_are_left_out_by_name(tmp_path):
    table = write_study(tmp_path, images=3)
    table.loc[:1, "x"] = -50, 5000
    (tmp_path / "images" / "2.png").unlink()
    study = study_of(tmp_path, table)
    examples = Examples.of(study, semantics="none")
    assert [sum(map(len, seen.paths)) for seen in examples.recorded] == [14, 16]
    assert '"2.png"' in study.notes[-2]
    assert "2 of 32 fixations" in study.notes[-1]


def test_training_refuses_no_images_and_screen_coordinates(tmp_path):
    table = write_study(tmp_path, images=2)
    with pytest.raises(GazegraphError, match=r'"0\.png" was not found.*--images'):
        Examples.of(study_of(tmp_path, images=False))
    with pytest.raises(GazegraphError, match="--placement"):
        Examples.of(study_of(tmp_path, table.eval("x = x + 760")))


def test_the_split_is_by_image_and_the_same_each_time(trained):
    examples = replace(trained[1], fields=trained[1].fields[:2], recorded=trained[1].recorded[:2])
    train, test = examples.split(None, 2)
    assert {*train.recorded, *test.recorded} == set(examples.recorded)
    assert len(test.recorded) == 1
    assert examples.split(None, 2)[1].recorded == test.recorded
    with pytest.raises(GazegraphError, match="matches no image"):
        examples.split("*.jpg", 2)
