"""Designs with several stimuli, in a real window and over real LSL."""

import io
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gazegraph
from builder import run_psyexp
from gazegraph.io import read
from psychopy_gazegraph.cli.new import command as new
from window import in_window, simulated_viewer

pytestmark = pytest.mark.slow

STEERED = """
import time
from gazegraph import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.rois.regions import rectangle
from psychopy_gazegraph import GazeSession
from psychopy_gazegraph.simulator.mouse import MouseTracker

win = window(fullscr=True)
eye, drawn, found = MouseTracker(Screen((1280, 720), 30)), [], {}
left, right = (visual.ImageStim(win, "happy/1.bmp", pos=(x, 0), size=400) for x in (-300, 300))
right.image = "sad/1.bmp"
word = visual.TextStim(win, "WWWWWW", pos=(-600, 300), height=40, alignText="left",
                       anchorHoriz="left", color="lime")

def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        for stimulus in drawn:
            stimulus.draw()
        win.flip()
        time.sleep(0.005)

def look(trial, name, x, y):
    eye.move_to(x, y)
    until(lambda: trial.look_s(name) > 0.2)

def refusal(*given):
    try:
        gaze.trial(*given)
    except GazegraphError as error:
        return str(error)

with GazeSession(win, "s1", "data/a.xdf", rois="rois.csv", variables={"group": "a"}) as gaze:
    drawn[:] = left, right, word
    with gaze.trial({"happy": left, "sad": right, "word": word}) as trial:
        look(trial, "happy", 340, 360)
        found["in"] = [trial.current_stimulus, trial.current_defined_rois, trial["happy"].gaze]
        look(trial, "sad", 940, 360)
        look(trial, "word", 100, 60)
    found["pair"] = [trial.summary(), trial.dwell_ms(), list(trial.transitions)]

    drawn[:], ball = [left], visual.Circle(win, radius=50, pos=(-300, 0))
    with gaze.trial(left, rois={"ball": ball}) as trial:
        look(trial, "ball", 340, 360)
        ball.pos = (0, 200)
        until(lambda: trial.look_s("ball") == 0)
        left.image, ball.pos = "sad/1.bmp", (-300, 0)
        look(trial, "ball", 340, 360)
        left.size = ball.size = 0
        until(lambda: trial.look_s("ball") == 0)
        left.size = 400
    found["changing"] = [trial.summary(), trial.dwell_ms()]

    first, second = gaze.trial(left, slot="l").start(), gaze.trial(right, slot="r").start()
    look(second, "r", 940, 360)
    first.end()
    found["slots"] = [first.summary()["dwell_ms"], first.number, second.number]
    second.end()
    with gaze.trial() as trial:
        until(lambda: trial.look_s() > 0.2)
    found["refused"] = [refusal([left, right]), refusal({"tone": object()})]
with GazeSession(win, "s1", "data/b.xdf") as gaze, gaze.trial(right) as trial:
    until(lambda: trial.look_s() > 0.2)
    found["again"] = [trial.number, trial.stimulus.image, trial.new_events()[0].trial]
answer(found)
"""


