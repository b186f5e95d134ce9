"""Gaze in, a graph of what was looked at out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gazegraph.errors import GazegraphError
from gazegraph.settings import Settings

if TYPE_CHECKING:
    from gazegraph.analysis import analyze
    from gazegraph.pipeline import Pipeline
    from gazegraph.study import Study

__version__ = "0.1.0"
__all__ = ["GazegraphError", "Pipeline", "Settings", "Study", "analyze"]

_HOMES = {"analyze": "analysis", "Pipeline": "pipeline", "Study": "study"}


def __getattr__(name: str) -> Any:
    # NumPy, pandas and Numba take a second to load, so they wait until they are needed.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"gazegraph.{_HOMES[name]}"), name)
