"""All that was found about one factor in one period."""

from dataclasses import dataclass, field

import pandas as pd

from gazegraph.stats.design import Design
from gazegraph.stats.maps import DifferenceMap


@dataclass
class Comparison:
    design: Design
    period: str
    """Empty for the whole trial."""
    observers: dict[str, int]
    """How many were tested at each level."""
    tests: pd.DataFrame
    """Its rows of `comparisons.csv`."""
    clusters: pd.DataFrame
    """Its rows of `clusters.csv`."""
    means: dict[str, pd.DataFrame] = field(default_factory=dict)
    """For each measure, a row for each level and observer, and a column for each ROI."""
    curves: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The same rows, with a column for each ROI and bin."""
    maps: list[DifferenceMap] = field(default_factory=list)
