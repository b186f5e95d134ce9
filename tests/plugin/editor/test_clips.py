"""ROIs that move, on the sample clip, where each thing's place is known."""

import numpy as np
import pytest

import looks
import videos
from editing import Tab, box, clip_editor, editor_of
from gazegraph import GazegraphError
from gazegraph.clips import sample


def face_at(time_s):
    x, y, radius = sample.places(time_s)["face"].tolist()
    return x - radius, y - radius, x + radius, y + radius


def place_at(roi, time_s):
    return [points for since_s, points, _ in roi["course"] if since_s <= time_s][-1]


def test_an_roi_follows_from_here_until_the_cut(file, monkeypatch, tmp_path):
    gaze = [(t, 200, *sample.places(t + 0.1)["face"][:2]) for t in (0, 1, 2.5, 3, 3.5)]
    editor, study = clip_editor(file, videos.sample_clip(), gaze)
    tab = Tab(editor, "sample.mp4").draw("face", *face_at(2.4), time_s=2.4)
    tab("keyframe", "face", figures=[box(*face_at(2.4))], time_s=2.4, follows=True)
    assert file.read_text().splitlines()[1].endswith(",2.4,1")
    assert np.ravel(place_at(tab.rois["face"], 3.6)) == pytest.approx(face_at(3.6), abs=15)
    assert place_at(tab.rois["face"], sample.CUT_S + 0.1) is None
    visits = study.with_rois(file).visits
    assert tab.dwell["face"] == visits[visits.roi == "face"].dwell_ms.sum() == 600

    tab("reshape", "face", figures=[box(*face_at(3.8))], time_s=3.8)
    assert tab.rois["face"]["keys"] == [(2.4, True), (3.8, True)]
    with pytest.raises(GazegraphError, match="moves, so it cannot be split"):
        tab("split", "face", start=[0, 0], end=[9, 9])
    looks.without_the_model(monkeypatch, tmp_path)
    offered = editor.suggest("sample.mp4", "gaze", frame=75)["figures"]
    middles = [np.mean(figure["points"], axis=0) for figure in offered]
    assert any(np.hypot(*(own - sample.places(3)["face"][:2])) < 30 for own in middles)


def test_keyframes_keep_the_files_unit_and_a_still_image_cannot_follow(study, file):
    file.write_text(
        "image,name,x0,y0,x1,y1,time_ms,note\na,dot,0,0,9,9,0,first\na,dot,0,0,9,9,2000,last\n"
    )
    tab = Tab(editor_of(file, *study))("reshape", "dot", figures=[box(5, 5, 9, 9)], time_s=0.5)
    assert file.read_text().splitlines()[2] == "a,dot,5,5,9,9,500,first,rectangle"
    with pytest.raises(GazegraphError, match="only an ROI on a clip can follow"):
        tab("keyframe", "dot", figures=[box(5, 5, 9, 9)], time_s=0.5, follows=True)
    assert tab("remove_keyframe", "dot", time_s=0).rois["dot"]["keys"] == [(0.5, False), (2, False)]
