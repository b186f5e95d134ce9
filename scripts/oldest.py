"""Test the lowest versions that pyproject.toml declares, on Linux. It needs micromamba.

python scripts/oldest.py libraries [options of pytest]   the quick tests, with no PsychoPy
python scripts/oldest.py psychopy [options of pytest]    an experiment from Builder
"""

import re
import subprocess
import sys

from dev import ROOT, WINDOW_PACKAGES, install_debian_packages
from environments import install_python, uv_pip

BUILDER_TEST = "tests/plugin/test_builder.py::test_two_images_a_look_and_escape_agree_with_analyze"


def libraries(python):
    if not python.exists():
        install_python(python.parents[1])
    # The tests' own tools have no lower bounds, and must not raise those of the libraries.
    lowest = python.parents[1] / "lowest.txt"
    lowest.unlink(missing_ok=True)
    resolution = "--resolution", "lowest-direct", "--only-binary", ":all:"
    uv_pip("compile", "--python", python, *resolution, "pyproject.toml", "-o", lowest)
    uv_pip("install", "--python", python, "-c", lowest, "-e", ".[test]")
    return ["-m", "not slow and not semantic"]


def psychopy(python):
    install_debian_packages([*WINDOW_PACKAGES.split(), "xdotool"])
    if not python.exists():
        install_python(python.parents[1], "wxpython")  # which has no wheel for Linux
    version = re.search(r'"psychopy>=([\d.]+)"', (ROOT / "pyproject.toml").read_text())[1]
    tools = "pytest", "pytest-timeout"
    uv_pip("install", "--python", python, "-e", ".", f"psychopy=={version}", *tools)
    return [BUILDER_TEST]


def main(task="", *options):
    if not (install := {"libraries": libraries, "psychopy": psychopy}.get(task)):
        return __doc__
    python = ROOT / f".venv-oldest-{task}" / "bin" / "python"
    tests = [*install(python), *options]
    return subprocess.call([python, "-m", "pytest", "-q", "-pno:cacheprovider", *tests], cwd=ROOT)


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except subprocess.CalledProcessError:
        sys.exit("error: the installation failed; the lines above say why.")
