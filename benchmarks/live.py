"""The live reader beside a bare `pull_sample` thread, and reading a recording beside pyxdf."""

import json
import multiprocessing
import statistics
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pylsl
import pyxdf

from common import keep_lsl_on_loopback, report, scratch
from gazegraph.inputs import TrialEnd, TrialStart
from gazegraph.io import read
from gazegraph.io.xdf import chunks
from gazegraph.io.xdf.journal import encode
from gazegraph.io.xdf.layout import JOURNAL, Rows, Setup
from gazegraph.io.xdf.writer import WRITE_EVERY_S, Writer
from live_gaze import SCREEN, gaze_info, viewer
from psychopy_gazegraph.live.consumer import Consumer
from psychopy_gazegraph.lsl.link import now

RATE_HZ, FRAME_S, DRAWING_S, ROUND_S, ROUNDS = 1000, 1 / 120, 0.001, 2.0, 8


def send(pipe):
    """Send until told to stop, and then tell when each x was pushed."""
    outlet, pushed_s, start_s = pylsl.StreamOutlet(gaze_info(RATE_HZ)), {}, now()
    for count, (x, y) in enumerate(viewer(120, RATE_HZ).tolist()):
        time.sleep(max(start_s + count / RATE_HZ - now(), 0))
        pushed_s[x] = now()
        outlet.push_sample([x, y, count], pushed_s[x])
        if count % 100 == 0 and pipe.poll():
            break
    pipe.send(pushed_s)


class Probe:
    """Notes when each position becomes visible to the frame loop."""

    shown, _gaze = [], None

    @property
    def gaze(self):
        return self._gaze

    @gaze.setter
    def gaze(self, gaze):
        self._gaze = gaze
        self.shown.append((gaze, now()))


class Bare(Probe):
    def __init__(self, path):
        inlet = pylsl.StreamInlet(pylsl.resolve_byprop("type", "Gaze")[0], max_chunklen=1)
        self.running = True
        self.thread = threading.Thread(target=self.read, args=[inlet])
        self.thread.start()

    def read(self, inlet):
        while self.running:
            self.gaze, _ = inlet.pull_sample(0.1)

    def close(self):
        self.running = False
        self.thread.join()


class Ours(Probe, Consumer):
    def __init__(self, path):
        super().__init__(SCREEN, record=path, sends_markers=True, timeout_s=20)
        self.feed_now(TrialStart)


def frame_loop(reader):
    """Return what the reader showed, what the frames saw, and the other threads' CPU."""
    time.sleep(0.5)
    reader.shown, seen, start_s = [], [], now()
    others_s = time.process_time() - time.thread_time()
    for frame in range(round(ROUND_S / FRAME_S)):
        # The jitter keeps the frames from locking on to the samples' phase.
        time.sleep(max(start_s + frame * FRAME_S + frame * 0.618 % 1 / RATE_HZ - now(), 0))
        seen.append((reader.gaze, now()))
        while now() < seen[-1][1] + DRAWING_S:
            pass
    others_s = time.process_time() - time.thread_time() - others_s
    return list(reader.shown), seen, others_s / (now() - start_s)


def reading_live():
    pipe, other_end = multiprocessing.Pipe()
    sender = multiprocessing.get_context("spawn").Process(
        target=send, args=[other_end], daemon=True
    )
    sender.start()
    results = {Bare: [], Ours: []}
    for number in range(ROUNDS):
        for kind, rounds in results.items():
            reader = kind(Path(scratch.name, f"{number}.xdf"))
            rounds.append(frame_loop(reader))
            reader.close()
    pipe.send("stop")
    pushed_s = pipe.recv()
    sender.join()

    all_s = np.array(list(pushed_s.values()))

    def pushed_and_noted_s(pairs):
        return np.array([(pushed_s[gaze[0]], at_s) for gaze, at_s in pairs if gaze]).T

    def delays_s(shown, seen):
        """For each sample, the time until it or a newer one was visible."""
        pushes_s, shown_s = pushed_and_noted_s(shown)
        during_s = all_s[(pushes_s[0] <= all_s) & (all_s <= pushes_s[-1])]
        return shown_s[np.searchsorted(pushes_s, during_s)] - during_s

    def ages_s(shown, seen):
        pushes_s, seen_s = pushed_and_noted_s(seen)
        return seen_s - pushes_s

    for what, measure, percentile in (
        ("push to visible, median", delays_s, 50),
        ("push to visible, 95th percentile", delays_s, 95),
        ("age of gaze in a frame, median", ages_s, 50),
    ):
        ours, bare = (
            1e3
            * np.percentile(np.concatenate([measure(*r[:2]) for r in results[kind]]), percentile)
            for kind in (Ours, Bare)
        )
        report(f"{what}, over bare", ours / bare, at_most=2, note=f"{ours:.3f} / {bare:.3f} ms")
    ours, bare = (statistics.median(result[2] for result in results[kind]) for kind in (Ours, Bare))
    report("CPU at 1,000 Hz, over bare", ours / bare, at_most=2, note=f"{ours:.1%} / {bare:.1%}")


def recording(minutes):
    """Write 2,000 Hz in the blocks that a live run writes, with a trial every four seconds."""
    path, rows = Path(scratch.name, f"{minutes} minutes.xdf"), round(2000 * WRITE_EVERY_S)
    with closing(Writer(path, Setup(SCREEN))) as writer:
        stream = writer.add_stream(gaze_info(2000).as_xml())
    values, layout = np.pad(viewer(60, 2000), [(0, 0), (0, 1)]), chunks.row_type("double64", 3)
    with path.open("ab") as file:  # the writer would join blocks that come faster than real time
        for start in range(0, minutes * 120_000, rows):
            stamps_s, at = (start + np.arange(rows)) / 2000, start % len(values)
            entries = [Rows(stream, start, start + rows, 0.0)]
            if start % 8000 in (0, 6000):
                entries.insert(0, (TrialEnd if start % 8000 else TrialStart)(start / 2000))
            lines = [[json.dumps(encode(entry)).encode()] for entry in entries]
            file.write(chunks.numbers(stream, layout, stamps_s, values[at : at + rows]))
            file.write(chunks.texts(JOURNAL, stamps_s[: len(lines)], lines))
    return path


def cpu_s(work):
    start_s = time.process_time()
    work()
    return time.process_time() - start_s


def reading_files():
    short, long = recording(10), recording(120)
    read(short)
    ours_s = cpu_s(lambda: read(short))
    theirs_s = cpu_s(
        lambda: pyxdf.load_xdf(short, synchronize_clocks=False, dejitter_timestamps=False)
    )
    note = f"{ours_s:.3f} / {theirs_s:.2f} s"
    report(
        "reading 10 minutes at 2,000 Hz, times faster than pyxdf",
        theirs_s / ours_s,
        at_least=2,
        note=note,
    )
    report(
        "reading two hours at 2,000 Hz, s",
        cpu_s(lambda: read(long)),
        note=f"{long.stat().st_size / 1e6:.0f} MB",
    )


if __name__ == "__main__":
    keep_lsl_on_loopback()
    reading_live()
    reading_files()
