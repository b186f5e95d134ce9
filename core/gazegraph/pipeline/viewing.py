"""A trial seen through one stimulus: when and where it was shown, and the fixations on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from gazegraph.geometry import NOWHERE, Affine, Stimulus, mapped
from gazegraph.inputs import Detection, Finding, Verdict
from gazegraph.rois.binning import Merge
from gazegraph.rois.gaze import OFFSET, ONSET, Gaze, through
from gazegraph.rois.graph import RoiGraph
from gazegraph.rois.tracks import ABSENT
from gazegraph.settings import Settings

if TYPE_CHECKING:
    from gazegraph.pipeline.trial import Trial
    from gazegraph.rois.pool import Pool

Binned = tuple[bool, Sequence[Merge]]
"""Whether a fixation started an ROI, and the merges that it caused."""
_UNBINNED: Binned = False, ()


@dataclass(slots=True)
class ViewedFixation:
    """The part of a fixation that fell to one picture, in that picture's pixels."""

    viewing: "Viewing" = field(repr=False, compare=False)
    index: int
    """The fixation's place in its trial."""
    onset_s: float
    offset_s: float
    """NaN while it lasts."""
    x: float
    y: float
    linked: bool
    """Gaze came straight from the viewing's previous fixation."""
    carried_over: bool
    """It was under way when the picture came up."""
    roi: int | None = None
    """Its ROI within this viewing. None off the image."""
    handle: int | None = None

    @property
    def pool_handle(self) -> int | None:
        """Its handle in the viewing's `pool`."""
        if self.handle is None or self.viewing.pool is None:
            return None
        return self.viewing.first_handle + self.handle

    @property
    def duration_s(self) -> float:
        return self.offset_s - self.onset_s


class Viewing:
    """Only a picture's viewing takes fixations, and bins them. Text and shapes are just ROIs."""

    def __init__(self, trial: "Trial", stimulus: Stimulus, slot: str) -> None:
        self.trial, self.slot, self.name = trial, slot, stimulus.name
        self.stimulus = stimulus
        """As it was first placed."""
        self.number = 0
        """A picture's place among those of the run, from 1."""
        self.periods: list[list[float]] = []
        """Onset and offset of each time that it was shown. The offset is infinite until known."""
        self.track: int | None = None
        """Its place in the trial's `placements`. A trial of one still image needs none."""
        self.moved = False
        self.variables: dict[str, str] = {}
        """Those that are its own, and not the whole trial's."""
        scale_x, scale_y = stimulus.scale
        degree = trial.px_per_degree * scale_x, trial.px_per_degree * scale_y
        self.graph = RoiGraph(degree, trial.settings, stimulus.extent)
        self.pool: Pool | None = None
        """In a study, the ROIs of this and the other viewings of the image."""
        self.first_handle = 0
        """Where its handles begin in the pool."""
        self.fixations: list[ViewedFixation] = []
        self._members: dict[int, list[ViewedFixation]] = {}
        """By ROI, so that a merge does not cost more as the trial grows."""
        self.findings: list[Finding] = []
        self.detections: tuple[Detection, ...] = ()
        self.verdict: Verdict | None = None

    @property
    def observer(self) -> str:
        return self.trial.observer

    @property
    def settings(self) -> Settings:
        return self.trial.settings

    @property
    def is_on(self) -> bool:
        return self.periods[-1][1] == math.inf

    def was_on(self, time_s: float) -> bool:
        return any(onset_s <= time_s < offset_s for onset_s, offset_s in reversed(self.periods))

    def placement(self, time_s: float) -> Affine:
        """Return the way from the screen's pixels to its own at an instant."""
        if not self.moved or self.track is None:
            return self.stimulus.affine
        keys = self.trial.placements.between(self.track, time_s, time_s)
        placement: Affine = keys[0]["placement"].tolist()
        return placement

    def to_image(self, x: float, y: float, time_s: float) -> tuple[float, float]:
        return mapped(self.placement(time_s), x, y)

    def on_image(self, x: float, y: float) -> bool:
        extent = self.stimulus.extent
        return extent is None or (0 <= x <= extent[0] and 0 <= y <= extent[1])

    def seen(self, gaze: Gaze) -> Gaze:
        """Return the gaze from while it was shown, in its own pixels."""
        if self.moved and self.track is not None and len(gaze):
            keys = self.trial.placements.between(self.track, gaze[0, ONSET], gaze[-1, OFFSET])
            placements = np.where((keys["shape"] == ABSENT)[:, None], np.nan, keys["placement"])
            return through(gaze, keys["time_s"], placements)
        placements = np.array([self.stimulus.affine, NOWHERE] * len(self.periods))
        return through(gaze, np.array(self.periods, float).ravel(), placements)

    def begin(self, new: ViewedFixation, seen_s: float) -> Binned:
        """Take a fixation that has started, and bin it by where it lay at `seen_s`."""
        before = self.fixations[-1] if new.linked else None
        self.fixations.append(new)
        if not self.on_image(new.x, new.y):
            return _UNBINNED
        previous = before.handle if before else None
        new.handle, new.roi, created, merges = self.graph.add(new.x, new.y, 0.0, previous)
        for gone, kept in merges:
            for fixation in self._members.pop(gone):
                fixation.roi = kept
                self._members[kept].append(fixation)
        self._members.setdefault(new.roi, []).append(new)
        return created, merges

    def settle(self, fixation: ViewedFixation, x: float, y: float, offset_s: float) -> None:
        """Give a fixation its final position and offset."""
        fixation.x, fixation.y, fixation.offset_s = x, y, offset_s
        self._amend(fixation, (x, y, offset_s - fixation.onset_s))

    def retract(self) -> None:
        """Take back the last fixation."""
        self._amend(self.fixations.pop(), None)

    def close(self) -> None:
        """Let go of what only new fixations need: a study keeps very many viewings."""
        del self._members
        self.graph.close()

    def _amend(self, fixation: ViewedFixation, point: tuple[float, float, float] | None) -> None:
        if fixation.handle is not None:
            self.graph.amend(fixation.handle, point)
