"""Growing, joining and cutting shapes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np
from contourpy import FillType, contour_generator

from gazegraph._utils.arrays import Bools, Floats
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Point
from gazegraph.rois import regions
from gazegraph.rois.pooled.outlines import as_polygon
from gazegraph.rois.regions import Region

_CELLS = 400
"""Outlines are traced on a lattice with so many cells along its longer side."""


def _corners(region: Region) -> Floats:
    x0, y0, x1, y1 = region.box
    if region.shape == "ellipse":
        angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
        ring = np.column_stack([np.cos(angles), np.sin(angles)])
        return np.asarray((ring + 1) / 2 * (x1 - x0, y1 - y0) + (x0, y0))
    if region.shape == "mask":
        traced = _traced([region], (0, 0), 0)
        return np.array(traced.points if traced else region.points)
    box = [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
    return np.array(region.points if region.shape == "polygon" else box)


def _painted(region: Region, x: Floats, y: Floats) -> Bools:
    """Say which points of a lattice lie inside."""
    if region.shape == "mask":
        padded = np.pad(region.pixels, 1)
        columns = (np.floor(x - region.box[0]).astype(int) + 1).clip(0, padded.shape[1] - 1)
        rows = (np.floor(y - region.box[1]).astype(int) + 1).clip(0, padded.shape[0] - 1)
        return np.asarray(padded[np.ix_(rows, columns)])
    corners = _corners(region)
    (ax, ay), (bx, by) = corners.T, np.roll(corners, -1, axis=0).T
    row, edge = np.nonzero((ay > y[:, None]) != (by > y[:, None]))
    at = ax[edge] + (y[row] - ay[edge]) * (bx - ax)[edge] / (by - ay)[edge]
    crossings = np.zeros((len(y), len(x) + 1), np.uint8)
    np.add.at(crossings, (row, np.searchsorted(x, at)), 1)
    return np.asarray(crossings.cumsum(axis=1, dtype=np.uint8)[:, :-1] % 2 == 1)


def _traced(shapes: Sequence[Region], degree_px: Point, margin_deg: float) -> Region | None:
    """Return the outline about all that lies within a margin of any of the shapes."""
    unit = np.array(degree_px if margin_deg else (1.0, 1.0))
    boxes = np.array([shape.box for shape in shapes])
    low, high = boxes[:, :2].min(axis=0) / unit, boxes[:, 2:].max(axis=0) / unit
    step = ((high - low).max() + 2 * max(margin_deg, 0)) / _CELLS
    room = max(margin_deg, 0) + 2.5 * step
    x, y = (np.arange(low[i] - room, high[i] + room, step) * unit[i] for i in (0, 1))
    inside = np.any([_painted(shape, x, y) for shape in shapes], axis=0)
    if margin_deg:
        source = (inside if margin_deg < 0 else ~inside).astype(np.uint8)
        gaps = (cv2.distanceTransform(source, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) - 0.5) * step
        depth = margin_deg + (gaps if margin_deg < 0 else -gaps)
    else:
        depth = inside - 0.5
    contours = contour_generator(x, y, depth, fill_type=FillType.OuterOffset).filled(0, np.inf)
    rings = [
        cv2.approxPolyDP(np.asarray(ring[:-1], np.float32), 1.1 * step * unit.min(), True)[:, 0]
        for points, starts in zip(*contours, strict=True)
        for ring in np.split(points, starts[1:-1])
    ]
    outline = tuple(ring.astype(np.float64) for ring in rings if len(ring) > 2)
    return regions.polygon(shapes[0].name, as_polygon(outline)) if outline else None


@lru_cache(maxsize=64)
def _polygon_with_margin(
    points: tuple[Point, ...], degree_px: Point, margin_deg: float
) -> Region | None:
    """Tracing is slow, and a polygon that is dragged keeps its form."""
    return _traced([regions.polygon("polygon", points)], degree_px, margin_deg)


def grown(
    region: Region, degree_px: Point, margin_deg: float, moves: bool = False
) -> Region | None:
    """Return a shape with a margin, which may be negative. None if nothing is left of it.

    A polygon that `moves` keeps its number of corners, so it is stretched like a box.
    """
    if not margin_deg:
        return region
    if region.shape == "mask":
        return _traced([region], degree_px, margin_deg)
    if region.shape == "polygon" and not moves:
        corner = np.array(region.box[:2])
        form = tuple(map(tuple, (region.points - corner).round(6).tolist()))
        outline = _polygon_with_margin(form, degree_px, margin_deg)
        return outline and regions.polygon(region.name, outline.points + corner)
    (x0, y0, x1, y1), (dx, dy) = region.box, (margin_deg * px for px in degree_px)
    if min(x1 - x0 + 2 * dx, y1 - y0 + 2 * dy) < 1:
        return None
    sx, sy = 1 + 2 * dx / (x1 - x0), 1 + 2 * dy / (y1 - y0)
    points = ((x0 - dx + sx * (x - x0), y0 - dy + sy * (y - y0)) for x, y in region.points)
    return replace(region, points=tuple(points))


def joined(shapes: Sequence[Region]) -> Region:
    """Return one polygon that holds what any of the shapes holds, and nothing between them."""
    if (region := _traced(shapes, (0, 0), 0)) is None:
        raise GazegraphError("these ROIs are too small and too far apart to be merged.")
    # The corners that the shapes had are kept exactly.
    traced, known = np.array(region.points), np.vstack([_corners(shape) for shape in shapes])
    gaps = np.linalg.norm(traced[:, None] - known, axis=2)
    near = gaps.min(axis=1) < 2 * np.ptp(known, axis=0).max() / _CELLS
    return regions.polygon(region.name, np.where(near[:, None], known[gaps.argmin(axis=1)], traced))


def halves(region: Region, start: Point, end: Point) -> list[Region]:
    """Return the parts on the two sides of the line through two points, left or upper one first."""
    corners = _corners(region)
    sides = (corners - start) @ (start[1] - end[1], end[0] - start[0])
    if sides.min() >= 0 or sides.max() <= 0:
        raise GazegraphError(f'the line does not cross "{region.name}". Drag it through the ROI.')
    parts = []
    for own in sides, -sides:
        kept = []
        for at, (corner, side) in enumerate(zip(corners, own, strict=True)):
            if own[at - 1] * side < 0:
                kept.append(corner + (corners[at - 1] - corner) * side / (side - own[at - 1]))
            kept += [corner] if side >= 0 else []
        part = regions.polygon(region.name, kept)
        box = Region(part.name, "rectangle", (part.box[:2], part.box[2:]))
        parts.append(box if np.isclose(part.area, box.area) else part)
    axis = int(abs(end[0] - start[0]) > abs(end[1] - start[1]))
    return sorted(parts, key=lambda part: part.box[axis] + part.box[axis + 2])
