"""What gaze says about a scene: action or non-action, and other classes (Katti et al. 2010)."""

from gazegraph.classify.description import Description, describe

__all__ = ["Description", "describe"]