def test_several_stimuli_changes_slots_and_a_second_run(room, tmp_path):
    for name, colour in ("happy", "red"), ("sad", "blue"):
        (tmp_path / name).mkdir()
        Image.new("RGB", (200, 200), colour).save(tmp_path / name / "1.bmp")
    (tmp_path / "rois.csv").write_text(
        "image,name,left,top,width,height\nhappy/1,smile,90,90,20,20"
    )
    found = in_window(STEERED, room, tmp_path)
    study = gazegraph.analyze(tmp_path / "data", scenes=False)
    trials, visits = study.trials.set_index("trial"), study.visits
    assert found["in"] == ["happy", ["smile"], pytest.approx([100, 100], abs=3)]
    assert found["pair"][2] == [["happy", "sad"], ["sad", "word"]]
    assert found["slots"][1:] == [3, 3]
    assert found["again"] == [5, "sad/1.bmp", 5]
    assert 'two stimuli are named "ImageStim"' in found["refused"][0]
    assert '"tone"' in found["refused"][1]
    assert trials["image"].tolist() == [
        *["happy/1.bmp + sad/1.bmp"] * 2,
        *("sad/1.bmp", "", "sad/1.bmp"),
    ]
    assert not trials["faults"].str.contains("stimulus_error").any()
    assert set(visits.query("roi == 'smile'")["image"]) == {"happy/1.bmp"}
    assert set(visits.query("trial < 5")["group"]) == {"a"}
    for number, (summary, dwell_ms, *_) in enumerate((found["pair"], found["changing"]), 1):
        for name in "image", "fixations", "dwell_ms", "stimulus_sequence", "viewing_sequence":
            assert summary[name] == trials.loc[number, name]
        own = visits.query("trial == @number and kind != 'discovered'").groupby("roi")["dwell_ms"]
        assert {k.split(".")[-1]: v for k, v in dwell_ms.items()} == pytest.approx(dict(own.sum()))
    assert visits.query("roi == 'ball'")["visits"].tolist() == [2]

    assert [bool(trial.screenshot) for trial in study.all_trials] == [
        True,
        False,
        True,
        True,
        False,
    ]
    pair = study.all_trials[0]
    shot = np.array(Image.open(io.BytesIO(pair.screenshot.jpeg))).astype(int)
    assert shot[360, [340, 940]].ravel() == pytest.approx([255, 0, 0, 0, 0, 255], abs=9)
    y, x = np.nonzero(shot[..., 1] - shot[..., 0] > 128)
    box = dict(pair.outlines(None))[pair.stimuli[2]].box
    assert (x.min(), y.min(), x.max(), y.max()) == pytest.approx(box, abs=16)


@pytest.mark.long
def test_the_attention_bias_example_gives_the_viewers_biases_back(room, tmp_path):
    """One simulated participant runs it in Builder, and one with the opposite bias in Coder."""
    new(tmp_path, "attention_bias")
    changes = """
    del exp.flow[0]
    info = "{'participant': 's1', 'group': 'anxious', 'session': '002'}"
    change(exp.settings, **{"Experiment info": info})
    change(part("fixation", "cross"), stopVal="0.4")
    """
    with simulated_viewer(room, "--prefer", "threat=0.85"):
        done = run_psyexp(tmp_path / "attention_bias.psyexp", room, changes)
    assert done.returncode == 0, done.stdout + done.stderr
    with simulated_viewer(room, "--prefer", "threat=0.15"):
        command = [sys.executable, tmp_path / "attention_bias_coder.py", "s2", "control"]
        subprocess.run(command, env=room, check=True, capture_output=True)
    study = gazegraph.analyze(tmp_path / "data", scenes=False)
    assert (len(study.trials), len(study.viewings)) == (8, 16)
    looked = study.fixations.query("stimulus != ''")
    shares = (looked["stimulus"] == "threat").groupby(looked["group"]).mean()
    # About 35 fixations each, for which this is four standard deviations.
    assert shares.to_dict() == pytest.approx({"anxious": 0.85, "control": 0.15}, abs=0.25)
    threats = study.viewings.query("stimulus == 'threat'")
    assert set(threats["image"]) == {"chelsea.png", "motorcycle_left.png"}

    theirs = pd.read_csv(next((tmp_path / "data").glob("s1*.csv"))).dropna(subset="gaze.trial")
    joined = theirs.merge(
        threats, left_on=["gaze.recording", "gaze.trial"], right_on=["recording", "trial"]
    )
    assert len(joined) == 4
    assert joined["gaze.threat.dwell_ms"].tolist() == pytest.approx(joined["dwell_ms"].tolist())
    assert set(joined["session_y"]) == {"002"}

    recording = read(next((tmp_path / "data").glob("s2*.xdf")))
    replay = gazegraph.Pipeline(recording.screen, recording.settings)
    events = [event for item in recording.inputs for event in replay.push(item)]
    entered = [e.trial for e in events if (e.kind, e.text) == ("trial_end", replay.trials[0].image)]
    assert entered == [1]
    own = study.trials.query("observer == 's2'")
    assert [len(trial.fixations) for trial in replay.trials] == own["fixations"].tolist()


