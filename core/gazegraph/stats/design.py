"""Whether a factor varies within or between observers, and each observer's mean at each level."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from gazegraph._utils.arrays import Floats
from gazegraph._utils.wording import counted, quoted, trials_listed
from gazegraph.errors import GazegraphError

MOST_LEVELS = 8
LONG_TABLES = "For a mixed model, as in lme4, use the long tables visits.csv and timecourse.csv."
_EMPTY = "", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "."


class DesignError(GazegraphError):
    """The data are sound, but the tests do not fit their design."""


@dataclass(frozen=True)
class Design:
    factor: str
    levels: tuple[str, ...]
    within: bool
    incomplete: tuple[str, ...] = ()
    """The observers of a within design who lack a level."""

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return list(combinations(self.levels, 2))

    def described(self, pair: tuple[str, str]) -> dict[str, str]:
        """Return the columns that say what a row of results compares."""
        kind = "within" if self.within else "between"
        return {"factor": self.factor, "design": kind, "level_a": pair[0], "level_b": pair[1]}

    def split(self, means: pd.DataFrame, pair: tuple[str, str]) -> tuple[Floats, Floats]:
        """Return two levels' rows of `observer_means`. Within observers, they match row by row."""
        levels = means.index.get_level_values(0)
        a, b = (means[levels == level].droplevel(0) for level in pair)
        if not self.within:
            return a.to_numpy(float), b.to_numpy(float)
        first, second = (side.to_numpy(float) for side in a.align(b, join="inner", axis=0))
        both = ~np.isnan(first + second)
        return np.where(both, first, np.nan), np.where(both, second, np.nan)


def levels_of(column: "pd.Series[str]") -> "pd.Series[str]":
    """Return a factor's column as text, with NaN where it is empty.

    >>> levels_of(pd.Series(["1", "1.0", "#N/A", "none"])).tolist()
    ['1', '1', None, 'none']
    """
    codes, distinct = pd.factorize(column)
    names = [f"{v:.15g}" if isinstance(v, float) else str(v).strip() for v in distinct]
    names = [re.sub(r"^(-?\d+)\.0+$", r"\1", name) for name in names]
    texts = np.array([None if name in _EMPTY else name for name in names] + [None])
    return pd.Series(texts[codes], column.index, dtype=object, name=column.name)


def detect_design(table: pd.DataFrame, factor: str, name: str | None = None) -> Design:
    """Return the design that a long table shows, or refuse one that the tests don't fit.

    `name` is what the factor is to be called, if not as its column is.

    >>> table = pd.DataFrame({"observer": list("aabb"), "mood": ["sad", "glad"] * 2})
    >>> detect_design(table, "mood")
    Design(factor='mood', levels=('glad', 'sad'), within=True, incomplete=())
    """
    rows = pd.DataFrame({"observer": table["observer"], "level": levels_of(table[factor])})
    seen = rows.dropna().drop_duplicates()
    levels = _in_order(list(seen["level"].unique()))

    factor = name or factor

    def refuse(reason: str) -> GazegraphError:
        return DesignError(f'"{factor}" cannot be compared: {reason}')

    def concerned(chosen: "pd.Series[bool]") -> str:
        if "trial" not in table:
            return quoted(table["observer"][chosen])
        return trials_listed(zip(table["observer"][chosen], table["trial"][chosen], strict=True))

    if len(levels) < 2:
        has = f'only the level "{levels[0]}"' if levels else "no values"
        raise refuse(f"it has {has}. Choose a column with two levels or more.")
    if len(levels) > MOST_LEVELS:
        raise refuse(
            f"it has {len(levels)} levels ({quoted(levels, 4)}), and the tests take up to "
            f"{MOST_LEVELS}. {LONG_TABLES}"
        )
    for level, observers in seen.groupby("level").size().items():
        if observers < 2:
            raise refuse(
                f'the level "{level}" has one observer ({concerned(rows["level"] == level)}), and '
                "a test needs two or more. Check its spelling, or exclude those trials."
            )
    counts = seen.groupby("observer", observed=True).size()
    crossed = counts.index[counts > 1]
    if 0 < 2 * len(crossed) < len(counts):
        raise refuse(
            f"it varies within {counted(len(crossed), 'observer')} "
            f"({concerned(rows['observer'].isin(crossed))}), but not within the other "
            f"{len(counts) - len(crossed)}. The tests take a factor that is within observers or "
            f"between them. {LONG_TABLES}"
        )
    if crossed.empty:
        return Design(factor, levels, within=False)
    has_level = pd.crosstab(seen["observer"], seen["level"]) > 0
    for a, b in combinations(levels, 2):
        if (has_level[a] & has_level[b]).sum() < 2:
            raise refuse(f'fewer than two observers have both "{a}" and "{b}". {LONG_TABLES}')
    return Design(factor, levels, True, tuple(map(str, counts.index[counts < len(levels)])))


def _in_order(levels: list[str]) -> tuple[str, ...]:
    try:
        return tuple(sorted(sorted(levels), key=float))
    except ValueError:
        return tuple(sorted(levels))


def observer_means(
    table: pd.DataFrame, factor: str, measure: str, by: Sequence[str], weight: str | None = None
) -> pd.DataFrame:
    """Return a row for each level and observer, and a column for each value of `by`.

    With a `weight`, such as the time with gaze behind a share, trials are pooled by it.
    """
    values = table[measure].to_numpy(float, na_value=np.nan)
    weights = np.where(np.isnan(values), 0.0, 1.0 if weight is None else table[weight])
    sums = pd.DataFrame({"sum": values * weights, "weight": weights}, index=table.index)
    keys = [table[factor].rename("level"), table["observer"], *(table[name] for name in by)]
    sums = sums.groupby(keys, observed=True).sum().reset_index("level")
    sums = sums.assign(level=levels_of(sums["level"])).dropna(subset="level")
    sums = sums.groupby(["level", "observer", *by], observed=True).sum()
    means = (sums["sum"] / sums["weight"]).rename(measure)
    return pd.DataFrame(means.unstack(list(by)) if by else means).sort_index(axis=1)
