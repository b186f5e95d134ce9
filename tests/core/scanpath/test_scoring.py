import pandas as pd
import pytest

from disc_study import study_of, write_study
from gazegraph import GazegraphError
from gazegraph.scanpath.metrics import scoring
from gazegraph.scanpath.metrics.evaluation import summarise
from gazegraph.scanpath.metrics.scoring import score_study
from gazegraph.scanpath.tables import read_predictions


@pytest.fixture
def table(tmp_path):
    return write_study(tmp_path, images=2)


def written(folder, text):
    (folder / "given.csv").write_text(text, encoding="utf-8")
    return folder / "given.csv"


def test_groups_are_scored_within_and_across(tmp_path, table):
    table.loc[table["observer"] >= "s2", "index"] = 3 - table["index"]
    groups = written(tmp_path, "Observer;Group\ns0;red\ns1;Red\ns2;blue\ns3;blue\n")
    study = study_of(tmp_path, table.sort_values(["image", "observer", "index"]))
    found = summarise(score_study(study, groups=groups)).set_index(["source", "against"])
    assert found["sequence"].to_dict() == pytest.approx(
        dict.fromkeys([("red", "red"), ("blue", "blue")], 1)
        | dict.fromkeys([("red", "blue"), ("blue", "red")], (1 / 2 + 2 / 3 + 3 * 3 / 4) / 6)
    )


def test_an_observer_who_saw_an_image_twice_is_not_their_own_peer(tmp_path, table):
    table["trial"], table["observer"] = table["observer"], table["observer"].replace("s1", "s0")
    pairs = score_study(study_of(tmp_path, table))
    assert len(pairs) == 2 * (4 * 3 - 2)


def test_predictions_are_matched_without_suffix_and_in_any_order(tmp_path, table):
    predicted = written(tmp_path, "image,index,x,y\n0,1,330,70\n0,0,70,60\nother,0,1,1\n")
    study = study_of(tmp_path)
    pairs = score_study(study, predicted, multimatch=True).query("source == 'predicted'")
    assert pairs["sequence_2"].tolist() == [1] * 4
    assert pairs["sequence_4"].tolist() == [0.5] * 4
    assert '"other"' in study.notes[0]
    assert 'lack of a prediction: "1.png"' in study.notes[1]


def test_a_prediction_is_for_its_own_image_alone(tmp_path):
    predicted = written(tmp_path, "image,index,x,y\nA.jpg,0,1,1\ncat,0,2,2\nb.png,0,3,3\n")
    images = ["a.jpg", "a.png", "b.jpg", "cat.jpg", "happy/1.jpg", "sad/1.jpg"]
    paths, unknown = read_predictions(predicted, images)
    assert (sorted(paths), unknown) == (["a.jpg", "b.png", "cat.jpg"], ["b.png"])


def test_masks_without_a_model_are_refused(tmp_path, table):
    with pytest.raises(GazegraphError, match="only a model uses masks"):
        score_study(study_of(tmp_path), masks=tmp_path / "masks")


def test_without_the_images_size_only_the_sequence_score_is_given(tmp_path, table):
    study = study_of(tmp_path, images=False)
    found = summarise(score_study(study, multimatch=True))
    assert found["sequence"].tolist() == [1]
    assert "scanmatch" not in found
    assert "--images" in study.notes[0]


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("predicted", "image,index,x,y\n0.png,0,,3\n", "row 2 .* lacks"),
        ("predicted", "image,index,x,y\n0.png,0,1,3\n0,0,1,3\n", "row 3 .* repeats"),
        ("predicted", "image,index,x,y\n9.png,0,1,3\n", "no path for an image that was viewed"),
        ("predicted", "image,index,x,y\n", "no path|no rows|empty"),
        ("predicted", "image,x,y\n0.png,1,3\n", "index"),
        ("groups", "observer,group\ns0,a\n", 'no group for "s1"'),
        ("groups", "observer,group\ns0,a\ns0,b\n", '"s0" in two groups'),
    ],
)
def test_a_bad_table_is_refused_by_its_cause(tmp_path, table, option, text, message):
    with pytest.raises(GazegraphError, match=message):
        score_study(study_of(tmp_path), **{option: written(tmp_path, text)})


def test_one_observer_alone_has_nothing_to_be_compared_with(tmp_path, table):
    with pytest.raises(GazegraphError, match="more than one observer"):
        score_study(study_of(tmp_path, table.query("observer == 's0'")))


def test_predicted_paths_do_not_pass_for_observers(tmp_path, table):
    with pytest.raises(GazegraphError, match="--predicted"):
        score_study(study_of(tmp_path, table.replace("s0", "predicted")))


def test_without_every_pair_only_the_same_means_are_kept(tmp_path, table, monkeypatch):
    table.loc[table["observer"] >= "s1", "index"] = 3 - table["index"]
    groups = written(tmp_path, "observer,group\ns0,red\ns1,red\ns2,blue\ns3,blue\n")
    study = study_of(tmp_path, table.sort_values(["image", "observer", "index"]))
    pairs = score_study(study, groups=groups)
    monkeypatch.setattr(scoring, "_PAIRS_AT_ONCE", 5)
    pd.testing.assert_frame_equal(score_study(study, groups=groups), pairs)
    means = score_study(study, groups=groups, every_pair=False)
    assert (len(pairs), len(means)) == (2 * 4 * 3, 2 * 2 * 2)
    pd.testing.assert_frame_equal(summarise(means), summarise(pairs))
