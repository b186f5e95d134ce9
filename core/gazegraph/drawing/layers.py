"""The layers over a stimulus, laid out once for the monitor, the report and matplotlib."""

import base64
import io
import math
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain

import cv2
import numpy as np
from PIL import Image

from gazegraph._utils.arrays import Floats
from gazegraph._utils.wording import counted
from gazegraph.drawing import shapes
from gazegraph.drawing.palette import roi_colour
from gazegraph.drawing.shapes import Box, Dots, Outline, Oval, Raster, Shape
from gazegraph.inputs import Detection
from gazegraph.rois.regions import Region
from gazegraph.rois.snapshot import Roi, Snapshot

BACKDROP = {"blank": "#3b424c", "veil": "#00000040"}
"""What stands in for a missing image, and what dims one so that the layers stand out."""
TRAIL_S = 0.6
MOST_ARROWS = 80
MOST_NAMED_REGIONS = 40
HEAT_SIGMA_DEG = 1.0
_HEAT_CELLS = 96
_STRAY_DEG = 15.0
"""Beyond the middle half of the fixations, this much is still taken to be on the screen."""
_WHITE, _DARK, _SHADOW = "#ffffff", "#14181d", "#00000080"
_PREDICTED, _WARNING = "#ff4fd8", "#f2c14e"


def frame(size: tuple[float, float] | None, points: Floats, degree_px: float) -> Box:
    """Return the part of the plane to show: the image or, with no size, the points but for strays.

    >>> frame(None, np.array([[100, 100], [200, 100], [300, 200], [200, 150], [9000, 100]]), 10)
    (70.0, 70.0, 330.0, 230.0)
    """
    if size is not None:
        return 0.0, 0.0, *size
    xy = points[np.isfinite(points[:, 0]), :2] if len(points) else np.zeros((1, 2))
    low, high = np.quantile(xy, [0.25, 0.75], axis=0, method="nearest")
    reach = np.maximum(1.5 * (high - low), _STRAY_DEG * degree_px)
    near = xy[((xy >= low - reach) & (xy <= high + reach)).all(axis=1)]
    low, high = np.quantile(near, [0.005, 0.995], axis=0, method="nearest")
    x0, y0, x1, y1 = np.concatenate([low - 3.0 * degree_px, high + 3.0 * degree_px]).tolist()
    return x0, y0, x1, y1


def strays(points: Floats, box: Box) -> list[Shape]:
    """Return a footnote on the fixations that a figure has no room for, if there are any."""
    count = int(((points[:, :2] < box[:2]) | (points[:, :2] > box[2:])).any(axis=1).sum())
    return [footnote(f"{counted(count, 'fixation')} outside the figure", box)] if count else []


def _unit(box: Box) -> float:
    return max(box[2] - box[0], box[3] - box[1]) / 100


def _radii(graph: Snapshot, box: Box) -> list[float]:
    """Return sizes that grow with the share of dwell, and from small in a trial's first moments."""
    total_s = max(sum(node.dwell_s for node in graph.rois), 2.5)
    # An outline needs no room of its own, so its arrows start near its centre.
    growths = (2 if node.id in graph.outlines else 8 for node in graph.rois)
    shares = (math.sqrt(node.dwell_s / total_s) for node in graph.rois)
    return [_unit(box) * (1.5 + g * share) for g, share in zip(growths, shares, strict=True)]


def outline(rings: Sequence[Floats], colour: str, width: float, fill: str = "") -> Outline:
    steps = "".join(f"M{'L' * (len(ring) - 1)}Z" for ring in rings)
    return Outline(steps, np.vstack(rings).round(1).ravel().tolist(), colour, width, fill)


