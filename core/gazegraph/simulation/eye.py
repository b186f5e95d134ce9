"""Samples that an eye would give on its way along a list of fixations."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gazegraph.inputs import Fixation, Samples
from gazegraph.io.markers import Spoken

Point = tuple[float, float]
Look = tuple[float, float, float]
"""x, y and seconds."""
NOISE_DEG = 0.03
"""A good desktop tracker's. Without any, a resting eye would pass for a frozen tracker."""
BLINK_S = 0.15
_BLINK_CHANCE = 0.06
_LONGEST_SACCADE_S = 0.12
_PUPIL_MM = 3.5


class Piece(NamedTuple):
    """A stretch of gaze in screen pixels, with its fixations and markers."""

    end_s: float
    samples: Samples | None
    fixations: Sequence[Fixation] = ()
    markers: Sequence[Spoken] = ()


@dataclass
class Eye:
    rate_hz: float
    px_per_degree: float
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def saccade_s(self, start: Point, end: Point) -> float:
        """Return the duration by the main sequence (Carpenter 1988): 21 ms and 2.2 ms a degree."""
        return min(0.021 + 0.0022 * math.dist(start, end) / self.px_per_degree, 0.1)

    def timed(self, looks: Iterable[Look], start_s: float, blinks: bool = True) -> list[Fixation]:
        """Put a saccade, or now and then a blink, between each look and the next."""
        fixations: list[Fixation] = []
        for x, y, duration_s in looks:
            if fixations:
                blink = blinks and self.rng.random() < _BLINK_CHANCE
                last = fixations[-1]
                start = last.x, last.y
                start_s = last.offset_s + (BLINK_S if blink else self.saccade_s(start, (x, y)))
            fixations.append(Fixation(start_s, start_s + duration_s, x, y))
        return fixations

    def samples(self, fixations: Sequence[Fixation], start_s: float, end_s: float) -> Samples:
        """Return gaze from `start_s` up to `end_s`. It is lost where no saccade could be."""
        first, stop = (math.ceil(edge_s * self.rate_hz - 1e-6) for edge_s in (start_s, end_s))
        time_s = np.arange(first, stop) / self.rate_hz
        nowhere = [Fixation(edge_s, edge_s, math.nan, math.nan) for edge_s in (-1e12, 1e12)]
        onset_s, offset_s, *places = np.array(
            [f[:4] for f in (nowhere[0], *fixations, nowhere[1])]
        ).T
        at = np.searchsorted(onset_s, time_s + 1e-9, "right") - 1
        between_s = onset_s[at + 1] - offset_s[at]
        share = np.clip((time_s - offset_s[at]) / np.maximum(between_s, 1e-9), 0, 1)
        eased = np.where(between_s > _LONGEST_SACCADE_S, np.nan, share**2 * (3 - 2 * share))
        x, y = (
            np.where(share > 0, place[at] + eased * (place[at + 1] - place[at]), place[at])
            + self.rng.normal(0, NOISE_DEG * self.px_per_degree, len(at))
            for place in places
        )
        return Samples(time_s, x, y, np.where(np.isnan(x), np.nan, _PUPIL_MM))


def resampled(samples: Samples, rate_hz: float) -> Samples:
    """Return the gaze as a tracker of another rate would have seen it. Gaps stay gaps."""
    old_s = np.maximum.accumulate(samples.time_s)
    if len(old_s) < 2:
        return samples
    time_s = old_s[0] + np.arange(math.floor((old_s[-1] - old_s[0]) * rate_hz + 1e-6) + 1) / rate_hz
    steps_s = np.diff(old_s, append=old_s[-1])
    before = np.searchsorted(old_s, time_s + 1e-9, "right") - 1
    time_s = time_s[steps_s[before] <= max(0.05, 3 * float(np.median(steps_s)))]
    x, y = (np.interp(time_s, old_s, axis) for axis in (samples.x, samples.y))
    pupil = None if samples.pupil is None else np.interp(time_s, old_s, samples.pupil)
    return Samples(time_s, x, y, pupil)
