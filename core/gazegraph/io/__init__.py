"""Reading and writing files."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazegraph.io.finding import find_inputs
    from gazegraph.io.reading import read

__all__ = ["find_inputs", "read"]

_HOMES = {"find_inputs": "finding", "read": "reading"}


def __getattr__(name: str) -> Any:
    # The command line imports this package for its options, and has to start at once.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
