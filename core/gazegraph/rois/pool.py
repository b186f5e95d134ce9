"""The ROIs of an image over all its viewings. They depend on no name, and on no order."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats, Floats32, Ints
from gazegraph._utils.cached import cached_property
from gazegraph.images import Picture
from gazegraph.rois.binning import KattiBinner, katti_groups
from gazegraph.rois.pooled import reliability
from gazegraph.rois.pooled.appearance import Appearance
from gazegraph.rois.pooled.discovery import Discovery, Gaze, discover, nearest_outline, outlined
from gazegraph.rois.pooled.names import Name, name_rois
from gazegraph.rois.pooled.outlines import holds
from gazegraph.rois.snapshot import COLUMNS, PREVIOUS, ROI, Roi, Snapshot, X
from gazegraph.settings import Settings

JOIN_DEG = 1.0
"""A new fixation this near to an outline joins its ROI."""
LEAST_FIELD_DEG = 20.0
"""Where an image's size is unknown, chance could have put gaze anywhere in so wide a field."""
ENOUGH_FIXATIONS = 30
"""With fewer, a failure to beat chance says little about the image."""


class Content(NamedTuple):
    """What is known of an image. It is too large to keep for each, so a pool asks for it."""

    features: Floats32
    is_photograph: bool
    """In any other image, things that look alike may well be two, and gaze alone groups them."""


_Found = tuple[Discovery, dict[int, Name], bool]
"""The ROIs, their names, and whether the image's cue maps were at hand."""


def _end_to_end(graphs: Sequence[Snapshot]) -> Floats:
    rows, lengths = np.vstack([np.empty((0, COLUMNS)), *(g.rows for g in graphs)]), [0]
    lengths += [len(graph.rows) for graph in graphs]
    firsts = np.repeat(np.cumsum(lengths)[:-1], lengths[1:])
    rows[:, PREVIOUS] += np.where(rows[:, PREVIOUS] < 0, 0, firsts)
    return rows


