"""The sets of features that a classifier can read. Each gives None with nothing to go by."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.classify import bias
from gazegraph.classify.detector_features import DETECTOR_FEATURES
from gazegraph.classify.evidence import Evidence
from gazegraph.errors import GazegraphError
from gazegraph.inputs import Detection
from gazegraph.rois.snapshot import Snapshot
from gazegraph.rois.transitions import interaction

_HALF_SURE = 20
"""With this many transitions out of the key pair, their interaction counts half."""


def key_pair(graph: Snapshot) -> tuple[int, int] | None:
    """Return the places in `graph.rois` of the two ROIs with the most dwell."""
    if len(graph.rois) < 2:
        return None
    first, second, *_ = sorted(range(len(graph.rois)), key=lambda i: -graph.rois[i].dwell_s)
    return first, second


def _key_interaction(graph: Snapshot, _: Evidence | None = None) -> Floats:
    """The paper's one feature, the key pair's interaction, weighed by the transitions behind it.

    With the weight as a second feature, a classifier can let scant gaze count for nothing.
    """
    if (pair := key_pair(graph)) is None:
        return np.zeros(2)
    seen = sum(sum(graph.counts[place].tolist()) for place in pair)
    weight = seen / (seen + _HALF_SURE)
    return np.array([weight * interaction(graph.counts)[pair], weight])


def _semantic(graph: Snapshot, evidence: Evidence) -> Floats | None:
    """What the ROIs show, weighed by their dwell; the people; the interaction."""
    if (cues := evidence.cues) is None:
        return None
    looked_at = cues.content_at(graph.dwell_map(*cues.content.shape[:2]))
    return np.concatenate([looked_at, cues.content_of_people, _key_interaction(graph)])


def _detectors(graph: Snapshot, evidence: Evidence) -> Floats | None:
    if evidence.found is None:
        return None
    return np.append(evidence.found.features, _key_interaction(graph))


def _bias(
    ratio: Callable[[Snapshot, Sequence[Detection]], Floats | None],
) -> Callable[[Snapshot, Evidence], Floats | None]:
    return lambda graph, evidence: evidence.found and ratio(graph, evidence.found.detections)


class FeatureSet(NamedTuple):
    needs: Literal["cues", "found", "gaze"]
    blocks: tuple[int, ...]
    """The lengths of the runs of features that share a scale."""
    compute: Callable[[Snapshot, Evidence], Floats | None]

    def of(self, graph: Snapshot, evidence: Evidence) -> Floats | None:
        return self.compute(graph, evidence) if graph.rois else None


RATIOS = {"eyes-mouth": bias.eyes_to_mouth, "face-body": bias.face_to_body}
FEATURES = {
    "semantic": FeatureSet("cues", (384, 384, 384, 2), _semantic),
    "detectors": FeatureSet("found", (*(1,) * len(DETECTOR_FEATURES), 2), _detectors),
    "interaction": FeatureSet("gaze", (2,), _key_interaction),
    **{name: FeatureSet("found", (1,), _bias(ratio)) for name, ratio in RATIOS.items()},
}


def feature_set(name: str) -> FeatureSet:
    if name not in FEATURES:
        raise GazegraphError(f'there are no features "{name}". Choose {", ".join(FEATURES)}.')
    return FEATURES[name]
