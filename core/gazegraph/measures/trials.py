"""A row for each trial: the data's quality, and how gaze moved."""

from typing import Any

import numpy as np
import pandas as pd

from gazegraph.measures.summary import trial_summary
from gazegraph.pipeline.defined_rois import Hit
from gazegraph.pipeline.trial import Trial


def trial_rows(
    trials: list[Trial], hits: list[list[Hit]], fixations: pd.DataFrame, saccades: pd.DataFrame
) -> pd.DataFrame:
    rows = pd.DataFrame(
        trial_summary(trial, own, trial.picture.verdict if trial.picture else None)
        for trial, own in zip(trials, hits, strict=True)
    )
    rows.insert(0, "key", rows.index)
    amplitudes = saccades.groupby("key")["amplitude_deg"]
    # Each picture counts its ROIs from 1.
    rois = fixations["roi"] + fixations["view"] * (1 + fixations["roi"].fillna(0).max())
    steps = fixations[["key"]].assign(source=rois.shift(), target=rois)
    moves = steps[(fixations["index"] > 0) & ~fixations["after_gap"]].dropna()
    moves = moves[moves["source"] != moves["target"]]
    looks = steps[fixations["on_image"]]

    def counted(values: "pd.Series[Any]") -> "pd.Series[Any]":
        return values.reindex(rows.index, fill_value=0)

    def if_pooled(counts: "pd.Series[Any]") -> "pd.Series[Any]":
        """An excluded trial is in no pool, which is not the same as looking at no ROI."""
        excluded = np.array([bool(trial.excluded) for trial in trials])
        return counted(counts).astype("Int64").mask(excluded) if excluded.any() else counted(counts)

    return rows.assign(
        rois=if_pooled(looks.groupby("key")["target"].nunique()),
        transitions=if_pooled(moves.groupby("key").size()),
        stationary_entropy_bits=_entropy_bits(looks, ["key"], "target"),
        transition_entropy_bits=_entropy_bits(moves, ["key", "source"], "target"),
        saccades=counted(amplitudes.size()),
        mean_saccade_amplitude_deg=amplitudes.mean(),
        scanpath_length_deg=counted(amplitudes.sum()),
        first_saccade_latency_ms=saccades.groupby("key")["latency_ms"].min(),
        onsets_known=[trial.onsets_known for trial in trials],
    ).astype({"p_action": float})


def _entropy_bits(rows: pd.DataFrame, given: list[str], outcome: str) -> "pd.Series[float]":
    """Return each trial's entropy of `outcome`, conditional on the other columns in `given`."""
    joint = rows.groupby([*given, outcome]).size()
    surprise = joint * np.log2(joint.groupby(given).transform("sum") / joint)
    entropy: pd.Series[float] = surprise.groupby("key").sum() / joint.groupby("key").sum()
    return entropy
