"""Where observers look as a clip plays, and how well they agree."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.events import RoiId
from gazegraph.pipeline.defined_rois import as_clip
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import Viewing

Stay = tuple[RoiId, float, float]


class ClipShares(NamedTuple):
    """For each bin of the clip's own time. NaN is a bin with too little gaze."""

    edges_s: Floats
    shares: dict[RoiId, Floats]
    """Of the time in fixations on the clip, as the mean over the observers."""
    agreement: Floats
    """The chance that two observers look at the same discovered ROI."""
    by_chance: float
    """That chance for two moments picked at random."""


def _stays(scene: Scene, viewing: Viewing, trial: Trial) -> Iterator[Stay]:
    for part in viewing.fixations:
        if part.pool_handle is not None:
            yield scene.pool.roi_of(part.pool_handle), part.onset_s, part.offset_s
    for hit in trial.hits():
        if hit.roi.kind == "defined" and hit.roi.viewing is viewing:
            yield hit.roi.name, hit.onset_s, hit.offset_s


def _binned(viewing: Viewing, stays: list[Stay], edges_s: Floats) -> Iterator[tuple[RoiId, Floats]]:
    clip, rows = as_clip(viewing), [(*stay[1:], 0, 0, at) for at, stay in enumerate(stays)]
    if clip is None or not rows:
        return
    pieces, spans_s = clip.playback.cut(np.array(sorted(rows)))
    first_s, last_s = spans_s.T[:, :, None]
    # A frame that was held falls in one bin, with all the time that it was held for.
    lengths_s = np.maximum(last_s - first_s, 1e-9)
    passed = ((edges_s - first_s) / lengths_s).round(6)
    spent_s = np.diff(passed.clip(0, 1)) * (pieces[:, 1:2] - pieces[:, :1])
    for at, own in zip(pieces[:, 4].astype(int).tolist(), spent_s, strict=True):
        yield stays[at][0], own


def clip_shares(scene: Scene, duration_s: float, bins: int) -> ClipShares:
    edges_s, found = np.linspace(0, duration_s, bins + 1), [roi.id for roi in scene.pool.rois]
    spent: dict[str, dict[RoiId, Floats]] = defaultdict(lambda: defaultdict(lambda: np.zeros(bins)))
    for viewing, trial in zip(scene.viewings, scene.trials, strict=True):
        for roi, spent_s in _binned(viewing, list(_stays(scene, viewing, trial)), edges_s):
            spent[viewing.observer][roi] += spent_s
    rois: list[RoiId] = [
        *found,
        *sorted({r for own in spent.values() for r in own if isinstance(r, str)}),
    ]
    times_s = np.reshape(
        [[own[roi] for roi in rois] for own in spent.values()], (len(spent), len(rois), bins)
    )
    total_s = times_s[:, : len(found)].sum(axis=1, keepdims=True)
    each, counts = (
        (times_s / np.where(total_s > 0, total_s, math.inf)).clip(0, 1),
        (total_s > 0).sum(axis=(0, 1)),
    )
    sums, own = each.sum(axis=0), each[:, : len(found)]
    pairs = (sums[: len(found)] ** 2 - (own**2).sum(axis=0)).sum(axis=0)
    shares = sums / np.where(counts > 0, counts, math.nan)
    overall = own.sum(axis=(0, 2)) / (own.sum() or 1)
    agreement = pairs / np.where(counts > 1, counts * (counts - 1), math.nan)
    return ClipShares(
        edges_s, dict(zip(rois, shares, strict=True)), agreement, float(overall @ overall)
    )
