"""The ROI file as rows of text, so that what the editor does not know is written back as it was."""

import codecs
import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from gazegraph._utils.files import replacing
from gazegraph.errors import GazegraphError
from gazegraph.io import source
from gazegraph.io.regions import is_header
from gazegraph.io.tabular.cells import read_cells
from gazegraph.io.tabular.header import key
from gazegraph.io.tabular.numerals import decimal_marks
from gazegraph.io.tabular.output import FORMULA
from gazegraph.io.tabular.table import Table, plain

_NEW = ("image", "name", "shape", "left", "top", "width", "height")
_ORDER = (*_NEW, "points", "rows", "columns", "time_s", "follow", "start_s", "end_s")
Cells = frozenset[tuple[str, str]]
Place = tuple[str, str]
"""A row's image and stimulus."""


class Subject(NamedTuple):
    """What a row is about. The keyframes of one ROI have the same."""

    image: str
    stimulus: str
    name: str


@dataclass(frozen=True)
class Row:
    """The cells that are not empty, each with its column's key."""

    cells: Cells = frozenset()
    skipped: bool = False
    """Whether the reader passes over it, as over a blank row or the header once more."""

    @cached_property
    def by_key(self) -> dict[str, str]:
        return dict(self.cells)

    def text(self, column: str) -> str:
        return plain(self.by_key.get(column, "").strip())

    @cached_property
    def subject(self) -> Subject:
        if self.skipped:
            return Subject("", "", "")
        return Subject(self.text("image"), self.text("stimulus"), self.text("name"))

    @cached_property
    def place(self) -> Place:
        return self.subject.image, self.subject.stimulus

    def changed(self, cells: Mapping[str, str]) -> "Row":
        return Row(frozenset(item for item in {**self.by_key, **cells}.items() if item[1]))

    def named(self, name: str) -> "Row":
        return self.changed({"name": as_text(name)})


Rows = tuple[Row, ...]


def as_text(text: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{text}" if re.match(FORMULA, text) else text


@lru_cache(maxsize=2)
def _line_maker(columns: tuple[str, ...], separator: str, newline: str) -> Callable[[Cells], str]:
    @lru_cache(maxsize=2**16)  # a change rewrites the whole file, in which few rows are new
    def line(cells: Cells) -> str:
        by_key, file = dict(cells), io.StringIO()
        writer = csv.writer(file, delimiter=separator, lineterminator=newline)
        writer.writerow(by_key.get(column, "") for column in columns)
        return file.getvalue()

    return line


@dataclass(frozen=True)
class Sheet:
    """How a file is laid out."""

    path: Path
    header: Mapping[str, str] = field(default_factory=lambda: {name: name for name in _NEW})
    """Each column's key, and its name as the file spells it."""
    header_row: int = 0
    below: Rows = ()
    """What must stay last, such as a row of totals."""
    above: str = ""
    separator: str = ","
    newline: str = "\n"
    encoding: str = "utf-8"
    decimal: str = "."
    workbook: bytes = b""

    def number(self, value: float, digits: int = 1) -> str:
        text = f"{round(value, digits) + 0.0:.12g}"
        # With three decimals, the mark could be one that groups thousands.
        text += "0" * (text[-4:-3] == "." and not self.workbook)
        return text.replace(".", self.decimal)

    def columns(self, rows: Iterable[Row]) -> dict[str, str]:
        """Return the file's columns, and after them those that only these rows need."""
        new = set().union(*(row.by_key for row in rows)) - self.header.keys()
        order = sorted(new, key=lambda column: ((*_ORDER, column).index(column), column))
        return {**self.header, **{column: column for column in order}}

    def table(self, rows: Sequence[Row]) -> Table:
        """Return rows as the reader of ROI files takes them."""
        columns = {own: name for own, name in self.columns(rows).items() if "#" not in own}
        cells = ([row.by_key.get(column, "").strip() for row in rows] for column in columns)
        arrays = [pa.chunked_array([own], pa.string()) for own in cells]
        return Table(self.path, [*columns.values()], [*columns], arrays, np.arange(len(rows)) + 2)

    def text(self, rows: Rows) -> str:
        columns = self.columns(rows)
        line = _line_maker(tuple(columns), self.separator, self.newline)
        lines = Row().changed(columns), *rows, *self.below
        return self.above + "".join([line(row.cells) for row in lines])

    def write(self, rows: Rows) -> bytes:
        """Replace the file, whole or not at all, and return what it now holds."""
        if self.path.suffix.lower() == ".xlsx" or self.workbook:
            content = self._as_workbook(rows)
        else:
            content = self.text(rows).encode(self.encoding)
        with replacing(self.path.resolve()) as scratch:
            scratch.write_bytes(content)
            if self.path.exists():
                self.path.open("r+b").close()  # a rename would replace a read-only file too
                scratch.chmod(self.path.stat().st_mode)
        return content

    def _as_workbook(self, rows: Rows) -> bytes:
        book, sheet = _opened(self)
        columns = self.columns(rows)
        lines = [columns, *(row.by_key for row in (*rows, *self.below))]
        sheet.delete_rows(self.header_row + len(lines) + 1, sheet.max_row)
        for row, line in enumerate(lines, self.header_row + 1):
            for place, column in enumerate(columns, 1):
                cell, text = sheet.cell(row, place), line.get(column, "")
                if text != str(cell.value):
                    is_number = re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d*[1-9])?", text)
                    cell.value = float(text) if is_number else text or None
                    if cell.data_type == "f":  # it was text, or the workbook would be refused
                        cell.data_type = "s"
        book.save(file := io.BytesIO())
        return file.getvalue()


