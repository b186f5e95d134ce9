"""The live page when things go wrong, and after the run."""

from contextlib import closing, suppress
from itertools import permutations
from unittest.mock import ANY
from urllib.parse import urlsplit

import pandas as pd
import pytest
from PIL import Image

from browser import opened
from gaze import SCREEN, A, B, looks, run
from gazegraph.geometry import Stimulus
from gazegraph.images import ImageFolder
from gazegraph.inputs import Restart, TrialEnd, TrialStart
from gazegraph.io import read
from gazegraph.io.marker_rois import MarkerRois
from gazegraph.io.markers import parse_marker
from gazegraph.io.regions import read_regions
from gazegraph.pipeline.pipeline import Pipeline
from gazegraph.rois.regions import grid
from gazegraph.settings import StreamOptions
from gazegraph.trackers.library import built_in
from pages import GOOD, fits, is_in_view, labels, played, served, spy
from psychopy_gazegraph.live.consumer import Consumer
from psychopy_gazegraph.monitor import LiveMonitor, relay
from psychopy_gazegraph.monitor.update import Update
from psychopy_gazegraph.simulator.sender import Sender
from senders import SCREEN as TRACKED
from senders import Markers, Tracker
from small_study import GREEN, loaded, read_options

pytestmark = pytest.mark.slow
IMAGE = Stimulus("a.png", (1000, 720))
RESCUED = '"run.xdf" cannot be written (No space). The whole recording is in "/rescued/run.xdf".'


@pytest.fixture(autouse=True)
def never_stalled(monkeypatch):
    monkeypatch.setattr(relay, "STALLED_S", 600)


@pytest.fixture(scope="module")
def page(browser):
    with served(played(IMAGE)) as url, opened(browser, url, own="http://127.0.0.1:") as page:
        spy(page)
        yield page


def end(live, *fed, last=True, cause="", **health):
    live.take(Update([*fed, *[Restart()] * last], 3, None, GOOD | health, last, cause))
    live.over = True


def counts(page):
    return sorted(map(int, page.locator(".roi .count").all_inner_texts()))


def test_after_the_run_all_can_be_chosen_and_the_next_run_keeps_the_choice(page):
    with served(live := played(IMAGE)) as url:
        page.goto(url)
        page.locator(".roi").first.wait_for()
        end(live, TrialEnd(3))
        page.locator("#mode", has_text="Ended").wait_for()
    assert page.is_hidden("#alarm")
    assert counts(page) == [1, 1]
    page.check("[value=pool]")
    page.wait_for_function("() => document.querySelector('#rois').innerText.includes('0.60 s')")
    assert sum(counts(page)) == 5
    before = page.evaluate("scene.toDataURL()")
    page.check("[value=heat]")
    assert page.evaluate("scene.toDataURL()") != before
    page.uncheck("[value=arrows]")
    with served(played(IMAGE), urlsplit(url).port):
        page.locator("#mode", has_text="Live").wait_for()
        page.locator(".roi").first.wait_for()
        assert sum(counts(page)) == 5
        assert [page.is_checked(f"[value={n}]") for n in ("pool", "heat", "arrows")] == [1, 1, 0]
    page.locator("#alarm", has_text="No connection").wait_for()
    assert page.is_disabled("[value=viewing]")
    assert page.is_disabled("[value=heat]")


def test_gaze_off_the_screen_and_frozen_gaze_are_plainly_bad(page):
    with served(live := played(IMAGE)) as url:
        page.goto(url)
        for tick in range(300):
            live.take(Update([], 3 + tick / 100, (-200, 300), None, False))
        page.locator("#alarm", has_text="Gaze off the screen").wait_for()
        assert page.locator("#health .poor").all_inner_texts() == ["Off screen\n100%"]
        live.take(Update([], 6, None, GOOD | {"status": "frozen"}, False))
        page.locator("#alarm", has_text="Gaze frozen").wait_for()
        assert page.locator("#health .poor dd").all_inner_texts() == ["frozen"] * 3


@pytest.mark.parametrize(
    ("fed", "ending", "title", "cause"),
    [
        ([], {}, "The run was interrupted", "Trial 2 was cut short."),
        ([TrialEnd(3)], {"recording_error": RESCUED}, "could not be written", RESCUED),
        ([], {"last": False, "recording_error": RESCUED}, "has stopped", RESCUED),
    ],
)
def test_the_cause_of_a_bad_end_stays_on_the_page(page, fed, ending, title, cause):
    with served(live := played(IMAGE)) as url:
        page.goto(url)
        page.locator(".roi").first.wait_for()
        end(live, *fed, **ending)
        page.locator("#mode", has_text="Stopped").wait_for()
    with page.expect_event("websocket"):  # it has noticed that the server is gone
        pass
    assert title in page.inner_text("#alarm strong")
    assert cause in page.inner_text("#alarm span")


