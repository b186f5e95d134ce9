"""What each change does to the ROIs and their dwell. Means are over the two viewings of a.png."""

import math

import numpy as np
import pytest
from PIL import Image

import looks
from editing import SCREEN, Tab, box, editor_of
from gazegraph import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.io.options import ReadOptions
from gazegraph.rois.regions import ellipse, polygon, rectangle
from gazegraph.study.loading import load_study
from psychopy_gazegraph.editor import geometry
from psychopy_gazegraph.editor.editor import Editor, open_draft

HEADER = "image,name,shape,left,top,width,height\n"


def test_dwell_is_the_mean_of_visits_csv_with_its_range_over_the_margin(editor, study, file):
    tab = Tab(editor).draw("cup", 100, 100, 300, 300)
    assert file.read_text() == HEADER + "a.png,cup,rectangle,100,100,200,200\n"
    # 290 is inside by 10 pixels, and 310 outside by 10.
    assert tab.view["measures"]["cup"] == pytest.approx(
        {"dwell_ms": 300, "smaller_ms": 200, "larger_ms": 350}
        | {"fixations": 1, "looked": 1, "viewings": 2}
    )
    visits = study[0].with_rois(file).visits
    assert visits[visits.roi == "cup"].dwell_ms.tolist() == [600, 0]


def test_no_measure_is_sent_to_whoever_draws_blind(editor):
    Tab(editor).draw("cup", 100, 100, 300, 300)
    assert editor.act("a.png")["measures"] == {}


def test_a_preview_gives_the_dwell_and_changes_nothing(editor, file):
    tab = Tab(editor).draw("cup", 100, 100, 300, 300)
    saved, given = file.read_text(), {"figures": [box(500, 300, 700, 500)]}
    view = editor.act("a.png", "reshape", -1, [tab.rois["cup"]["id"]], given, 0.5, preview=True)
    assert view["measures"]["cup"]["dwell_ms"] == pytest.approx(350)
    assert (file.read_text(), tab("look").dwell) == (saved, {"cup": 300})


def test_a_margin_is_in_degrees(editor, file):
    tab = Tab(editor).draw("cup", 100, 100, 300, 300)("grow", "cup", margin_deg=0.5)
    assert (tab.dwell, file.read_text()[-15:]) == ({"cup": 350}, ",80,80,240,240\n")
    with pytest.raises(GazegraphError, match="nothing would be left"):
        tab("grow", "cup", margin_deg=-3)


def test_a_polygon_grows_by_the_same_distance_on_all_sides():
    triangle = polygon("t", [(0, 0), (300, 0), (0, 400)])
    # Steiner's formula; and its inner circle has a radius of 100.
    larger, smaller = (geometry.grown(triangle, (40, 40), margin) for margin in (0.5, -0.5))
    assert larger.area == pytest.approx(60_000 + 1200 * 20 + math.pi * 20**2, rel=0.01)
    assert smaller.area == pytest.approx(60_000 * 0.8**2, rel=0.015)
    assert geometry.grown(triangle, (40, 40), -2.6) is None
    assert geometry.grown(triangle, (80, 40), 0.5).box == pytest.approx((-40, -20, 340, 420), abs=3)


def test_a_merged_roi_holds_its_parts_and_nothing_between(editor):
    tab = Tab(editor).draw("a", 150, 150, 250, 250).draw("b", 300, 150, 350, 250)
    assert tab("merge", "a", "b").dwell == {"a": 250}
    assert tab("grow", "a", margin_deg=0.1).dwell == {"a": 250}
    both = geometry.joined([rectangle("a", 0, 0, 100, 100), ellipse("b", 50, 0, 100, 100)])
    assert both.area == pytest.approx(10_000 + math.pi * 50**2 / 2, rel=0.01)


def test_the_halves_of_a_split_share_its_dwell(editor):
    tab = Tab(editor).draw("cup", 100, 100, 400, 300)(
        "split", "cup", start=[250, 400], end=[250, 0]
    )
    assert tab.dwell == {"cup": 200, "cup_2": 150}
    assert [roi["shape"] for roi in tab.rois.values()] == ["rectangle", "rectangle"]
    assert tab("split", "cup_2", start=[280, 300], end=[320, 100]).dwell["cup_2"] == 100
    with pytest.raises(GazegraphError, match="does not cross"):
        tab("split", "cup", start=[0, 0], end=[800, 0])


def test_copies_are_scaled_and_replace_their_namesakes(editor, file):
    Tab(editor, "b10.png").draw("cup", 0, 0, 10, 10)
    tab = Tab(editor).draw("cup", 100, 100, 300, 300)
    tab("copy", "cup", images=["b2.png", "b10.png"], scale=True)
    assert tab.view["notes"] == ["Copied to 2 images, in place of 1 ROI of the same name."]
    assert file.read_text().splitlines()[1:] == [
        "b10.png,cup,rectangle,100,100,200,200",
        "a.png,cup,rectangle,100,100,200,200",
        "b2.png,cup,rectangle,50,50,100,100",
    ]
    assert Tab(editor, "b2.png").dwell == {"cup": 500}


