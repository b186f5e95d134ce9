"""A trial cut to one of its periods, so that every measure of a trial serves for a period too."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd

from gazegraph._utils.wording import counted, listed, trials_listed
from gazegraph.errors import GazegraphError
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.trial_fixations import TrialFixation
from gazegraph.pipeline.viewing import Viewing
from gazegraph.study.periods import Period, Span

_HAIR_S = 1e-6
"""An edge that is a sum of times may miss a fixation's own by this much."""


def cut(trial: Trial, span: Span, period: str) -> Trial:
    """Return a copy with only what lies in the span. A fixation on its start is carried over."""
    start_s, end_s = span.start_s, span.end_s

    def clipped(time_s: float) -> float:
        return min(max(time_s, start_s), end_s)

    def overlaps(onset_s: float, offset_s: float) -> bool:
        return offset_s > start_s + _HAIR_S and onset_s < end_s - _HAIR_S

    viewings: dict[Viewing, Viewing] = {viewing: copy(viewing) for viewing in trial.stimuli}
    part = trial.with_viewings(viewings)
    part.start_s, part.end_s, part.origin_s = start_s, end_s, span.origin_s
    part.quality, part.fixations = trial.period_quality[period], []
    for viewing in part.stimuli:
        viewing.trial, viewing.fixations = part, []
        viewing.periods = [list(map(clipped, shown)) for shown in viewing.periods]
    for whole in trial.fixations:
        if not overlaps(whole.onset_s, whole.offset_s):
            continue
        index, early = len(part.fixations), whole.onset_s < start_s - _HAIR_S
        own: TrialFixation = replace(
            whole,
            onset_s=clipped(whole.onset_s),
            offset_s=clipped(whole.offset_s),
            linked=whole.linked and index > 0,
            carried_over=whole.carried_over or early,
            cut=whole.cut or early or whole.offset_s > end_s + _HAIR_S,
            parts=(),
        )
        for seen in whole.parts:
            if overlaps(seen.onset_s, seen.offset_s):
                inside = replace(
                    seen,
                    viewing=viewings[seen.viewing],
                    index=index,
                    onset_s=clipped(seen.onset_s),
                    offset_s=clipped(seen.offset_s),
                    linked=seen.linked and index > 0,
                    carried_over=seen.carried_over or early,
                )
                own.parts += (inside,)
                inside.viewing.fixations.append(inside)
        part.fixations.append(own)
    part.marks = [mark for mark in trial.marks if start_s <= mark.time_s <= end_s]
    part.gaps = [
        gap._replace(onset_s=clipped(gap.onset_s), offset_s=clipped(gap.offset_s))
        for gap in trial.gaps
        if overlaps(gap.onset_s, gap.offset_s)
    ]
    return part


def period_notes(trials: list[Trial], period: Period) -> Iterator[str]:
    """Name the trials that lack a period or have only some of it. Raise if all lack it."""
    lacking, short = defaultdict(list), []
    for trial in trials:
        if isinstance(span := period.of(trial), str):
            lacking[span].append((trial.observer, trial.name))
        elif not span.whole:
            short.append((trial.observer, trial.name))
    count = sum(map(len, lacking.values()))
    reasons = "; ".join(f"{why} ({trials_listed(own)})" for why, own in lacking.items())
    if count == len(trials):
        markers = listed(f'"{mark.text[:40]}"' for trial in trials for mark in trial.marks)
        hint = "none. A table's column gives some with --columns marker=NAME"
        last_s = max(trial.end_s - trial.origin_s for trial in trials)
        raise GazegraphError(
            f'no trial has the period "{period.name}": {reasons}. --period counts in seconds from '
            f"the trial's start, and the longest lasts {last_s:g} s. The markers are: "
            f"{markers or hint}."
        )
    if count:
        yield f'the period "{period.name}" is missing from {counted(count, "trial")}: {reasons}.'
    if short:
        yield (
            f'the period "{period.name}" is cut short by the start or the end of '
            f"{counted(len(short), 'trial')} ({trials_listed(short)})."
        )


def within(
    trials: list[Trial], scenes: dict[str, Scene], period: Period
) -> tuple[list[Trial], dict[str, Scene]]:
    """Return the trials that have a period, cut to it, and their scenes with the same pools."""
    parts = []
    viewings: dict[Viewing, Viewing] = {}
    for trial in trials:
        if isinstance(span := period.of(trial), Span):
            parts.append(cut(trial, span, period.name))
            viewings |= dict(zip(trial.stimuli, parts[-1].stimuli, strict=True))
    if not parts:
        raise GazegraphError(f'every trial that has the period "{period.name}" is excluded.')
    seen = {
        image: [viewings[v] for v in s.viewings if v in viewings] for image, s in scenes.items()
    }
    return parts, {
        image: replace(
            scenes[image], viewings=own, trials=[v.trial for v in own], period=period.name
        )
        for image, own in seen.items()
        if own
    }


def with_periods(
    rows: pd.DataFrame, trials: list[Trial], periods: Sequence[Period]
) -> pd.DataFrame:
    """Name the periods in which each row begins. A latency counts from the latest of them."""
    used, key = np.unique(rows["key"].to_numpy(int), return_inverse=True)
    trials, time_ms = [trials[at] for at in used], rows["trial_time_ms"].to_numpy(float)
    names, since_ms = np.full(len(rows), "", object), np.zeros(len(rows))
    for period in periods:
        spans = [(period.of(trial), trial.start_s) for trial in trials]
        edges_s = [(np.nan,) * 2 if isinstance(s, str) else np.subtract(s[:2], t) for s, t in spans]
        from_ms, to_ms = np.round(1000 * np.array(edges_s).reshape(-1, 2), 3)[key].T
        held = (from_ms <= time_ms) & (time_ms < to_ms)
        names[held] = np.where(names[held] == "", period.name, names[held] + f"; {period.name}")
        since_ms[held] = np.maximum(since_ms, from_ms)[held]
    if "latency_ms" in rows:
        rows = rows.assign(latency_ms=(rows["latency_ms"] - since_ms).round(3))
    return rows.assign(period=names)
