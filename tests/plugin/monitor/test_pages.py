"""The monitor in a real browser, over real LSL and over a recording."""

import json
import re
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from PIL import Image

from browser import opened
from gaze import A, B
from gazegraph.geometry import Stimulus
from gazegraph.inputs import Detection, Finding, Mark, TrialEnd, TrialStart, Verdict
from gazegraph.settings import StreamOptions
from psychopy_gazegraph.live.consumer import Consumer
from psychopy_gazegraph.monitor import LiveMonitor
from senders import PLACES, SCREEN, Tracker, wait_for
from small_study import GREEN, HOSTILE, loaded, near, write_study

pytestmark = pytest.mark.slow
VEILED = np.multiply(GREEN, 0.75)


def listed(page):
    """Return the count and dwell of each ROI in the page's list."""
    rows = page.eval_on_selector_all(
        ".roi",
        "all => all.map(r => [r.dataset.roi, r.children[2].innerText, r.lastChild.innerText])",
    )
    return {roi: (int(count), float(dwell[:-2])) for roi, count, dwell in rows}


def tabled(rois):
    return {
        str(row.roi): (row.fixations, pytest.approx(row.dwell_ms / 1000, abs=0.006))
        for row in rois.itertuples()
    }


def colour_at(page, x, y, canvas="scene"):
    """Return the colour at a point of an image of 1000 x 800, which is centred on the stage."""
    return page.evaluate(
        """([id, x, y]) => {
            const canvas = document.getElementById(id);
            const scale = Math.min(canvas.width / 1000, canvas.height / 800);
            const left = canvas.width / 2 + (x - 500) * scale;
            const top = canvas.height / 2 + (y - 400) * scale;
            return [...canvas.getContext("2d").getImageData(left, top, 1, 1).data];
        }""",
        [canvas, x, y],
    )


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        page.locator("body[aria-busy=false]").wait_for()


def test_replay_shows_what_the_tables_say_at_any_instant(browser, tmp_path):
    table, images, rois = write_study(tmp_path)
    given = [table, "--images", images, "--rois", rois, "--px-per-degree", "30", "--no-browser"]
    command = [sys.executable, "-m", "psychopy_gazegraph.cli", "replay", *given]
    study = loaded(table, images, rois)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with opened(browser, server.stdout.readline().split()[-1]) as page:
                page.locator("body[aria-busy=false]").wait_for()
                check_seeking(page)
                check_layers(page)
                check_saving(page)
                check_pooling(page, study)
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


def check_seeking(page):
    counts = {roi: count for roi, (count, _) in listed(page).items()}
    assert counts == {"1": 2, "2": 1, "3": 1, "left": 2, "right": 2}
    timeline, visited = page.locator("#timeline"), []
    for share in (0.2, 0.4, 0.65, 0.9):
        timeline.hover(position={"x": share * timeline.bounding_box()["width"], "y": 10})
        visited.append(timeline.get_attribute("title"))
    assert visited == ["1", "2", "1", "3"]
    page.locator("#scrub").fill("0.8")
    press(page, "Shift")
    assert listed(page)["2"] == (1, pytest.approx(0.3, abs=0.02))
    assert "3" not in listed(page)
    assert near(colour_at(page, B[0] + 16, B[1], "gaze"), (255, 255, 255))
    press(page, "Home", ".")
    assert listed(page)["1"] == (1, pytest.approx(0.25, abs=0.02))
    page.keyboard.press("Space")
    page.locator("#clock", has_text="2.00 / 2.00").wait_for()
    page.locator("#play", has_text="Play").wait_for()


def check_layers(page):
    def drawn():
        return page.evaluate('["scene", "gaze"].map(id => document.getElementById(id).toDataURL())')

    inside_first_roi = A[0] - 30, A[1] - 10
    assert near(colour_at(page, 20, 780), VEILED, within=8)
    assert not near(colour_at(page, *inside_first_roi), VEILED, within=8)
    for key in "123457":
        before = drawn()
        press(page, key)
        assert drawn() != before
    press(page, "5", "7")
    assert near(colour_at(page, *inside_first_roi), VEILED, within=8)
    press(page, *"1234")


def check_saving(page):
    with page.expect_download() as png:
        press(page, "s")
    assert png.value.suggested_filename == "s1_1_a_png_viewing_3_deg_2000_ms.png"
    picture = Image.open(png.value.path())
    assert picture.size == (1280, 1024 + 70)  # with its caption
    assert near(picture.getpixel((20, 1000)), VEILED, within=8)
    with page.expect_download() as video:
        page.keyboard.press("v")
    read, frame = cv2.VideoCapture(str(video.value.path())).read()
    assert read
    assert near(frame[1000, 20, ::-1], VEILED, within=25)


