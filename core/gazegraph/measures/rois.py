"""A row for each image, ROI, transition and detection, pooled over the observers."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import astuple
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from gazegraph.events import RoiId
from gazegraph.measures.summary import VERDICT
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.transitions import interaction, transition_probability

BOX = ["x0", "y0", "x1", "y1"]


def roi_rows(scenes: dict[str, Scene]) -> pd.DataFrame:
    columns = [
        "image",
        "roi",
        "x",
        "y",
        *BOX,
        "fixations",
        "dwell_ms",
        "bias_weight",
        "kind",
        "label",
    ]
    rows = [(image, *row) for image, scene in scenes.items() for row in _rois(scene)]
    return pd.DataFrame(rows, columns=columns).round({"dwell_ms": 3})


def _rois(scene: Scene) -> Iterator[tuple[Any, ...]]:
    for roi in scene.pool.rois:
        label = scene.labels.get(roi.id, "")
        yield *roi[:8], 1000 * roi.dwell_s, roi.bias_weight, "discovered", label
    regions = {name: r for viewing in scene.viewings for name, r in viewing.all_regions.items()}
    fixations = [f for viewing in scene.viewings for f in viewing.fixations] if regions else []
    total_s = sum(f.duration_s for f in fixations if f.roi is not None or f.regions)
    for name, region in regions.items():
        dwells_s = [f.duration_s for f in fixations if name in f.regions]
        x0, y0, x1, y1 = region.box
        dwell = len(dwells_s), 1000 * sum(dwells_s), sum(dwells_s) / (total_s or 1)
        yield name, (x0 + x1) / 2, (y0 + y1) / 2, *region.box, *dwell, "defined", ""


def defined_transitions(viewings: list[Viewing]) -> Counter[tuple[str, str]]:
    """Count the moves straight from one defined ROI to another, each fixation in its smallest."""
    return Counter(
        (a.regions[0], b.regions[0])
        for viewing in viewings
        if viewing.all_regions
        for a, b in pairwise(viewing.fixations)
        if b.linked and a.regions and b.regions and a.regions[0] != b.regions[0]
    )


def transition_rows(scenes: dict[str, Scene]) -> pd.DataFrame:
    rows = [
        (image, *row, kind)
        for image, scene in scenes.items()
        for kind, counted in (
            ("discovered", scene.pool.transitions),
            ("defined", defined_transitions(scene.viewings)),
        )
        if counted
        for row in _transitions(counted)
    ]
    columns = ["image", "source", "target", "count", "probability", "interaction", "kind"]
    return pd.DataFrame(rows, columns=columns)


def _transitions(counted: dict[Any, int]) -> Iterator[tuple[RoiId, RoiId, int, float, float]]:
    place = {roi: i for i, roi in enumerate({roi for pair in counted for roi in pair})}
    pairs = sorted(counted)
    cells = tuple(np.array([place[pair[end]] for pair in pairs]) for end in (0, 1))
    counts = np.zeros((len(place), len(place)), dtype=np.int64)
    counts[cells] = [counted[pair] for pair in pairs]
    measures = (
        m[cells].tolist() for m in (counts, transition_probability(counts), interaction(counts))
    )
    return zip(*zip(*pairs, strict=True), *measures, strict=True)


def image_rows(scenes: dict[str, Scene]) -> pd.DataFrame:
    rows = []
    for image, scene in scenes.items():
        observers = len({viewing.observer for viewing in scene.viewings})
        row = {"image": image, "observers": observers, "trials": len(scene.viewings)}
        row |= {"rois": len(scene.pool.rois), "transitions": sum(scene.pool.transitions.values())}
        if scene.verdict is not None:
            row |= {name: getattr(scene.verdict, name) for name in VERDICT}
            row |= dict(zip(("roi_a", "roi_b"), scene.verdict.pair or (), strict=False))
        rows.append(row)
    columns = ["image", "observers", "trials", "rois", "transitions", *VERDICT, "roi_a", "roi_b"]
    return pd.DataFrame(rows, columns=columns).astype({"roi_a": "Int64", "roi_b": "Int64"})


def detection_rows(scenes: dict[str, Scene]) -> pd.DataFrame:
    rows = [(image, *astuple(box)) for image, scene in scenes.items() for box in scene.detections]
    return pd.DataFrame(rows, columns=["image", "label", *BOX, "score"])
