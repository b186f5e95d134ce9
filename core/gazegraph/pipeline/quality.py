"""How good a trial's gaze data is."""

import math
from typing import NamedTuple

from gazegraph.fixations import Totals

POOR_LOST_FRACTION = 0.25
POOR_PRECISION_DEG = 1.0
POOR_OFF_SCREEN_FRACTION = 0.25
POOR_ACCURACY_DEG = 1.5
LATE_MS, LATE_READINGS = 100, 4
"""A trial's gaze was late if this many readings of its lag, 50 ms apart, were over this."""
TIMING_DOUBT = "timing_doubt"
MUCH_LOST = "much gaze lost"


class Limits(NamedTuple):
    """Beyond any of these, a trial is poor."""

    lost: float = POOR_LOST_FRACTION
    off_screen: float = POOR_OFF_SCREEN_FRACTION
    precision_deg: float = POOR_PRECISION_DEG
    accuracy_deg: float = POOR_ACCURACY_DEG


USUAL_LIMITS = Limits()


class Gap(NamedTuple):
    """A stretch with no gaze. Its cause is blink, lost, no_data or frozen."""

    onset_s: float
    offset_s: float
    cause: str


class Quality(NamedTuple):
    """NaN is what the input cannot tell, as with ready-made fixations."""

    samples: int = 0
    rate_hz: float = math.nan
    """The rate at which samples were taken, whatever the tracker claims."""
    lost_fraction: float = math.nan
    """Lost, frozen and absent samples, as a share of all that there should have been."""
    precision_rms_deg: float = math.nan
    longest_gap_s: float = 0.0
    off_screen_fraction: float = math.nan


def sample_quality(totals: Totals, duration_s: float, gaps: list[Gap], screen: bool) -> Quality:
    """Return a trial's quality from the detector's counts over it.

    `screen` says whether the screen's size is known.
    """
    taken = totals.samples - totals.out_of_order - totals.repeated
    lost, missing = min(max(totals.lost, 0), taken), max(totals.missing, 0)
    seen = taken - lost
    return Quality(
        int(totals.samples),
        (taken + missing) / duration_s if taken > 1 and duration_s > 0 else math.nan,
        (lost + missing) / (taken + missing) if taken else 1.0,
        math.sqrt(totals.squared_steps_deg / totals.steps) if totals.steps > 0 else math.nan,
        longest_gap_s(gaps),
        totals.off_screen / seen if screen and seen else math.nan,
    )


def fixation_quality(fixations: int, duration_s: float, gaps: list[Gap]) -> Quality:
    """Return what can be said of a trial that has no samples."""
    lost_s = sum(gap.offset_s - gap.onset_s for gap in gaps)
    if not fixations:
        return Quality(lost_fraction=1.0, longest_gap_s=duration_s)
    return Quality(lost_fraction=lost_s / (duration_s or 1), longest_gap_s=longest_gap_s(gaps))


def longest_gap_s(gaps: list[Gap]) -> float:
    return max((gap.offset_s - gap.onset_s for gap in gaps), default=0.0)


def concerns(
    quality: Quality,
    fixations: int,
    accuracy_deg: float | None,
    faults: list[str],
    limits: Limits = USUAL_LIMITS,
) -> list[str]:
    """Return the reasons to call a trial poor. Where gaze went is a result, and never one."""
    checks = {
        "no fixations": fixations == 0,
        MUCH_LOST: round(quality.lost_fraction, 9) > limits.lost,
        "noisy": quality.precision_rms_deg > limits.precision_deg,
        "much gaze off screen": quality.off_screen_fraction > limits.off_screen,
        "inaccurate": (accuracy_deg or 0) > limits.accuracy_deg,
        "timing in doubt": TIMING_DOUBT in faults,
    }
    return [reason for reason, failed in checks.items() if failed]
