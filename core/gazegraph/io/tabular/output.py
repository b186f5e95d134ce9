"""Writing tables that open safely and alike in a spreadsheet, R and pandas."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gazegraph._utils.files import replacing

DECIMALS = 6
FORMULA = r"^(?:[=@\t\r]|[+-].*[^0-9.])"
"""What a spreadsheet would run. A signed number is only a number."""


def _as_text(column: "pa.Array") -> "pa.Array":
    risky = pc.match_substring_regex(column, f"(?s){FORMULA}")
    guarded = pc.replace_substring_regex(column, "^", "'", max_replacements=1)
    return pc.if_else(risky, guarded, column)


def _cells(column: "pd.Series[float]") -> "pa.Array":
    if column.dtype.kind == "f" and column.name in ("p", "p_uncorrected"):
        # A small p must not be rounded to 0.
        return pa.array(
            [float(f"{p:.{DECIMALS}g}") for p in column], pa.float64(), from_pandas=True
        )
    if column.dtype.kind == "f":
        values = column.to_numpy(dtype=float, na_value=np.nan)
        return pa.array(np.round(values, DECIMALS) + 0.0, from_pandas=True)
    if column.dtype.kind in "iub":
        return pa.array(column)
    codes, distinct = pd.factorize(column.astype("string"))
    texts = _as_text(pa.array(list(distinct), type=pa.string()))
    return pc.if_else(pc.equal(texts, ""), None, texts).take(pa.array(codes, mask=codes < 0))


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write a table whole or not at all. Text that looks like a formula gets a `'` before it."""
    names = _as_text(pa.array([str(name) for name in frame.columns], type=pa.string())).to_pylist()
    columns = [_cells(frame[name]) for name in frame.columns]
    texts = (cells for cells in columns if cells.type == pa.string())
    quoted = any(
        pc.any(pc.match_substring_regex(pc.unique(cells), '[,"\\r\\n]')).as_py() for cells in texts
    )
    style = pyarrow.csv.WriteOptions(
        include_header=False, quoting_style="needed" if quoted else "none"
    )
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(pd.DataFrame(columns=names).to_csv(index=False, lineterminator="\n").encode())
        pyarrow.csv.write_csv(pa.table(columns, names=names), file, style)
