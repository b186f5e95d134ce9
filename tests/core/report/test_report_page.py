"""The report in a browser, and on paper."""

import io
import json
import re
import shutil
import subprocess
import warnings
import zlib
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

from browser import chromium, opened
from gaze import A, B, C, samples
from gazegraph.images import Picture
from gazegraph.inputs import Detection
from gazegraph.report import figures, lettering, write_report
from pages import fits, is_in_view, labels, spy
from senders import wait_for
from small_study import loaded

IMAGES = 62
LONG = "observer_with_a_name_of_forty_letters_{:02}"
OWN = ["target_face_left_eye", "target_face_mouth", "左目"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Forty observers lose gaze on img2.png. One more sees every image, and one that is absent."""
    folder = tmp_path_factory.mktemp("study")
    (images := folder / "images").mkdir()
    names = [f"img{n}.png" for n in range(1, IMAGES + 1)]
    for n, name in enumerate(names):
        Image.new("RGB", (1000, 250 if n else 800), (20 + n, 120, 60)).save(images / name)
    good, poor = (samples((A, 0.2), (at, 0.2), (B, 0.2), rate_hz=100) for at in (C, "lost"))
    shown = [("s1", name, good) for name in (*names, "missing.png")]
    shown += [(LONG.format(n), "img2.png", poor) for n in range(40)]
    frames = (pd.DataFrame(s._asdict()).assign(observer=who, image=i) for who, i, s in shown)
    pd.concat(frames).drop(columns="pupil").to_csv(folder / "gaze.csv", index=False)
    rows = [f"img1.png,{name},rectangle,150,150,100,100,," for name in OWN]
    rows += ["img1.png,cell,grid,0,0,1000,800,3,4"]
    header = "image,name,shape,left,top,width,height,rows,columns"
    (folder / "rois.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
    study = loaded(folder / "gaze.csv", None, folder / "rois.csv")
    for name in names:  # only now, or pooling would have the models look at every one
        study.scenes[name].picture = Picture(images / name)
    study.scenes["img1.png"].detections = (Detection("dog", 950, 700, 1000, 800, 0.9),)
    study.all_trials[0].add_fault("doubled_marker")
    return study


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def page(browser, study, tmp_path_factory):
    path = write_report(study, tmp_path_factory.mktemp("report"), predicted=False)
    with opened(browser, path.as_uri()) as page:
        spy(page)
        page.reload()
        page.locator("body.ready").wait_for()
        yield page


def painted(page, section):
    page.evaluate("id => document.getElementById(id).scrollIntoView()", section)
    page.locator(f"#{section}.painted").wait_for()
    return page.locator(f"#{section}")


@pytest.mark.slow
def test_every_roi_can_be_read_and_detector_boxes_can_be_switched_off(page):
    section = painted(page, "image-1")
    cells = [f"cell_r{row}c{column}" for row in (1, 2, 3) for column in (1, 2, 3, 4)]
    assert set(section.locator(".rois .chip").all_inner_texts()) == {*OWN, *cells, "1", "2", "3"}
    assert section.locator(".chip").evaluate_all(
        "a => a.every(c => c.scrollWidth <= c.clientWidth)"
    )
    heads = section.locator(".rois th").all_inner_texts()
    assert {"Dwell\nmean in a trial", "First look\nmedian"} <= set(heads)
    assert {*OWN, *cells, "dog 0.90"} <= set(labels(section.locator("canvas").first))
    page.uncheck("#boxes")
    page.wait_for_function("() => !document.querySelector('canvas').texts.includes('dog 0.90')")
    assert fits(page)


@pytest.mark.slow
def test_a_figure_is_saved_for_print_with_its_scale_and_key(page):
    page.evaluate("window.written = []")
    with page.expect_download() as saved:
        painted(page, "image-1").locator(".heat button").click()
    assert Image.open(saved.value.path()).width == 2400
    assert {"5°", "0", "peak", "img1.png · Heat map"} <= set(page.evaluate("written"))


@pytest.mark.slow
def test_going_to_an_image_is_a_search_in_natural_order(page):
    page.evaluate("scrollTo(0, 300)")
    page.locator("#jump").press_sequentially("2.PN")
    assert page.locator("#found a:visible").all_inner_texts()[:3] == [
        *("img2.png", "img12.png", "img22.png")
    ]
    assert page.evaluate("scrollY") == 300
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.locator("#image-12.painted:target").wait_for()
    wait_for(lambda: is_in_view(page.locator("#image-12 h3", has_text="img12.png")), 20)
    page.fill("#jump", "missing")
    page.click("#found a:visible")
    page.locator(f"#image-{IMAGES + 1}.painted:target").wait_for()
    for canvas in page.locator(":target canvas").all():
        assert labels(canvas)[0].startswith("Image not found")


@pytest.mark.slow
def test_a_flagged_row_has_its_fault_in_words_and_leads_to_its_trial(page):
    assert "Fault: a trial marker came twice" in page.inner_text("#flagged")
    page.locator("#flagged tr", has_text=LONG.format(7)).locator("a").click()
    page.wait_for_function("() => document.querySelector(':target .large canvas').texts?.length")
    assert page.input_value("#image-2:target .large [aria-label=Observer]") == LONG.format(7)
    assert labels(page.locator(":target .large canvas"))[:2] == ["1", "2"]


@pytest.mark.slow
def test_the_list_of_observers_is_not_cut_beside_a_small_figure(page):
    observers = painted(page, "image-1").get_by_label("Observer")
    narrow = """list => {
        const section = list.closest(".image"), wide = list.offsetWidth;
        section.style.width = "40rem";
        const lost = wide - list.offsetWidth;
        section.style.width = "";
        return lost;
    }"""
    assert observers.evaluate(narrow) == 0


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler-utils")
def test_a_scrolled_report_of_many_images_prints_whole(page, tmp_path):
    page.locator("#flagged").evaluate("table => (table.parentNode.scrollTop = 300)")
    painted(page, "image-30")
    page.pdf(path=(pdf := tmp_path / "report.pdf"), format="A4")
    text = subprocess.check_output(["pdftotext", "-layout", "-l", "4", pdf, "-"], text=True)
    assert (
        len(re.findall(r"2 +100 Hz +33.3% +200 ms +0.03° +– +–", text)) == 40
    )  # to the last column
    pages = subprocess.check_output(["pdftotext", pdf, "-"], text=True).split("\f")
    number = next(str(n) for n, own in enumerate(pages, 1) if f"img{IMAGES}.png" in own)
    png = subprocess.check_output(["pdftoppm", "-r", "30", "-f", number, "-l", number, "-png", pdf])
    pixels = np.array(Image.open(io.BytesIO(png)).convert("RGB"), int)
    assert (np.abs(pixels - np.multiply((81, 120, 60), 0.75)).max(axis=2) < 6).mean() > 0.02
    page.emulate_media(media="print")
    assert page.eval_on_selector("#flagged th", "th => getComputedStyle(th).position") == "static"


@pytest.mark.slow
def test_a_data_viewer_file_is_framed_on_its_bulk_and_lists_everyone(browser, data, tmp_path):
    study = loaded(data / "lab_files/dataviewer/fixation_report.xls")
    path = write_report(study, tmp_path)
    assert path.stat().st_size < 500_000
    with opened(browser, path.as_uri()) as page:
        section = painted(page, "screen-1")
        shapes = section.locator(".figures").get_attribute("data-shapes")
        x0, y0, x1, y1 = json.loads(zlib.decompress(b64decode(shapes.split(",")[1])))["box"]
        assert max(x1 - x0, y1 - y0) < 1400  # its screen was 1024 x 768
        assert section.locator("[aria-label=Observer] option").count() == 1 + 15
        section.get_by_label("Observer").select_option("9196")
        assert section.locator("[aria-label=Trial] option").count() == 1 + 70


def test_labels_in_matplotlib_keep_clear_and_have_a_font_for_their_script(study):
    if len(lettering.fonts()) < 2:
        pytest.skip("needs a font for Chinese and Japanese")
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # as for a glyph that no font has
        ax = figures.roi_graph(study.scenes["img1.png"], Figure((8, 8)).add_subplot())
        ax.figure.savefig(io.BytesIO())
    areas, frame = [text.get_window_extent() for text in ax.texts], ax.get_window_extent()
    assert len(areas) >= 19
    assert all(area.count_overlaps(areas) == 1 for area in areas)
    assert all(frame.count_contains(area.corners()) == 4 for area in areas)
