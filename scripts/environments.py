"""Installs the oldest Python that is supported, which is PsychoPy Standalone's."""

import shutil
import subprocess
import sys

PYTHON_VERSION = "3.10"


def install_python(folder, *more):
    """Install Python from conda-forge, with further packages or options of micromamba."""
    if not shutil.which("micromamba"):
        sys.exit("error: this needs micromamba on the PATH, to install Python.")
    create = ["micromamba", "create", "-qy", "-c", "conda-forge", "-p", folder]
    subprocess.check_call([*create, f"python={PYTHON_VERSION}", *more])
