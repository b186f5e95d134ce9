"""ROIs that the experimenter defines, in pixels from the top left."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from gazegraph._utils.arrays import Bools, Floats
from gazegraph.errors import GazegraphError
from gazegraph.geometry import IDENTITY, Affine, Point, Stimulus, mapped

Shape = Literal["rectangle", "ellipse", "polygon", "mask"]
_SHAPES: tuple[Shape, ...] = get_args(Shape)
RECTANGLE, ELLIPSE, POLYGON, MASK = range(4)
SHAPE, AREA, COUNT, BOX, DATA = 0, 1, 2, 3, 7
"""The places in `Region.packed`. `DATA` has `COUNT` numbers: corners, or a mask's runs."""


def check_name(name: str, what: str = "an ROI") -> None:
    if not name.strip() or name.strip().isdecimal():
        raise GazegraphError(
            f'{what} is named "{name}". Numbers are for discovered ROIs, '
            "so put a letter in its name."
        )


@dataclass(frozen=True)
class Region:
    """A named shape. Make one with `rectangle`, `ellipse`, `polygon`, `grid` or `mask`."""

    name: str
    shape: Shape
    points: tuple[Point, ...]
    """A polygon's corners. For the other shapes, the top left and bottom right of the box."""
    runs: tuple[int, ...] = ()
    """A mask's rows end to end: the places where they change between outside and inside."""

    def __post_init__(self) -> None:
        finite = all(math.isfinite(value) for point in self.points for value in point)
        check_name(self.name)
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

    @cached_property
    def packed(self) -> Floats:
        """The shape as numbers, for the compiled test."""
        data = np.ravel(self.points) if self.shape == "polygon" else self.runs
        return np.array([_SHAPES.index(self.shape), self.area, len(data), *self.box, *data], float)

    @classmethod
    def unpacked(cls, name: str, numbers: Floats) -> "Region":
        """Return the region whose packed numbers these begin with."""
        shape, data = _SHAPES[int(numbers[SHAPE])], numbers[DATA : DATA + int(numbers[COUNT])]
        corners = data if shape == "polygon" else numbers[BOX:DATA]
        points = tuple((x, y) for x, y in corners.reshape(-1, 2).tolist())
        return cls(name, shape, points, tuple(map(int, data)) if shape == "mask" else ())

    def contains(self, x: float, y: float) -> bool:
        """Say whether a point is inside. Left and top edges are; right and bottom ones are not."""
        from gazegraph.rois.hits import inside

        return inside(self.packed, 0, 0, 0.0, float(x), float(y))

    def towards(self, later: "Region", share: float) -> "Region":
        """Return it with each corner `share` of the way to that of a shape of the same kind."""
        points = np.add(self.points, share * np.subtract(later.points, self.points))
        return replace(self, points=tuple((x, y) for x, y in points.tolist()))

    def mapped(self, affine: Affine) -> "Region | None":
        """Return it in other pixels, for drawing. None if nothing is left of it there."""
        if tuple(affine) == IDENTITY:
            return self
        a, b, c, d, e, f = affine
        if not (math.isfinite(c + f) and abs(a * e - b * d) > 1e-12):
            return None
        x0, y0, x1, y1 = self.box
        if self.shape == "mask":
            return self._mask_mapped(affine)
        if self.shape != "polygon" and abs(b) + abs(d) < 1e-9:
            (x0, x1), (y0, y1) = sorted((a * x0 + c, a * x1 + c)), sorted((e * y0 + f, e * y1 + f))
            return replace(self, points=((x0, y0), (x1, y1)))
        corners = (
            self.points if self.shape == "polygon" else [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
        )
        if self.shape == "ellipse":
            ring = (1 + 1j + np.exp(2j * np.pi * np.arange(48) / 48)) / 2
            corners = [(x0 + p.real * (x1 - x0), y0 + p.imag * (y1 - y0)) for p in ring.tolist()]
        return polygon(self.name, (mapped(affine, x, y) for x, y in corners))

    def _mask_mapped(self, affine: Affine) -> "Region | None":
        import cv2

        x0, y0, x1, y1 = self.box
        xs, ys = mapped(affine, np.array([x0, x1, x1, x0]), np.array([y0, y0, y1, y1]))
        left, top, (a, b, _, d, e, _) = math.floor(xs.min()), math.floor(ys.min()), affine
        size = math.ceil(xs.max()) - left, math.ceil(ys.max()) - top
        # OpenCV counts from the middle of a pixel.
        x, y = mapped(affine, x0 + 0.5, y0 + 0.5)
        matrix = np.array([[a, b, x - left - 0.5], [d, e, y - top - 0.5]])
        inside = cv2.warpAffine(self.pixels.astype(np.uint8), matrix, size, flags=cv2.INTER_NEAREST)
        if not inside.any():
            return None
        region = mask(self.name, inside > 0)
        return replace(region, points=tuple((x + left, y + top) for x, y in region.points))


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


def outline_of(stimulus: Stimulus) -> Region:
    """Return a stimulus of known size as an ROI, in its own pixels."""
    assert stimulus.extent is not None
    if stimulus.outline:
        return polygon("stimulus", stimulus.outline)
    return rectangle("stimulus", 0, 0, *stimulus.extent)
