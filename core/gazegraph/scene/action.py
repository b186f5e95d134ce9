"""Action or non-action, by the best of the shipped classifiers that the evidence allows."""

from functools import cache
from pathlib import Path
from typing import Any, cast

from gazegraph.inputs import Verdict
from gazegraph.scene.classifier import Classifier
from gazegraph.scene.evidence import Evidence, Look
from gazegraph.scene.features import FEATURES, key_pair

CLASSES = ("action", "non_action")
MODELS = ("semantic", "detectors", "interaction")
"""Best first. Each is named after its features."""
WEIGHTS = Path(__file__).with_name("weights")


@cache
def shipped(model: str) -> Classifier:
    return Classifier.load(WEIGHTS / f"{model}.npz")


def best_model(evidence: Evidence) -> str:
    if evidence.cues is not None:
        return "semantic"
    return "interaction" if evidence.found is None else "detectors"


def interacting_pair(look: Look, evidence: Evidence) -> tuple[int, int] | None:
    """Return the ids of the two ROIs that gaze ties most, the likelier actor first."""
    pair = key_pair(look)
    return pair and (look.rois[pair[0]].id, look.rois[pair[1]].id)


def judge(look: Look, evidence: Evidence) -> Verdict:
    """Return the verdict on one viewing, or on the pooled viewings of an image."""
    model = best_model(evidence)
    classifier = shipped(model)
    probabilities = classifier.probabilities(FEATURES[model].of(look, evidence))
    verdict = cast(Any, classifier.decide(probabilities))
    pair = None if verdict == "non_action" else interacting_pair(look, evidence)
    return Verdict(probabilities[0].item(), verdict, model, pair)
