"""Grouping a study's viewings by image, and pooling their ROIs."""

from gazegraph.images import ImageFolder, Picture
from gazegraph.images.finding import picture_of
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.graph import RoiGraph
from gazegraph.study.naming import by_image


def pool_scenes(viewings: list[Viewing], images: ImageFolder | None) -> dict[str, Scene]:
    """Bin each image's fixations afresh, in the order of `viewings`."""
    return {
        image: Scene(image, _picture(group, images), _pool(group), group, [v.trial for v in group])
        for image, group in sorted(by_image(viewings).items())
    }


def _picture(group: list[Viewing], images: ImageFolder | None) -> Picture | None:
    shown = dict.fromkeys(viewing.stimulus for viewing in group)
    return next(filter(None, (picture_of(stimulus, images) for stimulus in shown)), None)


def _pool(group: list[Viewing]) -> RoiGraph:
    first = next((viewing for viewing in group if viewing.graph.size), group[0])
    pool = RoiGraph(first.graph.px_per_degree, first.settings, first.graph.size)
    for viewing in group:
        viewing.pool = pool
        handle: int | None = None
        for fixation in viewing.fixations:
            previous, handle = handle if fixation.linked else None, None
            if fixation.roi is not None:
                handle = pool.add(fixation.x, fixation.y, fixation.duration_s, previous)[0]
            fixation.pool_handle = handle
    return pool
