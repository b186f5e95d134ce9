"""What the built-in detectors share: a window classifier that scans one tile of a pyramid."""

from typing import Protocol

from gazegraph._utils.arrays import Floats
from gazegraph.detect.pyramid import Pyramid, Tile

SCORE, LEVEL, ROW, COLUMN, CELL_PX = range(4, 9)
FIELDS = 9
"""A candidate is a row: x0, y0, x1, y1 in image pixels, then its score and its window."""


class Scanner(Protocol):
    @property
    def size(self) -> tuple[int, int]:
        """A window's width and height in cells."""

    @property
    def overhang(self) -> int:
        """How many cells a window may reach beyond the image."""

    def scan(self, pyramid: Pyramid, tile: Tile) -> Floats:
        """Return the candidates among the windows whose top centre is in `tile`."""
