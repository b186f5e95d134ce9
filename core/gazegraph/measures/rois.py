"""A row for each image, ROI, transition and detection, pooled over the observers."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple
from typing import Any

import numpy as np
import pandas as pd

from gazegraph.events import RoiId
from gazegraph.measures.defined import DefinedSums
from gazegraph.measures.summary import VERDICT
from gazegraph.pipeline.scene import Scene
from gazegraph.rois.transitions import interaction, transition_probability

BOX = ["x0", "y0", "x1", "y1"]


def roi_rows(scenes: dict[str, Scene], defined: Mapping[str, DefinedSums]) -> pd.DataFrame:
    columns = ["image", "roi", "x", "y", *BOX, "fixations", "dwell_ms", "bias_weight", "kind"]
    columns += ["label", "label_p", "stability"]
    rows = []
    for image in sorted({*scenes, *defined}):
        rows += [(image, *row) for row in _discovered(scenes[image])] if image in scenes else []
        rows += [(image, *row) for row in _defined(defined[image])] if image in defined else []
    return pd.DataFrame(rows, columns=columns).round({"dwell_ms": 3})


def _discovered(scene: Scene) -> Iterator[tuple[Any, ...]]:
    """In a period, an ROI has its place from the whole trials, and its dwell from the period."""
    pool = scene.pool
    dwell = {r.id: (r.fixations, 1000 * r.dwell_s, r.bias_weight) for r in scene.graph.rois}
    for roi in pool.rois:
        place = roi.x, roi.y, roi.x0, roi.y0, roi.x1, roi.y1
        name, stability = pool.names.get(roi.id, ("", np.nan)), pool.stability.get(roi.id, np.nan)
        yield roi.id, *place, *dwell.get(roi.id, (0, 0.0, 0.0)), "discovered", *name, stability


def _defined(sums: DefinedSums) -> Iterator[tuple[Any, ...]]:
    for name, region in sums.regions.items():
        (x0, y0, x1, y1), (fixations, dwell_s) = region.box, sums.dwell[name]
        dwell = fixations, 1000 * dwell_s, dwell_s / (sums.total_s or 1)
        yield name, (x0 + x1) / 2, (y0 + y1) / 2, *region.box, *dwell, "defined", "", np.nan, np.nan


def transition_rows(scenes: dict[str, Scene], defined: Mapping[str, DefinedSums]) -> pd.DataFrame:
    rows = []
    for image in sorted({*scenes, *defined}):
        kinds: dict[str, dict[Any, int]] = {}
        kinds |= {"discovered": scenes[image].graph.transitions} if image in scenes else {}
        kinds |= defined[image].transitions if image in defined else {}
        rows += [
            (image, *row, kind) for kind, own in kinds.items() if own for row in _transitions(own)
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
        row = {
            "image": image,
            "observers": observers,
            "trials": len({v.trial for v in scene.viewings}),
        }
        row |= {"rois": len(scene.pool.rois), "transitions": sum(scene.graph.transitions.values())}
        row |= {"pooled_by": scene.pool.method, "chance_p": scene.pool.chance_p}
        if scene.verdict is not None:
            row |= {name: getattr(scene.verdict, name) for name in VERDICT}
            row |= dict(zip(("roi_a", "roi_b"), scene.verdict.pair or (), strict=False))
        rows.append(row)
    columns = ["image", "observers", "trials", "rois", "transitions", *VERDICT, "roi_a", "roi_b"]
    columns += ["pooled_by", "chance_p"]
    return pd.DataFrame(rows, columns=columns).astype({"roi_a": "Int64", "roi_b": "Int64"})


def detection_rows(scenes: dict[str, Scene]) -> pd.DataFrame:
    rows = [(image, *astuple(box)) for image, scene in scenes.items() for box in scene.detections]
    return pd.DataFrame(rows, columns=["image", "label", *BOX, "score"])