def rois(graph: Snapshot, box: Box, current: int | None = None) -> list[Shape]:
    """Return each pooled ROI's outline, tinted by its dwell.

    Any other ROI is a circle, sized by its dwell (Katti et al. 2010, figure 1).
    """
    drawn: list[Shape] = []
    for node, radius in zip(graph.rois, _radii(graph, box), strict=True):
        colour, width = roi_colour(node.id), 4 if node.id == current else 2
        if rings := graph.outlines.get(node.id):
            tint = f"{colour}{round(110 * math.sqrt(node.bias_weight)):02x}"
            drawn.append(outline(rings, _SHADOW, width + 2, tint))
            drawn.append(outline(rings, colour, width))
        else:
            drawn.append(shapes.disc(node.x, node.y, radius, _SHADOW, width + 2, colour + "38"))
            drawn.append(shapes.disc(node.x, node.y, radius, colour, width))
    return drawn


def _name(x: float, y: float, roi: int, labels: Mapping[int, str]) -> Shape:
    return shapes.label(x, y, f"{roi} {labels.get(roi, '')}".strip(), roi_colour(roi))


def name_on(ring: Floats, roi: int, labels: Mapping[int, str], box: Box) -> Shape:
    """Return an ROI's id and name, on the corner that is highest and not far to a side."""
    middle, margin = ring[:, 0].mean(), 2 * _unit(box)
    x, y = min(ring.tolist(), key=lambda p: p[1] + 0.7 * abs(p[0] - middle))
    x, y = min(max(x, box[0] + margin), box[2] - margin), max(y, box[1] + margin)
    return _name(x, y, roi, labels)


def names(graph: Snapshot, box: Box, labels: Mapping[int, str]) -> list[Shape]:
    """Return each ROI's id and name, on top of its outline or circle, where the image has room."""

    def name(node: Roi, radius: float) -> Shape:
        if rings := graph.outlines.get(node.id):
            return name_on(rings[0], node.id, labels, box)
        has_room = node.y - radius > box[1] + 2 * _unit(box)
        return _name(node.x, node.y - radius if has_room else node.y + radius, node.id, labels)

    return list(map(name, graph.rois, _radii(graph, box)))


def footnote(text: str, box: Box) -> Shape:
    """Return a remark on what a figure leaves out, as part of it, so that it is saved with it."""
    return shapes.label(box[0] + _unit(box), box[3] - 2.5 * _unit(box), text, _DARK, 10, False)


def random_gaze(box: Box) -> list[Shape]:
    """Return the warning on ROIs that mean little."""
    x, y = box[0] + _unit(box), box[1] + 2.5 * _unit(box)
    return [shapes.label(x, y, "Gaze is no more clustered than chance", _DARK, 12, False)]


def remark(text: str, box: Box) -> Shape:
    """Return a remark on what is wrong with a figure, at the top of a box."""
    return shapes.label((box[0] + box[2]) / 2, box[1] + 3 * _unit(box), text, _WARNING, 11)


def arrows(graph: Snapshot, box: Box) -> list[Shape]:
    """Return an arrow for each transition, in its source's colour and as thick as its count."""
    radii, unit, most = _radii(graph, box), _unit(box), max(int(graph.counts.max(initial=0)), 3)
    drawn: list[Shape] = []
    # Where there are too many, the rarest go: all of one count, so that the choice is no accident.
    rarest = int(np.sort(graph.counts, axis=None)[::-1][MOST_ARROWS:].max(initial=0)) + 1
    for i, j in sorted(
        np.argwhere(graph.counts >= rarest).tolist(), key=lambda c: graph.counts[tuple(c)]
    ):
        start, end = (complex(graph.rois[k].x, graph.rois[k].y) for k in (i, j))
        if (distance := abs(end - start)) == 0:
            continue
        # From rim to rim, or from within the circles where those leave no room between them.
        inset = min(1.0, max(distance - 5 * unit, 0.3 * distance) / (radii[i] + radii[j]))
        along, aside = inset * (end - start) / distance, complex(0.96, -0.28)
        start, end = start + radii[i] * along * aside, end - radii[j] * along / aside
        share = int(graph.counts[i, j]) / most
        colour = roi_colour(graph.rois[i].id) + f"{round(255 * min(0.4 + 1.8 * share, 1)):02x}"
        width, head = unit * (0.22 + 1.2 * share), unit * (1.2 + 1.7 * share)
        drawn.append(shapes.arrow(start, end, width, head, colour))
    if rarest > 1:
        drawn.append(footnote(f"Transitions made {rarest} times or more", box))
    return drawn


