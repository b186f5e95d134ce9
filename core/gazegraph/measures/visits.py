"""Dwell measures for each trial and ROI, and for each trial and stimulus."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gazegraph._utils.arrays import Floats
from gazegraph.measures.fixations import pooled_roi, view_places
from gazegraph.measures.looks import duration_us
from gazegraph.measures.summary import VERDICT, picture_summary
from gazegraph.pipeline.defined_rois import Hit, RoiKey
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import Viewing


class Stay(NamedTuple):
    """A fixation, or a part of one, in the ROI of one row of a table."""

    row: int
    fixation: int
    onset_s: float
    """From the trial's start, like `offset_s`."""
    offset_s: float
    dwell_us: float
    arrives: bool
    """Gaze came straight from the fixation before."""
    ends: bool
    """It lasted to the fixation's end."""
    chosen: bool
    """It can be a first look: the fixation began when the ROI was there."""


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
        Stay(
            row=places if isinstance(places, int) else places[int(pooled_roi(viewing, part))],
            fixation=part.index,
            onset_s=part.onset_s - zero_s,
            offset_s=part.offset_s - zero_s,
            dwell_us=duration_us(part),
            arrives=part.linked,
            ends=True,
            chosen=not part.carried_over,
        )
        for part in viewing.fixations
        if part.roi is not None
    ]


def _hit_stays(
    trial: Trial, hits: list[Hit], since_s: Mapping[RoiKey, float], first: int
) -> list[Stay]:
    """Return the stays in these ROIs, whose rows count from `first`."""
    places = {roi: place for place, roi in enumerate(since_s, first)}
    return [
        Stay(
            row=places[hit.roi],
            fixation=hit.fixation,
            onset_s=hit.onset_s - trial.start_s,
            offset_s=hit.offset_s - trial.start_s,
            dwell_us=duration_us(hit),
            arrives=(whole := trial.fixations[hit.fixation]).linked
            and hit.onset_s == whole.onset_s,
            ends=hit.offset_s == whole.offset_s,
            chosen=not whole.carried_over and whole.onset_s >= since_s[hit.roi],
        )
        for hit in hits
        if hit.roi in places
    ]


def measured(stays: Sequence[Stay], count: int) -> pd.DataFrame:
    """Return the dwell measures of `count` rows, given their stays in the order of time."""
    table = np.fromiter(chain.from_iterable(stays), float).reshape(-1, len(Stay._fields))
    table = table[np.argsort(table[:, 0], kind="stable")]
    place, index, onset_s, offset_s, dwell_us, arrives, ends, chosen = table.T
    place = place.astype(np.int64)
    same, step = np.diff(place, prepend=-1) == 0, np.diff(index, prepend=-1)
    enters = ~(same & (step == 1) & (arrives > 0) & (np.roll(ends, 1) > 0))
    counted = ~(same & (step == 0)), dwell_us, enters
    fixations, total_us, visits = (np.bincount(place, own, minlength=count) for own in counted)

    rows, first = np.unique(place[chosen > 0], return_index=True)
    first = np.flatnonzero(chosen)[first]
    lasts = np.flatnonzero(np.append(enters[1:], True))
    last = lasts[np.searchsorted(lasts, first)]

    def where_looked_at(times_ms: Floats) -> Floats:
        column = np.full(count, math.nan)
        column[rows] = times_ms.round(3)
        return column

    return pd.DataFrame(
        {
            "fixations": fixations.astype(np.int64),
            "dwell_ms": total_us / 1000,
            "visits": visits.astype(np.int64),
            "time_to_first_fixation_ms": where_looked_at(1000 * onset_s[first]),
            "first_fixation_ms": where_looked_at(dwell_us[first] / 1000),
            "first_visit_ms": where_looked_at(1000 * (offset_s[last] - onset_s[first])),
        }
    )
