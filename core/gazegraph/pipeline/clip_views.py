"""A viewing's ROIs as they lie at an instant. On an image they lie where they always do."""

from functools import lru_cache
from typing import TYPE_CHECKING, cast

from gazegraph.pipeline.defined_rois import as_clip
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.snapshot import Roi, Snapshot

if TYPE_CHECKING:
    from gazegraph.clips.graph import ClipSnapshot
    from gazegraph.clips.stills import ClipFrame


def frame_at(viewing: Viewing, time_s: float) -> int | None:
    return clip.frame_at(time_s) if (clip := as_clip(viewing)) else None


@lru_cache(maxsize=8)
def _at(graph: "ClipSnapshot", frame: int) -> Snapshot:
    return graph.at(frame)


def graph_at(viewing: Viewing, graph: Snapshot, time_s: float) -> Snapshot:
    frame = frame_at(viewing, time_s)
    still = frame is None or type(graph) is Snapshot
    return graph if still else _at(cast("ClipSnapshot", graph), frame)


def gaze_about(viewing: Viewing, graph: Snapshot, time_s: float) -> Snapshot:
    """Return the fixations of a heat map."""
    if (frame := frame_at(viewing, time_s)) is None or type(graph) is Snapshot:
        return graph
    return cast("ClipSnapshot", graph).about(frame)


def rois_now(viewing: Viewing, graph: Snapshot, time_s: float) -> tuple[Roi, ...]:
    """Return all ROIs. One that is out of sight lies where its fixations did on average."""
    if (shown := graph_at(viewing, graph, time_s)) is graph:
        return graph.rois
    moved = {roi.id: roi for roi in shown.rois}
    return tuple(
        moved[roi.id]._replace(bias_weight=roi.bias_weight) if roi.id in moved else roi
        for roi in graph.rois
    )


def clip_frame(viewing: Viewing, time_s: float) -> "ClipFrame | None":
    """Return the frame that a clip showed. None for an image, and without the file."""
    if (clip := as_clip(viewing)) is None or clip.motion is None:
        return None
    from gazegraph.clips.stills import ClipFrame

    return ClipFrame(clip.motion.clip, clip.frame_at(time_s) or 0)
