"""`--settings`: options from a TOML file, or from the settings.json of earlier results."""

import difflib
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any, get_args

import tomli

from gazegraph.errors import GazegraphError
from gazegraph.io import source

RUN = "run"
"""The part of settings.json that holds the options."""
_PATHS = "inputs", "images", "rois", "conditions", "out"
_PERHAPS_PATHS = "exclude", "profile"
_PAIRS = "screen_px", "screen_cm", "cross_px"


def absolute(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Return the options with each path counted from a folder."""

    def placed(name: str, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [placed(name, each) for each in value]
        path = (folder / Path(value).expanduser()).absolute()
        is_word = name in _PERHAPS_PATHS and (value == "poor" or not path.is_file())
        return str(value) if is_word else str(path)

    paths = (name for name in (*_PATHS, *_PERHAPS_PATHS) if options.get(name) is not None)
    return options | {name: placed(name, options[name]) for name in paths}


def read_settings(path: Path, hints: dict[str, Any]) -> dict[str, Any]:
    """Return a file's options as Python's arguments. `hints` has the type of each that exists."""
    text = source.decode(b"".join(source.blocks(path))).lstrip("\ufeff")
    try:
        table = json.loads(text) if text.lstrip().startswith("{") else tomli.loads(text)
    except ValueError as error:
        raise GazegraphError(
            f'"{path}" cannot be read ({error}). Write one option a line, as in bin_ms = 50 or '
            "images = 'C:\\stimuli', with text in straight single quotes."
        ) from error
    if "gazegraph" in table and RUN not in table:
        raise GazegraphError(
            f'"{path}" does not hold the options of its run. Give them again, once; the new '
            "results will hold them."
        )
    options = {}
    for written, value in table.get(RUN, table).items():
        name = _known(path, written, hints)
        if name in options:
            raise GazegraphError(f'"{path}" has "{written}" twice. Keep one.')
        try:
            options[name] = None if value is None else _converted(name, value, hints[name])
        except (ValueError, TypeError):
            raise GazegraphError(
                f'"{path}" has {json.dumps(value, default=str)} for "{written}", which does not '
                f"fit it. Give {_wanted(name, hints[name])}."
            ) from None
    return absolute({name: v for name, v in options.items() if v is not None}, path.parent)


def _known(path: Path, written: str, names: Collection[str]) -> str:
    name = written.strip().lstrip("-").replace("-", "_").casefold()
    if name not in names:
        near = "".join(f' Is it "{n}"?' for n in difflib.get_close_matches(name, names, 1))
        raise GazegraphError(f'"{path}" has "{written}", which is no option of analyze.{near}')
    return name


def _wanted(name: str, hint: Any) -> str:
    kinds = {bool: "true or false", float: "a number", int: "a whole number"}
    usual = next((words for kind, words in kinds.items() if kind in (hint, *get_args(hint))), None)
    return "two numbers, as in [80, 60]" if name in _PAIRS else usual or "text in quotes"


def _converted(name: str, value: Any, hint: Any) -> Any:
    kinds = hint, *get_args(hint)
    if name in _PAIRS:
        parts = value.lower().replace("x", ",").split(",") if isinstance(value, str) else value
        first, second = map(float, parts)
        return (round(first), round(second)) if name == "screen_px" else (first, second)
    if name == "columns":
        pairs = (p.split("=", 1) for p in value.split(",")) if isinstance(value, str) else None
        return {str(a).strip(): str(b).strip() for a, b in pairs or dict(value).items()}
    if (bool in kinds) != isinstance(value, bool):
        raise TypeError
    if bool in kinds:
        return value
    if float in kinds or int in kinds:
        number = float(value)
        if float not in kinds and not number.is_integer():
            raise ValueError
        return number if float in kinds else int(value)
    if name in ("inputs", "period", "exclude", "compare"):
        return [_text(each) for each in (value if isinstance(value, list) else [value])]
    return _text(value)


def _text(value: Any) -> str:
    if not isinstance(value, str | int):
        raise TypeError
    return str(value)
