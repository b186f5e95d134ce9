"""Predicted paths as a table, written and read back."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from gazegraph._utils.arrays import Floats
from gazegraph._utils.progress import Progress, no_progress
from gazegraph.errors import GazegraphError
from gazegraph.images import ImageFolder, Picture
from gazegraph.io.tabular.table import read_table
from gazegraph.scanpath.model import Model
from gazegraph.scanpath.predictor import Predictor
from gazegraph.scanpath.recipe import have_maps
from gazegraph.study.image_column import matched_images

COLUMNS = ["image", "index", "x", "y", "duration_ms", "observer", "model"]
"""With `observer` and `duration_ms`, this is a table of fixations that every command reads."""


def is_predicted(observer: str) -> bool:
    return re.fullmatch(r"predicted( \d+)?", observer) is not None


def predict_folder(
    folder: ImageFolder,
    length: int,
    samples: int = 0,
    seed: int = 0,
    px_per_degree: float | None = None,
    model: Model | None = None,
    masks: Path | None = None,
    progress: Progress = no_progress,
) -> tuple[pd.DataFrame, list[str]]:
    """Return each image's likeliest path or its samples, and why any image has none."""
    model = model or Model.shipped(have_maps([Picture(path) for path in folder.paths], progress))
    mask_folder = model.recipe.masks_in(masks)
    rows, failures = [], []
    for path in progress(folder.paths, "Predicting", len(folder.paths)):
        name, picture = folder.name(path), Picture(path)
        try:
            picture.load()
        except GazegraphError as error:
            failures.append(str(error))
            continue
        predictor = Predictor.of(picture, px_per_degree, model=model, masks=mask_folder)
        # Seeded by its name, an image gets the same samples whatever else is in the folder.
        seeds = {f"predicted {n + 1}": [seed, n, *name.encode()] for n in range(samples)}
        for observer, own_seed in seeds.items() or [("predicted", None)]:
            for index, fixation in enumerate(predictor.path(length, own_seed)):
                rows.append((name, index, *fixation, observer, str(predictor.model.recipe)))
    return pd.DataFrame(rows, columns=COLUMNS).round({"x": 3, "y": 3, "duration_ms": 1}), failures


def read_predictions(
    file: Path, images: Sequence[str]
) -> tuple[dict[str, dict[str, Floats]], list[str]]:
    """Return the paths for each of `images` by their names, and the file's other images."""
    numbers = ["index", "x", "y", "duration_ms"]
    table = read_table(file, ["image", *numbers[:3]], optional=["observer"], numbers=numbers)
    table = table.reindex(columns=["image", "observer", *numbers]).fillna({"observer": 0})
    if (empty := table[numbers[:3]].isna().any(axis=1)).any():
        raise GazegraphError(f'row {empty.idxmax()} of "{file}" lacks index, x or y. Fill it in.')
    image_of = matched_images(file, table["image"], images)
    table["image"] = [image_of.get(name, name) for name in table["image"]]
    if (twice := table.duplicated(["image", "observer", "index"])).any():
        raise GazegraphError(
            f'row {twice.idxmax()} of "{file}" repeats an image and an index. Remove it, or tell '
            'the paths apart in a column "observer".'
        )
    paths: dict[str, dict[str, Floats]] = {}
    for (image, observer), rows in table.sort_values("index").groupby(["image", "observer"]):
        named = paths.setdefault(str(image), {})
        named[str(observer or "predicted")] = np.asarray(rows[numbers[1:]], float)
    unknown = [image for image in paths if image not in images]
    if len(unknown) == len(paths):
        raise GazegraphError(
            f'"{file}" has no path for an image that was viewed, such as "{images[0]}". '
            "Check the names."
        )
    return paths, unknown
