"""Made-up gaze with known fixations, and a short way through the pipeline."""

import numpy as np

from gazegraph.geometry import Screen
from gazegraph.inputs import Fixation, Samples
from gazegraph.pipeline.pipeline import Pipeline

SCREEN = Screen((1280, 720), 30.0)
A, B, C = (200.0, 200.0), (700.0, 200.0), (700.0, 600.0)


def looks(*points, start_s=0.0, each_s=0.25, saccade_s=0.05):
    """Return a ready-made fixation of 200 ms on each point, one every 250 ms."""
    return [
        Fixation(start_s + i * each_s, start_s + (i + 1) * each_s - saccade_s, *point)
        for i, point in enumerate(points)
    ]


def samples(*stays, start_s=0.0, rate_hz=500, seed=0):
    """Return gaze that rests on each (point, seconds) in turn. "lost" is NaN; "hole" is nothing."""
    rows, done = [], 0
    for point, seconds in stays:
        count = round(seconds * rate_hz)
        if point != "hole":
            x, y = (np.nan, np.nan) if point == "lost" else point
            rows += [(start_s + (done + i) / rate_hz, x, y) for i in range(count)]
        done += count
    time_s, x, y = np.array(rows).T.copy()
    noise = np.random.default_rng(seed).normal(0, 0.5, (2, len(x)))
    return Samples(time_s, x + noise[0], y + noise[1])


def run(*inputs, screen=SCREEN, **options):
    """Return the finished pipeline and all its events."""
    pipeline = Pipeline(screen, **options)
    events = [event for item in inputs for event in pipeline.push(item)]
    return pipeline, events + pipeline.finish()


def of_kind(events, kind):
    return [event for event in events if event.kind == kind]
