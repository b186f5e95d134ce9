"""Installs gazegraph into the PsychoPy that runs this file. Open it in Coder, and press Run.

With a folder "wheels" beside "scripts", it installs from there and needs no network.
"""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import psychopy  # which points pip's --user at the package manager's folder

PROJECT = Path(__file__).absolute().parents[1]


def main():
    if find_spec("pip") is None:  # Studio's Python comes without
        subprocess.run([sys.executable, "-m", "ensurepip"], check=True)
    options = ["--prefer-binary", "--no-input", "--disable-pip-version-check"]
    options += ["--user"] if sys.prefix == sys.base_prefix else []
    if (wheels := PROJECT / "wheels").is_dir():
        options += ["--no-index", "--find-links", wheels, "--upgrade", "psychopy-gazegraph"]
    else:
        options += [PROJECT]
    if subprocess.run([sys.executable, "-m", "pip", "install", *options]).returncode:
        sys.exit("gazegraph was not installed. The lines above say why.")
    print(f"gazegraph is installed. Restart PsychoPy {psychopy.__version__} to see it in Builder.")


if __name__ == "__main__":
    main()
