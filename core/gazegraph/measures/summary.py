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
        **picture_summary([v for v in trial.viewings if only is None or v in only], hits),
        "defined_sequence": sequence(looks(hits, "defined")),
        "stimulus_sequence": sequence(stimuli),
        "stimulus_transitions": len(list(transitions(stimuli, trial.fixations))),
        **{name: getattr(verdict, name, None) for name in VERDICT},
    }


def picture_summary(viewings: Sequence[Viewing], hits: list[Hit]) -> dict[str, Any]:
    """Return the dwell on some of a trial's pictures, and the measures of their own ROIs."""
    parts = [(v, part) for v in viewings for part in v.fixations if part.roi is not None]
    if len(viewings) > 1:
        parts.sort(key=lambda own: own[1].onset_s)
    named = len(viewings) > 1
    rois = [f"{v.name}.{part.roi}" if named else str(part.roi) for v, part in parts]
    steps = sum(
        (one, a.roi) != (other, b.roi)
        for (one, a), (other, b) in pairwise(parts)
        if b.index == a.index + 1 and not b.carried_over and other.trial.fixations[b.index].linked
    )
    on_pictures = looks((hit for hit in hits if hit.roi.viewing in viewings), "stimulus")
    dwell_s = total_s([*on_pictures, *(part for v, part in parts if v.track is None)])
    return {
        "dwell_ms": round(1000 * dwell_s, 3),
        "viewing_rois": len({(viewing, part.roi) for viewing, part in parts}),
        "viewing_transitions": steps,
        "viewing_sequence": " > ".join(roi for roi, _ in groupby(rois)),
    }
