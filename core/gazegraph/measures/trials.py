"""A row for each trial: the data's quality, and how gaze moved."""

from typing import Any

import numpy as np
import pandas as pd

from gazegraph.measures.summary import viewing_summary
from gazegraph.pipeline.viewing import Viewing


def trial_rows(
    viewings: list[Viewing], fixations: pd.DataFrame, saccades: pd.DataFrame
) -> pd.DataFrame:
    rows = pd.DataFrame([viewing_summary(viewing, viewing.verdict) for viewing in viewings])
    rows.insert(0, "key", rows.index)
    amplitudes = saccades.groupby("key")["amplitude_deg"]
    moves = saccades.dropna(subset=["source", "target"])
    moves = moves[moves["source"] != moves["target"]]
    looks = fixations[fixations["on_image"]]

    def counted(values: "pd.Series[Any]") -> "pd.Series[Any]":
        return values.reindex(rows.index, fill_value=0)

    rows = rows.assign(
        rois=counted(looks.groupby("key")["roi"].nunique()),
        transitions=counted(moves.groupby("key").size()),
        stationary_entropy_bits=_entropy_bits(looks, ["key"], "roi"),
        transition_entropy_bits=_entropy_bits(moves, ["key", "source"], "target"),
        saccades=counted(amplitudes.size()),
        mean_saccade_amplitude_deg=amplitudes.mean(),
        scanpath_length_deg=counted(amplitudes.sum()),
        onsets_known=[viewing.onsets_known for viewing in viewings],
        recording=[viewing.source for viewing in viewings],
    ).astype({"p_action": float})
    variables = pd.DataFrame([viewing.variables for viewing in viewings], index=rows.index)
    taken = {*rows.columns, "observer", "trial", "image"}
    return rows.join(variables.rename(columns=lambda n: f"{n}_variable" if n in taken else n))


def _entropy_bits(rows: pd.DataFrame, given: list[str], outcome: str) -> "pd.Series[float]":
    """Return each trial's entropy of `outcome`, conditional on the other columns in `given`."""
    joint = rows.groupby([*given, outcome]).size()
    surprise = joint * np.log2(joint.groupby(given).transform("sum") / joint)
    entropy: pd.Series[float] = surprise.groupby("key").sum() / joint.groupby("key").sum()
    return entropy
