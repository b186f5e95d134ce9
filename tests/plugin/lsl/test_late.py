"""Gaze that comes late or in bursts, and a reader in which something fails. All over real LSL."""

import threading
import time

import numpy as np
import pylsl
import pytest

from gazegraph.inputs import Fault, Mark, TrialEnd, TrialStart
from gazegraph.io import read
from gazegraph.io.options import ReadOptions
from gazegraph.measures.summary import trial_summary
from gazegraph.settings import StreamOptions
from gazegraph.study.loading import trials_of
from psychopy_gazegraph.live import engine
from psychopy_gazegraph.live.consumer import Consumer
from senders import Markers, Tracker, places, wait_for


def row(trial):
    return trial_summary(trial, trial.hits(), None)


def deliver(tracker, seconds, delay_s=0.0):
    """Send the next stretch of gaze in one burst, `delay_s` after its end."""
    rows, stamps_s = tracker.next(seconds)
    time.sleep(max(stamps_s[-1] + delay_s - pylsl.local_clock(), 0))
    tracker.push(rows, stamps_s)


@pytest.mark.parametrize("bursts_s", [[0.6] * 4, [0.1, 2.0, 0.3]])
@pytest.mark.slow
def test_an_ended_trial_is_analyzes_however_its_gaze_came(run, sender, bursts_s):
    tracker, live = sender(Tracker, rate_hz=200), run()
    for start_s, end_s in (0.1, 1.1), (1.1, 2.1):
        live.start(tracker.time_s() + start_s)
        live.end(tracker.time_s() + end_s)
    for seconds in bursts_s:
        deliver(tracker, seconds)
    settled = live.consumer.settled.trials
    wait_for(lambda: len(settled) == 2 and settled[1].closed)
    with live.consumer.lock:
        told = list(map(row, settled))
    trials = live.finish()
    assert repr(told) == repr(list(map(row, trials)))
    assert list(map(places, trials)) == [[0, 1, 2, 0, 1], [1, 2, 0, 1, 2]]
    assert [(trial.faults, trial.concerns) for trial in trials] == [(["late"], [])] * 2


def test_bursts_are_learnt_and_then_split_no_live_fixation(run, sender):
    tracker, live = sender(Tracker), run()
    live.start(tracker.time_s() + 1.5)
    live.end(tracker.time_s() + 2.5)
    for _ in range(4):
        deliver(tracker, 0.65)
    live.wait_samples(tracker.count)
    live.finish()
    assert places(live.consumer.pipeline.trials[0]) == [0, 1, 2, 0]


def test_a_tracker_that_dies_in_a_trial_is_not_waited_for(run, sender):
    tracker, live = sender(Tracker), run()
    live.start(tracker.time_s())
    tracker.play(0.6)
    live.wait_samples(120)
    tracker.close()
    live.wait_status("disconnected")
    live.catch_up(tracker.time_s() + 0.3)
    end_s = live.consumer.feed_now(TrialEnd)
    wait_for(lambda: live.consumer.settled.trials[0].closed)
    assert not live.consumer.may_reach(end_s)
    assert repr(row(live.consumer.settled.trials[0])) == repr(row(live.finish()[0]))


def test_a_steady_lag_is_told_at_once_and_flags_trials_that_are_cut_later(run, sender, caplog):
    tracker, markers = sender(Tracker), sender(Markers, "other")
    live = run(sends_markers=False, options=StreamOptions(markers="other"))
    live.wait_markers()
    wait_for(lambda: tracker.play(0.1, shift_s=-0.4) or "timing_doubt" in caplog.text)
    assert "after their timestamps" in live.consumer.health().problem
    markers.send("go")
    tracker.play(1.0, shift_s=-0.4)
    live.wait_samples(tracker.count)
    live.finish()
    recording = read(live.path, ReadOptions(trial_start="go"))
    found = row(trials_of(recording, recording.settings)[0])
    assert 399 < found["lag_ms"] < 500
    assert {"late", "timing_doubt"} <= set(found["faults"].split("; "))
    assert "timing in doubt" in found["poor_reasons"]


@pytest.mark.parametrize(("cause", "early_s"), [("clock", 0), ("delay", 0.4)])
def test_a_lag_whose_cause_is_given_leaves_no_doubt(run, sender, caplog, cause, early_s):
    tracker, live = sender(Tracker), run(lag=cause)
    wait_for(lambda: tracker.play(0.25, shift_s=-0.4) or live.consumer.health().problem)
    first = tracker.count // 50 + 1
    live.start(tracker.time_s() + 0.35 - early_s)
    live.end(tracker.time_s() + 0.65 - early_s)
    tracker.play(0.75, shift_s=-0.4)
    live.wait_samples(tracker.count)
    (trial,) = live.finish()
    assert places(trial) == [first % 3, (first + 1) % 3]
    assert "timing_doubt" not in caplog.text + str(trial.faults)


def test_a_clock_that_is_a_little_ahead_is_put_back_before_the_first_trial(run, sender):
    tracker, live = sender(Tracker), run()
    measuring = threading.Thread(target=live.consumer.measure_lag)
    tracker.play(0.5, shift_s=0.15)
    measuring.start()
    wait_for(lambda: tracker.play(0.05, shift_s=0.15) or not measuring.is_alive())
    start_s = live.consumer.feed_now(TrialStart)
    tracker.play(1.0, shift_s=0.15)
    live.wait_samples(tracker.count)
    (trial,) = live.finish()
    steps = (np.array([f.offset_s for f in trial.fixations[:-1]]) - tracker.start_s) / 0.25
    assert steps == pytest.approx(steps.round(), abs=0.12)  # it was 0.6 of a step ahead
    assert trial.start_s == start_s
    assert "clock_corrected" in trial.faults and not trial.concerns


def test_marks_and_faults_reach_their_trial_however_many_slots_there_are(run, sender):
    tracker, live = sender(Tracker), run()
    start_s = tracker.time_s()
    live.consumer.feed(TrialStart(start_s, slot="long"))
    for slot in range(40):
        live.consumer.feed(TrialStart(start_s + 0.01 * slot + 0.001, slot=str(slot)))
        live.consumer.feed(TrialEnd(start_s + 0.01 * slot + 0.005, str(slot)))
    live.consumer.feed(Mark(start_s + 0.45, "key"))
    live.consumer.feed(Fault(start_s + 0.45, "interrupted"))
    live.consumer.feed(TrialEnd(start_s + 0.5, "long"))
    tracker.play(0.6)
    live.wait_samples(120)
    (trial,) = live.finish()
    assert (len(trial.starts), [mark.text for mark in trial.marks]) == (41, ["key"])
    assert "interrupted" in trial.faults


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (Consumer, "_status"),
        (Consumer, "_check_units"),
        (Consumer, "_await_last_gaze"),
        (engine, "marker_text"),
        (engine.Engine, "_add_faults"),
        (engine.Engine, "_record_offsets"),
        (engine.Engine, "_publish"),
    ],
)
def test_an_error_anywhere_in_the_readers_loop_costs_no_marker_and_no_gaze(
    run, sender, monkeypatch, caplog, owner, name
):
    monkeypatch.setattr(owner, name, lambda *_: 1 / 0)
    tracker, live = sender(Tracker), run()
    live.start(tracker.time_s())
    tracker.play(0.1)
    tracker.rush(0.4)
    live.end(tracker.time_s())
    live.wait_samples(100)
    assert live.consumer.status != "closed"
    (trial,) = live.finish()
    assert (places(trial), trial.quality.samples) == ([0, 1], 100)
    assert "ZeroDivisionError" in caplog.text
