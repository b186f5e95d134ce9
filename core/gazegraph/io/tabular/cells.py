"""A CSV, TSV or xlsx file as a header and columns of text."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from gazegraph.errors import GazegraphError
from gazegraph.io import source
from gazegraph.io.tabular.header import HEAD_ROWS, Header, Recogniser, among_rows, in_text

MAX_COLUMNS = 5000
_XLSX, _OLD_XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def read_header(path: Path, recognise: Recogniser | None) -> Header:
    """Return a table's header, without reading the rest."""
    start = source.head(path)
    if start.startswith(_XLSX):
        return _sheet(path, recognise, HEAD_ROWS)[0]
    if start.startswith(_OLD_XLS):
        raise GazegraphError(f'"{path}" is in the old Excel format. Save it as xlsx or CSV.')
    if "\0" in (text := source.decode(start)):
        raise GazegraphError(
            f'"{path}" is damaged, or is neither text nor xlsx. Save it as CSV in UTF-8.'
        )
    return in_text(text, recognise)


def read_cells(path: Path, recognise: Recogniser | None) -> tuple[Header, list[Any]]:
    """Return the header, and an Arrow array of the text below each of its names."""
    if source.head(path).startswith(_XLSX):
        header, rows = _sheet(path, recognise, None)
        _check_width(path, header)
        return header, _columns(path, header, rows[header.row + 1 :])
    _check_width(path, read_header(path, recognise))
    text = source.decode(b"".join(source.blocks(path)))
    header = in_text(text, recognise)
    above = re.match(rf"(?:[^\r\n]*(?:\r\n|\r|\n|$)){{{header.row + 1}}}", text)
    body = text[above.end() if above else 0 :].encode()
    del text
    return header, split(path, header, body)


def split(path: Path, header: Header, body: bytes) -> list[Any]:
    """Return the columns of the UTF-8 text below a header."""
    if header.separator == " ":
        body = re.sub(rb"(?m)^ +| +(?= |\r?$)", b"", body)
    # Arrow is quick, but takes only rows of one length and quotes right after the separator.
    if body and not (b'"' in body and f'{header.separator} "'.encode() in body):
        with suppress(pa.ArrowInvalid):
            return _even_columns(header, body)
        with suppress(pa.ArrowInvalid):
            return _even_columns(header, _padded(header, body))
    with source.damage_reported(path, csv.Error, UnicodeError):
        lines = io.StringIO(body.decode(), newline="")
        rows = list(csv.reader(lines, delimiter=header.separator, skipinitialspace=True))
    widths = [len(row) for row in rows if row]
    if len(widths) > 20 and widths[-1] < min(widths[:-1]) and body[-1:] not in b"\r\n":
        raise GazegraphError(
            f'"{path}" ends in the middle of row {header.row + 1 + len(rows)}, so it was cut '
            "short. Copy it again, or remove that row."
        )
    return _columns(path, header, rows)


def _check_width(path: Path, header: Header) -> None:
    if not header.names:
        raise GazegraphError(f'"{path}" is empty. Copy or export it again.')
    if len(header.names) > MAX_COLUMNS:
        raise GazegraphError(
            f'"{path}" has more than the limit of {MAX_COLUMNS} columns. Remove those not needed.'
        )


def _padded(header: Header, body: bytes) -> bytes:
    """Return the text with its short rows, such as SMI's messages, filled up with empty cells."""
    if b'"' in body or not body.endswith(b"\n"):
        raise pa.ArrowInvalid("a line may be no whole row")
    data, separator = np.frombuffer(body, np.uint8), ord(header.separator)
    ends = np.flatnonzero(data == ord("\n"))
    counts = np.diff(np.searchsorted(np.flatnonzero(data == separator), ends), prepend=0)
    ends -= data[ends - 1] == ord("\r")
    missing = np.maximum(len(header.names) - 1 - counts, 0)
    return np.insert(data, np.repeat(ends, missing), separator).tobytes()


def _even_columns(header: Header, body: bytes) -> list[Any]:
    names = [str(number) for number in range(len(header.names))]
    has_quotes = b'"' in body
    if has_quotes and body.count(b'"') % 2:
        raise pa.ArrowInvalid("a quote is never closed")
    table = pyarrow.csv.read_csv(
        pa.BufferReader(body),
        pyarrow.csv.ReadOptions(column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=header.separator, ignore_empty_lines=False, newlines_in_values=has_quotes
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    return list(table.columns)


def _columns(path: Path, header: Header, rows: Sequence[Sequence[str]]) -> list[Any]:
    width = len(header.names)
    for number, row in enumerate(rows, header.row + 2):
        if any(cell.strip() for cell in row[width:]):
            raise GazegraphError(
                f'row {number} of "{path}" has {len(row)} cells, but the header has {width}. '
                f'Put quotes around a cell that holds a "{header.separator}", or name the column.'
            )
        if row and row[-1].count("\n") > 1 and number == header.row + 1 + len(rows):
            raise GazegraphError(f'row {number} of "{path}" opens a quote. Close or remove it.')
    return [
        pa.chunked_array([[row[i] if i < len(row) else "" for row in rows]], pa.string())
        for i in range(width)
    ]


def _shown(cell: Any) -> str:
    """Return a cell's value with all its digits, and the leading zeros that Excel shows."""
    value = cell.value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and set(cell.number_format or "") == {"0"}:
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value)


def _rows(sheet: Any, limit: int | None) -> list[list[str]]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would hide rows
    rows: Iterable[Any] = islice(sheet.iter_rows(), limit)
    return [[_shown(cell) for cell in row] for row in rows]


def _sheet(
    path: Path, recognise: Recogniser | None, limit: int | None
) -> tuple[Header, list[list[str]]]:
    """Return the one sheet whose header is recognised, or else the first that has any."""
    import openpyxl

    errors = (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, TypeError, NotImplementedError)
    with source.damage_reported(path, *errors), warnings.catch_warnings(), path.open("rb") as file:
        warnings.simplefilter("ignore")  # about styles and other things that are not read
        source.check_size(path, sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        found = [(among_rows(_rows(sheet, HEAD_ROWS), recognise), sheet) for sheet in sheets]
        known = [(header, sheet) for header, sheet in found if header.recognised]
        if len(known) > 1:
            raise GazegraphError(
                f'"{path}" has such a table on the sheets "{known[0][1].title}" and '
                f'"{known[1][1].title}". Put all rows on one sheet, or each sheet in its own file.'
            )
        for header, sheet in known or found:
            if header.names:
                return header, _rows(sheet, limit)
    return Header(0, [], False), []
