"""What a frame pays: reading gaze and the current ROI, and the overlay, beside PsychoPy's own."""

import statistics
import threading
import time
import tracemalloc
from pathlib import Path

import numpy as np

from common import report, scratch
from flip_timer import flips_timed
from lab import simulated_lab

FRAMES = 400


def per_frame_us(win, *works, summary=statistics.median):
    """Time each piece of work once in every frame of a 120 Hz loop."""
    times = [[] for _ in works]
    for _ in range(FRAMES):
        for work, own in zip(works, times, strict=True):
            start = time.perf_counter()
            work()
            own.append(1e6 * (time.perf_counter() - start))
        win.flip()
        time.sleep(1 / 120)
    return [summary(own) for own in times]


def within_flip_us(win, flips):
    spent_s = [0.0]
    with flips_timed(win, flips, spent_s):
        per_frame_us(win, lambda: spent_s.append(0.0))
    return 1e6 * statistics.median(spent_s)


def reading(win, gaze, picture, tracker):
    from psychopy import visual

    rng = np.random.default_rng(0)
    places = rng.uniform(-300, 300, (50, 2))
    stock = [visual.ROI(win, device=tracker, shape="rectangle", pos=p, size=60) for p in places]
    shapes = {f"roi{i}": visual.Rect(win, pos=p, size=60) for i, p in enumerate(places)}
    with gaze.trial(picture) as trial:
        # Following the image and the ROIs is part of the cost, and happens within the flip.
        def ours():
            gaze.running.flips.after[0]()
            return trial.gaze, trial.current_roi, trial.current_defined_rois

        (own,), (peer,) = per_frame_us(win, ours), per_frame_us(win, tracker.getPosition)
        note = f"{own:.1f} against {peer:.0f} us"
        report("gaze and ROI: times cheaper than getPosition", peer / own, at_least=25, note=note)
        (alone,) = per_frame_us(win, lambda: trial.gaze)
        report("gaze alone: times cheaper than getPosition", peer / alone, note=f"{alone:.1f} us")
        report("all that a flip does for a trial: us", within_flip_us(win, gaze.running.flips))
        trial.add_rois(shapes)
        (own,) = per_frame_us(win, ours)
        (peer,) = per_frame_us(win, lambda: [roi.isLookedIn for roi in stock])
        note = f"{own:.1f} against {peer:.0f} us"
        report(
            "50 stimuli as ROIs: times cheaper than visual.ROI", peer / own, at_least=200, note=note
        )
        moving(win, gaze, list(shapes.values()), stock)


def mover(shapes):
    rng = np.random.default_rng(1)

    def move():
        for shape, pos in zip(shapes, rng.uniform(-300, 300, (len(shapes), 2)), strict=True):
            shape.pos = pos

    return move


def other_threads_us(win, *works):
    """Return each work's time in a frame, and the CPU time of gazegraph's threads in one."""

    def spent_s():
        own = [thread for thread in threading.enumerate() if thread.name.startswith("gazegraph")]
        return sum(time.clock_gettime(time.pthread_getcpuclockid(thread.ident)) for thread in own)

    before_s, times_us = spent_s(), per_frame_us(win, *works)
    return *times_us, 1e6 * (spent_s() - before_s) / FRAMES


def moving(win, gaze, shapes, stock):
    """Setting the positions is PsychoPy's cost, and is left out on both sides."""
    (idle,) = other_threads_us(win)
    _, own, threads = other_threads_us(win, mover(shapes), gaze.running.flips.after[0])
    _, peer = per_frame_us(win, mover(stock), lambda: [roi.isLookedIn for roi in stock])
    report("50 moving ROIs: ms added to a frame", own / 1000, at_most=0.5)
    note = f"{own:.0f} against {peer:.0f} us"
    report("50 moving ROIs: times cheaper than visual.ROI", peer / own, at_least=20, note=note)
    report("50 moving ROIs: ms a frame on other threads", (threads - idle) / 1000)


def memory(win, gaze, picture):
    """Five minutes at 60 Hz are 18,000 frames. They are not waited for, nor drawn."""
    from psychopy import visual

    shapes = {f"roi{i}": visual.Circle(win, radius=40) for i in range(5)}
    move = mover(list(shapes.values()))
    with gaze.trial(picture, rois=shapes) as trial:
        win.flip()
        tracemalloc.start()
        for _ in range(18_000):
            move()
            gaze.running.flips.after[0]()
    while not (trial.settled and trial.settled.closed):  # until then, its moves are kept twice
        time.sleep(0.1)
    time.sleep(1)  # for the recording's queue
    report(
        "five moving ROIs: MB kept after five minutes",
        tracemalloc.get_traced_memory()[0] / 1e6,
        at_most=10,
    )
    tracemalloc.stop()


