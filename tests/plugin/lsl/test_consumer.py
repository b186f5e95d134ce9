import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pylsl
import pytest
import pyxdf

import senders
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen, Stimulus
from gazegraph.inputs import GazeCheck, Mark, TrialEnd, TrialStart
from gazegraph.io import read
from gazegraph.io.options import ReadOptions
from gazegraph.io.xdf import read_progress
from gazegraph.pipeline.pipeline import Pipeline
from gazegraph.settings import StreamOptions
from gazegraph.trackers.decoder import joined
from psychopy_gazegraph.live import consumer as consuming
from psychopy_gazegraph.live import gaze_feed
from psychopy_gazegraph.live.consumer import Consumer
from senders import SCREEN, Tracker, places, wait_for


def streams_of(path):
    streams, _ = pyxdf.load_xdf(path, synchronize_clocks=False, dejitter_timestamps=False)
    return {stream["info"]["name"][0]: stream for stream in streams}


def test_no_sample_at_2000_hz_is_lost_doubled_or_reordered_behind_a_busy_frame_loop(run):
    command = [sys.executable, senders.__file__, "counter", "2000", "1.5"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL):
        live = run()
        with live.consumer.lock:  # a frame loop that stalls while it reads the graph
            wait_for(lambda: live.consumer.gaze)
            until_s = live.consumer.now() + 0.6
            while live.consumer.now() < until_s:
                pass
        live.wait_samples(3000)
        (trial,) = live.finish()
    stream = streams_of(live.path)["counter"]
    assert stream["time_series"].tolist() == senders.viewer(0, 3000, 2000).tolist()
    assert np.diff(stream["time_stamps"]) == pytest.approx(0.0005, abs=1e-9)
    assert [c["label"][0] for c in stream["info"]["desc"][0]["channels"][0]["channel"]] == [
        *("x", "y", "counter")
    ]
    assert stream["footer"]["info"]["sample_count"] == ["3000"]
    assert len(stream["clock_values"]) >= 1
    assert (trial.quality.samples, places(trial)) == (3000, [0, 1, 2, 0, 1, 2])


def test_live_replay_and_batch_give_the_same_events(run, sender):
    tracker = sender(Tracker, rate_hz=500)
    live = run(observer="s01", notes={"seed": 7})
    consumer, picture = live.consumer, Stimulus("a.jpg", (500, 400), (0, 0, 1000, 800))
    tracker.play(0.1)
    for _ in range(2):
        consumer.feed_now(lambda now_s: TrialStart(now_s, picture))
        tracker.play(0.3)
        consumer.feed_now(lambda now_s: Mark(now_s, 'a "key"'))
        tracker.play(0.3)
        consumer.feed_now(TrialEnd)
        tracker.play(0.05)
    tracker.rush(max(consumer.now() - tracker.time_s(), 0) + 0.1)
    live.wait_samples(tracker.count)
    trials = live.finish()
    recording = read(live.path)
    if not (
        live.texts("gap_start") or live.texts("fault")
    ):  # which only a starved machine brings about
        pipeline = Pipeline(SCREEN)
        batch = [event for item in recording.by_time() for event in pipeline.push(item)]
        assert batch == live.events
    assert [(trial.observer, trial.viewings[0].stimulus) for trial in trials] == [
        ("s01", picture)
    ] * 2
    assert {(round(f.x, -1), round(f.y, -1)) for t in trials for f in t.viewings[0].fixations} == {
        *((100, 100), (400, 100), (250, 300))
    }
    progress = read_progress(live.path)
    assert (progress.notes, len(progress.shown)) == ({"seed": 7}, 2)


def test_markers_and_events_go_out_on_lsl_to_the_last(run, sender):
    tracker, live = sender(Tracker), run()
    inlets, heard = {}, {"gazegraph-markers": [], "gazegraph-events": []}
    for name in heard:
        inlets[name] = pylsl.StreamInlet(pylsl.resolve_byprop("name", name, timeout=60)[0])
        inlets[name].open_stream(60)
    screen = inlets["gazegraph-markers"].info().desc().child("screen")
    assert (screen.child_value("width_px"), screen.child_value("px_per_degree")) == ("1000", "30.0")
    live.consumer.feed(TrialStart(tracker.time_s(), Stimulus("é.jpg")))
    live.consumer.send("target")
    tracker.rush(0.5)
    live.wait_samples(100)
    live.end(tracker.time_s())
    live.finish()
    for name, count in (("gazegraph-markers", 3), ("gazegraph-events", len(live.events))):
        heard[name] = [inlets[name].pull_sample(60)[0][0] for _ in range(count)]
    start, raw, end = heard["gazegraph-markers"]
    assert json.loads(start) == {"event": "trial_start", "image": "é.jpg"}
    assert (raw, json.loads(end)) == ("target", {"event": "trial_end"})
    assert streams_of(live.path)["gazegraph-markers"]["time_series"] == [[start], [raw], [end]]
    assert list(map(json.loads, heard["gazegraph-events"])) == [e.to_dict() for e in live.events]


