"""A long run at 2,000 Hz with a fault every few seconds, and eight hours through the pipeline.

Usage: python benchmarks/soak.py [SECONDS]
"""

import itertools
import logging
import multiprocessing
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pylsl
import pyxdf

from common import keep_lsl_on_loopback, report, scratch
from gazegraph.geometry import Stimulus
from gazegraph.inputs import Samples, TrialEnd, TrialStart
from gazegraph.io import read
from gazegraph.pipeline.pipeline import Pipeline
from live_gaze import SCREEN, gaze_info, viewer
from psychopy_gazegraph.live.consumer import Consumer
from psychopy_gazegraph.lsl.link import now

RATE_HZ, STRETCH_S, TRIAL_S = 2000, 3, 3.0
FAULTS = (
    *("none", "swapped", "wild", "hole", "jump", "frozen", "jump back", "backlog", "restart"),
    *("repeated", "lost", "new id"),
)


def damaged(fault, gaze, true_s):
    """Return a stretch's gaze, stamps and times to send, with the fault a second into it."""
    order, gaze, stamps_s, due_s = np.arange(len(gaze)), gaze.copy(), true_s.copy(), true_s.copy()
    if fault == "swapped":
        order[2000:2100] = order[2000:2100].reshape(-1, 2)[:, ::-1].ravel()
    elif fault == "repeated":
        order = np.r_[order[:2000], order[1800:]]
    elif fault == "hole":
        order = np.r_[order[:2000], order[3500:]]
    elif fault == "wild":
        stamps_s[2000] = 4e9
    elif fault == "frozen":
        gaze[2000:4000] = gaze[2000]
    elif fault == "lost":
        gaze[2000:3500] = np.nan
    elif fault == "backlog":
        due_s[2000:5000] = due_s[5000]
    return gaze[order].tolist(), stamps_s[order].tolist(), due_s[order].tolist()


def wait_until_taken(taken, count):
    deadline_s = now() + 20
    while taken.value < count and now() < deadline_s:
        time.sleep(0.01)


