import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("path", ["gazegraph.analyze", "psychopy_gazegraph.GazeSession"])
def test_every_argument_is_spelled_out_and_on_the_reference_page(path):
    if "psychopy" in path:  # which needs a screen to be imported
        source = Path(import_module("psychopy_gazegraph.coder").__file__).with_name("session.py")
        signature = re.search(r"def __init__\((.*?)\) -> None", source.read_text("utf-8"), re.S)[1]
        names = re.findall(r"^\s+(\**\w+):", signature, re.M)
    else:
        parameters = inspect.signature(import_module("gazegraph").analyze).parameters.values()
        names = ["**" * (p.kind is p.VAR_KEYWORD) + p.name for p in parameters]
    section = PAGE.partition(f"## {path}")[2].partition("\n## ")[0]
    assert len(names) > 15
    assert [name for name in names if name not in re.findall(r"\w+", section)] == []


def test_the_other_public_names_exist():
    rows = re.findall(r"^\| (`gazegraph[^|]*)\| ([^|]*)\|", PAGE, re.M)
    assert len(rows) > 8
    for modules, names in rows:
        for name in set(re.findall(r"`(\w+)`", names)) - {"Pipeline", "figures"}:
            own = map(import_module, re.findall(r"`([\w.]+)`", modules))
            assert any(hasattr(module, name) for module in own), name
