"""Whether the levels' transitions differ, in one test of the whole matrix."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gazegraph._utils.arrays import Floats
from gazegraph.stats.design import Design
from gazegraph.stats.long_tables import means_and_design
from gazegraph.stats.means import holm
from gazegraph.stats.permutation import PERMUTATIONS, centred, relabel


def compare_transitions(
    table: pd.DataFrame,
    factor: str | Design,
    *,
    by: Sequence[str] = ("source", "target"),
    permutations: int = PERMUTATIONS,
    seed: int = 0,
) -> pd.DataFrame:
    """Test the distance between two levels' mean matrices, by relabelling the observers.

    `table` has a `count` for each trial and each move that was possible in it, zeros included.
    """
    return matrix_test(*means_and_design(table, factor, "count", by), permutations, seed)


def matrix_test(means: pd.DataFrame, design: Design, permutations: int, seed: int) -> pd.DataFrame:
    """Test mean counts that are laid out as `observer_means` gives them."""
    rows = []
    for pair in design.pairs:
        a, b = design.split(means, pair)
        n_a, n_b = (int((~np.isnan(side)).any(axis=1).sum()) for side in (a, b))
        p = matrix_p(a, b, design.within, permutations, seed) if min(n_a, n_b) > 1 else np.nan
        rows.append(design.described(pair) | {"n_a": n_a, "n_b": n_b, "p_uncorrected": p})
    tests = pd.DataFrame(rows).assign(measure="transition_matrix")
    return tests.assign(p=holm(tests["p_uncorrected"].to_numpy()))


def matrix_p(a: Floats, b: Floats, paired: bool, permutations: int, seed: int) -> float:
    # Roots make counts vary alike, so that the commonest move does not drown the others.
    labels = relabel(np.sqrt(a), np.sqrt(b), paired, permutations, seed)
    values, every = centred(labels, paired), np.vstack([labels.observed, labels.drawn])
    distance = ((every @ (values @ values.T)) * every).sum(axis=1).round(9)
    return float(labels.p(distance[1:], distance[:1])[0])
