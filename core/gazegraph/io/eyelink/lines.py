"""An EyeLink ASC file taken apart: its sample lines as numbers, and the other lines as text."""

from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats, Ints, Pixels
from gazegraph._utils.compiled import njit
from gazegraph.errors import GazegraphError
from gazegraph.io import source

FIELDS = 7
"""The time, and x, y and pupil of up to two eyes. What follows them on a line is not needed."""
COUNT, LINE = FIELDS, FIELDS + 1
"""The columns after those: how many fields a line had, and its number."""
MAX_LINE_BYTES = 2**20
_LF, _CR, _SPACE, _COMMA, _MINUS, _POINT, _ZERO, _NINE, _N, _LOWER = b"\n\r ,-.09n "


class Lines(NamedTuple):
    values: Floats
    """A row for each sample line: its fields, then `COUNT` and `LINE`."""
    others: list[tuple[int, int, str]]
    """Each other line's number, how many sample lines came before it, and its text."""


@njit(nogil=True, cache=True)
def _scan(data: Pixels, line: int, values: Floats, others: Ints) -> tuple[int, int, int]:
    """Fill the arrays from whole lines. Return the counts of both, and the last line's number."""
    at = rows = texts = 0
    while at < len(data):
        start, line = at, line + 1
        if _ZERO <= data[at] <= _NINE:
            fields = 0
            while fields < FIELDS and data[at] != _LF and data[at] != _CR:
                sign = -1.0 if data[at] == _MINUS else 1.0
                at += sign < 0
                number, scale, digits, pointed = 0.0, 1.0, 0, False
                while True:
                    if _ZERO <= data[at] <= _NINE:
                        number, digits = number * 10 + (data[at] - _ZERO), digits + 1
                        scale *= 10 if pointed else 1
                    elif (data[at] == _POINT or data[at] == _COMMA) and not pointed:
                        pointed = True
                    else:
                        break
                    at += 1
                if digits == 0 and data[at] | _LOWER == _N and at + 3 < len(data):
                    at, pointed = at + 3 * (data[at + 2] | _LOWER == _N), True  # NaN
                if data[at] > _SPACE or data[at] == 0 or not (digits or pointed):
                    break
                values[rows, fields] = sign * number / scale if digits else np.nan
                fields += 1
                while data[at] <= _SPACE and data[at] != _LF and data[at] != _CR:
                    at += 1
            values[rows, COUNT], values[rows, LINE] = fields, line
            rows += 1
        while data[at] != _LF and data[at] != _CR:
            at += 1
        if at > start and not _ZERO <= data[start] <= _NINE:
            others[texts, 0], others[texts, 1] = line, rows
            others[texts, 2], others[texts, 3] = start, at
            texts += 1
        at += 2 if data[at] == _CR and at + 1 < len(data) and data[at + 1] == _LF else 1
    return rows, texts, line


def read_lines(path: Path) -> Lines:
    parts, places, texts = [], [], []
    rest, line, count = b"", 0, 0
    for block in chain(source.blocks(path), [b"\n"]):
        data = rest + block
        # A last CR waits for the LF that may follow it.
        end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
        rest = data[end:]
        if len(rest) > MAX_LINE_BYTES or b"\0" in data:
            raise GazegraphError(
                f'"{path}" is damaged, or is not the text that edf2asc writes, as after saving it '
                "in UTF-16. Convert it again."
            )
        whole = np.frombuffer(data, np.uint8, end)
        room = np.count_nonzero(whole == _LF) + np.count_nonzero(whole == _CR)
        values, others = np.empty((room, FIELDS + 2)), np.empty((room, 4), np.int64)
        rows, found, line = _scan(whole, line, values, others)
        parts.append(values[:rows])
        for number, before, start, stop in others[:found].tolist():
            places.append((number, count + before))
            texts.append(data[start:stop])
        count += rows
    lines = source.decode(b"\n".join(texts)).split("\n")
    return Lines(
        np.concatenate(parts), [(*at, text) for at, text in zip(places, lines, strict=False)]
    )
