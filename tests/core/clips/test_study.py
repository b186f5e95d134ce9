"""Clips in `analyze`, from each kind of file."""

import json

import numpy as np
import pandas as pd
import pytest

from gazegraph import GazegraphError, analyze
from gazegraph.clips import sample
from gazegraph.io.bids.export import Dataset
from gazegraph.report.methods import paragraph
from gazegraph.report.overview import Overview
from looks import use_colours_as_features
from videos import looks, sample_clip

FACE = "sample.mp4,face,rectangle,125,180,90,90"


def study_of(tmp_path, table, rois=None, images=None, **options):
    table.to_csv(tmp_path / "gaze.csv", index=False)
    if rois is not None:
        (tmp_path / "rois.csv").write_text(rois)
        options["rois"] = tmp_path / "rois.csv"
    images = images or sample_clip().parent
    return analyze(tmp_path / "gaze.csv", images, px_per_degree=26, scenes=False, **options)


def viewers(count):
    rows = [(f"s{seed}", *row) for seed in range(count) for row in looks(seed)]
    table = pd.DataFrame(rows, columns=["observer", "onset_s", "x", "y", "thing"])
    return table.assign(image="sample.mp4", duration_ms=200)


def staring(x, y, onset_s=0.0, duration_ms=6000, **more):
    columns = {"onset_s": onset_s, "duration_ms": duration_ms, "x": x, "y": y, **more}
    return pd.DataFrame({"image": ["sample.mp4"] * np.size(onset_s), **columns})


@pytest.fixture(autouse=True)
def _without_the_model(monkeypatch):
    use_colours_as_features(monkeypatch)


def dwell_ms(study):
    return study.visits.query("kind == 'defined'").groupby("roi").dwell_ms.sum().to_dict()


def test_each_thing_is_one_roi_for_each_viewer_and_pooled(tmp_path):
    table = viewers(6)
    found = study_of(tmp_path, table).fixations.assign(thing=table.thing)
    assert len(found.groupby(["roi", "thing"])) == found.roi.nunique() == 3
    for _, own in found.groupby("observer"):
        assert len(own.groupby(["viewing_roi", "thing"])) == own.viewing_roi.nunique() == 3


def test_a_box_that_follows_holds_the_gaze_on_its_thing_until_the_cut(tmp_path):
    table = viewers(2)
    study = study_of(tmp_path, table, f"image,name,shape,left,top,width,height,follow\n{FACE},1\n")
    assert ((study.fixations.defined_roi == "face") == (table.thing == "face")).all()
    assert dwell_ms(study)["face"] == pytest.approx(200 * (table.thing == "face").sum(), rel=0.03)
    assert "carried along the optical flow" in (told := paragraph(study))
    assert "timed by the clip" in told
    assert "Faces were detected" not in told
    study.run["detections_as_rois"] = True
    assert "Faces were detected twice a second" in paragraph(study)


def test_a_periods_figure_of_a_clip_has_only_that_periods_gaze(tmp_path):
    study = study_of(tmp_path, viewers(2), period="early=0..1")
    whole, early = (Overview(own.scenes["sample.mp4"]) for own in (study, study.during("early")))
    assert 0 < len(early.graph.points) <= (study.fixations.period == "early").sum()
    assert len(early.graph.points) < len(whole.graph.points)


def test_time_in_which_following_fails_is_no_dwell(tmp_path):
    rois = (
        "image,name,shape,left,top,width,height,follow\nsample.mp4,cat,rectangle,565,155,90,90,1\n"
    )
    assert dwell_ms(study_of(tmp_path, staring(790, 220, 1.6, 800), rois)) == {"cat": 0}


KEYFRAMES = (
    "image,name,shape,left,top,width,height,time_s\n"
    "sample.mp4,ball,rectangle,0,0,100,100,1\n"
    "sample.mp4,ball,rectangle,400,0,100,100,5\n"
)
"""It lies on (250, 50) from 2.5 to 3.5 s of the clip."""


def test_keyframes_are_in_the_clips_time_wherever_the_trial_begins(tmp_path):
    study = study_of(tmp_path, staring(250, 50, 2.0, 1200), KEYFRAMES)
    assert dwell_ms(study)["ball"] == pytest.approx(700, abs=2)


