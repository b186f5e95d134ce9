"""Pooled ROIs as a study gives them: free of names and order, frozen, and the same in a run."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from PIL import Image

import gazegraph
from gazegraph.errors import GazegraphError
from gazegraph.rois.pool import Content, GrowingPool, Pool
from gazegraph.settings import Settings
from gazegraph.study.pooling import fixations_of
from looks import graph_of, without_the_model

COLUMNS = ["image", "observer", "index", "x", "y", "duration_ms"]


def analyzed(folder, paths, **options):
    """Write a file for each of `paths`, which are pairs of observer and fixations."""
    files = [folder / f"{at}.csv" for at in range(len(paths))]
    for file, (observer, path) in zip(files, paths, strict=True):
        rows = [("a.png", observer, index, *fixation) for index, fixation in enumerate(path)]
        pd.DataFrame(rows, columns=COLUMNS).to_csv(file, index=False)
    return gazegraph.analyze(files, px_per_degree=24, scenes=False, **options)


FIXATION = st.tuples(st.integers(50, 500), st.integers(50, 400), st.sampled_from([100, 200, 350]))


@pytest.mark.parametrize("binning", ["merging", "katti"])
@settings(max_examples=8, deadline=None, phases=[Phase.generate])
@given(st.lists(st.lists(FIXATION, min_size=3, max_size=9), min_size=3, max_size=6), st.randoms())
@pytest.mark.slow
def test_names_and_the_order_of_files_change_nothing(tmp_path_factory, binning, paths, random):
    names = [f"s{at}" for at in range(len(paths))]
    renamed = dict(zip(names, random.sample(names, len(names)), strict=True))
    first = list(zip(names, paths, strict=True))
    second = random.sample([(renamed[name], path) for name, path in first], len(first))
    one, other = (
        analyzed(tmp_path_factory.mktemp("s"), p, binning=binning) for p in (first, second)
    )
    for table in "rois", "transitions", "images", "discovered_rois":
        pd.testing.assert_frame_equal(getattr(one, table), getattr(other, table), check_exact=True)
    before, after = (s.fixations.groupby("observer")["roi"].agg(list) for s in (one, other))
    assert before.rename(renamed).to_dict() == after.to_dict()


def test_katti_keeps_the_papers_rule(tmp_path):
    # 3 degrees are 72 pixels. The third is 85 from the mean of the first two, though 55 from one.
    study = analyzed(
        tmp_path, [("s", [(100, 9, 200), (160, 9, 200), (215, 9, 900)])], binning="katti"
    )
    assert study.fixations["roi"].tolist() == [2, 2, 1]
    assert study.images["pooled_by"].tolist() == ["katti"]


def test_noise_is_called_noise(tmp_path):
    rng = np.random.default_rng(0)
    noise = rng.random((10, 9, 3)) * (800, 600, 0) + (0, 0, 200)
    study = analyzed(tmp_path, [(f"s{at}", path) for at, path in enumerate(noise)])
    assert ['"a.png" is no more clustered than chance' in note for note in study.notes] == [True]
    assert study.images["chance_p"].item() > 0.5
    noise[:, :4, :2] = rng.normal(300, 12, (10, 4, 2))
    study = analyzed(tmp_path, [(f"s{at}", path) for at, path in enumerate(noise)])
    assert study.notes == []
    assert study.rois["stability"][0] >= 0.9


def test_a_frozen_file_with_places_left_of_zero_is_read_again(tmp_path):
    paths = [("s", [(-300, 5, 200), (-290, 9, 200), (200, 9, 100)])]
    analyzed(tmp_path, paths).save(tmp_path / "out")
    again = analyzed(tmp_path, paths, rois=tmp_path / "out" / "discovered_rois.csv")
    assert again.fixations["defined_roi"].tolist() == ["roi_1", "roi_1", "roi_2"]


def test_a_file_of_that_name_beside_older_results_is_kept(tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "settings.json").write_text('{"gazegraph": "0.1.0"}')
    (out / "discovered_rois.csv").write_text("mine")
    with pytest.raises(GazegraphError, match="never overwritten"):
        analyzed(tmp_path, [("s", [(90, 90, 100)])]).save(out)


@pytest.fixture(scope="module")
def osie(data, tmp_path_factory):
    """Two images with faces and text, and all their gaze."""
    folder, names = tmp_path_factory.mktemp("osie"), ["1013.jpg", "1023.jpg"]
    (folder / "images").mkdir()
    for name in names:
        shutil.copy(data / "osie" / "images" / name, folder / "images")
    table = pd.read_csv(data / "osie" / "fixations.csv").query("image in @names")
    table.to_csv(folder / "gaze.csv", index=False)
    return folder / "gaze.csv", folder / "images"


def test_real_rois_are_named_and_survive_the_frozen_file(osie, tmp_path):
    study = gazegraph.analyze(*osie, px_per_degree=24, scenes=False)
    if study.notes:
        pytest.skip("needs DINOv2")
    study.save(tmp_path)
    assert json.loads((tmp_path / "settings.json").read_text())["pooled_by"] == {
        "gaze and image": 2
    }
    rois = pd.read_csv(tmp_path / "rois.csv")
    assert rois.groupby("image")["dwell_ms"].is_monotonic_decreasing.all()
    assert {"face", "text"} <= set(rois["label"])
    assert rois["label_p"].notna().equals(rois["label"].notna())
    assert rois["stability"].between(0, 1).all()
    found = study.with_rois(tmp_path / "discovered_rois.csv").fixations.dropna(subset="roi")
    found = found.merge(rois[["image", "roi", "label"]].fillna("roi"))
    assert (found["defined_roi"] == found["label"] + "_" + found["roi"].astype(str)).mean() >= 0.99


def test_without_the_model_no_image_is_used_and_one_note_says_so(osie, tmp_path, monkeypatch):
    without_the_model(monkeypatch, tmp_path)
    study = gazegraph.analyze(*osie, px_per_degree=24, scenes=False)
    assert ["no cue maps" in note for note in study.notes] == [True]
    assert study.images["pooled_by"].tolist() == ["gaze", "gaze"]
    assert set(study.rois["label"]) == {""}


def test_things_on_a_plain_ground_stay_apart(tmp_path):
    Image.new("RGB", (800, 600), "grey").save(tmp_path / "a.png")
    path = [(200, 200, 400), (400, 200, 300), (400, 420, 200), (650, 420, 100)]
    study = analyzed(tmp_path, [("s1", path), ("s2", path)], images=tmp_path)
    assert study.fixations["roi"].tolist() == [1, 2, 3, 4] * 2


def test_a_pool_does_not_ask_for_the_image_until_it_is_read():
    asked = []

    def content():
        asked.append(True)
        return Content(np.zeros((24, 32, 384), np.float32), is_photograph=False)

    pool = Pool([("s", graph_of((9, 9)).snapshot())], Settings(), content)
    assert (pool.chance_p, asked) == (1, [])
    assert (len(pool.rois), asked) == (1, [True])


@pytest.mark.parametrize("binning", ["merging", "katti"])
def test_during_a_trial_fixations_join_the_rois_or_start_new_ones(tmp_path, binning):
    study = analyzed(tmp_path, [("s", [(100, 100, 100), (400, 100, 300)])])
    pool = Pool([("s", fixations_of(study.all_trials[0].viewings[0]))], Settings(binning=binning))
    places = (105, 130), (250, 400), (100, 100), (400, 400), (260, 410)
    own = graph_of(*places, size=None, px_per_degree=24)
    graph = GrowingPool(pool).snapshot(own.snapshot())
    assert graph.roi_by_handle.tolist() == [2, 1, 2, 3, 2, 4, 3]
    assert [roi.dwell_s for roi in graph.rois] == pytest.approx([0.3, 0.6, 0.5, 0.25])
    assert graph.counts[1].tolist() == [1, 0, 1, 1]
