"""A user's long table, held against what the tests assume about its rows."""

from collections.abc import Sequence

import pandas as pd

from gazegraph._utils.wording import quoted
from gazegraph.errors import GazegraphError
from gazegraph.stats.design import Design, detect_design, observer_means


def kept_rows(table: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """Return the rows that are not of excluded trials. Raise if a column is missing."""
    if missing := [name for name in ("observer", *columns) if name not in table]:
        raise GazegraphError(
            f"the table has no column {quoted(missing)}. It has {quoted(table.columns, 30)}."
        )
    if "excluded" in table and pd.api.types.is_bool_dtype(table["excluded"]):
        return table[~table["excluded"]]
    return table


def means_and_design(
    table: pd.DataFrame,
    factor: str | Design,
    measure: str,
    by: Sequence[str],
    weight: str | None = None,
) -> tuple[pd.DataFrame, Design]:
    """Return `observer_means` and the design. Raise if a mean would join unlike things."""
    name = factor.factor if isinstance(factor, Design) else factor
    by = [by] if isinstance(by, str) else by
    table = kept_rows(table, [name, measure, *by, *filter(None, [weight])])

    def joins(rows: pd.DataFrame, column: str) -> bool:
        return column in rows and column not in (name, *by) and rows[column].nunique() > 1

    if joins(table, "period"):
        raise GazegraphError(
            f"the table has the periods {quoted(table['period'])}, which would be averaged. Keep "
            'the rows of one or, to average them, drop the column "period".'
        )
    if "roi" in by and "kind" in table and joins(table[table["kind"] == "discovered"], "image"):
        raise GazegraphError(
            "the table has the discovered ROIs of several images, and each image counts its own "
            'from 1. Keep the rows of one image, or those whose "kind" is not "discovered".'
        )
    design = factor if isinstance(factor, Design) else detect_design(table, factor)
    return observer_means(table, name, measure, by, weight), design
