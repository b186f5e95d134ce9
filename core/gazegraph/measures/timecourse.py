"""The share of the time with gaze that each ROI had, in each trial and bin."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazegraph._utils.arrays import Floats
from gazegraph.events import RoiId
from gazegraph.measures.fixations import pooled_roi, view_places
from gazegraph.measures.gaze_time import GazeTime, roi_place
from gazegraph.measures.intervals import NEVER, Intervals, merged, time_before
from gazegraph.pipeline.defined_rois import RoiKey
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import Viewing

ROI_COLUMNS = ["key", "view", "roi", "kind"]


class TrialRoi(NamedTuple):
    """One ROI in one trial."""

    key: int
    view: int
    roi: RoiId
    kind: str
    stimulus: str
    name: str
    """What joins it with the ROIs of other trials and images."""
    tracked: Intervals
    inside: Intervals


def named_rois(trial: Trial) -> list[RoiKey]:
    if not trial.has_tracks:
        return []
    return [
        *trial.rois.since_s(),
        *(RoiKey("stimulus", v.name, v) for v in trial.stimuli if v.name),
    ]


def discovered_name(scene: Scene, roi: int) -> str:
    return scene.labels.get(roi) or f"{scene.image}: {roi}".removeprefix(": ")


def trial_rois(
    trials: list[Trial], times: Iterable[GazeTime], scenes: Mapping[str, Scene]
) -> list[TrialRoi]:
    """Return the defined ROIs and stimuli or, in a study that has none, the discovered ROIs."""
    views, named, found = view_places(trials), list(map(named_rois, trials)), []
    discovered = not any(named)
    for key, (trial, rois, (tracked, inside)) in enumerate(zip(trials, named, times, strict=True)):
        for roi in rois:
            view, stimulus = (views[roi.viewing], roi.viewing.name) if roi.viewing else (-1, "")
            own = inside.get(roi_place(trial, roi), NEVER)
            found.append(TrialRoi(key, view, roi.name, roi.kind, stimulus, roi.label, tracked, own))
        for viewing in trial.viewings if discovered else ():
            found += _discovered(key, views[viewing], viewing, scenes[viewing.stimulus.image])
    return found


def _discovered(key: int, view: int, viewing: Viewing, scene: Scene) -> Iterator[TrialRoi]:
    """These are groups of fixations, so fixations are all the gaze that counts."""
    tracked, stays = merged(viewing.trial.gaze()[:, :2]), defaultdict(list)
    for part in viewing.fixations:
        stays[pooled_roi(viewing, part)].append((part.onset_s, part.offset_s))
    for roi in scene.pool.rois:
        inside, name = np.reshape(stays[roi.id], (-1, 2)), discovered_name(scene, roi.id)
        yield TrialRoi(key, view, roi.id, "discovered", viewing.name, name, tracked, inside)


def bin_edges_s(start_s: float, end_s: float, origin_s: float, bin_ms: float) -> tuple[int, Floats]:
    """Return the first bin's number, and the edges. The outer bins are cut to the span.

    >>> bin_edges_s(0.75, 1.25, 0.0, 500)
    (1, array([0.75, 1.  , 1.25]))
    """
    # The last sample of a trial may reach a hair's breadth into one more bin.
    bin_s, slack = bin_ms / 1000, min(0.02, 2 / bin_ms)
    first = math.floor((start_s - origin_s) / bin_s + 1e-3)
    stop = max(math.ceil((end_s - origin_s) / bin_s - slack), first + 1)
    return first, (origin_s + bin_s * np.arange(first, stop + 1)).clip(start_s, end_s)


def share_rows(rois: list[TrialRoi], trials: list[Trial], bin_ms: float | None) -> pd.DataFrame:
    """Return each ROI's share in each bin of its trial.

    `row` is the ROI's place in `rois`. With no `bin_ms`, the whole trial is one bin.
    """
    firsts, tracked, inside = [], [np.empty(0)], [np.empty(0)]
    known, first, edges_s, tracked_s = -1, 0, np.empty(0), np.empty(0)
    for roi in rois:
        if roi.key != known:
            trial = trials[roi.key]
            first, edges_s = 0, np.array([trial.start_s, trial.end_s])
            if bin_ms:
                first, edges_s = bin_edges_s(trial.start_s, trial.end_s, trial.origin_s, bin_ms)
            known, tracked_s = roi.key, np.diff(time_before(roi.tracked, edges_s))
        firsts.append(first)
        tracked.append(tracked_s)
        inside.append(np.diff(time_before(roi.inside, edges_s)))
    counts = np.array([len(own) for own in tracked[1:]], int)
    place = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts - firsts, counts)
    tracked_ms, inside_ms = (np.round(1000 * np.concatenate(s), 3) for s in (tracked, inside))
    return pd.DataFrame(
        {
            "row": np.repeat(np.arange(len(rois), dtype=np.int32), counts),
            "time_ms": np.round(place * float(bin_ms or 0), 3),
            "share": np.minimum(inside_ms / np.where(tracked_ms > 0, tracked_ms, np.nan), 1),
            "tracked_ms": tracked_ms,
        }
    )
