"""Dwell measures for each trial and ROI."""

import numpy as np
import pandas as pd

from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.viewing import Viewing

COUNTED = ["fixations", "dwell_ms", "visits"]


def visit_rows(
    fixations: pd.DataFrame, viewings: list[Viewing], scenes: dict[str, Scene]
) -> pd.DataFrame:
    """Return a row for every ROI of every trial, also for those that were never looked at."""
    ids = {image: [roi.id for roi in scene.pool.rois] for image, scene in scenes.items()}
    discovered = _measure(
        fixations[fixations["on_image"]].astype({"roi": "int64"}),
        [ids[viewing.stimulus.image] for viewing in viewings],
    ).assign(kind="discovered")
    if not any(viewing.all_regions for viewing in viewings):
        return discovered
    regions = [fixation.regions for viewing in viewings for fixation in viewing.fixations]
    hits = (
        fixations.assign(roi=pd.Series(regions, dtype=object)).explode("roi").dropna(subset="roi")
    )
    defined = _measure(hits, [list(viewing.all_regions) for viewing in viewings])
    both = pd.concat([discovered.astype({"roi": object}), defined.assign(kind="defined")])
    return both.sort_values("key", kind="stable", ignore_index=True)


def _measure(hits: pd.DataFrame, rois: list[list[int]] | list[list[str]]) -> pd.DataFrame:
    """`hits` has a row for each fixation and ROI that holds it; `rois` lists each trial's."""
    rows = pd.DataFrame(
        {
            "key": np.repeat(np.arange(len(rois)), [len(own) for own in rois]),
            "roi": np.array(
                [roi for own in rois for roi in own], dtype=hits["roi"].to_numpy().dtype
            ),
        }
    )
    place = pd.MultiIndex.from_frame(rows).get_indexer(
        pd.MultiIndex.from_frame(hits[["key", "roi"]])
    )
    hits = hits.assign(place=place).sort_values("place", kind="stable")
    goes_on = (hits["place"].diff() == 0) & (hits["index"].diff() == 1) & ~hits["after_gap"]
    hits = hits.assign(enters=~goes_on, visit=(~goes_on).cumsum())
    totals = hits.groupby("place").agg(
        fixations=("index", "size"), dwell_ms=("duration_ms", "sum"), visits=("enters", "sum")
    )
    rows[COUNTED] = totals.reindex(rows.index, fill_value=0)

    chosen = hits[~hits["carried_over"]]
    first = chosen.drop_duplicates("place").set_index("place")
    last = chosen.drop_duplicates("visit", keep="last").drop_duplicates("place").set_index("place")
    left_ms = last["trial_time_ms"] + last["duration_ms"]
    return rows.assign(
        time_to_first_fixation_ms=first["trial_time_ms"],
        first_fixation_ms=first["duration_ms"],
        first_visit_ms=(left_ms - first["trial_time_ms"]).round(3),
    )
