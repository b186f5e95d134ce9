"""Scoring a whole study: between its observers or groups, and against predictions or a model."""

from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from gazegraph._utils.arrays import Floats
from gazegraph._utils.progress import Progress, no_progress
from gazegraph._utils.wording import counted, quoted
from gazegraph.errors import GazegraphError
from gazegraph.io.tabular.table import read_table
from gazegraph.scanpath.metrics.evaluation import (
    OBSERVERS,
    CentreBias,
    Rows,
    as_table,
    model_rows,
    pair_rows,
)
from gazegraph.scanpath.model import Model
from gazegraph.scanpath.predictor import Predictor
from gazegraph.scanpath.recorded import Recorded, recorded_paths
from gazegraph.scanpath.tables import is_predicted, read_predictions
from gazegraph.study.study import Study

_PAIRS_AT_ONCE = 30_000
_KEYS = ["source", "against", "image"]


def score_study(
    study: Study,
    predicted: Path | None = None,
    model: Model | None = None,
    masks: Path | None = None,
    groups: Path | None = None,
    multimatch: bool = False,
    progress: Progress = no_progress,
    every_pair: bool = True,
) -> pd.DataFrame:
    """Return a row for each pair of paths on an image. What is left out goes to the notes.

    Pairs grow with the square of the observers. Without `every_pair` each image has only their
    means, which give the same summary.
    """
    if masks is not None and model is None:
        raise GazegraphError("only a model uses masks. Give --model, or leave out --masks.")
    recorded = recorded_paths(study)
    observers = {observer for seen in recorded for observer in seen.observers}
    if any(map(is_predicted, observers)):
        raise GazegraphError(
            "the input holds predicted paths, which would count as observers. "
            "Give that file with --predicted."
        )
    group_of = _groups(groups, observers) if groups else None
    paths: dict[str, dict[str, Floats]] = {}
    if predicted is not None:
        paths, unknown = read_predictions(predicted, [seen.image for seen in recorded])
        if unknown:
            study.notes.append(f"these predicted images were not viewed: {quoted(unknown)}.")
        if lacking := [seen.image for seen in recorded if seen.image not in paths]:
            study.notes.append(f"left out, for lack of a prediction: {quoted(lacking)}.")
        recorded = [seen for seen in recorded if seen.image in paths]
    study.notes += _score_notes(recorded, model)
    centre, tables = CentreBias(recorded if model else []), []
    folder = model.recipe.masks_in(masks) if model else None
    waiting: list[Rows] = []
    count = 0
    for seen in progress(recorded, "Scoring", len(recorded)):
        parts = _in_parts(seen, None, multimatch)
        if paths:
            parts = chain(parts, _in_parts(seen, paths[seen.image], multimatch))
        if model is not None:
            field = model.recipe.field(seen.require_picture(), seen.px_per_degree, folder)
            parts = chain(parts, model_rows(Predictor(model, field), seen, centre, multimatch))
        for part in parts:
            waiting.append(part)
            count += len(part["image"])
            if count >= _PAIRS_AT_ONCE:
                tables.append(_table(waiting, group_of, every_pair))
                waiting, count = [], 0
    if count:
        tables.append(_table(waiting, group_of, every_pair))
    if not tables:
        raise GazegraphError(
            "no image has more than one observer, so there is nothing to compare. "
            "Give more observers, --predicted FILE or --model FILE."
        )
    if every_pair:
        return pd.concat(tables, ignore_index=True)
    totals = pd.concat(tables).groupby(_KEYS, sort=False).sum()
    return pd.DataFrame(totals["sum"] / totals["count"]).reset_index()


def _in_parts(
    seen: Recorded, predicted: Mapping[str, Floats] | None, multimatch: bool
) -> Iterator[Rows]:
    """Score a few of the predicted paths, or of the observers' own, at a time."""
    names = np.array(list(predicted or seen.observers))
    paths = list(predicted.values() if predicted else seen.paths)
    step = max(_PAIRS_AT_ONCE // len(seen.paths), 1)
    for start in range(0, len(paths), step):
        # An observer may have several paths, so their places stand in for their names.
        some = {str(at): path for at, path in enumerate(paths[start : start + step], start)}
        rows = pair_rows(seen, "predicted" if predicted else OBSERVERS, some, multimatch)
        rows["path"] = np.repeat(names[start : start + step], len(seen.paths))
        others = (rows["path"] != rows["observer"]) | bool(predicted)
        yield {name: column[others] for name, column in rows.items()}


def _table(parts: list[Rows], group_of: dict[str, str] | None, every_pair: bool) -> pd.DataFrame:
    """Return the pairs, or the sums and counts of their scores."""
    pairs = as_table(parts)
    if group_of is not None:
        pairs["against"] = pairs["observer"].map(group_of)
        pairs["source"] = pairs["source"].where(
            pairs["source"] != OBSERVERS, pairs["path"].map(group_of)
        )
    if every_pair:
        return pairs
    grouped = pairs.drop(columns=["path", "observer"]).groupby(_KEYS, sort=False)
    return pd.concat({"sum": grouped.sum(), "count": grouped.count()}, axis=1)


def _score_notes(recorded: list[Recorded], model: Model | None) -> list[str]:
    notes = []
    if sizeless := [seen.image for seen in recorded if seen.size is None]:
        notes.append(f"ScanMatch and MultiMatch need the size of {quoted(sizeless)}. See --images.")
    if model and (seen := len({seen.image for seen in recorded} & set(model.images))):
        notes.append(
            f"the model was trained on {counted(seen, 'image')} of the same name, so its scores "
            "may be too high."
        )
    return notes


def _groups(file: Path, observers: set[str]) -> dict[str, str]:
    table = read_table(file, ["observer", "group"])[["observer", "group"]]
    table["group"] = table.groupby(table["group"].str.casefold())["group"].transform("first")
    table = table[table["group"] != ""].drop_duplicates()
    if (twice := table["observer"].duplicated()).any():
        observer = table["observer"][twice].iloc[0]
        raise GazegraphError(f'"{file}" puts "{observer}" in two groups. Keep one.')
    if missing := sorted(observers - set(table["observer"])):
        raise GazegraphError(f'"{file}" gives no group for "{missing[0]}". Add a row for each.')
    return dict(zip(table["observer"], table["group"], strict=True))
