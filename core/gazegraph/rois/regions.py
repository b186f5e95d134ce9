"""ROIs that the experimenter defines, in image pixels."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from gazegraph._utils.arrays import Bools
from gazegraph.errors import GazegraphError

Point = tuple[float, float]


@dataclass(frozen=True)
class Region:
    """A named shape. Make one with `rectangle`, `ellipse`, `polygon`, `grid` or `mask`."""

    name: str
    shape: Literal["rectangle", "ellipse", "polygon", "mask"]
    points: tuple[Point, ...]
    """A polygon's corners. For the other shapes, the top left and bottom right of the box."""
    runs: tuple[int, ...] = ()
    """A mask's rows end to end: the places where they change between outside and inside."""

    def __post_init__(self) -> None:
        finite = all(math.isfinite(value) for point in self.points for value in point)
        if not self.name.strip() or self.name.strip().isdecimal():
            raise GazegraphError(
                f'an ROI is named "{self.name}". Numbers are for discovered ROIs, so put a letter '
                "in its name."
            )
        if not (self.points and finite and self.area > 0):
            raise GazegraphError(f'the ROI "{self.name}" has no area. Check its size or corners.')

    @cached_property
    def box(self) -> tuple[float, float, float, float]:
        xs, ys = zip(*self.points, strict=True)
        return min(xs), min(ys), max(xs), max(ys)

    @cached_property
    def area(self) -> float:
        x0, y0, x1, y1 = self.box
        if self.shape == "polygon":
            return abs(sum(ax * by - bx * ay for (ax, ay), (bx, by) in self._edges)) / 2
        if self.shape == "mask":
            return float(sum(self.runs[1::2]) - sum(self.runs[::2]))
        return (x1 - x0) * (y1 - y0) * (math.pi / 4 if self.shape == "ellipse" else 1)

    @cached_property
    def _edges(self) -> list[tuple[Point, Point]]:
        return list(zip(self.points, self.points[1:] + self.points[:1], strict=True))

    @cached_property
    def pixels(self) -> Bools:
        """A mask's pixels within its box."""
        x0, y0, x1, y1 = map(int, self.box)
        lengths = np.diff([0, *self.runs, (x1 - x0) * (y1 - y0)])
        return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(y1 - y0, x1 - x0)

    def contains(self, x: float, y: float) -> bool:
        """Say whether a point is inside. Left and top edges are; right and bottom ones are not."""
        x0, y0, x1, y1 = self.box
        if not (x0 <= x < x1 and y0 <= y < y1):
            return False
        if self.shape == "ellipse":
            return math.hypot((2 * x - x0 - x1) / (x1 - x0), (2 * y - y0 - y1) / (y1 - y0)) <= 1
        if self.shape == "mask":
            return bool(self.pixels[int(y - y0), int(x - x0)])
        if self.shape == "polygon":
            crossings = sum(
                (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay)
                for (ax, ay), (bx, by) in self._edges
            )
            return crossings % 2 == 1
        return True


def _corners(name: str, left: float, top: float, width: float, height: float) -> tuple[Point, ...]:
    if width <= 0 or height <= 0:
        raise GazegraphError(f'the ROI "{name}" is {width} x {height}. Give a size above 0.')
    return (float(left), float(top)), (float(left + width), float(top + height))


def rectangle(name: str, left: float, top: float, width: float, height: float) -> Region:
    return Region(name, "rectangle", _corners(name, left, top, width, height))


def ellipse(name: str, left: float, top: float, width: float, height: float) -> Region:
    """Return the ellipse that fills the given box."""
    return Region(name, "ellipse", _corners(name, left, top, width, height))


def polygon(name: str, corners: Iterable[Sequence[float]]) -> Region:
    return Region(name, "polygon", tuple((float(x), float(y)) for x, y in corners))


def grid(
    name: str, left: float, top: float, width: float, height: float, rows: int, columns: int
) -> list[Region]:
    """Return the cells of a grid over the given box, row by row.

    >>> [cell.name for cell in grid("cell", 0, 0, 800, 600, rows=1, columns=2)]
    ['cell_r1c1', 'cell_r1c2']
    """
    if rows < 1 or columns < 1:
        raise GazegraphError(f'the grid "{name}" has no cells. Give it 1 or more rows and columns.')
    w, h = width / columns, height / rows
    return [
        rectangle(f"{name}_r{row + 1}c{column + 1}", left + column * w, top + row * h, w, h)
        for row in range(rows)
        for column in range(columns)
    ]


def mask(name: str, inside: Bools) -> Region:
    """Return the ROI made of the true pixels of an array the size of the image."""
    rows, columns = np.flatnonzero(inside.any(axis=1)), np.flatnonzero(inside.any(axis=0))
    if not len(rows):
        raise GazegraphError(f'the mask of the ROI "{name}" is empty. Paint the ROI white.')
    x0, y0, x1, y1 = columns[0], rows[0], columns[-1] + 1, rows[-1] + 1
    flat = inside[y0:y1, x0:x1].astype(bool).ravel()
    runs = np.flatnonzero(np.diff(flat, prepend=False, append=False))
    return Region(name, "mask", _corners(name, x0, y0, x1 - x0, y1 - y0), tuple(runs.tolist()))


def regions_at(regions: Iterable[Region], x: float, y: float) -> tuple[str, ...]:
    """Return the names of all regions that hold a point, the smallest first."""
    hits = [region for region in regions if region.contains(x, y)]
    return tuple(region.name for region in sorted(hits, key=lambda region: region.area))
