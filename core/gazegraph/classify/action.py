"""Action or non-action, where the cue maps allow a verdict."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, cast

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.classify.classifier import UNDECIDED, Classifier
from gazegraph.classify.evidence import Evidence
from gazegraph.classify.features import FEATURES
from gazegraph.cues.photographs import is_photograph
from gazegraph.inputs import Verdict
from gazegraph.rois.snapshot import Snapshot
from gazegraph.rois.transitions import interaction

CLASSES = ("action", "non_action")
MODELS = ("semantic", "interaction")
"""Each is named after its features. The second, the paper's, is at chance, so never a default."""
NO_MODEL = "none"
NO_VERDICT = Verdict(0.5, "undecided", NO_MODEL)
WEIGHTS = Path(__file__).with_name("weights")
_ANY_ROLE = 0.1
_TARGET_GAIN = 4.0
"""The map of what is gazed at is far less sure of itself than that of faces."""


@cache
def shipped(model: str) -> Classifier:
    return Classifier.load(WEIGHTS / f"{model}.npz")


def _roles(graph: Snapshot, evidence: Evidence) -> tuple[Floats, Floats]:
    """Return how much each ROI looks like one who acts, and like what is acted on."""
    actor = target = np.zeros(len(graph.points))
    if (cues := evidence.cues) is not None:
        actor = graph.at_fixations(cues.maps["face"])
        target = graph.at_fixations(cues.maps["gazed"]) * _TARGET_GAIN
    return graph.roi_means(actor) + _ANY_ROLE, graph.roi_means(target) + _ANY_ROLE


def interacting_pair(graph: Snapshot, evidence: Evidence, verdict: str) -> tuple[int, int] | None:
    """Return the ids of the two ROIs that interact, the actor first. Gaze must have linked them."""
    if verdict == "non_action" or not graph.counts.any():
        return None
    # Alone, the interaction measure is highest for a stray ROI that was entered and left once.
    dwell = np.array([roi.bias_weight for roi in graph.rois]) + 1e-3
    ties = np.sqrt(interaction(graph.counts)) * (dwell[:, None] * dwell)
    acts, is_acted_on = _roles(graph, evidence)
    actor, target = divmod(int((ties * (acts[:, None] * is_acted_on)).argmax()), len(dwell))
    return graph.rois[actor].id, graph.rois[target].id


def judge(graph: Snapshot, evidence: Evidence) -> Verdict:
    """Return the verdict on one viewing, or on the pooled viewings of an image."""
    if evidence.cues is None:
        return replace(NO_VERDICT, pair=interacting_pair(graph, evidence, UNDECIDED))
    if not is_photograph(evidence.cues):
        return replace(NO_VERDICT, model="semantic")
    classifier = shipped("semantic")
    probabilities = classifier.probabilities(FEATURES["semantic"].of(graph, evidence))
    verdict = cast(Any, classifier.decide(probabilities))
    pair = interacting_pair(graph, evidence, verdict)
    return Verdict(probabilities[0].item(), verdict, "semantic", pair)