def test_one_component_takes_a_routine_of_pictures_text_or_nothing(room, tmp_path):
    new(tmp_path, "attention_bias")
    pairs = (
        "left_file,left_role,right_file,right_role\nimages/camera.png,same,images/coffee.png,same"
    )
    (tmp_path / "pairs.csv").write_text(pairs)
    changes = """
    del exp.flow[:1]
    change(part("fixation", "cross"), stopVal="0.5")
    add("fixation", "GazeGraphComponent", "onCross", screenName="cross")
    def frames(first, last):
        return {"startType": "frame N", "startVal": first, "stopType": "frame N", "stopVal": last}
    change(part("viewing", "left"), **frames("5", "30"))
    change(part("viewing", "right"), **frames("15", "45"))
    add("viewing", "TextComponent", "caption", text="Look", pos="(0, 0.4)", **frames("0", "20"))
    add("viewing", "PolygonComponent", "probe", size="(frameN - 25) / 99", **frames("25", "40"))
    part("viewing", "probe").params["size"].updates = "set every frame"
    exp.flow.addRoutine(exp.addRoutine("blank"), len(exp.flow))
    add("blank", "KeyboardComponent", "key", stopVal="0.5")
    add("blank", "GazeGraphComponent", "onNothing")
    """
    with simulated_viewer(room):
        done = run_psyexp(tmp_path / "attention_bias.psyexp", room, changes)
    assert done.returncode == 0, done.stdout + done.stderr
    assert 'two stimuli are named "same"' in done.stdout + done.stderr
    study = gazegraph.analyze(tmp_path / "data", scenes=False)
    assert study.trials["image"].tolist() == ["cross", "camera.png + coffee.png", ""]
    assert not study.trials["faults"].str.contains("stimulus_error").any()
    shown = study.viewings.query("trial == 2").set_index("stimulus")
    assert shown["kind"].to_dict() == {
        "left": "image",
        "caption": "text",
        "right": "image",
        "probe": "shape",
    }
    onsets_ms = shown["trial_time_ms"]
    offsets_ms = onsets_ms + shown["shown_ms"]
    assert onsets_ms["left"] == onsets_ms["caption"] == 0 < onsets_ms["right"]
    assert offsets_ms.idxmax() == "right"
    assert offsets_ms.idxmin() == "caption"


EMPTY = """
from gazegraph.rois.regions import ellipse
left.image = right.image = None
line = visual.Line(win, start=(-100, 200), end=(100, 200), lineWidth=40)
with GazeSession(win, "s1", "data/a.xdf", scenes=False) as gaze:
    drawn[:] = left, right, line
    with gaze.trial({"a": left, "b": right, "line": line}, variables={"cue": None}) as trial:
        trial.add_rois([rectangle("eye", 90, 90, 20, 20)], on="a")
        look(trial, "line", 640, 170)
        left.image, line.pos = "a.bmp", (0, 100)
        look(trial, "line", 640, 70)
        look(trial, "eye", 340, 360)
        found["gaze"] = trial["a"].gaze
        left.image = None
        until(lambda: trial.look_s("a") == 0)
        until(lambda end_s=trial.elapsed_s + 0.3: trial.elapsed_s > end_s)
    left.image = "a.bmp"
    with gaze.trial({"a": left}, rois=[rectangle("a", 0, 0, 200, 200)]) as trial:
        look(trial, "a_roi", 340, 360)
        trial.add_rois({"spot": rectangle("spot", 0, 0, 200, 200)})
        trial.add_rois({"spot": visual.Rect(win, 400, 400, pos=(-300, 0))})
        look(trial, "spot", 340, 360)
        try:
            trial.add_rois([rectangle("x", 0, 0, 9, 9), ellipse("x", 0, 0, 9, 9)])
        except GazegraphError as error:
            found["refused"] = str(error)
    found["dwell_ms"] = trial.dwell_ms()
answer(found)
"""


