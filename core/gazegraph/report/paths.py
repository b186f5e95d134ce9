"""The scanpaths of many trials: all together in one figure, and each alone to choose from."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from gazegraph.drawing import layers, shapes
from gazegraph.drawing.shapes import Box, Shape
from gazegraph.pipeline.trial import Trial

MOST_DOTS, MOST_NUMBERED = 1200, 60
"""More fixations than this would hide the image."""
_SHORTEST_PATH = 8


def together(paths: Sequence[Sequence[tuple[complex, int | None]]], box: Box) -> list[Shape]:
    """Return paths of points and their ROIs: of too many, the beginnings of an even sample."""
    if sum(map(len, paths)) <= MOST_DOTS:
        return layers.scanpaths(paths, box)
    most = max(MOST_DOTS // len(paths), _SHORTEST_PATH)
    some = paths[:: math.ceil(len(paths) * most / MOST_DOTS)]
    whose = "a trial" if len(some) == len(paths) else f"{len(some)} of {len(paths):,} trials"
    said = layers.footnote(f"The first {most} fixations of {whose}", box)
    return [*layers.scanpaths([path[:most] for path in some], box), said]


def cut_short(box: Box) -> Shape:
    return layers.footnote(f"The first {MOST_NUMBERED} fixations of a trial", box)


def to_choose(paths: Iterable[tuple[Trial, Sequence[complex]]], box: Box) -> dict[str, Any]:
    """Return each observer's trials, as bare numbers: a large study has very many."""
    observers: dict[str, list[Any]] = {}
    for trial, path in paths:
        own = trial.name, shapes.coarse(path[:MOST_NUMBERED]), int(len(path) > MOST_NUMBERED)
        observers.setdefault(trial.observer, []).append(own)
    return {
        "observers": list(observers.items()),
        "cut_short": cut_short(box),
        "numbered": layers.scanpath([0j, complex(*box[2:]) * 2], box)[:2],
        "faint": layers.scanpaths([[(0j, None)] * 2], box),
    }
