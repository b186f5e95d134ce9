"""Object detectors, focused by gaze (Katti et al. 2010, section 4)."""

from gazegraph.detect.naming import as_regions, looked_at, name_rois
from gazegraph.detect.registry import get_detector
from gazegraph.detect.search import Detector, Finder, Search, detect

__all__ = [
    "Detector",
    "Finder",
    "Search",
    "as_regions",
    "detect",
    "get_detector",
    "looked_at",
    "name_rois",
]
