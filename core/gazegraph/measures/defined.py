"""Defined ROIs and stimuli, summed over the trials that show the same image or screen."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from gazegraph.measures.looks import Dwell, dwells, looks, transitions
from gazegraph.pipeline.defined_rois import Hit, RoiKey
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.regions import Region


@dataclass
class DefinedSums:
    regions: dict[str, Region] = field(default_factory=dict)
    """Each defined ROI as it first lay, in the image's pixels or, with several, the screen's."""
    dwell: dict[str, Dwell] = field(default_factory=lambda: defaultdict(Dwell))
    total_s: float = 0.0
    """The fixations on the image or in one of its defined ROIs."""
    transitions: dict[str, Counter[tuple[Any, Any]]] = field(
        default_factory=lambda: {"defined": Counter(), "stimulus": Counter()}
    )


def image_of(roi: RoiKey, trial: Trial) -> str:
    """Return the image that an ROI belongs to or, for one on the screen, all those of its trial."""
    on = roi.viewing if roi.kind == "defined" else None
    return on.stimulus.image if on and on.stimulus.is_picture else trial.image


def defined_sums(trials: Iterable[tuple[Trial, list[Hit]]]) -> dict[str, DefinedSums]:
    """Return the sums by image, given each trial with its hits."""
    sums: dict[str, DefinedSums] = defaultdict(DefinedSums)
    for trial, hits in trials:
        if not trial.has_tracks:
            continue
        counted = {
            (v.stimulus.image, p.index) for v in trial.viewings for p in v.fixations if p.roi
        }
        defined = [hit for hit in hits if hit.roi.kind == "defined"]
        counted |= {(image_of(hit.roi, trial), hit.fixation) for hit in defined}
        for image, index in sorted(counted):
            sums[image].total_s += trial.fixations[index].duration_s
        in_frames: dict[Viewing | None, dict[RoiKey, Region]] = {}
        for roi in trial.rois.since_s():
            if roi.name not in (own := sums[image_of(roi, trial)]).regions:
                if (frame := roi.viewing or trial.picture) not in in_frames:
                    in_frames[frame] = dict(trial.rois.regions(None, frame))
                if region := in_frames[frame].get(roi):
                    own.regions[region.name] = region
        for roi, dwell in dwells(defined).items():
            own = sums[image_of(roi, trial)]
            own.dwell[roi.name] = own.dwell[roi.name].plus(dwell)
        for kind in ("defined", "stimulus"):
            for a, b in transitions(looks(hits, kind), trial.fixations):
                if a.viewing is b.viewing:
                    sums[image_of(a, trial)].transitions[kind][a.name, b.name] += 1
                else:
                    sums[trial.image].transitions[kind][a.label, b.label] += 1
    return sums