def long_trial(win, picture):
    """A stream of fixations: 10 or 10,000 at once, and then one at every fourth frame."""
    import pylsl

    from psychopy_gazegraph import GazeSession

    info = pylsl.StreamInfo("looks", "Fixations", 3, 0, "double64", "looks")
    info.set_channel_labels(["x", "y", "duration"])
    info.set_channel_units(["pixels", "pixels", "seconds"])
    outlet, rng, costs_us = pylsl.StreamOutlet(info), np.random.default_rng(0), []
    places = rng.uniform((400, 120), (880, 600), (12, 2))

    def look(duration_s):
        outlet.push_sample([*places[rng.integers(12)] + rng.normal(0, 5, 2), duration_s])

    for count in 10, 10_000:
        with GazeSession(win, "s", False, stream="looks") as gaze, gaze.trial(picture) as trial:
            win.flip()
            for _ in range(count):
                look(1e-4)
                time.sleep(3e-4)
            time.sleep(2)
            frames = iter(range(FRAMES))

            def read(trial=trial):
                return trial.rois, trial.transitions, trial.verdict, trial.state, trial.look_s()

            _, own, threads = other_threads_us(
                win, lambda f=frames: next(f) % 4 or look(0.02), read
            )
            assert len(trial.recorded.fixations) >= count
            costs_us.append(own + threads)
    note = "{1:.0f} against {0:.0f} us, all threads".format(*costs_us)
    report(
        "a frame after 10,000 fixations, over one after 10",
        costs_us[1] / costs_us[0],
        at_most=1.25,
        note=note,
    )


def overlay(win):
    """20 ROIs and 40 transitions that change at every 30th frame, and gaze that moves at each."""
    from types import SimpleNamespace

    from psychopy import visual

    from gazegraph.rois.snapshot import Roi
    from psychopy_gazegraph.coder.overlay import Overlay

    rng, frame = np.random.default_rng(0), iter(range(10**9))
    rois = tuple(Roi(i + 1, *rng.uniform(-300, 300, 2), 0, 0, 0, 0, 1, 0.3, 0) for i in range(20))
    links = {(i % 20 + 1, (i + 1 + i // 20) % 20 + 1): 1 + i % 3 for i in range(40)}
    graph = SimpleNamespace(version=0, px_per_degree=(30, 30))
    viewing = SimpleNamespace(graph=graph, is_on=True, stimulus=SimpleNamespace(kind="image"))
    picture = SimpleNamespace(viewing=viewing, placement=None)
    picture.graph, picture.to_window = lambda: (rois, links), lambda x, y: (x, y)
    trial = SimpleNamespace(pictures=[picture], screen=SimpleNamespace(movies={}))
    own, dot = Overlay(win), visual.Circle(win, radius=7, fillColor="red")
    circles = [visual.Circle(win, radius=40, fillColor=None, lineColor="white") for _ in rois]
    lines = [visual.Line(win, lineWidth=2 * count) for count in links.values()]

    def ours():
        count = next(frame)
        graph.version = count // 30
        own.draw(trial, (count % 100, 0))

    def stock():
        dot.pos = (count := next(frame)) % 100, 0
        if count % 30 == 0:
            for circle, roi in zip(circles, rois, strict=True):
                circle.pos, circle.size = (roi.x, roi.y), 80
            for line, (a, b) in zip(lines, links, strict=True):
                line.start, line.end = rois[a - 1][1:3], rois[b - 1][1:3]
        for shape in *circles, *lines, dot:
            shape.draw()

    (own_us,), (peer_us,) = (per_frame_us(win, f, summary=statistics.mean) for f in (ours, stock))
    note = f"{own_us:.0f} against {peer_us:.0f} us"
    report("overlay: times cheaper than Circle and Line", peer_us / own_us, at_least=20, note=note)


def measure():
    from psychopy import logging, visual
    from psychopy.iohub import launchHubServer

    from psychopy_gazegraph import GazeSession
    from psychopy_gazegraph.demo.sample_images import write_sample_images

    logging.console.setLevel(logging.CRITICAL)
    win = visual.Window((1280, 720), monitor="lab", units="pix", checkTiming=False)
    overlay(win)
    hub = launchHubServer(window=win, **{"eyetracker.hw.mouse.EyeTracker": {"name": "tracker"}})
    try:
        hub.devices.tracker.setRecordingState(True)
        picture = visual.ImageStim(win, write_sample_images(Path(scratch.name))[0])
        with GazeSession(win, "s", Path(scratch.name, "s.xdf"), timeout_s=30) as gaze:
            reading(win, gaze, picture, hub.devices.tracker)
            memory(win, gaze, picture)
        long_trial(win, picture)
    finally:
        hub.quit()
        win.close()


if __name__ == "__main__":
    with simulated_lab():
        measure()
