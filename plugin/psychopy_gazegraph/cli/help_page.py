"""A command's `--help`. Typer's own names Python's types, which tell our users nothing."""

import inspect
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from typer.core import TyperArgument, TyperCommand

_UNITS = {"s": "SECONDS", "ms": "MS", "cm": "CM", "deg": "DEGREES"}
_KINDS = {bool: "", int: "N", float: "NUMBER", str: "TEXT", Path: "PATH"}
_WIDEST_NAME = 26


def _kinds(annotation: Any) -> Iterator[str]:
    """Give the choices of a parameter, or else the word for its type."""
    if get_origin(annotation) is Literal:
        yield from map(str, get_args(annotation))
    elif get_origin(annotation) is Annotated:
        yield from _kinds(get_args(annotation)[0])
    elif parts := get_args(annotation):
        for part in parts:
            yield from _kinds(part) if part is not type(None) else ()
    else:
        yield _KINDS[annotation]


def _name(argument: Any) -> str:
    return str(argument.metavar or argument.name.upper())


def _in_usage(argument: Any) -> str:
    name = _name(argument) + "..." * (argument.nargs != 1)
    return name if argument.required else f"[{name}]"


def _remarks(parameter: Any) -> str:
    """Return the sentences that follow a parameter's own."""
    if isinstance(parameter, TyperArgument):
        return ""
    if parameter.required or parameter.multiple:
        return str(" Required." * parameter.required + " May be repeated." * parameter.multiple)
    default = parameter.show_default and parameter.default
    if isinstance(parameter.show_default, str):
        default = parameter.show_default
    if default is None or default is False or default == "":
        return ""
    shown = "on" if default is True else f"{default:g}" if isinstance(default, float) else default
    return f" Default: {shown}."


class Command(TyperCommand):
    def get_short_help_str(self, limit: int = 0) -> str:
        """Return the whole first sentence for the list of commands, which would cut it short."""
        return (self.help or "").partition("\n")[0].partition(". ")[0].rstrip(".") + "."

    def _typed(self, option: Any) -> str:
        """Return an option as it is typed, with a word for its value."""
        assert self.callback is not None
        annotation = inspect.signature(self.callback).parameters[option.name].annotation
        kind = "|".join(_kinds(annotation))
        if kind == "NUMBER":
            kind = _UNITS.get(option.name.rpartition("_")[2], kind)
        flags = ", ".join([*option.opts, *option.secondary_opts])
        return f"{flags} {option.metavar or kind}".strip()

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [own for own in self.params if isinstance(own, TyperArgument)]
        required = [own for own in self.params if own.required and own not in arguments]
        return [*map(_in_usage, arguments), *map(self._typed, required), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = defaultdict(list, Arguments=[], Options=[])
        for own in self.params:
            text = f"{getattr(own, 'help', None) or ''}{_remarks(own)}"
            if isinstance(own, TyperArgument):
                sections["Arguments"].append((_name(own), text))
            else:
                title = getattr(own, "rich_help_panel", None) or "Options"
                sections[title].append((self._typed(own), text))
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows, col_max=_WIDEST_NAME)
