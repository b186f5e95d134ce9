"""Numbers as spreadsheets in any country write them."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gazegraph._utils.arrays import Floats

MISSING = ["", ".", "-", "na", "n/a", "#n/a", "nan", "-nan", "-nan(ind)", "null", "none"]
_NUMBER = r"^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
_AMBIGUOUS = (
    "where the {} could mark decimals or thousands. Save the numbers with one decimal mark and no "
    "thousands separator."
)


class NumberError(ValueError):
    def __init__(self, row: int, reason: str) -> None:
        super().__init__(reason)
        self.row = row


def _grouped(group: str, decimal: str) -> str:
    return rf"^[-+]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{decimal}]\d*)?$"


def _matches(cells: Any, pattern: str) -> Any:
    return pc.fill_null(pc.match_substring_regex(cells, pattern), False)


def _first(flags: Any) -> int:
    """Return the place of the first true flag, or -1."""
    return int(pc.index(flags, True).as_py())


def any_number(cells: Any) -> bool:
    return _first(_matches(cells, r"^[-+]?[\d.,]*\d([eE][-+]?\d+)?$")) >= 0


def decimal_marks(cells: Any) -> set[str]:
    """Return the marks that these cells prove to be decimal marks, which `1,234` does not."""
    marks = set()
    for mark, other in (".,", ",."):
        ends_so = _matches(cells, rf"^[-+]?[\d{other}]*[{mark}]\d+([eE][-+]?\d+)?$")
        if _first(pc.and_not(ends_so, _matches(cells, _grouped(mark, other)))) >= 0:
            marks.add(mark)
        if _first(_matches(cells, rf"^[-+]?[1-9]\d{{0,2}}([{other}]\d{{3}}){{2,}}$")) >= 0:
            marks.add(mark)
    return marks


def _floats(cells: Any) -> Floats:
    return np.array(pc.cast(cells, pa.float64()).to_numpy(), dtype=np.float64)


def _blanked(cells: Any) -> Any:
    return pc.if_else(pc.is_in(cells, pa.array(MISSING)), None, cells)


def _plain_floats(cells: Any) -> Floats:
    try:
        return _floats(cells)
    except pa.ArrowInvalid:  # looking for missing values takes as long as the reading
        return _floats(_blanked(cells))


def _check_points(cells: Any, values: Floats) -> None:
    """Refuse a column such as 950, 1.200, whose points nothing shows to be decimal."""
    finite = np.isfinite(values)
    broken = finite & (values != np.rint(values))
    if not broken.any() or abs(values[broken]).max() >= 100 or abs(values[finite]).max() < 100:
        return
    if not decimal_marks(cells):
        raise NumberError(int(broken.argmax()), _AMBIGUOUS.format("point"))


def parse(cells: Any, table_marks: set[str]) -> Floats:
    """Return a column of text as numbers, with NaN for what is missing.

    Where the column does not show which mark is the decimal one, the rest of the table may.
    """
    if table_marks != {","}:
        try:
            values = _plain_floats(cells)
        except pa.ArrowInvalid:
            pass
        else:
            if not table_marks:
                _check_points(cells, values)
            return values
    cells = pc.replace_substring(pc.utf8_lower(cells), "−", "-")
    cells = pc.replace_substring_regex(cells, "\\b[ '’\u00a0\u202f](\\d{3})", r"\1")
    cells = _blanked(cells)
    marks = decimal_marks(cells) or table_marks
    if len(marks) != 1 and (row := _first(_matches(cells, r"^[-+]?[\d.]*,[\d,.]*\d$"))) >= 0:
        raise NumberError(row, _AMBIGUOUS.format("comma"))
    decimal, group = ",." if marks == {","} else ".,"
    ungrouped = pc.replace_substring(cells, group, "")
    cells = pc.if_else(_matches(cells, _grouped(group, decimal)), ungrouped, cells)
    cells = pc.replace_substring(cells, decimal, ".")
    if (row := _first(pc.and_not(pc.is_valid(cells), _matches(cells, _NUMBER)))) >= 0:
        raise NumberError(row, "which is not a number. Mend that cell, or remove the row.")
    return _floats(cells)
