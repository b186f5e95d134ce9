"""The built wheel, installed outside the checkout: the demo, the entry points and the examples."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pandas as pd
import pytest

import gazegraph
from builder import run_psyexp
from window import simulated_viewer

pytestmark = [pytest.mark.slow, pytest.mark.long]


@pytest.fixture(scope="module")
def python(tmp_path_factory, display):
    """A Python with gazegraph from the wheel, and only its libraries from this one."""
    folder = tmp_path_factory.mktemp("elsewhere")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=Path(__file__).parents[2], check=True, capture_output=True)
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    install = ["-m", "pip", "--python", python, "install", "--no-deps", *folder.glob("*.whl")]
    subprocess.run([sys.executable, *install], check=True, capture_output=True)
    (next(folder.glob("lib/*/site-packages")) / "libraries.pth").write_text(
        sysconfig.get_path("purelib")
    )
    where = subprocess.check_output([python, "-c", "import gazegraph as g; print(g.__file__)"])
    assert os.fsdecode(where).startswith(str(folder))
    return python


def test_the_demo_needs_no_screen_and_leaves_its_results(python, room, tmp_path):
    run = {"env": room | {"DISPLAY": ""}, "cwd": tmp_path, "capture_output": True, "text": True}
    done = subprocess.run([python.with_name("gazegraph"), "demo"], **run)
    assert done.returncode == 0, done.stderr
    assert "simulated" in done.stdout
    out = tmp_path / "gazegraph-demo"
    assert len(list(out.glob("*_rois.png"))) == 5
    assert (out / "simulated.xdf").exists()
    assert (out / "report.html").exists()
    assert pd.read_csv(out / "trials.csv")["fixations"].sum() > 20
    verdicts = pd.read_csv(out / "images.csv", index_col="image")["verdict"]
    if "ran without the image model" in done.stdout:
        assert set(verdicts.dropna()) == {"undecided"}
    else:
        assert (verdicts["astronaut.png"], verdicts["camera.png"]) == ("non_action", "action")
        assert "face" in pd.read_csv(out / "rois.csv")["label"].tolist()


@pytest.mark.parametrize("example", ["free_viewing", "gaze_contingent"])
def test_each_example_runs_in_builder_and_in_coder(python, room, tmp_path, example):
    subprocess.run(
        [python.with_name("gazegraph"), "new", tmp_path, "--example", example], check=True
    )
    (tmp_path / "images.csv").write_text("file\nimages/astronaut.png\n")
    for path in sorted((tmp_path / "images").iterdir())[1:]:
        path.unlink()
    found = """
    assert {"GazeGraphComponent", "GazeCheckRoutine"} <= kinds.keys()
    assert "LSL (gazegraph)" in exp.settings.params["eyetracker"].allowedLabels
    from psychopy.iohub.devices import importDeviceModule
    assert importDeviceModule("psychopy.iohub.devices.eyetracker.lsl").EyeTracker
    """
    with simulated_viewer(room):
        builder = run_psyexp(tmp_path / f"{example}.psyexp", room, found, python=python)
        command = [python, tmp_path / f"{example}_coder.py", "s01"]
        coder = subprocess.run(command, env=room, capture_output=True, text=True)
    assert (builder.returncode, coder.returncode) == (0, 0), builder.stderr + coder.stderr
    study = gazegraph.analyze(tmp_path / "data")
    assert study.trials["image"].tolist() == ["astronaut.png"] * 2
    assert (study.trials["fixations"] > 2).all()
    assert study.marks["text"].str.startswith("blurred").any() == (example == "gaze_contingent")
