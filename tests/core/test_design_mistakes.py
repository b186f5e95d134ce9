"""Designs whose names, conditions or ROIs could give a wrong number with no warning."""

import pytest
from PIL import Image

import gazegraph
from asc import SCREEN as ASC_SCREEN
from asc import block
from gaze import SCREEN, A, B, looks, samples
from gazegraph import GazegraphError, Settings
from gazegraph.fixations import FixationDetector
from gazegraph.geometry import Screen, Stimulus
from gazegraph.inputs import StimulusOn, TrialEnd, TrialStart
from gazegraph.io.marker_rois import MarkerRois
from gazegraph.io.recording import Recording
from gazegraph.io.regions import read_regions
from gazegraph.io.xdf.journal import decode, encode
from gazegraph.report import write_report
from gazegraph.study.loading import trials_of
from gazegraph.study.naming import name_images, shared_trial_names
from gazegraph.study.pooling import pool_scenes
from gazegraph.study.roi_file import take_back_rois
from gazegraph.study.study import Study

LEFT = Stimulus("l.png", (400, 400), (0, 0, 400, 400), name="threat")
RIGHT = Stimulus("r.png", (400, 400), (500, 0, 400, 400), name="neutral")
CAPTION = Stimulus(rect=(0, 500, 400, 50), name="caption", kind="text")
WHOLE = Stimulus("a.png", (1280, 720), (0, 0, 1280, 720))
BOX = "name,left,top,width,height"


def study_of(*markers):
    """Each trial lasts 0.9 s, with 200 ms on the left picture and then on the right."""
    inputs = list(markers)
    for start in (marker for marker in markers if isinstance(marker, TrialStart)):
        inputs += [] if start.slot else looks(A, B, start_s=start.time_s + 0.1)
        inputs.append(TrialEnd(start.time_s + 0.9, start.slot))
    trials = trials_of(Recording("run.xdf", inputs, SCREEN, "s1"), Settings())
    return Study(trials, pool_scenes([v for trial in trials for v in trial.viewings], None))


@pytest.fixture
def table(tmp_path):
    def written(*lines, name="table.csv"):
        (tmp_path / name).write_text("\n".join(lines))
        return tmp_path / name

    return written


def defined(study):
    own = study.visits.query("kind == 'defined'")
    return own[["trial", "roi", "dwell_ms"]].to_numpy().tolist()


@pytest.mark.parametrize(
    ("lines", "expected", "lacking"),
    [
        (["image,valence", "l.png,low", ",none"], ["low", "", ""], "r.png as neutral"),
        (["image,valence", "l.png + r.png,both"], ["both"] * 3, None),
        (["stimulus,valence", "Threat,low", "neutral,mid", "caption,x"], ["low", "mid", "x"], None),
        (["image,stimulus,valence", "l.png,neutral,a", "r,neutral,b"], ["", "b", ""], "l.png as"),
        (["trial,stimulus,valence", "1,threat,low", "1,,usual"], ["low", "usual", "usual"], None),
        (["trial,stimulus,valence", "1,photograph,low"], ["low"] * 3, None),
    ],
)
def test_a_stimulus_gets_only_its_own_conditions(table, lines, expected, lacking):
    study = study_of(TrialStart(0, stimuli=(LEFT, RIGHT, CAPTION)))
    study.join_conditions(table(*lines))
    assert study.viewings["valence"].tolist() == expected
    assert study.fixations["valence"].tolist() == expected[:2]
    assert [lacking in note for note in study.notes] == [True] * bool(lacking)


def test_a_slot_gets_only_its_own_variables_also_for_a_later_stimulus():
    study = study_of(
        TrialStart(0, stimuli=(LEFT,), variables={"side": "left", "cue": "yes"}),
        TrialStart(0.01, stimuli=(RIGHT,), slot="second", variables={"side": "right"}),
        StimulusOn(0.5, CAPTION, "second"),
    )
    own = study.viewings[["side", "cue"]].to_numpy().tolist()
    assert own == [["left", "yes"], ["right", ""], ["right", ""]]
    assert study.trials["side"].tolist() == ["left + right"]


def test_variables_whose_new_names_are_taken_too_are_all_saved(table, tmp_path):
    names = "image", "image_variable", "period", "period_variable", "cue", "cue_condition"
    study = study_of(TrialStart(0, WHOLE, variables={name: f"my {name}" for name in names}))
    study.join_conditions(table("trial,cue", "1,theirs"))
    study.save(tmp_path / "results")
    for rows in study.trials, study.periods:
        assert rows.columns.is_unique
        assert {f"my {name}" for name in names} | {"theirs"} <= set(rows.iloc[0])
        assert rows["image_variable"].tolist() == ["my image_variable"]


