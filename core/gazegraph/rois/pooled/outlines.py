"""Outlines about groups of fixations. They don't overlap, and follow the object where it shows."""

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import cv2
import numpy as np
from contourpy import FillType, contour_generator

from gazegraph._utils.arrays import Bools, Floats, Floats32, Ints, sigmoid
from gazegraph._utils.compiled import njit
from gazegraph.rois.pooled.appearance import Appearance, sample, shares, unit

STEP_DEG = 0.25
BLUR_DEG = 0.45
LEVEL = 0.1
"""Of one fixation's peak. Its outline then lies 1 degree from it, about as far as the fovea."""
HULL = 0.25
"""The claim of a group on all that lies between its fixations."""
OBJECT_DEG = 1.2
OBJECT_CLAIM = 0.08
"""The claim of a fixation on what looks the same. It takes several to reach `LEVEL`."""
MARGIN_DEG = 3.5
TOLERANCE_DEG = 0.03
_LOG_LEVEL = np.float32(np.log(LEVEL))

Outline = tuple[Floats, ...]
"""Closed rings of x and y. A place is inside if an odd number of rings go around it."""


class _Claim(NamedTuple):
    """How strongly a group claims each point of a window on the lattice of `STEP_DEG`."""

    first: Ints
    """The column and row at which the window begins."""
    strength: Floats32
    origin: Ints
    """The column and row from which its outline is counted, to keep the numbers small."""


def _bell(along: Floats, centres: Floats, width: float) -> Floats32:
    exponent = ((along - centres[:, None]) / width).astype(np.float32) ** 2 / -2
    return np.asarray(np.exp(np.maximum(exponent, -20)), dtype=np.float32)


def _claim(places: Floats, counts: Floats, look: Appearance | None, extent: Floats) -> _Claim:
    first = np.floor((places.min(axis=0) - MARGIN_DEG) / STEP_DEG).astype(np.int64)
    last = np.ceil((places.max(axis=0) + MARGIN_DEG) / STEP_DEG)
    x, y = (np.arange(first[axis], last[axis] + 1) * STEP_DEG for axis in (0, 1))

    def density(weights: Floats, width: float) -> Floats32:
        down = _bell(y, places[:, 1], width).T * weights.astype(np.float32)
        return down @ _bell(x, places[:, 0], width)

    hull = np.zeros((len(y), len(x)), np.float32)
    corners = cv2.convexHull(np.rint(places / STEP_DEG - first).astype(np.int32))
    cv2.fillConvexPoly(hull, corners, (HULL,))
    cv2.polylines(hull, [corners], True, (HULL,), round(1.2 / STEP_DEG))
    strength = density(np.sqrt(counts), BLUR_DEG) + cv2.GaussianBlur(hull, (0, 0), 0.4 / STEP_DEG)
    if look is not None:
        typical = unit(counts.astype(np.float32) @ sample(look.fine, places / extent))
        rows, columns = look.fine.shape[:2]
        alike = shares(y / extent[1], rows) @ (look.fine @ typical)
        alike = sigmoid((alike @ shares(x / extent[0], columns).T - 0.65) / 0.05)
        weights = counts * OBJECT_CLAIM * min(1, 40 / counts.sum())
        strength = strength * (0.5 + 0.5 * alike) + alike * density(weights, OBJECT_DEG)
    strength = np.log(strength + np.float32(1e-6))
    # Only what exceeds `LEVEL` can be outlined or be a rival. A rim about that is kept.
    left, top, width, height = cv2.boundingRect((strength > _LOG_LEVEL).view(np.uint8))
    left, top = max(left - 1, 0), max(top - 1, 0)
    kept = strength[top : top + height + 2, left : left + width + 2]
    return _Claim(first + np.array([left, top]), kept, first)


