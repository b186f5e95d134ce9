"""Differences between the levels' means, with intervals and effect sizes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import comb, stdtr, stdtrit

from gazegraph._utils.arrays import Floats
from gazegraph.stats.design import Design
from gazegraph.stats.long_tables import means_and_design
from gazegraph.stats.permutation import ALPHA, column_means

UNEQUAL = 1.5
"""Where one group is over this many times the other, Student's test counts if its p is the larger.

A small group often misses the long tail of looking times, and Welch's test then trusts its small
variance too much.
"""


def compare_means(
    table: pd.DataFrame,
    factor: str | Design,
    measure: str,
    *,
    by: Sequence[str] = ("roi",),
    weight: str | None = None,
) -> pd.DataFrame:
    """Test each pair of levels for each value of `by`, by a paired t test or by Welch's.

    `table` has a column `observer`, and any number of rows for each. `p` is corrected for the
    number of rows by Holm's method (1979). `weight` names a column to pool the rows by.
    """
    return mean_tests(*means_and_design(table, factor, measure, by, weight), measure)


def mean_tests(means: pd.DataFrame, design: Design, measure: str) -> pd.DataFrame:
    """Test values that are laid out as `observer_means` gives them."""
    by = [name for name in means.columns.names if name is not None]
    names = means.columns.to_frame(index=False)[by].assign(measure=measure)
    parts = [
        names.assign(**design.described(pair), **t_test(*design.split(means, pair), design.within))
        for pair in design.pairs
    ]
    rows = pd.concat(parts).sort_index(kind="stable", ignore_index=True)
    return rows.assign(p=holm(rows["p_uncorrected"].to_numpy()))


def moments(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each column's count, mean and variance, leaving out NaN."""
    count, mean = (~np.isnan(values)).sum(axis=0).astype(float), column_means(values)
    deviations = values - mean
    deviations[np.abs(deviations) <= 1e-12 * np.abs(mean)] = 0  # equal but for rounding
    return count, mean, np.nansum(deviations**2, axis=0) / np.where(count > 1, count - 1, np.nan)


def margin(error: Floats, df: Floats) -> Floats:
    """Return half the width of the 95% interval."""
    return np.where(error == 0, 0.0, error * stdtrit(df, 1 - ALPHA / 2))


@np.errstate(divide="ignore", invalid="ignore")
def t_test(a: Floats, b: Floats, paired: bool) -> dict[str, Any]:
    """Test each column of `a` against that of `b`. The difference is a minus b."""
    (n_a, mean_a, variance_a), (n_b, mean_b, variance_b) = moments(a), moments(b)
    difference = (mean_a - mean_b).round(12)
    if paired:
        variance = moments((a - b).round(12))[2]
        error, df, spread = np.sqrt(variance / n_a), n_a - 1, np.sqrt(variance)
        orders = 2.0 ** np.minimum(n_a, 1000)
    else:
        part_a, part_b, pooled_df = variance_a / n_a, variance_b / n_b, n_a + n_b - 2
        error = np.sqrt(part_a + part_b)
        df = error**4 / (part_a**2 / (n_a - 1) + part_b**2 / (n_b - 1))
        spread = np.sqrt(((n_a - 1) * variance_a + (n_b - 1) * variance_b) / pooled_df)
        pooled = spread * np.sqrt(1 / n_a + 1 / n_b)
        milder = stdtr(pooled_df, -abs(difference) / pooled) > stdtr(df, -abs(difference) / error)
        student = milder & (np.maximum(n_a, n_b) > UNEQUAL * np.minimum(n_a, n_b))
        error, df = np.where(student, pooled, error), np.where(student, pooled_df, df)
        spread /= 1 - 3 / (4 * pooled_df - 1)
        orders = comb(n_a + n_b, n_a)
    varies = error > 0
    t = np.where(varies, difference / error, np.nan)
    # Where all observers agree there is no t, and the exact permutation test stands in.
    unanimous = np.where(difference == 0, 1.0, np.minimum(2 / orders, 1))
    return {
        "n_a": n_a.astype(int),
        "n_b": n_b.astype(int),
        "mean_a": mean_a,
        "mean_b": mean_b,
        "difference": difference,
        "ci_low": difference - margin(error, df),
        "ci_high": difference + margin(error, df),
        "effect_size": np.where(varies, difference / spread, np.nan),
        "t": t,
        "df": np.where(varies, df, np.nan),
        "p_uncorrected": np.where(error == 0, unanimous, 2 * stdtr(df, -np.abs(t))),
    }


def holm(p: Floats) -> Floats:
    """Correct for the number of tests (Holm 1979). NaN is no test.

    >>> holm(np.array([0.04, 0.01, np.nan, 0.03])).tolist()
    [0.06, 0.03, nan, 0.06]
    """
    tests = int((~np.isnan(p)).sum())
    order = np.argsort(p)[:tests]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(tests, 0, -1)), 1)
    return corrected
