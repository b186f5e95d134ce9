"""The shapes in an ROI file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Rect, Size, Stimulus
from gazegraph.images import Picture
from gazegraph.rois import regions
from gazegraph.rois.regions import Region

MAX_GRID_CELLS = 10_000
_SHAPES = ("rectangle", "ellipse", "polygon", "grid", "mask")
_ALSO = {"rect": "rectangle", "circle": "ellipse", "oval": "ellipse"}
_BOX, _CORNERS = ("left", "top", "width", "height"), ("x0", "y0", "x1", "y1")
TEXTS, NUMBERS = ("shape", "points", "mask"), (*_BOX, *_CORNERS, "rows", "columns")
"""The columns that give a shape."""


@dataclass(frozen=True)
class Shapes:
    """What one row draws: an ROI, or the cells of a grid."""

    name: str
    regions: tuple[Region, ...] = ()
    whole_grid: tuple[int, int] | None = None
    """The rows and columns of a grid that covers the image, whatever its size."""
    mask_size: Size | None = None

    def on(self, stimulus: Stimulus) -> Sequence[Region]:
        if self.mask_size and stimulus.size and self.mask_size != stimulus.size:
            raise GazegraphError(
                'the mask of the ROI "{}" is {} x {}, but the image "{}" is {} x {}. Save the mask '
                "at the image's size.".format(
                    self.name, *self.mask_size, stimulus.image, *stimulus.size
                )
            )
        if self.whole_grid is None:
            return self.regions
        if stimulus.extent is None:
            raise GazegraphError(
                f'the grid "{self.name}" covers the image "{stimulus.image}", whose size is '
                "unknown. Give --images, or give the grid a left, top, width and height."
            )
        return regions.grid(self.name, 0, 0, *stimulus.extent, *self.whole_grid)


def shapes_of(texts: dict[str, str], numbers: dict[str, float], folder: Path) -> Shapes:
    name, shape = texts["name"], texts["shape"].casefold()
    row = Shapes(name)
    implied = "mask" if texts["mask"] else "polygon" if texts["points"] else "rectangle"
    shape = _ALSO.get(shape, shape) or ("grid" if "rows" in numbers else implied)
    if not name:
        raise GazegraphError("the ROI has no name. Give it one.")
    if shape not in _SHAPES:
        raise GazegraphError(f'"{texts["shape"]}" is no shape. Choose from {", ".join(_SHAPES)}.')
    if shape == "polygon":
        return replace(row, regions=(regions.polygon(name, _points(texts["points"])),))
    if shape == "mask":
        if not texts["mask"]:
            raise GazegraphError('the mask has no file. Name one under "mask".')
        picture = Picture(folder / texts["mask"].replace("\\", "/"))
        return replace(
            row, regions=(regions.mask(name, picture.as_mask()),), mask_size=picture.size
        )
    if shape != "grid":
        make = regions.ellipse if shape == "ellipse" else regions.rectangle
        return replace(row, regions=(make(name, *_box(numbers)),))
    down, across = numbers.pop("rows", 0.0), numbers.pop("columns", 0.0)
    if down % 1 or across % 1 or min(down, across) < 1 or down * across > MAX_GRID_CELLS:
        raise GazegraphError(
            f'a grid needs whole "rows" and "columns", for 1 to {MAX_GRID_CELLS} cells in all.'
        )
    if not numbers:
        return replace(row, whole_grid=(int(down), int(across)))
    return replace(row, regions=tuple(regions.grid(name, *_box(numbers), int(down), int(across))))


def _box(numbers: dict[str, float]) -> Rect:
    if all(column in numbers for column in _BOX):
        return numbers["left"], numbers["top"], numbers["width"], numbers["height"]
    if all(column in numbers for column in _CORNERS):
        x0, y0, x1, y1 = (numbers[column] for column in _CORNERS)
        return x0, y0, x1 - x0, y1 - y0
    raise GazegraphError(
        "the ROI has no place. Give left, top, width and height, or x0, y0, x1 and y1, in pixels."
    )


def _points(text: str) -> list[tuple[float, float]]:
    """Read corners such as `0 0; 10 0; 5 8` or `(0, 0), (10, 0), (5, 8)`."""
    pairs = [pair.split() for pair in text.strip("; ").split(";")]
    if all(len(pair) == 2 and not pair[0].endswith(",") for pair in pairs):
        text = text.replace(",", ".")  # spaces and semicolons leave commas only the decimals
    try:
        values = [float(value) for value in re.findall(r"[^\s,;()\[\]]+", text)]
    except ValueError:
        values = []
    if len(values) < 6 or len(values) % 2:
        raise GazegraphError('a polygon needs 3 or more corners under "points": 0 0; 10 0; 5 8.')
    return list(zip(values[::2], values[1::2], strict=True))