def scanpath(points: Sequence[complex], box: Box, first: int = 1) -> list[Shape]:
    """Return fixations numbered from `first`. Those too close to tell apart share a label."""
    groups: dict[complex, list[int]] = {}
    for number, point in enumerate(points, first):
        place = next((p for p in groups if abs(p - point) < 2.2 * _unit(box)), point)
        groups.setdefault(place, []).append(number)
    path = [shapes.line(list(points), _WHITE + "80", 1)] if len(points) > 1 else []
    labels = (shapes.label(p.real, p.imag, _ranges(own), _WHITE, 9.5) for p, own in groups.items())
    return [*path, *labels]


def _ranges(numbers: list[int]) -> str:
    """Name the last two runs of numbers.

    >>> _ranges([1, 4, 5, 6]), _ranges([1, 3, 5])
    ('1, 4–6', '…3, 5')
    """
    starts = [n for n in numbers if n - 1 not in numbers]
    ends = [n for n in numbers if n + 1 not in numbers]
    runs = [str(a) if a == b else f"{a}–{b}" for a, b in zip(starts, ends, strict=True)]
    return "…" * (len(runs) > 2) + ", ".join(runs[-2:])


def scanpaths(paths: Sequence[Sequence[tuple[complex, int | None]]], box: Box) -> list[Shape]:
    """Return many viewings' paths as faint lines, with each fixation a dot in its ROI's colour."""
    lines: list[Shape] = [
        Outline("M" + "L" * (len(path) - 1), shapes.coarse(p for p, _ in path), "#ffffff70", 1)
        for path in paths
        if len(path) > 1
    ]
    by_colour: dict[str, list[complex]] = {}
    for point, roi in chain.from_iterable(paths):
        by_colour.setdefault(roi_colour(roi) if roi else _WHITE, []).append(point)
    radius = round(0.8 * _unit(box), 1)
    return lines + [Dots(shapes.coarse(own), radius, fill) for fill, own in by_colour.items()]


def gaze_dots(points: Floats, box: Box) -> Shape:
    places = shapes.coarse(complex(x, y) for x, y in points[:, :2].tolist())
    return Dots(places, round(0.45 * _unit(box), 1), _WHITE)


def predicted(points: Sequence[complex]) -> list[Shape]:
    """Return the model's path, dashed and lettered so that nobody takes it for an observer's."""
    path = [
        shapes.line(list(points), _SHADOW, 4.5),
        shapes.line(list(points), _PREDICTED, 2.5, True),
    ]
    stops = (shapes.label(p.real, p.imag, f"P{i}", _PREDICTED, 10) for i, p in enumerate(points, 1))
    return [*path, *stops] if points else []


def trail(points: Sequence[complex], box: Box) -> list[Shape]:
    """Return recent gaze, fading with age and broken where it was lost, and a ring on the last."""
    drawn: list[Shape] = []
    step = len(points) // 4 + 1
    for age, start in enumerate(range(0, len(points), step)):
        part = points[start : start + step + 1]
        seen = [(i, point) for i, point in enumerate(part) if math.isfinite(point.real)]
        steps = "".join("L" if i and math.isfinite(part[i - 1].real) else "M" for i, _ in seen)
        places, alpha = shapes.flat(point for _, point in seen), 75 + 60 * age
        drawn.append(Outline(steps, places, f"#000000{alpha // 3:02x}", 4))
        drawn.append(Outline(steps, places, f"{_WHITE}{alpha:02x}", 2))
    if points and math.isfinite((now := points[-1]).real):
        radius = 1.6 * _unit(box)
        drawn.append(shapes.disc(now.real, now.imag, radius, "#000000b0", 6))
        drawn.append(shapes.disc(now.real, now.imag, radius, _WHITE, 3))
    return drawn


