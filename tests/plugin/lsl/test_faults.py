"""What goes wrong in labs, over real LSL. Every run is also checked against its replay."""

import errno
import threading

import numpy as np
import pytest
import pyxdf

from gazegraph.inputs import TrialStart
from gazegraph.io.xdf import disk
from psychopy_gazegraph.lsl import link
from senders import FixationTracker, Tracker, places, wait_for


def one_trial(run, sender, kind=Tracker, **options):
    tracker, live = sender(kind, **options), run()
    live.start(tracker.time_s())
    return tracker, live


def transitions(trial):
    return sum(trial.viewings[0].graph.transitions.values())


@pytest.mark.parametrize(
    "second, fault",
    [
        ({"source_id": "A"}, "reconnected"),
        ({"source_id": "B", "labels": ("counter", "y", "x")}, "tracker_changed"),
    ],
)
def test_a_tracker_that_dies_and_returns_leaves_a_hole_that_nothing_crosses(
    run, sender, second, fault
):
    tracker, live = one_trial(run, sender, source_id="A")
    tracker.play(0.5)
    live.wait_samples(100)
    live.catch_up(live.consumer.now() + 0.1)
    tracker.close()
    live.wait_status("disconnected")
    assert live.consumer.gaze is None
    back = sender(Tracker, **second)
    back.play(0.5)
    live.wait_samples(200)
    live.end(back.time_s())
    (trial,) = live.finish()
    assert (places(trial), transitions(trial)) == ([0, 1, 0, 1], 2)
    assert {"disconnected", "no_data", fault} <= set(trial.faults)
    assert trial.quality.samples == 200
    assert trial.quality.longest_gap_s == pytest.approx(back.start_s - tracker.time_s(), abs=0.02)
    streams, _ = pyxdf.load_xdf(live.path)
    assert [len(s["time_stamps"]) for s in streams if s["info"]["type"] == ["Gaze"]] == [100, 100]


def test_another_tracker_never_takes_over_and_trials_go_on_without_gaze(run, sender):
    tracker, live = one_trial(run, sender)
    twin = sender(Tracker)  # of the same name, but there while the first still sends
    live.catch_up(live.consumer.now() + 0.1)
    tracker.rush(0.25)
    live.wait_samples(50)
    tracker.close()
    stranger = sender(Tracker, "another")
    wait_for(lambda: twin.source_id in (live.consumer.health().problem or ""))
    now_s = live.consumer.now()
    live.end(now_s)
    live.start(now_s + 0.01)
    live.end(now_s + 0.11)
    wait_for(lambda: len(live.texts("trial_end")) == 2)
    assert not (twin.outlet.have_consumers() or stranger.outlet.have_consumers())
    assert live.consumer.status == "disconnected"
    _, empty = live.finish()
    assert (empty.fixations, empty.quality.lost_fraction) == ([], 1)
    assert "disconnected" in empty.faults


def test_silence_shows_and_a_backlog_is_not_taken_for_a_hole(run, sender):
    tracker, live = one_trial(run, sender)
    tracker.play(0.4)
    wait_for(lambda: "no_data" in live.texts("gap_start"))
    assert (live.consumer.status, live.consumer.gaze) == ("no_data", None)
    tracker.rush(0.6)  # only held up
    tracker.next(0.5)  # never sent
    tracker.play(0.25)
    live.end(tracker.time_s())
    live.wait_samples(250)
    (trial,) = live.finish()
    assert (places(trial), transitions(trial)) == ([0, 1, 2, 0, 0], 3)
    assert trial.quality.lost_fraction == pytest.approx(0.5 / 1.75, abs=0.01)
    assert "no_data" in trial.faults
    assert "clock_jump" not in live.texts("fault")


def test_frozen_samples_are_no_fixation(run, sender):
    tracker, live = one_trial(run, sender)
    tracker.rush(0.5)

    def frozen():
        _, stamps_s = tracker.next(0.01)
        tracker.push(np.full((2, 3), 700.0), stamps_s)
        return live.consumer.status == "frozen" and live.consumer.gaze is None

    wait_for(frozen)
    tracker.next(-tracker.count % 150 / 200)
    tracker.play(0.25)
    live.end(tracker.time_s())
    wait_for(lambda: live.consumer.pipeline.clock_s >= tracker.time_s(tracker.count - 1) - 1e-3)
    (trial,) = live.finish()
    assert (places(trial), transitions(trial)) == ([0, 1, 0], 1)
    assert "frozen" in trial.faults


