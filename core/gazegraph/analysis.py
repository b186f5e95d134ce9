"""`analyze`, as Python calls it."""

import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from gazegraph.classify.whole_study import understand_study
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen, Size
from gazegraph.images import ImageFolder
from gazegraph.io.options import ReadOptions
from gazegraph.settings import Settings
from gazegraph.study.loading import load_study
from gazegraph.study.study import Study

File = str | os.PathLike[str]


def analyze(
    inputs: File | Sequence[File],
    images: File | None = None,
    *,
    screen_px: Size | None = None,
    screen_cm: tuple[float, float] | None = None,
    distance_cm: float | None = None,
    px_per_degree: float | None = None,
    rois: File | None = None,
    conditions: File | None = None,
    scenes: bool = True,
    detections_as_rois: bool = False,
    jobs: int = 1,
    skip_bad_files: bool = False,
    **options: Any,
) -> Study:
    """Read recordings, tables, folders or patterns, and return their tables.

    `options` are the fields of `Settings` and `ReadOptions`, named as on the command line. A file
    that cannot be read is an error, unless `skip_bad_files` leaves it to `Study.failures`.
    `scenes=False` saves the time of the verdicts and detections.
    """
    reading = {f.name: options.pop(f.name) for f in fields(ReadOptions) if f.name in options}
    if unknown := options.keys() - {f.name for f in fields(Settings)}:
        raise TypeError(f"analyze() has no option named {', '.join(sorted(unknown))}")
    reading.setdefault("screen", Screen.described(screen_px, screen_cm, distance_cm, px_per_degree))
    folder = None if images is None else ImageFolder(Path(images))
    how = ReadOptions(**reading, images=folder, rois=None if rois is None else Path(rois))
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    study = load_study([Path(path) for path in given], how, options, jobs)
    if study.failures and not skip_bad_files:
        raise GazegraphError("\n".join(study.failures.values()))
    if conditions is not None:
        study.join_conditions(Path(conditions))
    if scenes:
        understand_study(study, detections_as_rois=detections_as_rois)
    return study
