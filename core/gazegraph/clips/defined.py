"""Defined ROIs on a clip. Their times are the clip's own, and a keyframe may follow."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph._utils.progress import Progress, no_progress
from gazegraph.clips.clip import LATE_S, Clip
from gazegraph.clips.following import Followed, Start, follow
from gazegraph.clips.motion import Motion
from gazegraph.errors import GazegraphError
from gazegraph.rois.regions import Region
from gazegraph.rois.tracks import Keyframe, Track


def check_fit(clip: Clip, tracks: Sequence[Track], size: tuple[float, float] | None) -> None:
    for track in tracks:
        for _, (x0, y0, x1, y1) in _starts(clip, [track], size):
            if not (0 <= x0 + x1 < 2 * clip.size[0] and 0 <= y0 + y1 < 2 * clip.size[1]):
                raise GazegraphError(
                    f'the ROI "{track.name}" lies outside "{clip.path.name}", so it cannot follow '
                    "anything. Give it in the clip's pixels."
                )
        there = [key for key in track.keyframes if key.region and math.isfinite(key.time_s)]
        # The last one is only where the ROI lies as it ends, if it has an end.
        for key in there[: -1 if len(there) > 1 and not track.keyframes[-1].region else None]:
            if key.time_s > clip.duration_s + (0 if key.follows else LATE_S):
                raise GazegraphError(
                    f'the ROI "{track.name}" has the time {key.time_s:g} s, but "{clip.path.name}" '
                    f"lasts {clip.duration_s:.1f} s. Give times in the clip's own, and check "
                    "their unit."
                )


def _fitted(region: Region, box: Floats) -> Region | None:
    """Return a shape moved and stretched to fill a box."""
    if np.isnan(box[0]):
        return None
    x0, y0, x1, y1 = region.box
    left, top, right, bottom = box.tolist()
    sx, sy = (right - left) / (x1 - x0), (bottom - top) / (y1 - y0)
    points = tuple((left + sx * (x - x0), top + sy * (y - y0)) for x, y in region.points)
    return replace(region, points=points)


def keyframes_of(
    clip: Clip, region: Region, followed: Followed, scale: Floats
) -> Iterator[Keyframe]:
    """Give a shape in each frame that it was followed through, and none after them.

    A keyframe with no shape that `follows` says that following has failed.
    """
    for frame, box in enumerate(followed.boxes / scale, followed.first):
        time_s = float(clip.times_s[frame]) if frame else -math.inf
        yield Keyframe(time_s, (shape := _fitted(region, box)), follows=shape is None)
    if (stop := followed.first + len(followed.boxes)) < len(clip):
        yield Keyframe(float(clip.times_s[stop]), None, follows=True)


def scale_of(clip: Clip, size: tuple[float, float] | None) -> Floats:
    return np.tile(np.divide(clip.size, size or clip.size), 2)


def _starts(clip: Clip, tracks: Sequence[Track], size: tuple[float, float] | None) -> list[Start]:
    return [
        (int(clip.frame_at(key.time_s)), (scale_of(clip, size) * key.region.box).tolist())
        for track in tracks
        for key in track.keyframes
        if key.follows and key.region
    ]


def follow_ahead(
    motion: Motion,
    tracks: Sequence[Track],
    size: tuple[float, float] | None,
    progress: Progress = no_progress,
) -> None:
    """Do the slow part of `followed`."""
    follow(motion, _starts(motion.clip, tracks, size), progress)


@lru_cache(maxsize=256)
def followed(
    motion: Motion, tracks: tuple[Track, ...], size: tuple[float, float] | None
) -> tuple[Track, ...]:
    """Return the tracks with a keyframe for each frame through which they follow."""
    clip, done = motion.clip, []
    found = iter(follow(motion, _starts(clip, tracks, size)))
    for track in tracks:
        frames: list[Keyframe] = []
        untils_s = [*(key.time_s for key in track.keyframes[1:]), math.inf]
        for key, until_s in zip(track.keyframes, untils_s, strict=True):
            frames.append(key)
            if key.follows and key.region:
                _, *later = keyframes_of(clip, key.region, next(found), scale_of(clip, size))
                frames += [own for own in later if own.time_s < until_s]
        done.append(replace(track, keyframes=tuple(frames)))
    return tuple(done)
