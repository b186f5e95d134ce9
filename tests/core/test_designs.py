"""Designs as labs have them, from the pipeline's input to the tables."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import gazegraph
from gaze import SCREEN, A, B, looks, of_kind, run, samples
from gazegraph import GazegraphError, Settings
from gazegraph.geometry import Stimulus
from gazegraph.images.finding import ImageNames
from gazegraph.inputs import (
    Fixation,
    ImageMove,
    RegionChange,
    StimulusOff,
    StimulusOn,
    TrialEnd,
    TrialStart,
)
from gazegraph.io.markers import marker_text, parse_marker
from gazegraph.io.recording import Recording
from gazegraph.rois.regions import grid, rectangle
from gazegraph.study.loading import trials_of
from gazegraph.study.naming import name_images
from gazegraph.study.pooling import pool_scenes
from gazegraph.study.study import Study

LEFT = Stimulus("l.png", (800, 800), (0, 0, 400, 400), name="threat")
RIGHT = Stimulus("r.png", (400, 400), (500, 0, 400, 400), name="neutral")
WHOLE = Stimulus("a.png", (1280, 720), (0, 0, 1280, 720))
BETWEEN = (450.0, 600.0)


def study_of(*inputs):
    trials = trials_of(Recording("run.xdf", list(inputs), SCREEN, "s1"), Settings())
    viewings = [viewing for trial in trials for viewing in trial.viewings]
    notes = name_images(viewings, None)
    return Study(trials, pool_scenes(viewings, None), notes=notes)


def standing(events):
    """Return the events that no retraction took back."""
    kept = []
    for event in events:
        if event.kind == "fixation_retracted":
            kept = [e for e in kept if (e.key, e.index) != (event.key, event.index)]
        else:
            kept.append(event)
    return kept


def slots():
    return [
        TrialStart(at, Stimulus(s.image, s.size, s.rect), slot=s.name, variables={"role": s.name})
        for at, s in ((0, LEFT), (1e-4, RIGHT))
    ] + [TrialEnd(1.5, "threat"), TrialEnd(1.5001, "neutral")]


@pytest.mark.parametrize(
    "markers", [[TrialStart(0, stimuli=(LEFT, RIGHT)), TrialEnd(1.5)], slots()]
)
def test_two_pictures_are_one_trial_with_transitions_between_them(markers):
    inputs = *markers, *looks(A, B, A, BETWEEN, B, start_s=0.1)
    study = study_of(*inputs)
    (trial,) = study.trials.itertuples()
    assert (trial.fixations, trial.saccades, trial.transitions, trial.dwell_ms) == (5, 4, 2, 800)
    assert (trial.stimulus_sequence, trial.stimulus_transitions) == (
        "threat > neutral > threat > neutral",
        2,
    )
    assert study.fixations[["stimulus", "image", "x", "screen_x"]].to_numpy().tolist()[1:4] == [
        ["neutral", "r.png", 200, 700],
        ["threat", "l.png", 400, 200],
        ["", "", 450, 450],
    ]
    viewings = study.viewings.set_index("stimulus")
    assert viewings[["fixations", "dwell_ms", "first_look"]].to_numpy().tolist() == [
        [2, 400, True],
        [2, 400, False],
    ]
    assert study.visits.query("kind == 'stimulus'")["roi"].tolist() == ["threat", "neutral"]
    between = study.transitions.query("kind == 'stimulus'")
    assert between[["image", "source", "count"]].to_numpy().tolist() == [
        ["l.png + r.png", "neutral", 1],
        ["l.png + r.png", "threat", 1],
    ]
    told = [(e.source, e.roi) for e in of_kind(run(*inputs)[1], "transition")]
    assert told == [("threat", "neutral"), ("neutral", "threat")]


def test_a_picture_that_nobody_looked_at_is_a_result_and_slots_keep_their_variables():
    study = study_of(*slots(), *looks(A, A, start_s=0.1))
    assert study.trials[["poor", "role"]].to_numpy().tolist() == [[False, "threat + neutral"]]
    assert study.viewings[["role", "dwell_ms"]].to_numpy().tolist() == [
        ["threat", 400],
        ["neutral", 0],
    ]


@pytest.mark.parametrize(("first", "then", "dwell_ms"), [(150, 900, 600), (900, 150, 2400)])
def test_a_moving_roi_holds_still_gaze_for_as_long_as_it_lies_under_it(first, then, dwell_ms):
    here, there = (rectangle("ball", left, 150, 100, 100) for left in (first, then))
    markers = TrialStart(0, WHOLE, regions=(here,)), RegionChange(0.6, "ball", there), TrialEnd(3)
    inputs = *markers, samples((A, 3.1))
    assert study_of(*inputs).visits.set_index("roi")["dwell_ms"]["ball"] == dwell_ms
    (left,) = (e for e in of_kind(run(*inputs)[1], "roi_left") if e.roi == "ball")
    assert left.duration_s == pytest.approx(dwell_ms / 1000)


def test_each_image_of_a_changing_picture_has_its_viewing():
    other = Stimulus("b.png", WHOLE.size, WHOLE.rect)
    changes = StimulusOn(0.35, other), StimulusOn(0.8, WHOLE)
    study = study_of(TrialStart(0, WHOLE), *changes, *looks(A, B, A, B), TrialEnd(1))
    assert study.viewings[["image", "fixations", "dwell_ms", "shown_ms"]].to_numpy().tolist() == [
        ["a.png", 3, 450, 550],
        ["b.png", 3, 350, 450],
    ]
    assert len(study.fixations) == 4
    assert study.rois.groupby("image")["dwell_ms"].sum().tolist() == [450, 350]


def test_a_saccade_is_measured_on_the_screen_while_the_image_zooms():
    near, far = (Stimulus("a.png", (400, 400), (0, 0, side, side)) for side in (400, 800))
    gaze = looks((100, 100), (400, 100), start_s=0.2)
    study = study_of(TrialStart(0, near), ImageMove(0.1, far), *gaze, TrialEnd(1))
    assert study.saccades["amplitude_deg"].tolist() == [10]
    assert study.fixations["x"].tolist() == [50, 200]


def test_a_stimulus_counts_only_while_it_is_on():
    word = Stimulus(rect=(150, 150, 100, 100), name="word", kind="text")
    changes = StimulusOn(0.3, word), StimulusOff(0.6, "word")
    study = study_of(TrialStart(0), *changes, *looks(A, A, A, A), TrialEnd(1))
    row = study.viewings.set_index("stimulus").loc["word"]
    assert (row["dwell_ms"], row["time_to_first_fixation_ms"], row["kind"]) == (250, 500, "text")


def test_a_defined_roi_holds_its_rows_position_on_real_gaze(data, tmp_path):
    (tmp_path / "grid.csv").write_text(
        "name,rows,columns,left,top,width,height\nc,8,11,0,0,1040,756"
    )
    files = sorted((data / "lund2013" / "samples").glob("*.csv"))
    study = gazegraph.analyze(files, px_per_degree=31.5, rois=tmp_path / "grid.csv", scenes=False)
    rows = study.fixations.query("0 <= x < 1040 and 0 <= y < 756")
    cells = [
        f"c_r{int(y // 94.5) + 1}c{int(x // (1040 / 11)) + 1}"
        for x, y in zip(rows.x, rows.y, strict=True)
    ]
    assert len(rows) > 350
    assert rows["defined_roi"].tolist() == cells


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_the_events_that_stand_are_those_of_the_tables(seed):
    """Each fixation is announced a little off its final place, among things that come and go."""
    random = np.random.default_rng(seed)
    cells = tuple(grid("c", 0, 0, 900, 400, 2, 4))
    inputs = [TrialStart(0, stimuli=(LEFT, RIGHT), regions=cells), TrialEnd(5)]
    for time_s in random.uniform(0, 5, 6):
        ball = rectangle("ball", *random.uniform(0, 400, 2), 150, 100)
        inputs.append(RegionChange(time_s, "ball", ball, on=None))
    inputs += [StimulusOff(1.3, "threat"), StimulusOn(2.6, LEFT)]
    for time_s in np.arange(20) / 4:
        x, y = random.uniform(0, (900, 450))
        inputs += [Fixation(time_s, np.nan, x + 40, y), Fixation(time_s, time_s + 0.2, x, y)]
    study, events = study_of(*inputs), standing(run(*inputs)[1])
    told = Counter(
        (e.source, e.roi) for e in of_kind(events, "transition") if isinstance(e.roi, str)
    )
    named = study.transitions.query("kind != 'discovered'")
    assert told == dict(
        zip(zip(named.source, named.target, strict=True), named["count"], strict=True)
    )
    visits = study.visits.query("kind != 'discovered' and visits > 0")
    entered = Counter(e.roi for e in of_kind(events, "roi_entered") if isinstance(e.roi, str))
    assert entered == dict(zip(visits.roi, visits.visits, strict=True))
    ends = of_kind(events, "fixation_end")
    assert [e.x for e in ends] == pytest.approx(study.fixations["x"].tolist())


def test_files_of_one_name_get_the_same_names_in_any_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = [tmp_path / name for name in ("happy/1.bmp", "sad/1.bmp", "sad/2.bmp", "copy/2.bmp")]
    for path, colour in zip(paths, ("red", "blue", "white", "white"), strict=True):
        path.parent.mkdir(exist_ok=True)
        Image.new("RGB", (8, 8), colour).save(path)
    expected = dict(zip(paths, ("happy/1.bmp", "sad/1.bmp", "2.bmp", "2.bmp"), strict=True))
    for order in paths, paths[::-1]:
        names = ImageNames(None)
        assert {path: names.name(path) for path in order} == expected


@pytest.mark.parametrize("digests", [("", ""), ("aaaaaa", "bbbbbb")])
def test_files_of_one_name_and_size_in_two_folders_are_not_pooled(digests):
    inputs = []
    for at, (folder, digest) in enumerate(zip(("happy", "sad"), digests, strict=True)):
        shown = Stimulus(
            "1.bmp", (800, 600), path=f"C:/{folder}/1.bmp", file_bytes=9, digest=digest
        )
        inputs += [TrialStart(at, shown, f"s{at}"), *looks(A, start_s=at), TrialEnd(at + 0.5)]
    assert study_of(*inputs).images["image"].tolist() == ["happy/1.bmp", "sad/1.bmp"]


def test_screens_with_no_name_are_not_pooled():
    study = study_of(TrialStart(0), TrialEnd(0.5), TrialStart(0.5), *looks(A, B, A), TrialEnd(1))
    assert study.images[["image", "trials"]].to_numpy().tolist() == [
        ["screen of s1 trial 1", 1],
        ["screen of s1 trial 2", 1],
    ]
    assert "not pooled" in study.notes[0]


def test_variables_and_conditions_reach_every_table_of_a_trial(tmp_path):
    start = TrialStart(0, stimuli=(LEFT, RIGHT), variables={"group": "a", "x": "clash"})
    study = study_of(
        start, gazegraph.inputs.Mark(0.1, "m"), samples((A, 0.4), ("lost", 0.1), (B, 0.4))
    )
    (tmp_path / "c.csv").write_text("image,valence\nl.png,low\nr,mid\n")
    study.join_conditions(tmp_path / "c.csv")
    for name in "trials", "viewings", "fixations", "saccades", "blinks", "gaps", "marks", "visits":
        table = getattr(study, name)
        assert set(table["group"]) == {"a"}
        assert set(table["recording"]) == {"run.xdf"}
    assert study.trials["valence"].tolist() == ["low + mid"]
    assert study.fixations[["valence", "x_variable"]].to_numpy().tolist() == [
        ["low", "clash"],
        ["mid", "clash"],
    ]


def test_markers_carry_stimuli_and_two_of_one_name_are_named():
    start = TrialStart(1.0, stimuli=(LEFT, RIGHT), trial="7")
    for message in start, StimulusOn(1.0, LEFT), StimulusOff(1.0, "threat"):
        assert parse_marker(marker_text(message), 1.0) == [message]
    twice = json.dumps(
        {"event": "trial_start", "stimuli": [{"name": "a", "rect": [0, 0, 9, 9]}] * 2}
    )
    study = study_of(*parse_marker(twice, 0), *looks(A))
    assert study.trials["faults"].tolist() == ['two stimuli named "a"']
    assert study.viewings["stimulus"].tolist() == ["a", "a_2"]


@pytest.fixture
def with_rois(tmp_path):
    """Two trials of 3 s in which gaze stays at (200, 200)."""
    table = pd.DataFrame(
        {"trial": [1, 2], "image": "a.jpg", "x": 200, "y": 200, "duration_ms": 3000}
    )
    table.to_csv(tmp_path / "s1.csv", index=False)
    (tmp_path / "c.csv").write_text("trial,Cue side\n1,left\n2,right\n")
    study = gazegraph.analyze(tmp_path / "s1.csv", px_per_degree=30, conditions=tmp_path / "c.csv")

    def applied(columns, *rows):
        lines = [f"name,left,top,width,height,{columns}", *rows]
        (tmp_path / "rois.csv").write_text("\n".join(lines))
        other = study.with_rois(tmp_path / "rois.csv")
        assert set(study.visits["kind"]) == {"discovered"}
        return other

    return applied


def dwell_ms(study):
    own = study.visits.query("kind == 'defined'")
    return own[["trial", "roi", "dwell_ms"]].to_numpy().tolist()


@pytest.mark.parametrize(
    ("columns", "rows", "expected"),
    [
        ("start_ms,end_ms", ["a,0,0,400,400,500,1200"], 700),
        ("start_s,end_s", ["a,0,0,400,400,,0.5", "a,0,0,300,300,2,"], 1500),
        ("time_s", ["a,150,150,100,100,1", "A,350,150,100,100,2"], 1250),
        ("time_s,end_s", ["a,300,150,100,100,0,", "a,0,150,100,100,3,1.5"], 500),
    ],
)
def test_an_roi_file_gives_times_and_keyframes(with_rois, columns, rows, expected):
    found = dwell_ms(with_rois(columns, *rows))
    assert found == [[trial, "a", pytest.approx(expected, abs=1)] for trial in (1, 2)]


def test_a_row_holds_only_where_its_cells_say_and_the_rest_is_named(with_rois):
    rows = "a,0,0,9,9,,,x", "a,0,0,400,400,,LEFT,", "b,0,0,400,400,02,,", "c,0,0,9,9,3,,"
    study = with_rois("trial,cue side,comment", *rows)
    assert dwell_ms(study) == [[1, "a", 3000], [2, "a", 0], [2, "b", 3000]]
    assert "5 (c, trial 3)" in study.notes[0]
    assert '"comment"' in study.notes[1]
    assert (dwell_ms(study.with_rois(None)), study.with_rois(None).notes) == ([], [])


@pytest.mark.parametrize(
    ("columns", "rows", "message"),
    [
        (
            "time_s",
            ["ball,0,0,9,9,2", "ball,0,0,9,9,1"],
            'row 3: the keyframes of "ball" are out of order',
        ),
        ("time_s", ["ball,0,0,9,9,2", "ball,0,0,9,9,"], 'row 3: "ball" has keyframes'),
        ("start_s,end_s", ["ball,0,0,9,9,2,1"], '"ball" ends before it starts'),
        ("start_s,end_s", ["ball,0,0,9,9,0,2", "ball,0,0,9,9,1,3"], "is there already"),
        ("start", ["ball,0,0,9,9,2"], "has no unit"),
    ],
)
def test_bad_times_in_an_roi_file_are_named(with_rois, columns, rows, message):
    with pytest.raises(GazegraphError, match=message):
        with_rois(columns, *rows)


def test_in_python_errors_name_arguments(tmp_path):
    (tmp_path / "a--b.csv").write_text("x,y,duration_ms\n1,2,200\n")
    with pytest.raises(
        GazegraphError, match=r"a--b\.csv.* screen_cm=\(W, H\) .* px_per_degree=N"
    ) as raised:
        gazegraph.analyze(tmp_path / "a--b.csv")
    assert " --" not in str(raised.value)
