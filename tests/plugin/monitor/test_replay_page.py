"""Replay's page, used as an experimenter would."""

import cv2
import numpy as np
import pytest
from PIL import Image

from browser import opened
from firefox import firefox
from gaze import SCREEN, A, B, C, samples
from gazegraph.geometry import Stimulus
from gazegraph.images import ImageFolder
from gazegraph.inputs import Fault, TrialEnd, TrialStart
from gazegraph.io.recording import Recording
from gazegraph.report import write_report
from gazegraph.rois.regions import rectangle
from gazegraph.settings import Settings
from gazegraph.study.loading import trials_of
from gazegraph.study.pooling import pool_scenes
from gazegraph.study.study import Study
from pages import fits, is_in_view, labels, played, served, spy
from psychopy_gazegraph.monitor.replay import Replay
from senders import wait_for
from small_study import GREEN, near, read_options

pytestmark = pytest.mark.slow
LONG = "attention_study_2026_group_a_0"
CROWDED = [rectangle(f"顔_target_{n}", 940 + n, n, 50, 50) for n in range(6)]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Each trial lasts 1.1 s: on A with a blink from 0.3 to 0.4 s, then on B, then on C."""
    folder = tmp_path_factory.mktemp("images")
    for name in ("a.png", "damaged.png"):
        Image.new("RGB", (1000, 720), GREEN).save(folder / name)
    gaze = samples((A, 0.3), ("lost", 0.1), (A, 0.3), (B, 0.2), (C, 0.2))
    shown = [("s01", "a.png", 3), ("s02", "a.png", 3), ("s07", "a.png", 7)]
    shown += [(LONG + "1", "absent.png", 3), (LONG + "2", "damaged.png", 3)]
    trials = []
    for observer, image, radius_deg in shown:
        stimulus = Stimulus(image, (1000, 720))
        start = TrialStart(0, stimulus, observer, regions=tuple(CROWDED) * (observer == "s02"))
        faults = [Fault(0.5, "clock_jump")] * (observer == "s02")
        recording = Recording("run.xdf", [start, *faults, TrialEnd(1.1), gaze], SCREEN)
        trials += trials_of(recording, Settings(radius_deg=radius_deg))
    scenes = pool_scenes([trial.viewings[0] for trial in trials], ImageFolder(folder))
    (folder / "damaged.png").write_bytes(b"damaged")
    return Study(trials, scenes)


@pytest.fixture(scope="module")
def url(study):
    replay = Replay(study, read_options())
    replay._trail = lambda *_: []  # there is no file to read samples from
    replay._background.get = lambda *_: (True, None, "")  # nor any need of the models
    with served(replay) as address:
        yield address


@pytest.fixture(scope="module")
def tab(browser, url):
    with opened(browser, url) as page:
        spy(page)
        yield page


@pytest.fixture
def page(tab, url):
    tab.goto(url)
    return settled(tab)


def settled(page):
    page.locator("body[aria-busy=false]").wait_for(state="attached")
    return page


def choose(page, place):
    page.select_option("#trials", index=place)
    return settled(page)


def test_the_first_frame_is_the_trial_at_its_end(page):
    page.add_init_script(
        'document.addEventListener("drawn", ({ detail }) => (window.first ??= detail))'
    )
    for _ in range(2):
        page.reload()
        first = settled(page).evaluate("first")
        assert (first["time_s"], first["radius_deg"]) == (1.1, 3)
        assert len(first["scene"]["rois"]["rows"]) == 3
    page.wait_for_timeout(500)  # longer than a frame may take before the page says so
    assert page.locator("#notice").is_hidden()
    assert page.inner_text("#clock") == "1.10 / 1.10 s"
    assert fits(page)
    assert is_in_view(page.locator("button:visible, .roi, #timeline, .matrix"))


def test_a_blink_shows_within_its_visit(page):
    timeline, said = page.locator("#timeline"), []
    margin = 4.2 * timeline.evaluate("own => parseFloat(getComputedStyle(own).fontSize)")
    for time_s in (0.1, 0.35, 0.6):
        x = margin + (timeline.bounding_box()["width"] - margin) * time_s / 1.1
        timeline.hover(position={"x": x, "y": 4})
        colour = timeline.evaluate(
            "(own, x) => [...own.getContext('2d').getImageData(x, 4, 1, 1).data]", x
        )
        said.append((timeline.get_attribute("title"), near(colour, (230, 159, 0))))
    assert said == [("1", True), ("blink", False), ("1", True)]


def test_the_focused_control_gets_its_keys(page):
    saved, before = [], page.locator("#layers :checked").count()
    page.on("download", lambda file: saved.append(file.suggested_filename))
    page.focus("#observers")
    page.keyboard.type("s07")
    page.locator("#subtitle", has_text="s07").wait_for()
    assert page.locator("#layers :checked").count() == before
    page.focus("#save-png")
    with page.expect_download():
        page.keyboard.press("Space")
    assert saved == ["s07_1_a_png_viewing_7_deg_1100_ms.png"]
    assert page.inner_text("#play") == "Play"
    page.click("#trials option")
    page.keyboard.press("Space")
    page.wait_for_function("() => frame.time_s < 1.1")


def test_a_filter_with_no_match_shows_no_trial(page):
    page.select_option("#observers", "s01")
    page.select_option("#images", "absent.png")
    assert settled(page).get_by_text("No trials match").is_visible()
    assert not any(page.is_visible(part) for part in ("#scene", "#title", ".roi", "#timeline"))
    assert page.is_disabled("#save-png")
    page.select_option("#images", "a.png")
    assert settled(page).is_visible("#scene")
    assert page.inner_text("#subtitle") == "Observer s01 · trial 1"


def test_the_slider_has_the_radius_of_the_rois_in_view(page):
    assert choose(page, 2).inner_text("#radius-value") == "7°"
    page.check("[value=study]")
    assert settled(page).inner_text("#radius-value") == "3°"
    assert page.inner_text("#rebinned span") == "Pooled at 3°. This trial was recorded at 7°."
    page.locator("#radius").fill("7")
    assert settled(page).inner_text("#rebinned span").startswith("Binned again at 7°")


def frames_of(path):
    video, frames = cv2.VideoCapture(str(path)), []
    while (read := video.read())[0]:
        frames = [*frames[:1], read[1][:, :, ::-1]]
    return frames


def is_whole(path):
    """Say whether a video goes from before the look at C, which is the last, to after it."""
    x, y = np.multiply(C, 1.28).astype(int) - (30, 0)
    bare = [near(frame[y, x], np.multiply(GREEN, 0.75), within=12) for frame in frames_of(path)]
    return bare == [True, False]


def test_a_video_is_whole_whatever_is_pressed_meanwhile_and_says_what_it_shows(page):
    page.evaluate("window.written = []")
    with page.expect_download() as video:
        page.dblclick("#save-video")
        for key in ("ArrowDown", "Space", "v", "Home"):
            page.keyboard.press(key)
    assert video.value.suggested_filename.startswith("s01_1_a_png_viewing_3_deg.")
    assert is_whole(video.value.path())
    assert page.evaluate("written").count("a.png · Observer s01 · trial 1")
    assert "1.10 of 1.10 s · ROIs of this viewing, radius 3°" in page.evaluate("written")


def test_a_reload_keeps_the_place_and_long_ids_are_told_apart(page):
    rows = page.locator("#trials option").all_inner_texts()
    assert rows[3:] == ["…_a_01 · 1 · absent.png", "…_a_02 · 1 · damaged.png"]
    page.select_option("#images", "a.png")
    choose(page, 1).locator("#scrub").fill("0.8")
    page.check("[value=pool]")
    page.check("[value=heat]")
    page.locator("#radius").fill("5")
    before = settled(page).evaluate("frame")
    page.reload()
    assert settled(page).evaluate("frame") == before
    assert (page.input_value("#images"), page.inner_text("#clock")) == ("a.png", "0.80 / 1.10 s")


def test_labels_keep_clear_and_faults_and_missing_images_are_in_words(page):
    texts = labels(choose(page, 1).locator("#scene"))
    assert {region.name for region in CROWDED} <= set(texts)
    assert "the tracker's clock jumped" in page.inner_text("#health")
    assert labels(choose(page, 3).locator("#scene"))[0].startswith("Image not found")
    assert labels(choose(page, 4).locator("#scene"))[0] == "The image's file cannot be read."


def test_the_main_paths_run_in_firefox(study, url, tmp_path, monkeypatch):
    monkeypatch.setattr("psychopy_gazegraph.monitor.relay.STALLED_S", 600)
    with firefox(tmp_path) as tab:
        tab.go(url)
        tab.wait("document.body.ariaBusy === 'false'")
        assert tab.text("#clock") == "1.10 / 1.10 s"
        assert tab.value("[...document.querySelectorAll('.count')].map(c => c.innerText)") == [
            *("2", "1", "1")
        ]
        tab.press("sv")
        video = wait_for(lambda: [p for p in tmp_path.glob("*.webm") if p.stat().st_size])
        wait_for(lambda: not list(tmp_path.glob("*.part")))
        assert is_whole(video[0])
        assert Image.open(next(tmp_path.glob("*.png"))).width == 1280

        live = played(Stimulus("a.png", (1000, 720)))
        with served(live) as address:
            tab.go(address)
            tab.wait("document.querySelectorAll('.roi').length === 2")
            assert tab.text("#mode") == "Live"
            # While the server runs, since Firefox logs a page's calls to one that has gone.
            tab.go(write_report(study, tmp_path, predicted=False).as_uri())

        tab.value("document.getElementById('image-1').scrollIntoView()")
        tab.wait("!!document.querySelector('.ready #image-1.painted')")
        pixel = "document.querySelector('canvas').getContext('2d').getImageData(9, 300, 1, 1).data"
        assert near(tab.value(f"[...{pixel}]"), np.multiply(GREEN, 0.75), within=8)
        tab.value("document.getElementById('jump').focus()")
        tab.press("dam\ue007")  # and Enter
        assert tab.value("location.hash") == "#image-3"
