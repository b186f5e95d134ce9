"""Fits the fixation detector's thresholds, and scores that with whole participants left out.

Takes about seven minutes, and needs the package cma. The shipped rules were then adjusted by hand.
"""

import cma
import numpy as np

from common import data_folder
from gazegraph.fixations.rules import Rules
from lund import (
    CONDITIONS,
    MOVING,
    detect,
    lateness_ms,
    load,
    looks_in,
    noisy_simulated,
    pursuits,
    report_agreement,
    report_pursuit,
    saccades,
    scores,
    simulated,
    stares,
    tally,
    tally_pursuit,
)

FOLDS = 4
START = Rules(
    window_s=(0.006, 0.012, 0.028),
    leave_fine=(0.15, 6.0),
    leave_coarse=(0.6, 3.5),
    away=(0.3, 2.0),
    edge=(0.03, 1.0),
    rest_fine=(0.2, 4.0),
    rest_middle=(0.25, 3.5),
    drift_deg_s=2.0,
    lead_s=0.005,
    flight_s=0.006,
    landing_s=0.004,
    settle_s=0.035,
    hiding_deg=0.1,
    wobbling_deg=1.0,
    reopen_s=0.02,
    stretch=1.1,
    glide_window_s=0.1,
    glide_lag_s=0.02,
    glide_noise_deg=0.15,
    glide_floor=(0.1, 2.5),
    start_floor=(0.2, 2.5),
    steady_share=0.8,
    speeding=1.3,
    pursuit=(1.0, 4.0),
)
WEIGHTS = {
    "native": 4.0,
    "60 Hz": 2.0,
    "noise": 2.0,
    "60 Hz + noise": 1.5,
    "video": 1.0,
    "dots": 2.0,
}
SIMULATED = [trial for _, trial in simulated(seed=0)]
SLOW = [trial for _, trial in noisy_simulated(seed=0, slowness=2)]
STARES, PURSUITS = stares(), pursuits()


def scaled(start, logs):
    values = iter((np.hstack(start) * np.exp(logs)).tolist())
    return Rules(*(tuple(next(values) for _ in v) if np.ndim(v) else next(values) for v in start))


def count(trials, rules):
    """Return the counts for looks, for pursuit and for saccades."""
    found = [(trial, detect(trial.samples, rules)) for trial in trials]
    return [sum(way(*pair) for pair in found) for way in (tally, tally_pursuit, saccades)]


def merit(rules, training):
    """Reward agreement with the coder. Simulated trackers keep the rules from suiting one lab."""
    total = 0.0
    for name, trials in training.items():
        looks, pursuit, _ = count(trials, rules)
        total += WEIGHTS.get(name, 0.4) * np.dot(
            scores(looks), (1, 0.6 if name in CONDITIONS else 0.2)
        )
        # On still images, pursuit is nearly always a false one.
        total += (
            -0.25 * pursuit[2] / pursuit[0] if name in CONDITIONS else 0.15 * scores(pursuit)[0]
        )
    for trial in SIMULATED:
        total += np.dot(scores(tally(trial, detect(trial.samples, rules))), (0.08, 0.3))
    for trial in SLOW:
        late_ms = lateness_ms(trial, detect(trial.samples, rules))
        total -= 0.003 * np.abs(late_ms).mean(axis=0).sum() if len(late_ms) else 1.0
    total -= 0.001 * sum(abs(len(looks_in(detect(samples, rules))) - 3) for samples in PURSUITS)
    return total - 0.0005 * sum(len(detect(samples, rules)) for samples in STARES)


def fit(training, start, step, generations):
    options = {"verbose": -9, "seed": 1, "CMA_diagonal": True}
    search = cma.CMAEvolutionStrategy(np.zeros(len(np.hstack(start))), step, options)
    for _ in range(generations):
        tried = search.ask()
        costs = [0.004 * logs @ logs - merit(scaled(start, logs), training) for logs in tried]
        search.tell(tried, costs)
    return scaled(start, search.mean)


def only(study, observers):
    return {name: [t for t in trials if t.observer in observers] for name, trials in study.items()}


def lund2013(seeds):
    still = {name: load(data_folder(), c, seeds) for name, c in CONDITIONS.items()}
    return still | {name: load(data_folder(), c, seeds, on) for name, (on, c) in MOVING.items()}


if __name__ == "__main__":
    training, test = lund2013(seeds=[10]), lund2013(seeds=range(5))
    observers = sorted({trial.observer for trials in test.values() for trial in trials})
    counts = {name: [] for name in test}
    for fold in range(FOLDS):
        left_out = observers[fold::FOLDS]
        rules = fit(only(training, set(observers) - set(left_out)), START, 0.2, 80)
        for observer in left_out:
            for name, trials in only(test, {observer}).items():
                if trials:
                    counts[name].append(count(trials, rules))
    for name, by_observer in counts.items():
        looks, pursuit, steps = zip(*by_observer, strict=True)
        report_agreement(name, looks)
        report_pursuit(name, pursuit, steps)
    print("the shipped rules, refitted to everyone:", fit(training, Rules(), 0.1, 130))
