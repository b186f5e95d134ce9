"""The one reader of tables as people save them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gazegraph._utils.arrays import Bools, Floats, Ints
from gazegraph.errors import GazegraphError
from gazegraph.io import source
from gazegraph.io.tabular import numerals
from gazegraph.io.tabular.cells import read_cells, split
from gazegraph.io.tabular.header import HEAD_ROWS, Header, Recogniser, key

if TYPE_CHECKING:
    import pandas as pd

PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


@dataclass(frozen=True)
class Table:
    """Columns of text, asked for by their keys (see `header.key`)."""

    path: Path
    names: list[str]
    """As the file spells them."""
    keys: list[str]
    columns: list[Any]
    rows: Ints
    """Each row's number in the file, as a spreadsheet shows it."""

    @classmethod
    def open(cls, path: Path, recognise: Recogniser | None = None) -> "Table":
        """Read a table, without empty rows, repeats of its header, or a last row of totals."""
        return cls._tidied(path, *read_cells(path, recognise))

    @classmethod
    def headless(cls, path: Path, names: list[str]) -> "Table":
        """Read a tab-separated file whose columns are named elsewhere."""
        header = Header(-1, names, True, "\t")
        return cls._tidied(path, header, split(path, header, b"".join(source.blocks(path))))

    @classmethod
    def _tidied(cls, path: Path, header: Header, columns: list[Any]) -> "Table":
        columns = list(map(_trimmed, columns))
        rows = np.arange(len(columns[0])) + header.row + 2
        table = cls(path, header.names, [key(name) for name in header.names], columns, rows)
        blank, repeated = (
            reduce(pc.and_, map(pc.equal, columns, cells))
            for cells in ([""] * len(columns), header.names)
        )
        table = table.where(~pc.or_(blank, repeated).to_numpy())
        return table.part(0, len(table) - 1) if table._ends_in_totals() else table

    def _ends_in_totals(self) -> bool:
        """Tell a spreadsheet's last row from an ROI or an image that is called "total"."""
        if len(self) < 2:
            return False
        label, *others = self.columns
        if label[-1].as_py().casefold().rstrip(":") not in ("total", "totals", "sum"):
            return False
        if pc.index(label, label[-1]).as_py() < len(self) - 1:
            return False
        filled = [cells for cells in others if cells[-1].as_py()]
        return all(_ends_in_sum(cells, self._decimal_marks) for cells in filled)

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, column: str) -> bool:
        return column in self.keys

    def where(self, keep: Bools) -> "Table":
        if keep.all():
            return self
        flags = pa.array(keep)
        return replace(self, columns=[c.filter(flags) for c in self.columns], rows=self.rows[keep])

    def take(self, order: Ints) -> "Table":
        return replace(self, columns=[c.take(order) for c in self.columns], rows=self.rows[order])

    def part(self, start: int, stop: int) -> "Table":
        return replace(
            self, columns=[c[start:stop] for c in self.columns], rows=self.rows[start:stop]
        )

    def first(self, *choices: str) -> str:
        """Return the first of these keys that the table has, or the empty string."""
        return next((choice for choice in choices if choice in self), "")

    def name(self, column: str) -> str:
        return self.names[self.keys.index(column)]

    def listing(self) -> str:
        shown = ", ".join(f'"{name[:40]}"' for name in self.names[:12])
        return shown + (", ..." if len(self.names) > 12 else "")

    def _cells(self, column: str) -> Any:
        found = [cells for k, cells in zip(self.keys, self.columns, strict=True) if k == column]
        if not found:
            raise GazegraphError(
                f'"{self.path}" has no column "{column}". Its columns are {self.listing()}. '
                "Add or rename one."
            )
        if not all(cells.equals(found[0]) for cells in found[1:]):
            raise GazegraphError(f'"{self.path}" has two columns named "{column}". Rename one.')
        return found[0]

    def refuse(self, row: int, column: str, reason: str) -> NoReturn:
        """Stop at a cell, with a reason that goes on from its value."""
        value = self._cells(column)[int(row)].as_py()[:40]
        held = f'"{value}"' if value else "nothing"
        raise GazegraphError(
            f'row {self.rows[row]} of "{self.path}" has {held} under "{self.name(column)}", '
            + reason
        )

    def refuse_any(self, wrong: Bools, column: str, reason: str) -> None:
        if wrong.any():
            self.refuse(int(wrong.argmax()), column, reason)

    def labels(self, column: str) -> tuple[Ints, list[str]]:
        """Return each row's place in a list of the column's texts. No column is all empty."""
        if not column:
            return np.zeros(len(self), np.int64), [""]
        # Labels come in long runs, so only the first row of each run is looked up.
        firsts = np.flatnonzero(np.append(True, self.changes(column))[: len(self)])
        cells = self._cells(column).take(firsts)
        distinct = pc.unique(cells)
        places: dict[str, int] = {}
        merged = [places.setdefault(plain(text), len(places)) for text in distinct.to_pylist()]
        codes = np.array(merged, np.int64)[pc.index_in(cells, distinct).to_numpy()]
        return np.repeat(codes, np.diff(firsts, append=len(self))), list(places)

    def texts(self, column: str) -> list[str]:
        codes, texts = self.labels(column)
        return [texts[code] for code in codes.tolist()]

    def changes(self, column: str) -> Bools:
        """Say for each row but the first whether its text differs from that of the row before."""
        cells = self._cells(column)
        return np.asarray(pc.not_equal(cells[1:], cells[:-1]).to_numpy(), bool)

    def among(self, column: str, *values: str) -> Bools:
        """Say which rows hold one of these lower-case texts, in any letter case."""
        codes, texts = self.labels(column)
        return np.array([text.casefold() in values for text in texts], dtype=bool)[codes]

    @cached_property
    def _decimal_marks(self) -> set[str]:
        start = [chunk for column in self.columns for chunk in column[:HEAD_ROWS].chunks]
        return numerals.decimal_marks(pa.chunked_array(start, pa.string()))

    def has_numbers(self, column: str) -> bool:
        return numerals.any_number(self._cells(column))

    def numbers(self, column: str, *, required: bool = False) -> Floats:
        """Return a column's numbers. What is missing is NaN, unless they are `required`."""
        try:
            values = numerals.parse(self._cells(column), self._decimal_marks)
        except numerals.NumberError as error:
            self.refuse(error.row, column, str(error))
        values[np.isinf(values)] = np.nan
        if required:
            reason = "where a number is needed. Fill it in, or remove the row."
            self.refuse_any(np.isnan(values), column, reason)
        return values

    def timed(self, *stems: str) -> str:
        """Return the key that is one of these stems with a unit of time, or the empty string."""
        return self.first(*(f"{stem}_{unit}" for stem in stems for unit in PER_SECOND))

    def seconds(self, column: str, *, required: bool = True) -> Floats:
        """Return the times in a column whose key ends in their unit."""
        return self.numbers(column, required=required) / PER_SECOND[column.rpartition("_")[2]]


