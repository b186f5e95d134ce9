"""Joining the experimenter's table of conditions to the trials."""

import re
from collections import defaultdict
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from gazegraph.errors import GazegraphError
from gazegraph.images.names import image_stem, same_image

KEYS = ("observer", "trial", "image")


def _folded(name: str) -> str:
    """Return a name without what typing or a spreadsheet changes, as `7` or `7.0` for `007`."""
    number = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", name)
    return number[1] if number else name.casefold()


def _spellings(ours: set[str], theirs: set[str], are_images: bool) -> dict[str, str]:
    """Return the table's spelling of each of our names that it has in just one other."""
    loose = image_stem if are_images else _folded
    spare = defaultdict(list)
    for name in theirs - ours:
        spare[loose(name)].append(name)
    found = {}
    for name in ours - theirs:
        alike = [other for other in spare[loose(name)] if not are_images or same_image(name, other)]
        if len(alike) == 1:
            found[name] = alike[0]
    return found


def _with_points(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Return a column of numbers with points for its decimal commas, as in our other columns."""
    numeric = cells.str.fullmatch(r"(?:[-+]?\d+(?:,\d+)?|NA)?").all()
    return cells.str.replace(",", ".") if numeric else cells


def conditions_of(trials: pd.DataFrame, path: Path) -> tuple[pd.DataFrame, int]:
    """Return the table's other columns for each row of `trials`, and how many rows have none."""
    from gazegraph.io.tabular.cells import read_header
    from gazegraph.io.tabular.table import read_table

    table = read_table(path, optional=KEYS)
    keys = [key for key in KEYS if key in table]
    if not keys:
        raise GazegraphError(
            f'"{path}" has no column named observer, trial or image. Add one to match its rows by.'
        )
    names = trials[keys].astype(str).map(lambda cell: normalize("NFC", cell.strip()))
    for key in keys:
        spelled = _spellings(set(names[key]), set(table[key]), key == "image")
        names[key] = [spelled.get(name, name) for name in names[key]]
    theirs, ours = pd.MultiIndex.from_frame(table[keys]), pd.MultiIndex.from_frame(names)
    if theirs.has_duplicates:
        twice = ", ".join(table[keys][theirs.duplicated()].iloc[0])
        raise GazegraphError(
            f'"{path}" has two rows for {twice}. Keep one, or add a column that tells them apart '
            "(observer, trial or image)."
        )
    unmatched = int((~ours.isin(theirs)).sum())
    if unmatched == len(ours):
        raise GazegraphError(
            f'no row of "{path}" matches a trial. Write its {" and ".join(keys)} as the data has '
            f"them, such as {', '.join(map(str, trials[keys].iloc[0]))}."
        )
    values = table.drop(columns=keys)
    if read_header(path, lambda found: keys[0] in found).separator != ",":
        values = values.apply(_with_points)
    return values.set_axis(theirs).reindex(ours).set_axis(trials.index), unmatched
