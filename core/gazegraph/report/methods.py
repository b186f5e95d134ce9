"""The report's paragraph on methods. Each sentence is there only if this run did what it says."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator

from gazegraph import __version__
from gazegraph._utils.wording import counted
from gazegraph.classify.action import NO_MODEL
from gazegraph.classify.whole_study import has_maps
from gazegraph.detect.prepared import have_objects
from gazegraph.drawing.layers import HEAT_SIGMA_DEG
from gazegraph.measures.clips import clip_pool, defined_tracks
from gazegraph.pipeline.pipeline import SACCADE_S
from gazegraph.pipeline.quality import TIMING_DOUBT
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.trial import Trial
from gazegraph.report import group_methods
from gazegraph.report.group_methods import joined_with
from gazegraph.rois.pooled.reliability import LEAST_OVERLAP, RESAMPLES
from gazegraph.study.drift import CORRECTED
from gazegraph.study.factors import is_roi_factor
from gazegraph.study.options import POOR
from gazegraph.study.study import Study

REFERENCES = {
    "Holm": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6(2), 65–70.",
    "Jiang et al.": "Jiang, M., Boix, X., Roig, G., Xu, J., Van Gool, L., & Zhao, Q. (2016). "
    "Learning to predict sequences of human visual fixations. IEEE Transactions on Neural Networks "
    "and Learning Systems.",
    "Katti et al.": "Katti, H., Subramanian, R., Kankanhalli, M., Sebe, N., Chua, T.-S., & "
    "Ramakrishnan, K. R. (2010). Making computers look the way we look: Exploiting visual "
    "attention for image understanding. ACM Multimedia.",
    "Maris & Oostenveld": "Maris, E., & Oostenveld, R. (2007). Nonparametric statistical testing "
    "of EEG- and MEG-data. Journal of Neuroscience Methods, 164(1), 177–190.",
    "Mathôt et al.": "Mathôt, S., Fabius, J., Van Heusden, E., & Van der Stigchel, S. (2018). Safe "
    "and sensible preprocessing and baseline correction of pupil-size data. Behavior Research "
    "Methods, 50(1), 94–106.",
    "Nichols & Holmes": "Nichols, T. E., & Holmes, A. P. (2002). Nonparametric permutation tests "
    "for functional neuroimaging: A primer with examples. Human Brain Mapping, 15(1), 1–25.",
}
_KATTI = "Katti et al. (2010)"
_BINNING = {
    "katti": f"the binning of {_KATTI}",
    "merging": f"online binning with merges, after {_KATTI}",
}
_LINKAGE = "by average linkage of how likely two places are to lie on one object, as predicted from"
_POOLING = {
    "katti": "by the same rule, with the viewings sorted by their fixations' coordinates",
    "gaze": f"{_LINKAGE} the gaze by a network trained on the OSIE data set",
    "gaze and image": f"{_LINKAGE} the gaze and the image's DINOv2 features by a network trained "
    "on the OSIE data set",
}
_DRIFT = {
    "cross": "its first fixation from the fixation cross",
    "check": "gaze from the targets of the last gaze check",
    "eyelink": "gaze from the target of the tracker's drift check",
}


def paragraph(study: Study, predicted: bool = False) -> str:
    """`predicted` says whether the user asked for predicted scanpaths, and got them."""
    parts = _gaze, _drift, _screening, _exclusions, _rois, group_methods.sentences
    sentences = [sentence for part in parts for sentence in part(study.whole or study)]
    if study.period:
        sentences.append(f'This report shows only the period "{study.period}".')
    return " ".join([*sentences, *_models(study, predicted)])


def references(text: str) -> list[str]:
    """Return the works that a paragraph cites."""
    return [work for name, work in REFERENCES.items() if f"{name} (" in text or f"{name}, " in text]


def _either(values: Iterable[object]) -> str:
    return " or ".join(
        dict.fromkeys(f"{v:.4g}" if isinstance(v, float) else str(v) for v in values)
    )


def _range(values: Iterable[float], form: str) -> str:
    own = list(values)
    return " to ".join(dict.fromkeys(format(value, form) for value in (min(own), max(own))))


def _is_detected(trial: Trial) -> bool:
    return trial.quality.samples > 0 and trial.settings.fixations == "detect"


def _gaze(study: Study) -> Iterator[str]:
    trials = study.all_trials
    observers = counted(len({trial.observer for trial in trials}), "observer")
    rates = [trial.quality.rate_hz for trial in trials if trial.quality.rate_hz > 0]
    rate = f", sampled at a median of {statistics.median(rates):.0f} Hz," if rates else ""
    degrees = _range((trial.px_per_degree for trial in trials), ".4g")
    yield (
        f"The gaze of {observers} in {counted(len(trials), 'trial')}{rate} was analysed with "
        f"gazegraph {__version__}, at {degrees} screen pixels a degree."
    )
    if study.failures:
        yield f"{counted(len(study.failures), 'further file')} could not be read."
    if study.read.eye != "both":
        yield f"Only the {study.read.eye} eye was used."
    detected = [trial.settings for trial in trials if _is_detected(trial)]
    given = [t for t in trials if not _is_detected(t) and (t.fixations or not detected)]
    if detected:
        pursuit = any(fixation.pursuit for trial in trials for fixation in trial.fixations)
        yield (
            "Fixations were found by its online detector, whose thresholds adapt to the noise, and "
            f"lasted at least {_either(1000.0 * s.min_fixation_s for s in detected)} ms"
            f"{'; a smooth pursuit counted as one fixation' * pursuit}."
        )
    if given:
        where = f"In {len(given)} of the trials, fixations" if detected else "Fixations"
        yield f"{where} were taken as the input gave them."
    if unknown := sum(not trial.onsets_known for trial in trials):
        where = "" if unknown == len(trials) else f" in {counted(unknown, 'trial')}"
        yield (
            f"Their onsets were unknown{where}, so times within a trial are sums of durations and "
            "leave out the saccades."
        )
    limits = []
    if sampled := [trial.settings.max_blink_s for trial in trials if trial.quality.samples]:
        limits.append(f"a loss of gaze longer than {_either(1000.0 * s for s in sampled)} ms")
    if apart := [t.settings.max_blink_s + SACCADE_S for t in given if t.onsets_known]:
        limits.append(f"more than {_either(1000.0 * s for s in apart)} ms between two fixations")
    across = f"; none was counted across {' or '.join(limits)}" if limits else ""
    yield f"A transition is a move from a fixation in one ROI straight to one in another{across}."


def _drift(study: Study) -> Iterator[str]:
    if live := sum("drift_corrections" in own for own in study.recordings.values()):
        yield (
            f"In {counted(live, 'recording')}, gaze was shifted during the experiment by the "
            "offset found at a gaze check."
        )
    if source := study.analysis.drift:
        sizes = [t.drift.error_deg for t in study.all_trials if t.drift.outcome == CORRECTED]
        usual = f" (median {statistics.median(sizes):.2f}°)" if sizes else ""
        yield (
            f"To correct drift, each trial's gaze was shifted by the offset of {_DRIFT[source]}, "
            f"where that was known and at most {study.analysis.max_drift_deg:g}°: in "
            f"{len(sizes):,} of {counted(len(study.all_trials), 'trial')}{usual}."
        )


def _screening(study: Study) -> Iterator[str]:
    """Name only those limits for which the input gave something to measure."""
    trials, limits = study.all_trials, study.analysis.limits
    lost = "lost or outside the ROIs" if study.analysis.outside_as_lost else "lost"
    checks = {
        "no fixations": True,
        f"more than {100 * limits.lost:g}% of gaze {lost}": study.analysis.outside_as_lost
        or any(trial.quality.samples or trial.gaps for trial in trials),
        f"more than {100 * limits.off_screen:g}% of gaze off the screen": any(
            not math.isnan(trial.quality.off_screen_fraction) for trial in trials
        ),
        f"an RMS precision worse than {limits.precision_deg:g}°": any(
            not math.isnan(trial.quality.precision_rms_deg) for trial in trials
        ),
        f"an accuracy worse than {limits.accuracy_deg:g}°": any(
            trial.accuracy_deg is not None for trial in trials
        ),
        "timestamps in doubt": any(TIMING_DOUBT in trial.faults for trial in trials),
    }
    periods = study.analysis.periods
    where = f", in {'any' if len(periods) > 1 else 'the'} period analysed," if periods else ""
    made = joined_with([words for words, made in checks.items() if made], "or")
    poor = int(study.trials["poor"].sum())
    kept = "" if POOR in study.analysis.exclude or not poor else ", and not excluded for that"
    yield (
        f"A trial was flagged as poor if{where} it had {made}; "
        f"{f'{poor:,}' if poor else 'none'} {'were' if poor > 1 else 'was'} flagged{kept}."
    )


def _exclusions(study: Study) -> Iterator[str]:
    trials, options = study.all_trials, study.analysis
    if options.min_trials:
        cells = any(not is_roi_factor(trials, factor) for factor in options.compare)
        least = counted(options.min_trials, "trial")
        yield f"An observer needed {least}{' in each of their conditions' * cells} to be kept."
    if not (excluded := [trial for trial in trials if trial.excluded]):
        yield "No trial was excluded."
        return
    causes = Counter(trial.excluded.split()[0] for trial in excluded)
    words = {"listed": "by a list", "poor:": "as poor", "observer": "as their observer had too few"}
    kept = {trial.observer for trial in trials if not trial.excluded}
    gone = len({trial.observer for trial in trials} - kept)
    yield (
        f"Of the {len(trials):,} trials, {len(excluded):,} ({len(excluded) / len(trials):.1%}) "
        f"{'were' if len(excluded) > 1 else 'was'} excluded: "
        f"{joined_with([f'{causes[c]:,} {why}' for c, why in words.items() if causes[c]], 'and')}. "
        + (f"That removed {counted(gone, 'observer')}, and left " if gone else "That left ")
        + f"{counted(len(trials) - len(excluded), 'trial')} of {counted(len(kept), 'observer')}."
    )


def _rois(study: Study) -> Iterator[str]:
    yield from _discovery(study)
    yield from _clips(study)
    if any(viewing.name for trial in study.all_trials for viewing in trial.stimuli):
        yield "Each named stimulus was an ROI while it was shown."
    if study.run.get("detections_as_rois") and any(s.detections for s in study.scenes.values()):
        yield "The faces, heads and persons that its detectors found were used as defined ROIs."
        if have_objects(s.picture for s in study.scenes.values() if not s.is_clip) == {True}:
            yield "So were the objects that the detector DETR found where gaze fell."
    if any(trial.rois for trial in study.all_trials):
        yield (
            "A fixation counted towards each defined ROI that held it, and towards the smallest of "
            "them for transitions."
        )


def _clips(study: Study) -> Iterator[str]:
    if not (scenes := [scene for scene in study.scenes.values() if clip_pool(scene)]):
        return
    yield (
        "On clips, fixations were first carried along the optical flow (dense inverse search), "
        "and ROIs were formed within each shot."
    )
    if study.run.get("detections_as_rois"):
        yield "Faces were detected twice a second, followed between, and used as defined ROIs."
    if study.options.get("rois") and any(map(defined_tracks, scenes)):
        yield "Defined ROIs were timed by the clip, and held no gaze while they were absent."


def _unit(scene: Scene) -> str:
    return "clip" if scene.is_clip else "viewing" if len(scene.viewings) == 1 else "image"


def _discovery(study: Study) -> Iterator[str]:
    used = list(dict.fromkeys(trial.settings for trial in study.all_trials))
    yield (
        "Within a viewing, regions of interest (ROIs) were formed by "
        f"{_either(_BINNING[s.binning] for s in used)}, with a radius of "
        f"{_either(s.radius_deg for s in used)}°."
    )
    scenes = [scene for scene in study.scenes.values() if scene.pool.rois]
    pools = [scene.pool for scene in scenes]
    kinds = Counter((_unit(scene), scene.pool.method) for scene in scenes)
    for (unit, method), count in sorted(kinds.items()):
        where = f"each {unit}" if len(kinds) == 1 else counted(count, unit)
        yield f"The fixations of {where} were pooled into ROIs {_POOLING[method]}."
    if any(pool.names for pool in pools):
        yield "Their labels, such as face or text, were a model's, from DINOv2's cue maps."
    if any(not math.isnan(share) for pool in pools for share in pool.stability.values()):
        yield (
            f"An ROI's stability is the share of {RESAMPLES} bootstrap samples of the observers in "
            f"which it came back, with a Jaccard index of {LEAST_OVERLAP:g} or more."
        )


def _models(study: Study, predicted: bool) -> Iterator[str]:
    yield (
        f"Heat maps show dwell smoothed by a Gaussian of σ = {HEAT_SIGMA_DEG:g}°, each scaled to "
        "its own peak."
    )
    verdicts = (scene.verdict for scene in study.scenes.values())
    if any(verdict and verdict.model != NO_MODEL for verdict in verdicts):
        yield (
            "Whether a photograph shows an action was judged from its gaze and DINOv2's cue maps, "
            "by a classifier trained on model-labelled images of the OSIE data set."
        )
    if predicted:
        yield (
            "Predicted scanpaths are the likeliest under an LSPI model (Jiang et al., 2016), on "
            + ("DINOv2's cue maps." if has_maps(study) else "the images' pixels.")
        )
