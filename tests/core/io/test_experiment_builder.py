"""Images and interest areas from the files beside an ASC file, and from its messages."""

import pytest

import gazegraph
from asc import SCREEN, block
from gazegraph import GazegraphError

LOOKS = [(x + n % 2, 300) for x in (250, 650) for n in range(250)]
"""Half a second at each of two places."""
RUNTIME = "../../runtime/dataviewer/s01"


@pytest.fixture
def study(tmp_path):
    def analyzed(messages, files=None, **options):
        """`messages` are each a time in ms and a text. The recording runs from 1000 to 2000."""
        folder = tmp_path / "results/s01"
        for name, text in {"s01.asc": "", **(files or {})}.items():
            (folder / name).resolve().parent.mkdir(parents=True, exist_ok=True)
            (folder / name).resolve().write_text(text, encoding="utf-8-sig")
        lines = [f"MSG\t{ms} {text}" for ms, text in [(990, "TRIALID 7"), *messages]]
        (folder / "s01.asc").write_text(SCREEN + block(1000, LOOKS, inside=lines))
        return gazegraph.analyze(folder / "s01.asc", scenes=False, **options)

    return analyzed


def defined(study):
    rois = study.rois[study.rois.kind == "defined"]
    return {(row.image, row.roi): (row.x0, round(row.dwell_ms, -2)) for row in rois.itertuples()}


def test_each_display_of_a_draw_list_has_its_own_image_and_areas(study):
    files = {
        f"{RUNTIME}/VC_1.vcl": "0 CLEAR 9 9 9\n"
        "0 IMGLOAD TOP_LEFT  ../../runtime/images/one.png 100 100 800 600\n"
        "-500 CLEAR 9 9 9\n-500 IMGLOAD TOP_LEFT ../../runtime/images/two.png 200 100 800 600\n",
        f"{RUNTIME}/IA_1.ias": "0\tRECTANGLE\t1\t200\t200\t300\t400\tthe\n"
        "0\tELLIPSE\t2\t600\t200\t700\t400\tthe\n"
        "-503\tFREEHAND\t1\t600,200\t700,200\t700,400\t600,400\tbig dog\n",
    }
    pointers = [f"!V DRAW_LIST {RUNTIME}/VC_1.vcl", f"!V IAREA FILE {RUNTIME}/IA_1.ias"]
    found = study([(1000, text) for text in pointers], files)
    assert (len(found.trials), found.notes) == (1, [])
    assert defined(found) == {
        ("one.png", "the_1"): (100, 500),
        ("one.png", "the_2"): (500, 0),
        ("two.png", "big dog"): (400, 500),
    }


def test_an_area_sent_after_the_display_holds_for_the_whole_trial(study):
    found = study([(2005, "!V IAREA RECTANGLE 3 200 200 300 400")])
    assert found.fixations.defined_roi.tolist() == ["area_3", ""]


def test_a_dynamic_area_holds_only_in_its_time(study):
    areas = "0 -300 RECTANGLE 1 200 200 300 400 dot\n-600 -800 RECTANGLE 1 600 200 700 400 dot\n"
    visits = study([(1000, "!V IAREA FILE a.ias")], {"a.ias": areas}).visits
    assert visits[visits.roi == "dot"].dwell_ms.tolist() == pytest.approx([500], abs=1)


def test_files_that_are_missing_and_areas_that_are_broken_are_named(study):
    notes = study([(1000, "!V DRAW_LIST a.vcl"), (1000, "!V IAREA RECTANGLE 1 5 5")]).notes
    assert '"a.vcl"' in notes[0]
    assert "RECTANGLE 1 5 5" in notes[1]


def test_an_ias_file_serves_as_the_roi_file(study, tmp_path):
    ias = tmp_path / "own.ias"
    ias.write_text("# two\nELLIPSE 1 200 200 300 400 left\nFREEHAND 2 600,0 900,0 600,600 right\n")
    shown = [(1000, "!V IMGLOAD TOP_LEFT a.png 100 100 800 600")]
    assert study(shown, rois=ias).fixations.defined_roi.tolist() == ["left", "right"]
    ias.write_text("ELLIPSE 1 200 200 300 400 left\nCIRCLE 2 1 1 5\n")
    with pytest.raises(GazegraphError, match=r"line 2 .* no interest area"):
        study(shown, rois=ias)


def test_a_trial_variable_names_the_image(study):
    variable = [(2005, "!V TRIAL_VAR Page Buck")]
    assert study(variable, columns={"image": "page"}).trials.image.tolist() == ["Buck"]
    note = study(variable, columns={"image": "leaf"}).notes[0]
    assert note.startswith('columns={"image": "leaf"} is not used')


def test_an_image_that_fills_the_screen_fills_that_of_its_own_trial(study):
    messages = [(999, "GAZE_COORDS 0 0 799 599"), (1000, "!V IMGLOAD FILL a.png")]
    found = study([*messages, (2500, "GAZE_COORDS 0 0 1919 1079")])
    assert found.all_trials[0].picture.stimulus.rect == (0, 0, 800, 600)
