"""The pipeline's messages, and other dataclasses, as plain JSON data and back."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

import numpy as np

from gazegraph.io.xdf.layout import Entry

T = TypeVar("T")
_KINDS: dict[str, type[Entry]] = {kind.__name__: kind for kind in get_args(Entry)}


def plain(value: Any) -> Any:
    """Return a value as dictionaries, lists, numbers and text."""
    if value is None or isinstance(value, str | int | float):
        return value
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def built(kind: type[T], data: Any) -> T:
    """Undo `plain`, by the annotations of `kind`."""
    return cast(T, _builder(cast(Any, kind))(data))


@cache
def _builder(hint: Any) -> Callable[[Any], Any]:
    origin, arguments = get_origin(hint), get_args(hint)
    if isinstance(hint, type) and is_dataclass(hint):
        builders = {name: _builder(inner) for name, inner in get_type_hints(hint).items()}
        return lambda data: hint(**{name: builders[name](item) for name, item in data.items()})
    if origin is UnionType and type(None) in arguments:
        present = _builder(arguments[0])
        return lambda data: None if data is None else present(data)
    if origin is tuple:  # each of ours holds one type
        item = _builder(arguments[0])
        return lambda data: tuple(map(item, data))
    if origin is dict:
        value = _builder(arguments[1])
        return lambda data: {key: value(item) for key, item in data.items()}
    return lambda data: data


def encode(entry: Entry) -> dict[str, Any]:
    """Return a message or another entry as plain data, with its type.

    >>> from gazegraph.inputs import Mark
    >>> encode(Mark(1.5, "key"))
    {'type': 'Mark', 'time_s': 1.5, 'text': 'key'}
    """
    return {"type": type(entry).__name__, **plain(entry)}


def decode(data: dict[str, Any]) -> Entry:
    values = {name: value for name, value in data.items() if name != "type"}
    return built(_KINDS[data["type"]], values)
