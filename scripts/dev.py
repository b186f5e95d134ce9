"""Set up this checkout in .venv, then run the demo or the tests.

python scripts/dev.py demo [--semantic] [options of `gazegraph demo`]
python scripts/dev.py test [--semantic] [options of pytest]

Any Python from 3.10 on can run this. uv finds or fetches one that PsychoPy supports.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PROGRAMS = "Scripts" if os.name == "nt" else "bin"
PYTHON = VENV / PROGRAMS / "python"
PSYCHOPYS_PYTHONS = ">=3.10,<3.13"
WINDOW_PACKAGES = (
    "xvfb xauth libgl1 libgl1-mesa-dri libglu1-mesa libfontconfig1 libglib2.0-0 libxkbcommon0 "
    "libegl1 libdbus-1-3 libasound2 libjack-jackd2-0"
)
TEST_PACKAGES = "chromium firefox-esr fonts-noto-cjk poppler-utils iproute2 python3-tk xdotool"
TESTED_TORCH = "torch==2.13.0"


def install_debian_packages(names):
    if not (shutil.which("dpkg-query") and shutil.which("apt-get")):
        return
    listing = ["dpkg-query", "-W", "-f=${db:Status-Status} ${Package} ${Provides}\n"]
    lines = subprocess.check_output(listing, text=True).replace(",", "").splitlines()
    present = {name for line in lines if line.startswith("installed") for name in line.split()}
    if not (missing := [name for name in names if name not in present]):
        return
    install = ["apt-get", "install", "-y", "--no-install-recommends", *missing]
    if os.geteuid() != 0:
        print("Some system packages are missing. To install them:\n  sudo", *install, flush=True)
        return
    subprocess.check_call(["apt-get", "update", "-qq"])
    subprocess.check_call([*install, "-qq"], env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"})


def uv(*arguments):
    own = ROOT / ".venv-uv"
    if not shutil.which("uv", path=own / PROGRAMS):
        venv.create(own, with_pip=True)
        subprocess.check_call([own / PROGRAMS / "python", "-m", "pip", "install", "-q", "uv"])
    subprocess.check_call([own / PROGRAMS / "uv", "-q", *arguments], cwd=ROOT)


def install_project(extras):
    if not VENV.exists():
        uv("venv", "--seed", "--python", PSYCHOPYS_PYTHONS, VENV)
    project = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()[:16]
    stamps = [VENV / f"installed-{extra}-{project}" for extra in extras]
    if not all(stamp.exists() for stamp in stamps):
        print("Installing into .venv. The first time takes a few minutes.", flush=True)
        wanted = ["-e", f".[{','.join(extras)}]", *[TESTED_TORCH] * ("semantic" in extras)]
        uv("pip", "install", "--python", VENV, "--compile-bytecode", *wanted)
        for stamp in stamps:
            stamp.touch()


def main(task="", *arguments):
    if task not in ("demo", "test"):
        sys.exit(__doc__)
    testing, rest = task == "test", [word for word in arguments if word != "--semantic"]
    install_debian_packages(WINDOW_PACKAGES.split() + TEST_PACKAGES.split() * testing)
    install_project(
        ["psychopy", *["test", "lint"] * testing, *["semantic"] * ("--semantic" in arguments)]
    )
    if testing:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the tests start hundreds of Pythons
        options = "-n", "3", "--dist", "worksteal", "-m", "not long"
        return subprocess.call([PYTHON, "-m", "pytest", *options, *rest], cwd=ROOT)
    return subprocess.call([PYTHON, "-m", "psychopy_gazegraph.cli", "demo", *rest])


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except subprocess.CalledProcessError:
        sys.exit("error: the installation failed; the lines above say why.")
