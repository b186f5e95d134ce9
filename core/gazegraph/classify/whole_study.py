"""Runs the scene models over a study's images: verdicts, detections and the ROIs' labels."""

import os
from concurrent.futures import ThreadPoolExecutor

from gazegraph._utils.progress import Progress, no_progress
from gazegraph.errors import GazegraphError
from gazegraph.pipeline.scene import Scene
from gazegraph.study.study import Study

FEW_IMAGES = 60
"""Cue maps take over half a second an image, so more than this are left to `gazegraph prepare`."""


def understand(scene: Scene) -> str | None:
    """Fill in what the models make of the pooled gaze, and of each viewing alone.

    Returns why the image could not be used, if so.
    """
    from gazegraph.classify import describe

    try:
        found, problem = describe(scene), None
    except GazegraphError as error:
        scene.picture = None
        found, problem = describe(scene), str(error)
    scene.verdict, scene.detections, scene.labels = found.verdict, found.detections, found.labels
    for viewing, verdict in zip(scene.viewings, found.verdicts, strict=True):
        viewing.verdict = verdict
    return problem


def understand_study(
    study: Study, progress: Progress = no_progress, *, detections_as_rois: bool = False
) -> None:
    """Understand every scene. Call it before reading the tables."""
    scenes = list(study.scenes.values())
    _prepare_few(study, progress)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as threads:
        problems = progress(threads.map(understand, scenes), "Looking at the images", len(scenes))
        study.notes += dict.fromkeys(filter(None, problems))
    for scene in scenes if detections_as_rois else ():
        _define_detections(scene)


def _define_detections(scene: Scene) -> None:
    """Give every viewing the same ROIs, in place of any that it found for itself live."""
    from gazegraph.detect import as_regions

    regions = {region.name: region for region in as_regions(scene.detections)}
    for viewing in scene.viewings:
        viewing.define(regions)


def _prepare_few(study: Study, progress: Progress) -> None:
    from gazegraph.cues.backbone import is_installed
    from gazegraph.cues.cache import find_cues, get_cues

    pictures = [
        scene.picture for scene in study.scenes.values() if scene.picture and is_installed()
    ]
    try:
        missing = [picture for picture in pictures if find_cues(picture) is None]
        if len(missing) > FEW_IMAGES:
            raise GazegraphError(f"{len(missing)} images have no cue maps. Run gazegraph prepare.")
        for picture in progress(missing, "Computing cue maps", len(missing)):
            get_cues(picture)
    except GazegraphError as error:
        study.notes.append(f"{error} Until then their verdicts come from the built-in detectors.")
