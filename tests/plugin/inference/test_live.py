import os
import signal
import sys
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image
from skimage import data

import gazegraph
from gazegraph.cues.cache import prepare
from gazegraph.geometry import Stimulus
from gazegraph.images import Picture
from gazegraph.inputs import Detection, TrialEnd, TrialStart
from gazegraph.io import read
from gazegraph.pipeline.pipeline import Pipeline
from gazegraph.settings import StreamOptions
from looks import without_the_model
from psychopy_gazegraph.inference import LiveScene, live
from psychopy_gazegraph.inference.regions import DetectedRegions
from psychopy_gazegraph.live.consumer import Consumer
from senders import SCREEN, Tracker, wait_for


@pytest.fixture
def shown(tmp_path):
    """Two images with a face where the tracker's viewer looks first. The second is prepared."""
    paths = tmp_path / "plain.bmp", tmp_path / "prepared.bmp"
    for path, grey in zip(paths, (90, 100), strict=True):
        image = Image.new("RGB", SCREEN.size_px, (grey,) * 3)
        image.paste(Image.fromarray(data.astronaut()), (-24, 80))
        image.save(path)
    prepare(paths[1])
    return [
        Stimulus(p.name, SCREEN.size_px, path=str(p), file_bytes=p.stat().st_size) for p in paths
    ]


@pytest.fixture
def offline(shown, tmp_path, monkeypatch):
    without_the_model(monkeypatch, tmp_path)


@pytest.fixture
def running(tmp_path):
    with (
        closing(Tracker()) as tracker,
        Consumer(
            SCREEN,
            options=StreamOptions(stream=tracker.source_id),
            record=tmp_path / "s.xdf",
            sends_markers=True,
            timeout_s=60,
        ) as consumer,
        closing(LiveScene(consumer, regions=True)) as scene,
    ):
        yield tracker, consumer, scene


def view(tracker, consumer, stimulus, until=lambda viewing: True):
    """Run a trial until each place has been looked at, and `until` holds."""
    viewings, number = consumer.pipeline.viewings, len(consumer.pipeline.viewings)

    def play_until(condition):
        wait_for(lambda: tracker.play(0.05) or condition(), 200)

    consumer.feed(TrialStart(tracker.time_s(), stimulus))
    play_until(lambda: len(viewings) > number and len(viewings[-1].fixations) > 3)
    play_until(lambda: until(viewings[-1]))
    consumer.feed(TrialEnd(tracker.time_s()))
    play_until(lambda: viewings[-1].trial.closed)
    return viewings[-1]


def names(viewing):
    return [key.name for key in list(viewing.trial.rois.since_s())]


def test_live_results_form_are_recorded_and_equal_the_analysis(
    running, shown, tmp_path, monkeypatch
):
    monkeypatch.setattr(live, "MAPS_WAIT_S", 100)  # whatever the machine's load
    tracker, consumer, scene = running
    scene.prepare([Picture(tmp_path / "prepared.bmp")])
    verdicts = []
    for stimulus in shown:
        scene.expect(Picture(tmp_path / stimulus.image))
        viewing = view(tracker, consumer, stimulus, lambda v: v.verdict and "head_1" in names(v))
        verdicts.append(scene.verdict(viewing))
        (head,) = (box for box in viewing.detections if box.label == "head")
        assert head.x0 < 200 < head.x1 and head.y0 < 200 < head.y1
    scene.close()
    consumer.close()
    assert scene.worker.process.poll() is not None
    assert [verdict.model for verdict in verdicts] == ["semantic", "semantic"]
    study = gazegraph.analyze(tmp_path / "s.xdf")
    assert [viewing.verdict for trial in study.all_trials for viewing in trial.viewings] == verdicts
    # An image's own verdict is never the recorded one, and here comes from the same gaze.
    afresh = [study.scenes[stimulus.image].verdict.p_action for stimulus in shown]
    assert afresh == pytest.approx([verdict.p_action for verdict in verdicts], abs=1e-6)
    recording = read(tmp_path / "s.xdf")
    replay = Pipeline(recording.screen, recording.settings)
    for item in recording.inputs:
        replay.push(item)
    assert [viewing.verdict for viewing in replay.viewings] == verdicts
    assert all("face" in {box.label for box in viewing.detections} for viewing in replay.viewings)


