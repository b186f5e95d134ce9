"""Outlines about groups of fixations. They don't overlap, and follow the object where it shows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from contourpy import FillType, contour_generator

from gazegraph._utils.arrays import Bools, Floats, Floats32, Ints
from gazegraph.rois.pooled.appearance import Appearance, sample, shares, sigmoid, unit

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

Outline = tuple[Floats, ...]
"""Closed rings of x and y. A place is inside if an odd number of rings go around it."""


class _Claim(NamedTuple):
    """How strongly a group claims each point of a window on the lattice of `STEP_DEG`."""

    first: Ints
    """The column and row at which the window begins."""
    strength: Floats32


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
    return _Claim(first, np.log(strength + np.float32(1e-6)))


def _leads(claims: Sequence[_Claim]) -> Iterator[_Claim]:
    """Yield by how much each claim exceeds `LEVEL` and all others."""
    firsts = np.array([claim.first for claim in claims])
    ends = firsts + [claim.strength.shape[::-1] for claim in claims]
    for own, claim in enumerate(claims):
        rival = np.full_like(claim.strength, np.log(LEVEL))
        low, high = np.maximum(firsts, firsts[own]), np.minimum(ends, ends[own])
        for other in np.flatnonzero((low < high).all(axis=1)).tolist():
            if other != own:
                here, there = (
                    tuple(map(slice, (low[other] - at)[::-1], (high[other] - at)[::-1]))
                    for at in (firsts[own], firsts[other])
                )
                np.maximum(rival[here], claims[other].strength[there], out=rival[here])
        yield _Claim(claim.first, claim.strength - rival)


def trace(
    places: Floats, counts: Floats, groups: Ints, look: Appearance | None, extent: Floats
) -> list[list[Outline]]:
    """Return the pieces of each group, each as its rim and then its holes. All is in degrees.

    `groups` count from 0. `extent` is the image's, and infinite where that is unknown.
    """
    members = (groups == group for group in range(groups.max() + 1))
    claims = [_claim(places[own], counts[own], look, extent) for own in members]
    low = np.where(np.isinf(extent), -np.inf, 0)

    def simplified(ring: Floats, first: Ints) -> Floats:
        origin = first * STEP_DEG
        ring = ((ring[:-1] * STEP_DEG).clip(low - origin, extent - origin)).astype(np.float32)
        corners = cv2.approxPolyDP(ring, TOLERANCE_DEG, True)[:, 0]
        return np.asarray(corners + origin, dtype=np.float64)

    traced = []
    for first, lead in _leads(claims):
        contours = contour_generator(z=lead, fill_type=FillType.OuterOffset).filled(0, np.inf)
        pieces = [
            [simplified(np.asarray(ring), first) for ring in np.split(points, starts[1:-1])]
            for points, starts in zip(*contours, strict=True)
        ]
        traced.append(
            [tuple(r for r in rings if len(r) > 2) for rings in pieces if len(rings[0]) > 2]
        )
    return traced


def holds(outline: Outline, points: Floats) -> Bools:
    """Say which points lie inside.

    >>> square = np.array([[0.0, 0], [4, 0], [4, 4], [0, 4]])
    >>> holds((square, square / 2 + 1), np.array([[0.5, 2], [2, 2], [5, 2]])).tolist()
    [True, False, False]
    """
    inside = np.zeros(len(points), bool)
    for ring in outline:
        near = np.flatnonzero(((ring.min(axis=0) <= points) & (points < ring.max(axis=0))).all(1))
        (ax, ay), (bx, by), (x, y) = ring.T, np.vstack([ring[1:], ring[:1]]).T, points[near].T
        point, edge = np.nonzero((ay > y[:, None]) != (by > y[:, None]))
        at = ax[edge] + (y[point] - ay[edge]) * (bx - ax)[edge] / (by - ay)[edge]
        inside[near] ^= np.bincount(point[x[point] < at], minlength=len(near)) % 2 == 1
    return inside


def as_polygon(outline: Outline) -> Floats:
    """Return one ring that holds the same places. Cuts of no width join the rings."""
    joined = outline[0]
    for ring in outline[1:]:
        gaps = np.linalg.norm(joined[:, None] - ring, axis=2)
        here, there = np.unravel_index(gaps.argmin(), gaps.shape)
        joined = np.vstack([joined[: here + 1], ring[there:], ring[: there + 1], joined[here:]])
    return joined
