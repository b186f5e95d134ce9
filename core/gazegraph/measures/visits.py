"""Dwell measures for each trial and ROI, and for each trial and stimulus."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from gazegraph.measures.fixations import pooled_roi, view_places
from gazegraph.measures.summary import VERDICT, picture_summary
from gazegraph.pipeline.defined_rois import Hit, RoiKey
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import Viewing

Stay = tuple[int, int, float, float, bool, bool, bool]
"""A row's place; a fixation's index; onset and offset from the trial's start; whether gaze came
straight from the fixation before; whether it stayed to this one's end; and whether it was chosen.
"""


def visit_rows(
    trials: list[Trial], hits: list[list[Hit]], scenes: Mapping[str, Scene]
) -> pd.DataFrame:
    """Return a row for every ROI of every trial, also for those that were never looked at."""
    views, ids = view_places(trials), {name: s.pool.rois for name, s in scenes.items()}
    rows: list[tuple[int, int, int | str, str, str, str]] = []
    stays: list[Stay] = []
    for key, (trial, own) in enumerate(zip(trials, hits, strict=True)):
        for viewing in trial.viewings:
            image, view = viewing.stimulus.image, views[viewing]
            places = {roi.id: place for place, roi in enumerate(ids[image], len(rows))}
            labels = scenes[image].labels
            rows += [(key, view, i, "discovered", labels.get(i, ""), viewing.name) for i in places]
            stays += _part_stays(viewing, places)
        if trial.has_tracks:
            since_s = trial.rois.since_s() | _stimuli([v for v in trial.stimuli if v.name])
            stays += _hit_stays(trial, own, since_s, len(rows))
            rows += [
                (key, views[v] if v else -1, name, kind, "", v.name if v else "")
                for kind, name, v in since_s
            ]
    table = pd.DataFrame(rows, columns=["key", "view", "roi", "kind", "label", "stimulus"])
    table = table.astype({"key": "int64", "view": "int64"})
    return pd.concat([table.iloc[:, :3], measured(stays, len(rows)), table.iloc[:, 3:]], axis=1)


def viewing_rows(trials: list[Trial], hits: list[list[Hit]]) -> pd.DataFrame:
    """Return a row for every stimulus of every trial."""
    rows: list[dict[str, Any]] = []
    stays: list[Stay] = []
    for key, (trial, own) in enumerate(zip(trials, hits, strict=True)):
        stays += _hit_stays(trial, own, _stimuli(trial.stimuli), len(rows))
        for viewing in trial.stimuli:
            if viewing.track is None:
                stays += _part_stays(viewing, len(rows))
            rows.append({"key": key, "view": len(rows), **_described(viewing, own)})
    table = pd.DataFrame(rows).astype({"p_action": float})
    looked = measured(stays, len(rows))
    first_ms = looked["time_to_first_fixation_ms"]
    looked["first_look"] = first_ms == first_ms.groupby(table["key"]).transform("min")
    return pd.concat([table.iloc[:, :3], looked, table.iloc[:, 3:]], axis=1)


def _described(viewing: Viewing, hits: list[Hit]) -> dict[str, Any]:
    trial, stimulus = viewing.trial, viewing.stimulus
    shown_s = sum(min(to_s, trial.end_s) - from_s for from_s, to_s in viewing.periods)
    own = picture_summary([viewing], hits) if stimulus.is_picture else {}
    own.pop("dwell_ms", None)
    return {
        "stimulus": viewing.name,
        "kind": stimulus.kind,
        "trial_time_ms": round(1000 * (viewing.periods[0][0] - trial.start_s), 3),
        "shown_ms": round(1000 * shown_s, 3),
        **own,
        **{name: getattr(viewing.verdict, name, None) for name in VERDICT},
    }


def discovered_moves(viewing: Viewing) -> Iterator[tuple[int, int]]:
    """Give a viewing's transitions between the pooled ROIs."""
    for before, after in pairwise(viewing.fixations):
        source, target = pooled_roi(viewing, before), pooled_roi(viewing, after)
        if after.linked and source != target and not math.isnan(source + target):
            yield int(source), int(target)


def _stimuli(viewings: Sequence[Viewing]) -> dict[RoiKey, float]:
    return {RoiKey("stimulus", v.name, v): v.periods[0][0] for v in viewings}


def _part_stays(viewing: Viewing, places: Mapping[int, int] | int) -> list[Stay]:
    """Return the stays on a picture: in the row of each pooled ROI, or all in one."""
    zero_s = viewing.trial.start_s
    return [
        (
            places if isinstance(places, int) else places[int(pooled_roi(viewing, part))],
            *(part.index, part.onset_s - zero_s, part.offset_s - zero_s),
            *(part.linked, True, not part.carried_over),
        )
        for part in viewing.fixations
        if part.roi is not None
    ]


def _hit_stays(
    trial: Trial, hits: list[Hit], since_s: Mapping[RoiKey, float], first: int
) -> list[Stay]:
    """Return the stays in these ROIs, whose rows count from `first`.

    A look was not chosen if its fixation was under way when the ROI came to be.
    """
    places, stays = {roi: place for place, roi in enumerate(since_s, first)}, []
    for onset_s, offset_s, index, _, roi in hits:
        if roi in places:
            fixation = trial.fixations[index]
            arrives = fixation.linked and onset_s == fixation.onset_s
            chosen = not fixation.carried_over and fixation.onset_s >= since_s[roi]
            times_s = onset_s - trial.start_s, offset_s - trial.start_s
            ends = offset_s == fixation.offset_s
            stays.append((places[roi], index, *times_s, arrives, ends, chosen))
    return stays


def measured(stays: Sequence[Stay], count: int) -> pd.DataFrame:
    """Return the dwell measures of `count` rows, given their stays in the order of time."""
    table = np.array(stays, dtype=float).reshape(-1, 7)
    table = table[np.argsort(table[:, 0], kind="stable")]
    place, index, onset_s, offset_s, arrives, ends, chosen = table.T
    place, dwell_ms = place.astype(np.int64), np.round(1000 * (offset_s - onset_s), 3)
    same, step = np.diff(place, prepend=-1) == 0, np.diff(index, prepend=-1)
    enters = ~(same & (step == 1) & (arrives > 0) & (np.roll(ends, 1) > 0))
    counted = ~(same & (step == 0)), dwell_ms, enters
    fixations, total_ms, visits = (np.bincount(place, own, minlength=count) for own in counted)

    rows, first = np.unique(place[chosen > 0], return_index=True)
    first = np.flatnonzero(chosen)[first]
    lasts = np.flatnonzero(np.append(enters[1:], True))
    last = lasts[np.searchsorted(lasts, first)]
    firsts = np.full((count, 3), math.nan)
    spans_s = onset_s[first], offset_s[first] - onset_s[first], offset_s[last] - onset_s[first]
    firsts[rows] = np.round(1000 * np.column_stack(spans_s), 3)
    return pd.DataFrame(
        {
            "fixations": fixations.astype(np.int64),
            "dwell_ms": total_ms.astype(float).round(3),
            "visits": visits.astype(np.int64),
            "time_to_first_fixation_ms": firsts[:, 0],
            "first_fixation_ms": firsts[:, 1],
            "first_visit_ms": firsts[:, 2],
        }
    )
