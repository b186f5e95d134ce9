"""The installers for the scripts that test in other environments than .venv."""

import shutil
import subprocess
import sys
import venv

from dev import ROOT

PYTHON_VERSION = "3.10"
"""The oldest that gazegraph supports, and PsychoPy Standalone's."""


def install_python(folder, *more):
    """Install Python from conda-forge, with further packages or options of micromamba."""
    if not shutil.which("micromamba"):
        sys.exit("error: this needs micromamba on the PATH, to install Python.")
    create = ["micromamba", "create", "-qy", "-c", "conda-forge", "-p", folder]
    subprocess.check_call([*create, f"python={PYTHON_VERSION}", *more])


def uv_pip(*arguments):
    if not (uv := ROOT / ".venv-uv" / "bin" / "uv").exists():
        venv.create(uv.parents[1], with_pip=True)
        subprocess.check_call([uv.with_name("pip"), "install", "-q", "uv"])
    subprocess.check_call([uv, "pip", *arguments, "-q"], cwd=ROOT)
