"""Both binning rules, on examples worked by hand and on pools of every size."""

import numpy as np
import pytest

from gazegraph.rois.binning import make_binner
from gazegraph.settings import Settings


def final_ids(points, **changes):
    """Bin the points, checking on the way that ids are stable and merges keep the older one."""
    binner, alive, newest, ids, kept = make_binner(Settings(**changes)), set(), 0, [], {}
    for x, y in np.asarray(points, dtype=float).tolist():
        roi, merges = binner.add(x, y)
        if roi not in alive:
            assert roi == newest + 1
            newest = roi
            alive.add(roi)
        for gone, older in merges:
            assert older == roi < gone
            alive.remove(gone)
            kept[gone] = older
        ids.append(roi)
    for gone in sorted(kept):
        kept[gone] = kept.get(kept[gone], kept[gone])
    return [kept.get(roi, roi) for roi in ids]


def looks(centres, count, spread_deg):
    rng = np.random.default_rng(0)
    things = rng.integers(len(centres), size=count)
    return np.array(centres)[things] + rng.normal(0, spread_deg, (count, 2)), things


def test_the_plain_rule_joins_the_nearest_running_centre():
    # The first centre moves 0, 1, 2, so 4 joins it; 5.5 is then 3.5 away, and 4.5 nearer to that.
    points = [(0, 0), (2, 0), (4, 0), (5.5, 0), (4.5, 0), (2, 3)]
    assert final_ids(points, binning="katti") == [1, 1, 1, 2, 2, 1]


def test_bins_that_grow_together_merge_into_the_older():
    binner = make_binner(Settings())
    assert [binner.add(x, 0)[0] for x in (0, 20, 3.2)] == [1, 2, 3]
    assert binner.add(1.8, 0) == (1, [(3, 1)])
    assert binner.add(40, 0)[0] == 4


@pytest.mark.parametrize("count", [10, 150, 3000])
def test_things_six_degrees_apart_get_an_roi_each(count):
    points, things = looks([(45, 5), (51, 5), (45, 11), (-20, -9)], count, 0.6)
    ids = final_ids(points)
    assert len(set(ids)) == len(set(things)) == len(set(zip(ids, things, strict=True)))


def test_a_thing_first_seen_late_in_a_long_trial_gets_its_own_roi():
    points = np.vstack([looks([(0, 0)], 5000, 0.6)[0], looks([(6, 0)], 20, 0.6)[0]])
    assert final_ids(points) == [1] * 5000 + [2] * 20


def test_one_large_thing_becomes_one_roi_where_the_plain_rule_cuts_it_up():
    points, _ = looks([(10, 10)], 150, 2.2)
    assert np.bincount(final_ids(points)).max() > 140
    assert np.bincount(final_ids(points, binning="katti")).max() < 100


def test_gaze_everywhere_does_not_become_one_blob():
    points = np.random.default_rng(0).uniform((0, 0), (48, 27), (20_000, 2))
    assert np.bincount(final_ids(points)).max() < 0.25 * len(points)


def test_five_hundred_things_stay_apart():
    points, things = looks([(6 * i, 6 * j) for i in range(25) for j in range(20)], 20_000, 0.3)
    ids = final_ids(points)
    assert len(set(ids)) == len(set(zip(ids, things, strict=True))) == 500


@pytest.mark.parametrize("binning", ["merging", "katti"])
def test_the_radius_sets_the_scale(binning):
    points = np.random.default_rng(0).uniform(0, 30, (300, 2))
    ids = final_ids(points, binning=binning)
    assert final_ids(points / 4, binning=binning, radius_deg=0.75) == ids
    assert len(set(final_ids(points, binning=binning, radius_deg=1))) > 2 * len(set(ids))
