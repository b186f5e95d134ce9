"""The times and the geometry of a GazeSession, in a real window and with gaze over real LSL."""

from pathlib import Path

import numpy as np
import pytest
import pyxdf

import gazegraph
from gazegraph.inputs import Moves, StimulusOn, TrialStart
from gazegraph.io import read
from psychopy_gazegraph.lsl import private_settings
from window import in_window

pytestmark = [pytest.mark.slow, pytest.mark.long]

START = f"""
import logging as log, math, time
import pylsl
sys.path.append({str(Path(__file__).parents[1])!r})
from gazegraph import GazegraphError
from psychopy_gazegraph import GazeSession
from senders import Follower, wait_for

win = window(size=(400, 400), pos=(0, 0))
said, answers = [], {{}}
log.getLogger("psychopy_gazegraph").addFilter(lambda record: said.append(record.getMessage()))
PLACES = {{"A": (-120, 120), "B": (120, 120), "C": (120, -120), "D": (-120, -120)}}
boxes = {{name: visual.Rect(win, size=100, pos=pos) for name, pos in PLACES.items()}}

def session(eye, name):
    gaze = GazeSession(win, name, f"{{name}}.xdf", scenes=False, stream=eye.source_id, timeout_s=60)
    gaze.announce_target = lambda at: eye.look(at.real, at.imag, pylsl.local_clock() + 0.22)
    return gaze

def flip_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        win.flip()
        time.sleep(0.025)

def four_looks(gaze, eye):
    eye.look(80, 80, pylsl.local_clock())
    time.sleep(0.1)
    with gaze.trial(rois=boxes) as trial:
        flip_until(lambda: trial.onset_s)
        for step, (x, y) in enumerate([*PLACES.values(), PLACES["A"]]):
            eye.look(200 + x, 200 - y, trial.onset_s + 0.3 * step)
        flip_until(lambda: trial.elapsed_s > 1.2)
        position = gaze.position
        trial.age_s = position and position.age_s
    return trial
"""
CHECKED = """
found = {}
for name, fault in ("clock", {"behind_s": 0.4}), ("delay", {"delay_s": 0.6}):
    eye = Follower(**fault)
    with session(eye, name) as gaze:
        told = said[-1]
        four_looks(gaze, eye)
        result = gaze.check(targets=1, target_s=0.8)
        trial = four_looks(gaze, eye)
        x, y = gaze.position
        boxes["A"].pos, boxes["A"].pos = gaze.position, PLACES["A"]
        found[name] = told, result.clock_shift_s, result.accuracy_deg, trial.age_s
        found[name + " ages"] = list(trial.gaze_ages_ms)
    eye.close()
answers["checked"] = found
"""
BURSTS = """
from gazegraph.inputs import TrialStart
eye = Follower(burst_s=0.6)
with session(eye, "bursts") as gaze:
    shown = [four_looks(gaze, eye)]
    rows = [shown[0].summary()]
    eye.burst_s = 3.0
    shown.append(four_looks(gaze, eye))
    rows.append(shown[1].summary())
    eye.burst_s, inbox = 0, gaze.consumer._engine._inbox
    with gaze.consumer._engine._reading, gaze.trial() as lost:
        win.flip()
        inbox.remove(next(item for item in inbox if isinstance(item, TrialStart)))
    shown.append(four_looks(gaze, eye))
    rows.append(shown[2].summary())
answers["bursts"] = [rows, [trial.dwell_ms() for trial in shown]]
eye.close()
"""
FLIPS = """
from psychopy import core
logging.setDefaultClock(clock := core.Clock())
flips, eye = [], Follower()

def flip():
    win.callOnFlip(time.sleep, 0.05)  # as a slow callback of the experiment's own
    stamp = win.flip()
    pairs = [(pylsl.local_clock(), clock.getTime(), pylsl.local_clock()) for _ in range(20)]
    before, theirs, _ = min(pairs, key=lambda pair: pair[2] - pair[0])
    flips.append(stamp + before - theirs)

with session(eye, "flips") as gaze:
    first = gaze.trial({"a": boxes["A"]}).start()
    flip()
    boxes["A"].pos = 0, 0
    flip()
    clock.reset()
    first.show({"b": boxes["B"]})
    flip()
    win.callOnFlip(first.end)
    second = gaze.trial({"c": boxes["C"]}, slot="other").start()
    flip()
    flip_until(lambda: second.elapsed_s > 0.2)
    second.end()
    answers["flips"] = [flips, first.offset_s]
eye.close()
"""
MONITORS = """
eye, refusals = Follower(), []
said.clear()
copy = monitors.Monitor("copy", width=30, distance=57)
copy.setSizePix((1024, 768))
for win.monitor in monitors.Monitor("testMonitor"), copy, monitors.Monitor("unmeasured"):
    try:
        session(eye, "monitors")
    except GazegraphError as error:
        refusals.append(str(error))
with GazeSession(win, "mouse", False, mouse=True, scenes=False) as gaze:
    flip_until(lambda: gaze.position)
win.monitor = monitors.Monitor("testMonitor", width=53)
with session(eye, "measured") as gaze:
    answers["monitors"] = [refusals, said[:], gaze.display.screen.px_per_degree]
eye.close()
"""
OVERLAID = """
from PIL import Image
eye, picture = Follower(), visual.ImageStim(win, Image.new("RGB", (400, 400)))
eye.look(80, 80, pylsl.local_clock())
with session(eye, "overlaid") as gaze, gaze.trial(picture, "black") as trial:
    flip_until(lambda: trial.rois)
    lock, graph = gaze.consumer.lock, trial.viewing.graph

    class Growing:
        # The graph gains an ROI, and a transition to it, as soon as the frame loop lets go.
        def __enter__(self):
            lock.acquire()

        def __exit__(self, *_):
            lock.release()
            count = len(graph.rois)
            if count < 4:
                eye.look(80 + 240 * (count % 2), 80 + 240 * (count // 2), pylsl.local_clock())
                wait_for(lambda: len(graph.rois) > count)

    gaze.consumer.lock = Growing()
    for _ in range(4):
        gaze.draw_overlay(trial)
    gaze.consumer.lock = lock
answers["overlaid"] = list(trial.transitions)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("timing")


@pytest.fixture(scope="module")
def answers(display, folder):
    """One window serves all, since it takes long to open."""
    code = START + CHECKED + BURSTS + FLIPS + MONITORS + OVERLAID + "answer(answers)"
    return in_window(code, display | {"LSLAPICFG": str(private_settings(folder))}, folder)


def trials_of(path):
    return gazegraph.analyze(path, scenes=False).trials


def test_the_gaze_check_tells_a_delay_from_a_wrong_clock(answers, folder):
    found = answers["checked"]
    for name, lag_ms, shift_s in ("clock", 400, 0.4), ("delay", 600, 0):
        told, shifted_s, accuracy_deg, age_s = found[name]
        assert "after their timestamps" in told
        assert shifted_s == pytest.approx(shift_s, abs=0.02)
        assert accuracy_deg < 0.2
        before, after = trials_of(folder / f"{name}.xdf").to_dict("records")
        assert before["lag_ms"] == pytest.approx(lag_ms, abs=60)
        assert "timing_doubt" in before["faults"] and before["poor"]
        assert "timing_doubt" not in after["faults"] and not after["poor"]
        assert after["defined_sequence"].startswith("A > B > C > D")
        assert ("clock_corrected" if shift_s else "late") in after["faults"]
        left_ms = lag_ms - 1000 * shift_s
        assert after["lag_ms"] == pytest.approx(left_ms, abs=60)
        assert age_s > left_ms / 1000 - 0.02
        ages_ms = found[f"{name} ages"]
        assert left_ms - 20 < np.median(ages_ms) < left_ms + 150
        (flips,), _ = pyxdf.load_xdf(folder / f"{name}.xdf", [{"name": "gazegraph-flips"}])
        assert flips["time_series"][-len(ages_ms) :, 0] == pytest.approx(ages_ms, abs=0.01)
    assert trials_of(folder / "clock.xdf")["defined_sequence"][0].startswith("B > C > D > A")


def test_a_summary_is_analyzes_after_bursts_a_stall_and_a_lost_start(answers, folder):
    rows, dwells_ms = answers["bursts"]
    study = gazegraph.analyze(folder / "bursts.xdf", scenes=False)
    table = study.trials[~study.trials["faults"].str.contains("missing_start")]
    assert [row["trial"] for row in rows] == [1, 2, 4]
    for row, dwell_ms, theirs in zip(rows, dwells_ms, table.to_dict("records"), strict=True):
        shared = [name for name in row if name in theirs and row[name] not in (None, "")]
        assert {"fixations", "lag_ms", "lost_fraction", "samples"} <= set(shared)
        expected = pytest.approx({name: theirs[name] for name in shared}, nan_ok=True)
        assert {name: row[name] for name in shared} == expected
        assert row["defined_sequence"].startswith("A > B > C > D")
        visits = study.visits[study.visits["trial"] == row["trial"]].set_index("roi")
        assert dwell_ms == pytest.approx(visits["dwell_ms"][[*"ABCD"]].to_dict())


def test_onsets_moves_and_changes_have_the_flips_own_time(answers, folder):
    flips_s, offset_s = answers["flips"]
    inputs = read(folder / "flips.xdf").inputs
    told_s = [item.time_s for item in inputs if isinstance(item, TrialStart | Moves | StimulusOn)]
    assert [*told_s, offset_s] == pytest.approx([*flips_s, flips_s[-1]], abs=3e-4, rel=0)


def test_the_untouched_test_monitor_serves_only_for_the_mouse(answers, folder):
    refusals, said, px_per_degree = answers["monitors"]
    assert ["made-up width of 30 cm" in text for text in refusals] == [True, True, False]
    assert all("In Monitor Center, enter" in text for text in refusals)
    assert "degrees are made up" in said[0]
    assert px_per_degree == pytest.approx(0.9949 * 1280 / 53, abs=0.01)
    assert not (folder / "monitors.xdf").exists()


def test_the_overlay_draws_a_graph_that_grows_meanwhile(answers):
    assert answers["overlaid"] == [[1, 2], [2, 3], [3, 4]]
