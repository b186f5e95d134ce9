"""The `gazegraph` command. Each command's module imports what is heavy only once it runs."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module

import typer

from gazegraph import GazegraphError, __version__
from gazegraph._utils.collector import collecting_rarely
from gazegraph._utils.console import escape_missing_letters
from psychopy_gazegraph.cli.help_page import Command

COMMANDS = (
    *("demo", "new", "doctor", "streams", "simulate", "run", "listen", "replay", "edit"),
    *("analyze", "export", "prepare", "classify", "detect", "scanpath"),
)
"""Each is a module here, with a function or a Typer group named `command`."""
_BATCH = {"analyze", "classify", "detect", "scanpath"}


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"gazegraph {__version__}")
        raise typer.Exit


def _root(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, help="Show the version and exit."
    ),
) -> None:
    """Turn eye-tracker gaze into a graph of what was looked at."""


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_root)
    for name in names:
        command = import_module(f"{__name__}.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
            for part in command.registered_commands:
                part.cls = Command
        else:
            app.command(name, cls=Command)(command)
    return app


@contextmanager
def _until_exit() -> Iterator[None]:
    """Collect rarely, and spare the garbage collector a last walk over the study."""
    with collecting_rarely():
        try:
            yield
        finally:
            gc.freeze()


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    escape_missing_letters()
    asked = tuple(name for name in arguments[:1] if name in COMMANDS)
    is_batch = bool(set(asked) & _BATCH)
    try:
        with _until_exit() if is_batch else nullcontext():
            # Left to find the arguments itself, Typer on Windows expands quoted patterns too.
            build_app(asked or COMMANDS)(arguments, prog_name="gazegraph")
    except GazegraphError as error:
        sys.exit(f"error: {error.with_flags}")