def _trimmed(cells: Any) -> Any:
    """Trimming is slow, and most columns have no space, nor any letter beyond ASCII."""
    letters = (np.frombuffer(chunk.buffers()[-1] or b"", np.int8) for chunk in cells.chunks)
    is_bare = all(own.min(initial=127) > ord(" ") for own in letters)
    return cells if is_bare else pc.utf8_trim_whitespace(cells)


def _ends_in_sum(cells: Any, decimal_marks: set[str]) -> bool:
    try:
        values = numerals.parse(cells, decimal_marks)
    except numerals.NumberError:
        return False
    return bool(np.isclose(np.nansum(values[:-1]), values[-1], rtol=0.001))


def plain(text: str) -> str:
    """Return text with its accents composed, and without the quote that keeps `=1` a text."""
    guarded = text.startswith("'") and text[1:2] in ("=", "+", "-", "@")
    return normalize("NFC", text[guarded:]).replace("\u00a0", " ")


def read_table(
    path: Path | str,
    required: Sequence[str] = (),
    *,
    optional: Sequence[str] = (),
    numbers: Sequence[str] = (),
) -> "pd.DataFrame":
    """Return a CSV, TSV or xlsx table as text, indexed by the rows' numbers in the file.

    The columns named here are found in any letter case, and get the spelling given here. The rest
    keep their own. Those in `numbers` become floats, with NaN where a cell is empty.
    """
    import pandas as pd

    spelling = {key(name): name for name in (*required, *optional, *numbers)}
    needed = [key(name) for name in required]

    def recognise(keys: Sequence[str]) -> bool:
        return all(k in keys for k in needed) and any(k in keys for k in spelling)

    table = Table.open(Path(path), recognise)
    named = [column for column in table.keys if column in spelling]
    found = {
        column: table.numbers(column) if spelling[column] in numbers else table.texts(column)
        for column in dict.fromkeys([*needed, *named])
    }
    as_spelled = replace(table, keys=table.names)
    return pd.DataFrame(
        {
            spelling.get(column, name): found[column] if column in found else as_spelled.texts(name)
            for name, column in zip(table.names, table.keys, strict=True)
            if name
        },
        index=table.rows,
    )
