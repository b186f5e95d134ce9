"""Boxes that follow what they lie on, from their frame to the end of its shot."""

from collections.abc import Iterator, Sequence
from functools import partial
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph._utils.progress import Progress, no_progress
from gazegraph._utils.versioned import load_arrays, save_arrays
from gazegraph.clips import cache
from gazegraph.clips.clip import Clip, Scaler
from gazegraph.clips.follower import Follower, Frame
from gazegraph.clips.motion import Motion

Start = tuple[int, Sequence[float]]
"""A frame, and a box x0, y0, x1, y1 on it."""
WORK_PIXELS = 640 * 360


class Followed(NamedTuple):
    """A box in each frame from `first` on. Where following fails, the row is NaN."""

    first: int
    boxes: Floats


def working_scale(clip: Clip) -> Floats:
    """Return what turns a box in the clip's pixels into one in those of `working_frames`."""
    return np.tile(np.divide(clip.scaled(WORK_PIXELS), clip.size), 2)


def working_frames(
    clip: Clip, span: range, doing: str, progress: Progress
) -> Iterator[tuple[int, Frame]]:
    scaler, frames = Scaler(clip, clip.scaled(WORK_PIXELS)), clip.decoded(span.start)
    for index, frame in progress(islice(frames, len(span)), f"{doing} {clip.path.name}", len(span)):
        yield index, Frame.of(scaler(frame), float(clip.times_s[index]))


def _follow(motion: Motion, starts: Sequence[Start], progress: Progress) -> list[Floats]:
    spans = [range(at, motion.shot_frames(int(motion.shot_of(at))).stop) for at, _ in starts]
    tracks, scale = [np.empty((len(span), 4)) for span in spans], working_scale(motion.clip)
    whole = range(min(span.start for span in spans), max(span.stop for span in spans))
    followers: dict[int, tuple[Follower, Frame]] = {}
    for index, frame in working_frames(motion.clip, whole, "Following ROIs in", progress):
        for n, span in enumerate(spans):
            if index == span.start:
                follower = Follower(frame, np.multiply(starts[n][1], scale))
            elif index in span:
                follower, before = followers[n]
                follower.step(before, frame)
            else:
                continue
            followers[n], tracks[n][index - span.start] = (follower, frame), follower.box / scale
    return tracks


def _kind(start: Start) -> str:
    numbers = np.array([start[0], *start[1]], dtype="<f8").round(2)
    return f"{sha256(numbers.tobytes()).hexdigest()[:16]}.box"


def _read(path: Path) -> Floats:
    return load_arrays(path, cache.FORMAT)["boxes"]


def follow(
    motion: Motion, starts: Sequence[Start], progress: Progress = no_progress
) -> list[Followed]:
    """Follow boxes. Those that have not been followed before share one pass over the clip."""
    found = [cache.find(motion.clip, _kind(start), _read) for start in starts]
    tracks = {n: stored[1] for n, stored in enumerate(found) if stored}
    if new := [n for n in range(len(starts)) if n not in tracks]:
        for n, boxes in zip(new, _follow(motion, [starts[n] for n in new], progress), strict=True):
            tracks[n] = boxes.round(2)
            write = partial(save_arrays, arrays={"boxes": tracks[n]}, version=cache.FORMAT)
            cache.keep(motion.clip, _kind(starts[n]), write)
    return [Followed(start[0], tracks[n]) for n, start in enumerate(starts)]
