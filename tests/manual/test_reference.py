"""docs/api.md lists every argument and table, and nothing that is not there."""

import ast
import re
from importlib import import_module

import pytest

from manual.examples import PAGES, ROOT

PAGE = PAGES["api.md"].read_text(encoding="utf-8")
CODER = "plugin/psychopy_gazegraph/coder"


def functions(file):
    """Return a module's functions and methods. It is not imported, as that may need a screen."""
    tree = ast.parse((ROOT / file).read_text(encoding="utf-8"))
    return [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]


def named_under(heading):
    section = PAGE.partition(f"## {heading}")[2].partition("\n## ")[0]
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]*)`", section))))


@pytest.mark.parametrize(
    ("heading", "file", "name"),
    [
        ("gazegraph.analyze", "core/gazegraph/analysis.py", "analyze"),
        *[
            ("psychopy_gazegraph.GazeSession", f"{CODER}/session.py", name)
            for name in ("__init__", "trial", "check")
        ],
    ],
)
def test_every_argument_is_spelled_out_and_listed(heading, file, name):
    (arguments,) = (own.args for own in functions(file) if own.name == name)
    assert arguments.kwarg is None
    names = {own.arg for own in (*arguments.args, *arguments.kwonlyargs)} - {"self"}
    assert names - named_under(heading) == set()


def test_every_table_is_listed():
    tables = {
        own.name
        for own in functions("core/gazegraph/study/study.py")
        if ast.unparse(own.returns) == "pd.DataFrame" and not own.name.startswith("_")
    }
    assert len(tables) > 20
    assert tables - named_under("gazegraph.Study") == set()


def test_the_other_public_names_exist():
    rows = re.findall(r"^\| (`gazegraph[^|]*)\| ([^|]*)\|", PAGE, re.M)
    assert len(rows) > 8
    for modules, names in rows:
        for name in re.findall(r"`(\w+)`", names):
            own = map(import_module, re.findall(r"`([\w.]+)`", modules))
            assert any(hasattr(module, name) for module in own), name
