"""Joining the experimenter's table of conditions to the trials."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from gazegraph._utils.spelling import loosely, unlike
from gazegraph._utils.wording import listed, trials_listed
from gazegraph.errors import GazegraphError
from gazegraph.images.names import UNKNOWN_SCREEN, image_stem, same_image
from gazegraph.pipeline.trial import Trial, joined
from gazegraph.pipeline.viewing import Viewing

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

    table = read_table(path, optional=(*KEYS, "stimulus"))
    keys = [key for key in KEYS if key in table]
    if "stimulus" in table and "stimulus" in trials:
        # Where it names none of the trials' stimuli, it is a condition like any other.
        roles = spelled_as(trials["stimulus"], table["stimulus"], "stimulus")
        keys += ["stimulus"] * bool({*roles} & {*table["stimulus"]} - {""})
    if not keys:
        raise GazegraphError(
            f'"{path}" has no column named observer, trial or image, and none that names its '
            "stimuli. Add one to match its rows by."
        )
    names = pd.DataFrame({key: spelled_as(trials[key], table[key], key) for key in keys})
    theirs, ours = pd.MultiIndex.from_frame(table[keys]), pd.MultiIndex.from_frame(names)
    if theirs.has_duplicates:
        twice = ", ".join(table[keys][theirs.duplicated()].iloc[0])
        raise GazegraphError(
            f'"{path}" has two rows for {twice}. Keep one, or add a column that tells them apart '
            "(observer, trial, image or stimulus)."
        )
    if not ours.isin(theirs).any():
        raise GazegraphError(
            f'no row of "{path}" matches a trial. Write its {" and ".join(keys)} as the data has '
            f"them, such as {', '.join(map(str, trials[keys].iloc[0]))}."
        )
    values = table.drop(columns=keys)
    header = read_header(path, lambda found: keys[0] in found)
    values = values.rename(
        columns={loosely(n): n for n in header.names if loosely(n) == "stimulus"}
    )
    # Where the table's numbers have decimal points, a cell such as `1,2` is a list.
    if not any(re.fullmatch(r"[-+]?\d+\.\d+", cell) for cell in values.to_numpy().flat):
        values = values.apply(_with_points, args=(header.separator,))
    found = values.set_axis(theirs).reindex(ours).set_axis(trials.index)
    if "stimulus" in trials and "image" in keys and "stimulus" not in keys:
        # A row with no image is for a trial that has none, and not for every text and shape.
        found[(trials["image"] == "") & (trials["stimulus"] != "")] = None
    return found


def join_conditions(trials: list[Trial], path: Path) -> tuple[frozenset[str], list[str]]:
    """Add the table's columns to the variables. Returns their names, and notes.

    A row that names an image or a stimulus is about that one. Its trial gets the values of all.
    """
    stimuli = [(t, v) for t in trials for v in t.stimuli if v.name or len(t.stimuli) > 1]
    keys = [(t.observer, t.name, t.image, "") for t in trials]
    keys += [(t.observer, t.name, v.stimulus.image, v.name) for t, v in stimuli]
    table = conditions_of(pd.DataFrame(keys, columns=[*KEYS, "stimulus"]), path)
    taken = {name for trial in trials for name in trial.variables}
    free = {name: unlike(name, {*taken, *table}, "_condition") for name in taken}
    table = table.rename(columns=free)
    found = [
        {str(name): cell for name, cell in zip(table, row, strict=True) if isinstance(cell, str)}
        for row in table.to_numpy().tolist()
    ]
    own: dict[Trial, dict[Viewing, dict[str, str]]] = defaultdict(dict)
    for (trial, viewing), values in zip(stimuli, found[len(trials) :], strict=True):
        own[trial][viewing] = values
    unmatched, lacking, blank = [], [], dict.fromkeys(map(str, table), "")
    for trial, whole in zip(trials, found, strict=False):
        rows = [row for row in (whole, *own[trial].values()) if row]
        if not rows:
            unmatched.append((trial.observer, trial.name))
            continue
        trial.variables |= {name: joined(row[name] for row in rows) for name in blank}
        for viewing, values in own[trial].items():
            viewing.variables |= values or whole or blank
            image = viewing.stimulus.image
            if not (values or whole) and image and not image.startswith(UNKNOWN_SCREEN):
                lacking.append(f"{image} as {viewing.name}" if viewing.name else image)
    notes = []
    if unmatched and blank:
        note = f'{len(unmatched)} trials have no row in "{path}", and so no conditions'
        notes.append(f"{note} ({trials_listed(unmatched)}).")
    if lacking and blank:
        notes.append(
            f'these pictures have no row in "{path}", though others in their trials do, and so no '
            f"conditions: {listed(lacking)}."
        )
    return frozenset(table.columns), notes
