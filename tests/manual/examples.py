"""The examples in the README and the manual, and how a test runs them."""

import functools
import inspect
import io
import re
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt

from psychopy_gazegraph.cli import build_app

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
CLAIMED = []
"""The page and the fragment of each example that a test runs."""


class Output:
    def __init__(self, pipe):
        self.pipe, self.text = pipe, ""

    def until(self, words):
        while words not in self.text:
            self.text += (line := self.pipe.readline())
            assert line, self.text
        return self


@dataclass
class Example:
    """A block, or one command."""

    language: str
    text: str
    used: bool = field(default=False, compare=False)

    def read(self):
        self.used = True
        return self.text

    def save(self, name):
        Path(name).write_text(self.read(), encoding="utf-8")
        return name

    def words(self, *more):
        return [*shlex.split(self.read(), comments=True)[1:], *map(str, more)]

    def run(self, *more):
        """Run it in this process. Gives what a command prints, or the names that code defines."""
        if self.language == "python":
            exec(self.read(), names := {"__name__": "__main__"})
            return names
        with redirect_stdout(io.StringIO()) as printed:
            assert not build_app()(self.words(*more), standalone_mode=False)
        return printed.getvalue()

    @contextmanager
    def started(self, environment, ready, *more, stop=True):
        """Run a command until it prints `ready`, and end it by Ctrl-C, or else wait for it."""
        command = [sys.executable, "-m", "psychopy_gazegraph.cli", *self.words(*more)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(command, env=environment | {"BROWSER": "true"}, **pipes) as child:
            try:
                yield Output(child.stdout).until(ready)
                if stop:
                    child.send_signal(signal.SIGINT)
                rest = child.stdout.read()
                assert child.wait() == 0, rest
            finally:
                child.terminate()


@functools.cache
def tokens(page):
    """Return a page's blocks, each followed by what it holds within a line."""
    blocks = MarkdownIt().enable("table").parse(PAGES[page].read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def examples(page):
    """Yield the blocks, and each command. Within a sentence, a command's name alone is none."""
    for token in tokens(page):
        if token.type == "fence" and token.info == "sh":
            yield from (Example("sh", line) for line in token.content.splitlines())
        elif token.type in ("fence", "code_block"):
            yield Example(token.info, token.content)
        elif token.type == "code_inline" and re.match(r"gazegraph \S+ \S", token.content):
            yield Example("sh", token.content)


def find(page, fragment):
    """Return the page's example that is this text, or else the only one that holds it."""
    found = {own.text: own for own in examples(page) if fragment in own.text}
    if fragment in found:
        return found[fragment]
    assert len(found) == 1, f"{len(found)} examples in {page} hold {fragment!r}"
    return found.popitem()[1]


def runs(page, **fragments):
    """Give a test these examples as arguments, and fail it if it leaves one unused."""
    CLAIMED.extend((page, fragment) for fragment in fragments.values())

    def decorate(test):
        @functools.wraps(test)
        def with_examples(**fixtures):
            given = {name: find(page, fragment) for name, fragment in fragments.items()}
            test(**fixtures, **given)
            assert [name for name, example in given.items() if not example.used] == []

        others = (p for p in inspect.signature(test).parameters.values() if p.name not in fragments)
        with_examples.__signature__ = inspect.Signature(list(others))
        return with_examples

    return decorate
