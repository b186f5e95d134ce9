from itertools import combinations, groupby

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from gazegraph import GazegraphError
from gazegraph.stats import (
    cluster_test,
    compare_curves,
    compare_maps,
    compare_means,
    compare_transitions,
    detect_design,
)


def long(values, within, **axes):
    """Lay out an array of levels by observers by `axes` as a long table."""
    levels = list("abc")[: len(values)]
    index = pd.MultiIndex.from_product(
        [levels, range(values.shape[1]), *axes.values()], names=["group", "observer", *axes]
    )
    table = pd.DataFrame({"value": values.ravel()}, index).reset_index()
    prefix = "s" if within else table["group"]
    return table.assign(observer=prefix + table["observer"].astype(str))


def disguised(table):
    """Rename the observers so that they sort in another order, and shuffle the rows."""
    names = {name: f"x{hash((at, 7)) % 9973}" for at, name in enumerate(table["observer"].unique())}
    return table.assign(observer=table["observer"].map(names)).sample(frac=1, random_state=0)


def curves(observers, seed=0, effect=1.0):
    noise = np.random.default_rng(seed).normal(size=(2, observers, 44))
    values = sum(noise[..., i : i + 40] for i in range(5)) / 5**0.5
    values[0, :, 10:20] += 1.5 * effect
    values[0, :, 20:26] -= 1.5 * effect
    return values


@pytest.mark.parametrize("within", [True, False])
def test_means_equal_scipys_tests(within):
    values = np.random.default_rng(1).normal(size=(2, 9, 2)) * [[[1]], [[3]]] + [0, 2]
    rows = compare_means(long(values, within, roi=["eyes", "mouth"]), "group", "value")
    a, b = values
    known = stats.ttest_rel(a, b) if within else stats.ttest_ind(a, b, equal_var=False)
    assert rows["design"].tolist() == ["within" if within else "between"] * 2
    assert_allclose(rows[["t", "df", "p_uncorrected"]].T, [known[0], known.df, known[1]])
    assert_allclose(rows[["ci_low", "ci_high"]].T, known.confidence_interval())
    assert rows["p"].min() == pytest.approx(min(2 * known.pvalue.min(), 1))


def test_effect_sizes_are_those_of_a_hand_calculation():
    values = np.array([[3.0, 5, 7], [2, 3, 4]])
    within, between = (compare_means(long(values, w), "group", "value", by=()) for w in (1, 0))
    assert within["effect_size"].item() == pytest.approx(2 / 1)
    assert between["effect_size"].item() == pytest.approx(2 / 2.5**0.5 * 0.8)


def test_trials_are_pooled_by_their_weight_and_the_observer_is_the_unit():
    table = long(np.array([[[1.0, 0], [1, 0]], [[0, 0], [1, 1]]]), False, trial=[1, 2])
    table["time"] = [3, 1, 1, 1, 1, 1, 1, 1]
    row = compare_means(table, "group", "value", by=(), weight="time").iloc[0]
    assert (row.n_a, row.mean_a, row.mean_b) == (2, (0.75 + 0.5) / 2, 0.5)


def test_observers_who_all_agree_get_the_exact_p():
    table = long(np.array([[0.3] * 6, [0.1] * 6]), True)
    assert compare_means(table, "group", "value", by=())["p"].item() == 2 / 64
    assert compare_means(table.assign(value=0.1), "group", "value", by=())["p"].item() == 1


def test_three_levels_are_compared_in_pairs():
    values = np.random.default_rng(0).normal([[0], [0], [9]], size=(3, 8))
    rows = compare_means(long(values, False), "group", "value", by=())
    assert (rows["level_a"] + rows["level_b"]).tolist() == ["ab", "ac", "bc"]
    assert (rows["p"] < 0.001).tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("observers", "levels", "words"),
    [
        ("abc", "xxx", 'only the level "x"'),
        ("abcc", "xxyy", r'level "y" has one observer \(c: trials 2, 3\)'),
        ("aabcde", "xyxxyy", r"varies within 1 observer \(a: trials 0, 1\).*lme4"),
        ("abcdefghi", "123456789", "9 levels.*lme4"),
        ("aabbccdd", "wxwxyzyz", 'fewer than two observers have both "w" and "y"'),
    ],
)
def test_a_design_that_does_not_fit_is_refused(observers, levels, words):
    table = pd.DataFrame({"observer": list(observers), "group": list(levels)})
    with pytest.raises(GazegraphError, match=words):
        detect_design(table.assign(trial=table.index), "group")


