"""A mock of PsychoPy Standalone: a Python with libraries of its own, among them an old pylsl."""

import shutil
import subprocess
import sys
import sysconfig
import textwrap
import venv
from importlib.resources import files
from pathlib import Path

import pytest

import gazegraph
from builder import COMPILE, run_psyexp
from window import simulated_viewer

pytestmark = [pytest.mark.slow, pytest.mark.long]

LIBRARIES = Path(sysconfig.get_path("purelib"))
RUNNER = """
import subprocess
sys.exit(subprocess.run([sys.executable, "-u", "compiled.py"]).returncode)
"""
"""Runner starts a script with the environment that it has once its plugins are loaded."""


@pytest.fixture(scope="module")
def python(tmp_path_factory, display):
    folder = tmp_path_factory.mktemp("Standalone")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=Path(__file__).parents[2], check=True, capture_output=True)
    venv.create(folder, system_site_packages=True, symlinks=True)  # only then has it a user site
    bundled = next(folder.glob("lib/*/site-packages"))
    for path in LIBRARIES.iterdir():
        if "gazegraph" not in path.name and "pylsl" not in path.name:
            (bundled / path.name).symlink_to(path)
    (bundled / "pylsl").mkdir()
    (bundled / "pylsl" / "__init__.py").write_text('__version__ = "1.17.6"')
    return folder / "bin" / "python"


def installed(python, room, home, *, by_manager):
    """Return a user's environment after `pip install --user`, which brings a new pylsl along."""
    shutil.copytree(Path(room["HOME"], ".psychopy3", "monitors"), home / ".psychopy3" / "monitors")
    user = {k: v for k, v in room.items() if not k.startswith("PYTHON")} | {"HOME": str(home)}
    pip = user | {"PYTHONUSERBASE": str(home / (".psychopy3/packages" if by_manager else ".local"))}
    install = ["-m", "pip", "install", "--user", "--no-deps", *python.parents[1].glob("*.whl")]
    subprocess.run([python, *install], env=pip, check=True, capture_output=True)
    [site] = Path(pip["PYTHONUSERBASE"]).glob("lib/*/site-packages")
    shutil.rmtree(site / "gazegraph")  # for the same files, whose kernels are compiled already
    for path in Path(str(files("gazegraph"))), *LIBRARIES.glob("pylsl*"):
        (site / path.name).symlink_to(path)
    return user


def run_tools(python, user, folder, **fields):
    """Put the Gaze Tools routine into an empty experiment, and press Run."""
    changes = f"""
    exp = experiment.Experiment()
    routine = change(kinds["GazeToolsRoutine"](exp), **{fields!r})
    exp.addStandaloneRoutine(routine.name, routine)
    exp.flow.addRoutine(routine, 0)
    """
    empty = "from psychopy import experiment; experiment.Experiment().saveToXML('tools.psyexp')\n"
    command = [python, "-c", empty + COMPILE + RUNNER, "tools.psyexp", textwrap.dedent(changes)]
    done = subprocess.run(command, env=user, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_installed_by_the_package_manager_a_study_needs_no_terminal(python, room, tmp_path):
    user, study = installed(python, room, tmp_path, by_manager=True), tmp_path / "my study"
    study.mkdir()
    run_tools(python, user, study, task="Copy an example", example="free_viewing")
    (study / "images.csv").write_text("file\nimages/astronaut.png\n")
    with simulated_viewer(room):  # with no Runner, the old pylsl lies first on the path
        watched = 'change(part("viewing", "gaze"), monitor=True)'
        done = run_psyexp(
            study / "free_viewing.psyexp", user | {"BROWSER": "true"}, watched, python=python
        )
    assert done.returncode == 0, done.stderr
    assert "The monitor is at http" in done.stdout
    assert "has stopped" not in done.stderr
    assert (gazegraph.analyze(study / "data").trials["fixations"] > 2).all()

    (script := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened')
    script.chmod(0o755)
    browser = {"BROWSER": str(script)}
    run_tools(
        python, user | browser, study, task="Make the report", more="--no-scenes --no-predicted"
    )
    assert (tmp_path / "opened").read_text().strip() == (study / "results/report.html").as_uri()

    run_tools(python, user, study, task="Set up the terminal")
    listed = subprocess.check_output([study / "gazegraph", "streams"], env=user, text=True)
    assert "No streams" in listed


def test_installed_in_the_users_own_site_runner_finds_it(python, room, tmp_path):
    user = installed(python, room, tmp_path, by_manager=False)
    assert "No streams" in run_tools(python, user, tmp_path, task="Other command", more="streams")
    subprocess.run([tmp_path / ".local/bin/gazegraph", "--version"], env=user, check=True)


def test_an_old_pylsl_that_a_script_has_imported_is_refused(python, room, tmp_path):
    user = installed(python, room, tmp_path, by_manager=True)
    script = "import psychopy, pylsl; from psychopy_gazegraph import GazeSession"
    done = subprocess.run([python, "-c", script], env=user, capture_output=True, text=True)
    assert "pylsl 1.17.6 in" in (last := done.stderr.splitlines()[-1])
    assert "import psychopy_gazegraph before it" in last
