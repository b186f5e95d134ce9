"""From all fixations on an image to its ROIs. Their order makes no difference."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Bools, Floats, Ints
from gazegraph._utils.cached import cached_property
from gazegraph.rois.pooled.appearance import Appearance, Weights, shipped
from gazegraph.rois.pooled.grouping import group_sites
from gazegraph.rois.pooled.outlines import Outline, holds, trace
from gazegraph.rois.pooled.pairs import PairModel
from gazegraph.rois.pooled.sites import Sites, finely, gather

USUAL_RADIUS_DEG = 3.0
"""The models were trained at this radius. Another one makes all distances count less or more."""
CUT_WITH_IMAGE = 0.31
CUT_WITH_GAZE = 0.39
_AT_ONCE = 1_000_000


class Discovery(NamedTuple):
    rois: Ints
    """Each fixation's ROI. Ids count from 1, by falling dwell."""
    outlines: dict[int, Outline]
    """By id, in image pixels."""
    by_image: bool = False
    """Whether the image had a say."""


@dataclass(frozen=True, eq=False)
class Gaze:
    """The fixations on one image, and what is known of that image."""

    points: Floats
    """A row of x and y in image pixels, and the duration, for each fixation."""
    px_per_degree: tuple[float, float]
    size: tuple[float, float] | None = None
    radius_deg: float = USUAL_RADIUS_DEG
    look: Appearance | None = None
    """It needs the `size`."""
    weights: Weights | None = None
    """A model for gaze alone, in place of the one that ships."""

    @cached_property
    def unit(self) -> Floats:
        """Image pixels in what the models take for a degree."""
        return np.multiply(self.px_per_degree, self.radius_deg / USUAL_RADIUS_DEG)

    @cached_property
    def extent(self) -> Floats:
        return np.divide(self.size or (np.inf, np.inf), self.unit)

    @cached_property
    def sites(self) -> Sites:
        return gather(self.points[:, :2] / self.unit)

    @cached_property
    def _model(self) -> PairModel:
        weights = self.look.weights if self.look else self.weights or shipped("gaze")
        return PairModel.of(self.sites.places, weights, self.look, self.extent)

    def regroup(self, weights: Ints) -> Ints:
        """Return each fixation's group, for each row of `weights`, or -1 where its site is empty.

        A row says how often each fixation counts.
        """
        site, cut = self.sites.of_fixation, CUT_WITH_IMAGE if self.look else CUT_WITH_GAZE
        samples = np.array([np.bincount(site, row) for row in weights], np.float64)
        return group_sites(self._model, self.sites.places, samples, cut)[:, site]

    def traced(self, groups: Ints, own: Bools | slice = slice(None)) -> list[list[Outline]]:
        """Return each group's pieces in pixels, rounded as an ROI file holds them."""
        (places, counts, _), groups = finely(self.points[own, :2] / self.unit, groups[own])
        return [
            [tuple((ring * self.unit).round(2) for ring in piece) for piece in pieces]
            for pieces in trace(places, counts, groups, self.look, self.extent)
        ]


def warm() -> None:
    """Compile or load the kernels now, so that no frame waits for them."""
    discover(Gaze(np.ones((1, 3)), (1.0, 1.0)))


def discover(gaze: Gaze) -> Discovery:
    """Group the fixations into objects. Each ROI is one outline, and has the fixations inside it.

    >>> points = np.array([[100, 100, 0.2], [110, 105, 0.2], [600, 400, 0.9]])
    >>> discover(Gaze(points, (24, 24), (800, 600))).rois.tolist()
    [2, 2, 1]
    """
    if not len(gaze.points):
        return Discovery(np.empty(0, np.int64), {})
    groups = gaze.regroup(np.ones((1, len(gaze.points)), np.int64))[0]
    points, rois = gaze.points[:, :2], np.full(len(groups), -1)
    outlines: list[Outline] = []
    for pieces in gaze.traced(groups):
        for rim, *holes in pieces:
            outline = (rim, *(hole for hole in holes if holds((hole,), points).any()))
            if (own := holds(outline, points) & (rois < 0)).any():
                rois[own] = len(outlines)
                outlines.append(outline)
    if not outlines:
        return outlined(gaze, groups)
    if (between := rois < 0).any():
        rois[between] = nearest_outline(outlines, points[between], gaze.unit)[0]
    return _by_dwell(gaze, rois, outlines)


def outlined(gaze: Gaze, groups: Ints) -> Discovery:
    """Number and outline groups that another rule has made. No fixation changes its group."""
    if not len(groups):
        return Discovery(np.empty(0, np.int64), {})
    groups = np.unique(groups, return_inverse=True)[1]
    outlines = []
    for group, pieces in enumerate(gaze.traced(groups)):
        own = groups == group
        held = [piece for piece in pieces if holds(piece, gaze.points[own, :2]).any()]
        # Where its neighbours outweigh a group everywhere, it is outlined as if it were alone.
        held = held or gaze.traced(0 * groups, own)[0]
        outlines.append(tuple(ring for piece in held for ring in piece))
    return _by_dwell(gaze, groups, outlines)


def nearest_outline(outlines: list[Outline], points: Floats, unit: Floats) -> tuple[Ints, Floats]:
    """Return the index of the outline nearest to each point, and how many units away it is."""
    starts = np.vstack([ring for rings in outlines for ring in rings]) / unit
    ends = np.vstack([np.roll(ring, -1, axis=0) for rings in outlines for ring in rings]) / unit
    owners = np.repeat(np.arange(len(outlines)), [sum(map(len, rings)) for rings in outlines])
    edges, nearest, least = ends - starts, [], []
    for part in np.array_split(points, len(points) * len(edges) // _AT_ONCE + 1):
        offsets = part[:, None] / unit - starts
        along = ((offsets * edges).sum(axis=2) / ((edges**2).sum(axis=1) + 1e-12)).clip(0, 1)
        gaps = np.linalg.norm(offsets - along[..., None] * edges, axis=2)
        nearest.append(gaps.argmin(axis=1))
        least.append(gaps.min(axis=1))
    return owners[np.concatenate(nearest)], np.concatenate(least)


def _by_dwell(gaze: Gaze, groups: Ints, outlines: list[Outline]) -> Discovery:
    # Whole microseconds add up alike in any order, and on any clock.
    dwell = np.bincount(groups, np.rint(np.nan_to_num(gaze.points[:, 2]) * 1e6))
    order = np.lexsort((-np.bincount(groups), -dwell))
    by_id = {roi: outlines[group] for roi, group in enumerate(order.tolist(), 1)}
    return Discovery(np.argsort(order)[groups] + 1, by_id, gaze.look is not None)
