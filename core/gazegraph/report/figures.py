"""The report's figures for matplotlib. Each takes one of `Study.scenes`, and returns its axes."""

import base64
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Ellipse, Patch, PathPatch, Rectangle
from matplotlib.path import Path as Curve
from PIL import Image

from gazegraph._utils.files import replacing
from gazegraph.drawing import keys, layers, panels
from gazegraph.drawing.shapes import Dots, Label, Outline, Oval, Raster, Shape
from gazegraph.errors import GazegraphError
from gazegraph.pipeline.scene import Scene
from gazegraph.report.lettering import POINTS_A_PIXEL, fonts, write_labels
from gazegraph.report.overview import Overview

_CODES = {"M": [Curve.MOVETO], "L": [Curve.LINETO], "Q": [Curve.CURVE3] * 2, "Z": [Curve.CLOSEPOLY]}


def roi_graph(
    scene: Scene, ax: Axes | None = None, *, detections: bool = True, scale: bool = False
) -> Axes:
    """Draw the pooled ROIs tinted by dwell, and the transitions as thick as their counts."""
    overview = Overview(scene)
    boxes = overview.detections() if detections else []
    return _paint(overview, boxes + overview.roi_graph(), ax, scale)


def heat_map(scene: Scene, ax: Axes | None = None, *, scale: bool = False) -> Axes:
    """Draw all observers' dwell, smoothed over one degree."""
    overview = Overview(scene)
    key = keys.heat_key(overview.box) if scale else []
    return _paint(overview, overview.heat_map() + key, ax, scale)


def scanpaths(
    scene: Scene,
    ax: Axes | None = None,
    observer: str | None = None,
    predicted: Iterable[Sequence[float]] = (),
    *,
    scale: bool = False,
) -> Axes:
    """Draw every observer's path or, numbered, one observer's. `predicted` has rows of x, y."""
    overview = Overview(scene)
    own = [viewing for viewing in scene.viewings if viewing.observer == observer]
    if observer is not None and not own:
        raise GazegraphError(f'observer "{observer}" did not see "{scene.image}". Check the name.')
    shapes = [shape for viewing in own for shape in overview.scanpath(viewing)]
    model = layers.predicted([complex(x, y) for x, y, *_ in predicted])
    return _paint(overview, (shapes if own else overview.scanpaths()) + model, ax, scale)


def transition_matrix(scene: Scene, ax: Axes | None = None, most: int = 20) -> Axes:
    """Draw the counts among the `most` ROIs with the most transitions. Rows are sources."""
    ax = _axes(ax)
    matrix = panels.graph_matrix(Overview(scene).graph, scene.labels, most)
    rois, places = matrix["rois"], range(len(matrix["rois"]))
    largest = np.max(matrix["counts"], initial=3)
    if rois:
        ax.imshow(matrix["counts"], cmap="Blues", vmin=0, vmax=largest)
    for i, j in np.argwhere(matrix["counts"]).tolist():
        ink = "white" if matrix["counts"][i][j] > 0.6 * largest else "black"
        ax.text(j, i, matrix["counts"][i][j], ha="center", va="center", color=ink, size=8)
    for axis, field in ((ax.xaxis, "id"), (ax.yaxis, "name")):
        axis.set_ticks(
            places, [roi[field] for roi in rois], size=8, parse_math=False, family=fonts()
        )
        for text, roi in zip(axis.get_ticklabels(), rois, strict=True):
            text.set(color=roi["ink"], bbox={"boxstyle": "round", "fc": roi["colour"], "lw": 0})
    ax.set(xlabel="To ROI", ylabel="From ROI", title=matrix["note"])
    return ax


def save_picture(scene: Scene, path: Path | str) -> None:
    """Write an image's ROI graph in the format that the path's suffix names."""
    figure = Figure(figsize=(8, 8))
    roi_graph(scene, figure.add_axes((0, 0, 1, 1)), scale=True)
    with replacing(Path(path)) as scratch:
        figure.savefig(scratch, dpi=150, bbox_inches="tight", pad_inches=0)


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.gca()


def _paint(overview: Overview, shapes: list[Shape], ax: Axes | None, scale: bool) -> Axes:
    if scale:
        shapes = shapes + keys.scale_bar(overview.box, overview.scene.px_per_degree[0])
    ax, picture = _axes(ax), overview.picture
    x0, y0, x1, y1 = overview.box
    if picture is not None:
        ax.imshow(picture.load(), extent=(x0, x1, y1, y0))
    backdrop = layers.BACKDROP["veil" if picture else "blank"]
    ax.add_artist(Rectangle((x0, y0), x1 - x0, y1 - y0, facecolor=backdrop, zorder=0.5))
    for shape in shapes:
        if isinstance(shape, Raster):
            pixels = Image.open(io.BytesIO(base64.b64decode(shape.png))).convert("RGBA")
            left, top, right, bottom = shape.box
            ax.imshow(pixels, extent=(left, right, bottom, top), interpolation="bilinear", zorder=1)
        elif isinstance(shape, Dots):
            for centre in np.reshape(shape.points, (-1, 2)).tolist():
                ax.add_artist(Circle(centre, shape.radius, fc=shape.fill, lw=0, zorder=2))
        elif not isinstance(shape, Label):
            ax.add_artist(_patch(shape))
    ax.set(xlim=(x0, x1), ylim=(y1, y0), aspect="equal")
    ax.set_axis_off()
    write_labels(ax, [s for s in (*overview.remarks(), *shapes) if isinstance(s, Label)])
    return ax


def _patch(shape: Outline | Oval) -> Patch:
    patch: Patch
    if isinstance(shape, Oval):
        patch = Ellipse((shape.x, shape.y), 2 * shape.radius_x, 2 * shape.radius_y)
    else:
        codes = [code for step in shape.steps for code in _CODES[step]]
        # Matplotlib wants a point for the closing step too, and resize repeats the first.
        patch = PathPatch(Curve(np.resize(shape.points, (len(codes), 2)), codes))
    patch.set(
        edgecolor=shape.colour or "none",
        facecolor=shape.fill or "none",
        linewidth=shape.width * POINTS_A_PIXEL,
        linestyle="--" if shape.dashed else "-",
        joinstyle="round",
        zorder=2,
    )
    return patch
