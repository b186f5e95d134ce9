"""Lund2013 as it is and degraded, and the agreement of fixations with its first coder."""

import math
import sys
from itertools import pairwise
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
from synthetic_gaze import TRACKERS, Tracker, coloured, follow, simulate, stare

SCREEN = Screen.measured((1024, 768), 38, 67)
FIXATION, SACCADE, PURSUIT = 1, 2, 4


class Condition(NamedTuple):
    rate_hz: float | None = None
    noise_deg: float = 0.0
    remote: bool = False
    """Makes the noise coloured, and adds spikes and bursts of lost samples."""
    colour_s: float = 0.0
    """The time constant of the noise; 0 is white."""


CONDITIONS = {
    "native": Condition(),
    "60 Hz": Condition(60),
    "noise": Condition(None, 0.3),
    "60 Hz + noise": Condition(60, 0.3),
    "30 Hz": Condition(30, 0.05),
    "remote, 120 Hz": Condition(120, 0.2, remote=True),
    "remote, 250 Hz": Condition(250, 0.15, remote=True),
}
# White noise of 0.15° an axis is 0.3° RMS from sample to sample, and so is the first coloured one.
NOISY = {
    "300 Hz, white 0.15°": Condition(300, 0.15),
    "300 Hz, white 0.3°": Condition(300, 0.3),
    "300 Hz, coloured 0.2°": Condition(300, 0.2, colour_s=0.004),
    "300 Hz, coloured 0.3°": Condition(300, 0.3, colour_s=0.015),
}
MOVING = {
    stimuli + suffix: (stimuli, CONDITIONS[condition])
    for stimuli in ("video", "dots")
    for suffix, condition in {"": "native", ", 60 Hz": "60 Hz", ", noise": "noise"}.items()
}

TARGETS = {
    "native": (0.84, 0.94),
    "60 Hz": (0.79, None),
    "noise": (0.82, None),
    "60 Hz + noise": (0.74, 0.85),
    "video": (0.87, None),
    "dots": (0.80, None),
}


class Trial(NamedTuple):
    observer: str
    samples: Samples
    coded: np.ndarray
    """Whether the coder put each sample in a fixation."""
    spans: np.ndarray
    labels: np.ndarray | None = None
    """The coder's label for each sample."""


def runs(mask):
    """Return the first index and the stop of each run of True."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def degraded(table, condition, rng, looks):
    time_s = table.time_s.to_numpy()
    if condition.rate_hz:
        ticks = np.arange(time_s[0], time_s[-1], 1 / condition.rate_hz)
        nearest = np.unique(np.searchsorted((time_s[1:] + time_s[:-1]) / 2, ticks))
        table, time_s = table.iloc[nearest], time_s[nearest]
    noise = rng.normal(size=(len(table), 2))
    if condition.colour_s:
        noise = np.column_stack(
            [coloured(n, condition.colour_s, condition.rate_hz) for n in noise.T]
        )
    if condition.remote:
        slow = pd.DataFrame(rng.normal(size=noise.shape)).ewm(span=condition.rate_hz * 0.05).mean()
        noise = 0.8 * noise + 0.6 * slow.to_numpy() / slow.to_numpy().std()
        noise[rng.random(len(noise)) < 0.01] *= 10
        for start in np.flatnonzero(rng.random(len(noise)) < 3 / condition.rate_hz):
            noise[start : start + math.ceil(rng.exponential(0.02) * condition.rate_hz)] = math.nan
    x, y = (table[["x", "y"]].to_numpy() + noise * condition.noise_deg * SCREEN.px_per_degree).T
    labels = table.coder_mn.to_numpy()
    coded = np.isin(labels, looks)
    samples = Samples(time_s, x.copy(), y.copy())
    return Trial(table.observer.iloc[0], samples, coded, runs(coded), labels)


def read(data, stimuli):
    """Return the tables of the trials on `images`, `video` or `dots`."""
    paths = sorted(
        (data / "lund2013" / ("samples" if stimuli == "images" else "moving")).glob("*.csv")
    )
    return [pd.read_csv(path) for path in paths if ("_dot_" in path.name) == (stimuli == "dots")]


def load(data, condition, seeds, stimuli="images"):
    """On moving stimuli, what is scored is a look: a run of fixation or pursuit."""
    tables = read(data, stimuli)
    looks = [FIXATION] if stimuli == "images" else [FIXATION, PURSUIT]
    generators = map(np.random.default_rng, seeds if condition.noise_deg else [0])
    return [degraded(table, condition, rng, looks) for rng in generators for table in tables]


def detect(samples, rules=None):
    detector = FixationDetector(SCREEN, Settings(), rules)
    return detector.push(samples)[1] + detector.interrupt()


def looks_in(events):
    return [event for event in events if event.kind == "fixation_end"]


def spans_of(trial, looks):
    return np.searchsorted(trial.samples.time_s, np.reshape([e[2:4] for e in looks], (-1, 2)))


def overlaps(found, coded):
    """Return the samples that each pair of spans shares, and whether its IoU is above 0.5."""
    (a, b), (c, d) = found.T[:, :, None], coded.T
    shared = np.maximum(np.minimum(b, d) - np.maximum(a, c), 0)
    return shared, 2 * shared > b - a + d - c - shared


def compare(found, coded, samples):
    """Count samples (all, coded, found, both) and spans (coded, found, matched)."""
    shared, matched = overlaps(found, coded)
    lengths = np.diff(coded).sum(), np.diff(found).sum()
    return np.array([samples, *lengths, shared.sum(), len(coded), len(found), matched.sum()])


def tally(trial, events):
    return compare(spans_of(trial, looks_in(events)), trial.spans, len(trial.coded))


def tally_pursuit(trial, events):
    found = spans_of(trial, [look for look in looks_in(events) if look.pursuit])
    return compare(found, runs(trial.labels == PURSUIT), len(trial.coded))


def saccades(trial, events):
    """Count the coder's saccades, and ours: steps from look to look with no gap between."""
    kinds = [event.kind for event in events if event.kind in ("fixation_end", "gap_start")]
    found = sum(before == after == "fixation_end" for before, after in pairwise(kinds))
    return np.array([len(runs(trial.labels == SACCADE)), found])


