"""The report's numbers, each an aggregate of the study's tables."""

import math
from array import array
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import median
from typing import Any

import numpy as np
import pandas as pd

from gazegraph.drawing.panels import chip
from gazegraph.drawing.words import in_words
from gazegraph.pipeline.trial import Trial
from gazegraph.study.study import Study

Row = dict[Any, Any]
LISTED_TRIALS = 500
LISTED_ROIS = 200
"""Of an image's defined ROIs, and again of its discovered ones."""


def _quality(trials: "pd.api.typing.DataFrameGroupBy[Any, Any]") -> list[Row]:
    summed = trials.agg(
        trials=("poor", "size"),
        poor=("poor", "sum"),
        fixations=("fixations", "sum"),
        rate_hz=("rate_hz", "median"),
        lost_fraction=("lost_fraction", "mean"),
        precision_rms_deg=("precision_rms_deg", "median"),
        accuracy_deg=("accuracy_deg", "median"),
        off_screen_fraction=("off_screen_fraction", "mean"),
        longest_gap_ms=("longest_gap_ms", "max"),
    )
    return summed.reset_index().to_dict("records")


def quality(study: Study, sections: Mapping[Trial, str]) -> dict[str, Any]:
    """Return the study's figures, each observer's, and the trials that need a look.

    `sections` says where in the report each trial is drawn.
    """
    trials = study.trials
    flagged = trials[trials["poor"] | (trials["faults"] != "")]
    flagged = flagged.sort_values("poor", ascending=False, kind="stable")
    listed = flagged.head(LISTED_TRIALS)
    own = (study.all_trials[key] for key in listed.index)
    return {
        "all": _quality(trials.assign(whole=0).groupby("whole"))[0],
        "observers": _quality(trials.groupby("observer", sort=False)),
        "poor_places": {
            observer: np.flatnonzero(poor).tolist()
            for observer, poor in trials.groupby("observer")["poor"]
        },
        "flagged": [
            row
            | {"faults": ", ".join(map(in_words, trial.faults)), "section": sections.get(trial)}
            | {"name": trial.name}
            for row, trial in zip(listed.to_dict("records"), own, strict=True)
        ],
        "unlisted": max(len(flagged) - LISTED_TRIALS, 0),
        "sampled": bool(trials["samples"].any()),
    }


def by_image(study: Study) -> dict[str, Row]:
    """Return the means over each image's trials."""
    means = ["fixations", "mean_saccade_amplitude_deg", "scanpath_length_deg"]
    means += ["stationary_entropy_bits", "transition_entropy_bits"]
    kept = [(key, trial) for key, trial in enumerate(study.all_trials) if not trial.excluded]
    shown = [(key, viewing.stimulus.image) for key, trial in kept for viewing in trial.viewings]
    keys, images = zip(*dict.fromkeys(shown), strict=True)
    groups = (
        study.trials[["observer", "poor", *means]]
        .take(list(keys))
        .assign(image=list(images))
        .groupby("image")
    )
    counts = groups.agg(
        trials=("poor", "size"), poor=("poor", "sum"), observers=("observer", "nunique")
    )
    return {
        row["image"]: row
        for row in counts.join(groups[means].mean()).reset_index().to_dict("records")
    }


@dataclass(slots=True)
class _Visits:
    """Running sums for one ROI, since a large study has a million rows of visits."""

    trials: int = 0
    seen: int = 0
    dwell_ms: float = 0.0
    firsts_ms: "array[float]" = field(default_factory=lambda: array("d"))


def _roi_means(study: Study) -> dict[tuple[str, Any], Row]:
    columns = ["image", "roi", "fixations", "dwell_ms", "time_to_first_fixation_ms"]
    sums: dict[tuple[str, Any], _Visits] = defaultdict(_Visits)
    for visits in study.kept.pieces("visits"):
        rows = visits.loc[visits["kind"] != "stimulus", columns]
        for image, roi, fixations, dwell_ms, first_ms in rows.to_numpy(object).tolist():
            own = sums[image, roi]
            own.trials += 1
            own.seen += fixations > 0
            own.dwell_ms += dwell_ms
            if not math.isnan(first_ms):
                own.firsts_ms.append(first_ms)
    return {
        key: {"seen": own.seen / own.trials, "mean_dwell_ms": own.dwell_ms / own.trials}
        | {"first_ms": median(own.firsts_ms or [math.nan])}
        for key, own in sums.items()
    }


def rois_by_image(study: Study) -> dict[str, list[Row]]:
    """Return each image's defined ROIs and then the discovered ones, the most dwelt on first."""
    measured = _roi_means(study)
    rows = defaultdict(list)
    for row in study.rois.sort_values(["kind", "dwell_ms"], ascending=[True, False]).to_dict(
        "records"
    ):
        if (own := measured.get((row["image"], row["roi"]))) is not None:
            rows[row["image"]].append(row | own | chip(row["roi"], row["label"]))
    return rows
