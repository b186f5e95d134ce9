"""Names as people type and sort them."""

import re
from unicodedata import normalize


def loosely(name: str) -> str:
    """Return a name without what typing or a spreadsheet changes.

    >>> loosely("007"), loosely("7.0"), loosely(" Happy")
    ('7', '7', 'happy')
    """
    name = normalize("NFC", name.strip())
    number = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", name)
    return number[1] if number else name.casefold()


def natural(text: str) -> list[tuple[int, str]]:
    """Sort s2 before s10."""
    return [(int(d or -1), d or rest) for d, rest in re.findall(r"([0-9]{1,30})|([^0-9]+)", text)]
