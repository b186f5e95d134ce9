"""A row for each fixation, saccade, blink and mark. `key` is the viewing's place in the study."""

from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazegraph.pipeline.viewing import Viewing


def fixation_rows(viewings: list[Viewing]) -> pd.DataFrame:
    fixations = [fixation for viewing in viewings for fixation in viewing.fixations]

    def column(name: str, kind: type = float) -> NDArray[Any]:
        return np.array(list(map(attrgetter(name), fixations)), dtype=kind)

    counts = np.array([len(viewing.fixations) for viewing in viewings], dtype=np.int64)
    key = np.repeat(np.arange(len(viewings)), counts)
    index = np.arange(len(key)) - (np.cumsum(counts) - counts)[key]
    pooled = [
        None if f.pool_handle is None or v.pool is None else v.pool.roi_of(f.pool_handle)
        for v in viewings
        for f in v.fixations
    ]
    onset_s, viewing_roi = column("onset_s"), column("roi")
    return pd.DataFrame(
        {
            "key": key,
            "index": index,
            "onset_s": onset_s,
            "duration_ms": np.round(1000 * (column("offset_s") - onset_s), 3),
            "x": column("x"),
            "y": column("y"),
            "roi": pd.array(np.array(pooled, dtype=float), dtype="Int64"),
            "viewing_roi": pd.array(viewing_roi, dtype="Int64"),
            "defined_roi": [f.regions[0] if f.regions else "" for f in fixations],
            "trial_time_ms": np.round(
                1000 * (onset_s - np.array([v.start_s for v in viewings])[key]), 3
            ),
            "on_image": ~np.isnan(viewing_roi),
            "carried_over": column("carried_over", bool),
            "cut": column("cut", bool),
            "after_gap": ~column("linked", bool) & (index > 0),
            "pupil": column("pupil"),
        }
    )


def saccade_rows(fixations: pd.DataFrame, viewings: list[Viewing]) -> pd.DataFrame:
    """Return the movements between fixations that follow each other with no gap between."""
    ends = np.flatnonzero((fixations["index"] > 0) & ~fixations["after_gap"])
    start, end = (fixations.iloc[rows].reset_index(drop=True) for rows in (ends - 1, ends))
    key = end["key"].to_numpy()
    degree = np.array([viewing.graph.px_per_degree for viewing in viewings]).reshape(-1, 2)[key]
    timed = np.array([viewing.onsets_known for viewing in viewings], dtype=bool)[key]
    dx, dy = (end["x"] - start["x"]) / degree[:, 0], (end["y"] - start["y"]) / degree[:, 1]
    onset_s = start["onset_s"] + start["duration_ms"] / 1000
    blinked = np.zeros(len(key), dtype=bool)
    for place, viewing in enumerate(viewings):
        if blinks_s := [gap.onset_s for gap in viewing.gaps if gap.cause == "blink"]:
            rows = slice(*np.searchsorted(key, [place, place + 1]))
            before, after = (np.searchsorted(blinks_s, f["onset_s"][rows]) for f in (start, end))
            blinked[rows] = after > before
    return pd.DataFrame(
        {
            "key": key,
            "index": start["index"],
            "onset_s": onset_s,
            "duration_ms": (1000 * (end["onset_s"] - onset_s)).round(3).where(timed),
            "x0": start["x"],
            "y0": start["y"],
            "x1": end["x"],
            "y1": end["y"],
            "amplitude_deg": np.hypot(dx, dy),
            "direction_deg": np.degrees(np.arctan2(-dy, dx)) % 360,
            "source": start["roi"],
            "target": end["roi"],
            "has_blink": blinked,
        }
    )


def gap_rows(viewings: list[Viewing]) -> pd.DataFrame:
    rows = [
        (key, gap.onset_s, round(1000 * (gap.offset_s - gap.onset_s), 3), gap.cause)
        for key, viewing in enumerate(viewings)
        for gap in viewing.gaps
    ]
    return pd.DataFrame(rows, columns=["key", "onset_s", "duration_ms", "cause"])


def mark_rows(viewings: list[Viewing]) -> pd.DataFrame:
    rows = [
        (key, mark.time_s, round(1000 * (mark.time_s - viewing.start_s), 3), mark.text)
        for key, viewing in enumerate(viewings)
        for mark in viewing.marks
    ]
    return pd.DataFrame(rows, columns=["key", "time_s", "trial_time_ms", "text"])
