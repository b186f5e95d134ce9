"""Applying a file of defined ROIs to a study's trials, and notes on ROIs that seem wrong."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from gazegraph._utils.spelling import loosely
from gazegraph._utils.wording import quoted, trials_listed
from gazegraph.io.regions import RoiFile
from gazegraph.io.tabular.header import key
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.tracks import Track
from gazegraph.study.clips import following_notes


def add_rois(trials: list[Trial], file: RoiFile) -> list[str]:
    """Add the file's ROIs to each trial, and return notes on what of it was not used."""
    file.check_images({viewing.stimulus.image for trial in trials for viewing in trial.viewings})
    file.expect({name for trial in trials for name in trial.variables})
    for trial in trials:
        facts = trial.variables | {"observer": trial.observer, "trial": trial.name}
        trial.rois.add(None, file.on_screen(facts, trial.screen.size_px), from_file=True)
        for viewing in trial.viewings:
            own = facts | viewing.variables | {"trial": trial.name}
            tracks = file.on(viewing.stimulus, own, trial.screen.size_px, viewing.name)
            trial.rois.add(viewing, tracks, from_file=True)
    return [*file.unused(), *following_notes(trials)]


def take_back_rois(trials: list[Trial]) -> Iterator[str]:
    """Remove the ROIs that held in a live run only because their variable had not come up yet."""
    variables = set(map(key, {name for trial in trials for name in trial.variables}))
    gone = {t: t.rois.take_back(partial(_is_for_others, t, variables)) for t in trials if t.rois}
    if names := sorted({name for own in gone.values() for name in own}):
        where = trials_listed((trial.observer, trial.name) for trial, own in gone.items() if own)
        yield (
            f"during the run, {quoted(names)} also held before any trial had the variable that the "
            f"ROI file names ({where}). The tables leave that out."
        )


def _is_for_others(trial: Trial, variables: set[str], track: Track, on: Viewing | None) -> bool:
    facts = trial.variables | (on.variables if on else {})
    own = {(key(name), loosely(value)) for name, value in facts.items()}
    named, met = ({column for column, _ in cells} for cells in (track.where, own & {*track.where}))
    return bool(named & variables - met)


def roi_notes(trials: list[Trial]) -> Iterator[str]:
    """Name the ROIs that have a stimulus's name, or times that no trial has."""
    if names := sorted({name for trial in trials for name in trial.rois.renamed()}):
        yield (
            f"a stimulus and an ROI have the same name: {quoted(names)}. In those trials, the ROI "
            f'has _roi after it, as in "{names[0]}_roi".'
        )
    longest_s: dict[Track, float] = defaultdict(float)
    for trial in trials:
        for track in trial.rois.given():
            longest_s[track] = max(longest_s[track], trial.end_s - trial.start_s)
    fitting = {track.name for track, lasts_s in longest_s.items() if _fits(track, lasts_s)}
    if names := [track.name for track in longest_s if track.name not in fitting]:
        yield (
            f"the times of {quoted(names)} lie outside every trial. Check their unit, and count "
            "them from the trial's start."
        )


def _fits(track: Track, duration_s: float) -> bool:
    """Say whether a track is there in a trial, and has no keyframe far beyond its end."""
    times_s = [*(frame.time_s for frame in track.keyframes), math.inf]
    spans = zip(track.keyframes, pairwise(times_s), strict=True)
    there = [(from_s, to_s) for frame, (from_s, to_s) in spans if frame.region and from_s < to_s]
    glides = any(a.glides and b.time_s > 2 * duration_s for a, b in pairwise(track.keyframes))
    is_far = glides or any(from_s > 2 * duration_s for from_s, _ in there)
    return not is_far and any(from_s < duration_s and to_s > 0 for from_s, to_s in there)
