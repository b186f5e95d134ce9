"""The report's paragraph on methods, in words that can go into a paper."""

from collections.abc import Iterable

from gazegraph import __version__
from gazegraph.drawing.layers import HEAT_SIGMA_DEG
from gazegraph.pipeline import quality
from gazegraph.study.study import Study

_KATTI = "Katti et al. (2010)"
_BINNING = {
    "katti": f"the binning of {_KATTI}",
    "merging": f"online binning with merges, after {_KATTI}",
}


def _either(values: Iterable[object]) -> str:
    return " or ".join(
        dict.fromkeys(f"{v:.4g}" if isinstance(v, float) else str(v) for v in values)
    )


def paragraph(study: Study, predicted: bool) -> str:
    used = list(dict.fromkeys(trial.settings for trial in study.all_trials))
    degrees = sorted({entry["screen"]["px_per_degree"] for entry in study.recordings.values()})
    if len(degrees) > 2:
        geometry = f", at {degrees[0]:.4g} to {degrees[-1]:.4g} screen pixels a degree"
    else:
        geometry = f", at {_either(degrees)} screen pixels a degree" if degrees else ""
    detected = sum(
        v.quality.samples > 0 and v.settings.fixations == "detect" for v in study.all_trials
    )
    given, sentences = len(study.all_trials) - detected, []
    sentences.append(f"Gaze was analysed with gazegraph {__version__}{geometry}.")
    if detected:
        sentences.append(
            "Fixations were found by its online detector, whose thresholds adapt to the noise, and "
            f"lasted at least {_either(1000.0 * s.min_fixation_s for s in used)} ms."
        )
    if given:
        where = f"In {given} of the trials, fixations" if detected else "Fixations"
        sentences.append(f"{where} were taken as the input gave them.")
    sentences += [
        f"Regions of interest (ROIs) were formed by {_either(_BINNING[s.binning] for s in used)}, "
        f"with a radius of {_either(s.radius_deg for s in used)}°, and pooled over each image's "
        "viewings in the order of observer, trial and onset.",
        "A transition is a move from a fixation in one ROI straight to a fixation in another; none "
        "was counted across a loss of gaze longer than "
        f"{_either(1000.0 * s.max_blink_s for s in used)} ms.",
        f"Heat maps show dwell smoothed by a Gaussian of σ = {HEAT_SIGMA_DEG:g}°, each scaled to "
        "its own peak.",
        "A trial was flagged as poor if it had no fixations, more than "
        f"{quality.POOR_LOST_FRACTION:.0%} of gaze lost or {quality.POOR_OFF_SCREEN_FRACTION:.0%} "
        f"off the screen, RMS precision worse than {quality.POOR_PRECISION_DEG:g}°, or accuracy "
        f"worse than {quality.POOR_ACCURACY_DEG:g}°. Flagged trials were not excluded.",
    ]
    if any(trial.rois for trial in study.all_trials):
        sentences.append(
            "A fixation counted towards each defined ROI that held it, and towards the smallest of "
            "them for transitions."
        )
    if models := [
        scene.verdict.model
        for scene in study.scenes.values()
        if scene.verdict and scene.verdict.model != "none"
    ]:
        sentences.append(f'Action verdicts came from the model "{_either(models)}".')
    if predicted:
        sentences.append(
            "Predicted scanpaths are the likeliest under an LSPI model (Jiang et al., 2016), on "
            + ("DINOv2's cue maps." if models else "the images' pixels.")
        )
    return " ".join(sentences)