class Pool:
    """It never changes, and finds its ROIs when they are first read."""

    def __init__(
        self,
        viewings: Sequence[tuple[str, Snapshot]],
        settings: Settings,
        content: Callable[[], Content | None] | None = None,
    ) -> None:
        """`viewings` has the observer and the graph of each."""
        self.settings, self._content = settings, content
        # The graphs themselves would hold every fixation a second time.
        self._viewings = [(who, len(g.rows), g.px_per_degree, g.size) for who, g in viewings]
        graphs = [graph for _, graph in viewings]
        self.size = max((graph.size for graph in graphs if graph.size), default=None)
        scales = sorted(graph.px_per_degree for graph in graphs if graph.size == self.size)
        self.px_per_degree = scales[len(scales) // 2] if scales else (1.0, 1.0)
        """Where screens differed, that of the middle one."""
        paths = [graph.rows[~np.isnan(graph.rows[:, X]), :ROI].tolist() for graph in graphs]
        self._order = sorted(range(len(graphs)), key=paths.__getitem__)
        self._rows = _end_to_end([graphs[place] for place in self._order])
        self._kept = ~np.isnan(self._rows[:, X])
        self._lengths = [len(graphs[place].rows) for place in self._order]
        firsts = np.cumsum([0, *self._lengths])[np.argsort(self._order).astype(np.intp)]
        self.first_handles: list[int] = firsts.tolist()
        """For each viewing, what to add to a fixation's handle there to get its handle here."""

    def part(self, places: Iterable[int], settings: Settings) -> "Pool":
        """Return the pool of the viewings at these places, by other settings."""
        return Pool(list(map(self._viewing, places)), settings, self._content)

    def _viewing(self, place: int) -> tuple[str, Snapshot]:
        observer, length, degree, size = self._viewings[place]
        first = self.first_handles[place]
        rows = self._rows[first : first + length].copy()
        rows[rows[:, PREVIOUS] >= 0, PREVIOUS] -= first
        return observer, Snapshot(rows, (), degree, size)

    def _seen(self) -> tuple[Gaze, Appearance | None]:
        points = self._rows[self._kept, :ROI]
        content = self._content() if self._content and self.size and len(points) else None
        look = Appearance.of(content.features) if content else None
        guide = look if content and content.is_photograph else None
        return Gaze(points, self.px_per_degree, self.size, self.settings.radius_deg, guide), look

    def _by_katti(self, weights: Ints) -> Ints:
        places = self._rows[self._kept, :2] / self.px_per_degree
        return katti_groups(places, self.settings.radius_deg, weights)

    @cached_property
    def _found(self) -> _Found:
        return self._find(*self._seen())

    def _find(self, gaze: Gaze, look: Appearance | None) -> _Found:
        if self.settings.binning == "katti":
            found = outlined(gaze, self._by_katti(np.ones((1, len(gaze.points)), np.int64))[0])
        else:
            found = discover(gaze)
        if look is None or self.size is None:
            return found, {}, False
        return found, name_rois(look, gaze.points, found.rois, self.size), True

    @property
    def names(self) -> dict[int, Name]:
        return self._found[1]

    @property
    def uses_image(self) -> bool:
        """Whether the image's cue maps were at hand."""
        return self._found[2]

    @property
    def method(self) -> str:
        """What has grouped the fixations: `katti`, `gaze`, or `gaze and image`."""
        if self.settings.binning == "katti":
            return "katti"
        return "gaze and image" if self._found[0].by_image else "gaze"

    @cached_property
    def _graph(self) -> Snapshot:
        found, rows = self._found[0], self._rows  # nothing else reads their column ROI
        rows[:, ROI] = 0
        rows[self._kept, ROI] = found.rois
        labels = {roi: name.label for roi, name in self.names.items()}
        return Snapshot(rows, (), self.px_per_degree, self.size, found.outlines, labels)

    def snapshot(self, picture: Picture | None = None) -> Snapshot:
        """Return the graph. `picture` gives an unknown size.

        With a picture it is a copy, so that the pool does not keep the models' maps of its gaze.
        """
        return replace(self._graph, size=self.size or picture.size) if picture else self._graph

    @property
    def rois(self) -> tuple[Roi, ...]:
        """The ROIs, by id."""
        return self._graph.rois

    @property
    def points(self) -> Floats:
        """A row of x, y, duration_s and ROI for each fixation."""
        return self._graph.points

    @property
    def counts(self) -> Ints:
        """The transitions as a matrix, in the order of `rois`."""
        return self._graph.counts

    @property
    def transitions(self) -> dict[tuple[int, int], int]:
        """How often gaze went from one ROI to another, by (source, target)."""
        return self._graph.transitions

    @property
    def handles(self) -> int:
        return len(self._rows)

    def roi_of(self, handle: int) -> int:
        return self._graph.roi_by_handle.item(handle)

    @property
    def _observers(self) -> Ints:
        """Each fixation's observer, counted from 0 in the order of their gaze."""
        numbers: dict[str, int] = defaultdict(lambda: len(numbers))
        each = [numbers[self._viewings[place][0]] for place in self._order]
        observers = np.repeat(np.array(each, np.int64), self._lengths)[self._kept]
        return np.asarray(np.unique(observers, return_inverse=True)[1], dtype=np.int64)

    @cached_property
    def stability(self) -> dict[int, float]:
        """How often each ROI comes back when the observers are resampled. NaN with only one."""
        observers, regroup = self._observers, self._by_katti
        if self.settings.binning != "katti" and observers.any():
            gaze, look = self._seen()
            regroup = gaze.regroup
            if "_found" not in vars(self):  # what the image says is then worked out only once
                self._found = self._find(gaze, look)
        shares = reliability.stability(self._found[0].rois, observers, regroup)
        return dict(enumerate(shares.tolist(), 1))

    @cached_property
    def chance_p(self) -> float:
        """How often gaze that ignores the image would cluster as much. NaN with no fixations."""
        if not len(places := self._rows[self._kept, :2]):
            return np.nan
        if self.size:
            return reliability.chance_p(places / self.size, self._observers)
        low, high = places.min(axis=0), places.max(axis=0)
        field = np.maximum(high - low, np.multiply(self.px_per_degree, LEAST_FIELD_DEG))
        return reliability.chance_p((places - (low + high) / 2) / field + 0.5, self._observers)

    @property
    def looks_random(self) -> bool:
        """Whether there is gaze enough to tell, and it is no more clustered than chance."""
        return bool(self._kept.sum() >= ENOUGH_FIXATIONS and self.chance_p >= reliability.CHANCE_P)

    def rois_at(self, places: Floats) -> Ints:
        """Return the ROI that a new fixation joins at each x and y, or 0."""
        if not (self.rois and len(places)):
            return np.zeros(len(places), np.int64)
        degree, radius_deg = np.array(self.px_per_degree), self.settings.radius_deg
        if self.settings.binning == "katti":
            centres = np.array([(roi.x, roi.y) for roi in self.rois])
            gaps = np.linalg.norm((places[:, None] - centres) / degree, axis=2)
            return np.where(gaps.min(axis=1) <= radius_deg, gaps.argmin(axis=1) + 1, 0)
        outlines = list(self._graph.outlines.values())
        nearest, gaps = nearest_outline(outlines, places, degree * radius_deg / Settings.radius_deg)
        rois = np.where(gaps <= JOIN_DEG, nearest + 1, 0)
        for roi, outline in enumerate(outlines, 1):
            rois[holds(outline, places)] = roi
        return rois


class GrowingPool:
    """A pool during one more viewing. Its ROIs keep their ids, and fixations join or start one."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self._joins: dict[tuple[float, float], int] = {}

    def rois_of(self, own: Snapshot) -> list[int]:
        """Return the ROI of each of the viewing's handles, or 0 for one that was taken back."""
        places = [None if np.isnan(x) else (x, y) for x, y in own.rows[:, :2].tolist()]
        if new := [place for place in places if place and place not in self._joins]:
            self._joins |= zip(new, self.pool.rois_at(np.array(new)).tolist(), strict=True)
        # The paper's rule never merges, so no id changes.
        binner, known = KattiBinner(self.pool.settings.radius_deg), len(self.pool.rois)
        dx, dy = own.px_per_degree
        return [
            (self._joins[p] or known + binner.add(p[0] / dx, p[1] / dy)[0]) if p else 0
            for p in places
        ]

    def snapshot(self, own: Snapshot) -> Snapshot:
        """Return the pool's graph, with the viewing's handles after its own."""
        before = self.pool.snapshot()
        rows = _end_to_end([before, own])
        rows[len(before.rows) :, ROI] = self.rois_of(own)
        return replace(before, rows=rows, px_per_degree=own.px_per_degree, size=own.size)
