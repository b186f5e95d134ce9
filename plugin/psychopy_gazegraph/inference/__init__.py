"""Scene results during an experiment, with the image models in a process of their own."""

from psychopy_gazegraph.inference.live import LiveScene, NoScene

__all__ = ["LiveScene", "NoScene"]
