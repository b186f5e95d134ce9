"""A benchmark's exit status says whether it met its targets."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ("report('first', 2, at_least=2); report('last', 2, at_most=2)", 0),
        ("report('first', 1, at_least=2); report('last', 2)", 3),
        ("report('first', float('nan'), at_most=2); report('last', 2)", 3),
        ("report('first', 1, at_least=2); report('last', 2); 1 / 0", 1),
    ],
)
def test_a_miss_fails_the_benchmark_after_its_last_figure(script, status):
    command = [sys.executable, "-c", f"from common import report; {script}"]
    folder = Path(__file__).parents[1] / "benchmarks"
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert ended.returncode == status
    assert "last" in ended.stdout
