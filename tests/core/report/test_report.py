import io
import re

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

import gazegraph
from browser import chromium, opened
from gaze import A, B, C
from gazegraph.inputs import Detection, Verdict
from gazegraph.report import figures, save_picture, write_report
from small_study import GREEN, HOSTILE, loaded, near, write_study

ORANGE = (230, 159, 0)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    table, images, rois = write_study(tmp_path_factory.mktemp("study"))
    study = loaded(table, images, rois, radius_deg=2.5)
    scene = study.scenes["a.png"]
    scene.detections, scene.labels = (Detection("dog", 600, 100, 800, 300, 0.9),), {2: "dog"}
    scene.verdict = Verdict(0.83, "action", "built-in", (1, 2))
    return study


def axes():
    return Figure().add_subplot()


def test_the_roi_graph_has_each_roi_where_the_table_puts_it(study):
    ax = figures.roi_graph(study.scenes["a.png"], axes())
    assert {"1", "2 dog", "3", "left", "right", "dog 0.90"} == {t.get_text() for t in ax.texts}
    small = [p.get_path() for p in ax.patches if 30 < p.get_path().get_extents().height < 150]
    centres = {(x, y) for x, y in (A, B, C) if any(p.contains_point((x, y)) for p in small)}
    table = study.rois.query("image == 'a.png' and kind == 'discovered'")
    assert centres == set(map(tuple, table[["x", "y"]].round(1).values.tolist()))
    assert ax.get_ylim() == (800, 0)


def test_the_heat_map_peaks_where_gaze_stayed_longest(study):
    heat = figures.heat_map(study.scenes["a.png"], axes()).images[-1].get_array()
    row, column = np.unravel_index(heat[..., :3].sum(axis=2, dtype=int).argmax(), heat.shape[:2])
    assert (column / heat.shape[1] * 1000, row / heat.shape[0] * 800) == pytest.approx(B, abs=15)


def test_the_matrix_has_sources_in_rows(study):
    ax = figures.transition_matrix(study.scenes["a.png"], axes())
    assert ax.images[0].get_array().tolist() == [[0, 1, 1], [1, 0, 1], [1, 0, 0]]


def test_one_observers_scanpath_is_numbered_beside_the_predicted_one(study):
    scene = study.scenes["a.png"]
    ax = figures.scanpaths(scene, axes(), observer="s1", predicted=[A, B])
    assert [text.get_text() for text in ax.texts] == ["1, 3", "2", "4", "P1", "P2"]
    with pytest.raises(gazegraph.GazegraphError, match='"nobody" did not see'):
        figures.scanpaths(scene, axes(), observer="nobody")


def test_a_picture_is_saved_with_or_without_its_image(study, tmp_path):
    for scene, corner in zip(
        study.scenes.values(), [np.multiply(GREEN, 0.75), (59, 66, 76)], strict=True
    ):
        save_picture(scene, tmp_path / "graph.png")
        assert near(Image.open(tmp_path / "graph.png").getpixel((5, 5)), corner, within=5)


def test_a_damaged_image_and_a_trial_with_no_gaze_still_give_a_report(tmp_path):
    (tmp_path / "gaze.csv").write_text(
        "time_s,x,y,image\n0,,,a.png\n0.01,,,a.png\n0.02,5,5,a.png\n"
    )
    Image.new("RGB", (80, 60)).save(tmp_path / "a.png")
    study = loaded(tmp_path / "gaze.csv", tmp_path)
    (tmp_path / "a.png").write_bytes(b"damaged")
    text = write_report(study, tmp_path).read_text(encoding="utf-8")
    assert "cannot be read" in text
    assert "Poor: no fixations" in text
    assert not re.search(r"\bnan\b", text, re.IGNORECASE)
    assert not figures.transition_matrix(study.scenes["a.png"], axes()).texts


@pytest.mark.slow
def test_the_report_opens_offline_and_agrees_with_the_tables(study, tmp_path):
    path = write_report(study, tmp_path, jobs=2)
    with chromium() as browser, opened(browser, path.as_uri()) as page:
        assert page.locator("h2").all_inner_texts() == ["Data quality", "Images", "Methods"]
        flagged = page.locator("#flagged td").all_inner_texts()
        assert flagged[:4] == ["s2", "1", "absent & <b>.png", "Poor: much gaze lost"]
        assert flagged[6] == "62.5%"
        assert HOSTILE in page.locator("#observers td").all_inner_texts()
        assert page.locator("img, h3 b:not(.flag, .verdict b)").count() == 0
        assert "a radius of 2.5°" in page.inner_text(".methods")

        section = page.locator("#image-1.painted")
        section.scroll_into_view_if_needed()
        assert section.locator(".verdict").text_content().startswith("Action · P(action) 0.83")
        rows = [row.split("\t")[:2] for row in section.locator(".rois tbody tr").all_inner_texts()]
        assert [[name.strip(), int(count)] for name, count in rows] == [
            *(["right", 5], ["left", 2]),
            *(["1", 3], ["2", 2], ["3", 2]),
        ]
        cells = section.locator(".matrix").last.locator("td:not(.corner)").all_inner_texts()
        assert cells == ["", "1", "1", "1", "", "1", "1", "", ""]

        def pixels(figure):
            shot = section.locator("canvas").nth(figure).screenshot()
            return np.array(Image.open(io.BytesIO(shot)).convert("RGB"), dtype=int)

        graph = pixels(0)
        ring = np.argwhere(np.abs(graph - ORANGE).max(axis=2) < 12) * 1000 / graph.shape[1]
        assert np.hypot(*(ring - B[::-1]).T).min() < 70
        assert near(graph[-20, 20], np.multiply(GREEN, 0.75), within=8)

        def predicted_pixels():
            return (np.abs(pixels(2) - (255, 79, 216)).max(axis=2) < 12).sum()

        assert predicted_pixels() == 0
        section.get_by_label("Predicted").check()
        assert predicted_pixels() > 100
        section.locator("canvas").last.click()
        assert pixels(2).shape[1] > 2 * pixels(0).shape[1]