def _leads(claims: Sequence[_Claim], tops: Sequence[int]) -> Floats32:
    """Return by how much each claim exceeds `LEVEL` and all others, one below another."""
    firsts = np.array([claim.first for claim in claims])
    ends = firsts + [claim.strength.shape[::-1] for claim in claims]
    leads = np.full((tops[-1], (ends - firsts)[:, 0].max()), -1, np.float32)
    for own, (first, strength, _) in enumerate(claims):
        rival = np.full_like(strength, _LOG_LEVEL)
        low, high = np.maximum(firsts, first), np.minimum(ends, ends[own])
        for other in np.flatnonzero((low < high).all(axis=1)).tolist():
            if other != own:
                here, there = (
                    tuple(map(slice, (low[other] - at)[::-1], (high[other] - at)[::-1]))
                    for at in (first, firsts[other])
                )
                np.maximum(rival[here], claims[other].strength[there], out=rival[here])
        leads[tops[own] : tops[own + 1], : strength.shape[1]] = strength - rival
    return leads


def trace(
    places: Floats, counts: Floats, groups: Ints, look: Appearance | None, extent: Floats
) -> list[list[Outline]]:
    """Return the pieces of each group, each as its rim and then its holes. All is in degrees.

    `groups` count from 0. `extent` is the image's, and infinite where that is unknown.
    """
    members = (groups == group for group in range(groups.max() + 1))
    claims = [_claim(places[own], counts[own], look, extent) for own in members]
    tops = [0, *accumulate(len(claim.strength) for claim in claims)]
    low = np.where(np.isinf(extent), -np.inf, 0)

    def simplified(ring: Floats, group: int) -> Floats:
        claim = claims[group]
        origin, shift = claim.origin * STEP_DEG, claim.first - claim.origin - (0, tops[group])
        ring = ((ring[:-1] + shift) * STEP_DEG).clip(low - origin, extent - origin)
        corners = cv2.approxPolyDP(ring.astype(np.float32), TOLERANCE_DEG, True)[:, 0]
        return np.asarray(corners + origin, dtype=np.float64)

    traced: list[list[Outline]] = [[] for _ in claims]
    contours = contour_generator(z=_leads(claims, tops), fill_type=FillType.OuterOffset)
    for points, starts in zip(*contours.filled(0, np.inf), strict=True):
        group = bisect(tops, points[0, 1]) - 1
        rings = [simplified(points[start:end], group) for start, end in pairwise(starts)]
        if len(rings[0]) > 2:
            traced[group].append(tuple(ring for ring in rings if len(ring) > 2))
    return traced


def holds(outline: Outline, points: Floats) -> Bools:
    """Say which points lie inside.

    >>> square = np.array([[0.0, 0], [4, 0], [4, 4], [0, 4]])
    >>> holds((square, square / 2 + 1), np.array([[0.5, 2], [2, 2], [5, 2]])).tolist()
    [True, False, False]
    """
    places, inside = np.array(points, np.float64, order="C"), np.zeros(len(points), bool)
    for ring in outline:
        _flip_inside(np.ascontiguousarray(ring, np.float64), places, inside)
    return inside


@njit(nogil=True, cache=True)
def _flip_inside(ring: Floats, places: Floats, inside: Bools) -> None:
    for corner in range(len(ring)):
        ax, ay, bx, by = ring[corner - 1, 0], ring[corner - 1, 1], ring[corner, 0], ring[corner, 1]
        for place in range(len(places)):
            x, y = places[place, 0], places[place, 1]
            if (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay):
                inside[place] = not inside[place]


def as_polygon(outline: Outline) -> Floats:
    """Return one ring that holds the same places. Cuts of no width join the rings."""
    joined = outline[0]
    for ring in outline[1:]:
        gaps = np.linalg.norm(joined[:, None] - ring, axis=2)
        here, there = np.unravel_index(gaps.argmin(), gaps.shape)
        joined = np.vstack([joined[: here + 1], ring[there:], ring[: there + 1], joined[here:]])
    return joined
