"""Classifying all the images of a study."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from joblib import Parallel, delayed

from gazegraph.classify import action
from gazegraph.classify.classifier import Classifier
from gazegraph.classify.evidence import Evidence, Inspection
from gazegraph.classify.features import RATIOS, feature_set
from gazegraph.cues.cache import require_cues
from gazegraph.errors import GazegraphError
from gazegraph.pipeline.scene import Scene
from gazegraph.rois.snapshot import Snapshot

Row = dict[str, Any]


class Model(NamedTuple):
    name: str
    classifier: Classifier


def get_model(name: str) -> Model:
    """Return a shipped action classifier by its name, or a lab's own by its file."""
    if name in action.MODELS:
        return Model(name, action.shipped(name))
    if not (path := Path(name)).is_file():
        raise GazegraphError(
            f'there is no model "{name}". Give a file made by gazegraph classify train, or '
            f"choose {', '.join(action.MODELS)}."
        )
    classifier = Classifier.load(path)
    feature_set(classifier.features)
    return Model(f"{classifier.features} ({path.name})", classifier)


def evidence_for(scene: Scene, features: str) -> Evidence:
    """Return what those features need."""
    needs = feature_set(features).needs
    if needs == "gaze":
        return Evidence()
    if scene.is_clip:
        raise GazegraphError(f'"{scene.image}" is a clip, and verdicts are for still images.')
    if scene.picture is None:
        raise GazegraphError(
            f'the image "{scene.image}" was not found. Give its folder with --images.'
        )
    if needs == "cues":
        return Evidence(require_cues(scene.picture))
    return Evidence(found=Inspection(scene.picture).update(scene.pool.snapshot(scene.picture)))


def over_scenes(work: Callable[[Scene], Any], scenes: Sequence[Scene], jobs: int) -> Iterator[Any]:
    """Yield each scene's result, or the error where the fault lies with that one image."""

    def attempt(scene: Scene) -> Any:
        try:
            return work(scene)
        except GazegraphError as error:
            if scene.picture is not None and scene.picture.path.name not in str(error):
                raise
            return error

    run = Parallel(n_jobs=jobs, require="sharedmem", return_as="generator")
    yield from run(delayed(attempt)(scene) for scene in scenes)


def _pair_columns(graph: Snapshot, pair: tuple[int, int] | None) -> Row:
    rois = {roi.id: roi for roi in graph.rois}
    row: Row = {}
    for end, roi in zip("ab", map(rois.get, pair or (0, 0)), strict=True):
        place = (roi.id, roi.x, roi.y) if roi else (None, math.nan, math.nan)
        row |= dict(zip((f"roi_{end}", f"x_{end}", f"y_{end}"), place, strict=True))
    return row


def verdict_row(scene: Scene, with_maps: bool = True) -> Row:
    """Return an image's row of the table, with the verdict that `analyze` gives."""
    graph = scene.pool.snapshot(scene.picture)
    cues = require_cues(scene.picture) if with_maps and scene.picture else None
    said = action.judge(graph, Evidence(cues))
    row = {"image": scene.image, "p_action": said.p_action, "verdict": said.verdict}
    return row | {"model": said.model} | _pair_columns(graph, said.pair)


def prediction(scene: Scene, model: Model) -> Row:
    """Return an image's row of the table, by a model that was asked for."""
    name, classifier = model
    evidence = evidence_for(scene, classifier.features)
    if name == "semantic":
        return verdict_row(scene)
    graph = scene.pool.snapshot(scene.picture)
    values = feature_set(classifier.features).of(graph, evidence)
    probabilities, classes = classifier.probabilities(values), classifier.classes
    verdict = classifier.decide(probabilities)
    row: Row = {"image": scene.image}
    row |= {f"p_{label}": p for label, p in zip(classes, probabilities, strict=True)}
    if len(classes) == 2:
        del row[f"p_{classes[1]}"]
    row |= {"verdict": verdict, "model": name}
    if classifier.features in RATIOS:
        row["dwell_ratio"] = math.nan if values is None else math.exp(values.item())
    if classes == action.CLASSES:
        row |= _pair_columns(graph, action.interacting_pair(graph, evidence, verdict))
    return row
