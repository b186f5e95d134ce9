"""A track for each thing that a detector finds in a clip, such as each face."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from gazegraph._utils.arrays import Floats, Pixels
from gazegraph._utils.progress import Progress, no_progress
from gazegraph.clips.follower import Follower, Frame
from gazegraph.clips.following import Followed, working_frames, working_scale
from gazegraph.clips.motion import Motion

Detect = Callable[[Pixels], Iterable[Sequence[float]]]
"""From an RGB frame to a box x0, y0, x1, y1 for each thing on it."""
EVERY_S = 0.5
SAME = 0.3
"""The overlap from which a detection is of a thing that is being followed."""
LEAST_SHARE = 0.25
"""A thing is kept if the detector finds it twice, and in this share of its tries."""


def overlap(one: Floats, other: Floats) -> Floats:
    """Return intersection over union, and 0 for a box of NaN.

    >>> overlap(np.array([0, 0, 2, 2]), np.array([1, 0, 3, 2])).round(2).item()
    0.33
    """
    sides = np.minimum(one[..., 2:], other[..., 2:]) - np.maximum(one[..., :2], other[..., :2])
    shared = sides.clip(0).prod(axis=-1)
    areas = sum((box[..., 2:] - box[..., :2]).prod(axis=-1) for box in (one, other))
    return np.nan_to_num(np.asarray(shared / (areas - shared), dtype=np.float64))


@dataclass(eq=False)
class _Thing:
    first: int
    follower: Follower
    boxes: list[Floats] = field(default_factory=list)
    found: int = 1
    tries: int = 1

    @property
    def is_doubtful(self) -> bool:
        return self.found < max(2, LEAST_SHARE * self.tries)


def _update(things: list[_Thing], index: int, frame: Frame, detect: Detect) -> None:
    for thing in things:
        thing.tries += not np.isnan(thing.follower.box[0])
    for corners in detect(frame.rgb):
        box = np.array(corners, dtype=np.float64)
        scores = [float(overlap(box, thing.follower.box)) for thing in things]
        if max(scores, default=0) > SAME:
            things[int(np.argmax(scores))].found += 1
        else:
            things.append(_Thing(index, Follower(frame, box)))
    # A false alarm is dropped early, since following it takes time.
    things[:] = [thing for thing in things if thing.found > 1 or thing.tries < 5]


def track_detections(
    motion: Motion, detect: Detect, progress: Progress = no_progress
) -> list[Followed]:
    """Return each thing's track, shot by shot and from the left."""
    clip, cuts = motion.clip, set(motion.cuts.tolist())
    shots: list[list[_Thing]] = []
    due_s, before = 0.0, None
    for index, frame in working_frames(clip, range(len(clip)), "Detecting in", progress):
        if before is None or index in cuts:
            shots.append([])
            due_s, before = frame.time_s, frame
        for thing in shots[-1]:
            thing.follower.step(before, frame)
        if frame.time_s >= due_s:
            _update(shots[-1], index, frame, detect)
            due_s = frame.time_s + EVERY_S
        for thing in shots[-1]:
            thing.boxes.append(thing.follower.box)
        before = frame
    return [
        Followed(thing.first, np.array(thing.boxes) / working_scale(clip))
        for things in shots
        for thing in sorted(things, key=lambda thing: thing.boxes[0][0])
        if not thing.is_doubtful
    ]
