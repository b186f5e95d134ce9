"""A row for each trial: the data's quality, and how gaze moved."""

import math
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import pandas as pd

from gazegraph.measures.rois import VERDICT
from gazegraph.quality import concerns
from gazegraph.viewing import Viewing


def viewing_summary(viewing: Viewing) -> dict[str, Any]:
    """Return what a trial's row says without the other observers, so also live."""
    quality, fixations = viewing.quality, viewing.fixations
    reasons = concerns(quality, len(fixations), viewing.accuracy_deg)
    rois = [fixation.roi for fixation in fixations]
    steps = ((a.roi, b.roi) for a, b in pairwise(fixations) if b.linked and a.roi != b.roi)
    defined = (f.regions[0] for f in fixations if f.regions) if viewing.all_regions else ()
    return {
        "samples": quality.samples,
        "fixations": len(fixations),
        "lost_fraction": quality.lost_fraction,
        "onset_s": viewing.start_s,
        "duration_ms": round(1000 * (viewing.end_s - viewing.start_s), 3),
        "rate_hz": quality.rate_hz,
        "precision_rms_deg": quality.precision_rms_deg,
        "longest_gap_ms": round(1000 * quality.longest_gap_s, 3),
        "off_screen_fraction": quality.off_screen_fraction,
        "accuracy_deg": math.nan if viewing.accuracy_deg is None else viewing.accuracy_deg,
        "faults": "; ".join(viewing.faults),
        "poor": bool(reasons),
        "poor_reasons": "; ".join(reasons),
        "blinks": sum(gap.cause == "blink" for gap in viewing.gaps),
        "dwell_ms": round(1000 * sum(f.duration_s for f in fixations if f.roi is not None), 3),
        "viewing_rois": len(set(rois) - {None}),
        "viewing_transitions": sum(None not in step for step in steps),
        "viewing_sequence": " > ".join(str(roi) for roi, _ in groupby(filter(None, rois))),
        "defined_sequence": " > ".join(name for name, _ in groupby(defined)),
        **{name: getattr(viewing.verdict, name, None) for name in VERDICT},
    }


def trial_rows(
    viewings: list[Viewing], fixations: pd.DataFrame, saccades: pd.DataFrame
) -> pd.DataFrame:
    rows = pd.DataFrame([viewing_summary(viewing) for viewing in viewings])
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
