"""Gaze with known fixations, spoilt in the ways that real trackers spoil it."""

from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from gazegraph.inputs import Samples


class Tracker(NamedTuple):
    rate_hz: float
    noise_deg: float = 0.0
    colour_s: float = 0.0
    """The time constant of the noise; 0 is white."""
    filter_s: float = 0.0
    """The time constant of the tracker's own smoothing."""
    spikes_hz: float = 0.0
    dropouts_hz: float = 0.0
    jitter: float = 0.0
    """The timestamps' error, in intervals."""
    rounded: bool = False


def smoothed(values, constant_s, rate_hz):
    keep = np.exp(-1 / (constant_s * rate_hz))
    return lfilter([1 - keep], [1, -keep], values - values[0], axis=0) + values[0]


def coloured(white, constant_s, rate_hz):
    noise = smoothed(np.append(0, white), constant_s, rate_hz)[1:]
    return noise / noise.real.std()


def simulate(tracker, px_per_degree, fixations=30, seed=0, slowness=1.0):
    """Return the samples, and a row of onset_s, offset_s, x and y for each true fixation."""
    rng = np.random.default_rng(seed)
    amplitude = np.exp(rng.uniform(np.log(2), np.log(14), fixations))
    places = np.cumsum(amplitude * np.exp(2j * np.pi * rng.random(fixations)))
    saccade_s = slowness * (0.021 + 0.0022 * amplitude)
    fixation_s = 0.12 + rng.gamma(2, 0.1, fixations)
    offsets = np.cumsum(saccade_s + fixation_s) - saccade_s[0]
    edges = np.column_stack([offsets - fixation_s, offsets])

    time_s = np.arange(0, offsets[-1], 1 / tracker.rate_hz)
    whole, part = np.divmod(np.interp(time_s, edges.ravel(), np.arange(2 * fixations) // 2), 1)
    gaze = np.interp(whole + np.sin(part * np.pi / 2) ** 2, np.arange(fixations), places)
    places *= px_per_degree
    truth = np.column_stack([edges, places.real, places.imag])
    return recorded(tracker, time_s, gaze, px_per_degree, rng), truth


def stare(tracker, px_per_degree, duration_s, seed=0):
    """Return the samples of one long fixation."""
    time_s = np.arange(0, duration_s, 1 / tracker.rate_hz)
    gaze = np.full(len(time_s), 10 + 10j)
    return recorded(tracker, time_s, gaze, px_per_degree, np.random.default_rng(seed))


def follow(tracker, px_per_degree, speed_deg_s, duration_s=2.0, radius_deg=np.inf, seed=0):
    """Return a fixation of 0.5 s, a saccade, a pursuit, a saccade and another such fixation.

    The pursuit is a straight line, or a circle. Also return its place as a function of time.
    """

    def target(time_s):
        way = speed_deg_s * (np.clip(time_s, 0.53, 0.53 + duration_s) - 0.53)
        return (
            15
            + 10j
            + (way if np.isinf(radius_deg) else radius_deg * np.expm1(1j * way / radius_deg))
        )

    time_s = np.arange(0, duration_s + 1.06, 1 / tracker.rate_hz)
    edges_s = [0.5, 0.53, duration_s + 0.53, duration_s + 0.56]
    gaze = target(time_s) - 5j * np.sin(np.interp(time_s, edges_s, [1, 0, 0, 1]) * np.pi / 2) ** 2
    samples = recorded(tracker, time_s, gaze, px_per_degree, np.random.default_rng(seed))
    return samples, lambda time_s: target(time_s) * px_per_degree


def recorded(tracker, time_s, gaze, px_per_degree, rng):
    rate_hz = tracker.rate_hz
    noise = rng.normal(size=(len(gaze), 2)) @ [1, 1j]
    if tracker.colour_s:
        noise = coloured(noise, tracker.colour_s, rate_hz)
    gaze += tracker.noise_deg * noise
    if tracker.filter_s:
        gaze = smoothed(gaze, tracker.filter_s, rate_hz)
    spikes = rng.random(len(gaze)) < tracker.spikes_hz / rate_hz
    gaze[spikes] += 3 * np.exp(2j * np.pi * rng.random(spikes.sum()))
    for start_s in time_s[rng.random(len(gaze)) < tracker.dropouts_hz / rate_hz]:
        gaze[slice(*np.searchsorted(time_s, [start_s, start_s + rng.uniform(0, 0.05)]))] = np.nan
    gaze *= px_per_degree
    if tracker.rounded:
        gaze = gaze.round()
    time_s = np.sort(time_s + rng.normal(0, tracker.jitter / rate_hz, len(gaze)))
    return Samples(time_s, gaze.real, gaze.imag)


TRACKERS = {
    "laboratory, 2000 Hz": Tracker(2000, 0.02, colour_s=0.002),
    "whole pixels, 1000 Hz": Tracker(1000, 0.01, rounded=True),
    "coloured noise, 300 Hz": Tracker(300, 0.25, colour_s=0.02),
    "infant, 300 Hz": Tracker(300, 0.5, spikes_hz=2, dropouts_hz=2),
    "smoothed, 120 Hz": Tracker(120, 0.3, filter_s=0.03),
    "jittered, 90 Hz": Tracker(90, 0.15, spikes_hz=1, dropouts_hz=1, jitter=0.25),
    "noisy, 60 Hz": Tracker(60, 0.6, colour_s=0.01),
    "webcam, 30 Hz": Tracker(30, 0.3, jitter=0.1),
}
