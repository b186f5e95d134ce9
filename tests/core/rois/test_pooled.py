import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, squareform
from scipy.special import expit
from sklearn.metrics import adjusted_rand_score

from gazegraph.rois.pooled.appearance import Appearance, shipped
from gazegraph.rois.pooled.discovery import Gaze, discover, outlined
from gazegraph.rois.pooled.gaze_features import gaze_features, near_pairs
from gazegraph.rois.pooled.linkage import average_linkage
from gazegraph.rois.pooled.outlines import as_polygon, holds
from gazegraph.rois.pooled.pairs import PairModel, likeness
from gazegraph.rois.pooled.reliability import CHANCE_P, chance_p, stability
from gazegraph.rois.pooled.sites import MOST_SITES, gather
from gazegraph.rois.regions import polygon

DEGREE, SIZE = (24, 24), (800, 600)
CENTRES = np.array([[150, 150], [600, 200], [400, 450]])


def three_things(counts=(60, 45, 30), seed=0):
    truth = np.repeat([1, 2, 3], counts)
    places = np.random.default_rng(seed).normal(CENTRES[truth - 1], 16)
    return np.column_stack([places, np.full(len(truth), 0.2)]), truth


def noise(count=140, seed=0):
    return np.random.default_rng(seed).random((count, 3)) * (*SIZE, 0.5)


