"""How much of a trial a stream of fixations left out. Samples would show it by themselves."""

import math

from gazegraph.inputs import Fault, Fixation, TrialEnd, TrialStart

SHORTEST_GAP_S = 1.0
"""A trial with no fixation for this long had no data: it is too long for a blink and a saccade."""


class FixationGaps:
    def __init__(self) -> None:
        self.cause = "no_data"
        self._covered_s, self._under_way = -math.inf, False
        self._open: dict[str, float] = {}
        self._ended: list[tuple[float, float]] = []

    def note(self, marker: TrialStart | TrialEnd) -> None:
        if (start_s := self._open.pop(marker.slot, None)) is not None:
            self._ended.append((start_s, marker.time_s))
        if isinstance(marker, TrialStart):
            self._open[marker.slot] = marker.time_s

    def disconnect(self) -> None:
        self.cause, self._under_way = "disconnected", False

    def before(self, fixation: Fixation) -> list[Fault]:
        """Return what was lost up to this fixation."""
        onset_s, faults = fixation.onset_s, []
        if not self._under_way:
            faults = self._lost(
                [*self._ended, *((s, onset_s) for s in self._open.values())], onset_s
            )
        self._ended = [span for span in self._ended if span[1] > onset_s]
        self.cause, self._under_way = "no_data", math.isnan(fixation.offset_s)
        # A gap must begin after an announced fixation does, or it could not take that one back.
        known_s = math.nextafter(onset_s, math.inf) if self._under_way else fixation.offset_s
        self._covered_s = max(self._covered_s, known_s)
        return faults

    def until(self, time_s: float) -> list[Fault]:
        """Return what was lost of the trials that have ended by now, while nothing came."""
        over = [span for span in self._ended if span[1] <= time_s]
        self._ended = [span for span in self._ended if span[1] > time_s]
        return [] if self._under_way else self._lost(over, time_s)

    def _lost(self, spans: list[tuple[float, float]], until_s: float) -> list[Fault]:
        faults = []
        for start_s, end_s in sorted(spans):
            onset_s, offset_s = max(start_s, self._covered_s), min(end_s, until_s)
            if offset_s - onset_s >= SHORTEST_GAP_S:
                faults.append(Fault(onset_s, self.cause, offset_s - onset_s))
                self._covered_s = offset_s
        return faults
