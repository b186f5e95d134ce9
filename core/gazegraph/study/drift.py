"""Correcting drift afterwards: one shift for each trial, from a look at a known place."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from gazegraph._utils.wording import counted, trials_listed
from gazegraph.errors import GazegraphError
from gazegraph.inputs import GazeCheck
from gazegraph.io.recording import Recording
from gazegraph.pipeline.trial import Drift, Trial
from gazegraph.study.options import AnalysisOptions

CORRECTED = "corrected"
ON_CROSS_S = 0.1
"""No eye answers a new picture this soon, so a fixation that begins by then is on the cross."""
_Error = tuple[float, float] | str
"""Gaze minus its target in screen pixels, or why that is not known."""
_LACKING = {
    "cross": "no fixation at the start",
    "check": "no gaze check before it",
    "eyelink": "no DRIFTCORRECT before it",
}


def drifts(recording: Recording, trials: list[Trial], options: AnalysisOptions) -> list[Drift]:
    """Return the correction of each of a recording's trials."""
    if options.drift == "cross":
        errors = [_on_cross(trial, options.cross_px) for trial in trials]
    elif options.drift == "check":
        errors = list(_at_checks(recording, trials))
    else:
        errors = list(_at_drift_checks(recording, trials))
    found = []
    for trial, error in zip(trials, errors, strict=True):
        if isinstance(error, str):
            found.append(Drift(outcome=error))
        elif (degrees := math.hypot(*error) / trial.px_per_degree) > options.max_drift_deg:
            found.append(Drift(error_deg=degrees, outcome="over the limit"))
        else:
            found.append(Drift(-error[0], -error[1], degrees, CORRECTED))
    return found


def _on_cross(trial: Trial, cross_px: tuple[float, float] | None) -> _Error:
    picture = trial.picture and trial.picture.stimulus
    # Gaze on a picture that has no place on the screen is in that picture's pixels.
    area = (picture and not picture.rect and picture.size) or trial.screen.size_px
    if cross_px is None:
        if not area:
            raise GazegraphError(
                "--drift cross needs the place of the cross. Give --screen-px WxH for one in the "
                "centre, or --cross-px X,Y."
            )
        cross_px = area[0] / 2, area[1] / 2
    if not trial.fixations or (first := trial.fixations[0]).onset_s > trial.start_s + ON_CROSS_S:
        return _LACKING["cross"]
    return first.x - cross_px[0], first.y - cross_px[1]


def _at_checks(recording: Recording, trials: list[Trial]) -> Iterator[_Error]:
    checks = [item for item in recording.inputs if isinstance(item, GazeCheck)]
    for trial in trials:
        last = next((check for check in checks[::-1] if check.time_s <= trial.start_s), None)
        yield _LACKING["check"] if last is None else last.error_px or "the check kept no error"


def _at_drift_checks(recording: Recording, trials: list[Trial]) -> Iterator[_Error]:
    """Only a check since the trial before counts, as the tracker may have been calibrated since."""
    times_s, before_s = [time_s for time_s, *_ in recording.drift_errors], -math.inf
    for trial in trials:
        at = bisect_right(times_s, trial.start_s) - 1
        yield (
            recording.drift_errors[at][1:]
            if at >= 0 and times_s[at] >= before_s
            else _LACKING["eyelink"]
        )
        before_s = trial.start_s


def drift_notes(trials: list[Trial], options: AnalysisOptions) -> Iterator[str]:
    skipped = defaultdict(list)
    for trial in trials:
        skipped[trial.drift.outcome].append((trial.observer, trial.name))
    if options.drift and skipped.keys() == {_LACKING[options.drift]}:
        raise GazegraphError(
            f"--drift {options.drift} can correct nothing: every trial has "
            f"{_LACKING[options.drift]}. Choose another of cross, check and eyelink, or none."
        )
    for why, own in skipped.items():
        if why not in ("", CORRECTED):
            yield f"drift stays in {counted(len(own), 'trial')}, {why} ({trials_listed(own)})."


def with_drift(rows: pd.DataFrame, trials: list[Trial]) -> pd.DataFrame:
    """Add each trial's correction to its row."""
    columns = ["drift_x_px", "drift_y_px", "drift_deg", "drift"]
    return rows.join(pd.DataFrame([trial.drift for trial in trials], columns=columns))
