import sys
from types import SimpleNamespace

import pytest

from psychopy_gazegraph.psychopy_version import too_old


@pytest.mark.parametrize(
    ("version", "refused"),
    [("2023.2.3", True), ("2024.1.5", True), ("2024.2.0rc1", False), ("2026.2.5", False)],
)
def test_a_psychopy_before_2024_2_is_refused_by_its_version(monkeypatch, version, refused):
    monkeypatch.setitem(sys.modules, "psychopy", SimpleNamespace(__version__=version))
    assert (f"PsychoPy {version} is too old" in (too_old() or "")) == refused
