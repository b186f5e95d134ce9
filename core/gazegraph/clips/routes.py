"""Where a discovered ROI lies as a clip plays: with its fixations, and by the flow between them."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats, Ints
from gazegraph.clips.appearance import UNLIKE, Appearance
from gazegraph.clips.motion import Motion

STEP_S = 0.1
CHECK_EVERY = 5
"""Far from its fixations, an ROI is checked every so many steps to lie on the same thing."""
SAME_DEG = 2.0
PULL = 0.3


class Route(NamedTuple):
    """A place in some frames of one shot. It is NaN where the thing is not to be seen."""

    frames: Ints
    places: Floats
    home: tuple[float, float] = (0.0, 0.0)
    """The point of the ROI's outline that travels along it."""

    def at(self, frame: int) -> Floats:
        if not self.frames[0] <= frame <= self.frames[-1]:
            return np.full(2, np.nan)
        at = int(np.searchsorted(self.frames, frame, side="right")) - 1
        if self.frames[at] == frame:
            return np.asarray(self.places[at])
        share = (frame - self.frames[at]) / (self.frames[at + 1] - self.frames[at])
        return np.asarray(self.places[at] + share * (self.places[at + 1] - self.places[at]))


def sampled(motion: Motion, shot: int) -> Ints:
    """Return a shot's first and last frame, and one about every `STEP_S` between."""
    span, times_s = motion.shot_frames(shot), motion.clip.times_s
    ticks = np.arange(times_s[span.start], times_s[span[-1]], STEP_S)
    return np.union1d(motion.clip.frame_at(ticks), [span.start, span[-1]]).astype(np.int64)


def _carried(motion: Motion, appearance: Appearance, place: Floats, frames: Ints) -> Floats:
    """Return a place's path over frames, as far as it stays in sight and on the same thing."""
    path = motion.path(place, frames)
    stop = int(np.append(motion.in_frame(path), False).argmin())
    patch = appearance.patch(place, int(frames[0])) if stop > CHECK_EVERY else None
    for at in range(CHECK_EVERY, stop, CHECK_EVERY) if patch is not None else ():
        found = appearance.match(patch, path[at], int(frames[at]))  # type: ignore[arg-type]
        if found is not None and found.difference > UNLIKE:
            stop = at - CHECK_EVERY // 2
            break
    path[max(stop, 1) :] = np.nan
    return path


def route(motion: Motion, frames: Ints, places: Floats, px_per_degree: float) -> Route:
    """Return the route of a thing that is known to lie at these places in these frames."""
    samples = sampled(motion, int(motion.shot_of(frames[0])))
    appearance, same_px = Appearance(motion, px_per_degree), SAME_DEG * px_per_degree
    nearest = np.searchsorted((samples[1:] + samples[:-1]) / 2, frames)
    moved, path = motion.carry(places, frames, samples[nearest]), np.full((len(samples), 2), np.nan)
    known = np.unique(nearest).tolist()
    for at in known:
        path[at] = np.median(moved[nearest == at], axis=0)
    for start, stop in pairwise(known):
        between = samples[start : stop + 1]
        onward = _carried(motion, appearance, path[start], between)
        if np.hypot(*(path[stop] - onward[-1])) < same_px:
            mend = PULL * (path[stop] - onward[-1]) * np.linspace(0, 1, len(between))[:, None]
            path[start : stop + 1] = onward + mend
        else:
            back = _carried(motion, appearance, path[stop], between[::-1])[::-1]
            early = np.arange(len(between)) < len(between) / 2
            use_onward = np.isnan(back[:, 0]) | (early & ~np.isnan(onward[:, 0]))
            path[start : stop + 1] = np.where(use_onward[:, None], onward, back)
    first, last = known[0], known[-1]
    path[first::-1] = _carried(motion, appearance, path[first], samples[first::-1])
    path[last:] = _carried(motion, appearance, path[last], samples[last:])
    return Route(samples, path)
