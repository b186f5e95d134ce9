"""GazeSession in a real window, with gaze over real LSL."""

import pytest

import gazegraph
from gazegraph.io import read
from gazegraph.io.options import ReadOptions
from psychopy_gazegraph.demo.sample_images import write_sample_images
from window import in_window

pytestmark = pytest.mark.slow

STEERED = """
import math, time
from gazegraph import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.rois.regions import rectangle
from psychopy_gazegraph import GazeSession
from psychopy_gazegraph.simulator.mouse import MouseTracker

win = window(size=(1000, 600), pos=(100, 50))  # its centre is at (600, 350) on the screen
eye = MouseTracker(Screen((1280, 720), 30))
picture = visual.ImageStim(win, "images/coffee.png", size=(900, 600))  # a file of 600 x 400

def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        picture.draw()
        win.flip()
        time.sleep(0.005)
"""


@pytest.fixture
def folder(tmp_path):
    write_sample_images(tmp_path / "images")
    return tmp_path


def test_the_frame_loop_sees_what_analyze_and_replay_find(room, folder):
    code = """
found = {"states": []}
ball = visual.Rect(win, size=60, pos=(-300, 0))
with GazeSession(win, "007", "a.xdf") as gaze:
    with gaze.trial(picture, rois={"ball": ball}, variables={"block": "A"}) as trial:
        until(lambda: trial.viewing)
        eye.move_to(300, 350)
        until(lambda: trial.look_s("ball") > 0.3)
        found["gaze"], found["position"] = trial.gaze, gaze.position
        found["states"].append(trial.state)
        trial.mark("seen")
        eye.move_to(900, 200)
        until(lambda: trial.current_roi == 2 and trial.look_s(2) > 0.2)
        found["states"].append(trial.state)
        ball.pos, picture.pos = (0, -150), (150, 0)
        until(lambda: round(trial.to_window(0, 0)[0]) == -300)
        eye.move_to(600, 500)
        until(lambda: trial.look_s("ball") > 0.2)
        gaze.draw_overlay(trial)
        eye.move_to(20, 20)
        until(lambda: trial.state == "off_image" and len(trial.viewing.fixations) > 3)
        eye.move_to(math.nan, math.nan)
        until(lambda: trial.state == "lost")
        assert trial.gaze is None and trial.current_roi is None
    found["rois"] = [(roi.x, roi.y) for roi in trial.rois]
    found["events"] = [event.to_dict() for event in trial.new_events()]
    trial.verdict  # waits for the cue maps, on however slow a machine
    found["summary"] = trial.summary()
try:
    GazeSession(win, "007", "a.xdf")
except GazegraphError as error:
    found["again"] = str(error)
answer(found)
"""
    found = in_window(STEERED + code, room, folder)
    assert found["gaze"] == pytest.approx((100, 200), abs=4)
    assert found["position"] == pytest.approx((-300, 0), abs=6)
    assert found["states"] == ["in_roi", "outside_rois"]
    assert found["rois"] == [
        pytest.approx(at, abs=2) for at in ((100, 200), (500, 100), (200, 300))
    ]
    assert "never overwritten" in found["again"]

    study = gazegraph.analyze(folder / "a.xdf", images=folder / "images")
    row = study.trials.iloc[0]
    assert (row["observer"], row["image"], row["block"]) == ("007", "coffee.png", "A")
    for name in "fixations", "dwell_ms", "viewing_sequence", "lost_fraction", "verdict", "samples":
        assert row[name] == found["summary"][name]
    assert study.marks["text"].tolist() == ["seen"]
    assert study.visits.set_index("roi").loc["ball", "visits"] == 2

    recording = read(folder / "a.xdf", ReadOptions())
    pipeline = gazegraph.Pipeline(recording.screen, recording.settings)
    replayed = [event.to_dict() for item in recording.inputs for event in pipeline.push(item)]
    assert [event for event in replayed if "trial" in event][: len(found["events"])] == found[
        "events"
    ]


def test_drift_correction_pooling_and_an_exception(room, folder):
    code = """
with GazeSession(win, "s1", "data/s1.xdf") as gaze:
    tell = gaze.announce_target
    gaze.announce_target = lambda at: (tell(at), eye.move_to(at.real + 40, at.imag - 20))
    result = gaze.check(correct=True, target_s=0.8)
    with gaze.trial(picture) as trial:
        until(lambda: trial.look_s() > 0.3)
eye.move_to(300, 350)
try:
    with GazeSession(win, "s2", "data/s2.xdf", pool_from="data") as gaze:
        with gaze.trial(picture) as trial:
            before = [(roi.id, roi.x) for roi in trial.pooled_rois]
            until(lambda: trial.look_s() > 0.3)
            answer([result.correction_px, before, trial.current_roi, trial.current_pooled_roi])
            1 / 0
except ZeroDivisionError:
    pass
"""
    correction, before, own, pooled = in_window(STEERED + code, room, folder)
    assert correction == pytest.approx((-40, 20), abs=2)
    assert before == [[1, pytest.approx(300, abs=2)]]
    assert (own, pooled) == (1, 2)
    study = gazegraph.analyze(folder / "data")
    assert study.fixations.groupby("observer")["x"].last().tolist() == pytest.approx(
        [300, 100], abs=2
    )
    assert study.trials["accuracy_deg"][0] < 0.2
    assert "interrupted" in study.trials["faults"][1]


def test_with_the_models_switched_off_no_process_is_started(room, folder):
    code = """
import psutil
before = psutil.Process().children()
with GazeSession(win, "s1", "a.xdf", images="images", scenes=False) as gaze:
    with gaze.trial(picture) as trial:
        until(lambda: trial.viewing)
        eye.move_to(300, 350)
        until(lambda: trial.look_s() > 0.1)
    started = [p.cmdline() for p in psutil.Process().children() if p not in before]
    answer([started, trial.verdict, trial.finished, trial.summary()["fixations"] > 0])
"""
    assert in_window(STEERED + code, room, folder) == [[], None, True, True]
