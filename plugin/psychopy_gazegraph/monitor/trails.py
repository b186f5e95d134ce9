"""The raw gaze of a recorded trial. A study does not keep it, so its file is read again."""

from bisect import bisect_right
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.drawing.layers import TRAIL_S
from gazegraph.inputs import GazeCheck, ImageMove, Restart, Samples, TrialStart
from gazegraph.io import read
from gazegraph.io.options import ReadOptions
from gazegraph.pipeline.viewing import Viewing

_TRAIL_POINTS = 60
_STALE_S = 0.1


class _Raw(NamedTuple):
    gaze: dict[int, Floats]
    """Time, x and y for each time axis, with the drift corrections applied."""
    placements: dict[tuple[int, str], list[TrialStart | ImageMove]]
    """Where the image lay from when, for each time axis and slot."""


class Trails:
    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._raw = lru_cache(maxsize=1)(self._read)

    def before(self, viewing: Viewing, time_s: float) -> list[complex]:
        """Return the gaze just before an instant, in image pixels. NaN is lost."""
        if not viewing.quality.samples:
            return []
        raw = self._raw(viewing.path)
        times_s, x, y = raw.gaze.get(viewing.axis, np.empty((3, 0)))
        first = np.searchsorted(times_s, max(time_s - TRAIL_S, viewing.start_s))
        # A sample at the very end belongs to the next trial.
        stop = np.searchsorted(times_s, time_s, "left" if time_s >= viewing.end_s else "right")
        rows = np.arange(stop - 1, first - 1, -((stop - first) // _TRAIL_POINTS + 1))[::-1]
        if not len(rows) or time_s - times_s[rows[-1]] > _STALE_S:
            return []
        placements = raw.placements[viewing.axis, viewing.slot]
        made = bisect_right(placements, times_s[rows[-1]], key=lambda placed: placed.time_s)
        stimulus = placements[made - 1].stimulus if made else viewing.stimulus
        image_x, image_y = stimulus.to_image(x[rows], y[rows])
        return list(map(complex, image_x.tolist(), image_y.tolist()))

    def _read(self, path: str) -> _Raw:
        raw, axis, (dx, dy) = _Raw({}, defaultdict(list)), 0, (0.0, 0.0)
        chunks: dict[int, list[Floats]] = defaultdict(list)
        for item in read(Path(path), self._options).by_time():
            if isinstance(item, Samples):
                chunks[axis].append(np.array([item.time_s, item.x + dx, item.y + dy]))
            elif isinstance(item, GazeCheck):
                dx, dy = item.shift_px
            elif isinstance(item, TrialStart | ImageMove):
                raw.placements[axis, item.slot].append(item)
            elif isinstance(item, Restart):
                axis += 1
        for axis, parts in chunks.items():
            rows = np.concatenate(parts, axis=1)
            raw.gaze[axis] = rows.take(np.argsort(rows[0], kind="stable"), axis=1)
        return raw