def test_media_s_gives_pauses_and_loops(tmp_path):
    time_s = np.arange(0, 6, 0.01).round(2)
    media_s = np.select([time_s < 1, time_s < 3], [time_s + 2, 3], time_s - 3 + 1)
    jitter = np.random.default_rng(0).normal(0, 0.5, (2, 600))
    table = pd.DataFrame({"time_s": time_s + 900, "media_s": media_s, "image": "sample.mp4"})
    study = study_of(tmp_path, table.assign(x=250 + jitter[0], y=50 + jitter[1]), KEYFRAMES)
    assert dwell_ms(study)["ball"] == pytest.approx(500 + 2000 + 1000, abs=25)


@pytest.mark.parametrize(
    ("table", "rois", "cause"),
    [
        (staring(250, 50, 900.0, 300), None, "run from 900 to 900 s, but the clip lasts 6.0 s"),
        (staring(250, 50, 0.0, 300, media_s=40), None, "run from 40"),
        (staring(250, 50, 0.0, 300).drop(columns="onset_s"), None, "no onsets"),
        (staring(250, 50), KEYFRAMES.replace(",5\n", ",5000\n"), '"ball" has the time 5000 s'),
        (staring(250, 50), f"image,name,shape,left,top,width,height,follow\n{FACE},2\n", "1, 0 or"),
    ],
)
def test_what_does_not_fit_the_clip_is_refused(tmp_path, table, rois, cause):
    with pytest.raises(GazegraphError, match=cause):
        study_of(tmp_path, table, rois)


def test_a_clip_that_was_cut_short_is_named_and_so_is_a_missing_one(tmp_path):
    (tmp_path / "sample.mp4").write_bytes(sample_clip().read_bytes()[:50_000])
    with pytest.raises(GazegraphError, match=r'sample\.mp4" cannot be read'):
        study_of(tmp_path, staring(250, 50), images=tmp_path)
    study = study_of(tmp_path, staring(250, 50).assign(image="other.mp4"))
    assert study.trials.faults.tolist() == ["clip_missing"]
    assert any("other.mp4" in note for note in study.notes)


def asc(tmp_path, messages):
    lines = [
        (1000 + 4 * n, f"{1000 + 4 * n}\t{350 + n % 3}.0\t{150 + n % 2}.0\t900.0\t...")
        for n in range(750)
    ]
    lines += [(1000 + time_ms, f"MSG\t{1000 + time_ms} {text}") for time_ms, text in messages]
    head = "** CONVERTED FROM a.edf\nMSG\t900 DISPLAY_COORDS 0 0 999 699\nMSG\t990 TRIALID 1\n"
    head += "START\t1000\tLEFT\tSAMPLES\tEVENTS\nSAMPLES\tGAZE\tLEFT\tRATE\t250.00\n"
    body = "\n".join(line for _, line in sorted(lines))
    (tmp_path / "a.asc").write_text(f"{head}{body}\nEND\t4000\tSAMPLES\tEVENTS\n")
    (tmp_path / "rois.csv").write_text(KEYFRAMES)
    options = {"px_per_degree": 26, "scenes": False, "rois": tmp_path / "rois.csv"}
    return analyze(tmp_path / "a.asc", sample_clip().parent, **options)


def test_eyelinks_frames_place_and_time_the_clip(tmp_path):
    # Frames 64 to 88 have the ball under the gaze. The clip stalls on frame 75 for a second.
    frames = [(40 * n + 1000 * (n > 25), 50 + n) for n in range(45)]
    study = asc(
        tmp_path, [(ms, f"!V VFRAME {n} 100 100 ../my clips/sample.mp4") for ms, n in frames]
    )
    assert study.trials.image.tolist() == ["sample.mp4"]
    assert study.fixations.x[0] == pytest.approx(251, abs=1)
    assert dwell_ms(study)["ball"] == pytest.approx(25 * 40 + 1000, abs=1)
    with pytest.raises(GazegraphError, match=r'frame 400 of "sample\.mp4", which has 150'):
        asc(tmp_path, [(0, "!V VFRAME 400 100 100 sample.mp4")])


