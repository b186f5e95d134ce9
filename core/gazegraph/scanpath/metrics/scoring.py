"""Scoring a whole study: between its observers or groups, and against predictions or a model."""

from pathlib import Path

import pandas as pd

from gazegraph._utils.arrays import Floats
from gazegraph._utils.progress import Progress, no_progress
from gazegraph.errors import GazegraphError
from gazegraph.io.tabular.table import read_table
from gazegraph.scanpath.metrics.evaluation import (
    OBSERVERS,
    CentreBias,
    as_table,
    model_rows,
    pair_rows,
)
from gazegraph.scanpath.model import Model
from gazegraph.scanpath.predictor import Predictor
from gazegraph.scanpath.recorded import Recorded, recorded_paths
from gazegraph.scanpath.tables import is_predicted, read_predictions
from gazegraph.study.study import Study


def score_study(
    study: Study,
    predicted: Path | None = None,
    model: Model | None = None,
    masks: Path | None = None,
    groups: Path | None = None,
    multimatch: bool = False,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """Return a row for each pair of paths on an image. Doubts are told in the study's notes."""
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
            study.notes.append(
                f'{len(unknown)} predicted images, such as "{unknown[0]}", were not viewed.'
            )
        viewed, recorded = len(recorded), [seen for seen in recorded if seen.image in paths]
        if len(recorded) < viewed:
            study.notes.append(f"{viewed - len(recorded)} images have no prediction: left out.")
    study.notes += _doubts(recorded, model)
    centre, parts = CentreBias(recorded if model else []), []
    folder = model.recipe.masks_in(masks) if model else None
    for seen in progress(recorded, "Scoring", len(recorded)):
        parts.append(pair_rows(seen, multimatch=multimatch))
        if paths:
            parts.append(pair_rows(seen, "predicted", paths[seen.image], multimatch))
        if model is not None:
            field = model.recipe.field(seen.require_picture(), seen.px_per_degree, folder)
            parts += model_rows(Predictor(model, field), seen, centre, multimatch)
    pairs = as_table(parts)
    if pairs.empty:
        raise GazegraphError(
            "no image has more than one observer, so there is nothing to compare. "
            "Give more observers, --predicted FILE or --model FILE."
        )
    if group_of is not None:
        pairs["against"] = pairs["observer"].map(group_of)
        pairs["source"] = pairs["source"].where(
            pairs["source"] != OBSERVERS, pairs["path"].map(group_of)
        )
    return pairs


def _doubts(recorded: list[Recorded], model: Model | None) -> list[str]:
    doubts = []
    if sizeless := sum(seen.size is None for seen in recorded):
        doubts.append(
            f"ScanMatch and MultiMatch need an image's size, which {sizeless} lack. Give --images."
        )
    if model and (seen := len({seen.image for seen in recorded} & set(model.images))):
        doubts.append(f"the model was trained on {seen} images of these names, which flatters it.")
    return doubts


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
