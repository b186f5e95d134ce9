"""Tests of a condition's levels, on long tables. The observer is always the unit.

Each is seeded, and none depends on the observers' names or on the order of the rows.
"""

from gazegraph.stats.clusters import cluster_test, compare_curves
from gazegraph.stats.design import Design, detect_design
from gazegraph.stats.maps import DifferenceMap, compare_maps
from gazegraph.stats.means import compare_means
from gazegraph.stats.transitions import compare_transitions

__all__ = [
    "Design",
    "DifferenceMap",
    "cluster_test",
    "compare_curves",
    "compare_maps",
    "compare_means",
    "compare_transitions",
    "detect_design",
]
