"""`analyze`, as Python calls it."""

import functools
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, cast, get_type_hints

from gazegraph.classify.whole_study import has_maps, understand_study
from gazegraph.errors import Arguments, GazegraphError, as_arguments, in_python
from gazegraph.geometry import Screen, Size
from gazegraph.images import ImageFolder
from gazegraph.io.options import ReadOptions
from gazegraph.settings import Binning, DriftSource, FixationSource
from gazegraph.study.loading import load_study
from gazegraph.study.options import AnalysisOptions
from gazegraph.study.settings_file import read_settings
from gazegraph.study.study import Study

File = str | os.PathLike[str]
COMMAND_ONLY: dict[str, Any] = {"out": Path, "report": bool, "predicted": bool}
"""These say what the command writes, and change no table."""


def _with_settings(function: Callable[Arguments, Study]) -> Callable[Arguments, Study]:
    """Take the arguments that the caller leaves out from the file named by `settings`."""

    @functools.wraps(function)
    def called(*given: Arguments.args, **named: Arguments.kwargs) -> Study:
        own = inspect.signature(function).bind(*given, **named).arguments
        stored = stored_options(Path(own["settings"])) if own.get("settings") else {}
        usable = {name: value for name, value in stored.items() if name not in COMMAND_ONLY}
        return cast(Callable[..., Study], function)(**usable | own)

    return called


def stored_options(path: Path) -> dict[str, Any]:
    """Return the options in a file of settings, as the arguments of `analyze`."""
    hints = get_type_hints(analyze) | COMMAND_ONLY
    return read_settings(path, {k: v for k, v in hints.items() if k not in ("settings", "return")})


@in_python
@_with_settings
def analyze(
    inputs: File | Sequence[File] = (),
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
    fixations: FixationSource | None = None,
    trial_start: str | None = None,
    trial_end: str | None = None,
    placement: str | None = None,
    radius_deg: float | None = None,
    binning: Binning | None = None,
    min_fixation_s: float | None = None,
    max_blink_s: float | None = None,
    period: str | Sequence[str] | None = None,
    bin_ms: float | None = None,
    outside_as_lost: bool = False,
    exclude: File | Sequence[File] | None = None,
    min_trials: int | None = None,
    max_lost: float | None = None,
    max_off_screen: float | None = None,
    max_precision_deg: float | None = None,
    max_accuracy_deg: float | None = None,
    compare: str | Sequence[str] | None = None,
    permutations: int | None = None,
    seed: int | None = None,
    samples: bool = False,
    pupil: bool = False,
    pupil_baseline: str | None = None,
    pupil_pad_ms: float | None = None,
    pupil_max_gap_ms: float | None = None,
    drift: DriftSource | None = None,
    cross_px: tuple[float, float] | None = None,
    max_drift_deg: float | None = None,
    mne_events: bool = False,
    eeg_stream: str | None = None,
    settings: File | None = None,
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
    analysis = AnalysisOptions.given(locals())
    read = ReadOptions(
        stream=stream,
        markers=markers,
        profile=profile,
        coordinates=coordinates,
        eye=eye or ReadOptions.eye,
        fixations=fixations or ReadOptions.fixations,
        stated=("eye",) * bool(eye) + ("fixations",) * bool(fixations),
        trial_start=trial_start,
        trial_end=trial_end,
        placement=placement,
        screen=Screen.described(screen_px, screen_cm, distance_cm, px_per_degree),
        images=None if images is None else ImageFolder(Path(images)),
        columns=dict(columns or {}),
        observer=observer,
        rois=None if rois is None else Path(rois),
    )
    given = {
        "radius_deg": radius_deg,
        "binning": binning,
        "min_fixation_s": min_fixation_s,
        "max_blink_s": max_blink_s,
    }
    changes = {name: value for name, value in given.items() if value is not None}
    paths = list(map(Path, [inputs] if isinstance(inputs, str | os.PathLike) else inputs))
    table = None if conditions is None else Path(conditions)
    study = load_study(paths, read, changes, jobs, conditions=table, analysis=analysis)
    if study.failures and not skip_bad_files:
        raise GazegraphError("\n".join(study.failures.values()))
    if scenes or detections_as_rois:
        understand_study(study, detections_as_rois=detections_as_rois)
    else:
        has_maps(study)  # pooling needs them too
    study.run |= {"scenes": scenes, "detections_as_rois": detections_as_rois}
    study.check_analysis()
    study.failures = {path: as_arguments(why) for path, why in study.failures.items()}
    study.notes = list(map(as_arguments, study.notes))
    return study