def test_an_roi_with_the_name_of_a_stimulus_is_kept_apart(table):
    rois = table(f"{BOX},stimulus", "threat,0,0,900,400,screen")
    study = study_of(TrialStart(0, stimuli=(LEFT,))).with_rois(rois)
    named = study.visits.query("kind != 'discovered'")
    assert named.groupby("roi")["dwell_ms"].sum().to_dict() == {"threat": 200, "threat_roi": 400}
    assert study.rois.query("kind == 'defined'")[["roi", "dwell_ms"]].to_numpy().tolist() == [
        ["threat_roi", 400]
    ]
    assert '"threat_roi"' in study.notes[0]


def test_an_roi_on_the_only_picture_replaces_that_of_its_name_on_the_screen(table):
    rois = table(f"{BOX},stimulus", "a,0,0,900,400,screen", "a,0,0,400,400,")
    assert defined(study_of(TrialStart(0, WHOLE)).with_rois(rois)) == [[1, "a", 200]]


def test_the_bare_screen_before_a_picture_is_not_in_its_trials_image():
    study = study_of(TrialStart(0), StimulusOn(0.2, LEFT), TrialStart(1))
    name_images([viewing for trial in study.all_trials for viewing in trial.viewings], None)
    assert [trial.image for trial in study.all_trials] == ["l.png", "screen of s1 trial 2"]


def test_doubled_trial_numbers_are_named():
    study = study_of(*(TrialStart(at, WHOLE, trial=name) for at, name in enumerate("121")))
    (note,) = shared_trial_names(study.all_trials)
    assert "same number (s1: trial 1)" in note


@pytest.mark.parametrize(
    ("columns", "rows", "noted"),
    [
        ("start_s,end_s", ["a,0,0,9,9,500,900"], True),
        ("start_s,end_s", ["a,0,0,9,9,-2,0"], True),
        ("start_s,end_s", ["a,0,0,9,9,0,0.5", "a,0,0,9,9,700,900"], True),
        ("time_s", ["a,0,0,9,9,0", "a,50,0,9,9,1000"], True),
        ("time_s", ["a,0,0,9,9,0", "a,50,0,9,9,1.1"], False),
        ("start_s,end_s", ["a,0,0,9,9,0.5,999"], False),
    ],
)
def test_roi_times_that_no_trial_has_are_named(table, columns, rows, noted):
    study = study_of(TrialStart(0, WHOLE)).with_rois(table(f"{BOX},{columns}", *rows))
    assert ['"a" lie outside every trial' in note for note in study.notes] == [True] * noted


def test_a_row_for_one_block_does_not_hold_in_the_practice_before_it(table):
    rows = "late,0,0,400,400,B,", "side,0,0,400,400,A,", "side,500,0,9,9,B,", "all,0,0,9,9,,why"
    file = table(f"{BOX},block,comment", *rows)
    live = MarkerRois(read_regions(file), SCREEN)
    blocks = {}, {"block": "A"}, {"block": "B"}
    starts = [live.added_to(TrialStart(at, WHOLE, variables=own)) for at, own in enumerate(blocks)]
    study = study_of(*(decode(encode(start)) for (start,) in starts))
    (note,) = take_back_rois(study.all_trials)
    assert '"late"' in note and "s1: trial 1)" in note
    expected = [[1, "all", 0], [2, "side", 200], [2, "all", 0]]
    expected += [[3, "late", 200], [3, "side", 0], [3, "all", 0]]
    assert defined(study) == defined(study.with_rois(file)) == expected


def test_a_live_roi_goes_by_its_own_pictures_conditions(table):
    live = MarkerRois(read_regions(table(f"{BOX},valence", "a,0,0,400,400,low")), SCREEN)
    study = study_of(*live.added_to(TrialStart(0, stimuli=(LEFT, RIGHT))))
    study.join_conditions(table("image,valence", "l.png,low", "r.png,mid"))
    assert list(take_back_rois(study.all_trials))
    assert study.visits.query("roi == 'a'")["stimulus"].tolist() == ["threat"]


def test_frozen_rois_may_name_screens_and_images_that_the_folder_lacks(table, tmp_path):
    Image.new("RGB", (400, 400)).save(tmp_path / "cat.png")
    rows = (f"{image},90,90,200" for image in ("cat.png", "page 1", "dog.png"))
    gaze = table("image,x,y,duration_ms", *rows, name="s1.csv")
    options = {"px_per_degree": 30, "scenes": False}
    study = gazegraph.analyze(gaze, tmp_path, **options)
    study.save(tmp_path / "results")
    frozen = tmp_path / "results" / "discovered_rois.csv"
    again = gazegraph.analyze(gaze, tmp_path, rois=frozen, **options)
    assert [dwell_ms for *_, dwell_ms in defined(again)] == [200] * 3
    with pytest.raises(GazegraphError, match=r'row 2 .* "cot\.png" is not in'):
        study.with_rois(table(f"image,{BOX}", "cot.png,a,0,0,9,9"))