def lateness_ms(trial, events):
    """Return how much later than the coder's each matched fixation starts and ends."""
    found, time_s = spans_of(trial, looks_in(events)), trial.samples.time_s
    ours, theirs = np.nonzero(overlaps(found, trial.spans)[1])
    found_s, coded_s = (time_s.take(s, mode="clip") for s in (found[ours], trial.spans[theirs]))
    return 1e3 * (found_s - coded_s)


def scores(counts):
    """Return Cohen's kappa over samples, and F1 over fixations matched at IoU above 0.5."""
    total, coded, found, both, n_coded, n_found, matched = counts
    chance = (coded * found + (total - coded) * (total - found)) / total**2
    agreement = (total - coded - found + 2 * both) / total
    return (agreement - chance) / (1 - chance), 2 * matched / (n_coded + n_found)


def as_trial(samples, truth):
    spans = np.searchsorted(samples.time_s, truth[:, :2])
    coded = np.searchsorted(truth[:, :2].ravel(), samples.time_s, side="right") % 2 == 1
    return Trial("", samples, coded, spans)


def simulated(seed):
    """Yield a name and a trial for each simulated tracker."""
    for name, tracker in TRACKERS.items():
        fixations = 60 if tracker.rate_hz < 500 else 15
        yield name, as_trial(*simulate(tracker, SCREEN.px_per_degree, fixations, seed))


def noisy_simulated(seed, slowness):
    """Yield the same for the noisy trackers, with saccades that take `slowness` times as long."""
    for name, (rate_hz, noise_deg, _, colour_s) in NOISY.items():
        tracker = Tracker(rate_hz, noise_deg, colour_s)
        yield name, as_trial(*simulate(tracker, SCREEN.px_per_degree, 100, seed, slowness))


def stares():
    return [stare(t, SCREEN.px_per_degree, 30) for t in TRACKERS.values() if t.rate_hz < 500]


def pursuits():
    """Return recordings of three looks, of which the second is a pursuit."""
    trackers = [t for t in TRACKERS.values() if t.rate_hz < 500] + [Tracker(300, 0.3)]
    ways = (5, math.inf), (15, math.inf), (25, math.inf), (15, 5)
    return [
        follow(tracker, SCREEN.px_per_degree, speed_deg_s, 2.0, radius_deg, seed)[0]
        for tracker in trackers
        for seed, (speed_deg_s, radius_deg) in enumerate(ways)
    ]


def with_intervals(by_observer):
    """Return both scores, each with a 95% interval from resampling the participants."""
    counts = np.array(by_observer)
    drawn = np.random.default_rng(0).choice(counts, (2000, len(counts))).sum(axis=1)
    intervals = np.percentile(scores(drawn.T), [2.5, 97.5], axis=1).T
    notes = [f"{low:.3f} to {high:.3f}" for low, high in intervals]
    return list(zip(scores(counts.sum(axis=0)), notes, strict=True))


def report_agreement(name, by_observer):
    rows = ("kappa", "event F1"), with_intervals(by_observer), TARGETS.get(name, (None,) * 2)
    for what, (value, note), target in zip(*rows, strict=True):
        report(f"{name}: {what}", value, at_least=target, note=note)


def report_pursuit(name, pursuit_by_observer, saccades_by_observer):
    if name not in MOVING:
        total, _, found, *_ = sum(pursuit_by_observer)
        report(f"{name}: share of samples marked as pursuit", found / total)
        return
    kappa, note = with_intervals(pursuit_by_observer)[0]
    report(
        f"{name}: kappa for pursuit", kappa, at_least=0.62 if name == "video" else None, note=note
    )
    coded, found = sum(saccades_by_observer)
    off, most = 100 * abs(found / coded - 1), 10 if name in TARGETS else None
    report(
        f"{name}: saccades, % off the coder's count", off, at_most=most, note=f"{found} for {coded}"
    )