def check_pooling(page, study):
    page.select_option("#observers", HOSTILE)
    press(page, "a")
    assert page.inner_text("#subtitle") == f"Observer {HOSTILE} · trial 1"
    assert page.locator("img").count() == 0
    assert listed(page) == tabled(study.rois.query("image == 'a.png'"))
    moves = study.transitions.query("image == 'a.png' and kind == 'discovered'")
    titles = page.eval_on_selector_all("#matrix td[title]", "cells => cells.map(c => c.title)")
    assert [tuple(map(float, re.findall(r"[\d.]+", title))) for title in titles] == [
        tuple(row) for row in moves[["source", "target", "count", "probability"]].values
    ]
    assert page.locator("#rebinned").is_hidden()
    page.eval_on_selector("#radius", "slider => (slider.max = 40)")
    page.locator("#radius").fill("30")
    page.locator("#rebinned", has_text="differs from the recording").wait_for()
    assert listed(page)["1"][0] == 7
    page.click("#rebinned button")
    page.locator("#rebinned").wait_for(state="hidden")
    assert listed(page)["1"][0] == 3


def test_the_live_page_shows_the_experiments_rois_and_outlives_faults(browser, tmp_path):
    Image.new("RGB", (1000, 800), GREEN).save(tmp_path / "a.png")
    tracker, options = Tracker(), {"record": tmp_path / "run.xdf", "sends_markers": True}
    stimulus = Stimulus(
        HOSTILE,
        (1000, 800),
        (0, 0, 1000, 800),
        path=str(tmp_path / "a.png"),
        file_bytes=(tmp_path / "a.png").stat().st_size,
    )
    consumer = Consumer(SCREEN, options=StreamOptions(stream=tracker.source_id), **options)
    with consumer, LiveMonitor(consumer, open_browser=False) as monitor:
        with opened(browser, monitor.url) as page:
            page.locator("#notice", has_text="Waiting for the first trial").wait_for()
            consumer.feed(TrialStart(tracker.time_s(), stimulus, "s1"))
            tracker.play(1.6)
            head = Detection("head", 150, 150, 250, 250, 0.9)
            consumer.feed(
                Finding(tracker.time_s(), 1, (head,), Verdict(0.9, "action", "test", (1, 2)))
            )

            page.reload()  # in mid-trial
            page.locator("#verdict", has_text="P(action) 0.90").wait_for()
            page.locator("#alarm", has_text="No data").wait_for()

            def expected():  # read anew, as the silence may only now end the last fixation
                with consumer.lock:
                    rois = consumer.pipeline.viewings[0].graph.rois
                return {str(r.id): (r.fixations, pytest.approx(r.dwell_s, abs=0.006)) for r in rois}

            wait_for(lambda: len(expected()) == 3 and listed(page) == expected())
            assert page.inner_text("#title") == HOSTILE
            assert "head" in page.inner_text(".roi[data-roi='1']")
            assert "run.xdf" in page.inner_text("#health")
            assert near(colour_at(page, 20, 780), VEILED, within=8)
            assert not near(colour_at(page, PLACES[2][0] - 30, PLACES[2][1]), VEILED, within=8)

            monitor._server.kill()
            page.locator("#alarm", has_text="No connection").wait_for()
            with LiveMonitor(consumer, open_browser=False, port=urlsplit(monitor.url).port):
                page.locator("#alarm", has_text="No data").wait_for()  # by itself, from a snapshot
                wait_for(lambda: listed(page) == expected())
        tracker.rush(0.5)
        consumer.feed(TrialEnd(tracker.time_s() - 0.1))
        wait_for(lambda: consumer.health().samples == tracker.count)
    assert consumer.pipeline.trials[0].closed
    assert loaded(tmp_path / "run.xdf").trials["samples"].sum() >= 400


def answers(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(url).port)) == 0


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs POSIX signals")
def test_a_stalled_server_holds_nothing_up_and_then_catches_up():
    from websockets.sync.client import connect

    tracker = Tracker()
    consumer = Consumer(SCREEN, options=StreamOptions(stream=tracker.source_id), sends_markers=True)
    with consumer, LiveMonitor(consumer, open_browser=False) as monitor:
        monitor._server.send_signal(signal.SIGSTOP)
        consumer.feed(Mark(tracker.time_s() - 1, "more than the pipe holds" * 20_000))
        consumer.feed(TrialStart(tracker.time_s()))
        tracker.play(1.1)
        wait_for(
            lambda: consumer.pipeline.viewings and len(consumer.pipeline.viewings[0].fixations) == 5
        )
        monitor._server.send_signal(signal.SIGCONT)
        with connect(monitor.url.replace("http", "ws") + "frames", open_timeout=90) as page:
            page.recv()

            def fixations():
                page.send("{}")
                scene = json.loads(page.recv()).get("scene")
                return scene and [row["fixations"] for row in scene["rois"]["rows"]]

            wait_for(lambda: fixations() == [2, 2, 1])
    assert not answers(monitor.url)


def test_the_server_ends_when_its_parent_is_killed():
    script = (
        "from psychopy_gazegraph.monitor.live import _start_server\n"
        "server, url = _start_server('127.0.0.1', 0, False)\n"
        "print(url, flush=True)\n"
        "input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        url = parent.stdout.readline().strip()
        assert answers(url)
        parent.kill()
    wait_for(lambda: not answers(url))
