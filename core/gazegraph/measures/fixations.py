"""A row for each fixation, saccade, blink and mark.

In all tables here, `key` is the trial's place in the study, and `view` that of a stimulus among
those of all its trials, or -1.
"""

import math
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazegraph.measures.looks import dwells, longest, looks
from gazegraph.measures.stays import column
from gazegraph.pipeline.defined_rois import Hit, RoiKey
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import ViewedFixation, Viewing
from gazegraph.rois.gaze import of_fixations


def view_places(trials: list[Trial]) -> dict[Viewing, int]:
    return {v: at for at, v in enumerate(v for trial in trials for v in trial.stimuli)}


def pooled_roi(viewing: Viewing, part: ViewedFixation) -> float:
    pool, handle = viewing.pool, part.pool_handle
    return math.nan if handle is None or pool is None else pool.roi_of(handle)


def _on_pictures(trials: list[Trial]) -> NDArray[np.float64]:
    """Return for each fixation its view, x, y, pooled ROI and the viewing's own ROI."""
    places, rows = view_places(trials), []
    for trial in trials:
        alone = trial.picture is not None
        for fixation in trial.fixations:
            part = fixation.main_part
            if part is None or (part.roi is None and not alone):
                rows.append((-1, fixation.x, fixation.y, math.nan, math.nan))
            else:
                roi = pooled_roi(part.viewing, part)
                rows.append((places[part.viewing], part.x, part.y, roi, part.roi or math.nan))
    return np.fromiter(chain.from_iterable(rows), float).reshape(-1, 5)


def _places(trial: Trial, hits: list[Hit], kind: str) -> dict[int, RoiKey]:
    """Return the ROI that each fixation's row names.

    For a pursuit that is the one at its mean position, unless it mostly followed a smaller one.
    """
    own = looks(hits, kind)
    places = longest(own)
    for index in [index for index in places if trial.fixations[index].pursuit]:
        pursuit, followed = trial.fixations[index], places.pop(index)
        at_mean = looks(trial.hits(of_fixations([replace(pursuit, path=())], index)), kind)
        stays = [hit for hit in own if (hit.fixation, hit.roi) == (index, followed)]
        mostly = 2 * dwells(stays)[followed].dwell_s > pursuit.duration_s
        smaller = all(stays[0].area < 0.99 * hit.area for hit in at_mean if hit.roi != followed)
        places |= {index: followed} if mostly and smaller else longest(at_mean)
    return places


def fixation_rows(trials: list[Trial], hits: list[list[Hit]]) -> pd.DataFrame:
    fixations = [fixation for trial in trials for fixation in trial.fixations]

    counts = np.array([len(trial.fixations) for trial in trials], dtype=np.int64)
    firsts, key = np.cumsum(counts) - counts, np.repeat(np.arange(len(trials)), counts)
    index, onset_s = np.arange(len(key)) - firsts[key], column(fixations, "onset_s")
    view, x, y, roi, viewing_roi = _on_pictures(trials).T
    names = {"defined": [""] * len(key), "stimulus": [""] * len(key)}
    after_blink = np.zeros(len(key), dtype=bool)
    for trial, own, first in zip(trials, hits, firsts.tolist(), strict=True):
        for kind, found in names.items() if own else ():
            for at, place in _places(trial, own, kind).items():
                found[first + at] = place.name
        if blinks_s := [gap.onset_s for gap in trial.gaps if gap.cause == "blink"]:
            rows = slice(first, first + len(trial.fixations))
            after_blink[rows] = np.diff(np.searchsorted(blinks_s, onset_s[rows]), prepend=0) > 0
    return pd.DataFrame(
        {
            "key": key,
            "view": view.astype(np.int64),
            "index": index,
            "onset_s": onset_s,
            "duration_ms": np.round(1000 * (column(fixations, "offset_s") - onset_s), 3),
            "x": x,
            "y": y,
            "roi": pd.array(roi, dtype="Int64"),
            "viewing_roi": pd.array(viewing_roi, dtype="Int64"),
            "defined_roi": names["defined"],
            "trial_time_ms": np.round(
                1000 * (onset_s - np.array([trial.start_s for trial in trials])[key]), 3
            ),
            "on_image": ~np.isnan(viewing_roi),
            "carried_over": column(fixations, "carried_over", bool),
            "cut": column(fixations, "cut", bool),
            "after_gap": ~column(fixations, "linked", bool) & (index > 0),
            "pupil": column(fixations, "pupil"),
            "stimulus": names["stimulus"],
            "screen_x": column(fixations, "x"),
            "screen_y": column(fixations, "y"),
            "pursuit": column(fixations, "pursuit", bool),
            "after_blink": after_blink,
        }
    )


