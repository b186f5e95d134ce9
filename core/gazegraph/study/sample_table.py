"""A row for each raw sample, with its trial, stimulus and ROI."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazegraph._utils.wording import trials_listed
from gazegraph.errors import GazegraphError
from gazegraph.measures.fixations import pooled_roi, view_places
from gazegraph.measures.gaze_time import has_gaze, sample_gaze
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.gaze import ONSET, X, Y
from gazegraph.study.options import AnalysisOptions
from gazegraph.study.periods import Span
from gazegraph.study.sample_measures import pupil_around
from gazegraph.study.samples import SampleReader

_ROWS_AT_ONCE = 500_000


def sample_rows(
    trials: list[Trial],
    observer: str | None,
    name: int | str | None,
    reader: SampleReader,
    options: AnalysisOptions,
) -> Iterator[pd.DataFrame]:
    """Give the rows of the trials of this observer and name, a file or less at a time."""
    chosen = [
        (key, trial)
        for key, trial in enumerate(trials)
        if observer is None or str(observer) == trial.observer
        if name is None or str(name) == trial.name
    ]
    if not chosen:
        known = trials_listed((trial.observer, trial.name) for trial in trials)
        raise GazegraphError(f"the study has no such observer or trial. It has {known}.")
    if not (chosen := [own for own in chosen if own[1].quality.samples]):
        raise GazegraphError("these trials have no raw samples, only ready-made fixations.")
    views = view_places(trials)
    for _, own in groupby(sorted(chosen, key=lambda own: own[1].path), lambda own: own[1].path):
        parts: list[dict[str, NDArray[Any]]] = []
        count = 0
        for key, trial in own:
            if count > _ROWS_AT_ONCE:
                yield _table(parts)
                parts, count = [], 0
            parts.append(_columns(key, trial, views, reader, options))
            count += len(parts[-1]["key"])
        yield _table(parts)
    reader.close()


def _table(parts: list[dict[str, NDArray[Any]]]) -> pd.DataFrame:
    table = pd.DataFrame(
        {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    )
    return table.astype({"fixation": "Int64", "roi": "Int64"})


def _columns(
    key: int,
    trial: Trial,
    views: dict[Viewing, int],
    reader: SampleReader,
    options: AnalysisOptions,
) -> dict[str, NDArray[Any]]:
    samples, around = reader.of(trial), pupil_around(trial, reader, options)
    time_s, count = samples.time_s, len(samples.time_s)
    cleaned = around.part(int(np.searchsorted(around.time_s, trial.start_s))).part(0, count).pupil
    seen, gaze = has_gaze(trial, samples), sample_gaze(trial, samples)
    screen_x, screen_y = (np.where(seen, values, np.nan) for values in samples[1:3])

    def rows(onset_s: float, offset_s: float) -> slice:
        return slice(*np.searchsorted(time_s, [onset_s - 1e-6, offset_s - 1e-6]))

    fixation, roi = np.full((2, count), np.nan)
    for index, own in enumerate(trial.fixations):
        fixation[rows(own.onset_s, own.offset_s)] = index
        for part in own.parts:
            roi[rows(part.onset_s, part.offset_s)] = pooled_roi(part.viewing, part)
    x, y, view = screen_x.copy(), screen_y.copy(), np.full(count, -1)
    for viewing in sorted(trial.viewings, key=lambda viewing: -viewing.stimulus.area):
        on = viewing.seen(gaze)
        if trial.picture is None and (extent := viewing.stimulus.extent):
            on = on[((on[:, [X, Y]] >= 0) & (on[:, [X, Y]] < extent)).all(axis=1)]
        at = np.searchsorted(time_s, on[:, ONSET]).clip(max=count - 1)
        whole = time_s[at] == on[:, ONSET]  # a picture that moves cuts a sample in two
        x[at[whole]], y[at[whole]] = on[whole, X], on[whole, Y]
        view[at[whole]] = views[viewing]
    names = {kind: np.full(count, "", object) for kind in ("stimulus", "defined", "period")}
    for hit in sorted(trial.hits(gaze), key=lambda hit: hit.area)[::-1]:  # the smallest stays
        names[hit.roi.kind][rows(hit.onset_s, hit.offset_s)] = hit.roi.name
    for period in options.periods:
        if isinstance(span := period.of(trial), Span):
            held = names["period"][rows(span.start_s, span.end_s)]
            held[:] = np.where(held == "", period.name, held + f"; {period.name}")
    return {
        "key": np.full(count, key),
        "view": view,
        "time_s": time_s,
        "trial_time_ms": np.round(1000 * (time_s - trial.start_s), 3),
        **({"period": names["period"]} if options.periods else {}),
        "x": x,
        "y": y,
        "screen_x": screen_x,
        "screen_y": screen_y,
        "pupil": np.asarray(cleaned),
        "pupil_raw": np.full(count, np.nan) if samples.pupil is None else samples.pupil,
        "fixation": fixation,
        "stimulus": names["stimulus"],
        "roi": roi,
        "defined_roi": names["defined"],
    }
