import subprocess
import sys
from pathlib import Path

import pytest

HEAVY = {"numpy", "pandas", "numba", "pylsl", "psychopy", "cv2", "matplotlib", "torch"}


def test_imports_point_down():
    pytest.importorskip("importlinter")
    lint = "import sys, importlinter.cli as c; sys.exit(c.lint_imports(no_cache=True))"
    done = subprocess.run(
        [sys.executable, "-c", lint], cwd=Path(__file__).parents[1], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_packages_and_the_help_load_nothing_heavy():
    script = (
        "import sys, gazegraph, psychopy_gazegraph.cli as cli; cli.build_app(); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "psychopy_gazegraph.cli.analyze" in loaded
    assert not HEAVY.intersection(loaded)
