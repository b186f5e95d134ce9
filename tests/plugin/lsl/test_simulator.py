import json
import math
import re
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest
from numpy.testing import assert_allclose
from PIL import Image

from gazegraph import GazegraphError, analyze
from gazegraph.geometry import Screen, Stimulus
from gazegraph.images import ImageFolder
from gazegraph.inputs import TrialEnd, TrialStart
from gazegraph.io.options import ReadOptions
from gazegraph.settings import StreamOptions
from gazegraph.simulation.paths import model_paths
from layouts import SCREEN
from psychopy_gazegraph.live.consumer import Consumer
from psychopy_gazegraph.simulator.mouse import MouseTracker
from psychopy_gazegraph.simulator.simulation import Simulation
from senders import wait_for

POINTS = [(100, 100), (700, 150), (400, 500)]


@pytest.fixture
def table(tmp_path):
    rows = [
        f"a.png,{who},{at},{x},{y},300" for who in ("007", "s2") for at, (x, y) in enumerate(POINTS)
    ]
    path = tmp_path / "fixations.csv"
    path.write_text("\n".join(["image,observer,index,x,y,duration_ms", *rows]))
    return path


@contextmanager
def simulator(*arguments, env=None):
    """Give the running command, and the options that choose its stream."""
    command = [sys.executable, "-m", "psychopy_gazegraph.cli", "simulate", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as process:
        try:
            line = next(line for line in process.stdout if line.startswith("Sending"))
            yield process, StreamOptions(stream=re.search(r"source id (\S+)\)", line)[1])
        finally:
            process.kill()


def looks_at(consumer, point):
    wait_for(lambda: math.dist(consumer.gaze or (math.inf, 0), point) < 5)


@pytest.mark.slow
@pytest.mark.parametrize("layout", [(), ("--profile", "titta_43", "--rate", 300, "--speed", 4)])
def test_a_table_that_is_played_and_recorded_comes_back(table, tmp_path, layout):
    geometry = ("--screen-px", "1000x800", "--px-per-degree", 40)
    with simulator(table, *geometry, *layout, "--wait", 200) as (process, options):
        options = StreamOptions(stream=options.stream, markers=f"{options.stream}-markers")
        with Consumer(Screen(), options=options, record=tmp_path / "a.xdf", timeout_s=60):
            assert process.wait(120) == 0
    fixations = analyze([tmp_path / "a.xdf"]).fixations.sort_values("onset_s")
    assert list(fixations.observer) == ["007"] * 3 + ["s2"] * 3
    assert_allclose(fixations[["x", "y"]], POINTS * 2, atol=1)
    assert_allclose(fixations.duration_ms, 300, atol=25)


@pytest.mark.slow
def test_the_simulator_follows_an_experiment_on_its_own_screen(table):
    with (
        simulator(table, "--follow", "--profile", "tobii_pro") as (process, options),
        Consumer(SCREEN, options=options, sends_markers=True, timeout_s=60) as consumer,
    ):
        assert process.stdout.readline().startswith("Following")
        looks_at(consumer, (500, 400))
        consumer.send(json.dumps({"event": "target", "position": [30, 40]}))
        looks_at(consumer, (30, 40))
        settled = consumer.health().samples + 300  # so far, the detector may have seen no rest
        wait_for(lambda: consumer.health().samples > settled)
        stimulus = Stimulus("a.png", (800, 600), (300, 250, 400, 300))
        consumer.feed_now(lambda time_s: TrialStart(time_s, stimulus))
        viewing = wait_for(lambda: consumer.pipeline.viewings)[0]
        wait_for(lambda: any(math.dist((f.x, f.y), POINTS[-1]) < 5 for f in viewing.fixations))
        consumer.feed_now(TrialEnd)
        wait_for(lambda: viewing.trial.closed)
    assert_allclose([(f.x, f.y) for f in viewing.fixations[-3:]], POINTS, atol=3)


@pytest.mark.slow
def test_a_resting_mouse_is_not_a_frozen_tracker():
    with (
        closing(MouseTracker(SCREEN)) as mouse,
        Consumer(SCREEN, options=StreamOptions(stream=mouse.source_id), timeout_s=60) as consumer,
    ):
        assert consumer.gaze is None
        mouse.move_to(250, 200)
        looks_at(consumer, (250, 200))
        first = consumer.gaze
        wait_for(lambda: consumer.gaze not in (first, None))


@pytest.mark.slow
def test_the_desktops_pointer_is_sent_when_asked_for(display):
    pytest.importorskip("tkinter")
    if not shutil.which("xdotool"):
        pytest.skip("needs xdotool")
    with (
        simulator("--mouse", env=display) as (_, options),
        Consumer(Screen(None, 40), options=options, sends_markers=True, timeout_s=60) as consumer,
    ):
        assert consumer.screen.size_px == (1280, 720)
        subprocess.run(["xdotool", "mousemove", "200", "500"], env=display, check=True)
        looks_at(consumer, (200, 500))


def test_the_model_gives_each_image_several_paths_that_lie_on_it(tmp_path):
    Image.radial_gradient("L").resize((320, 240)).save(tmp_path / "Photo.png")
    paths = model_paths(ImageFolder(tmp_path))["Photo.png"]
    assert len(set(map(tuple, paths))) == 4
    assert all(0 <= x <= 1 and 0 <= y <= 1 and 0.02 < s < 3 for path in paths for x, y, s in path)


@pytest.mark.parametrize(
    ("fields", "profile", "message"),
    [
        ({"speed": 0}, None, "--speed is 0"),
        ({"rate_hz": math.nan}, None, "--rate is nan"),
        ({}, "tobi", "one of eyelink"),
        ({}, "tobii_pro", "--screen-px"),
    ],
)
def test_bad_options_are_refused_before_anything_is_sent(table, fields, profile, message):
    with pytest.raises(GazegraphError, match=message):
        Simulation(ReadOptions(profile=profile), **fields).play([table], 0)
