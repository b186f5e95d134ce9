import shutil
from pathlib import Path

import numpy as np
import pytest
from skimage import data

from gazegraph.clips import cache, sample
from gazegraph.clips.anchors import Anchors, anchored, sheet_of
from gazegraph.clips.clip import open_clip
from gazegraph.clips.detections import overlap, track_detections
from gazegraph.clips.following import follow
from gazegraph.clips.routes import route
from gazegraph.clips.writing import write_clip
from gazegraph.rois.graph import RoiGraph
from gazegraph.settings import Settings
from videos import looks, sample_clip

DEGREE = (26.0, 26.0)


@pytest.fixture(scope="module")
def motion():
    return cache.get_motion(open_clip(sample_clip()))


def motion_of(tmp_path, frames, rate_hz=25):
    return cache.get_motion(open_clip(write_clip(tmp_path / "a.mp4", frames, rate_hz)))


def panning(count, step=3):
    return [data.coffee()[100:280, step * n : step * n + 320].copy() for n in range(count)]


def true_boxes(name, frames):
    x, y, radius = np.array([sample.places(frame / 25)[name] for frame in frames]).T
    return np.column_stack([x, y, x, y]) + 0.75 * radius[:, None] * [-1, -1, 1, 1]


def binned(anchors):
    graph = RoiGraph(DEGREE, Settings())
    return [graph.roi_of(handle) for handle in [graph.add(x, y)[0] for x, y in anchors]]


@pytest.mark.parametrize("rate_hz", [25, 60])
def test_a_place_travels_with_a_pan_both_ways(tmp_path, rate_hz):
    motion = motion_of(tmp_path, panning(30), rate_hz)
    assert motion.cuts.tolist() == []
    assert motion.carry((200, 90), 3, 28)[0] == pytest.approx((125, 90), abs=3)
    assert motion.carry((125, 90), 28, 3)[0] == pytest.approx((200, 90), abs=3)


def test_cuts_are_found_to_the_frame_and_a_flash_is_none(tmp_path):
    frames = panning(12) + [data.chelsea()[:180, :320].copy()] * 9 + panning(1)
    frames[5] = frames[5] // 2 + 120
    motion = motion_of(tmp_path, frames + [np.zeros_like(frames[0])] * 3)
    assert motion.cuts.tolist() == [12, 21, 22]
    assert np.isnan(motion.carry((100, 100), 11, 12)).all()


def test_a_clip_of_one_tiny_frame_has_motion_too(tmp_path):
    motion = motion_of(tmp_path, [data.coffee()[:8, :40].copy()])
    assert Anchors(motion, DEGREE).add(5, 5, 0) == (5, 5)


def test_prepared_motion_travels_with_the_clip_and_damage_is_mended(tmp_path, monkeypatch):
    clip = open_clip(write_clip(tmp_path / "here" / "a.mp4", panning(10)))
    assert cache.prepare(clip) == tmp_path / "here" / "gazegraph-cues"
    monkeypatch.setenv("GAZEGRAPH_CACHE", str(tmp_path / "other computer"))
    for name in "whole", "damaged":
        shutil.copytree(tmp_path / "here", tmp_path / name)
    assert cache.find_motion(open_clip(tmp_path / "whole" / "a.mp4")) is not None
    (stored,) = (tmp_path / "damaged" / "gazegraph-cues").iterdir()
    stored.write_bytes(stored.read_bytes()[:5000])
    damaged = open_clip(tmp_path / "damaged" / "a.mp4")
    assert cache.find_motion(damaged) is None
    assert cache.get_motion(damaged).carry((200, 90), 0, 9)[0] == pytest.approx((173, 90), abs=2)