@pytest.mark.parametrize("seed", range(5))
def test_linkage_is_scipys_on_items_repeated_by_their_weight(seed):
    rng = np.random.default_rng(seed)
    alike, weights = squareform(rng.random(30 * 29 // 2)), rng.integers(1, 5, 30)
    items = np.repeat(np.arange(30), weights)
    distances = np.where(items[:, None] == items, 0, 1 - alike[items][:, items])
    expected = fcluster(linkage(squareform(distances), "average"), 0.45, "distance")
    groups = average_linkage(np.float32(alike), np.float32(weights), 0.55)
    assert adjusted_rand_score(expected, groups[items]) == 1


@pytest.mark.parametrize("times", [1, 70])
def test_things_are_found_and_numbered_by_falling_dwell(times):
    points, truth = three_things(np.multiply((60, 45, 30), times))
    points[truth == 3, 2] = 1
    found = discover(Gaze(points, DEGREE, SIZE))
    assert found.rois.tolist() == np.array([0, 2, 3, 1])[truth].tolist()
    assert holds(found.outlines[1], CENTRES).tolist() == [False, False, True]


FIXATION = st.tuples(st.floats(0, 800), st.floats(0, 600), st.floats(0, 1))
LOOK = Appearance.of(np.random.default_rng(0).normal(size=(24, 32, 384)).astype(np.float32))


@settings(max_examples=25, deadline=None)
@given(st.lists(FIXATION, min_size=1, max_size=60), st.randoms(), st.sampled_from([None, LOOK]))
def test_the_order_of_fixations_changes_nothing(fixations, random, look):
    points, order = np.array(fixations), random.sample(range(len(fixations)), len(fixations))
    first, second = (discover(Gaze(p, DEGREE, SIZE, look=look)) for p in (points, points[order]))
    assert first.rois[order].tolist() == second.rois.tolist()
    for roi, outline in first.outlines.items():
        assert np.array_equal(as_polygon(outline), as_polygon(second.outlines[roi]))


@pytest.mark.parametrize("count", [140, 3000])
def test_an_outline_as_a_defined_roi_holds_its_own_fixations_and_no_others(count):
    points = noise(count)
    found = discover(Gaze(points, DEGREE, SIZE))
    regions = {roi: polygon("a", as_polygon(rings)) for roi, rings in found.outlines.items()}
    held = [[roi for roi in regions if regions[roi].contains(x, y)] for x, y, _ in points]
    assert np.mean([own == [roi] for own, roi in zip(held, found.rois, strict=True)]) >= 0.99
    for x0, y0, x1, y1 in (region.box for region in regions.values()):
        assert 0 <= x0 < x1 <= 800
        assert 0 <= y0 < y1 <= 600


def test_a_group_within_another_is_a_hole_in_it():
    turn = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    ring = np.column_stack([400 + 120 * np.cos(turn), 300 + 120 * np.sin(turn), np.ones(40)])
    points = np.vstack([ring, [[400, 300, 1]] * 5])
    found = outlined(Gaze(points, DEGREE, SIZE), np.repeat([7, 3], [40, 5]))
    outer = polygon("outer", as_polygon(found.outlines[1]))
    assert [outer.contains(x, 300) for x in (400, 470, 520, 600)] == [False, True, True, False]
    assert found.rois.tolist() == [1] * 40 + [2] * 5


def test_the_radius_sets_the_scale():
    points = noise()
    counts = [len(discover(Gaze(points, DEGREE, SIZE, r)).outlines) for r in (1, 2, 3, 6)]
    assert counts == sorted(set(counts), reverse=True)


def test_no_fixations_one_fixation_and_one_far_away():
    assert discover(Gaze(np.empty((0, 3)), DEGREE)).outlines == {}
    assert discover(Gaze(np.array([[800.0, 600, 1]]), DEGREE, SIZE)).rois.tolist() == [1]
    points = np.array([[-5, 5, 1], [0, 0, 1], [1e6, -1e6, 1]])
    assert discover(Gaze(points, DEGREE)).rois.tolist() == [1, 1, 2]


@pytest.mark.slow
def test_the_compiled_likeness_is_that_of_the_formulas():
    sites, weights = gather(noise()[:, :2] / DEGREE), shipped("gaze")
    counts = np.random.default_rng(0).integers(0, 4, len(sites.counts)).astype(float)
    used = np.flatnonzero(counts)
    places, share = sites.places[used], counts[used] / counts.sum()
    offsets = places[:, None] - places
    far = np.linalg.norm(offsets, axis=2)
    levels = []
    for scale in 0.6, 1.2, 2.4:
        step = np.exp(np.maximum(-(far**2) / (2 * scale**2), -30)) * share
        density = step.sum(axis=1)
        step /= density[:, None]
        mean, walk = step @ places, np.linalg.matrix_power(np.maximum(step @ step, 1e-9), 2)
        spread = np.sqrt(np.maximum(step @ places**2 - mean**2, 0))
        overlap = np.sqrt(step) @ np.sqrt(step).T
        halfway = np.where(far < 7 * scale, np.log(overlap) + far**2 / (8 * scale**2), -3)
        apart = np.log(cdist(walk @ places, walk @ places) + 0.2)
        pairwise = overlap, halfway.clip(-5, 3) / 2, np.sqrt(walk) @ np.sqrt(walk).T, apart
        levels.append((np.log(density * 30) / 2, np.c_[mean - places, spread] / scale, *pairwise))
    densities, spreads, *pairwise = zip(*levels, strict=True)
    total = np.full(len(used), np.log(min(counts.sum(), 200) / 100))
    each = np.column_stack([total, *densities, *spreads])
    both = np.dstack([far / 4, np.log(far + 0.3), abs(offsets) / 4, *sum(pairwise, ())])
    layer = both @ weights["gaze_pair"] + weights["first_bias"] + each @ weights["gaze_lower"]
    layer = (layer + (each @ weights["gaze_upper"])[:, None]).clip(0) @ weights["second"]
    logit = (layer + weights["second_bias"]).clip(0) @ weights["last"] + weights["last_bias"]
    expected = np.triu(0.7 * expit(logit) + 0.3 * np.exp(far**2 / (-2 * 2.3**2)), 1) * (far < 14)

    model = PairModel.of(sites.places, weights, None, np.ones(2))
    pairs = near_pairs(model.distances.squares, used)
    found = likeness(model, used, *pairs, *gaze_features(model.distances, counts, used, *pairs))
    assert found == pytest.approx(expected + expected.T, abs=1e-4)


def test_the_sites_of_a_huge_pool_are_few():
    assert len(gather(noise(20_000)[:, :2]).counts) <= MOST_SITES


def test_things_come_back_and_noise_mostly_does_not():
    def stable(points, observers):
        gaze = Gaze(points, DEGREE, SIZE)
        return stability(discover(gaze).rois, observers, gaze.regroup)

    points = np.vstack([three_things()[0], [750, 550, 0.1]])
    *things, stray = stable(points, np.arange(136) % 15)
    assert things == [1, 1, 1]
    assert stray == pytest.approx(1 - (14 / 15) ** 15, abs=0.2)  # when its observer is drawn
    assert np.median(stable(noise(), np.arange(140) % 15)) < 0.7
    assert np.isnan(stable(points, np.zeros(136, int))).all()


def test_only_gaze_that_follows_the_image_beats_chance():
    rng, observers = np.random.default_rng(0), np.arange(135) % 15
    assert chance_p(three_things()[0][:, :2] / SIZE, observers) < 1e-6
    assert min(chance_p(rng.random((135, 2)), observers) for _ in range(100)) > CHANCE_P
    own_spots = rng.random((15, 2))[observers]
    assert chance_p(own_spots, observers) > CHANCE_P
    central = (rng.normal(0.5, 0.22, (300, 2)) for _ in range(400))
    ps = [chance_p(p[(np.abs(p - 0.5) < 0.5).all(axis=1)][:135], observers) for p in central]
    assert np.mean(np.less(ps, 0.1)) == pytest.approx(0.1, abs=0.04)
