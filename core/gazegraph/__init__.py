"""Gaze in, a graph of what was looked at out."""

from typing import TYPE_CHECKING

import lazy_loader

from gazegraph.errors import GazegraphError
from gazegraph.settings import Settings

if TYPE_CHECKING:
    from gazegraph.analysis import analyze
    from gazegraph.pipeline.pipeline import Pipeline
    from gazegraph.study.study import Study

__version__ = "0.2.0"
__all__ = ["GazegraphError", "Pipeline", "Settings", "Study", "analyze"]

# NumPy, pandas and Numba take a second to load, so they wait until they are needed.
__getattr__, __dir__, _ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "analysis": ["analyze"],
        "pipeline.pipeline": ["Pipeline"],
        "study.study": ["Study"],
    },
)
