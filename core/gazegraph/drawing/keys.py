"""What a figure needs once it is saved and stands alone: its scale, and its key."""

from gazegraph.drawing import layers, shapes
from gazegraph.drawing.shapes import Box, Shape

_WHITE, _DARK = "#ffffff", "#14181d"
_HEAT_STEPS = 8
WORDS = {
    "graph": "Outlines and circles: ROIs, by dwell. Dashed: defined ROIs. Arrows: transitions, as "
    "thick as their counts.",
    "heat": f"Dwell, smoothed over {layers.HEAT_SIGMA_DEG:g}° and scaled to its peak.",
    "paths": "Dots or numbers: fixations. Lines: their order.",
}


def scale_bar(box: Box, degree_px: float) -> list[Shape]:
    """Return a bar of whole degrees, at the bottom right.

    >>> bar, _, said = scale_bar((0, 0, 1000, 800), 30)
    >>> bar.points, said.text
    ([820.0, 770.0, 970.0, 770.0], '5°')
    """
    unit = (box[2] - box[0]) / 100
    degrees = next((d for d in (20, 10, 5, 2) if d * degree_px <= 20 * unit), 1)
    end = complex(box[2] - 3 * unit, box[3] - 3 * unit)
    ends = [end - float(degrees * degree_px), end + 0.0]
    said = shapes.label(sum(ends).real / 2, end.imag - 2 * unit, f"{degrees}°", _DARK)
    return [shapes.line(ends, _DARK, 6), shapes.line(ends, _WHITE, 3), said]


def heat_key(box: Box) -> list[Shape]:
    """Return the heat map's colours from no dwell to its peak, at the top right."""
    unit, palette = (box[2] - box[0]) / 100, layers.heat_palette()
    left, top, step = box[2] - 27 * unit, box[1] + 1.5 * unit, 20 * unit / _HEAT_STEPS
    drawn: list[Shape] = []
    for n in range(_HEAT_STEPS):
        level = round(127 * n / (_HEAT_STEPS - 1))
        corners = shapes.corners(left + n * step, top, left + (n + 1) * step, top + 2 * unit)
        drawn.append(shapes.ring(corners, _DARK, 0.5, f"#{palette[4 * level :][:4].hex()}", False))
    ends = (left - 1.7 * unit, "0"), (left + 23.2 * unit, "peak")
    return drawn + [shapes.label(x, top + unit, text, _DARK) for x, text in ends]


def for_saving(box: Box, degree_px: float) -> dict[str, object]:
    return {"scale": scale_bar(box, degree_px), "heat": heat_key(box), "words": WORDS}
