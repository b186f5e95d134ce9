"""Run experiments from Builder on the oldest PsychoPy, on Linux. It needs micromamba.

python scripts/oldest.py [options of pytest]
"""

import re
import subprocess
import sys

from dev import ROOT, WINDOW_PACKAGES, install_debian_packages, uv
from environments import install_python

PYTHON = ROOT / ".venv-oldest" / "bin" / "python"
TESTS = "tests/plugin/test_builder.py", "-k", "escape_agree_with_analyze or pilot_mode"


def main(*options):
    install_debian_packages([*WINDOW_PACKAGES.split(), "xdotool"])
    if not PYTHON.exists():
        install_python(PYTHON.parents[1], "wxpython")  # which has no wheel for Linux
    version = re.search(r'"psychopy>=([\d.]+)"', (ROOT / "pyproject.toml").read_text())[1]
    tools = "pytest", "pytest-timeout"
    uv("pip", "install", "--python", PYTHON, "-e", ".", f"psychopy=={version}", *tools)
    command = [PYTHON, "-m", "pytest", "-q", "-pno:cacheprovider", *TESTS, *options]
    return subprocess.call(command, cwd=ROOT)


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except subprocess.CalledProcessError:
        sys.exit("error: the installation failed; the lines above say why.")
