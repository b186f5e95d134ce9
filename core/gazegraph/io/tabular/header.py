"""Finding a table's header and separator below whatever was typed above it."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple
from unicodedata import normalize

HEAD_ROWS = 100
"""A header is looked for in this many rows."""
Recogniser = Callable[[Sequence[str]], bool]
"""Says whether a row, given as keys, is the header that is wanted."""


class Header(NamedTuple):
    row: int
    """How many rows lie above it."""
    names: list[str]
    recognised: bool
    separator: str = ","


def key(name: str) -> str:
    """Return a column's name without the differences that typing makes.

    >>> key(" Time [µs] "), key("Duration-MS")
    ('time_us', 'duration_ms')
    """
    return re.sub(r"\W+", "_", normalize("NFKC", name).casefold().replace("μ", "u")).strip("_")


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def among_rows(rows: Sequence[Sequence[str]], recognise: Recogniser | None) -> Header:
    """Return the row that is recognised, or else the first that is as full as most rows."""
    rows = rows[:HEAD_ROWS]
    for number, row in enumerate(rows if recognise else ()):
        if recognise and recognise([key(cell) for cell in row]):
            return Header(number, [cell.strip() for cell in row], True)
    counts = sorted(filter(None, map(_filled, rows)))
    if not counts:
        return Header(0, [], False)
    # R and pandas leave the first cell of a header empty, above their row numbers.
    usual = counts[len(counts) // 2]
    number = next(
        number
        for number, row in enumerate(rows)
        if _filled(row) and _filled(row[1:]) + 1 >= usual and _filled(row) >= min(usual, 2)
    )
    return Header(number, [cell.strip() for cell in rows[number]], False)


def in_text(text: str, recognise: Recogniser | None) -> Header:
    """Return the header by the separator that makes it known, or else the most even rows."""
    lines = text[: 2**17].replace("\0", "").encode().splitlines()[:HEAD_ROWS]
    best, best_score = Header(0, [], False), (-1, -1)
    for separator in "\t;,| ":
        if separator == " " and best.recognised:
            break
        # A table of one column counts as separated by commas.
        is_default = separator == "," and best_score <= (True, 0)
        if not (is_default or any(separator.encode() in line for line in lines)):
            continue
        rows = [
            next(csv.reader([line.decode().strip(" ")], delimiter=separator, skipinitialspace=True))
            for line in lines
        ]
        header = among_rows(rows, recognise)._replace(separator=separator)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if separator == " ":  # which prose has too, so it is only for what is plainly a table
            even = widths[len(header.names)] > max(widths.total() / 2, 1)
            return header if header.recognised and even else best
        score = (header.recognised, widths[len(header.names)])
        if score > best_score or (
            score == best_score == (header.recognised, 0) and separator == ","
        ):
            best, best_score = header, score
    return best
