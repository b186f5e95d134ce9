"""Which frame of a clip was on the screen at each instant of a trial."""

import math
from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats, Ints
from gazegraph.clips.clip import Clip


class Cue(NamedTuple):
    """From `time_s` on the screen shows the clip's own time `media_s`, and stays or plays on."""

    time_s: float
    media_s: float
    playing: bool


class Playback:
    """A clip's course through a trial. The first cue also holds for the time before it."""

    def __init__(self, first: Cue) -> None:
        self.cues = [first]
        """By time."""

    def add(self, cue: Cue) -> None:
        at = self._after(cue.time_s)
        self.cues[at - (at > 0 and self.cues[at - 1].time_s == cue.time_s) : at] = [cue]

    def _after(self, time_s: float) -> int:
        return bisect_right(self.cues, (time_s, math.inf))

    def media_s(self, time_s: float) -> float:
        """Return the clip's own time at an instant. While it plays, that can be past its end.

        >>> playback = Playback(Cue(10.0, 0.0, True))
        >>> playback.add(Cue(12.0, 2.0, False))
        >>> playback.media_s(11.5), playback.media_s(15.0)
        (1.5, 2.0)
        """
        cue = self.cues[max(self._after(time_s) - 1, 0)]
        return cue.media_s + (time_s - cue.time_s if cue.playing else 0.0)

    def changes(self, clip: Clip, from_s: float, to_s: float) -> tuple[Floats, Ints]:
        """Return when each frame came up in a stretch of time, from its start, and which."""
        cues = self.cues[self._after(from_s) : self._after(to_s)]
        first = self.cues[max(self._after(from_s) - 1, 0)]
        cues.insert(0, Cue(from_s, self.media_s(from_s), first.playing))
        times_s, media_s = [], []
        for cue, until_s in zip(cues, [*(cue.time_s for cue in cues[1:]), to_s], strict=True):
            times_s.append(cue.time_s)
            media_s.append(cue.media_s)
            if cue.playing:
                ends_s = cue.media_s, cue.media_s + until_s - cue.time_s
                start, stop = np.searchsorted(clip.times_s, ends_s, side="right")
                media_s += clip.times_s[start:stop].tolist()
                due_s = clip.times_s[start:stop] - cue.media_s + cue.time_s
                times_s += np.minimum(due_s, until_s).tolist()
        frames = clip.frame_at(media_s)
        new = np.diff(frames, prepend=-1) != 0
        return np.array(times_s)[new], frames[new]