def test_swapped_repeated_and_wild_stamps_change_no_fixation(run, sender):
    tracker, live = one_trial(run, sender)
    rows, stamps_s = tracker.next(1.0)
    live.catch_up(stamps_s[-1])
    stamps_s[[70, 120]] = 4e9, 1.0
    order = np.r_[0:20, 21, 20, 22:90, 89, 89, 90:200]
    tracker.push(rows[order], stamps_s[order])
    live.end(tracker.time_s())
    live.wait_samples(202)
    (trial,) = live.finish()
    assert (places(trial), transitions(trial)) == ([0, 1, 2, 0], 3)
    assert {"out_of_order", "repeated", "bad_timestamp"} <= set(trial.faults)


@pytest.mark.parametrize("before_s, after_s", [(0, -72_000), (1.8e9, 1.8e9 + 72_000)])
def test_a_clock_that_jumps_or_is_not_lsls_is_brought_to_ours(run, sender, before_s, after_s):
    tracker, live = one_trial(run, sender)
    tracker.play(0.5, before_s)
    tracker.play(0.5, after_s)
    live.wait_samples(200)
    (trial,) = live.finish()
    assert (places(trial), trial.quality.samples) == ([0, 1, 2, 0], 200)
    assert "clock_jump" in trial.faults
    assert tracker.start_s <= trial.fixations[0].onset_s < trial.end_s < live.consumer.now() + 60
    (stream,) = pyxdf.load_xdf(
        live.path, [{"type": "Gaze"}], synchronize_clocks=False, dejitter_timestamps=False
    )[0]
    assert stream["time_stamps"][-1] == pytest.approx(tracker.time_s(199) + after_s, abs=1e-5)


def test_a_clock_that_is_not_lsls_is_in_every_trials_row_and_once_in_the_log(run, sender, caplog):
    tracker, live = sender(Tracker), run()
    tracker.play(0.5, 1.8e9)
    wait_for(lambda: "foreign_clock" in live.texts("fault"))
    for _ in range(2):
        start_s = live.consumer.feed_now(TrialStart)
        live.end(start_s + 0.01)
        live.catch_up(start_s + 0.02)
    assert ["foreign_clock" in trial.faults for trial in live.finish()] == [True, True]
    assert caplog.text.count("clock is not LSL's") == 1


def test_a_hole_in_a_stream_of_fixations_is_in_the_trials_row(run, sender):
    tracker, live = one_trial(run, sender, FixationTracker)
    tracker.rush(0.75)
    tracker.next(1.5)
    tracker.rush(0.75)
    live.end(tracker.time_s())
    live.wait_samples(6)
    tracker.close()
    live.wait_status("disconnected")
    live.start(tracker.time_s() + 100)
    live.end(tracker.time_s() + 103)
    trial, empty = live.finish()
    assert (empty.quality.lost_fraction, empty.faults) == (1, ["disconnected"])
    assert (places(trial), transitions(trial)) == ([0, 1, 2, 0, 1, 2], 4)
    assert trial.quality.longest_gap_s == pytest.approx(1.55)
    assert "no_data" in trial.faults


def test_samples_that_lsl_drops_for_a_stopped_reader_are_reported(run, sender, monkeypatch):
    monkeypatch.setattr(link, "BUFFER_ROWS", 200)
    tracker, live = one_trial(run, sender)
    held, going = threading.Event(), threading.Event()
    connection = live.consumer._engine.gaze.connection
    monkeypatch.setattr(
        connection.reader, "position", lambda row: (held.set(), going.wait(), (0, 0))[-1]
    )
    tracker.rush(0.005)
    held.wait()
    wait_for(lambda: tracker.rush(0.25) or connection._inlet.samples_available() >= 200)
    going.set()
    wait_for(lambda: "overflow" in live.texts("fault") or tracker.rush(0.005))
    (trial,) = live.finish()
    assert "overflow" in trial.faults


def test_a_full_disk_stops_nothing_and_the_file_is_whole_once_there_is_room(
    run, sender, monkeypatch, tmp_path
):
    tracker, live = one_trial(run, sender)
    write, full = disk._Part.write, True

    def write_unless_full(part, data):
        if full and part.path == live.path:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(part, data)

    monkeypatch.setattr(disk._Part, "write", write_unless_full)
    monkeypatch.setattr(disk, "spare_folders", lambda: [tmp_path / "spare"])
    tracker.rush(0.75)
    wait_for(lambda: "disk_full" in live.texts("fault") or tracker.rush(0.005))
    health = live.consumer.health()
    assert str(health.recording) in health.recording_error
    assert health.recording.parents[1] == tmp_path / "spare"
    live.wait_samples(tracker.count)
    full = False
    (trial,) = live.finish()
    assert trial.quality.samples == tracker.count
    assert "disk_full" in trial.faults
    assert live.consumer.health().recording_error is None
    assert not list((tmp_path / "spare").iterdir())
