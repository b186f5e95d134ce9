"""Running detectors over all the images of a study."""

from collections.abc import Iterator, Sequence

from joblib import Parallel, delayed

from gazegraph.cues.cache import require_cues
from gazegraph.detect.search import Detector, at_size, detect
from gazegraph.errors import GazegraphError
from gazegraph.pipeline.scene import Scene


def _fill(
    scene: Scene, detectors: Sequence[Detector], exhaustive: bool, with_maps: bool
) -> str | None:
    scene.detections = ()
    if scene.is_clip:
        return f'"{scene.image}" is a clip. For its faces, use analyze --detections-as-rois.'
    if scene.picture is None:
        return f'"{scene.image}": the image was not found. Give its folder with --images.'
    try:
        image = at_size(scene.picture.load(), scene.size)
        graph = None if exhaustive else scene.pool
        cues = with_maps and require_cues(scene.picture)
        found = (detect(image, each, graph, cues=cues) for each in detectors)
        scene.detections = tuple(box for boxes in found for box in boxes)
    except GazegraphError as error:
        return f'"{scene.image}": {error}'
    return None


def detect_scenes(
    scenes: Sequence[Scene],
    detectors: Sequence[Detector],
    exhaustive: bool = False,
    jobs: int = 1,
    with_maps: bool = True,
) -> Iterator[str | None]:
    """Set each scene's `detections` from its pooled gaze. Yields for each why it failed, if so."""
    run = Parallel(n_jobs=jobs, require="sharedmem", return_as="generator")
    yield from run(delayed(_fill)(scene, detectors, exhaustive, with_maps) for scene in scenes)
