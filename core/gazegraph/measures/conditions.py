"""Joining the experimenter's table of conditions to the trials."""

from pathlib import Path, PureWindowsPath
from unicodedata import normalize

import pandas as pd

from gazegraph.errors import GazegraphError
from gazegraph.images import SUFFIXES

KEYS = ("observer", "trial", "image")


def image_key(name: str, with_folder: bool) -> str:
    path = PureWindowsPath(name.casefold())
    stem = path.stem if path.suffix in SUFFIXES else path.name
    return f"{path.parent.name}/{stem}" if with_folder else stem


def conditions_of(trials: pd.DataFrame, path: Path) -> tuple[pd.DataFrame, int]:
    """Return the table's other columns for each row of `trials`, and how many rows have none."""
    from gazegraph.io.table import read_table

    table = read_table(path)
    table = table.rename(columns=lambda n: n.casefold() if n.casefold() in KEYS else n)
    keys = [key for key in KEYS if key in table]
    if not keys:
        raise GazegraphError(
            f'"{path}" has no column named observer, trial or image. Add one to match its rows by.'
        )
    with_folder = any("/" in image for image in trials["image"].unique())

    def matchable(frame: pd.DataFrame) -> pd.MultiIndex:
        text = frame[keys].fillna("").astype(str).map(lambda cell: normalize("NFC", cell.strip()))
        if "image" in keys:
            text["image"] = [image_key(name, with_folder) for name in text["image"]]
        return pd.MultiIndex.from_frame(text)

    theirs, ours = matchable(table), matchable(trials)
    if theirs.has_duplicates:
        twice = ", ".join(theirs[theirs.duplicated()][0])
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
    values = table.drop(columns=keys).set_axis(theirs).reindex(ours)
    return values.set_axis(trials.index), unmatched