def test_a_shared_grid_covers_each_image_until_one_gets_its_own(editor):
    Tab(editor).draw("cell", 0, 0, 800, 600, grid=[1, 2])("copy", "cell", images=[""])
    small = Tab(editor, "b2.png")
    assert small.rois["cell"]["points"] == ((0, 0), (400, 300))
    small("detach", "cell")("reshape", "cell", figures=[box(0, 0, 120, 120, grid=[1, 2])])
    assert small.dwell == {"cell_r1c1": 0, "cell_r1c2": 500}
    assert Tab(editor).dwell == {"cell_r1c1": 540, "cell_r1c2": 350}


@pytest.mark.parametrize(
    ("name", "cause"), [("12", "put a letter"), (" ", "put a letter"), ("b", "already")]
)
def test_a_name_that_analyze_would_refuse_is_refused(editor, file, name, cause):
    tab = Tab(editor).draw("a", 0, 0, 9, 9).draw("b", 0, 0, 9, 9)
    saved = file.read_text()
    with pytest.raises(GazegraphError, match=cause):
        tab("rename", "a", name=name)
    assert file.read_text() == saved


def test_a_name_stays_text_in_a_spreadsheet(editor, study, file):
    name = '=1+2, "Zoë" 顔'
    tab = Tab(editor).draw("a", 100, 100, 300, 300)("rename", "a", name=name)
    assert "\"'=1+2" in file.read_text(encoding="utf-8")
    assert list(tab.dwell) == list(study[0].with_rois(file).scenes["a.png"].regions) == [name]


def test_a_row_for_one_observer_counts_only_there(study, file):
    file.write_text("name,observer,x0,y0,x1,y1\ncup,s1,100,100,300,300\n")
    own = Tab(editor_of(file, *study)).view["measures"]["cup"]
    assert (own["dwell_ms"], own["viewings"]) == (pytest.approx(600), 1)


def test_a_mask_is_measured_and_can_be_split(study, file):
    painted = np.zeros((600, 800), np.uint8)
    painted[100:300, 100:300] = 255
    Image.fromarray(painted).save(file.with_name("cup.png"))
    file.write_text("image,name,mask\na,cup,cup.png\n")
    tab = Tab(editor_of(file, *study))
    assert tab.view["measures"]["cup"]["larger_ms"] == pytest.approx(350)
    assert tab("split", "cup", start=[250, 0], end=[250, 9]).dwell == {"cup": 200, "cup_2": 100}


def test_discovered_rois_are_accepted_once_with_their_dwell(editor, study, monkeypatch, tmp_path):
    looks.without_the_model(monkeypatch, tmp_path)
    figures = editor.suggest("a.png", "gaze")["figures"]
    tab = Tab(editor)("add", figures=figures)("add", figures=figures)
    pooled = {f"roi_{roi.id}": 500 * roi.dwell_s for roi in study[0].scenes["a.png"].pool.rois}
    assert tab.dwell == pytest.approx(pooled)
    assert sum(tab.dwell.values()) == pytest.approx(1780 / 2)


def test_a_head_is_offered_without_any_gaze(tmp_path, file, monkeypatch):
    from skimage.data import astronaut

    from gazegraph.images import ImageFolder

    looks.without_the_model(monkeypatch, tmp_path)
    Image.fromarray(astronaut()[:256]).save(tmp_path / "her.png")
    editor = Editor(open_draft(file), ImageFolder(tmp_path), None, Screen())
    (face,) = editor.suggest("her.png", "head")["figures"]
    assert face["name"] == "head_1"
    assert np.mean(face["points"], axis=0) == pytest.approx((228, 100), abs=25)
    with pytest.raises(GazegraphError, match="--px-per-degree"):
        Tab(editor, "her.png")("add", figures=[face], margin_deg=0.5)


def test_trials_without_an_image_get_rois_on_the_screen(study, tmp_path, file):
    (tmp_path / "text.csv").write_text(
        "trial,onset_s,duration_ms,x,y\n1,0,200,50,50\n2,9,400,50,70\n"
    )
    read = ReadOptions(screen=Screen((1000, 800), SCREEN.px_per_degree), images=study[1].images)
    reading = load_study([tmp_path / "text.csv"], read, {})
    tab = Tab(editor_of(file, reading, read), "(the screen)").draw("word", 0, 0, 100, 60)
    assert (tab.dwell, tab.view["measures"]["word"]["larger_ms"]) == (
        {"word": 100},
        pytest.approx(300),
    )
    visits = reading.with_rois(file).visits
    assert visits[visits.roi == "word"].dwell_ms.tolist() == [200, 0]
    assert list(Tab(tab.editor).draw("word", 0, 0, 9, 9).rois) == ["word_2"]
    assert Tab(editor_of(file, None, study[1])).view["elsewhere"] == '"screen"'