def test_an_image_counts_only_while_it_has_a_file_and_names_stay_apart(room, tmp_path):
    Image.new("RGB", (200, 200), "red").save(tmp_path / "a.bmp")
    helpers = STEERED.partition("with GazeSession")[0]
    found = in_window(re.sub(r"(happy|sad)/1", "a", helpers) + EMPTY, room, tmp_path)
    study = gazegraph.analyze(tmp_path / "data", scenes=False)
    assert found["gaze"] == pytest.approx([100, 100], abs=3)
    assert not study.trials["faults"].str.contains("stimulus_error").any()
    assert study.trials["cue"][0] == ""
    shown = study.viewings.query("trial == 1 and stimulus != ''").set_index("stimulus")
    assert shown["kind"].to_dict() == {"line": "shape", "a": "image"}
    assert shown["dwell_ms"]["line"] > 100
    onset_ms, shown_ms = shown.loc["a", ["trial_time_ms", "shown_ms"]]
    assert onset_ms > 100 and onset_ms + shown_ms < study.trials["duration_ms"][0] - 300
    assert study.visits.query("roi == 'eye'")["image"].tolist() == ["a.bmp"]
    assert 'two ROIs are named "x"' in found["refused"]
    dwell_ms = found["dwell_ms"]
    assert dwell_ms["spot"] < dwell_ms["a"] == dwell_ms["a_roi"] <= study.trials["duration_ms"][1]


@pytest.mark.long
def test_empty_cells_make_catch_trials_and_move_no_name(room, tmp_path):
    new(tmp_path, "attention_bias")
    (tmp_path / "pairs.csv").write_text(
        "left_file,left_role,right_file,right_role,block\n"
        "images/camera.png, ,images/coffee.png,neutral,A\n"
        ",threat,images/coffee.png,,B\n"
        ",,,,C\n"
    )
    (tmp_path / "rois.csv").write_text("name,left,top,width,height,block\nlate,0,0,99,99,B")
    changes = """
    del exp.flow[:1]
    change(exp.flow[0].loop, loopType="sequential")
    change(part("fixation", "cross"), stopVal="0.3")
    add("fixation", "ImageComponent", "only", image="$left_file", stopVal="0.3")
    part("fixation", "only").params["image"].updates = "set every repeat"
    add("fixation", "GazeGraphComponent", "alone", image="only", screenName="catch")
    for name in "left", "right":
        change(part("viewing", name), stopVal="0.3")
    change(part("viewing", "gaze"), rois="rois.csv", scenes=False)
    exp.flow.addRoutine(exp.addRoutine("practice"), 0)
    add("practice", "ImageComponent", "first", image="images/camera.png", stopVal="0.3")
    add("practice", "GazeGraphComponent", "early")
    """
    done = run_psyexp(tmp_path / "attention_bias.psyexp", room, changes, "--pilot")
    assert done.returncode == 0, done.stdout + done.stderr
    study = gazegraph.analyze(tmp_path / "mouse_pilot", scenes=False)
    assert study.trials["image"].tolist() == [
        *("camera.png", "camera.png", "camera.png + coffee.png"),
        *("catch", "coffee.png", "catch", ""),
    ]
    named = study.viewings.query("stimulus != ''")
    assert named[["trial", "stimulus", "image", "left_role"]].to_numpy().tolist() == [
        [3, "left", "camera.png", " "],
        [3, "neutral", "coffee.png", " "],
        [5, "right", "coffee.png", "threat"],
    ]
    assert study.trials["right_role"].tolist()[-2:] == ["", ""]
    theirs = pd.read_csv(next((tmp_path / "data").glob("*.csv")))
    assert theirs["gaze.trial"].dropna().tolist() == [3, 5, 7]
    assert "early.late.dwell_ms" not in theirs and "gaze.late.dwell_ms" in theirs
