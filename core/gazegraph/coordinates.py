"""The ways in which trackers and tables give a position, and how each becomes screen pixels."""

import re
from typing import NamedTuple

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Number, Screen

COORDINATES = {
    "pixels": "pixels from the top left",
    "pixels-bottom-left": "pixels from the bottom left",
    "pixels-center": "pixels from the centre, y up",
    "normalized": "0 to 1 from the top left",
    "normalized-bottom-left": "0 to 1 from the bottom left",
    "normalized-center": "-1 to 1 from the centre, y up",
    "percent": "0 to 100 from the top left",
    "height": "screen heights from the centre, y up",
    "degrees": "degrees from the centre, y up",
}
_SPELLINGS = {
    **dict.fromkeys(("px", "pixel"), "pixels"),
    **dict.fromkeys(("centre", "centered", "centred"), "center"),
    **dict.fromkeys(("deg", "degree"), "degrees"),
    "normalised": "normalized",
    "bottomleft": "bottom-left",
    "topleft": "top-left",
}


class Axes(NamedTuple):
    """Screen pixels are the given position times the scale, plus the origin."""

    scale_x: float = 1.0
    scale_y: float = 1.0
    origin_x: float = 0.0
    origin_y: float = 0.0

    def to_pixels(self, x: Number, y: Number) -> tuple[Number, Number]:
        return x * self.scale_x + self.origin_x, y * self.scale_y + self.origin_y

    def from_pixels(self, x: Number, y: Number) -> tuple[Number, Number]:
        return (x - self.origin_x) / self.scale_x, (y - self.origin_y) / self.scale_y


def coordinates_name(given: str) -> str:
    """Return the key in `COORDINATES` for a name as a user typed it.

    >>> coordinates_name("Normalised_Centre")
    'normalized-center'
    """
    words = re.split(r"[\s_-]+", given.strip().lower())
    name = "-".join(_SPELLINGS.get(word, word) for word in words).removesuffix("-top-left")
    if name not in COORDINATES:
        choices = ", ".join(f"{key} ({meaning})" for key, meaning in COORDINATES.items())
        raise GazegraphError(f'the coordinates "{given}" are unknown. Choose from {choices}.')
    return name


def axes(coordinates: str, screen: Screen) -> Axes:
    """Return how positions in these coordinates lie on the screen.

    >>> axes("normalized-bottom-left", Screen((800, 600))).to_pixels(0.25, 0.25)
    (200.0, 450.0)
    """
    name = coordinates_name(coordinates)
    if name == "pixels":
        return Axes()
    width, height = map(float, screen.require_size_px())
    degree = screen.require_px_per_degree() if name == "degrees" else 1.0
    centre = width / 2, height / 2
    return {
        "pixels-bottom-left": Axes(1.0, -1.0, 0.0, height),
        "pixels-center": Axes(1.0, -1.0, *centre),
        "normalized": Axes(width, height),
        "normalized-bottom-left": Axes(width, -height, 0.0, height),
        "normalized-center": Axes(width / 2, -height / 2, *centre),
        "percent": Axes(width / 100, height / 100),
        "height": Axes(height, -height, *centre),
        "degrees": Axes(degree, -degree, *centre),
    }[name]