def test_an_observer_who_lacks_a_level_is_named_and_left_out():
    table = long(np.array([[1.0, 2, 4, 99], [0, 0, 0, 0]]), True).iloc[:-1]
    assert detect_design(table, "group").incomplete == ("s3",)
    assert compare_means(table, "group", "value", by=())["mean_a"].item() == pytest.approx(7 / 3)


@pytest.mark.parametrize("paired", [True, False])
def test_clusters_equal_mnes(paired):
    mne = pytest.importorskip("mne.stats")
    a, b = curves(10)
    b = b if paired else b[:7]
    options = {"n_permutations": 1024, "tail": 0, "out_type": "indices", "verbose": "error"}
    options["threshold"] = stats.t.ppf(0.975, 9 if paired else 15)
    if paired:
        t, places, p, _ = mne.permutation_cluster_1samp_test(a - b, **options)
    else:
        options |= {"stat_fun": mne.ttest_ind_no_p, "n_permutations": 2}
        t, places, p, _ = mne.permutation_cluster_test([a, b], **options)
    known = sorted((i[0], i[-1] + 1, t[i].sum(), own) for (i,), own in zip(places, p, strict=True))
    found = np.array(cluster_test(a, b, paired=paired))
    assert len(known) > 1
    assert_allclose(found[:, 1:4], np.array(known)[:, :3])
    if paired:  # between groups, MNE's null takes the largest signed mass, not the largest size
        assert_allclose(found[:, 4], np.array(known)[:, 3], atol=0.003)


def test_a_clusters_p_between_groups_equals_a_count_over_all_splits():
    def largest(a, b):
        t = stats.ttest_ind(a, b).statistic
        runs = groupby(t, key=lambda value: np.sign(value) * (abs(value) > stats.t.ppf(0.975, 7)))
        return max(abs(sum(run)) * abs(sign) for sign, run in runs)

    a, b = curves(5)
    both = np.vstack([a, b[:4]])
    splits = map(list, combinations(range(9), 5))
    null = np.array([largest(both[own], np.delete(both, own, axis=0)) for own in splits])
    found = cluster_test(a, b[:4], paired=False)
    assert found
    assert_allclose([c.p for c in found], [np.mean(null > abs(c.mass) - 1e-6) for c in found])


@pytest.mark.parametrize("paired", [True, False])
def test_a_bin_is_tested_on_the_observers_who_have_data(paired):
    a, b = curves(12, effect=3)
    a[:3, 12], a[:, 15] = np.nan, np.nan
    test = stats.ttest_rel if paired else stats.ttest_ind
    t = test(a[:, 10:15], b[:, 10:15], nan_policy="omit").statistic
    cluster = next(c for c in cluster_test(a, b, paired=paired) if c.start == 10)
    assert (cluster.stop, cluster.mass) == (15, pytest.approx(t.sum()))


@pytest.mark.parametrize("within", [True, False])
def test_clusters_lie_where_planted_whatever_the_names(within):
    values = np.stack([curves(20, effect=1.5), curves(20, 1, effect=0)], axis=2)
    table = long(values, within, roi=["eyes", "mouth"], time_ms=np.arange(40) * 50)
    found, again = (
        compare_curves(each, "group", bin_ms=50, measure="value", weight=None)
        for each in (table, disguised(table))
    )
    pd.testing.assert_frame_equal(found, again)
    sure = found[found["p"] < 0.05]
    assert sure[["roi", "start_ms", "end_ms"]].to_numpy().tolist() == [
        ["eyes", 500, 1000],
        ["eyes", 1000, 1300],
    ]
    assert np.sign(sure["mass"]).tolist() == [1, -1]
    assert (found["p"] >= found["p_uncorrected"]).all()


@pytest.mark.parametrize("within", [True, False])
def test_transitions_that_run_the_other_way_differ(within):
    def p(rates, disguise=lambda table: table):
        counts = np.random.default_rng(0).poisson(np.reshape(rates, (2, 1, 2, 1)), (2, 16, 2, 5))
        table = long(counts, within, move=["there", "back"], trial=range(5))
        table = disguise(table.rename(columns={"value": "count"}))
        return compare_transitions(table, "group", by=["move"])["p"].item()

    assert p([[3, 2], [2, 3]]) < 0.001
    assert 0.05 < p([[3, 2], [3, 2]]) == p([[3, 2], [3, 2]], disguised)


