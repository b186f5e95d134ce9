"""The fixation detector: agreement with a coder, latency, and speed beside pymovements.

The shipped thresholds were fitted to all of Lund2013. fixations_tuning.py leaves participants out.
"""

from collections import defaultdict

import numpy as np
from pymovements.events import ivt
from pymovements.transforms.numpy import pos2vel

from common import data_folder, median_s, report
from gazegraph.fixations import FixationDetector
from gazegraph.inputs import Samples
from gazegraph.settings import Settings
from lund import (
    CONDITIONS,
    MOVING,
    NOISY,
    SCREEN,
    detect,
    lateness_ms,
    load,
    noisy_simulated,
    report_agreement,
    report_pursuit,
    saccades,
    scores,
    simulated,
    tally,
    tally_pursuit,
)


def delays_ms(trial, events):
    """Yield how long after its own edges, and after the coder's, each fixation was known."""
    time_s = trial.samples.time_s
    coded = time_s[np.minimum(trial.spans, len(time_s) - 1)]
    gaps = np.flatnonzero(np.isnan(trial.samples.x))
    for event in events:
        if event.kind in ("fixation_start", "fixation_end"):
            side = int(event.kind == "fixation_end")
            edge_s = event[2 + side]
            # Whether lost gaze ends a fixation can't be known until it is back or stays away.
            if not np.any((edge_s - 0.002 <= time_s[gaps]) & (time_s[gaps] <= event.known_s)):
                yield f"{event.kind}, longest", 1e3 * (event.known_s - edge_s)
                nearest_s = coded[np.abs(coded[:, side] - edge_s).argmin(), side]
                yield f"{event.kind}, median from the coder's", 1e3 * (event.known_s - nearest_s)


def agreement_and_latency(name, trials):
    counts, delays = defaultdict(lambda: defaultdict(int)), defaultdict(list)
    for trial in trials:
        events = detect(trial.samples)
        for way in (tally, tally_pursuit, saccades):
            counts[way][trial.observer] += way(trial, events)
        for what, delay_ms in delays_ms(trial, events):
            delays[what].append(delay_ms)
    looks, pursuit, steps = (list(by_observer.values()) for by_observer in counts.values())
    report_agreement(name, looks)
    report_pursuit(name, pursuit, steps)
    if name in ("native", "noise", "video"):
        for what, values in delays.items():
            value = max(values) if "longest" in what else np.median(values)
            most = 70 if "_start" in what else 40 if "longest" in what and name == "noise" else 30
            report(f"{name}: {what}, ms", value, at_most=most)


def edges(name, trials):
    late_ms = np.vstack([lateness_ms(trial, detect(trial.samples)) for trial in trials])
    for edge, values in zip(("starts", "ends"), late_ms.T, strict=True):
        low, median, high = np.percentile(values, [25, 50, 75]).round(1)
        report(f"{name}: {edge}, ms late", median, note=f"quartiles {low:g} and {high:g}")


def speed(trials):
    at_500_hz = [trial.samples for trial in trials if trial.samples.time_s[1] < 0.003] * 10
    x, y = (np.concatenate([samples[axis] for samples in at_500_hz]) for axis in (1, 2))
    time_ms = np.arange(len(x)) * 2
    samples = Samples(time_ms / 1000, x, y)
    positions = np.column_stack([x, y]) / SCREEN.px_per_degree
    velocities = pos2vel(positions, sampling_rate=500)
    ours_s = median_s(lambda: detect(samples), 9)
    peer_s = median_s(lambda: ivt(velocities, time_ms), 9)
    whole_s = median_s(lambda: ivt(pos2vel(positions, sampling_rate=500), time_ms), 9)
    report("million samples a second", len(x) / ours_s / 1e6)
    report("pymovements ivt, given its velocities / ours", peer_s / ours_s, at_least=2)
    report("pymovements ivt, from positions / ours", whole_s / ours_s, at_least=2)

    singles = [samples.part(i, i + 1) for i in range(10_000)]

    def one_by_one():
        detector = FixationDetector(SCREEN, Settings())
        for sample in singles:
            detector.push(sample)

    report("a push of one sample, us", median_s(one_by_one) / len(singles) * 1e6)


for name, condition in CONDITIONS.items():
    agreement_and_latency(name, load(data_folder(), condition, seeds=range(5)))
for name, (stimuli, condition) in MOVING.items():
    agreement_and_latency(name, load(data_folder(), condition, range(5), stimuli))
for name, condition in NOISY.items():
    trials = load(data_folder(), condition, seeds=range(5))
    report(f"{name}: kappa", scores(sum(tally(t, detect(t.samples)) for t in trials))[0])
    edges(name, trials)
for saccade, slowness in {"usual": 1, "slow": 2}.items():
    for name, trial in noisy_simulated(seed=1, slowness=slowness):
        edges(f"simulated {saccade} saccades, {name}", [trial])
for name, trial in simulated(seed=1):
    report(f"simulated {name}: event F1", scores(tally(trial, detect(trial.samples)))[1])
speed(load(data_folder(), CONDITIONS["native"], seeds=[0]))