def test_markers_seek_and_pause(tmp_path):
    start = {"event": "trial_start", "image": "sample.mp4", "rect": [100, 100, 800, 450]}
    markers = [
        (0, start),
        (500, {"event": "clip_time", "media_s": 3.2}),
        (1000, {"event": "clip_time", "frame": 75, "playing": False}),
        (1400, {"event": "clip_time", "media_s": 0}),
    ]
    study = asc(tmp_path, [(ms, json.dumps(marker)) for ms, marker in markers])
    assert dwell_ms(study)["ball"] == pytest.approx(310 + 400, abs=5)


def test_tracks_say_where_rois_lie_and_where_following_fails(tmp_path):
    rois = "image,name,left,top,width,height,follow\nsample.mp4,cat,565,155,90,90,1\n"
    study = study_of(tmp_path, viewers(6), rois)
    study.save(tmp_path / "out")
    tracks = pd.read_csv(tmp_path / "out" / "roi_tracks.csv", dtype={"roi": str})
    assert tracks.groupby("roi").time_s.diff().max() <= 0.2
    cat = tracks[tracks.roi == "cat"].set_index("time_s")
    assert cat.lost[[0.4, 2.0, 3.6, 4.0]].tolist() == [False, True, False, True]
    assert (cat.x0[3.6] + cat.x1[3.6]) / 2 == pytest.approx(sample.places(3.6)["cat"][0], abs=5)
    assert any('"cat" in "sample.mp4"' in note for note in study.notes)
    face = tracks[tracks.roi == "1"]
    true = np.array([sample.places(time_s)["face"] for time_s in face.time_s])
    assert face.time_s.max() == 3.96
    assert (face.y0 + face.y1).to_numpy() / 2 == pytest.approx(true[:, 1], abs=20)


def test_frozen_rois_and_our_own_fixations_give_the_same_again(tmp_path):
    study = study_of(tmp_path, viewers(6))
    study.save(tmp_path / "out")
    again = study.with_rois(tmp_path / "out" / "discovered_rois.csv").fixations
    assert (again.defined_roi.str.rpartition("_")[2] == again.roi.astype(str)).mean() > 0.95
    assert again.frame.tolist()[:3] == [0, 5, 10]
    later = study_of(tmp_path, study.fixations.assign(onset_s=again.onset_s + 500)).fixations
    assert later.roi.tolist() == again.roi.tolist()


@pytest.mark.slow
def test_a_face_is_detected_and_followed(tmp_path):
    table = viewers(1)
    found = study_of(tmp_path, table, detections_as_rois=True).fixations
    assert ((found.defined_roi == "face_1") == (table.thing == "face")).mean() > 0.9


def test_periods_and_other_processes_keep_the_clips_time(tmp_path):
    study = study_of(tmp_path, staring(250, 50), KEYFRAMES, period=["3..5"], jobs=2)
    assert dwell_ms(study)["ball"] == pytest.approx(500, abs=2)


def test_a_tobii_export_plays_its_medium_from_the_start(tmp_path):
    header = "Recording timestamp [ms]|Gaze point X|Gaze point Y|Presented Media name"
    header += "".join(f"|Presented Media {n}" for n in ("width", "height"))
    header += "".join(f"|Presented Media position {axis} (DACSpx)" for axis in "XY")
    rows = [
        f"{70_000 + 10 * n}|{500 + n % 3}|{100 + n % 2}|sample.mp4|1600|900|0|0" for n in range(300)
    ]
    (tmp_path / "a.tsv").write_text("\n".join([header, *rows]).replace("|", "\t"))
    (tmp_path / "rois.csv").write_text(KEYFRAMES)
    options = {"px_per_degree": 26, "scenes": False, "rois": tmp_path / "rois.csv"}
    study = analyze(tmp_path / "a.tsv", sample_clip(), **options)
    assert dwell_ms(study)["ball"] == pytest.approx(495, abs=15)


def test_bids_keeps_the_frames(tmp_path):
    options = {"px_per_degree": 26, "scenes": False, "rois": tmp_path / "rois.csv"}
    paused = asc(
        tmp_path, [(0, "!V VFRAME 1 100 100 sample.mp4"), (900, "!V VFRAME 76 100 100 sample.mp4")]
    )
    dataset = Dataset(tmp_path / "bids", "clips", "both", None)
    assert dataset.add_files([tmp_path / "a.asc"], paused.read) == []
    again = analyze(tmp_path / "bids", sample_clip(), **options)
    assert dwell_ms(again) == pytest.approx({"ball": 2100}, abs=5)
