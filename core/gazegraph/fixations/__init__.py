"""Finds fixations and gaps in gaze samples, as they arrive."""

from gazegraph.fixations.detector import Detected, FixationDetector, Totals, warm

__all__ = ["Detected", "FixationDetector", "Totals", "warm"]
