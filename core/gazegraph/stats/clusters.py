"""Where two curves diverge: the cluster permutation test of Maris and Oostenveld (2007)."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from gazegraph._utils.arrays import Floats
from gazegraph.errors import GazegraphError
from gazegraph.stats.design import Design
from gazegraph.stats.long_tables import means_and_design
from gazegraph.stats.permutation import ALPHA, PERMUTATIONS, centred, relabel

COLUMNS = [
    *("roi", "factor", "start_ms", "end_ms", "mass", "p", "p_uncorrected"),
    *("design", "level_a", "level_b"),
]
_BLOCK = 2**16
"""How many t values are made at once: few enough to stay in the processor's cache."""
FEWEST = 8
"""A bin is tested if this many observers, or half of all, have data. Among fewer, chance makes such
large t values that they would drown every true cluster."""
_LARGEST_T = 1e4
"""Stands in for the infinite t of a bin in which all observers show the very same difference."""


class Cluster(NamedTuple):
    curve: int
    start: int
    stop: int
    """The bin after its last."""
    mass: float
    """The sum of its t values, which is positive where the first level is higher."""
    p: float
    """Against the largest cluster of any curve in each permutation."""
    p_uncorrected: float
    """Against the largest of its own curve."""


def cluster_test(
    a: Floats, b: Floats, *, paired: bool, permutations: int = PERMUTATIONS, seed: int = 0
) -> list[Cluster]:
    """Find the runs of bins in which Student's t passes its two-sided 5% threshold.

    `a` and `b` are observers by bins, or observers by curves by bins. NaN is no data: a bin's t
    and its threshold come from the observers who have some.
    """
    if a.shape[1:] != b.shape[1:] or (paired and len(a) != len(b)):
        raise GazegraphError(
            f"a has the shape {a.shape} and b {b.shape}. Give both the same bins and, if they are "
            "paired, the same observers."
        )
    bins = a.shape[-1]
    curves = int(np.prod(a.shape[1:-1]))
    flat_a, flat_b = (side.reshape(len(side), curves * bins) for side in (a, b))
    labels = relabel(flat_a, flat_b, paired, permutations, seed)
    values, present = centred(labels, paired).T, ~np.isnan(labels.values).T
    values[present.sum(axis=1) < min(FEWEST, len(labels.values) / 2)] = 0
    every = np.ascontiguousarray(np.vstack([labels.observed, labels.drawn]).T)
    found, nulls = [], []
    for curve in range(curves):
        rows = slice(curve * bins, (curve + 1) * bins)
        t, null = _masses(values[rows], present[rows].astype(float), every, paired)
        nulls.append(null)
        edges = np.flatnonzero(np.diff(np.sign(t), prepend=0, append=0)).tolist()
        runs = pairwise(edges)
        found += [(curve, i, j, float(t[i:j].sum())) for i, j in runs if t[i]]
    sizes = np.abs([mass for *_, mass in found])
    overall, own = labels.p(np.max(nulls, axis=0), sizes), [labels.p(n, sizes) for n in nulls]
    return [
        Cluster(*run, float(overall[at]), float(own[run[0]][at])) for at, run in enumerate(found)
    ]


def _masses(values: Floats, present: Floats, labels: Floats, paired: bool) -> tuple[Floats, Floats]:
    """Return the first labels' t where it passes, and each other's largest cluster."""
    observed = np.zeros(len(values))
    run, largest = np.zeros((2, labels.shape[1]))
    step = max(_BLOCK // labels.shape[1], 1)
    for start in range(0, len(values), step):
        rows = slice(start, start + step)
        t = _passing_t(values[rows], present[rows], labels, paired)
        observed[rows] = t[:, 0]
        for own in t:
            run *= run * own > 0
            run += own
            np.maximum(largest, np.abs(run), out=largest)
    return observed, largest[1:]


@np.errstate(divide="ignore", invalid="ignore")
def _passing_t(values: Floats, present: Floats, labels: Floats, paired: bool) -> Floats:
    """Return t for each bin and each column of labels, or 0 where it is under the threshold.

    It comes from the correlation r of labels and values, which takes one product of matrices.
    """
    count = present.sum(axis=1, keepdims=True)
    df = count - (1 if paired else 2)
    squares = (values**2).sum(axis=1, keepdims=True)
    scale = count
    if not paired:
        group = present @ labels
        scale = group * (count - group) / count
    r = values @ labels
    r /= np.sqrt(np.where(squares > 1e-20, squares, np.nan) * np.where(scale > 0, scale, np.nan))
    threshold = stdtrit(np.where(df > 0, df, np.nan), 1 - ALPHA / 2)
    passing = np.flatnonzero(np.abs(r) > threshold / np.sqrt(df + threshold**2))
    own_r, own_df = r.ravel()[passing], df[passing // r.shape[1], 0]
    t = np.zeros(r.shape)
    t.ravel()[passing] = np.clip(
        own_r * np.sqrt(own_df / np.maximum(1 - own_r**2, 0)), -_LARGEST_T, _LARGEST_T
    )
    return t


def compare_curves(
    table: pd.DataFrame,
    factor: str | Design,
    *,
    bin_ms: float,
    measure: str = "share",
    weight: str | None = "tracked_ms",
    permutations: int = PERMUTATIONS,
    seed: int = 0,
) -> pd.DataFrame:
    """Return the clusters of a time course with the columns `observer`, `roi` and `time_ms`.

    An observer's trials are pooled by `weight` within each bin. `p` is corrected for the number
    of ROIs and of pairs of levels.
    """
    means, design = means_and_design(table, factor, measure, ["roi", "time_ms"], weight)
    steps_ms = np.diff(np.unique(table["time_ms"].dropna()))
    if len(steps_ms) and not np.isclose(steps_ms.min(), bin_ms, rtol=1e-3):
        raise GazegraphError(
            f"bin_ms is {bin_ms:g}, but the table's time_ms has steps of {steps_ms.min():g}. Give "
            "the width of its bins."
        )
    return curve_clusters(means, design, bin_ms, permutations, seed)


def curve_clusters(
    means: pd.DataFrame, design: Design, bin_ms: float, permutations: int, seed: int
) -> pd.DataFrame:
    """Test curves that are laid out as `observer_means` gives them, by ROI and time."""
    if means.empty:
        return pd.DataFrame(columns=COLUMNS)
    curve, rois = pd.factorize(means.columns.get_level_values(0))
    time_ms = means.columns.get_level_values(1).to_numpy(float)
    first_ms = time_ms.min()
    place = np.rint((time_ms - first_ms) / bin_ms).astype(int)

    def on_grid(side: Floats) -> Floats:
        grid = np.full((len(side), len(rois), place.max() + 1), np.nan)
        grid[:, curve, place] = side
        return grid

    rows = []
    for pair in design.pairs:
        a, b = map(on_grid, design.split(means, pair))
        rows += [
            design.described(pair)
            | cluster._asdict()
            | {
                "roi": rois[cluster.curve],
                "start_ms": first_ms + cluster.start * bin_ms,
                "end_ms": first_ms + cluster.stop * bin_ms,
                "p": min(cluster.p * len(design.pairs), 1.0),
            }
            for cluster in cluster_test(
                a, b, paired=design.within, permutations=permutations, seed=seed
            )
        ]
    return pd.DataFrame(rows, columns=COLUMNS)
