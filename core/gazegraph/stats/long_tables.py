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
    if pd.api.types.infer_dtype(table[measure]) == "string":
        raise GazegraphError(f'the measure "{measure}" is text. Name a column of numbers.')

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
    # Defined ROIs have names and discovered ones numbers, which cannot be sorted together.
    mixed = [own for own in by if pd.api.types.infer_dtype(table[own]).startswith("mixed")]
    table = table.astype(dict.fromkeys(mixed, "string")).assign(_level=table[name])
    if name in by:  # as where the ROIs are compared with each other
        table = table.assign(**{name: ""})
    return observer_means(table, "_level", measure, by, weight), design
