"""A study's clips: their pools, and what the user should know about them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from gazegraph._utils.wording import counted, listed, quoted
from gazegraph.images import Picture
from gazegraph.measures.clips import clip_pool, lost_s
from gazegraph.pipeline.defined_rois import as_clip
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.pool import Content, GrowingPool, Pool
from gazegraph.rois.snapshot import Snapshot
from gazegraph.settings import Settings


def _moves(viewing: Viewing) -> bool:
    return (clip := as_clip(viewing)) is not None and clip.motion is not None


def with_frames(viewing: Viewing, fixations: Snapshot) -> Snapshot:
    """Return a viewing's fixations for a pool: on a clip, with the frame that each lay on."""
    if not _moves(viewing):
        return fixations
    own: Any = viewing.graph.snapshot()
    sightings = own.sightings[: len(fixations.rows)]
    return replace(own, rows=fixations.rows, merges=(), sightings=sightings)  # type: ignore[no-any-return]


def pool_of(
    viewings: Sequence[tuple[str, Snapshot]],
    settings: Settings,
    content: Callable[[], Content | None] | None,
    content_of_frame: Callable[[Picture], Content | None] | None = None,
) -> Pool:
    """Return the pool of an image, or of a clip."""
    if any(type(graph) is Snapshot for _, graph in viewings):
        return Pool(viewings, settings, content)
    from gazegraph.clips.graph import ClipSnapshot  # with PyAV, which is slow to load
    from gazegraph.clips.pool import ClipPool

    own = [(observer, graph) for observer, graph in viewings if isinstance(graph, ClipSnapshot)]
    return ClipPool(own, settings, content_of_frame)


def growing_pool(pool: Pool, viewing: Viewing) -> GrowingPool:
    if not _moves(viewing):
        return GrowingPool(pool)
    from gazegraph.clips.pool import GrowingClipPool

    return GrowingClipPool(pool)


def clip_notes(scenes: dict[str, Scene]) -> Iterator[str]:
    clips = {image: scene for image, scene in scenes.items() if scene.is_clip}
    if missing := [image for image, scene in clips.items() if clip_pool(scene) is None]:
        yield (
            f"these clips are missing or cannot be played, so their discovered ROIs do not move: "
            f"{quoted(missing)}. Give their folder with --images."
        )
    askew = [
        image
        for image, scene in clips.items()
        if 2 * scene.pool.handles < sum(len(v.fixations) for v in scene.viewings if v.trial.picture)
    ]
    if askew:
        yield f"most fixations lie off {quoted(askew)}. Check the files, and --placement."
    late = {image: count for image, scene in clips.items() if (count := _after_the_end(scene))}
    if late:
        yield (
            f"{counted(sum(late.values()), 'fixation')} on {quoted(late)} began after the clip's "
            "end. They count as if its last frame had stayed."
        )


def _after_the_end(scene: Scene) -> int:
    return sum(
        clip.playback.media_s(fixation.onset_s) > clip.motion.clip.duration_s
        for clip in map(as_clip, scene.viewings)
        if clip and clip.motion
        for fixation in clip.fixations
    )


def following_notes(trials: Sequence[Trial]) -> list[str]:
    tracks = {
        (track, clip.stimulus.image): clip.motion.clip
        for trial in trials
        for clip in map(as_clip, trial.viewings)
        if clip and clip.motion
        for track, _, _ in trial.rois.given_on(clip)
    }
    failed = [
        f'"{track.name}" in "{image}" ({lost:.1f} s)'
        for (track, image), clip in tracks.items()
        if (lost := lost_s(clip, track))
    ]
    if not failed:
        return []
    return [
        f"following stops for a while, or at a cut, for {listed(failed)}. That time is no dwell. "
        "See lost in roi_tracks.csv, and add a keyframe where the ROI should go on."
    ]
