"""The examples that open a window, serve a page, or send and record over LSL."""

import ast
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

import gazegraph
from manual.examples import runs
from manual.served import greeting, overview
from manual.study import PLACES, TRIALS
from window import in_window, simulated_viewer

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("folder")]

AT_ONCE = "--start-after", 0, "--cross-timeout", 0
"""Nobody is there to press the space bar."""
IN_TURN = """
import contextlib, io, time
flip = visual.Window.flip
# A real screen paces the flips, and a virtual one does not.
visual.Window.flip = lambda *given, **named: (time.sleep(0.04), flip(*given, **named))[1]
printed = []
for block in {blocks!r}:
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(block, names := {{}})
    names["win"].close()
    printed.append(output.getvalue())
answer(printed)
"""


def begin_again(*images):
    """Leave only these images, and no recordings."""
    shutil.rmtree("data")
    for name in PLACES.keys() - images:
        Path("images", name).unlink()


def in_turn(room, *blocks):
    """Run blocks in one process, and return what each printed."""
    return in_window(IN_TURN.format(blocks=[block.read() for block in blocks]), room, Path())


@runs("coder.md", free="gaze.images.paths", rois="ellipse", check="check(", pair='"threat": left')
@runs("scene.md", scene="GazeSession")
@runs("trackers.md", viewer="simulate --images")
@pytest.mark.long
def test_the_experiments_on_images_run(free, rois, check, pair, scene, viewer, room):
    begin_again("astronaut.png", "camera.png")
    with viewer.started(room, "Sending"):
        verdicts, visited, accuracy, dwell, found = in_turn(room, free, rois, check, pair, scene)
    trials = gazegraph.analyze("data", scenes=False).trials.set_index("observer")
    assert trials.index.tolist() == ["s01", "s01", "s02", "s03", "s04", "s05"]
    assert (trials["fixations"] > 0).all()
    assert verdicts.count("model='semantic'") == 2 and "model='semantic'" in found
    assert visited.strip() == trials["defined_sequence"]["s02"]
    assert float(accuracy.split()[0]) < 1.5
    assert "'threat':" in dwell and "'neutral':" in dwell


@runs("video.md", movie="MovieStim")
@runs("builder.md", hub="launchHubServer")
@runs("trackers.md", viewer="simulate --mouse")
@pytest.mark.long
def test_a_movie_and_iohub_get_the_mouses_gaze(movie, hub, viewer, room, clips):
    begin_again()
    with viewer.started(room, "Sending"):
        _, position = in_turn(room, movie, hub)
    (trial,) = gazegraph.analyze("data", scenes=False).trials.itertuples()
    assert trial.image == "talk.mp4" and trial.samples > 100
    x, y = ast.literal_eval(position.splitlines()[0])
    assert abs(x) < 660 and abs(y) < 380  # the pointer is on the screen, but for the noise


@runs("recording.md", run="gazegraph run images")
@runs("trackers.md", viewer="--follow")
def test_run_records_the_viewer_and_shows_the_monitor(run, viewer, room):
    with viewer.started(room, "Sending"):
        begin_again("astronaut.png")
        with run.started(room, "Recording to", *AT_ONCE, stop=False) as output:
            assert greeting(output)["hello"]
    fixations = gazegraph.analyze("data", rois="rois.csv", scenes=False).fixations
    assert set(fixations["observer"]) == {"s01"}
    assert (fixations["defined_roi"] == "face").sum() >= 2


@runs("video.md", prepare="prepare clips", run="run clips", analyze="analyze data", replay="replay")
@pytest.mark.long
def test_a_study_of_clips(prepare, run, analyze, replay, room, clips):
    begin_again()
    assert "1 clip is prepared" in prepare.run()
    with simulated_viewer(room), run.started(room, "Recording", *AT_ONCE, stop=False):
        pass
    analyze.run("--no-report")
    (trial,) = pd.read_csv("results/trials.csv").itertuples()
    assert trial.image == "talk.mp4" and trial.fixations > 3
    with replay.started(room, "Ctrl-C") as output:
        assert greeting(output)["images"] == ["talk.mp4"]


@runs("recording.md", listen="gazegraph listen --out")
@runs("trackers.md", play="simulate fixations.csv")
def test_listen_records_what_is_played(listen, play):
    begin_again()
    Path("fixations.csv").write_text("x,y,duration_ms\n200,100,400\n600,400,400\n")
    with listen.started(os.environ, "Looking"), play.started(os.environ, "Played", stop=False):
        pass
    fixations = gazegraph.analyze("data").fixations
    assert fixations["x"].tolist() == pytest.approx([200, 600], abs=15)


@runs("monitor.md", listen="gazegraph listen")
@runs("trackers.md", play="simulate data/s02.xdf")
def test_listen_shows_the_monitor_and_applies_the_roi_file(listen, play):
    Path("data/s01.xdf").unlink()
    with (
        listen.started(os.environ, "Looking") as output,
        play.started(os.environ, "Played", "--speed", 10, stop=False),
    ):
        assert greeting(output.until("Recording"))["hello"]
    visits = gazegraph.analyze("data/s01.xdf", scenes=False).visits
    assert set(visits["image"]) == set(PLACES)
    assert visits.query("roi == 'face'")["fixations"].tolist() == [3]


@runs("monitor.md", replay="gazegraph replay")
def test_replay_lists_the_trials(replay):
    with replay.started(os.environ, "Ctrl-C") as output:
        assert len(greeting(output)["trials"]) == TRIALS


@runs("editor.md", blind="edit images --rois", gaze="edit images data", replay="replay")
def test_the_editor_opens_with_and_without_gaze(blind, gaze, replay):
    for command in blind, gaze:
        with command.started(os.environ, "Ctrl-C") as output:
            shown = overview(output)
        assert (shown["file"], shown["has_gaze"]) == ("my_rois.csv", command is gaze)
        assert [image["name"] for image in shown["images"]] == list(PLACES)
    Path("rois.csv").replace("my_rois.csv")
    with replay.started(os.environ, "Ctrl-C") as output:
        assert greeting(output)["editor"]


@runs("builder.md", pictures="gazegraph new my-study")
@runs("video.md", clip="gazegraph new")
def test_new_copies_out_an_experiment(pictures, clip):
    for command, name in (pictures, "free_viewing"), (clip, "attention_getter"):
        command.run()
        assert Path("my-study", f"{name}.psyexp").is_file()
        assert Path("my-study", f"{name}_coder.py").is_file()
