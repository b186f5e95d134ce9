"""Where on an image the levels differ: maps of dwell, with a permutation threshold.

The threshold comes from each permutation's largest statistic (Nichols and Holmes 2002).
"""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gazegraph._utils.arrays import Bools, Floats
from gazegraph._utils.wording import quoted
from gazegraph.errors import GazegraphError
from gazegraph.stats.design import Design, DesignError, detect_design, levels_of
from gazegraph.stats.long_tables import kept_rows
from gazegraph.stats.permutation import ALPHA, centred, column_means, reached, relabel

SIGMA_DEG = 1.0
PERMUTATIONS = 2000
COLUMNS = [
    *("image", "factor", "design", "level_a", "level_b", "higher"),
    *("x", "y", "x0", "y0", "x1", "y1", "difference", "p", "p_uncorrected"),
]
_CELL_DEG = 0.5
_MOST_CELLS = 96
_FLOOR = 0.05
"""This share of the largest variance is added to all, or a Gaussian's far tail could stand out."""


@dataclass(frozen=True)
class DifferenceMap:
    """Two levels' dwell on one image, as grids that cover it."""

    image: str
    size: tuple[float, float]
    px_per_degree: float
    design: Design
    pair: tuple[str, str]
    difference: Floats
    """The first level minus the second, in percent of the dwell for each square degree."""
    p_uncorrected: Floats
    """For each cell, corrected for all cells of this map."""
    p: Floats
    """Corrected for the other maps too."""

    def regions(self) -> list[dict[str, Any]]:
        """Return each patch that passes this map's threshold, with its box and its peak."""
        from scipy import ndimage  # slow to load, and most studies have no maps

        rows = []
        height, width = self.difference.shape
        cell = np.divide(self.size, (width, height))
        for sign, higher in zip((1, -1), self.pair, strict=True):
            passing = (self.p_uncorrected < ALPHA) & (sign * self.difference > 0)
            patches = ndimage.label(passing)[0]
            for number, (down, across) in enumerate(ndimage.find_objects(patches), 1):
                own: Bools = patches == number
                peak = np.unravel_index((sign * self.difference * own).argmax(), own.shape)
                corners = [(across.start, down.start), (across.stop, down.stop)]
                places = cell * [(peak[1] + 0.5, peak[0] + 0.5), *corners]
                rows.append(
                    {"image": self.image, **self.design.described(self.pair), "higher": higher}
                    | dict(zip(("x", "y", "x0", "y0", "x1", "y1"), places.ravel(), strict=True))
                    | {"difference": self.difference[peak], "p": self.p[own].min()}
                    | {"p_uncorrected": self.p_uncorrected[own].min()}
                )
        return rows


def compare_maps(
    fixations: pd.DataFrame,
    factor: str,
    images: Mapping[str, tuple[float, float, float]],
    *,
    permutations: int = PERMUTATIONS,
    seed: int = 0,
) -> list[DifferenceMap]:
    """Return a map for each pair of levels on each image that has enough observers at both.

    `fixations` has `observer`, `image`, `x`, `y` and `duration_ms`. `images` gives each image's
    width, height and pixels a degree. The design is each image's own, since a factor that is
    within observers lies between them on an image that each saw once.
    """
    columns = ["observer", "image", "x", "y", "duration_ms"]
    fixations = kept_rows(fixations, [*columns, factor])
    if absent := sorted(set(images).difference(fixations["image"])):
        raise GazegraphError(
            f"no fixation lies on {quoted(absent)}. The table has {quoted(fixations['image'])}."
        )
    looks = fixations[columns].assign(level=levels_of(fixations[factor]))
    if not (maps := map_tests(looks, factor, images, permutations, seed)):
        raise GazegraphError(
            f'"{factor}" cannot be compared: no image has two of its levels, each with two '
            "observers or more, either between observers or within them."
        )
    return maps


