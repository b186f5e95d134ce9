"""Run tests and the demo on Windows' Python under Wine, with the lowest versions of all libraries.

python scripts/windows.py                   the quick tests, then the demo
python scripts/windows.py prepare           only install and compile, which the next run then skips
python scripts/windows.py -m pytest tests   any arguments go to python.exe

It needs Debian and micromamba, and installs the rest into .venv-windows. The user's name has a
space and non-Latin letters, and so has every temporary folder. There is no network but loopback,
so the image model is the one that `dev.py test` has downloaded.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from dev import ROOT, WINDOW_PACKAGES, install_debian_packages, uv
from environments import PYTHON_VERSION, install_python

HOME = ROOT / ".venv-windows"
PYTHON = HOME / "python" / "python.exe"
WINE = Path("/usr/lib/wine")
TOOLS = "hypothesis mne pytest pytest-timeout pytest-xdist pyxdf scikit-learn"
PYTEST = "-m", "pytest", "-q", "-pno:cacheprovider", "--disable-warnings"
QUICK_TESTS = *PYTEST, "-m", "(system or not slow) and not semantic"
COMPILE = """
import psychopy.visual, psychopy_gazegraph.doctor.kernels as kernels
list(kernels.compile_kernels())
"""
ENVIRONMENT = {
    "USER": "Zoë Ωμέγα 李",
    "LC_ALL": "C.UTF-8",
    "WINEPREFIX": str(HOME / "wine"),
    "WINEDEBUG": "-all",
    # Wine then fetches nothing, and NumPy gets the real C runtime.
    "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe=;ucrtbase=n,b",
    "WINEPATH": f"Z:{PYTHON.parent};Z:{PYTHON.parent}/Library/bin",
    "HF_HOME": f"Z:{os.environ.get('HF_HOME', Path.home() / '.cache' / 'huggingface')}",
    "GAZEGRAPH_DATA": "none",  # the tests on the public data sets are not quick
    # Threads that wait for each other are very slow under Wine.
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"),
    "PYTHONDONTWRITEBYTECODE": "",
    "PYTHONPATH": "",
}
OFFLINE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
SCREEN = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1280x800x24"]
# Two gaps of Wine 8: PsychoPy imports the serial ports, and Rust's libraries need ProcessPrng.
SERIAL_PORTS = """\
import sys, types

no_ports = types.SimpleNamespace(comports=lambda include_links=False: [])
sys.modules["serial.tools.list_ports_windows"] = no_ports
"""
RANDOM_BYTES = "LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"


def install():
    install_debian_packages(["wine", "wine64", "binutils", "iproute2", *WINDOW_PACKAGES.split()])
    if not PYTHON.exists():
        install_python(PYTHON.parent, "--platform", "win-64")
        shutil.rmtree(PYTHON.parent / "lib")  # it holds only pip, and would hide "Lib"
    site = PYTHON.parent / "Lib" / "site-packages"
    platform = ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON_VERSION]
    # These have no wheel. PsychoPy needs them for ioHub's keyboard and for online experiments.
    without = "--no-emit-package=pywinhook", "--no-emit-package=dukpy"
    (lowest := HOME / "lowest.txt").unlink(missing_ok=True)
    wanted = "pyproject.toml", "--extra=psychopy", "--resolution=lowest-direct"
    uv("pip", "compile", *wanted, *platform, *without, "-o", lowest)
    into_site = "pip", "install", "--python", sys.executable, *platform, "--target", site
    uv(*into_site, "--no-deps", "-r", lowest, "-e", ROOT)
    uv(*into_site, "-c", lowest, *TOOLS.split())
    # The movie player looks for its DLLs where pip would have put them.
    shutil.copytree(site / "share", PYTHON.parent / "share", dirs_exist_ok=True)
    (site / "sitecustomize.py").write_text(SERIAL_PORTS)
    (exports := HOME / "bcryptprimitives.def").write_text(RANDOM_BYTES)
    library = PYTHON.with_name("bcryptprimitives.dll")
    subprocess.check_call(["ld", "-m", "i386pep", "--shared", "-e", "0", "-o", library, exports])
    if wine("winecfg", "-v", "win10"):
        sys.exit("error: Wine did not start; the lines above say why.")


def wine(*command, folder=ROOT):
    """Run a Windows program, end whatever it leaves behind, and return its exit status."""
    # Python does not start under Wine with its output in a file, so that goes through a pipe.
    script = (
        f'set -o pipefail; {WINE}/wine64 "$@" </dev/null 2>&1 | cat; status=$?; '
        f"{WINE}/wineserver -k; {WINE}/wineserver -w; exit $status"
    )
    whole = [*OFFLINE, *SCREEN, "bash", "-c", script, "-", *command]
    return subprocess.call(whole, env=os.environ | ENVIRONMENT, cwd=folder)


def demo():
    with tempfile.TemporaryDirectory(prefix="研究 δοκιμή ") as folder:
        command = "-m", "psychopy_gazegraph.cli", "demo", "--no-browser", "--out", "結果 1"
        status = wine(PYTHON, *command, folder=folder)
        results = Path(folder, "結果 1")
        if status or not (results / "report.html").exists():
            return "error: the demo did not reach its report."
        if len((results / "fixations.csv").read_bytes().splitlines()) < 2:
            return "error: the demo recorded no fixations."
    return 0


def main(*arguments):
    install()
    if arguments == ("prepare",):
        return wine(PYTHON, "-c", COMPILE) or wine(PYTHON, *QUICK_TESTS, "--collect-only", "-qq")
    if arguments:
        return wine(PYTHON, *arguments)
    failed = wine(PYTHON, *QUICK_TESTS, "-n2", "--dist=worksteal")
    return demo() or failed


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except subprocess.CalledProcessError:
        sys.exit("error: the installation failed; the lines above say why.")
