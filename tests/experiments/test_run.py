import shutil
import subprocess
import sys

import pandas as pd
import pytest
from PIL import Image

import gazegraph
from gazegraph import GazegraphError
from gazegraph.io.xdf import read_progress
from psychopy_gazegraph.demo.sample_images import NAMES, write_sample_images
from senders import wait_for
from window import simulated_viewer

pytestmark = pytest.mark.slow
OPTIONS = "--observer", "s/1", "--out", "data", "--px-per-degree", "30", "--cross-timeout", "1"


def has_shown(path):
    try:
        return read_progress(path).shown
    except (GazegraphError, OSError):
        return []


@pytest.mark.long
def test_escape_in_mid_trial_and_resume_show_each_image_once(room, tmp_path, cli):
    if not shutil.which("xdotool"):
        pytest.skip("needs xdotool")
    write_sample_images(tmp_path / "images")
    first = tmp_path / "data" / "s%2F1.xdf"
    command = [sys.executable, "-m", "psychopy_gazegraph.cli", "run", "images", *OPTIONS]

    def press(key):
        subprocess.run(["xdotool", "mousemove", "600", "300", "key", key], env=room, check=True)

    with simulated_viewer(room):
        with subprocess.Popen(
            [*command, "--duration", "200", "--seed", "3"], env=room, cwd=tmp_path
        ) as run:
            try:
                wait_for(lambda: has_shown(first) or press("space"))
                press("Escape")
                assert run.wait(60) == 0
            finally:
                run.terminate()
        again = cli("run", "images", *OPTIONS, env=room, cwd=tmp_path)
        rest = "--resume", "--duration", "0.6", "--start-after", "1", "--overlay"
        resumed = cli("run", "images", *OPTIONS, *rest, env=room, cwd=tmp_path)
    assert "--resume" in again.stderr
    shutil.copy(first, tmp_path / "S%2F1.xdf")  # as a disk that ignores letter case would find it
    other = cli(
        "run",
        "images",
        *OPTIONS,
        "--observer",
        "S/1",
        "--out",
        ".",
        "--resume",
        env=room,
        cwd=tmp_path,
    )
    assert 'is of the observer "s/1"' in other.stderr
    assert resumed.returncode == 0, resumed.stderr
    trials, notes = gazegraph.analyze(tmp_path / "data").trials, read_progress(first).notes
    assert notes["seed"] == 3
    assert trials["image"].tolist() == notes["order"] != sorted(NAMES)
    assert sorted(notes["order"]) == sorted(NAMES)
    assert trials["trial"].tolist() == [1, 2, 3, 4, 5]
    assert trials["faults"].str.contains("interrupted").tolist() == [True] + [False] * 4
    assert trials["fixations"][1:].sum() > 0


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        ("no images", "holds no images"),
        ("bad image", "cannot be read"),
        ("no geometry", "--px-per-degree"),
        ("bad output", "data"),
        ("no stream", "stream"),
    ],
)
@pytest.mark.long
def test_a_mistake_gives_one_message_and_leaves_no_file(room, tmp_path, cli, trouble, cause):
    (tmp_path / "images").mkdir()
    if trouble != "no images":
        Image.new("RGB", (64, 64)).save(tmp_path / "images" / "a.png")
    if trouble == "bad image":
        (tmp_path / "images" / "b.jpg").write_text("half a download")
    if trouble == "bad output":
        (tmp_path / "data").write_text("a file in the folder's place")
    options = OPTIONS[:4] if trouble == "no geometry" else OPTIONS
    done = cli("run", "images", *options, env=room, cwd=tmp_path)
    assert done.returncode == 1
    assert cause in done.stderr.partition("error: ")[2]
    assert "Traceback" not in done.stderr
    assert not list(tmp_path.rglob("*.xdf"))


@pytest.mark.long
def test_the_demo_plays_real_gaze_onto_its_image(room, tmp_path, cli, data):
    played = data / "lund2013" / "samples" / "UH21_Rome.csv"
    options = "--images", data / "lund2013" / "images", "--px-per-degree", 31.5, "--no-browser"
    done = cli("demo", "--play", played, *options, "--out", tmp_path, env=room | {"DISPLAY": ""})
    assert done.returncode == 0, done.stderr
    live = pd.read_csv(tmp_path / "fixations.csv")
    offline = gazegraph.analyze(played, px_per_degree=31.5).fixations
    nearest = [
        ((live.x - x) ** 2 + (live.y - y) ** 2).min() ** 0.5 for x, y in offline[["x", "y"]].values
    ]
    assert pd.Series(nearest).median() < 1
    assert (tmp_path / "Rome_rois.png").exists()
