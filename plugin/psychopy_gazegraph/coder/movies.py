"""What a `MovieStim` has on the screen."""

import weakref
from bisect import bisect_left
from itertools import pairwise
from pathlib import Path
from typing import Any

from gazegraph.errors import GazegraphError
from psychopy_gazegraph.psychopy_version import psychopy_before


def is_movie(shape: Any) -> bool:
    return hasattr(type(shape), "pts")


def file_played(movie: Any) -> Path:
    if not getattr(movie, "_isLoaded", False):
        raise GazegraphError("the trial's MovieStim has no clip. Load its clip first.")
    return Path(movie.filename)


def _note_transfers(movie: Any) -> None:
    """Keep the timestamp of each frame that goes to the graphics card.

    The movie's own `pts` runs ahead of the screen after a seek while it is paused.
    """
    own: Any = weakref.proxy(movie)
    transfer, also_paused = type(movie)._pixelTransfer, psychopy_before("2026.2")

    def noting(**options: bool) -> None:
        is_sent = also_paused or own.isPlaying or options.get("forceRefresh")
        if is_sent and own._recentFrame is not None:
            own._gazegraph_drawn = own._player, own.pts
        transfer(own, **options)

    if "_pixelTransfer" not in vars(movie):
        movie._pixelTransfer, movie._gazegraph_drawn = noting, (movie._player, movie.pts)


class Frames:
    """Follows a movie from flip to flip."""

    def __init__(self, movie: Any) -> None:
        from gazegraph.clips.clip import open_clip

        _note_transfers(movie)
        clip = open_clip(file_played(movie))
        self._movie, self._times_s = movie, clip.times_s.tolist()
        self._edges_s = [clip.first_stamp_s + (a + b) / 2 for a, b in pairwise(self._times_s)]
        self._drawn: object = None
        self.frame: int | None = None
        """That of the last flip."""

    def changed_to_s(self) -> float | None:
        """Return the clip's own time, if this flip shows another frame than the last."""
        if (drawn := self._movie._gazegraph_drawn) is self._drawn:
            return None
        self._drawn, (player, stamp_s), before = drawn, drawn, self.frame
        self.frame = bisect_left(self._edges_s, stamp_s) if player is self._movie._player else 0
        return None if self.frame == before else self._times_s[self.frame]