def test_motion_that_another_process_stored_meanwhile_and_holds_open_is_used(tmp_path, monkeypatch):
    def as_on_windows(scratch, path):
        shutil.copyfile(scratch, path)
        raise PermissionError(13, "Access is denied")

    clip = open_clip(write_clip(tmp_path / "a.mp4", panning(10)))
    monkeypatch.setenv("GAZEGRAPH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(Path, "replace", as_on_windows)
    assert cache.get_motion(clip).carry((200, 90), 0, 9)[0] == pytest.approx((173, 90), abs=2)


def test_where_nothing_moves_a_fixation_is_its_own_anchor(tmp_path):
    motion = motion_of(tmp_path, panning(20, step=0))
    places = np.random.default_rng(0).uniform(0, 180, (40, 2))
    assert anchored(motion, places, np.arange(40) // 2, (10, 10)) == pytest.approx(places, abs=0.5)


@pytest.mark.parametrize("seed", range(5))
def test_one_viewer_gets_one_roi_for_each_thing(motion, seed):
    rows, anchors = looks(seed), Anchors(motion, DEGREE)
    rois = binned([anchors.add(x, y, int(motion.clip.frame_at(t + 0.1))) for t, x, y, _ in rows])
    assert len(set(zip(rois, [row[3] for row in rows], strict=True))) == len(set(rois)) == 3


def test_pooled_anchors_keep_things_and_shots_apart_in_any_order(motion):
    rows = [row for seed in range(8) for row in looks(seed)]
    frames = motion.clip.frame_at([row[0] + 0.1 for row in rows])
    places, names = np.array([row[1:3] for row in rows]), np.array([row[3] for row in rows])
    anchors = anchored(motion, places, frames, DEGREE)
    rois = binned(anchors)
    assert len(set(zip(rois, names, strict=True))) == len(set(rois)) == 3
    assert not set(sheet_of(anchors[frames < 100])) & set(sheet_of(anchors[frames >= 100]))
    assert (anchored(motion, places[::-1], frames[::-1], DEGREE)[::-1] == anchors).all()


def test_a_route_is_absent_while_its_thing_is_out_of_the_frame(motion):
    known = np.array([5, 90])
    frames, places, _ = route(motion, known, true_boxes("cat", known).reshape(2, 2, 2).mean(1), 26)
    true = true_boxes("cat", frames).reshape(-1, 2, 2).mean(axis=1)
    assert (frames[0], frames[-1]) == (0, 99)
    assert np.isnan(places[true[:, 0] > 870]).all()
    assert places[true[:, 0] < 740] == pytest.approx(true[true[:, 0] < 740], abs=25)


def test_a_box_follows_size_is_lost_outside_found_again_and_ends_at_the_cut(motion):
    true = {name: true_boxes(name, range(100)) for name in ("face", "cat")}
    face, cat = follow(motion, [(0, boxes[0]) for boxes in true.values()])
    assert len(face.boxes) == len(cat.boxes) == 100
    assert overlap(face.boxes, true["face"]).min() > 0.8
    assert np.isnan(cat.boxes[true["cat"][:, 0] > 800]).all()
    assert overlap(cat.boxes, true["cat"])[true["cat"][:, 2] < 770].min() > 0.7


def test_a_box_is_lost_while_something_hides_it(tmp_path):
    wall, face = np.dstack([data.brick()[:180, :320]] * 3), sample.things()["face"]
    frames = [sample.pasted(wall, face, 160, 90, 40) for _ in range(70)]
    for n, frame in enumerate(frames):
        frame[:, max(8 * n - 160, 0) : 8 * n] = (30, 60, 200)
    (track,) = follow(motion_of(tmp_path, frames), [(0, (130, 60, 190, 120))])
    assert np.isnan(track.boxes[25:35]).all()
    assert overlap(track.boxes[50:], np.array([130, 60, 190, 120])).min() > 0.8


def test_detections_become_one_track_for_each_thing(motion):
    calls = iter([0, 13, 26, 39, 52, 65, 78, 91])

    def detect(rgb):
        frame = next(calls, None)
        boxes = [] if frame is None else [true_boxes(name, [frame])[0] for name in ("cat", "face")]
        alarm = [np.array([400, 20, 460, 80])] * (frame == 13)
        return [box * rgb.shape[1] / 800 for box in boxes + alarm if box[2] < 800]

    face, cat = track_detections(motion, detect)
    assert overlap(face.boxes, true_boxes("face", range(100))).mean() > 0.8
    assert overlap(cat.boxes[-1], true_boxes("cat", [99])[0]) > 0.7
