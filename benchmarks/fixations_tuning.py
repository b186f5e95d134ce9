"""Fits the fixation detector's thresholds, and scores that with whole participants left out.

Takes about five minutes, and needs the package cma.
"""

import cma
import numpy as np

from common import data_folder
from gazegraph.fixations.rules import Rules
from lund import CONDITIONS, detect, load, report_agreement, scores, simulated, stares, tally

FOLDS = 4
GENERATIONS = 45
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
)
WEIGHTS = {"native": 2.0, "60 Hz": 2.0, "noise": 2.0, "60 Hz + noise": 1.5}
SIMULATED = [trial for _, trial in simulated(seed=0)]
STARES = stares()


def scaled(logs):
    values = iter((np.hstack(START) * np.exp(logs)).tolist())
    return Rules(*(tuple(next(values) for _ in v) if np.ndim(v) else next(values) for v in START))


def count(trials, rules):
    return sum(tally(trial, detect(trial.samples, rules)) for trial in trials)


def merit(rules, training):
    """Reward agreement with the coder. Simulated trackers keep the rules from suiting one lab."""
    total = 0.0
    for name, trials in training.items():
        total += WEIGHTS.get(name, 0.5) * np.dot(scores(count(trials, rules)), (1, 0.6))
    for trial in SIMULATED:
        total += np.dot(scores(count([trial], rules)), (0.08, 0.3))
    return total - 0.0005 * sum(len(detect(samples, rules)) for samples in STARES)


def fit(training):
    options = {"verbose": -9, "seed": 1, "CMA_diagonal": True}
    search = cma.CMAEvolutionStrategy(np.zeros(len(np.hstack(START))), 0.25, options)
    for _ in range(GENERATIONS):
        tried = search.ask()
        search.tell(tried, [0.004 * logs @ logs - merit(scaled(logs), training) for logs in tried])
    return scaled(search.mean)


def only(study, observers):
    return {name: [t for t in trials if t.observer in observers] for name, trials in study.items()}


if __name__ == "__main__":
    training = {name: load(data_folder(), c, seeds=[10, 11]) for name, c in CONDITIONS.items()}
    test = {name: load(data_folder(), c, seeds=range(5)) for name, c in CONDITIONS.items()}
    observers = sorted({trial.observer for trial in test["native"]})
    counts = {name: [] for name in test}
    for fold in range(FOLDS):
        left_out = observers[fold::FOLDS]
        rules = fit(only(training, set(observers) - set(left_out)))
        for observer in left_out:
            for name, trials in only(test, {observer}).items():
                counts[name].append(count(trials, rules))
    for name, by_observer in counts.items():
        report_agreement(name, by_observer)
    print("fitted to everyone:", fit(training))
