"""The monitor: the delay from a sample's push to its drawing, and a seek in a one-hour recording.

`python benchmarks/monitor.py 10` runs the live part for ten minutes, to show any growth.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from PIL import Image
from skimage import data

from common import keep_lsl_on_loopback, report, scratch

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browser import chromium, opened

RATE_HZ, SIZE, FOLDER = 2000, (1024, 1024), Path(scratch.name)
# The ring is the trail's last shape. A task queued from an animation frame runs after its paint.
LOG_THE_RING = """() => {
    window.rings = [];
    let [x, y] = [0, 0];
    document.addEventListener("drawn", ({ detail }) => {
        const ring = detail.trail.at(-1);
        if (ring?.at(-1) !== "oval" || Math.hypot(ring[0] - x, ring[1] - y) < 10) return;
        [x, y] = ring;
        const log = () => rings.push([Date.now() / 1000, ring[0], ring[1]]);
        requestAnimationFrame(() => setTimeout(log));
    });
}"""
TIME_A_SEEK = """share => new Promise((done) => {
    const start = performance.now(), scrub = document.getElementById("scrub");
    const stop = () => done(performance.now() - start);
    const painted = () => requestAnimationFrame(() => setTimeout(stop));
    document.addEventListener("drawn", painted, { once: true });
    scrub.value = share * scrub.max;
    scrub.oninput();
})"""


def send(seconds):
    """Jump to a new place about four times a second, and print when each jump was pushed."""
    import pylsl

    from senders import Tracker

    tracker, random, jumps = Tracker("bench", "bench", RATE_HZ), np.random.default_rng(0), []
    while tracker.count < seconds * RATE_HZ:
        place = random.uniform(50, 450, 2) + 500 * (len(jumps) % 2)
        rows, stamps_s = tracker.next(random.uniform(0.15, 0.35))
        rows[:, :2] = place + random.normal(0, 0.5, (len(rows), 2))
        for i, (row, stamp_s) in enumerate(zip(rows.tolist(), stamps_s.tolist(), strict=True)):
            if (early_s := stamp_s - pylsl.local_clock()) > 0:
                time.sleep(early_s)
            if i == 0:
                jumps.append([time.time(), *place])
            tracker.outlet.push_sample(row, stamp_s)
    print(json.dumps(jumps))


def live(browser, seconds):
    from gazegraph.geometry import Screen, Stimulus
    from gazegraph.images import ImageFolder
    from gazegraph.inputs import TrialStart
    from gazegraph.rois.regions import grid
    from gazegraph.settings import StreamOptions
    from psychopy_gazegraph.live.consumer import Consumer
    from psychopy_gazegraph.monitor import LiveMonitor

    sender = subprocess.Popen(
        [sys.executable, __file__, "send", str(seconds + 5)], stdout=subprocess.PIPE
    )
    options = {"options": StreamOptions(stream="bench"), "sends_markers": True, "timeout_s": 60}
    with (
        Consumer(Screen(SIZE, 35.0), **options) as consumer,
        LiveMonitor(consumer, images=ImageFolder(FOLDER), open_browser=False) as monitor,
        opened(browser, monitor.url) as page,
    ):
        regions = tuple(grid("cell", 0, 0, *SIZE, 5, 10))
        consumer.feed_now(lambda now_s: TrialStart(now_s, Stimulus("a.png", SIZE), regions=regions))
        page.wait_for_selector(".roi")
        page.evaluate(LOG_THE_RING)
        server = psutil.Process(monitor._server.pid)

        def thread_s():
            thread = next(
                t for t in psutil.Process().threads() if t.id == monitor._sender.native_id
            )
            return thread.user_time + thread.system_time

        start_s, before_s, before_mb = time.time(), thread_s(), server.memory_info().rss / 1e6
        jumps = np.array(json.loads(sender.communicate()[0]))
        share = (thread_s() - before_s) / (time.time() - start_s)
        grown_mb = server.memory_info().rss / 1e6 - before_mb
        rings = np.array(page.evaluate("rings"))

    delays_ms = []
    for pushed_s, *place in jumps[jumps[:, 0] > start_s][:-1]:
        there = (rings[:, 0] > pushed_s) & (np.hypot(*(rings[:, 1:] - place).T) < 5)
        delays_ms.append(1000 * (rings[there, 0].min(initial=pushed_s + 10) - pushed_s))
    fifths = np.array_split(delays_ms, 5)
    note = f"{len(delays_ms)} jumps of gaze"
    report("push to drawing at 2,000 Hz, median (ms)", np.median(delays_ms), note=note)
    report(
        "push to drawing at 2,000 Hz, 95th percentile (ms)",
        np.percentile(delays_ms, 95),
        at_most=50,
    )
    for name, part in (("first", fifths[0]), ("last", fifths[-1])):
        report(f"  in the {name} fifth of {seconds:g} s (ms)", np.percentile(part, 95))
    report("growth of the server's memory (MB)", grown_mb)
    report("the monitor's thread in the stimulus process (% of a core)", 100 * share)


def seek(browser):
    random, count = np.random.default_rng(0), 3600 * 250
    places = np.repeat(random.uniform(0, SIZE[0], (count // 75, 2)), 75, axis=0)
    gaze = pd.DataFrame(places + random.normal(0, 0.5, places.shape), columns=["x", "y"]).round(1)
    gaze.assign(time_s=np.arange(count) / 250, image="a.png").to_csv(
        FOLDER / "hour.csv", index=False
    )
    given = [FOLDER / "hour.csv", "--images", FOLDER, "--px-per-degree", "35", "--no-browser"]
    command = [sys.executable, "-m", "psychopy_gazegraph.cli", "replay", *given]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with opened(browser, server.stdout.readline().split()[-1]) as page:
                page.locator("body[aria-busy=false]").wait_for()
                page.get_by_label("Heat map").check()
                page.locator("body[aria-busy=false]").wait_for()
                times_ms = [page.evaluate(TIME_A_SEEK, share) for share in random.random(60)]
        finally:
            server.terminate()
    report("a seek in a one-hour trial, to the drawing, median (ms)", np.median(times_ms))
    report(
        "a seek in a one-hour trial, 95th percentile (ms)", np.percentile(times_ms, 95), at_most=100
    )


if sys.argv[1:2] == ["send"]:
    send(float(sys.argv[2]))
else:
    keep_lsl_on_loopback()
    Image.fromarray(data.astronaut()).resize(SIZE).save(FOLDER / "a.png")
    with chromium() as launched:
        live(launched, 60 * float(sys.argv[1]) if sys.argv[1:] else 35)
        seek(launched)
