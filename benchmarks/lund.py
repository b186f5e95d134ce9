"""Lund2013 as it is and degraded, and the agreement of fixations with its first coder."""

import math
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from common import report
from gazegraph.fixations import FixationDetector
from gazegraph.geometry import Screen
from gazegraph.inputs import Samples
from gazegraph.settings import Settings

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from synthetic_gaze import TRACKERS, simulate, stare

SCREEN = Screen.measured((1024, 768), 38, 67)


class Condition(NamedTuple):
    rate_hz: float | None = None
    noise_deg: float = 0.0
    remote: bool = False
    """Makes the noise coloured, and adds spikes and bursts of lost samples."""


CONDITIONS = {
    "native": Condition(),
    "60 Hz": Condition(60),
    "noise": Condition(None, 0.3),
    "60 Hz + noise": Condition(60, 0.3),
    "30 Hz": Condition(30, 0.05),
    "remote, 120 Hz": Condition(120, 0.2, remote=True),
    "remote, 250 Hz": Condition(250, 0.15, remote=True),
}

TARGETS = {
    "native": (0.84, 0.94),
    "60 Hz": (0.79, None),
    "noise": (0.82, None),
    "60 Hz + noise": (0.74, 0.85),
}


class Trial(NamedTuple):
    observer: str
    samples: Samples
    coded: np.ndarray
    """Whether the coder put each sample in a fixation."""
    spans: np.ndarray


def runs(mask):
    """Return the first index and the stop of each run of True."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def degraded(table, condition, rng):
    time_s = table.time_s.to_numpy()
    if condition.rate_hz:
        ticks = np.arange(time_s[0], time_s[-1], 1 / condition.rate_hz)
        nearest = np.unique(np.searchsorted((time_s[1:] + time_s[:-1]) / 2, ticks))
        table, time_s = table.iloc[nearest], time_s[nearest]
    noise = rng.normal(size=(len(table), 2))
    if condition.remote:
        slow = pd.DataFrame(rng.normal(size=noise.shape)).ewm(span=condition.rate_hz * 0.05).mean()
        noise = 0.8 * noise + 0.6 * slow.to_numpy() / slow.to_numpy().std()
        noise[rng.random(len(noise)) < 0.01] *= 10
        for start in np.flatnonzero(rng.random(len(noise)) < 3 / condition.rate_hz):
            noise[start : start + math.ceil(rng.exponential(0.02) * condition.rate_hz)] = math.nan
    x, y = (table[["x", "y"]].to_numpy() + noise * condition.noise_deg * SCREEN.px_per_degree).T
    coded = table.coder_mn.to_numpy() == 1
    return Trial(table.observer.iloc[0], Samples(time_s, x.copy(), y.copy()), coded, runs(coded))


def load(data, condition, seeds):
    tables = [pd.read_csv(path) for path in sorted((data / "lund2013" / "samples").glob("*.csv"))]
    generators = map(np.random.default_rng, seeds if condition.noise_deg else [0])
    return [degraded(table, condition, rng) for rng in generators for table in tables]


def detect(samples, rules=None):
    detector = FixationDetector(SCREEN, Settings(), rules)
    return detector.push(samples)[1] + detector.interrupt()


def tally(trial, events):
    """Count samples (all, coded, found, both) and fixations (coded, found, matched)."""
    edges = [event[2:4] for event in events if event.kind == "fixation_end"]
    found = np.searchsorted(trial.samples.time_s, np.reshape(edges, (-1, 2)))
    (a, b), (c, d) = found.T[:, :, None], trial.spans.T
    overlap = np.maximum(np.minimum(b, d) - np.maximum(a, c), 0)
    matched = np.count_nonzero(2 * overlap > b - a + d - c - overlap)
    samples = len(trial.coded), (d - c).sum(), (b - a).sum(), overlap.sum()
    return np.array([*samples, len(c), len(a), matched])


def scores(counts):
    """Return Cohen's kappa over samples, and F1 over fixations matched at IoU above 0.5."""
    total, coded, found, both, n_coded, n_found, matched = counts
    chance = (coded * found + (total - coded) * (total - found)) / total**2
    agreement = (total - coded - found + 2 * both) / total
    return (agreement - chance) / (1 - chance), 2 * matched / (n_coded + n_found)


def simulated(seed):
    """Yield a name and a trial for each simulated tracker."""
    for name, tracker in TRACKERS.items():
        fixations = 60 if tracker.rate_hz < 500 else 15
        samples, truth = simulate(tracker, SCREEN.px_per_degree, fixations, seed)
        spans = np.searchsorted(samples.time_s, truth[:, :2])
        coded = np.searchsorted(truth[:, :2].ravel(), samples.time_s, side="right") % 2 == 1
        yield name, Trial("", samples, coded, spans)


def stares():
    return [stare(t, SCREEN.px_per_degree, 30) for t in TRACKERS.values() if t.rate_hz < 500]


def report_agreement(name, by_observer):
    """Print both scores, with 95% intervals from resampling the participants."""
    counts = np.array(by_observer)
    drawn = np.random.default_rng(0).choice(counts, (2000, len(counts))).sum(axis=1)
    intervals = np.percentile(scores(drawn.T), [2.5, 97.5], axis=1).T
    rows = ("kappa", "event F1"), scores(counts.sum(axis=0)), TARGETS.get(name, (None,) * 2)
    for what, value, target, (low, high) in zip(*rows, intervals, strict=True):
        report(f"{name}: {what}", value, at_least=target, note=f"{low:.3f} to {high:.3f}")
