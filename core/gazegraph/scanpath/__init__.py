"""Scanpath prediction by least-squares policy iteration (Jiang et al. 2016)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazegraph.scanpath.model import Model
    from gazegraph.scanpath.predictor import PredictedFixation, Predictor, predict

__all__ = ["Model", "PredictedFixation", "Predictor", "predict"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{'model' if name == 'Model' else 'predictor'}"), name)