def saccade_rows(fixations: pd.DataFrame, trials: list[Trial]) -> pd.DataFrame:
    """Return the movements between fixations that follow each other with no gap between."""
    ends = np.flatnonzero((fixations["index"] > 0) & ~fixations["after_gap"])
    start, end = (fixations.iloc[rows].reset_index(drop=True) for rows in (ends - 1, ends))
    key = end["key"].to_numpy()
    degree = np.array([trial.px_per_degree for trial in trials])[key]
    timed = np.array([trial.onsets_known for trial in trials], dtype=bool)[key]
    left, landed = _edges(start, trials, -1), _edges(end, trials, 0)
    dx, dy = (landed[:, :2] - left[:, :2]).T / degree
    onset_s = start["onset_s"] + start["duration_ms"] / 1000
    time_ms = (start["trial_time_ms"] + start["duration_ms"]).round(3)
    peaks = np.array([f.peak_velocity_deg_s for trial in trials for f in trial.fixations])
    return pd.DataFrame(
        {
            "key": key,
            "index": start["index"],
            "onset_s": onset_s,
            "duration_ms": (1000 * (end["onset_s"] - onset_s)).round(3).where(timed),
            "x0": left[:, 2],
            "y0": left[:, 3],
            "x1": landed[:, 2],
            "y1": landed[:, 3],
            "amplitude_deg": np.hypot(dx, dy),
            "direction_deg": np.degrees(np.arctan2(-dy, dx)) % 360,
            "source": start["roi"],
            "target": end["roi"],
            "has_blink": end["after_blink"],
            "source_stimulus": start["stimulus"],
            "target_stimulus": end["stimulus"],
            "trial_time_ms": time_ms,
            "latency_ms": time_ms.where(timed),
            "peak_velocity_deg_s": peaks[ends].round(1),
        }
    )


def _edges(rows: pd.DataFrame, trials: list[Trial], edge: int) -> NDArray[np.float64]:
    """Return where each look began (0) or ended (-1): on the screen, and on the only picture."""
    points = rows[["screen_x", "screen_y", "x", "y"]].to_numpy(float, copy=True)
    key, index = rows["key"].to_numpy(), rows["index"].to_numpy()
    several = np.array([trial.picture is None for trial in trials], dtype=bool)[key]
    points[several, 2:] = points[several, :2]
    for row in np.flatnonzero(rows["pursuit"]).tolist():
        trial = trials[key[row]]
        fixation = trial.fixations[index[row]]
        inside = [point for point in fixation.path if point[0] <= fixation.offset_s + 1e-6]
        for time_s, x, y in inside[edge:][:1]:
            points[row] = x, y, *(trial.picture.to_image(x, y, time_s) if trial.picture else (x, y))
    return points


def gap_rows(trials: list[Trial]) -> pd.DataFrame:
    rows = [
        (key, gap.onset_s, round(1000 * (gap.offset_s - gap.onset_s), 3), gap.cause)
        for key, trial in enumerate(trials)
        for gap in trial.gaps
    ]
    return pd.DataFrame(rows, columns=["key", "onset_s", "duration_ms", "cause"])


def mark_rows(trials: list[Trial]) -> pd.DataFrame:
    rows = [
        (key, mark.time_s, round(1000 * (mark.time_s - trial.start_s), 3), mark.text)
        for key, trial in enumerate(trials)
        for mark in trial.marks
    ]
    return pd.DataFrame(rows, columns=["key", "time_s", "trial_time_ms", "text"])
