"""Keeps every test's LSL traffic on loopback, and gives the fixtures that all tests share."""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from psychopy_gazegraph.demo.virtual_screen import virtual_screen
from psychopy_gazegraph.lsl import private_settings

# Windows cannot delete a clip's motion while it is mapped.
_scratch = tempfile.TemporaryDirectory(prefix="gazegraph-tests-", ignore_cleanup_errors=True)
os.environ["LSLAPICFG"] = str(private_settings(Path(_scratch.name)))
os.environ["GAZEGRAPH_CACHE"] = _scratch.name
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
os.environ["MPLBACKEND"] = "Agg"
LAB = """
from psychopy import monitors
lab = monitors.Monitor("lab", width=40, distance=60)
lab.setSizePix((1280, 720))
lab.save()
"""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "cli" in getattr(item, "fixturenames", ()):
            item.add_marker("slow")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings, which is not part of the project."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("GAZEGRAPH_DATA", default))
    if not folder.is_dir():
        pytest.skip("needs the public data sets: set GAZEGRAPH_DATA to their folder")
    return folder.resolve()


@pytest.fixture(scope="session")
def cli():
    """Runs the real command in a child process."""

    def run(*arguments, timeout=180, **options):
        command = [sys.executable, "-m", "psychopy_gazegraph.cli", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)

    return run


@pytest.fixture(scope="session")
def display():
    """The environment for a child process that opens a window, on its own 1280 x 720 screen."""
    if not importlib.util.find_spec("psychopy") or not shutil.which("Xvfb"):
        pytest.skip("needs PsychoPy and Xvfb")
    home = tempfile.mkdtemp(dir=_scratch.name)  # for PsychoPy's preferences and monitors
    with virtual_screen((1280, 720)) as name:
        environment = os.environ | {"DISPLAY": name, "HOME": home}
        subprocess.run([sys.executable, "-c", LAB], env=environment, check=True)
        yield environment


@pytest.fixture
def room(display, tmp_path_factory):
    """Like `display`, with an LSL network of the test's own."""
    return display | {"LSLAPICFG": str(private_settings(tmp_path_factory.mktemp("lsl")))}
