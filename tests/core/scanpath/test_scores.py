import importlib.util
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import MeanShift

from disc_study import read_study
from gazegraph.scanpath.gain import Alignment
from gazegraph.scanpath.metrics.clusters import cluster_centres, mean_shift
from gazegraph.scanpath.metrics.evaluation import LENGTHS, CentreBias, summarise
from gazegraph.scanpath.metrics.scores import multimatch, scanmatch, sequence_scores
from gazegraph.scanpath.metrics.scoring import score_study
from gazegraph.scanpath.recorded import Recorded

CORNERS = {"a": (100, 100), "b": (700, 100), "c": (100, 500), "d": (700, 500)}


def path(word):
    return np.array([(*CORNERS[letter], 200) for letter in word], float)


def viewed(*words, image="x"):
    return Recorded(image, (800, 600), (24, 24), words, tuple(map(path, words)))


def test_the_sequence_score_is_the_common_subsequence_over_the_longer_length():
    scores = sequence_scores([path("abcdab")], viewed("bcdabc", "ac"))[0]
    assert scores[0] == pytest.approx([0, 1 / 2, 2 / 3, 3 / 4, 4 / 5, 5 / 6])
    assert scores[1] == pytest.approx([1, 1 / 2, 2 / 3, 2 / 4, 2 / 5, 2 / 6])


def test_a_paths_rewards_sum_to_its_sequence_score():
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abcd"), n)) for n in (1, 3, 6, 6, 6, 9, 9)]
    seen = viewed(*words)
    letters = np.array([list(word.ljust(6)[:6]) for word in words])
    for actions in random.integers(4, size=(50, 6)):
        alignment, total = Alignment.start(np.array(list("abcd"))[:, None, None] == letters), 0
        for action in actions:
            total, alignment = total + alignment.gains()[action], alignment.after(action)
        taken = path(["abcd"[action] for action in actions])
        assert total == pytest.approx(sequence_scores([taken], seen).mean(), abs=1e-6)


@pytest.mark.slow
def test_mean_shift_finds_the_modes_that_scikit_learn_does():
    random = np.random.default_rng(1)
    points = random.normal(random.uniform(0, 30, (6, 2)).repeat(10, axis=0), 1)
    assert mean_shift(points, 2.5) == pytest.approx(
        MeanShift(bandwidth=2.5).fit(points).cluster_centers_
    )


def test_the_bandwidth_merges_near_places_only_where_few_saccades_join_them():
    # Apart, 3 saccades between 3 clusters make 1; merged, (2 - 1) / 2.
    apart = np.array([(0, 0), (2.2, 0), (20, 0), (0, 0)], float)
    assert len(cluster_centres([apart])) == 3
    # Apart, 3 / 3; merged, 3 / 2.
    merged = np.array([(0, 0), (20, 0), (2.2, 0), (20, 0)], float)
    assert len(cluster_centres([merged])) == 2


def test_scanmatch_pays_less_for_each_cell_of_distance():
    one_cell_off = path("ab") + np.array([50, 0, 0])
    scores = scanmatch(
        [path("ab")], [path("ab"), one_cell_off, path("cd"), path("abcd")], (800, 600)
    )
    assert scores[0] == pytest.approx([1, 2.5 / 3.5, 0, 0.5])


def test_multimatch_tells_position_and_duration_from_shape():
    moved = path("abc") * [1, 1, 2] + [30, 40, 0]
    assert multimatch(path("abc"), moved, (800, 600)) == pytest.approx([1, 1, 1, 0.95, 0.5])
    assert np.isnan(multimatch(path("ab"), moved, (800, 600))).all()


def test_the_centre_bias_does_not_know_the_image_that_it_is_scored_on():
    centre = CentreBias([viewed("aa", image="1"), viewed("aa", image="2"), viewed("d", image="3")])
    assert centre.log2_density("1").min() > 0 > centre.log2_density("3").max()
    assert np.isnan(CentreBias([viewed("aa")]).log2_density("x")).all()


def test_scores_agree_with_the_reference_scorer(data, tmp_path, monkeypatch):
    source = data.parent / "tools" / "sequence_score.py"
    if not source.exists():
        pytest.skip("needs the reference scorer beside the data")
    spec = importlib.util.spec_from_file_location("reference", source)
    reference = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, "reference", reference)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    spec.loader.exec_module(reference)
    real = pd.read_csv(data / "osie" / "fixations.csv").query("image < '1030'")
    guessed = real.query("observer == 's03'")[["image", "index", "x", "y"]].eval("x = 830 - x")
    files = tmp_path / "guessed.csv", tmp_path / "real.csv"
    for table, file in zip((guessed, real), files, strict=True):
        table.to_csv(file, index=False)
    expected = reference.evaluate(*map(reference.read_paths, files, (False, True)))
    study = read_study(files[1], data / "osie" / "images", px_per_degree=24)
    found = summarise(score_study(study, files[0])).set_index("source")
    for ours, theirs in (("predicted", "model"), ("observers", "human")):
        assert found.loc[ours, LENGTHS].tolist() == pytest.approx(expected[theirs], abs=1e-4)
        assert found.loc[ours, "scanmatch"] == pytest.approx(
            expected[f"{theirs}_scanmatch"], abs=1e-4
        )
