"""Trials that another program marks, as with `listen`."""

import pytest

import gazegraph
from gazegraph.settings import StreamOptions
from senders import Markers, Tracker, places, wait_for


def test_a_recording_pushed_at_once_on_any_axis_gives_its_trials(run, sender):
    tracker, markers = sender(Tracker), sender(Markers)
    live = run(sends_markers=False)
    live.wait_markers()
    tracker.time_s()
    tracker.start_s += 5e6
    for number in range(3):
        markers.start(f"{number}.jpg", tracker.time_s(number * 3000))
        markers.end(tracker.time_s(number * 3000 + 600))
    for _ in range(3):
        tracker.rush(3)
        tracker.next(12)
    live.wait_samples(1800)
    wait_for(lambda: len(live.texts("trial_end")) == 3)
    trials = live.finish()
    assert [trial.image for trial in trials] == ["0.jpg", "1.jpg", "2.jpg"]
    assert [places(trial) for trial in trials] == [[0, 1, 2] * 4] * 3
    assert [trial.quality.samples for trial in trials] == pytest.approx([600] * 3, abs=1)


def test_gaze_and_markers_700000_s_apart_line_up(run, sender):
    tracker, markers = sender(Tracker), sender(Markers)
    live = run(sends_markers=False)
    live.wait_markers()
    markers.start("a.jpg")
    tracker.play(0.75, 700_000)
    live.wait_samples(150)
    markers.end(live.consumer.now() + 0.01)
    wait_for(lambda: live.texts("trial_end"))
    (trial,) = live.finish()
    assert (trial.image, places(trial)) == ("a.jpg", [0, 1, 2])


def test_late_missing_doubled_and_malformed_markers_are_mended_and_named(run, sender):
    tracker, markers = sender(Tracker), sender(Markers)
    live = run(sends_markers=False)
    live.wait_markers()
    at = [tracker.time_s(count) - 2e-6 for count in range(0, 601, 100)]
    tracker.rush(3.25)
    live.wait_samples(650)  # so every marker is late
    markers.start("a.jpg", at[0])
    markers.start("a.jpg", at[0] + 0.01)
    markers.send(b"\xff\xfe", at[0] + 0.1)
    markers.end(at[1] - 0.01)
    markers.start("b.jpg", at[1])
    markers.send('{"event": "trial_end"', at[2])
    markers.start("c.jpg", at[3])
    markers.end(at[4])
    markers.end(at[6])
    wait_for(lambda: len(live.texts("trial_end")) == 4)
    trials, starved = live.finish(), {"late", "late_marker"}
    assert [(t.image, places(t), sorted(set(t.faults) - starved)) for t in trials] == [
        ("a.jpg", [0, 1], ["doubled_marker"]),
        ("b.jpg", [2, 0, 1, 2], ["malformed_marker", "missing_end"]),
        ("c.jpg", [0, 1], []),
        ("", [2, 0, 1, 2], ["missing_start"]),
    ]


def test_an_experiment_may_start_after_the_listener_and_start_again(run, sender):
    tracker = sender(Tracker)
    live = run(sends_markers=False)
    tracker.rush(0.25)
    wait_for(lambda: live.texts("trial_start"))
    for number, image in enumerate(["a.jpg", "b.jpg"], 2):
        markers = sender(Markers)
        markers.start(image, tracker.time_s() - 2e-6)
        tracker.rush(0.5)
        markers.end(tracker.time_s() - 2e-6)
        tracker.rush(0.25)
        wait_for(lambda number=number: len(live.texts("trial_end")) == number)
        live.catch_up(live.consumer.now() + 0.1)
        markers.close()
    trials = live.finish()
    assert [(t.image, places(t)) for t in trials] == [("a.jpg", [1, 2]), ("b.jpg", [1, 2])]


def test_trigger_codes_are_kept_so_that_trials_can_be_cut_afterwards(run, sender):
    tracker, markers = sender(Tracker), sender(Markers, "triggers", "int32")
    live = run(sends_markers=False, options=StreamOptions(markers="triggers"))
    live.wait_markers()
    markers.send(11, tracker.time_s(50) - 2e-6)
    markers.send(2, tracker.time_s(150) - 2e-6)
    tracker.rush(1)
    live.wait_samples(200)
    wait_for(lambda: live.texts("mark") == ["11", "2"])
    (whole,) = live.finish()
    assert places(whole) == [0, 1, 2, 0]
    (cut,) = gazegraph.analyze(live.path, trial_start="11", trial_end="2").all_trials
    assert places(cut) == [1, 2]
    with pytest.raises(gazegraph.GazegraphError, match=r'no marker.*"11", "2"'):
        gazegraph.analyze(live.path, trial_start="12")


def test_events_have_the_tables_trial_numbers_though_gaze_came_before_any_marker(run, sender):
    tracker, live = sender(Tracker), run(sends_markers=False)
    tracker.play(0.5)
    markers = sender(Markers)
    for image in "a.jpg", "b.jpg":
        markers.start(image, tracker.time_s())
        tracker.play(0.5)
        markers.end(tracker.time_s())
    tracker.play(0.25)
    wait_for(lambda: live.texts("trial_end")[-1:] == ["b.jpg"])
    tables = [(trial.label, trial.image) for trial in live.finish()]
    told = [(e.trial, e.text) for e in live.events if e.kind == "trial_end" and e.trial]
    assert told == tables == [(1, "a.jpg"), (2, "b.jpg")]
    assert {event.trial for event in live.events} == {None, 1, 2}
