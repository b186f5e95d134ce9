"""What every figure is made of. Matplotlib and the browser each know how to paint just these.

Places and radii are image pixels. Line widths and type sizes are the display's own, so that they
stay legible at any scale. Colours are `#rrggbb` or `#rrggbbaa`, and "" is none.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Box = tuple[float, float, float, float]
"""x0, y0, x1, y1."""


class Outline(NamedTuple):
    """A path. `steps` are SVG's: M and L take a point, Q takes two, and Z none."""

    steps: str
    points: list[float]
    colour: str
    width: float
    fill: str = ""
    dashed: bool = False
    kind: Literal["outline"] = "outline"


class Oval(NamedTuple):
    x: float
    y: float
    radius_x: float
    radius_y: float
    colour: str
    width: float
    fill: str = ""
    dashed: bool = False
    kind: Literal["oval"] = "oval"


class Dots(NamedTuple):
    """Many filled circles alike."""

    points: list[float]
    radius: float
    fill: str
    kind: Literal["dots"] = "dots"


class Label(NamedTuple):
    """Text on a rounded plate, centred on its place or starting there.

    Only a painter knows how large it is, so the painter moves it off other labels and the edge.
    """

    x: float
    y: float
    text: str
    colour: str
    fill: str
    size: float
    centred: bool = True
    kind: Literal["label"] = "label"


class Raster(NamedTuple):
    """A base64 PNG, stretched over a box."""

    png: str
    box: Box
    kind: Literal["raster"] = "raster"


Shape = Outline | Oval | Dots | Label | Raster


def flat(points: Iterable[complex]) -> list[float]:
    """Return x, y, x, y, ... to a tenth of a pixel, which keeps a large report small."""
    return [round(value, 1) for point in points for value in (point.real, point.imag)]


def coarse(points: Iterable[complex]) -> list[float]:
    """Return x, y, x, y, ... in whole pixels, for figures of very many fixations."""
    return [round(value) for point in points for value in (point.real, point.imag)]


def line(points: list[complex], colour: str, width: float, dashed: bool = False) -> Outline:
    return Outline(
        ("M" + "L" * len(points))[: len(points)], flat(points), colour, width, "", dashed
    )


def ring(points: list[complex], colour: str, width: float, fill: str, dashed: bool) -> Outline:
    return Outline("M" + "L" * (len(points) - 1) + "Z", flat(points), colour, width, fill, dashed)


def corners(x0: float, y0: float, x1: float, y1: float) -> list[complex]:
    return [complex(x0, y0), complex(x1, y0), complex(x1, y1), complex(x0, y1)]


def disc(x: float, y: float, radius: float, colour: str, width: float, fill: str = "") -> Oval:
    radius = round(radius, 1)
    return Oval(round(x, 1), round(y, 1), radius, radius, colour, width, fill)


def label(
    x: float, y: float, text: str, fill: str, size: float = 12, centred: bool = True
) -> Label:
    return Label(round(x, 1), round(y, 1), text, ink_on(fill), fill, size, centred)


def ink_on(fill: str) -> str:
    """Return black or white, whichever reads better on a colour.

    >>> ink_on("#f0e442"), ink_on("#0072b2")
    ('#000000', '#ffffff')
    """
    red, green, blue = bytes.fromhex(fill[1:7])
    return "#000000" if 0.299 * red + 0.587 * green + 0.114 * blue > 120 else "#ffffff"


def arrow(start: complex, end: complex, width: float, head: float, fill: str) -> Outline:
    """Return an arrow that bows to its left, so that the way back does not cover it."""
    bend = (start + end) / 2 - 0.13j * (end - start)
    leaving, arriving = ((b - a) / abs(b - a) for a, b in ((start, bend), (bend, end)))
    head = min(head, 0.45 * abs(end - start))
    neck, half = end - head * arriving, 0.5j * min(width, head)
    barb, across = half * arriving + 0.3j * head * arriving, (end - start) / abs(end - start)
    points = [
        *(start + 0.5 * half * leaving, bend + 0.8 * half * across, neck + half * arriving),
        *(neck + barb, end, neck - barb),
        *(neck - half * arriving, bend - 0.8 * half * across, start - 0.5 * half * leaving),
    ]
    return Outline("MQLLLLQZ", flat(points), "#00000066" if fill.endswith("ff") else "", 0.6, fill)