def detections(found: Iterable[Detection], box: Box) -> list[Shape]:
    drawn: list[Shape] = []
    for seen in found:
        corners = shapes.corners(seen.x0, seen.y0, seen.x1, seen.y1)
        drawn.append(shapes.ring(corners, _SHADOW, 3, "", False))
        drawn.append(shapes.ring(corners, "#ffffffd0", 1.2, "", False))
        x, y = max(seen.x0, box[0]), min(seen.y1, box[3] - 1.5 * _unit(box))
        drawn.append(shapes.label(x, y, f"{seen.label} {seen.score:.2f}", _DARK, 10, False))
    return drawn


def regions(defined: Sequence[Region], current: Container[str] = ()) -> list[Shape]:
    """Return the experimenter's ROIs, dashed or, if many, thin. Those looked at are filled."""
    drawn: list[Shape] = []
    few = len(defined) <= MOST_NAMED_REGIONS
    for region in defined:
        colour, looked_at = roi_colour(region.name), region.name in current
        style = (
            (colour, 3.0, colour + "30", False)
            if looked_at
            else (colour, 1.6 if few else 1, "", few)
        )
        x0, y0, x1, y1 = region.box
        if region.shape == "ellipse":
            drawn.append(Oval((x0 + x1) / 2, (y0 + y1) / 2, (x1 - x0) / 2, (y1 - y0) / 2, *style))
        else:
            drawn += [shapes.ring(corners, *style) for corners in _borders(region)]
    return drawn


def region_names(
    defined: Sequence[Region], box: Box, current: Container[str] = (), *, above: bool = False
) -> list[Shape]:
    """Return the defined ROIs' names or, among very many, just those that are looked at."""

    def name(region: Region) -> Shape:
        (x0, y0, x1, _), centred = region.box, region.shape != "rectangle"
        y0 -= 1.2 * _unit(box) * above
        x, y = max((x0 + x1) / 2 if centred else x0, box[0]), max(y0, box[1] + 1.5 * _unit(box))
        return shapes.label(x, y, region.name, roi_colour(region.name), 10.5, centred)

    return [name(r) for r in defined if r.name in current or len(defined) <= MOST_NAMED_REGIONS]


@lru_cache(maxsize=2048)
def _borders(region: Region) -> list[list[complex]]:
    if region.shape == "rectangle":
        return [shapes.corners(*region.box)]
    if region.shape == "polygon":
        return [[complex(*point) for point in region.points]]
    found, _ = cv2.findContours(
        region.pixels.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )
    origin = complex(*region.box[:2]) + 0.5 + 0.5j
    return [[origin + complex(*p) for p in cv2.approxPolyDP(c, 0.7, True)[:, 0]] for c in found]


def heat(graph: Snapshot, box: Box) -> list[Shape]:
    """Return dwell smoothed over a degree, scaled to its own peak."""
    x0, y0, x1, y1 = box
    cells = [max(1, round(_HEAT_CELLS * side / _unit(box) / 100)) for side in (y1 - y0, x1 - x0)]
    x, y, dwell_s = graph.points[:, :3].T
    grid = np.histogram2d(y, x, cells, ((y0, y1), (x0, x1)), weights=dwell_s)[0]
    if not grid.any():
        return []
    sigma_x, sigma_y = (
        HEAT_SIGMA_DEG * px * _HEAT_CELLS / 100 / _unit(box) for px in graph.px_per_degree
    )
    smooth = cv2.GaussianBlur(grid, (0, 0), sigma_x, None, sigma_y, cv2.BORDER_CONSTANT)
    image = Image.fromarray(np.rint(127 * smooth / smooth.max()).astype(np.uint8))
    image.putpalette(heat_palette(), "RGBA")
    file = io.BytesIO()
    image.save(file, "PNG")
    return [Raster(base64.b64encode(file.getvalue()).decode(), box)]


@lru_cache(maxsize=1)
def heat_palette() -> bytes:
    """Inferno, whose lightness rises evenly, turning clear where there is little."""
    levels = np.linspace(0, 1, 128)
    bgr = cv2.applyColorMap((70 + 185 * levels**0.7).astype(np.uint8), cv2.COLORMAP_INFERNO)
    alpha = 205 * np.minimum(1, 5 * levels)
    return np.column_stack([bgr.reshape(-1, 3)[:, ::-1], alpha]).astype(np.uint8).tobytes()
