"""Which frame of a clip was on the screen at each instant of a trial."""

import math
from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.clips.clip import ROUNDING_S
from gazegraph.geometry import IDENTITY
from gazegraph.rois.gaze import OFFSET, ONSET, Gaze, X, Y, through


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

    def track_s(self, time_s: float) -> float:
        """Return the time at which to read an ROI's track, whose keyframes may be rounded."""
        cue = self.cues[max(self._after(time_s) - 1, 0)]
        return self.media_s(time_s) + (0.0 if cue.playing else ROUNDING_S)

    def reaches_s(self, media_s: float) -> float:
        """Return when the clip first shows a time of its own, or a later one."""
        for cue, later in zip(self.cues, [*self.cues[1:], None], strict=True):
            ahead_s = media_s - cue.media_s
            if ahead_s <= ROUNDING_S:
                return cue.time_s
            if cue.playing and (later is None or cue.time_s + ahead_s < later.time_s):
                return cue.time_s + ahead_s
        return math.inf

    def cut(self, gaze: Gaze) -> tuple[Gaze, Floats]:
        """Cut gaze at each cue. Also returns each piece's onset and offset in the clip's time."""
        first = max(self._after(gaze[0, ONSET]) - 1, 0)
        time_s, media_s, playing = np.array(self.cues[first : self._after(gaze[-1, OFFSET]) or 1]).T
        since_s = np.append(-np.inf, time_s[1:])
        pieces = through(gaze, since_s, np.tile(IDENTITY, (len(time_s), 1)))
        cue = np.searchsorted(since_s, pieces[:, ONSET, None], side="right") - 1
        elapsed_s = pieces[:, ONSET : OFFSET + 1] - time_s[cue]
        return pieces, media_s[cue] + np.where(playing[cue], elapsed_s, ROUNDING_S)

    def hits(self, gaze: Gaze, find: Callable[[Gaze], list[list[float]]]) -> list[list[float]]:
        """Return the rows of `rois.hits.hits`, where `find` gives them for the clip's own time."""
        if not len(gaze):
            return []
        pieces, spans_s = self.cut(gaze)
        own = np.column_stack([spans_s, pieces[:, X], pieces[:, Y], np.arange(len(pieces))])
        jumps = np.flatnonzero(spans_s[1:, 0] < spans_s[:-1, 1]) + 1
        rows, timed = [[math.nan] * 5], np.column_stack([pieces, spans_s]).tolist()
        for track, piece, from_s, to_s, area in sorted(
            row for run in np.split(own, jumps) for row in find(run)
        ):
            onset_s, offset_s, _, _, index, first_s, last_s = timed[int(piece)]
            onset_s, offset_s = onset_s + (from_s - first_s), offset_s + (to_s - last_s)
            if rows[-1][:2] == [track, index] and rows[-1][3] == onset_s:
                rows[-1][3] = offset_s
            else:
                rows.append([track, index, onset_s, offset_s, area])
        return rows[1:]
