"""The scene results for one image of a study."""

from dataclasses import replace
from typing import NamedTuple

from gazegraph.classify.action import NO_MODEL, judge
from gazegraph.classify.evidence import Evidence, Inspection
from gazegraph.cues.cache import get_cues
from gazegraph.inputs import Detection, Verdict
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.viewing import Viewing


class Description(NamedTuple):
    verdict: Verdict
    """From the pooled gaze. Its pair are pooled ROIs."""
    verdicts: list[Verdict]
    """One for each of the scene's viewings, with that viewing's own ROIs as the pair."""
    detections: tuple[Detection, ...]


def _of_viewing(scene: Scene, viewing: Viewing, evidence: Evidence) -> Verdict:
    """Return the verdict that the experiment was given, if any, so that their records agree."""
    if (live := viewing.verdict) is None or live.model == NO_MODEL:
        return judge(viewing.graph.snapshot(scene.picture), evidence)
    still_there = {roi.id for roi in viewing.graph.rois}.issuperset(live.pair or ())
    return live if still_there else replace(live, pair=None)


def describe(scene: Scene, *, with_maps: bool = True, with_objects: bool = True) -> Description:
    """Judge an image and find its objects. Without its file or its cue maps there is no verdict."""
    evidence, graph = Evidence(), scene.pool.snapshot(scene.picture)
    if (picture := scene.picture) is not None:
        cues = get_cues(picture) if with_maps else None
        found = Inspection(picture, cues=cues, with_objects=with_objects).update(graph)
        evidence = Evidence(cues, found)
    return Description(
        judge(graph, evidence),
        [_of_viewing(scene, viewing, evidence) for viewing in scene.viewings],
        evidence.found.detections if evidence.found else (),
    )
