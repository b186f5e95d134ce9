"""Scene results during an experiment, with the image models in a process of their own."""

from psychopy_gazegraph.scene.live import LiveScene

__all__ = ["LiveScene"]
