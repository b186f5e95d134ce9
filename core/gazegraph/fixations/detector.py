"""The online fixation detector, as Python sees it."""

import math
from bisect import bisect
from functools import cache
from importlib import import_module
from itertools import repeat
from types import ModuleType
from typing import Literal, NamedTuple, get_args

import numpy as np

from gazegraph.fixations.rules import Rules
from gazegraph.fixations.state import RESTING, RING, TIME, X, Y, new_state
from gazegraph.geometry import Screen
from gazegraph.inputs import Samples
from gazegraph.settings import Settings

Kind = Literal["fixation_start", "fixation_end", "fixation_cancel", "gap_start", "gap_end"]
Point = tuple[float, float, float]
_KINDS = dict[float, Kind](enumerate(get_args(Kind)))
_CAUSES = dict[float, str](enumerate(("", "lost", "no_data", "frozen", "blink")))
_NO_PURSUIT = repeat(False), repeat(())
_NO_PUPIL = np.empty(0)
_LANDED_S = 0.02
"""Gaze that has been calm for this long is no longer in its saccade."""


class Detected(NamedTuple):
    """An edge of a fixation or a gap. `fixation_cancel` takes back a fixation's start."""

    kind: Kind
    known_s: float
    """The timestamp of the sample that decided it."""
    onset_s: float
    offset_s: float
    """NaN on starts."""
    x: float
    y: float
    pupil: float
    """Like `x` and `y`, the fixation's mean so far."""
    cause: str
    """For gaps: `lost`, `no_data` or `frozen`, and at their end also `blink`."""
    pursuit: bool = False
    """Whether gaze followed something that moved."""
    path: tuple[Point, ...] = ()
    """For a pursuit, gaze as (time_s, x, y) about every 40 ms from its onset to its offset."""


class Totals(NamedTuple):
    """Counts since the first sample."""

    samples: int = 0
    lost: int = 0
    """Samples without gaze, or frozen."""
    missing: int = 0
    """Samples that never came, estimated from the timestamps."""
    off_screen: int = 0
    out_of_order: int = 0
    repeated: int = 0
    squared_steps_deg: float = 0.0
    """The sum of the squared distances from sample to sample within fixations."""
    steps: int = 0


@cache
def _kernel() -> ModuleType:
    # Numba is slow to import, and ready-made fixations never need it.
    return import_module("gazegraph.fixations.kernel")


def warm() -> None:
    """Compile or load the kernel now, so that the first samples need not wait for it."""
    FixationDetector(Screen(px_per_degree=1.0), Settings()).push(Samples(*np.zeros((3, 1))))


class FixationDetector:
    """Its events depend on the samples alone, however they are cut into pushes."""

    def __init__(self, screen: Screen, settings: Settings, rules: Rules | None = None) -> None:
        width_px, height_px = screen.size_px or (0, 0)
        self._screen = screen
        self._state = new_state(
            rules or Rules(),
            px_per_degree=screen.px_per_degree or math.nan,
            degree_per_px=1 / (screen.px_per_degree or math.nan),
            width_px=width_px,
            height_px=height_px,
            min_fixation_s=settings.min_fixation_s,
            max_blink_s=settings.max_blink_s,
        )
        self._take_views()

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._take_views()  # which pickling has turned into copies

    def _take_views(self) -> None:
        self._outbox = self._state["outbox"][0]
        self._pursued = self._state[["pursuit_row", "pursuit_points"]]
        self._points = self._state["path"][0].view("f8,f8,f8")[:, 0]
        self._clock_s, self._announced = self._state["clock_s"], self._state["announced"]
        self._totals = self._state[list(Totals._fields)]

    def push(
        self, samples: Samples, start: int = 0, until_s: float = math.inf
    ) -> tuple[int, list[Detected]]:
        """Take samples from `start` up to the first at or after `until_s`, and return its place."""
        self._screen.require_px_per_degree()
        time_s, x, y, pupil = samples
        if not len(time_s) == len(x) == len(y):
            raise ValueError("time_s, x and y differ in length")
        pupil = _NO_PUPIL if pupil is None else pupil
        events: list[Detected] = []
        while True:
            start, count = _kernel().scan(self._state, time_s, x, y, pupil, start, until_s)
            if count:
                events += self._collect(count)
            if not count or start >= len(time_s):
                return start, events

    def interrupt(self) -> list[Detected]:
        """End the open fixation, because the input has ended or fallen silent."""
        return self._collect(_kernel().interrupt(self._state)) if self.clock_s > -math.inf else []

    @property
    def clock_s(self) -> float:
        """The latest timestamp that was accepted."""
        return float(self._clock_s.item())

    @property
    def interval_s(self) -> float:
        """The usual time from one sample to the next, or 0 before it is known."""
        return float(self._state["interval_s"].item())

    @property
    def totals(self) -> Totals:
        return Totals(*self._totals.item())

    @property
    def current(self) -> Detected | None:
        """The announced fixation, with the latest time at which it held as its `offset_s`."""
        return self._collect(_kernel().peek(self._state))[0] if self._announced.item() else None

    @property
    def landing(self) -> Detected | None:
        """Where a saccade has just landed, too recently for a fixation to be announced."""
        s = self._state[0]
        first, stop = int(s["first"] if s["phase"] == RESTING else s["calm"]), int(s["count"])
        if s["announced"] or not s["moved"] or stop - first < 3 or s["seen_s"] < s["clock_s"]:
            return None
        before, after = s["ring"][first % RING], s["ring"][stop % RING]
        onset_s = float(before[TIME])
        if self.clock_s - onset_s < _LANDED_S:
            return None
        x, y = ((after - before)[[X, Y]] * s["px_per_degree"] / (stop - first)).round(6).tolist()
        return Detected("fixation_start", self.clock_s, onset_s, self.clock_s, x, y, math.nan, "")

    def _collect(self, count: int) -> list[Detected]:
        kinds, *numbers, causes = self._outbox[:count].T.tolist()
        columns = map(_KINDS.get, kinds), *numbers, map(_CAUSES.get, causes), *_NO_PURSUIT
        # Twice as fast as the class's own constructor, which shows on long recordings.
        events = list(map(tuple.__new__, repeat(Detected), zip(*columns, strict=False)))
        row, points = self._pursued.item()
        if points:
            found = events[row]
            events[row] = Detected(*found[:8], True, self._path(points, *found[2:4]))
        return events

    def _path(self, count: int, onset_s: float, offset_s: float) -> tuple[Point, ...]:
        points: list[Point] = self._points[:count].tolist()
        # Each point is the mean of a stretch, so the path lacks half a stretch at either end.
        first = _carried(points[1], points[0], onset_s)
        last = _carried(points[-2], points[-1], offset_s)
        start, stop = bisect(points, (onset_s + 1e-3,)), bisect(points, (offset_s - 1e-3,))
        return first, *points[start:stop], last


def _carried(far: Point, near: Point, time_s: float) -> Point:
    """Carry on from one point through another, until a time."""
    share = min((time_s - near[0]) / (near[0] - far[0]), 1.0) if near[0] != far[0] else 0.0
    return time_s, near[1] + share * (near[1] - far[1]), near[2] + share * (near[2] - far[2])
