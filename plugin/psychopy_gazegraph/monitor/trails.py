"""The raw gaze of a recorded trial. A study does not keep it, so its file is read again."""

from collections import defaultdict
from functools import lru_cache
from pathlib import Path

import numpy as np

from gazegraph.arrays import Floats
from gazegraph.inputs import GazeCheck, Restart, Samples
from gazegraph.io import read
from gazegraph.io.options import ReadOptions
from gazegraph.report.layers import TRAIL_S
from gazegraph.viewing import Viewing

_TRAIL_POINTS = 60
_STALE_S = 0.1


class Trails:
    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._axes = lru_cache(maxsize=1)(self._read)

    def before(self, viewing: Viewing, time_s: float) -> list[complex]:
        """Return the gaze just before an instant, in image pixels. NaN is lost."""
        if not viewing.quality.samples:
            return []
        times_s, x, y = self._axes(viewing.path).get(viewing.axis, np.empty((3, 0)))
        first = np.searchsorted(times_s, max(time_s - TRAIL_S, viewing.start_s))
        # A sample at the very end belongs to the next trial.
        stop = np.searchsorted(times_s, time_s, "left" if time_s >= viewing.end_s else "right")
        rows = np.arange(stop - 1, first - 1, -((stop - first) // _TRAIL_POINTS + 1))[::-1]
        if not len(rows) or time_s - times_s[rows[-1]] > _STALE_S:
            return []
        image_x, image_y = viewing.stimulus.to_image(x[rows], y[rows])
        return list(map(complex, image_x.tolist(), image_y.tolist()))

    def _read(self, path: Path) -> dict[int, Floats]:
        """Return time, x and y for each time axis, with the drift corrections applied."""
        chunks: dict[int, list[Floats]] = defaultdict(list)
        axis, shift_px = 0, (0.0, 0.0)
        for item in read(Path(path), self._options).by_time():
            if isinstance(item, Samples):
                chunks[axis].append(
                    np.array([item.time_s, item.x + shift_px[0], item.y + shift_px[1]])
                )
            elif isinstance(item, GazeCheck):
                shift_px = item.shift_px
            elif isinstance(item, Restart):
                axis += 1
        joined = {axis: np.concatenate(parts, axis=1) for axis, parts in chunks.items()}
        return {
            axis: rows.take(np.argsort(rows[0], kind="stable"), axis=1)
            for axis, rows in joined.items()
        }
