"""The ROIs of a clip over all its viewings: those of an image, found where it is held still."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from gazegraph._utils.arrays import Floats, Ints
from gazegraph.clips.anchors import SHEET_PX, anchored, sheet_of
from gazegraph.clips.graph import ANCHOR, BINNED_FRAME, BINNED_PLACE, FRAME, PLACE, ClipSnapshot
from gazegraph.clips.routes import Route, route
from gazegraph.clips.stills import still_of
from gazegraph.images import Picture
from gazegraph.rois.binning import KattiBinner, katti_groups
from gazegraph.rois.pool import JOIN_DEG, Content, GrowingPool, Pool, _end_to_end
from gazegraph.rois.pooled import reliability
from gazegraph.rois.pooled.appearance import Appearance
from gazegraph.rois.pooled.discovery import Discovery, Gaze, discover, nearest_outline, outlined
from gazegraph.rois.pooled.names import Name, name_rois
from gazegraph.rois.pooled.outlines import Outline, holds
from gazegraph.rois.snapshot import DURATION, ROI, Snapshot, X
from gazegraph.settings import Settings

NAMED_FRAMES = 8
"""The most frames that are looked at to name a clip's ROIs. Each takes as long as an image."""
NAMED_FIXATIONS = 3


class ClipPool(Pool):
    def __init__(
        self,
        viewings: Sequence[tuple[str, ClipSnapshot]],
        settings: Settings,
        content: Callable[[Picture], Content | None] | None = None,
    ) -> None:
        """There is at least one viewing. `content` gives that of a frame, for naming."""
        super().__init__(viewings, settings)
        self._own, self._content_of = viewings, content
        self.motion, self.scale = viewings[0][1].motion, viewings[0][1].scale
        self._degree = self.scale * self.px_per_degree

    def part(self, places: Iterable[int], settings: Settings) -> Pool:
        own = [self._own[place] for place in places]
        return ClipPool(own, settings, self._content_of) if own else Pool([], settings)

    @cached_property
    def _sightings(self) -> Floats:
        every = np.vstack([self._own[place][1].sightings for place in self._order])
        kept = every[self._kept]
        frames, degree = kept[:, FRAME].astype(np.int64), (self._degree[0], self._degree[1])
        every[self._kept, ANCHOR] = anchored(self.motion, kept[:, PLACE], frames, degree)
        every[:, BINNED_FRAME], every[:, BINNED_PLACE] = every[:, FRAME], every[:, PLACE]
        return every

    @cached_property
    def _shots(self) -> list[tuple[Ints, Gaze]]:
        """Each shot's fixations and their anchors, with its sheets side by side."""
        sightings, shots = self._sightings[self._kept], []
        shot = self.motion.shot_of(sightings[:, FRAME])
        for own in (np.flatnonzero(shot == each) for each in np.unique(shot)):
            places, sheets = sightings[own, ANCHOR], sheet_of(sightings[own, ANCHOR])
            places[:, 0] -= sheets * SHEET_PX
            apart = np.ptp(places[:, 0]) + 10 * self.settings.radius_deg * self._degree[0]
            places[:, 0] += np.unique(sheets, return_inverse=True)[1] * apart
            points = np.column_stack([places / self.scale, self._rows[self._kept, DURATION][own]])
            shots.append((own, Gaze(points, self.px_per_degree, None, self.settings.radius_deg)))
        return shots

    def _groups(self, gaze: Gaze, weights: Ints) -> Ints:
        if self.settings.binning != "katti":
            return gaze.regroup(weights)
        places = gaze.points[:, :2] / self.px_per_degree
        return katti_groups(places, self.settings.radius_deg, weights)

    def _regroup(self, weights: Ints) -> Ints:
        groups = np.zeros(weights.shape, np.int64)
        for own, gaze in self._shots:
            groups[:, own] = groups.max(axis=1)[:, None] + 2 + self._groups(gaze, weights[:, own])
        return groups

    @cached_property
    def _discovery(self) -> Discovery:
        """Each outline lies about the mean place of its fixations."""
        rows = self._rows[self._kept]
        outlines: list[Outline] = []
        groups = np.zeros(len(rows), np.int64)
        for own, gaze in self._shots:
            if self.settings.binning == "katti":
                found = outlined(gaze, self._groups(gaze, np.ones((1, len(own)), np.int64))[0])
            else:
                found = discover(gaze)
            groups[own] = len(outlines) + found.rois - 1
            for roi, rings in found.outlines.items():
                inside = found.rois == roi
                shift = rows[own[inside], :2].mean(axis=0) - gaze.points[inside, :2].mean(axis=0)
                outlines.append(tuple(ring + shift for ring in rings))
        dwell = np.bincount(groups, np.rint(np.nan_to_num(rows[:, DURATION]) * 1e6))
        order = np.argsort(-dwell, kind="stable")
        by_id = {roi: outlines[group] for roi, group in enumerate(order.tolist(), 1)}
        return Discovery(np.argsort(order)[groups] + 1, by_id)

    @cached_property
    def routes(self) -> dict[int, Route]:
        """By id, in the clip's pixels."""
        sightings, places, routes = self._sightings[self._kept], self._rows[self._kept, :2], {}
        for roi in self._discovery.outlines:
            own = self._discovery.rois == roi
            frames, anchors = sightings[own, FRAME].astype(np.int64), sightings[own, ANCHOR]
            centres = sightings[own, PLACE] + anchors.mean(axis=0) - anchors
            found = route(self.motion, frames, centres, float(self._degree.mean()))
            routes[roi] = found._replace(home=tuple(places[own].mean(axis=0)))
        return routes

    def outline_at(self, roi: int, frame: int) -> Outline | None:
        shift = self.routes[roi].at(frame) / self.scale - self.routes[roi].home
        rings = self._discovery.outlines[roi]
        return None if np.isnan(shift[0]) else tuple(ring + shift for ring in rings)

    @cached_property
    def _found(self) -> tuple[Discovery, dict[int, Name], bool]:
        """Each ROI is named on a frame that shows it, beginning with the one most looked at."""
        names: dict[int, Name] = {}
        sightings, counts = self._sightings[self._kept], np.bincount(self._discovery.rois)
        left = [roi for roi in self._discovery.outlines if counts[roi] >= NAMED_FIXATIONS]
        for _ in range(NAMED_FRAMES):
            if not left or not self._content_of:
                break
            frames = sightings[self._discovery.rois == left[0], FRAME]
            seen = self.routes[left[0]].frames[~np.isnan(self.routes[left[0]].places[:, 0])]
            frame = int(min(seen, key=lambda own: abs(own - np.median(frames)), default=frames[0]))
            if (content := self._content_of(still_of(self.motion.clip, frame))) is None:
                break
            shown = [roi for roi in left if self.outline_at(roi, frame)] or left[:1]
            points = self._unnamed.at(frame).points
            points, left = points[np.isin(points[:, ROI], shown)], sorted({*left} - {*shown})
            rois, size = points[:, ROI].astype(np.int64), self.size or self.motion.clip.size
            names |= name_rois(Appearance.of(content.features), points, rois, size)
        return self._discovery, names, self._content_of is not None and bool(names)

    @cached_property
    def _unnamed(self) -> ClipSnapshot:
        rows = self._rows.copy()
        rows[:, ROI] = 0
        rows[self._kept, ROI] = self._discovery.rois
        return ClipSnapshot(
            rows,
            merges=(),
            px_per_degree=self.px_per_degree,
            size=self.size,
            outlines=self._discovery.outlines,
            sightings=self._sightings,
            motion=self.motion,
            scale=self.scale,
            routes=self.routes,
        )

    @cached_property
    def _graph(self) -> ClipSnapshot:
        return replace(self._unnamed, labels={roi: name.label for roi, name in self.names.items()})

    @property
    def moving(self) -> ClipSnapshot:
        """The graph, which can be put on any frame."""
        return self._graph

    @cached_property
    def stability(self) -> dict[int, float]:
        shares = reliability.stability(self._discovery.rois, self._observers, self._regroup)
        return dict(enumerate(shares.tolist(), 1))

    @cached_property
    def chance_p(self) -> float:
        """That of the shot with the most fixations."""
        if not self._shots:
            return np.nan
        own = max((own for own, _ in self._shots), key=len)
        places = self._sightings[self._kept, ANCHOR][own] % SHEET_PX / self.motion.clip.size % 1
        observers = np.unique(self._observers[own], return_inverse=True)[1]
        return reliability.chance_p(places, observers)

    def roi_at(self, frame: int, place: Floats) -> int:
        """Return the ROI that a new fixation joins at a place on a frame, or 0."""
        shown = {roi: rings for roi in self.routes if (rings := self.outline_at(roi, frame))}
        for roi, rings in shown.items():
            if holds(rings, place[None])[0]:
                return roi
        if not shown:
            return 0
        unit = np.multiply(self.px_per_degree, self.settings.radius_deg / Settings.radius_deg)
        nearest, gaps = nearest_outline(list(shown.values()), place[None], unit)
        return list(shown)[nearest[0]] if gaps[0] <= JOIN_DEG else 0


