"""The scanpath model's path for an image, to show beside its observers'."""

from gazegraph.classify.action import NO_MODEL
from gazegraph.errors import GazegraphError
from gazegraph.pipeline.scene import Scene
from gazegraph.scanpath import predict

PREDICTED_FIXATIONS = 6


def predicted_path(scene: Scene) -> list[complex]:
    """Return the likeliest path, in the pixels of the scene's fixations."""
    if scene.picture is None:
        raise GazegraphError("it needs the image. Give its folder with --images.")
    # The file may be a smaller or larger copy of the one that was shown.
    (file_x, file_y), (seen_x, seen_y) = scene.picture.size, scene.size or scene.picture.size
    scale_x, scale_y = seen_x / file_x, seen_y / file_y
    degree_px = scene.px_per_degree[0] / scale_x, scene.px_per_degree[1] / scale_y
    with_maps = scene.verdict is None or scene.verdict.model != NO_MODEL  # as the study did
    path = predict(scene.picture, degree_px, PREDICTED_FIXATIONS, compute_cues=with_maps)
    return [complex(fixation.x * scale_x, fixation.y * scale_y) for fixation in path]
