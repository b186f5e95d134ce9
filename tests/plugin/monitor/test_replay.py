import numpy as np
import pandas as pd
import pytest

from gaze import SCREEN, A, B, C, samples
from gazegraph.geometry import Stimulus
from gazegraph.inputs import Detection, Finding, GazeCheck, ImageMove, TrialEnd, TrialStart, Verdict
from gazegraph.io.recording import Recording
from gazegraph.settings import Settings
from gazegraph.study.loading import trials_of
from gazegraph.study.pooling import pool_scenes
from gazegraph.study.study import Study
from psychopy_gazegraph.monitor.replay import Replay
from psychopy_gazegraph.monitor.server import ViewRequest
from senders import wait_for
from small_study import loaded, read_options, write_study


@pytest.fixture
def files(tmp_path):
    return write_study(tmp_path)


def frame(replay, trial, time_s, radius_deg=3.0, **request):
    return replay.frame(ViewRequest(trial=trial, time_s=time_s, radius_deg=radius_deg, **request))


def test_gaze_is_that_of_the_chosen_trial_where_time_restarts(files):
    replay = Replay(loaded(files[0]), read_options())
    for trial, time_s, place in ((0, 0.7, B), (2, 0.7, C), (1, 0.2, A)):
        assert frame(replay, trial, time_s)["trail"][-1][:2] == pytest.approx(place, abs=3)
    assert all(shape.kind != "oval" for shape in frame(replay, 1, 0.7)["trail"])  # lost


def test_another_radius_gives_what_analyze_gives_with_it(tmp_path):
    places = np.random.default_rng(0).uniform(0, 600, (40, 2))
    gaze = samples(*((tuple(place), 0.2) for place in places))
    pd.DataFrame(gaze._asdict()).to_csv(tmp_path / "gaze.csv", index=False)
    replay = Replay(loaded(tmp_path / "gaze.csv"), read_options())
    fixations = loaded(tmp_path / "gaze.csv", radius_deg=5.0).fixations
    for scope, column in (("viewing", "viewing_roi"), ("pool", "roi")):
        shown = frame(replay, 0, 99, 5.0, scope=scope)
        counts = {row["id"]: row["fixations"] for row in shown["scene"]["rois"]["rows"]}
        assert counts == fixations[column].value_counts().to_dict()
        assert "differs from the recording" in shown["rebinned"]
    assert len(frame(replay, 0, 99)["scene"]["rois"]["rows"]) > len(counts)


def test_the_verdict_and_the_names_form_as_they_did_live(files):
    study = loaded(files[0])
    study.all_trials[0].viewings[0].findings += [
        Finding(
            0.6, 1, (Detection("dog", 650, 150, 750, 250, 0.9),), Verdict(0.5, "undecided", "m")
        ),
        Finding(1.2, 1, None, Verdict(0.9, "action", "m", (1, 2))),
    ]
    replay = Replay(study, read_options())
    scenes = [frame(replay, 0, time_s)["scene"] for time_s in (0.55, 0.7, 1.3)]
    assert [s["verdict"] and s["verdict"]["word"] for s in scenes] == [None, "Undecided", "Action"]
    assert [s["rois"]["rows"][1]["name"] for s in scenes] == ["2", "2 dog", "2 dog"]


def test_with_no_image_the_page_says_why_nothing_is_predicted(files):
    replay = Replay(loaded(files[0]), read_options())
    assert "--images" in wait_for(lambda: frame(replay, 0, 1, predicted=True)["notice"])


def test_a_recording_that_was_moved_away_costs_only_the_trail(files):
    replay = Replay(loaded(files[0]), read_options())
    files[0].unlink()
    shown = frame(replay, 0, 99)
    assert shown["notice"].startswith("No gaze trail")
    assert len(shown["scene"]["rois"]["rows"]) == 3


def test_the_trail_follows_a_drift_correction_and_a_moving_image(monkeypatch):
    here, there = (Stimulus("a", (400, 400), (left, 0, 400, 400)) for left in (0, 500))
    markers = GazeCheck(0, 0.5, (10, 0)), TrialStart(0, here), ImageMove(0.5, there), TrialEnd(1)
    recording = Recording("run.xdf", [*markers, samples((A, 0.5), (B, 0.5))], SCREEN)
    monkeypatch.setattr("gazegraph.study.samples.read", lambda *_: recording)
    trials = trials_of(recording, Settings())
    replay = Replay(Study(trials, pool_scenes(trials[0].viewings, None)), read_options())
    for time_s in (0.3, 0.8):
        assert frame(replay, 0, time_s)["trail"][-1][:2] == pytest.approx((210, 200), abs=3)
