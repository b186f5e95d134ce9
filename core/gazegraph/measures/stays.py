"""The dwell measures of a table's rows, from the stays of gaze in each row's ROI."""

import math
from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazegraph._utils.arrays import Bools, Floats, Ints
from gazegraph.measures.looks import whole_us
from gazegraph.pipeline.defined_rois import Hit
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import ViewedFixation


class Stays(NamedTuple):
    """A value for each fixation, or part of one, in an ROI. Those of a row are in time's order."""

    row: Ints
    fixation: Ints
    onset_s: Floats
    offset_s: Floats
    trial_start_s: Floats
    arrives: Bools
    """Gaze came straight from the fixation before."""
    ends: Bools
    """It lasted to the fixation's end."""
    chosen: Bools
    """It can be a first look: the fixation began when the ROI was there."""


class RowHit(NamedTuple):
    """A stay in a defined ROI or on a stimulus, which was there from `since_s`."""

    row: int
    trial: Trial
    hit: Hit
    since_s: float


def column(items: Sequence[object], name: str, kind: type = float) -> NDArray[Any]:
    """Return an attribute of each item."""
    return np.fromiter(map(attrgetter(name), items), kind, len(items))


def of_parts(parts: Sequence[ViewedFixation], rows: Sequence[int]) -> Stays:
    """Return the stays on pictures or in their pooled ROIs, which hold a fixation whole."""
    return Stays(
        row=np.array(rows, np.int64),
        fixation=column(parts, "index", np.int64),
        onset_s=column(parts, "onset_s"),
        offset_s=column(parts, "offset_s"),
        trial_start_s=column(parts, "viewing.trial.start_s"),
        arrives=column(parts, "linked", bool),
        ends=np.ones(len(parts), bool),
        chosen=~column(parts, "carried_over", bool),
    )


def of_hits(hits: Sequence[RowHit]) -> Stays:
    fixations = [own.trial.fixations[own.hit.fixation] for own in hits]
    onset_s, offset_s = column(hits, "hit.onset_s"), column(hits, "hit.offset_s")
    began_s = column(fixations, "onset_s")
    return Stays(
        row=column(hits, "row", np.int64),
        fixation=column(hits, "hit.fixation", np.int64),
        onset_s=onset_s,
        offset_s=offset_s,
        trial_start_s=column(hits, "trial.start_s"),
        arrives=column(fixations, "linked", bool) & (onset_s == began_s),
        ends=offset_s == column(fixations, "offset_s"),
        chosen=~column(fixations, "carried_over", bool) & (began_s >= column(hits, "since_s")),
    )


def measured(groups: Sequence[Stays], count: int) -> pd.DataFrame:
    """Return the dwell measures of `count` rows."""
    stays = Stays(*map(np.concatenate, zip(*groups, strict=True)))
    order = np.argsort(stays.row, kind="stable")
    stays = Stays._make(values[order] for values in stays)
    dwell_us = whole_us(stays.offset_s - stays.onset_s)
    onset_s, offset_s = stays.onset_s - stays.trial_start_s, stays.offset_s - stays.trial_start_s
    same_row, step = np.diff(stays.row, prepend=-1) == 0, np.diff(stays.fixation, prepend=-1)
    enters = ~(same_row & (step == 1) & stays.arrives & np.roll(stays.ends, 1))
    counted = ~(same_row & (step == 0)), dwell_us, enters
    fixations, total_us, visits = (np.bincount(stays.row, own, count) for own in counted)

    rows, first = np.unique(stays.row[stays.chosen], return_index=True)
    first = np.flatnonzero(stays.chosen)[first]
    lasts = np.flatnonzero(np.append(enters[1:], True))
    last = lasts[np.searchsorted(lasts, first)]

    def where_looked_at(times_ms: Floats) -> Floats:
        values = np.full(count, math.nan)
        values[rows] = times_ms.round(3)
        return values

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
