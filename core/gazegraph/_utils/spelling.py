"""Names as people type and sort them."""

import math
import re
from collections.abc import Container
from unicodedata import normalize


def as_text(cell: object) -> str:
    """Return a value from the conditions as text. PsychoPy gives None or NaN for an empty cell.

    >>> as_text(None), as_text(float("nan")), as_text(0)
    ('', '', '0')
    """
    return "" if cell is None or (isinstance(cell, float) and math.isnan(cell)) else str(cell)


def loosely(name: str) -> str:
    """Return a name without what typing or a spreadsheet changes.

    >>> loosely("007"), loosely("7.0"), loosely(" Happy")
    ('7', '7', 'happy')
    >>> loosely("0,5")
    '0.5'
    """
    name = re.sub(r"^([-+]?\d+),(\d+)$", r"\1.\2", normalize("NFC", name.strip()))
    number = re.fullmatch(r"0*(\d+)(?:\.0+)?", name)
    return number[1] if number else name.casefold()


def unlike(name: str, taken: Container[str], suffix: str) -> str:
    """Return a name with as many suffixes as it needs to be free.

    >>> unlike("x", {"x", "x_roi"}, "_roi"), unlike("y", {"x"}, "_roi")
    ('x_roi_roi', 'y')
    """
    while name in taken:
        name += suffix
    return name


def natural(text: str) -> list[tuple[int, str]]:
    """Sort s2 before s10."""
    return [(int(d or -1), d or rest) for d, rest in re.findall(r"([0-9]{1,30})|([^0-9]+)", text)]