@pytest.mark.parametrize("within", [True, False])
def test_a_map_marks_the_place_that_one_level_looked_at(within):
    random = np.random.default_rng(0)
    table = long(random.uniform(0, 800, (2, 14, 2, 12)), within, image=["a", "b"], look=range(12))
    table = table.assign(x=table["value"], y=random.uniform(0, 600, len(table)), duration_ms=200)
    planted = table.eval("group == 'b' and image == 'a' and look < 2")
    table.loc[planted, ["x", "y"]] = random.normal((600, 150), 10, (planted.sum(), 2))
    images = dict.fromkeys("ab", (800, 600, 24))
    maps, again = (compare_maps(each, "group", images) for each in (table, disguised(table)))
    (region,) = (row for one in maps for row in one.regions() if row["p"] < 0.05)
    assert (region["image"], region["higher"]) == ("a", "b")
    assert np.hypot(region["x"] - 600, region["y"] - 150) < 12
    assert_allclose(maps[0].p, again[0].p)
    # A sixth of the dwell, in a Gaussian of 1 degree widened by the scatter of 10 pixels.
    assert region["difference"] == pytest.approx(-100 / 6 / (2 * np.pi * 1.17), rel=0.2)


def test_a_tail_that_few_observers_reach_drowns_no_cluster():
    a, b = curves(20)
    a[2:, 30:] = b[1:, 30:] = np.nan
    a[:2, 30:], b[0, 30:] = 0, 1
    found = cluster_test(a, b, paired=False)
    assert max(cluster.stop for cluster in found) <= 30
    assert min(cluster.p for cluster in found) < 0.001


def test_a_small_group_that_hardly_varies_gets_the_more_cautious_test():
    a, b = [1.0, 1.1, 1.2], [1.0, 1.2, 1.1, 4, 6, 1.3, 5, 3, 7]
    table = pd.DataFrame({"observer": range(12), "group": list("a" * 3 + "b" * 9), "value": a + b})
    p = compare_means(table, "group", "value", by=())["p"].item()
    assert stats.ttest_ind(a, b, equal_var=False).pvalue < 0.05 < p
    assert p == pytest.approx(stats.ttest_ind(a, b).pvalue)


def test_levels_that_are_long_numbers_stay_apart():
    table = pd.DataFrame({"observer": list("abcd"), "day": [20270101.0, 20270102.0] * 2})
    assert detect_design(table, "day").levels == ("20270101", "20270102")


def test_rows_of_excluded_trials_are_in_no_test():
    table = long(np.array([[1.0, 2, 99], [0, 1, 0]]), False)
    row = compare_means(table.assign(excluded=table["value"] > 9), "group", "value", by=()).iloc[0]
    assert (row.n_a, row.mean_a) == (2, 1.5)


@pytest.mark.parametrize(
    ("columns", "options", "words"),
    [
        ({"period": ["early", "late"] * 12}, {}, 'periods "early", "late"'),
        ({"kind": "discovered", "image": ["a", "b"] * 12}, {}, "discovered ROIs of several images"),
        ({}, {"bin_ms": 100}, "time_ms has steps of 50"),
        ({}, {"bin_ms": 25}, "time_ms has steps of 50"),
        ({}, {"measure": "share"}, 'no column "share"'),
    ],
)
def test_a_long_table_whose_means_would_mix_things_is_refused(columns, options, words):
    table = long(np.ones((2, 3, 1, 2, 2)), False, roi=[1], time_ms=[0, 50], trial=[1, 2])
    options = {"bin_ms": 50, "measure": "value", "weight": None} | options
    with pytest.raises(GazegraphError, match=words):
        compare_curves(table.assign(**columns), "group", **options)


def test_named_and_numbered_rois_can_be_in_one_table():
    table = long(np.array([[[3.0, 1], [5, 2]], [[1, 1], [2, 1]]]), True, roi=["face", 1])
    rows = compare_means(table, "group", "value")
    assert rows.set_index("roi")["difference"].to_dict() == {"1": 0.5, "face": 2.5}


def test_the_rois_themselves_can_be_the_levels():
    table = long(curves(10), True, time_ms=np.arange(40) * 50)
    options = {"bin_ms": 50, "measure": "value", "weight": None}
    known = compare_curves(table.assign(roi=""), "group", **options)
    found = compare_curves(table.rename(columns={"group": "roi"}), "roi", **options)
    assert len(known) > 1
    pd.testing.assert_frame_equal(found, known.assign(factor="roi"))


def test_input_that_gives_no_test_is_refused():
    table = long(np.ones((1, 4)), False).assign(image="a.png", x=5, y=5, duration_ms=200)
    with pytest.raises(GazegraphError, match='no fixation lies on "a"'):
        compare_maps(table, "group", {"a": (80, 60, 24)})
    with pytest.raises(GazegraphError, match="no image has two of its levels"):
        compare_maps(table, "group", {"a.png": (80, 60, 24)})
    with pytest.raises(GazegraphError, match='"image" is text'):
        compare_means(table, "group", "image", by=())
    with pytest.raises(GazegraphError, match="the same observers"):
        cluster_test(np.ones((1, 5)), np.ones((6, 5)), paired=True)
