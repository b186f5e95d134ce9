"""Puts another program's markers on the time axis of the gaze."""

import math

from gazegraph.clocks.gaze import FAR_S, LATE_S, PROBATION_S, GazeClock

WAIT_S = 1.0
"""How long a marker that fits no known clock waits for gaze to explain it."""
CREDIBLE_S = 30.0
"""A marker further than this from its arrival is on another clock, not early or late."""
_EARLY_S = 0.25
_DRIFT = 1e-4


class MarkerClock:
    """One sender's markers are stamped with LSL's clock, the gaze's clock, or a third one."""

    def __init__(self) -> None:
        self.fault: str | None = None
        """What was wrong with the time of the marker last placed."""
        self._shift_s: float | None = None
        self._by_arrival = False
        self._placed_s = self._arrival_s = -math.inf

    def place(
        self, stamp_s: float, arrival_s: float, gaze: GazeClock, now_s: float
    ) -> float | None:
        """Return a marker's time, or None while it is too soon to say.

        `stamp_s` has LSL's correction added. A `now_s` of infinity forces an answer.
        """
        self.fault = None
        if not math.isfinite(stamp_s):
            self.fault = "marker_clock"
            return arrival_s
        if not gaze.epochs and now_s < math.inf:
            return stamp_s if -_EARLY_S <= arrival_s - stamp_s <= LATE_S else None
        # Where the gaze stood when the marker came, which differs if the sender plays at its pace.
        low_s, high_s = sorted((arrival_s, arrival_s - gaze.lag_s))
        if gaze.lag_s < -LATE_S and not gaze.hurried:
            low_s = high_s
        misses_s = self._misses_s(stamp_s, low_s, high_s, gaze)
        shift_s = min(misses_s, key=misses_s.__getitem__)
        if gaze.shared:  # another clock may fit by chance, just as this one jumps
            shared_s = gaze.epochs[-1].shift_s
            if misses_s[shared_s] <= _EARLY_S or now_s - arrival_s < 2 * PROBATION_S:
                shift_s = shift_s if abs(shift_s - shared_s) < _EARLY_S else shared_s
        if misses_s[shift_s] > _EARLY_S and now_s - arrival_s < 2 * PROBATION_S:
            return None  # the gaze may be about to show the same jump
        if misses_s[shift_s] > LATE_S:
            if now_s - arrival_s < WAIT_S:
                return None
            shift_s = shift_s if self._shift_s is None else self._shift_s
            in_burst = gaze.hurried or arrival_s - self._arrival_s < WAIT_S
            ahead = in_burst and stamp_s + shift_s > high_s and not self._by_arrival
            if misses_s[shift_s] > (FAR_S if ahead else CREDIBLE_S):
                self.fault = None if self._shift_s is None else "marker_clock"
                self._shift_s = shift_s = high_s - stamp_s
                self._by_arrival, self._arrival_s = True, arrival_s
            elif not ahead:
                self.fault = "late_marker" if stamp_s + shift_s < low_s else "marker_clock"
        self._by_arrival &= shift_s == self._shift_s
        if self._by_arrival:  # the marker that came quickest tells most about the clock
            shift_s = min(shift_s + _DRIFT * (arrival_s - self._arrival_s), high_s - stamp_s)
        self._shift_s, self._placed_s, self._arrival_s = shift_s, stamp_s + shift_s, arrival_s
        if gaze.epochs and abs(shift_s - gaze.epochs[-1].shift_s) < _EARLY_S:
            gaze.shared = max(abs(shift_s), abs(arrival_s - stamp_s)) > _EARLY_S
        else:
            gaze.shared = False
        return self._placed_s

    def _misses_s(
        self, stamp_s: float, low_s: float, high_s: float, gaze: GazeClock
    ) -> dict[float, float]:
        """Return by how much each known clock would miss, the likeliest clock first."""
        own = [] if self._shift_s is None else [self._shift_s]
        spans = [(shift_s, low_s, high_s) for shift_s in (*own, 0.0)]
        if gaze.hurried:
            reached_s = max(high_s, gaze.newest_s)
            spans[:0] = [
                (epoch.shift_s, max(epoch.first_s, self._placed_s), min(epoch.last_s, reached_s))
                for epoch in gaze.epochs
            ]
        else:
            spans += [(epoch.shift_s, low_s, high_s) for epoch in list(gaze.epochs)[-2:]]
        misses_s: dict[float, float] = {}
        for shift_s, first_s, last_s in spans:
            miss_s = max(first_s - stamp_s - shift_s, stamp_s + shift_s - last_s, 0.0)
            misses_s[shift_s] = min(miss_s, misses_s.get(shift_s, math.inf))
        return misses_s
