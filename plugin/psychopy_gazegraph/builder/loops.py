"""What a Builder experiment's loops will hold, worked out before its first trial."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from gazegraph._utils.spelling import as_text

Rows = list[dict[str, Any]]


def files_named(field: str, rows: Rows) -> list[Path]:
    """Return the file in a field of Builder's or, for `$column`, the files in that column."""
    names = [row.get(field[1:].strip()) for row in rows] if field.startswith("$") else [field]
    return [Path(name) for name in dict.fromkeys(map(as_text, names)) if "$" not in name]


def condition_rows(tables: Iterable[str], read: Callable[[str], Rows]) -> Rows:
    """Return the rows of the loops' files. An outer loop's rows may name an inner loop's files."""
    rows: Rows = []
    for table in tables:
        for file in filter(Path.is_file, files_named(table, rows)):
            rows += read(str(file))
    return rows
