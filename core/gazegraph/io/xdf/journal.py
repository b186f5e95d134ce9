"""The pipeline's messages, and the header, as plain JSON data and back."""

from base64 import b64decode, b64encode
from collections.abc import Callable
from functools import cache
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

import numpy as np

from gazegraph.io.xdf.layout import Entry
from gazegraph.io.xdf.names import CLASSES, STORED

T = TypeVar("T")


def plain(value: Any) -> Any:
    """Return a value as dictionaries, lists, numbers and text."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, bytes):
        return b64encode(value).decode()
    if stored := STORED.get(type(value)):
        return {name: plain(getattr(value, own)) for name, own in stored.attributes.items()}
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [item if type(item) in (str, float) else plain(item) for item in value]
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def built(kind: type[T], data: Any) -> T:
    """Undo `plain`, by the annotations of `kind`."""
    return cast(T, _builder(cast(Any, kind))(data))


@cache
def _builder(hint: Any) -> Callable[[Any], Any]:
    origin, arguments = get_origin(hint), get_args(hint)
    if stored := STORED.get(hint):
        own, hints = stored.attributes, get_type_hints(hint)
        build = {name: _builder(hints[attribute]) for name, attribute in own.items()}
        return lambda data: hint(**{own[name]: build[name](item) for name, item in data.items()})
    if origin is UnionType and type(None) in arguments:
        present = _builder(arguments[0])
        return lambda data: None if data is None else present(data)
    if origin is tuple:  # each of ours holds one type
        item = _builder(arguments[0])
        return lambda data: tuple(map(item, data))
    if origin is dict:
        value = _builder(arguments[1])
        return lambda data: {key: value(item) for key, item in data.items()}
    return b64decode if hint is bytes else lambda data: data


def encode(entry: Entry) -> dict[str, Any]:
    """Return a message or another entry as plain data, with its type.

    >>> from gazegraph.inputs import Mark
    >>> encode(Mark(1.5, "key"))
    {'type': 'Mark', 'time_s': 1.5, 'text': 'key'}
    """
    return {"type": STORED[type(entry)].name, **plain(entry)}


def decode(data: dict[str, Any]) -> Entry:
    values = {name: value for name, value in data.items() if name != "type"}
    return cast(Entry, built(CLASSES[data["type"]], values))