def test_the_experimenters_own_rois_come_first_and_need_no_scrolling(page):
    cells = tuple(grid("target_face", 0, 0, 1000, 720, 3, 4))
    centres = [(125 + 250 * (n % 4), 120 + 240 * (n // 4)) for n in range(12)]
    path = [place for pair in list(permutations(centres, 2))[::5] for place in pair]
    live = relay.Live(Pipeline(SCREEN), None)
    live.take(Update([TrialStart(0, IMAGE, regions=cells), *looks(*path)], 14, B, GOOD, False))
    with served(live) as url:
        page.goto(url)
        page.locator("#defined_matrix table").wait_for()
        page.locator("#matrix table").wait_for()
        names = [cell.name for cell in cells]
        assert page.locator(".roi .chip").all_inner_texts()[:12] == names
        assert page.locator("#defined_matrix [scope=row] .chip").all_inner_texts() == names
        assert is_in_view(page.locator(".roi, #defined_matrix tr, #health"))
        assert fits(page)
        assert set(names) <= set(labels(page.locator("#scene")))


def test_all_so_far_is_what_analyze_gives_on_real_gaze(page, data, tmp_path):
    table = pd.read_csv(data / "osie/fixations.csv")
    table[table["image"] == table["image"][0]].to_csv(tmp_path / "one.csv", index=False)
    recording = read(tmp_path / "one.csv", read_options())
    live = relay.Live(Pipeline(recording.screen), None)
    live.take(Update(list(recording.by_time()), 0, None, GOOD, False))
    rois = loaded(tmp_path / "one.csv").rois
    with served(live) as url:
        page.goto(f"{url}#scope=pool")
        page.locator(".roi").first.wait_for()
        rows = page.locator(".roi").all_inner_texts()
    assert len(rois) > 3
    assert [row.split() for row in rows] == [
        [str(roi.roi), str(roi.fixations), ANY, "s"] for roi in rois.itertuples()
    ]
    assert [float(row.split()[2]) for row in rows] == pytest.approx(rois.dwell_ms / 1000, abs=0.006)


def test_the_simulator_sends_a_files_rois_with_its_markers(tmp_path):
    (tmp_path / "rois.csv").write_text(
        "image,name,left,top,width,height\na.png,own,150,150,99,99\n"
    )
    rois = MarkerRois(read_regions(tmp_path / "rois.csv"), SCREEN)
    with closing(Sender(built_in()["xdf"], SCREEN, 100, rois=rois)) as sender:
        text = sender._text(TrialStart(0, IMAGE))
    (trial,) = run(*parse_marker(text, 0), *looks(A, B))[0].trials
    assert [(hit.roi.name, hit.fixation) for hit in trial.hits()] == [("own", 0)]
    for bad in (
        "[1]",
        '[{"name": "a"}]',
        '[{"name": "a", "keyframes": [{"time_s": "x", "region": null}]}]',
    ):
        fault, _ = parse_marker(f'{{"event": "trial_start", "tracks": {bad}}}', 0)
        assert fault.kind == "malformed_marker"


def test_listening_shows_a_files_rois_on_a_placed_image_only_and_says_why_it_ended(page, tmp_path):
    Image.new("RGB", (500, 400), GREEN).save(tmp_path / "a.png")
    (tmp_path / "rois.csv").write_text("image,name,left,top,width,height\na.png,own,50,50,99,99\n")
    images, tracker, markers = ImageFolder(tmp_path), Tracker(), Markers()
    consumer = Consumer(
        TRACKED,
        options=StreamOptions(stream=tracker.source_id, markers=markers.source_id),
        record=tmp_path / "run.xdf",
        images=images,
        rois=read_regions(tmp_path / "rois.csv", images),
    )
    monitor = LiveMonitor(consumer, images=images, open_browser=False)
    with suppress(ZeroDivisionError), monitor, consumer:
        page.goto(monitor.url)
        page.locator("#mode", has_text="Live").wait_for()
        markers.start("a.png", tracker.time_s())
        tracker.play(0.75)
        page.locator(".roi").first.wait_for()
        assert labels(page.locator("#scene"))[0].startswith("The image's place is unknown")
        assert page.evaluate("[frame.scene.picture, frame.scene.box]") == [None, [0, 0, 1000, 800]]
        assert page.locator("[data-roi=own]").count() == 0
        markers.end(tracker.time_s())
        placed = '{"event": "trial_start", "image": "a.png", "rect": [0, 0, 1000, 800]}'
        markers.send(placed, tracker.time_s())
        tracker.play(0.6)
        page.locator("[data-roi=own] .count", has_text="1").wait_for()
        raise ZeroDivisionError("in the script")
    page.locator("#alarm", has_text="It failed with ZeroDivisionError: in the script").wait_for()
    trials = loaded(tmp_path / "run.xdf").all_trials
    assert [[hit.roi.name for hit in trial.hits()] for trial in trials] == [[], ["own"]]
