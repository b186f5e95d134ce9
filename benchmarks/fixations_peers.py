"""Agreement with the coder beside pymovements' `ivt` and `idt`. Takes about two minutes.

The peers get every advantage: for each row, their threshold, smoothing and shortest fixation are
those that score best on that row's own data. Ours has one setting for all rows.
"""

import warnings
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from pymovements.events import idt, ivt
from pymovements.transforms.numpy import pos2vel

from common import data_folder, report
from lund import CONDITIONS, MOVING, SCREEN, compare, detect, load, scores, tally

ROWS = {
    name: ("images", CONDITIONS[name]) for name in ("native", "60 Hz", "noise", "60 Hz + noise")
}
ROWS |= {name: MOVING[name] for name in ("video", "dots")}


def by_velocity(positions, rate_hz, threshold_deg_s, shortest, difference):
    velocities = pos2vel(positions, sampling_rate=rate_hz, method=difference)
    return ivt(velocities, minimum_duration=shortest, velocity_threshold=threshold_deg_s)


def by_dispersion(positions, rate_hz, threshold_deg, shortest):
    return idt(positions, minimum_duration=shortest, dispersion_threshold=threshold_deg)


PEERS = {
    "ivt": (
        by_velocity,
        np.geomspace(6, 90, 18),
        (0, 0.004, 0.008, 0.012, 0.02, 0.028, 0.04),
        (0.01, 0.02, 0.04, 0.06, 0.08),
        ("preceding", "neighbors"),
    ),
    "idt": (
        by_dispersion,
        np.geomspace(0.3, 4, 9),
        (0, 0.012, 0.028, 0.06),
        (0.02, 0.04, 0.07, 0.1),
    ),
}
"""The method, then its thresholds, smoothings, shortest fixations and kinds of velocity."""


def peer_tally(trial, method, threshold, smoothing_s, shortest_s, *more):
    time_s, x, y, _ = trial.samples
    rate_hz = (len(time_s) - 1) / (time_s[-1] - time_s[0])
    width = 2 * round(smoothing_s * rate_hz / 2) + 1
    positions = pd.DataFrame({"x": x, "y": y}).rolling(width, center=True).mean().to_numpy()
    # Without timestamps, the peers count in samples.
    shortest = max(round(shortest_s * rate_hz), 2)
    found = method(positions / SCREEN.px_per_degree, rate_hz, threshold, shortest, *more)
    spans = found.frame.select("onset", "offset").to_numpy().astype(int) + np.array([0, 1])
    return compare(spans, trial.spans, len(time_s))


def best_scores(trials, method, *grid):
    """Climb from the middle of the grid to the best of all neighbours, until none is better."""

    @cache
    def scored(places):
        setting = [values[place] for values, place in zip(grid, places, strict=True)]
        return scores(sum(peer_tally(trial, method, *setting) for trial in trials))

    best, before = tuple(len(values) // 2 for values in grid), None
    while best != before:
        near = [range(max(i - 1, 0), min(i + 2, len(v))) for i, v in zip(best, grid, strict=True)]
        best, before = max(best, *product(*near), key=lambda places: sum(scored(places))), best
    return scored(best)


warnings.filterwarnings("ignore", "All-NaN slice")  # idt, on lost gaze
for name, (stimuli, condition) in ROWS.items():
    trials = load(data_folder(), condition, [0], stimuli)
    results = {"ours": scores(sum(tally(trial, detect(trial.samples)) for trial in trials))}
    results |= {peer: best_scores(trials, *PEERS[peer]) for peer in PEERS}
    for who, (kappa, f1) in results.items():
        report(f"{name}: {who}, kappa", kappa, note=f"event F1 {f1:.3f}")
