"""Dwell measures for each trial and ROI, and for each trial and stimulus."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import pandas as pd

from gazegraph.measures.fixations import pooled_roi, view_places
from gazegraph.measures.stays import RowHit, measured, of_hits, of_parts
from gazegraph.measures.summary import VERDICT, picture_summary
from gazegraph.pipeline.defined_rois import Hit, RoiKey
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import ViewedFixation, Viewing


def visit_rows(
    trials: list[Trial], hits: list[list[Hit]], scenes: Mapping[str, Scene]
) -> pd.DataFrame:
    """Return a row for every ROI of every trial, also for those that were never looked at."""
    views, ids = view_places(trials), {name: s.pool.rois for name, s in scenes.items()}
    rows: list[tuple[int, int, int | str, str, str, str]] = []
    parts: list[ViewedFixation] = []
    part_rows: list[int] = []
    row_hits: list[RowHit] = []
    for key, (trial, own) in enumerate(zip(trials, hits, strict=True)):
        for viewing in trial.viewings:
            image, view = viewing.stimulus.image, views[viewing]
            places = {roi.id: place for place, roi in enumerate(ids[image], len(rows))}
            labels = scenes[image].labels
            rows += [(key, view, i, "discovered", labels.get(i, ""), viewing.name) for i in places]
            parts += (seen := _on_picture(viewing))
            part_rows += [places[int(pooled_roi(viewing, part))] for part in seen]
        if trial.has_tracks:
            since_s = trial.rois.since_s() | _stimuli([v for v in trial.stimuli if v.name])
            row_hits += _row_hits(trial, own, since_s, len(rows))
            rows += [
                (key, views[v] if v else -1, name, kind, "", v.name if v else "")
                for kind, name, v in since_s
            ]
    table = pd.DataFrame(rows, columns=["key", "view", "roi", "kind", "label", "stimulus"])
    table = table.astype({"key": "int64", "view": "int64"})
    looked = measured([of_parts(parts, part_rows), of_hits(row_hits)], len(rows))
    return pd.concat([table.iloc[:, :3], looked, table.iloc[:, 3:]], axis=1)


def viewing_rows(trials: list[Trial], hits: list[list[Hit]]) -> pd.DataFrame:
    """Return a row for every stimulus of every trial."""
    rows: list[dict[str, Any]] = []
    parts: list[ViewedFixation] = []
    part_rows: list[int] = []
    row_hits: list[RowHit] = []
    for key, (trial, own) in enumerate(zip(trials, hits, strict=True)):
        row_hits += _row_hits(trial, own, _stimuli(trial.stimuli), len(rows))
        for viewing in trial.stimuli:
            if viewing.track is None:
                parts += (seen := _on_picture(viewing))
                part_rows += [len(rows)] * len(seen)
            rows.append({"key": key, "view": len(rows), **_described(viewing)})
    table = pd.DataFrame(rows).astype({"p_action": float})
    looked = measured([of_parts(parts, part_rows), of_hits(row_hits)], len(rows))
    first_ms = looked["time_to_first_fixation_ms"]
    looked["first_look"] = first_ms == first_ms.groupby(table["key"]).transform("min")
    return pd.concat([table.iloc[:, :3], looked, table.iloc[:, 3:]], axis=1)


def _described(viewing: Viewing) -> dict[str, Any]:
    trial, stimulus = viewing.trial, viewing.stimulus
    shown_s = sum(min(to_s, trial.end_s) - from_s for from_s, to_s in viewing.periods)
    return {
        "stimulus": viewing.name,
        "kind": stimulus.kind,
        "trial_time_ms": round(1000 * (viewing.periods[0][0] - trial.start_s), 3),
        "shown_ms": round(1000 * shown_s, 3),
        **(picture_summary([viewing]) if stimulus.is_picture else {}),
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


def _on_picture(viewing: Viewing) -> list[ViewedFixation]:
    return [part for part in viewing.fixations if part.roi is not None]


def _row_hits(
    trial: Trial, hits: list[Hit], since_s: Mapping[RoiKey, float], first: int
) -> list[RowHit]:
    """Return the stays in these ROIs, whose rows count from `first`."""
    rows = {roi: row for row, roi in enumerate(since_s, first)}
    return [RowHit(rows[hit.roi], trial, hit, since_s[hit.roi]) for hit in hits if hit.roi in rows]