def test_gaze_has_the_drift_shift_and_is_none_when_the_eyes_are_lost(run, sender):
    tracker, live = sender(Tracker), run()
    consumer = live.consumer
    consumer.feed_now(lambda now_s: GazeCheck(now_s, 0.5, (10.0, -20.0)))
    wait_for(lambda: consumer.pipeline.shift_px == (10, -20))

    def after(x, y):
        tracker.outlet.push_sample([x, y, 0])
        return consumer.gaze, consumer.status

    wait_for(lambda: after(300, 400) == ((310, 380), "ok"))
    wait_for(lambda: after(np.nan, np.nan) == (None, "lost"))
    assert consumer.health().lost_fraction > 0
    live.finish()
    assert (consumer.gaze, consumer.status) == (None, "closed")


def test_a_failing_listener_is_reported_and_stops_nothing(run, sender, caplog):
    tracker, live = sender(Tracker), run()
    live.consumer.listen(lambda fed, events: 1 / 0)
    tracker.rush(0.75)
    live.wait_samples(150)
    wait_for(lambda: "ZeroDivisionError" in (live.consumer.health().problem or ""))
    (trial,) = live.finish()
    assert places(trial) == [0, 1, 2]
    assert "ZeroDivisionError" in caplog.text


def test_closing_waits_for_a_backlog_that_is_on_its_way(run, sender, monkeypatch):
    monkeypatch.setattr(gaze_feed, "STALE_S", 60)
    monkeypatch.setattr(consuming, "LATE_S", 60)
    tracker, live = sender(Tracker), run()
    tracker.rush(30)
    live.wait_samples(6000)
    with ThreadPoolExecutor() as pool:
        closed = pool.submit(live.finish)
        live.catch_up(live.consumer.now() + 0.4)
        tracker.rush(1)
        wait_for(lambda: live.consumer.health().samples == 6200 or closed.done())
        monkeypatch.undo()
    assert closed.result()[0].quality.samples == 6200


def test_wrong_coordinates_are_told_at_once_and_can_be_mended_afterwards(run):
    outlet = pylsl.StreamOutlet(pylsl.StreamInfo("bare", "Gaze", 2, 100, "float32", "bare"))
    live = run(options=StreamOptions(coordinates="pixels"))

    def told():
        outlet.push_sample(np.random.default_rng().normal(0.25, 0.001, 2))
        return "not in coordinates pixels" in (live.consumer.health().problem or "")

    wait_for(told)
    outlet = None
    live.consumer.close()
    with pytest.raises(GazegraphError, match="pixels from the corner"):
        read(live.path)
    samples = joined(read(live.path, ReadOptions(coordinates="normalized")).inputs)
    assert (samples.x.mean(), samples.y.mean()) == pytest.approx((250, 200), abs=1)


def test_coordinates_that_the_stream_overrules_are_named(run):
    info = pylsl.StreamInfo("labelled", "Gaze", 2, 100, "float32", "labelled")
    info.set_channel_types(["ScreenX", "ScreenY"])
    info.set_channel_units(["pixels", "pixels"])
    outlet = pylsl.StreamOutlet(info)
    problem = run(options=StreamOptions(coordinates="normalized")).consumer.health().problem
    del outlet
    assert problem.startswith('coordinates is not used for the stream "labelled"')


def test_a_start_that_fails_says_why_and_leaves_nothing(tmp_path, sender):
    path = tmp_path / "s01.xdf"
    with pytest.raises(GazegraphError, match="no usable gaze stream"):
        Consumer(SCREEN, record=path, timeout_s=0)
    sender(Tracker)
    with pytest.raises(GazegraphError, match="px_per_degree") as refusal:
        Consumer(Screen(), record=path, timeout_s=60)
    assert "size of a degree" in refusal.value.with_flags
    assert not list(tmp_path.iterdir())
    path.write_bytes(b"yesterday")
    with pytest.raises(GazegraphError, match="never overwritten"):
        Consumer(SCREEN, record=path)
    with pytest.raises(GazegraphError, match="cannot be written"):
        Consumer(SCREEN, record=path / "below a file.xdf")
    assert path.read_bytes() == b"yesterday"
