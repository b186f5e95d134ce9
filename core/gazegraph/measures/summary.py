"""The measures of one viewing that need neither the other observers nor pandas."""

import math
from itertools import groupby, pairwise
from typing import Any

from gazegraph.inputs import Verdict
from gazegraph.pipeline.viewing import Viewing

VERDICT = ["p_action", "verdict", "model"]


def viewing_summary(viewing: Viewing, verdict: Verdict | None) -> dict[str, Any]:
    """Return a closed trial's own columns of `trials.csv`."""
    quality, fixations = viewing.quality, viewing.fixations
    rois = [fixation.roi for fixation in fixations]
    reasons = viewing.concerns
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
        **{name: getattr(verdict, name, None) for name in VERDICT},
    }
