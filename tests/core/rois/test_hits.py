"""`hits` against a count of each sample, by matplotlib's geometry."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.path import Path

from gazegraph.rois.gaze import of_samples, through
from gazegraph.rois.hits import hits
from gazegraph.rois.regions import ellipse, mask, polygon, rectangle
from gazegraph.rois.tracks import Keyframe, Track, Tracks

TICK_S = 0.001


def any_region(random, shape):
    left, top, width, height = *random.uniform(0, 50, 2), *random.uniform(20, 60, 2)
    if shape == "polygon":
        return polygon("a", random.uniform(0, 100, (5, 2)))
    if shape == "mask":
        return mask("a", np.kron(random.random((10, 10)) < 0.6, np.ones((10, 10))) > 0)
    return (ellipse if shape == "ellipse" else rectangle)("a", left, top, width, height)


def holds(region, points, x, y):
    (x0, y0), (x1, y1) = np.min(points, axis=0), np.max(points, axis=0)
    if region.shape == "polygon":
        return Path(points).contains_point((x, y))
    if not (x0 <= x < x1 and y0 <= y < y1):
        return False
    if region.shape == "mask":
        return region.pixels[int(y - y0), int(x - x0)]
    across, down = (x - (x0 + x1) / 2) / (x1 - x0), (y - (y0 + y1) / 2) / (y1 - y0)
    return region.shape == "rectangle" or across**2 + down**2 <= 0.25


def holds_at(keyframes, time_s, x, y):
    begun = sum(keyframe.time_s <= time_s for keyframe in keyframes)
    if not begun or (now := keyframes[begun - 1]).region is None:
        return False
    points = np.array(now.region.points)
    if now.glides:
        later = keyframes[begun]
        share = (time_s - now.time_s) / (later.time_s - now.time_s)
        points = (1 - share) * points + share * np.array(later.region.points)
    return holds(now.region, points, x, y)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from(["rectangle", "ellipse", "polygon", "mask"]))
def test_hits_are_the_samples_that_lie_in_the_roi(seed, shape):
    random, tracks = np.random.default_rng(seed), []
    for name in "ab":
        times_s = np.sort(random.choice(600, random.integers(1, 6), replace=False)) * TICK_S
        regions = [any_region(random, shape) if random.random() < 0.8 else None for _ in times_s]
        glides = [
            bool(now and later and shape != "mask" and random.random() < 0.6)
            for now, later in zip(regions, [*regions[1:], None], strict=True)
        ]
        tracks.append(Track(name, tuple(map(Keyframe, times_s, regions, glides))))
    edges = np.sort(random.choice(600, 10, replace=False)).reshape(-1, 2)
    gaze = np.column_stack([edges * TICK_S, random.uniform(10, 90, (5, 2)), range(5)])
    found = hits(gaze, Tracks(tracks))
    for place, track in enumerate(tracks):
        for (first, stop), (*_, x, y, index) in zip(edges, gaze, strict=True):
            own = found[(found[:, 0] == place) & (found[:, 1] == index)]
            ticks_s = (np.arange(first, stop) + 0.5) * TICK_S
            counted = np.array([holds_at(track.keyframes, time_s, x, y) for time_s in ticks_s])
            inside = ((own[:, 2, None] <= ticks_s) & (ticks_s < own[:, 3, None])).any(axis=0)
            # A gliding edge is placed to within one sample.
            slack = np.diff(counted).sum() + 1 if any(k.glides for k in track.keyframes) else 0
            assert (inside != counted).sum() <= slack


def test_a_moved_shape_holds_raw_samples_and_lost_ones_are_no_stay():
    tracks = Tracks([Track.still(rectangle("a", 0, 0, 10, 10))])
    tracks.move(np.array([0]), 0.35, np.array([[1, 0, -100, 0, 1, 0]], np.float32))
    x = np.array([5, 5, np.nan, 5, 5, 105])
    found = hits(of_samples(np.arange(6) / 10, x, np.full(6, 5.0), 0.1), tracks)
    assert found[:, 2:4].ravel() == pytest.approx([0, 0.2, 0.3, 0.35, 0.5, 0.6])


def test_gaze_is_cut_where_a_picture_moves_or_is_off():
    placements = np.array([[1, 0, 0, 0, 1, 0], [2, 0, 1, 0, 2, 0], [np.nan] * 6])
    seen = through(np.array([[0, 3.0, 5, 5, 7]]), np.array([0.5, 1, 2]), placements)
    assert seen.tolist() == [[0.5, 1, 5, 5, 7], [1, 2, 11, 10, 7]]