BACKGROUND, INSET = "1000 !V IMGLOAD FILL a.png", "1500 !V IMGLOAD CENTER b.png 900 100 80 80"


@pytest.mark.parametrize(
    ("messages", "shown_ms", "note"),
    [
        ([BACKGROUND, INSET], [2000, 1500], "both count"),
        ([BACKGROUND, INSET, "2000 !V IMGLOAD FILL a.png"], [2000, 500], "both count"),
        ([BACKGROUND, INSET, INSET.replace("1500", "1600")], [2000, 1500], "both count"),
        ([BACKGROUND, "1500 !V IMGLOAD CENTER b.png 900 100"], [500, 1500], "unknown size"),
        (
            [
                "1000 !V IMGLOAD CENTER a.png 512 384 700 500",
                "1500 !V IMGLOAD CENTER b.png 512 384 500 700",
            ],
            [500, 1500],
            "replace",
        ),
    ],
)
def test_an_eyelink_background_stays_under_a_small_image(table, messages, shown_ms, note):
    late_area = "2900 !V IAREA RECTANGLE 1 400 300 600 500 middle"
    head = "".join(f"MSG\t{text}\n" for text in ["900 TRIALID 1", *messages, late_area])
    file = table(ASC_SCREEN + head + block(1000, [(500, 400)] * 1000), name="s1.asc")
    study = gazegraph.analyze(file, px_per_degree=30, scenes=False)
    assert study.viewings["shown_ms"].tolist() == pytest.approx(shown_ms)
    assert study.viewings["dwell_ms"][0] == pytest.approx(shown_ms[0], abs=10)
    assert any(note in own for own in study.notes)
    if note == "both count":
        assert defined(study) == [[1, "middle", pytest.approx(2000, abs=10)]]


def sample_rows(trial, image, from_s, to_s, x):
    return [
        f"{trial},{image},{image[0]},{ms / 1000},{x + ms % 4 / 10},200"
        for ms in range(round(1000 * from_s), round(1000 * to_s), 2)
    ]


@pytest.mark.parametrize("second_s", [0, 1])
def test_a_tables_trial_goes_on_when_its_image_changes(table, second_s):
    rows = sample_rows(1, "a.jpg", 0, 0.4, 200) + sample_rows(1, "b.jpg", 0.4, 1, 500)
    rows += sample_rows(2, "b.jpg", second_s, second_s + 1, 200)
    file = table("trial,image,kind,time_s,x,y", *rows)
    study = gazegraph.analyze(file, px_per_degree=30, scenes=False)
    assert study.trials[["trial", "image", "kind", "saccades"]].to_numpy().tolist() == [
        [1, "a.jpg + b.jpg", "a + b", 1],
        [2, "b.jpg", "b", 0],
    ]
    assert study.viewings["kind_variable"].tolist() == ["a", "b", "b"]
    assert study.viewings["shown_ms"].tolist() == pytest.approx([400, 600, 1000])
    assert study.viewings["dwell_ms"].tolist() == pytest.approx([400, 600, 1000], abs=25)


@pytest.mark.parametrize(("onset_s", "trials"), [(0.25, 1), (0, 2), (5, 2)])
def test_a_new_image_after_a_pause_or_a_restart_is_a_new_trial(table, onset_s, trials):
    rows = "1,a.jpg,0,90,90,200", f"1,b.jpg,{onset_s},300,90,300"
    file = table("trial,image,onset_s,x,y,duration_ms", *rows)
    study = gazegraph.analyze(file, px_per_degree=30, scenes=False)
    assert len(study.trials) == trials
    assert study.viewings["dwell_ms"].tolist() == [200, 300]
    assert any("same number" in note for note in study.notes) == (trials == 2)


def test_every_python_entry_point_names_arguments(tmp_path):
    study, no_degree = study_of(TrialStart(0, WHOLE)), Screen((800, 600))
    for name in "trials.csv", "report.html":
        (tmp_path / name).write_text("mine")
    calls = [
        (lambda: gazegraph.Pipeline(no_degree), "Screen.measured"),
        (lambda: FixationDetector(no_degree, Settings()).push(samples((A, 1))), "Screen.measured"),
        (lambda: study.save(tmp_path), "Change the folder"),
        (lambda: write_report(study, tmp_path), "Change the folder"),
    ]
    for call, advice in calls:
        with pytest.raises(GazegraphError, match=advice) as raised:
            call()
        assert " --" not in str(raised.value) and " --" in raised.value.with_flags
