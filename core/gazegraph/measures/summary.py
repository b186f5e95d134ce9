"""The measures of one trial that need neither the other observers nor pandas."""

import math
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import median
from typing import Any

from gazegraph.inputs import Verdict
from gazegraph.measures.looks import looks, sequence, total_s, transitions
from gazegraph.pipeline.defined_rois import Hit
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import Viewing

VERDICT = ["p_action", "verdict", "model"]


def trial_summary(
    trial: Trial, hits: list[Hit], verdict: Verdict | None, only: Sequence[Viewing] | None = None
) -> dict[str, Any]:
    """Return a trial's own columns of `trials.csv`.

    With `only`, the measures of ROIs and dwell are those of these stimuli alone.
    """
    quality, reasons, stimuli = trial.quality, trial.concerns, looks(hits, "stimulus")
    if only is not None:
        hits = [hit for hit in hits if hit.roi.viewing in (None, *only)]
    pictures = [viewing for viewing in trial.viewings if only is None or viewing in only]
    return {
        "samples": quality.samples,
        "fixations": len(trial.fixations),
        "lost_fraction": quality.lost_fraction,
        "onset_s": trial.start_s,
        "duration_ms": round(1000 * (trial.end_s - trial.start_s), 3),
        "rate_hz": quality.rate_hz,
        "precision_rms_deg": quality.precision_rms_deg,
        "longest_gap_ms": round(1000 * quality.longest_gap_s, 3),
        "off_screen_fraction": quality.off_screen_fraction,
        "accuracy_deg": math.nan if trial.accuracy_deg is None else trial.accuracy_deg,
        "lag_ms": round(median(trial.lags_ms), 1) if trial.lags_ms else math.nan,
        "faults": "; ".join(trial.faults),
        "poor": bool(reasons),
        "poor_reasons": "; ".join(reasons),
        "blinks": sum(gap.cause == "blink" for gap in trial.gaps),
        "dwell_ms": round(1000 * _dwell_s(pictures, hits), 3),
        **picture_summary(pictures),
        "defined_sequence": sequence(looks(hits, "defined")),
        "stimulus_sequence": sequence(stimuli),
        "stimulus_transitions": len(list(transitions(stimuli, trial.fixations))),
        **{name: getattr(verdict, name, None) for name in VERDICT},
    }


def _dwell_s(viewings: Sequence[Viewing], hits: list[Hit]) -> float:
    """A trial's only still picture has no track, and so no hits."""
    on_tracks = looks((hit for hit in hits if hit.roi.viewing in viewings), "stimulus")
    parts = [p for v in viewings if v.track is None for p in v.fixations if p.roi is not None]
    return total_s([*on_tracks, *parts])


def picture_summary(viewings: Sequence[Viewing]) -> dict[str, Any]:
    """Return the measures of the ROIs that were discovered within some of a trial's viewings."""
    parts = [part for viewing in viewings for part in viewing.fixations if part.roi is not None]
    if several := len(viewings) > 1:
        parts.sort(key=lambda part: part.onset_s)
    rois = [(part.viewing, part.roi) for part in parts]
    steps = sum(
        b.index == a.index + 1 and not b.carried_over and b.viewing.trial.fixations[b.index].linked
        for a, b in pairwise(parts)
        if a.roi != b.roi or a.viewing is not b.viewing
    )
    names = [f"{viewing.name}.{roi}" if several else str(roi) for viewing, roi in rois]
    return {
        "viewing_rois": len(set(rois)),
        "viewing_transitions": steps,
        "viewing_sequence": " > ".join([name for name, _ in groupby(names)]),
    }
