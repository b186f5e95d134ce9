"""What holds for every page: its examples are run, and its options and links exist."""

import re
from importlib import import_module
from pathlib import Path

import pytest
from typer.main import get_command

from manual.examples import CLAIMED, PAGES, ROOT, examples, find, tokens
from psychopy_gazegraph.cli import COMMANDS, build_app

NOT_RUN = ("text", "r")
"""Output and diagrams, and R, which the project does not install."""
INSTALLS = re.compile(r"python -m pip |python (scripts/\S+|benchmarks/\S+)")
"""These install packages, or start the project's own tests and benchmarks."""
OF_SCRIPTS = ("benchmarks.md", "architecture.md", "install.md")
"""These pages name the options of other programs too."""
every_page = pytest.mark.parametrize("page", PAGES)


def inline_code(page):
    return [token.content for token in tokens(page) if token.type == "code_inline"]


@every_page
def test_a_test_runs_each_example(page):
    for path in Path(__file__).parent.glob("test_*.py"):
        import_module(f"manual.{path.stem}")
    run = {find(*claim).text for claim in CLAIMED}
    left = []
    for example in examples(page):
        if installs := example.language == "sh" and INSTALLS.match(example.text):
            assert not installs[1] or (ROOT / installs[1]).is_file()
        elif example.language not in NOT_RUN and example.text not in run:
            left.append(example)
    assert left == [], "give each a language, and a test with @runs"


def options_of(command):
    own = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
    return own.union(*map(options_of, getattr(command, "commands", {}).values()))


def test_the_commands_and_options_that_the_text_names_exist():
    known = {*COMMANDS, *options_of(get_command(build_app())), "--help"}
    named = {
        (page, name)
        for page in PAGES.keys() - OF_SCRIPTS
        for code in inline_code(page)
        for name in re.findall(r"(?<=^gazegraph )[a-z]+|(?<!\S)--[a-z-]+", code)
    }
    assert len(named) > 100
    assert {(page, name) for page, name in named if name not in known} == set()


def anchors(page):
    """Return the ids that GitHub gives to a page's headings."""
    parts = tokens(page)
    titles = (parts[at + 1].content for at, own in enumerate(parts) if own.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """Yield the file and the anchor of each link or picture within the project."""
    for token in tokens(page):
        address = token.attrs.get("href") or token.attrs.get("src")
        if address and "://" not in address:
            name, _, anchor = address.partition("#")
            yield (PAGES[page].parent / (name or page)).resolve(), anchor


@every_page
def test_each_link_leads_to_a_file_and_a_heading(page):
    broken = [
        (path.name, anchor)
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path.name))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page_and_every_picture_is_shown():
    assert set(PAGES) - {path.name for path, _ in links("README.md")} == {"README.md"}
    shown = {path.name for page in PAGES for path, _ in links(page)}
    assert {path.name for path in ROOT.glob("docs/images/*")} <= shown
