from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from gazegraph import GazegraphError
from gazegraph.classify import fitting
from gazegraph.classify.classifier import Classifier
from gazegraph.classify.fitting import Examples, accuracy, fit, folds_of, held_out

FIRST_FORMAT = Path(__file__).parents[2] / "fixtures" / "0.1.0" / "classifier.npz"


def examples(features, values, labels):
    classes = tuple("abc"[: labels.max() + 1])
    return Examples(features, values, labels, classes, np.ones(len(labels)))


def test_left_out_scores_equal_those_of_refitting_without_each_image(monkeypatch):
    labels = np.array([0] * 4 + [1] * 8)
    values = np.random.default_rng(0).normal(size=(12, 3, 2)) + labels[:, None, None]
    seen = []
    monkeypatch.setattr(fitting, "_PENALTIES", (0.1,))
    monkeypatch.setattr(fitting, "_calibration", lambda s, *_: seen.append(s) or (0.0, 1.0))
    fit(examples("interaction", values, labels))
    rows, images = values.reshape(36, 2), np.repeat(np.arange(12), 3)
    rows = rows / np.sqrt(((rows - (rows[:12].mean(0) + rows[12:].mean(0)) / 2) ** 2).mean(0).sum())
    targets, shares = labels[images] - 0.5, np.where(images < 4, 1 / 24, 1 / 48)
    for image in range(12):
        rest = images != image
        ridge = Ridge(0.1).fit(rows[rest], targets[rest], shares[rest])
        assert seen[0][~rest, 1] == pytest.approx(ridge.predict(rows[~rest]))


def test_probabilities_match_bayes_rule_for_equal_priors_though_one_class_is_rare():
    labels = (np.arange(500) % 5 == 0).astype(int)
    values = np.random.default_rng(0).normal(size=(500, 1, 1)) + 2 * labels[:, None, None] - 1
    places = np.array([[-1.0], [0.0], [0.5]])
    found = fit(examples("eyes-mouth", values, labels)).probabilities(places)[:, 1]
    assert found == pytest.approx(1 / (1 + np.exp(-2 * places[:, 0])), abs=0.06)


def test_many_features_and_random_labels_give_chance_and_few_verdicts():
    labels = np.arange(60) % 2
    noise = examples("semantic", np.random.default_rng(0).normal(size=(60, 1, 1154)), labels)
    probabilities = held_out(noise, folds_of(labels, np.arange(60), 5))[:, 0]
    found = accuracy((probabilities.argmax(axis=1) == labels).astype(float), labels)
    assert found.low < 0.5 < found.high
    assert list(map(fit(noise).decide, probabilities)).count("undecided") > 40


def test_three_classes_are_told_apart_and_unknown_or_constant_features_do_no_harm():
    labels = np.arange(30) % 3
    values = np.full((30, 1, 13), 7.0)
    values[:, 0, :2] = np.eye(3)[labels, :2]
    values[::2, 0, 2], values[..., 3] = np.nan, np.nan
    classifier = fit(examples("detectors", values, labels))
    values[..., 3:] = 1e6
    assert [classifier.decide(p) for p in classifier.probabilities(values[:3, 0])] == list("abc")


def test_folds_share_out_each_class_and_keep_copies_together():
    labels, groups = np.array([0] * 7 + [1] * 3), np.array([0, 0, 1, 2, 3, 4, 5, 6, 7, 8])
    folds = folds_of(labels, groups, 3)
    assert np.sum(folds, axis=0).tolist() == [1] * 10
    assert all(fold[0] == fold[1] and labels[fold].sum() == 1 for fold in folds)
    assert len(folds_of(labels, groups, None)) == 9


def test_accuracy_is_the_mean_of_the_recalls_with_a_jeffreys_interval():
    assert accuracy(np.array([1, 1, 1, 0, 1.0]), np.array([0, 0, 0, 0, 1])).balanced == 0.875
    # The 2.5% and 97.5% points of the beta distribution with both parameters 5.5.
    found = accuracy(np.arange(10) % 2.0, np.zeros(10, int))
    assert found == pytest.approx((0.5, 0.224, 0.776), abs=0.01)


def test_a_classifier_in_the_first_format_still_loads():
    classifier = Classifier.load(FIRST_FORMAT)
    probabilities = classifier.probabilities(np.array([1 + np.log(3)]))
    assert probabilities == pytest.approx([0.25, 0.75])
    assert classifier.decide(probabilities) == "neutral"
    assert classifier.decide(np.array([0.35, 0.65])) == "undecided"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "newer gazegraph"),
        ({"classes": np.array([{}, {}])}, "no classifier"),
        ({"weights": np.full((1, 2), np.nan)}, "no classifier"),
        ({"weights": np.zeros(3)}, "no classifier"),
    ],
)
def test_newer_pickled_and_damaged_files_are_refused(tmp_path, change, message):
    with np.load(FIRST_FORMAT) as stored:
        np.savez(tmp_path / "model.npz", **dict(stored) | change)
    with pytest.raises(GazegraphError, match=message):
        Classifier.load(tmp_path / "model.npz")
