"""When a trial had gaze, and when that lay in each ROI: from its samples, where it has any."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Bools, Floats
from gazegraph.fixations.rules import GAP_S
from gazegraph.inputs import Samples
from gazegraph.measures.intervals import NEVER, Intervals, covers, merged
from gazegraph.measures.velocity import peak_speeds
from gazegraph.pipeline.defined_rois import RoiKey
from gazegraph.pipeline.quality import Quality
from gazegraph.pipeline.trial import Trial
from gazegraph.rois.gaze import Gaze


class GazeTime(NamedTuple):
    tracked: Intervals
    inside: dict[tuple[str, str, int], Intervals]
    """By `roi_place`."""

    def in_rois_only(self) -> "GazeTime":
        """Count gaze outside all ROIs as lost."""
        return self._replace(tracked=merged(np.concatenate([NEVER, *self.inside.values()])))


def roi_place(trial: Trial, roi: RoiKey) -> tuple[str, str, int]:
    """Return what names an ROI in a trial, and in its copies that are cut to periods."""
    return roi.kind, roi.name, trial.stimuli.index(roi.viewing) if roi.viewing else -1


def sample_interval_s(trial: Trial) -> float:
    return 1 / trial.quality.rate_hz if trial.quality.rate_hz > 0 else 0.0


def has_gaze(trial: Trial, samples: Samples) -> Bools:
    """Tell which samples are neither lost nor frozen."""
    seen = np.isfinite(samples.x + samples.y)
    if frozen := [gap[:2] for gap in trial.gaps if gap.cause == "frozen"]:
        seen &= ~covers(merged(np.array(frozen)), samples.time_s)
    return seen


def sample_gaze(trial: Trial, samples: Samples) -> Gaze:
    """Return each sample with gaze. It lasts until the next, unless the tracker fell silent."""
    time_s, usual_s = samples.time_s, sample_interval_s(trial)
    rows = np.zeros((len(time_s), 5))
    next_s = np.append(time_s[1:], trial.end_s)
    silent = next_s - time_s >= max(GAP_S, 1.6 * usual_s)
    next_s[silent] = time_s[silent] + usual_s
    rows[:, 0], rows[:, 1], rows[:, 2], rows[:, 3] = time_s, next_s, samples.x, samples.y
    seen = has_gaze(trial, samples)
    return rows if seen.all() else rows[seen]


def gaze_time(trial: Trial, samples: Samples) -> GazeTime:
    """Without samples, only the fixations count as time with gaze."""
    gaze = sample_gaze(trial, samples) if len(samples.time_s) else trial.gaze()
    stays = defaultdict(list)
    for hit in trial.hits(gaze):
        stays[hit.roi].append(hit[:2])
    inside = {roi_place(trial, roi): merged(np.array(own)) for roi, own in stays.items()}
    breaks = np.flatnonzero(gaze[1:, 0] > gaze[:-1, 1])
    edges_s = np.column_stack([gaze[breaks, 1], gaze[breaks + 1, 0]]).ravel()
    return GazeTime(np.concatenate([gaze[:1, 0], edges_s, gaze[-1:, 1]]).reshape(-1, 2), inside)


def quality_between(trial: Trial, samples: Samples, start_s: float, end_s: float) -> Quality:
    """Return the quality of a stretch of a trial, as the trial's own is reckoned."""
    gaps_s = np.array([gap[:2] for gap in trial.gaps]).reshape(-1, 2).clip(start_s, end_s)
    lengths_s = gaps_s[:, 1] - gaps_s[:, 0]
    quality = trial.quality._replace(longest_gap_s=lengths_s.max(initial=0))
    if not quality.samples:
        lost = lengths_s.sum() / (end_s - start_s or 1) if trial.fixations else 1.0
        return quality._replace(lost_fraction=lost)
    own = between(samples, start_s, end_s)
    seen, taken = has_gaze(trial, own), len(own.time_s)
    off_screen = math.nan
    if trial.screen.size_px and seen.any():
        (width, height), x, y = trial.screen.size_px, own.x[seen], own.y[seen]
        off_screen = float(np.mean((x < 0) | (x > width) | (y < 0) | (y > height)))
    return quality._replace(
        samples=taken,
        lost_fraction=lost_share(trial, int(seen.sum()), taken, end_s - start_s),
        precision_rms_deg=_precision_px(trial, own, seen) / trial.px_per_degree,
        off_screen_fraction=off_screen,
    )


def between(samples: Samples, start_s: float, end_s: float) -> Samples:
    """A sample that lies on an edge but for rounding belongs to what follows it."""
    return samples.part(*np.searchsorted(samples.time_s, [start_s - 1e-6, end_s - 1e-6]).tolist())


def lost_share(trial: Trial, seen: int, taken: int, duration_s: float) -> float:
    """Return the share of all the samples that there should have been that has no gaze."""
    owed = duration_s * trial.quality.rate_hz
    return 1 - seen / (owed if owed > taken + 2 else taken) if taken else 1.0


def _precision_px(trial: Trial, samples: Samples, seen: Bools) -> float:
    edges_s: Floats = np.ravel([(f.onset_s, f.offset_s) for f in trial.fixations])
    place = np.searchsorted(edges_s, samples.time_s, "right")
    still = seen & (place % 2 == 1)
    steps = still[1:] & still[:-1] & (np.diff(place) == 0)
    squares = (np.diff(samples.x) ** 2 + np.diff(samples.y) ** 2)[steps]
    return math.sqrt(squares.mean()) if len(squares) else math.nan


def measure_saccades(trial: Trial, samples: Samples) -> None:
    """Give each fixation the peak velocity of the saccade that led to it."""
    if len(samples.time_s) and len(fixations := trial.fixations) > 1:
        onset_s, offset_s = np.array([(f.onset_s, f.offset_s) for f in fixations]).T
        peaks = peak_speeds(samples, sample_interval_s(trial), offset_s[:-1], onset_s[1:])
        for fixation, peak in zip(fixations[1:], peaks.tolist(), strict=True):
            fixation.peak_velocity_deg_s = peak / trial.px_per_degree
