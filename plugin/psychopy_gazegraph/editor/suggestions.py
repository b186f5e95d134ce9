"""ROIs to start from: those discovered in the gaze, and what a detector finds."""

from functools import partial

from gazegraph.errors import GazegraphError
from gazegraph.images import Picture
from gazegraph.rois.pooled.outlines import as_polygon
from gazegraph.rois.regions import Region, polygon
from psychopy_gazegraph.editor.canvases import Canvas


def suggest(canvas: Canvas, source: str, frame: int = 0) -> list[Region]:
    """`source` is "gaze" or a built-in detector, which sees the whole image and no gaze."""
    if canvas.is_screen:
        raise GazegraphError("ROIs are found in images, not on the screen. Choose an image.")
    if source == "gaze":
        return _discovered(canvas, frame)
    from gazegraph.cues.cache import get_cues
    from gazegraph.detect import as_regions, detect, get_detector
    from gazegraph.detect.registry import BUILT_IN
    from gazegraph.detect.search import at_size

    if source not in BUILT_IN:
        raise ValueError(source)
    if canvas.clip:
        image, cues = (pixels := canvas.clip.frame(frame)), get_cues(pixels)
    elif isinstance(canvas.picture, Picture):
        image, cues = canvas.picture.load(), get_cues(canvas.picture)
    else:
        raise GazegraphError(f'the image "{canvas.name}" was not found.')
    boxes = detect(at_size(image, canvas.size), get_detector(source), cues=cues or False)
    return list(as_regions(boxes))


def _discovered(canvas: Canvas, frame: int) -> list[Region]:
    from gazegraph.clips.pool import ClipPool

    if not canvas.scenes:
        return []
    pool = canvas.scenes[0].pool
    outline_of = (
        partial(pool.outline_at, frame=frame)
        if isinstance(pool, ClipPool)
        else pool.snapshot().outlines.get
    )
    found = (
        polygon(f"{roi.label or 'roi'}_{roi.id}", as_polygon(outline))
        for roi in pool.rois
        if (outline := outline_of(roi.id))
    )
    return [region for region in found if region.area >= 1]
