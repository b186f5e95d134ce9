"""An image with all its viewings, and the ROIs pooled over them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gazegraph.images import Picture
from gazegraph.inputs import Detection, Verdict
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.regions import Region
from gazegraph.rois.snapshot import Snapshot
from gazegraph.rois.tracks import Track

if TYPE_CHECKING:
    from gazegraph.rois.pool import Pool


@dataclass
class Scene:
    image: str
    picture: Picture | None
    pool: "Pool"
    viewings: list[Viewing]
    trials: list[Trial] = field(default_factory=list)
    """That of each viewing, with the defined ROIs that this study gives it."""
    verdict: Verdict | None = None
    detections: tuple[Detection, ...] = ()
    period: str = ""
    """The one that its viewings are cut to, if any. The pool is always that of whole trials."""

    @cached_property
    def graph(self) -> Snapshot:
        """The pooled ROIs, with the gaze of its viewings."""
        return self.in_period(self.pool.snapshot())

    def in_period(self, graph: Snapshot) -> Snapshot:
        """Return a graph of the pool without the gaze from before and after `period`."""
        if not self.period:
            return graph
        durations_s = np.full(len(graph.rows), np.nan)
        for fixation in (own for viewing in self.viewings for own in viewing.fixations):
            if fixation.pool_handle is not None:
                durations_s[fixation.pool_handle] = fixation.duration_s
        return graph.with_durations(durations_s)

    @cached_property
    def labels(self) -> dict[int, str]:
        """The names of the pooled ROIs that have one."""
        return {roi.id: roi.label for roi in self.pool.rois if roi.label}

    @property
    def is_clip(self) -> bool:
        return self.viewings[0].stimulus.kind == "clip"

    @property
    def size(self) -> tuple[float, float] | None:
        return self.pool.size

    @property
    def px_per_degree(self) -> tuple[float, float]:
        return self.pool.px_per_degree

    def define(self, regions: Iterable[Region]) -> None:
        """Give every viewing these ROIs, in place of any of their names that it has."""
        tracks = tuple(map(Track.still, regions))
        for viewing, trial in zip(self.viewings, self.trials, strict=True):
            trial.rois.add(viewing, tracks)

    @property
    def regions(self) -> dict[str, Region]:
        """The defined ROIs, each as it first lay."""
        regions: dict[str, Region] = {}
        for viewing, trial in zip(self.viewings, self.trials, strict=True):
            on = (viewing, None) if trial.picture else (viewing,)
            if any(key.viewing in on and key.name not in regions for key in trial.rois.since_s()):
                own = trial.rois.regions(None, viewing)
                regions = {key.name: r for key, r in own if key.viewing in on} | regions
        return regions
