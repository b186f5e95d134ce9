"""Clips in a real window, with gaze over real LSL."""

import subprocess
import sys
from io import BytesIO

import av
import numpy as np
import pytest
from PIL import Image

from builder import run_psyexp
from gazegraph import analyze
from gazegraph.report.assets import jpeg
from psychopy_gazegraph.cli.new import command as new
from psychopy_gazegraph.monitor.replay import Replay
from psychopy_gazegraph.monitor.server import ViewRequest
from videos import number_on, sample_clip, write_numbered
from window import in_window, simulated_viewer

pytestmark = pytest.mark.slow

STEERED = """
import time, numpy as np
from gazegraph import GazegraphError
from gazegraph.geometry import Screen
from psychopy_gazegraph import GazeSession
from psychopy_gazegraph.simulator.mouse import MouseTracker

win = window(size=(800, 450), pos=(0, 0))
eye = MouseTracker(Screen((1280, 720), 30))
"""

PLAYED = """
shown = []
def show(movie, gaze, flips):
    for _ in range(flips):
        movie.draw()
        bars = np.array(win._getFrame(buffer="back"))[100, 50::100, 1]
        win.flip()
        shown.append((gaze.consumer.now(), int((bars > 128) @ 2 ** np.arange(8))))
        time.sleep(0.02)

eye.move_to(300, 300)
with GazeSession(win, "s1", "a.xdf") as gaze:
    try:
        gaze.prepare_clips(["gone.mp4"])
    except GazegraphError as error:
        refusal = str(error)
    for name in "a.mp4", "b.avi":
        movie = visual.MovieStim(win, name, size=(800, 450), loop=True, noAudio=True)
        with gaze.trial(movie):
            show(movie, gaze, 8)
            time.sleep(0.2)  # frames are dropped
            show(movie, gaze, 4)
            movie.pause()
            movie.seek(2.0)
            show(movie, gaze, 4)
            movie.play()
            while movie.loopCount < 1:
                show(movie, gaze, 1)
            show(movie, gaze, 6)
        movie.unload()
answer([shown, refusal])
"""


def test_the_recorded_frame_is_the_one_on_the_screen_and_in_replay(room, tmp_path):
    write_numbered(tmp_path / "a.mp4")
    write_numbered(tmp_path / "b.avi", codec="mpeg4", bf="2")
    shown, refusal = in_window(STEERED + PLAYED, room, tmp_path)
    assert 'gone.mp4" does not exist' in refusal
    study = analyze(tmp_path / "a.xdf", scenes=False)
    assert study.trials.image.tolist() == ["a.mp4", "b.avi"]
    replay = Replay(study, study.read)
    for trial in study.all_trials:
        times_s, numbers = np.transpose([s for s in shown if trial.start_s <= s[0] < trial.end_s])
        assert numbers.max() > 50 > numbers[-1]
        assert [trial.picture.frame_at(time_s) for time_s in times_s] == numbers.tolist()
        for time_s, number in list(zip(times_s - trial.start_s, numbers, strict=True))[::-5]:
            link = replay.frame(ViewRequest(trial=trial.key, time_s=time_s))["scene"]["picture"]
            picture = jpeg(replay.gallery.pictures[link.rpartition("/")[2]], 2048, 90)
            assert number_on(np.asarray(Image.open(BytesIO(picture)))) == number


FOLLOWED = """
from gazegraph.clips.sample import places
OPTIONS = {"rois": "rois.csv", "detections_as_rois": True}
movie = visual.MovieStim(win, CLIP, size=(800, 450), noAudio=True)
with GazeSession(win, "s1", "a.xdf", **OPTIONS) as gaze, gaze.trial(movie) as trial:
    while movie.pts < 3:
        x, y, _ = places(movie.pts // 0.4 * 0.4 + 0.2)["face"]
        eye.move_to(x, y)
        movie.draw()
        gaze.draw_overlay(trial)
        win.flip()
        time.sleep(0.01)
found = [[(roi.x, roi.y) for roi in own] for own in (trial.rois, trial.pooled_rois)]
answer([trial.dwell_ms(), found, places(movie.pts)["face"][:2].tolist()])
"""


@pytest.mark.long
def test_rois_follow_live_as_they_do_in_analyze(room, tmp_path):
    rois = "image,name,left,top,width,height,follow\nsample.mp4,face,110,165,120,120,1\n"
    (tmp_path / "rois.csv").write_text(rois)
    code = f"CLIP = {str(sample_clip())!r}{STEERED}{FOLLOWED}"
    dwell_ms, found, face = in_window(code, room, tmp_path)
    study = analyze(tmp_path / "a.xdf", scenes=False)
    visits = study.visits.query("roi == 'face'")
    assert dwell_ms["face"] == pytest.approx(visits.dwell_ms.sum(), abs=1)
    assert dwell_ms["face"] > 0.7 * study.fixations.duration_ms.sum()
    assert dwell_ms["face_1"] > 0
    assert found == [[pytest.approx(face, abs=40)]] * 2


@pytest.mark.parametrize("kind", ["builder", "coder"])
@pytest.mark.long
def test_the_attention_getter_example_runs(room, tmp_path, kind):
    new(tmp_path, "attention_getter")
    with simulated_viewer(room, "--images", tmp_path / "images"):
        if kind == "builder":
            done = run_psyexp(tmp_path / "attention_getter.psyexp", room)
        else:
            command = [sys.executable, tmp_path / "attention_getter_coder.py"]
            done = subprocess.run(command, env=room, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    (trial,) = (study := analyze(tmp_path / "data", scenes=False)).all_trials
    assert trial.image == "clip.mp4"
    assert not {"clip_missing", "stimulus_error", "time_outside_clip"} & set(trial.faults)
    assert trial.picture.frame_at(trial.end_s) > 140
    assert study.visits.query("roi == 'face'").dwell_ms.sum() > 0


def test_run_plays_a_clip_that_starts_late_and_names_one_that_is_turned(room, tmp_path, cli):
    (tmp_path / "clips").mkdir()
    write_numbered(tmp_path / "clips" / "late.mp4", range(1800, 3000, 40))
    command = "run", "clips", "--observer", "a", "--out", "data", "--px-per-degree", "30"
    command += "--mouse", "--start-after", "0", "--cross-timeout", "0"
    if hasattr(av.VideoStream, "set_display_rotation"):
        turned = write_numbered(tmp_path / "clips" / "phone.mp4", turn=90)
        assert 'phone.mp4" is turned' in cli(*command, env=room, cwd=tmp_path).stderr
        turned.unlink()
    done = cli(*command, env=room, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    (trial,) = analyze(tmp_path / "data", scenes=False).all_trials
    assert trial.image == "late.mp4"
    assert not {"clip_missing", "stimulus_error", "time_outside_clip"} & set(trial.faults)
    assert trial.picture.stimulus.path == str(tmp_path / "clips" / "late.mp4")
    assert trial.picture.frame_at(trial.start_s + 1e-3) < 10 < trial.picture.frame_at(trial.end_s)
