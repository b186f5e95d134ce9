"""Which column of a table holds what: by the user's word, and by what is left over."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from gazegraph._utils.arrays import Ints
from gazegraph.errors import GazegraphError
from gazegraph.io.labels import LABELS
from gazegraph.io.tabular.header import key
from gazegraph.io.tabular.table import PER_SECOND, Table
from gazegraph.io.timeline import Trial

_TIMES = ("time", "onset", "duration", "media", "marker")
_NAMES = ("x", "y", "pupil", "image", "observer", "trial", "index", "marker")


def _without_unit(column: str) -> str:
    """
    >>> _without_unit("time_ms"), _without_unit("time_pressure")
    ('time', 'time_pressure')
    """
    stem, _, unit = column.rpartition("_")
    return stem if stem in _TIMES and unit in PER_SECOND else column


def _checked(table: Table, columns: Mapping[str, str]) -> dict[str, str]:
    """Return the key of the table's own column for each of ours."""
    for ours, theirs in columns.items():
        if key(ours) not in _NAMES and _without_unit(key(ours)) == key(ours):
            raise GazegraphError(
                f'--columns names "{ours}". Choose from {", ".join(_NAMES)}, time_s, onset_s, '
                "duration_ms, media_s and marker_s, where each time may end in _s, _ms, _us or _ns."
            )
        if key(theirs) not in table:
            raise GazegraphError(
                f'"{table.path}" has no column "{theirs}", which --columns names. '
                f"Its columns are {table.listing()}."
            )
    return {key(ours): key(theirs) for ours, theirs in columns.items()}


def renamed(table: Table, columns: Mapping[str, str]) -> Table:
    """Put the columns that the user names in place of those with our names."""
    named = _checked(table, columns)
    own = {theirs: ours for ours, theirs in named.items()}
    taken = set(map(_without_unit, named))
    keys = [own.get(k, "" if _without_unit(k) in taken else k) for k in table.keys]
    # One column may serve as two of ours, such as the image and the trial.
    again = {
        ours: table.keys.index(theirs) for ours, theirs in named.items() if own[theirs] != ours
    }
    return replace(
        table,
        keys=[*keys, *again],
        names=table.names + [table.names[at] for at in again.values()],
        columns=table.columns + [table.columns[at] for at in again.values()],
    )


def chosen_labels(table: Table, columns: Mapping[str, str], *usual: str) -> list[str]:
    """Return the columns of the observer, image and trial: the user's, or else a format's own."""
    named = _checked(
        table, {ours: theirs for ours, theirs in columns.items() if key(ours) in LABELS}
    )
    return [named.get(ours, theirs) for ours, theirs in zip(LABELS, usual, strict=True)]


def unused_columns(table: Table, columns: Mapping[str, str]) -> list[str]:
    """Return a note on what the user names in vain, where `chosen_labels` is all that is read."""
    unused = [f"{ours}={theirs}" for ours, theirs in columns.items() if key(ours) not in LABELS]
    note = (
        f'--columns "{",".join(unused)}" is not used for "{table.path}". Name x and y too, and it '
        "is read as a plain table."
    )
    return [note] if unused else []


def with_variables(
    trials: Sequence[Trial], table: Table, rows: Sequence[Ints], spare: Collection[str]
) -> tuple[list[Trial], dict[str, list[int]]]:
    """Give the trials those `spare` columns that have one value a trial.

    The others are returned too, each with the places of the trials within which it changes.
    """
    variables, varying = {}, {}
    if spare:
        firsts = np.array([own[0] for own in rows])
        order, owner = np.concatenate(rows), np.repeat(np.arange(len(rows)), list(map(len, rows)))
        as_spelled, within = replace(table, keys=table.names), np.diff(owner) == 0
        heads = as_spelled.take(firsts)
        in_order = (
            as_spelled if np.array_equal(order, np.arange(len(table))) else as_spelled.take(order)
        )
        for name, column in zip(table.names, table.keys, strict=True):
            if column not in spare or not name:
                continue
            if table.names.count(name) > 1:
                varying[name] = list(range(len(rows)))
            elif (changes := in_order.changes(name) & within).any():
                varying[name] = np.flatnonzero(np.bincount(owner[1:][changes])).tolist()
            elif any(texts := heads.texts(name)):
                variables[name] = texts
    described = [
        trial._replace(
            start=replace(trial.start, variables={n: v[at] for n, v in variables.items()})
        )
        for at, trial in enumerate(trials if variables else ())
    ]
    return described or list(trials), varying