@pytest.mark.slow
@pytest.mark.parametrize("fate", ["dead", "stuck"])
def test_a_dead_or_stuck_worker_leaves_trials_and_verdicts_going(
    offline, running, shown, caplog, monkeypatch, fate
):
    monkeypatch.setattr(live, "MAPS_WAIT_S", 0.2)
    tracker, consumer, scene = running
    if fate == "dead":
        scene.worker.process.kill()
        scene.prepare([Picture(Path(stimulus.path)) for stimulus in shown])
        assert caplog.text.count("has stopped") == 1
    elif sys.platform == "win32":
        pytest.skip("needs SIGSTOP")
    else:
        os.kill(scene.worker.process.pid, signal.SIGSTOP)
    viewings = [view(tracker, consumer, stimulus) for stimulus in shown]
    assert [scene.verdict(viewing).model for viewing in viewings] == ["none", "semantic"]
    assert all(map(scene.is_settled, viewings))
    scene.close()
    assert scene.worker.process.poll() is not None


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_a_late_worker_adds_its_boxes_but_does_not_change_a_verdict_that_was_read(
    running, shown, tmp_path, monkeypatch
):
    monkeypatch.setattr(live, "MAPS_WAIT_S", 0.2)
    monkeypatch.setenv("GAZEGRAPH_CACHE", str(tmp_path))  # only the worker may have the maps
    tracker, consumer, scene = running
    os.kill(scene.worker.process.pid, signal.SIGSTOP)
    viewing = view(tracker, consumer, shown[0])
    verdict = scene.verdict(viewing)
    os.kill(scene.worker.process.pid, signal.SIGCONT)
    wait_for(lambda: viewing.detections, 200)
    scene.close()
    consumer.close()
    assert verdict.model == "none"
    assert viewing.verdict == scene.verdict(viewing) == verdict


def test_a_detected_roi_keeps_its_name_and_takes_none_of_the_users():
    regions, right = DetectedRegions(), Detection("head", 100, 0, 150, 50, 0.9)
    assert [region.name for region in regions.add([right], {"head_1"})] == ["head_2"]
    again = [Detection("head", 0, 0, 50, 50, 0.9), Detection("head", 105, 5, 160, 55, 0.9)]
    assert [(r.name, r.box[0]) for r in regions.add(again, {"head_1"})] == [("head_3", 0)]


@pytest.mark.slow
def test_without_the_model_that_is_said_once_and_gaze_goes_on(offline, running, shown, caplog):
    tracker, consumer, scene = running
    scene.prepare([Picture(Path(stimulus.path)) for stimulus in shown])
    viewing = view(tracker, consumer, shown[0], lambda v: v.detections)
    assert scene.is_settled(viewing)
    verdict = scene.verdict(viewing)
    assert (verdict.verdict, verdict.model) == ("undecided", "none")
    assert caplog.text.count("DINOv2 cannot be") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_a_trial_that_ends_before_its_maps_are_there_still_gets_its_verdict(
    shown, tmp_path, monkeypatch, request
):
    monkeypatch.setattr(live, "MAPS_WAIT_S", 100)
    monkeypatch.setenv("GAZEGRAPH_CACHE", str(tmp_path / "empty"))
    tracker, consumer, scene = request.getfixturevalue("running")
    os.kill(scene.worker.process.pid, signal.SIGSTOP)
    viewing = view(tracker, consumer, shown[0])
    assert not scene.is_settled(viewing)
    os.kill(scene.worker.process.pid, signal.SIGCONT)
    assert scene.verdict(viewing).model == "semantic" and scene.is_settled(viewing)