def map_tests(
    looks: pd.DataFrame,
    factor: str,
    images: Mapping[str, tuple[float, float, float]],
    permutations: int,
    seed: int,
) -> list[DifferenceMap]:
    """Test fixations whose level of the factor is in the column `level`."""
    maps, scores, nulls = [], [], []
    for image, own in looks[looks["image"].isin(list(images))].dropna().groupby("image"):
        *size, px_per_degree = images[str(image)]
        with suppress(DesignError):
            counts = own.groupby("level")["observer"].transform("nunique")
            design = detect_design(own[counts > 1], "level", factor)
            density, shape = _densities(own, size, px_per_degree)
            for pair in design.pairs:
                a, b = design.split(density, pair)
                score, null, p = _test(a, b, design.within, permutations, seed)
                difference = (column_means(a) - column_means(b)).reshape(shape)
                extent, p = (size[0], size[1]), p.reshape(shape)
                maps.append(
                    DifferenceMap(str(image), extent, px_per_degree, design, pair, difference, p, p)
                )
                scores.append(score.reshape(shape))
                nulls.append(null)
    return _across_maps(maps, scores, nulls)


def _densities(
    looks: pd.DataFrame, size: list[float], px_per_degree: float
) -> tuple[pd.DataFrame, tuple[int, int]]:
    """Return each level's and observer's smoothed share of dwell, as a row of cells."""
    cell_px = max(_CELL_DEG * px_per_degree, max(size) / _MOST_CELLS)

    def spread(column: str, side_px: float) -> Floats:
        cells = math.ceil(side_px / cell_px)
        away_px = (np.arange(cells) + 0.5) * side_px / cells - looks[column].to_numpy()[:, None]
        bell = np.exp(-0.5 * (away_px / px_per_degree / SIGMA_DEG) ** 2)
        return np.asarray(bell / (SIGMA_DEG * math.sqrt(2 * math.pi)))

    across, down = spread("x", size[0]), spread("y", size[1])
    dwell_ms = looks["duration_ms"].to_numpy(float)
    groups: dict[Any, Any] = looks.groupby(["level", "observer"], observed=True).indices
    grids = [
        (down[rows].T * (100 * dwell_ms[rows] / (dwell_ms[rows].sum() or 1))) @ across[rows]
        for rows in groups.values()
    ]
    index = pd.MultiIndex.from_tuples(list(groups))
    return pd.DataFrame(np.reshape(grids, (len(grids), -1)), index), grids[0].shape


def _test(
    a: Floats, b: Floats, paired: bool, permutations: int, seed: int
) -> tuple[Floats, Floats, Floats]:
    """Return each cell's statistic, each permutation's largest, and each cell's p."""
    labels = relabel(a, b, paired, permutations, seed)
    values = centred(labels, paired)
    squares = (values**2).sum(axis=0)
    values /= np.sqrt(squares + _FLOOR * squares.max() + 1e-20)
    score = np.abs(labels.observed @ values)
    # Cells that hardly anyone looked at are most of an image, and are never the largest.
    live = squares >= 1e-3 * squares.max()
    sums = labels.drawn.astype(np.float32) @ values[:, live].astype(np.float32)
    null = np.maximum(sums.max(axis=1), -sums.min(axis=1)).astype(float)
    return score * live, null, labels.p(null, score * live)


def _across_maps(
    maps: list[DifferenceMap], scores: list[Floats], nulls: list[Floats]
) -> list[DifferenceMap]:
    """Give each cell the chance that any of the maps has one like it, as Šidák's method does."""
    passing = [one.p_uncorrected < ALPHA for one in maps]
    found = np.concatenate([[], *(s[own] for s, own in zip(scores, passing, strict=True))])
    own_p = np.concatenate([[], *(m.p[own] for m, own in zip(maps, passing, strict=True))])
    owner = np.repeat(np.arange(len(maps)), [own.sum() for own in passing])
    nowhere = np.ones(len(found))
    for at, null in enumerate(nulls):
        nowhere *= 1 - np.where(owner == at, own_p, reached(null, found) / len(null))
    corrected = []
    for at, one in enumerate(maps):
        p = np.ones(one.p.shape)
        p[passing[at]] = 1 - nowhere[owner == at]
        corrected.append(replace(one, p=p))
    return corrected