def send(pipe, taken, seconds):
    gaze, outlet, source_id, shift_s, count, wild = viewer(60, RATE_HZ), None, "a", 0.0, 0, 0
    for stretch, fault in zip(range(seconds // STRETCH_S), itertools.cycle(FAULTS)):
        if outlet is None or fault in ("restart", "new id"):
            wait_until_taken(taken, count)  # LSL drops the rest when an outlet closes
            outlet, source_id = None, source_id + "a" * (fault == "new id")
            outlet = pylsl.StreamOutlet(gaze_info(RATE_HZ, source_id))
            assert outlet.wait_for_consumers(60)
            start_s = now()
        shift_s += {"jump": -72_000, "jump back": 72_000}.get(fault, 0)
        rows = np.arange(STRETCH_S * RATE_HZ)
        part = gaze[(stretch * len(rows) + rows) % len(gaze)]
        for row, stamp_s, due_s in zip(
            *damaged(fault, part, start_s + rows / RATE_HZ), strict=True
        ):
            if due_s > now():
                time.sleep(max(due_s - now(), 0))
            outlet.push_sample([*row, count], stamp_s + shift_s)
            count += 1
        start_s, wild = start_s + STRETCH_S, wild + (fault == "wild")
    wait_until_taken(taken, count)
    pipe.send((count, wild))
    pipe.recv()


def soak(seconds):
    pipe, other_end = multiprocessing.Pipe()
    context, path = multiprocessing.get_context("spawn"), Path(scratch.name, "soak.xdf")
    taken = context.RawValue("q")
    sender = context.Process(target=send, args=[other_end, taken, seconds], daemon=True)
    sender.start()
    consumer = Consumer(SCREEN, record=path, sends_markers=True, timeout_s=60)
    delays_s, trials, process = [], [], psutil.Process()

    def note(fed, events):
        if not fed:
            taken.value = consumer.health().samples
        if fed and isinstance(fed[-1], Samples):
            delays_s.append(now() - consumer.pipeline.clock_s)

    consumer.listen(note)
    while not pipe.poll() and sender.is_alive():
        stimulus = Stimulus(f"{len(trials) % 20}.jpg")
        consumer.feed_now(lambda now_s, stimulus=stimulus: TrialStart(now_s, stimulus))
        if len(trials) % 5 == 4:
            sum(range(30_000_000))  # a stalled frame loop, which keeps the GIL throughout
        pipe.poll(TRIAL_S)
        consumer.feed_now(TrialEnd)
        trials.append(
            (process.memory_info().rss / 1e6, np.median(delays_s) if delays_s else np.nan)
        )
        delays_s.clear()
    sent, wild = pipe.recv()
    consumer.close()
    pipe.send("done")
    sender.join()

    streams, _ = pyxdf.load_xdf(
        path, [{"type": "Gaze"}], synchronize_clocks=False, dejitter_timestamps=False
    )
    counter = np.concatenate([stream["time_series"][:, 2] for stream in streams])
    wrong = abs(sent - len(counter)) + np.count_nonzero(
        counter[:sent] != np.arange(sent)[: len(counter)]
    )
    report("samples lost, doubled or reordered in the file", wrong, at_most=0, note=f"of {sent}")
    inputs, replay = read(path).inputs, Pipeline(SCREEN)
    fed = sum(len(item.time_s) for item in inputs if isinstance(item, Samples))
    report("samples kept from the pipeline, beyond the wild ones", sent - wild - fed, at_most=0)
    for item in inputs:
        replay.push(item)
    pairs = zip(replay.trials, consumer.pipeline.trials, strict=True)
    differ = sum(
        repr((a.gaze().tolist(), a.faults)) != repr((b.gaze().tolist(), b.faults)) for a, b in pairs
    )
    report("trials whose replay differs", differ, at_most=0, note=f"of {len(trials)}")
    memory_mb, delay_s = np.array(trials).T
    third = max(len(trials) // 3, 1)
    early, late = (1e3 * np.nanmedian(part) for part in (delay_s[:third], delay_s[-third:]))
    note = f"{late:.2f} / {early:.2f} ms"
    report("delay to the pipeline, last third over first", late / early, at_most=1.5, note=note)
    grown_mb = memory_mb[-1] - memory_mb[third]
    report(
        "memory gained after the first third, MB",
        grown_mb,
        at_most=10,
        note=f"of {memory_mb[-1]:.0f}",
    )
    print("faults seen:", ", ".join(sorted({f for v in replay.trials for f in v.faults})))


def eight_hours():
    """Push 4 s trials on 20 images in half seconds."""
    pipeline, (x, y), hours_s = Pipeline(SCREEN), viewer(60, RATE_HZ).T.copy(), []
    steps_s = np.arange(1000) / RATE_HZ
    for hour in range(8):
        began_s = time.process_time()
        for half in range(hour * 7200, (hour + 1) * 7200):
            if half % 8 == 0:
                image = f"{half // 8 % 20}.jpg"
                pipeline.push(TrialStart(half / 2, Stimulus(image)))
            elif half % 8 == 7:
                pipeline.push(TrialEnd(half / 2))
            rows = slice(half % 120 * 1000, half % 120 * 1000 + 1000)
            pipeline.push(Samples(half / 2 + steps_s, x[rows], y[rows]))
        hours_s.append(time.process_time() - began_s)
    note = " ".join(f"{1e9 * hour_s / 3600 / RATE_HZ:.0f}" for hour_s in hours_s) + " ns"
    report(
        "cost of a sample, eighth hour over first", hours_s[-1] / hours_s[0], at_most=1.2, note=note
    )


if __name__ == "__main__":
    keep_lsl_on_loopback()
    logging.getLogger("psychopy_gazegraph").addHandler(logging.NullHandler())
    soak(int(sys.argv[1]) if len(sys.argv) > 1 else 36)
    eight_hours()