class GrowingClipPool(GrowingPool):
    """A fixation joins the ROI that lies under it in its own frame."""

    def __init__(self, pool: Pool) -> None:
        super().__init__(pool)
        self._joined: dict[tuple[float, ...], tuple[int, Floats]] = {}

    def _join(self, sighting: Floats) -> tuple[int, Floats]:
        """Return the pool's ROI or 0, and the anchor that places the fixation within it."""
        key, pool, frame = tuple(sighting[:3]), self.pool, int(sighting[FRAME])
        if key not in self._joined:
            self._joined[key] = 0, sighting[ANCHOR]
            if isinstance(pool, ClipPool) and (
                roi := pool.roi_at(frame, sighting[PLACE] / pool.scale)
            ):
                offset = sighting[PLACE] - pool.routes[roi].at(frame)
                self._joined[key] = roi, pool.moving.members[roi][:, ANCHOR].mean(axis=0) + offset
        return self._joined[key]

    def snapshot(self, own: Snapshot) -> Snapshot:
        assert isinstance(own, ClipSnapshot)
        before, sightings = self.pool.snapshot(), own.sightings.copy()
        rows, known = _end_to_end([before, own]), len(before.rois)
        binner, degree = KattiBinner(self.pool.settings.radius_deg), own.scale * own.px_per_degree
        for row, sighting in zip(rows[len(before.rows) :], sightings, strict=True):
            row[ROI] = 0
            if not np.isnan(row[X]):
                roi, sighting[ANCHOR] = self._join(sighting)
                row[ROI] = roi or known + binner.add(*sighting[ANCHOR] / degree)[0]
        grown = replace(own, rows=rows, merges=(), sightings=sightings)
        if not isinstance(before, ClipSnapshot):
            return grown
        every = np.vstack([before.sightings, sightings])
        return replace(before, rows=rows, sightings=every)
