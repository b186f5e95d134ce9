"""Runs the scene models over a study's images: verdicts and detections."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from gazegraph._utils.progress import Progress, no_progress
from gazegraph.cues.backbone import WITHOUT_MODEL, ModelUnavailable
from gazegraph.cues.cache import compute_missing
from gazegraph.detect.prepared import have_objects
from gazegraph.errors import GazegraphError
from gazegraph.measures.clips import clip_pool
from gazegraph.pipeline.scene import Scene
from gazegraph.study.study import Study

FEW_IMAGES = 60
"""Cue maps take over half a second an image, so a larger study takes minutes."""


def has_maps(study: Study, progress: Progress = no_progress) -> bool:
    """Compute the missing cue maps. If that cannot be done, a note says so and none is to be used.

    One study has one method, whatever this computer happens to have stored.
    """
    try:
        compute_missing((s.picture for s in study.scenes.values() if s.picture), progress)
    except ModelUnavailable as error:
        note = f"{error} Until then no image's maps are used: {WITHOUT_MODEL}"
        study.notes += [] if note in study.notes else [note]
        return False
    return True


def _has_objects(study: Study, scenes: list[Scene]) -> bool:
    """DETR's objects are used only if each image has them."""
    prepared = have_objects(scene.picture for scene in scenes)
    if prepared == {True, False}:
        study.notes.append(
            "only some of the images were prepared with DETR, so its objects are used for none. "
            "Run gazegraph prepare --objects on all of them."
        )
    return prepared == {True}


def understand(scene: Scene, with_maps: bool = True, with_objects: bool = True) -> str | None:
    """Fill in what the models make of the pooled gaze, and of each viewing alone.

    Returns why the image could not be used, if so.
    """
    from gazegraph.classify import describe

    try:
        found, problem = describe(scene, with_maps=with_maps, with_objects=with_objects), None
    except GazegraphError as error:
        scene.picture = None
        found, problem = describe(scene), str(error)
    scene.verdict, scene.detections = found.verdict, found.detections
    for viewing, verdict in zip(scene.viewings, found.verdicts, strict=True):
        viewing.verdict = verdict
    return problem


def understand_study(
    study: Study, progress: Progress = no_progress, *, detections_as_rois: bool = False
) -> None:
    """Understand every scene. Call it before reading the tables."""
    if detections_as_rois and study.analysis.outside_as_lost:
        raise GazegraphError(
            "--outside-as-lost needs its ROIs before the gaze is pooled, and --detections-as-rois "
            "finds some only after that. Leave one of the two out."
        )
    clips = [scene for scene in study.scenes.values() if scene.is_clip]
    scenes = [scene for scene in study.scenes.values() if not scene.is_clip]
    study.notes += ["verdicts are for still images, so clips have none."] if clips else []
    for scene in clips if detections_as_rois else ():
        _define_faces(scene, progress)
    work = partial(
        understand, with_maps=has_maps(study, progress), with_objects=_has_objects(study, scenes)
    )
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as threads:
        problems = progress(threads.map(work, scenes), "Looking at the images", len(scenes))
        study.notes += dict.fromkeys(filter(None, problems))
    for scene in scenes if detections_as_rois else ():
        _define_detections(scene)


def _define_detections(scene: Scene) -> None:
    """Give every viewing the same ROIs, in place of any that it found for itself live."""
    from gazegraph.detect import as_regions

    scene.define(as_regions(scene.detections))


def _define_faces(scene: Scene, progress: Progress) -> None:
    from gazegraph.detect.faces import face_tracks

    if (pool := clip_pool(scene)) is None:
        raise GazegraphError(
            f'--detections-as-rois needs the clip "{scene.image}". Give its folder with --images.'
        )
    tracks = face_tracks(pool.motion, scene.size, progress)
    for viewing, trial in zip(scene.viewings, scene.trials, strict=True):
        trial.rois.add(viewing, tracks)
