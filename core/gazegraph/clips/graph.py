"""The ROIs that one viewer discovers in a clip, and where a graph's ROIs lie in each frame."""

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.clips.anchors import Anchors
from gazegraph.clips.motion import Motion
from gazegraph.clips.routes import Route
from gazegraph.images import Picture
from gazegraph.rois.binning import Binner, Merge
from gazegraph.rois.graph import RoiGraph
from gazegraph.rois.snapshot import ROI, Snapshot, X, Y
from gazegraph.settings import Settings

FRAME, PLACE, ANCHOR, BINNED_FRAME, BINNED_PLACE = 0, slice(1, 3), slice(3, 5), 5, slice(6, 8)
"""A fixation's sighting: its middle frame and place, its anchor, and where it was first binned."""
SIGHTING = 8
NEAREST = 3
HEAT_S = 0.6
"""The heat map of a frame has the fixations from this long before it to this long after."""


@dataclass(frozen=True, eq=False)
class ClipSnapshot(Snapshot):
    """Its `rois` lie where their fixations did on average. `at` has them in one frame."""

    sightings: Floats = field(kw_only=True)
    """One for each handle."""
    motion: Motion = field(kw_only=True)
    scale: Floats = field(kw_only=True)
    """The clip's pixels to one of the graph's, which differ if a file of another size was shown."""
    routes: Mapping[int, Route] = field(default_factory=dict, kw_only=True)
    """Those of the ROIs for which they were worked out, in the clip's pixels."""

    @cached_property
    def members(self) -> dict[int, Floats]:
        kept = ~np.isnan(self.rows[:, X])
        sightings, rois = self.sightings[: len(kept)][kept], self.roi_by_handle[kept]
        return {roi.id: sightings[rois == roi.id] for roi in self.rois}

    def _centre(self, roi: int, frame: int) -> Floats:
        if (route := self.routes.get(roi)) is not None:
            return route.at(frame)
        own = self.members[roi]
        near = own[np.abs(own[:, BINNED_FRAME] - frame).argsort()[:NEAREST]]
        known = near[:, BINNED_PLACE] + own[:, ANCHOR].mean(axis=0) - near[:, ANCHOR]
        carried = self.motion.carry(known, near[:, BINNED_FRAME].astype(np.int64), frame)
        centre = np.median(carried, axis=0)
        return np.where(self.motion.in_frame(centre), centre, np.nan)

    def _still(self, rows: Floats, outlines: Mapping[int, tuple[Floats, ...]]) -> Snapshot:
        return Snapshot(rows, self.merges, self.px_per_degree, self.size, outlines, self.labels)

    def at(self, frame: int) -> Snapshot:
        """Return the graph of the ROIs that are to be seen in a frame, each where it then lies."""
        rows, outlines = self.rows.copy(), {}
        for roi in self.rois:
            own = (self.roi_by_handle == roi.id) & ~np.isnan(rows[:, X])
            centre, anchors = self._centre(roi.id, frame), self.members[roi.id][:, ANCHOR]
            spread = anchors - anchors.mean(axis=0)
            rows[own, X : Y + 1] = (centre + spread) / self.scale
            if np.isnan(centre[0]):
                rows[own, :ROI] = np.nan
            elif rings := self.outlines.get(roi.id):
                # An outline lies about its route's mean, whatever has been added to the graph.
                shift = centre / self.scale - self.routes[roi.id].home
                outlines[roi.id] = tuple(ring + shift for ring in rings)
        return self._still(rows, outlines)

    def about(self, frame: int) -> Snapshot:
        """Return the fixations of about a frame's time, each on what it lay on."""
        rows, times_s = self.rows.copy(), self.motion.clip.times_s
        sightings = self.sightings[: len(rows)]
        frames = sightings[:, FRAME].astype(np.int64)
        near = (np.abs(times_s[frames] - times_s[frame]) <= HEAT_S) & ~np.isnan(rows[:, X])
        carried = self.motion.carry(sightings[near, PLACE], frames[near], frame)
        rows[near, X : Y + 1] = carried / self.scale
        rows[~near | np.isnan(rows[:, X]), :ROI] = np.nan
        return self._still(rows, {})


class _AnchoredBinner:
    """Bins each fixation at the anchor that it was last given."""

    def __init__(self, binner: Binner) -> None:
        self._binner, self.anchor_deg = binner, (0.0, 0.0)

    def add(self, x: float, y: float) -> tuple[int, Sequence[Merge]]:
        return self._binner.add(*self.anchor_deg)


class ClipGraph(RoiGraph):
    """Each `add` follows a `sight`, which says on which frame the fixation lay."""

    def __init__(
        self,
        px_per_degree: tuple[float, float],
        settings: Settings,
        size: tuple[float, float] | None,
        motion: Motion,
    ) -> None:
        super().__init__(px_per_degree, settings, size)
        self.motion, self._scale = motion, np.divide(motion.clip.size, size or motion.clip.size)
        self._degree = self._scale * px_per_degree
        self._anchors = Anchors(motion, (self._degree[0], self._degree[1]))
        self._binner = self._anchored = _AnchoredBinner(self._binner)
        self._sightings = array("d")
        self._snapshot: tuple[int, ClipSnapshot] | None = None

    def sight(self, frame: int, x: float, y: float) -> None:
        x, y = (self._scale * (x, y)).tolist()
        anchor = self._anchors.add(x, y, frame)
        self._anchored.anchor_deg = anchor[0] / self._degree[0], anchor[1] / self._degree[1]
        self._sightings.extend((frame, x, y, *anchor, frame, x, y))

    def resight(self, handle: int, frame: int, x: float, y: float) -> None:
        """Say where gaze lay in the middle of a fixation that has ended, for pooling."""
        at, self._snapshot = SIGHTING * handle, None
        self._sightings[at : at + 3] = array("d", (frame, *(self._scale * (x, y))))

    def _sighted(self) -> Floats:
        return np.array(self._sightings).reshape(-1, SIGHTING)

    def rebinned(self, settings: Settings) -> "ClipGraph":
        graph = ClipGraph(self.px_per_degree, settings, self.size, self.motion)
        for handle, sighting in enumerate(self._sighted()):
            x, y, duration_s, _, previous = self._row(handle)
            graph.sight(int(sighting[BINNED_FRAME]), *sighting[BINNED_PLACE] / self._scale)
            graph.add(x, y, previous=None if previous < 0 else int(previous))
            graph.amend(handle, (x, y, duration_s))
            graph.resight(handle, int(sighting[FRAME]), *sighting[PLACE] / self._scale)
        return graph

    def snapshot(self, picture: Picture | None = None) -> ClipSnapshot:
        if self._snapshot is None or self._snapshot[0] != self.version:
            self._snapshot = self.version, self._copied()
        return self._snapshot[1]

    def _copied(self) -> ClipSnapshot:
        still = super().snapshot()
        return ClipSnapshot(
            still.rows,
            still.merges,
            still.px_per_degree,
            still.size,
            sightings=self._sighted(),
            motion=self.motion,
            scale=self._scale,
        )


def warm(motion: Motion) -> None:
    """Load all that binning on a clip needs now, and not at its first fixation."""
    graph = ClipGraph((30.0, 30.0), Settings(), None, motion)
    for frame in 0, len(motion.clip) - 1:
        graph.sight(frame, 1.0, 1.0)
        graph.add(1.0, 1.0)
    graph.snapshot()