def _opened(layout: Sheet) -> tuple[Any, Any]:
    import openpyxl

    if not layout.workbook:
        return (book := openpyxl.Workbook()), book.active
    book, row = openpyxl.load_workbook(io.BytesIO(layout.workbook)), layout.header_row + 1
    cells = (cell for sheet in book.worksheets for line in sheet.iter_rows() for cell in line)
    own = next(s for s in book.worksheets if is_header([key(str(c.value)) for c in s[row]]))
    merged = any(area.max_row >= row for area in own.merged_cells.ranges)
    parts = zipfile.ZipFile(io.BytesIO(layout.workbook)).namelist()
    drawn = any(part.startswith("xl/drawings/drawing") for part in parts)
    if merged or drawn or any(cell.data_type == "f" for cell in cells):
        raise GazegraphError(
            f'"{layout.path}" has formulas, charts, pictures or merged cells, which the editor '
            "could not keep. Save the ROIs as CSV, and give that file as --rois."
        )
    return book, own


def read_sheet(path: Path, content: bytes) -> tuple[Sheet, Rows]:
    """Read a file whose bytes are `content`."""
    if not content.removeprefix(codecs.BOM_UTF8).strip():
        return Sheet(path, separator="\t" if path.suffix.lower() == ".tsv" else ","), ()
    header, columns = read_cells(path, is_header)
    if not header.recognised:
        raise GazegraphError(
            f'"{path}" has no column "name", so it is no ROI file. Give another file as --rois.'
        )
    keys = [key(name) for name in header.names]
    keys[keys.index("name" if "name" in keys else "roi")] = "name"
    keys = [own if own and own not in keys[:at] else f"#{at}" for at, own in enumerate(keys)]
    lines = zip(*(column.to_pylist() for column in columns), strict=True)
    counted = set((Table.open(path, is_header).rows - header.row - 2).tolist())
    found = tuple(
        replace(Row().changed(dict(zip(keys, line, strict=True))), skipped=at not in counted)
        for at, line in enumerate(lines)
    )
    end = max(counted, default=-1) + 1
    rows, below = found[:end], tuple(row for row in found[end:] if row.cells)
    sheet = Sheet(path, dict(zip(keys, header.names, strict=True)), header.row, below)
    if content.startswith(b"PK\x03\x04"):
        _opened(sheet := replace(sheet, workbook=content))
        return sheet, rows
    text = source.decode(content)
    cells = pa.array([cell.strip() for row in rows for _, cell in row.cells], pa.string())
    marks = decimal_marks(cells)
    return replace(
        sheet,
        above="".join(io.StringIO(text, newline="").readlines()[: header.row]),
        separator=header.separator.replace(" ", ","),  # spaces cannot part empty cells
        newline="\r\n" if "\r\n" in text else "\n",
        # Excel takes UTF-8 for its own older encoding, unless the file has the mark.
        encoding="utf-8" if text.encode() == content else "utf-8-sig",
        decimal="," if marks == {","} or (header.separator == ";" and not marks) else ".",
    ), rows
