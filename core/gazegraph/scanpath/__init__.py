"""Scanpath prediction by least-squares policy iteration (Jiang et al. 2016)."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from gazegraph.scanpath.model import Model
    from gazegraph.scanpath.predictor import PredictedFixation, Predictor, predict

__all__ = ["Model", "PredictedFixation", "Predictor", "predict"]

# The command line imports this package for its names, and has to start at once.
__getattr__, __dir__, _ = lazy_loader.attach(
    __name__,
    submod_attrs={"model": ["Model"], "predictor": ["PredictedFixation", "Predictor", "predict"]},
)
