"""`analyze`, as Python calls it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from gazegraph.classify.whole_study import understand_study
from gazegraph.errors import GazegraphError, as_arguments, in_python
from gazegraph.geometry import Screen, Size
from gazegraph.images import ImageFolder
from gazegraph.io.options import ReadOptions
from gazegraph.settings import Binning, FixationSource
from gazegraph.study.loading import load_study
from gazegraph.study.study import Study

File = str | os.PathLike[str]


@in_python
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
    columns: Mapping[str, str] | None = None,
    observer: str | None = None,
    stream: str | None = None,
    markers: str | None = None,
    profile: str | None = None,
    coordinates: str | None = None,
    eye: Literal["both", "left", "right"] | None = None,
    fixations: FixationSource = "detect",
    trial_start: str | None = None,
    trial_end: str | None = None,
    placement: str | None = None,
    radius_deg: float | None = None,
    binning: Binning | None = None,
    min_fixation_s: float | None = None,
    max_blink_s: float | None = None,
    scenes: bool = True,
    detections_as_rois: bool = False,
    jobs: int = 1,
    skip_bad_files: bool = False,
) -> Study:
    """Read recordings, tables, folders or patterns, and return their tables.

    The arguments are the options of `gazegraph analyze`, and docs/api.md describes each. None
    leaves a setting as the recording has it, or at its default. A file that cannot be read is an
    error, unless `skip_bad_files` leaves it to `Study.failures`.
    """
    read = ReadOptions(
        stream=stream,
        markers=markers,
        profile=profile,
        coordinates=coordinates,
        eye=eye or ReadOptions.eye,
        fixations=fixations,
        trial_start=trial_start,
        trial_end=trial_end,
        placement=placement,
        screen=Screen.described(screen_px, screen_cm, distance_cm, px_per_degree),
        images=None if images is None else ImageFolder(Path(images)),
        columns=dict(columns or {}),
        observer=observer,
        rois=None if rois is None else Path(rois),
    )
    settings = {
        "radius_deg": radius_deg,
        "binning": binning,
        "min_fixation_s": min_fixation_s,
        "max_blink_s": max_blink_s,
    }
    changes = {name: value for name, value in settings.items() if value is not None}
    paths = list(map(Path, [inputs] if isinstance(inputs, str | os.PathLike) else inputs))
    table = None if conditions is None else Path(conditions)
    study = load_study(paths, read, changes, jobs, conditions=table)
    if study.failures and not skip_bad_files:
        raise GazegraphError("\n".join(study.failures.values()))
    if scenes or detections_as_rois:
        understand_study(study, detections_as_rois=detections_as_rois)
    study.failures = {path: as_arguments(why) for path, why in study.failures.items()}
    study.notes = list(map(as_arguments, study.notes))
    return study
