"""Joining the experimenter's table of conditions to the trials."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from gazegraph._utils.spelling import loosely
from gazegraph._utils.wording import trials_listed
from gazegraph.errors import GazegraphError
from gazegraph.images.names import image_stem, same_image
from gazegraph.pipeline.trial import Trial, joined

KEYS = ("observer", "trial", "image")


def _spellings(ours: set[str], theirs: set[str], are_images: bool) -> dict[str, str]:
    """Return the table's spelling of each of our names that it has in just one other."""
    loose = image_stem if are_images else loosely
    spare = defaultdict(list)
    for name in theirs - ours:
        spare[loose(name)].append(name)
    found = {}
    for name in ours - theirs:
        alike = [other for other in spare[loose(name)] if not are_images or same_image(name, other)]
        if len(alike) == 1:
            found[name] = alike[0]
    return found


def spelled_as(ours: Iterable[object], theirs: Iterable[str], key: str) -> list[str]:
    """Return our names for one of `KEYS` as a user's table spells them."""
    names = [normalize("NFC", str(name).strip()) for name in ours]
    spelled = _spellings(set(names), set(theirs), key == "image")
    return [spelled.get(name, name) for name in names]


def _with_points(cells: "pd.Series[str]", separator: str) -> "pd.Series[str]":
    """Return a column of numbers with points for its decimal commas, as in our other columns.

    `1,2` may be a list and `1,200` a price. A cell such as `0,5` settles it. So does `1,2` between
    semicolons, which spreadsheets use where the comma is decimal.
    """
    numeric = cells.str.fullmatch(r"(?:[-+]?\d+(?:,\d+)?|NA)?").all()
    proof = {",": None, ";": r"[-+]?(?:0,|\d+,(?!\d{3}$))"}.get(separator, r"[-+]?0,")
    settled = proof is not None and cells.astype(object).str.match(proof).any()
    return cells.str.replace(",", ".") if numeric and settled else cells


def conditions_of(trials: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Return the table's other columns for each row of `trials`. NaN is no match."""
    from gazegraph.io.tabular.cells import read_header
    from gazegraph.io.tabular.table import read_table

    table = read_table(path, optional=KEYS)
    keys = [key for key in KEYS if key in table]
    if not keys:
        raise GazegraphError(
            f'"{path}" has no column named observer, trial or image. Add one to match its rows by.'
        )
    names = pd.DataFrame({key: spelled_as(trials[key], table[key], key) for key in keys})
    theirs, ours = pd.MultiIndex.from_frame(table[keys]), pd.MultiIndex.from_frame(names)
    if theirs.has_duplicates:
        twice = ", ".join(table[keys][theirs.duplicated()].iloc[0])
        raise GazegraphError(
            f'"{path}" has two rows for {twice}. Keep one, or add a column that tells them apart '
            "(observer, trial or image)."
        )
    if not ours.isin(theirs).any():
        raise GazegraphError(
            f'no row of "{path}" matches a trial. Write its {" and ".join(keys)} as the data has '
            f"them, such as {', '.join(map(str, trials[keys].iloc[0]))}."
        )
    values = table.drop(columns=keys)
    separator = read_header(path, lambda found: keys[0] in found).separator
    values = values.apply(_with_points, args=(separator,))
    return values.set_axis(theirs).reindex(ours).set_axis(trials.index)


def join_conditions(trials: list[Trial], path: Path) -> tuple[frozenset[str], list[str]]:
    """Add the table's columns to the variables. Returns their names, and notes.

    A row that names an image is about that picture. Its trial gets the values of all its pictures.
    """
    pictures = [(trial, v) for trial in trials for v in trial.viewings if trial.picture is None]
    keys = [(t.observer, t.name, t.image) for t in trials]
    keys += [(t.observer, t.name, viewing.stimulus.image) for t, viewing in pictures]
    table = conditions_of(pd.DataFrame(keys, columns=list(KEYS)), path)
    taken = {name for trial in trials for name in trial.variables}
    table = table.rename(columns={name: f"{name}_condition" for name in taken})
    found = [
        {str(name): cell for name, cell in zip(table, row, strict=True) if isinstance(cell, str)}
        for row in table.to_numpy().tolist()
    ]
    own: dict[Trial, list[dict[str, str]]] = defaultdict(list)
    for (trial, viewing), values in zip(pictures, found[len(trials) :], strict=True):
        viewing.variables |= values
        own[trial] += [values] * bool(values)
    unmatched = []
    for trial, values in zip(trials, found, strict=False):
        if rows := own[trial] or [values] * bool(values):
            trial.variables |= {name: joined(row[name] for row in rows) for name in rows[0]}
        else:
            unmatched.append((trial.observer, trial.name))
    note = f'{len(unmatched)} trials have no row in "{path}", and so no conditions'
    notes = [f"{note} ({trials_listed(unmatched)})."] if unmatched and len(table.columns) else []
    return frozenset(table.columns), notes
