"""Labels in matplotlib: clear of each other and of the edge, and in any script."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from gazegraph.drawing.shapes import Label

POINTS_A_PIXEL = 0.7
_OTHER_SCRIPTS = (
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI", "Leelawadee UI"),
    *("Arial Unicode MS", "Hiragino Sans", "PingFang SC", "Noto Sans CJK JP", "Noto Sans CJK SC"),
)
"""Fonts of Windows, macOS and Linux for what matplotlib's own font lacks."""
_STEPS = sorted(product(range(-12, 13), repeat=2), key=lambda s: math.hypot(1.1 * s[0], s[1]))


@cache
def fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return ["sans-serif", *(name for name in _OTHER_SCRIPTS if name in installed)]


def write_labels(ax: Axes, labels: Sequence[Label]) -> None:
    """Write each label at the nearest free place. Call it once the axes have their limits."""
    ax.apply_aspect()
    frame, to_data = ax.get_window_extent(), ax.transData.inverted()
    taken: list[Bbox] = []
    for label in sorted(labels, key=lambda label: not label.centred):
        at = ax.transData.transform(label[:2])
        if not frame.padded(0.05 * frame.width).contains(*at):
            continue
        style = "round,pad=0.3,rounding_size=0.7" if label.centred else "round,pad=0.25"
        text = ax.text(
            *label[:3],
            color=label.colour,
            size=label.size * POINTS_A_PIXEL,
            family=fonts(),
            weight="bold",
            ha="center" if label.centred else "left",
            va="center_baseline",
            bbox={"boxstyle": style, "fc": label.fill, "ec": "#00000066", "lw": 0.5},
            parse_math=False,
        )
        wanted = text.get_window_extent()
        wanted = wanted.padded(0.35 * wanted.height)
        for step in _STEPS:
            shift = np.multiply(step, wanted.height + 1)
            shift = np.clip(shift, *(frame.get_points() - wanted.get_points()))
            if not any(map(wanted.translated(*shift).overlaps, taken)):
                break
        taken.append(area := wanted.translated(*shift))
        text.set_position(place := tuple(to_data.transform(at + shift)))
        if not area.contains(*at):
            ax.plot(*zip(label[:2], place, strict=True), color=label.fill, lw=1, zorder=2.5)
