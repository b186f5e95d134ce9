import csv
import json
import math

import pandas as pd
import pytest
from PIL import Image

import gazegraph
from gaze import SCREEN, A, B, C, looks, samples
from gazegraph import GazegraphError, Settings, Study
from gazegraph.geometry import Stimulus
from gazegraph.inputs import Mark, Restart, TrialEnd, TrialStart
from gazegraph.io.recording import Recording
from gazegraph.rois.regions import rectangle
from gazegraph.study.loading import trials_of
from gazegraph.study.naming import name_images
from gazegraph.study.pooling import pool_scenes

IMAGE = Stimulus("a.png", (1280, 720))


def study_of(*inputs):
    trials = trials_of(Recording("made-up", list(inputs), SCREEN), Settings())
    viewings = [viewing for trial in trials for viewing in trial.viewings]
    name_images(viewings, None)
    return Study(trials, pool_scenes(viewings, None))


@pytest.fixture(scope="module")
def study():
    """s1 comes from the cross at A, then looks at B, B, A, C, B. s2 looks only at B."""
    regions = rectangle("right", 600, 0, 680, 720), rectangle("top", 600, 100, 200, 200)
    return study_of(
        *(TrialStart(0.1, IMAGE, "s1", regions=regions), *looks(A, B, B, A, C, B), Mark(0.6, "=x")),
        *(Restart(), TrialStart(0, IMAGE, "s2", regions=regions), *looks(B)),
    )


def rows(table, *columns):
    return [tuple(None if pd.isna(v) else v for v in row) for row in table[list(columns)].values]


def test_visits_worked_by_hand(study):
    columns = "fixations", "dwell_ms", "visits"
    firsts = "time_to_first_fixation_ms", "first_fixation_ms", "first_visit_ms"
    assert rows(study.visits, "observer", "roi", *columns, *firsts) == [
        ("s1", 1, 3, 600, 2, 150, 200, 450),
        ("s1", 2, 2, 300, 2, 650, 200, 200),  # the 100 ms from the cross are not its first
        ("s1", 3, 1, 200, 1, 900, 200, 200),
        ("s1", "right", 4, 800, 2, 150, 200, 450),
        ("s1", "top", 3, 600, 2, 150, 200, 450),
        ("s2", 1, 1, 200, 1, 0, 200, 200),
        ("s2", 2, 0, 0, 0, None, None, None),
        ("s2", 3, 0, 0, 0, None, None, None),
        ("s2", "right", 1, 200, 1, 0, 200, 200),
        ("s2", "top", 1, 200, 1, 0, 200, 200),
    ]


def test_trial_measures_worked_by_hand(study):
    first, second = study.trials.to_dict("records")
    shares = 2 / 6, 3 / 6, 1 / 6
    assert first["stationary_entropy_bits"] == pytest.approx(-sum(p * math.log2(p) for p in shares))
    assert first["transition_entropy_bits"] == pytest.approx(0.5)  # 1 bit on the 2 of 4 from A
    length_px = 500 + 0 + 500 + math.hypot(500, 400) + 400
    assert first["scanpath_length_deg"] == pytest.approx(length_px / 30)
    assert first["mean_saccade_amplitude_deg"] == pytest.approx(length_px / 30 / 5)
    assert first["viewing_sequence"] == "1 > 2 > 1 > 3 > 2"
    assert (first["transitions"], first["viewing_transitions"], second["transitions"]) == (4, 4, 0)


def test_pooled_and_viewing_ids(study):
    assert study.fixations["roi"].tolist() == [2, 1, 1, 2, 3, 1, 1]
    assert study.fixations["viewing_roi"].tolist() == [1, 2, 2, 1, 3, 2, 1]
    assert study.fixations["carried_over"].tolist() == [True] + [False] * 6
    assert rows(study.rois, "roi", "fixations", "dwell_ms")[:3] == [
        (1, 4, 800),
        (2, 2, 300),
        (3, 1, 200),
    ]
    assert rows(study.transitions, "source", "target", "count", "probability", "interaction") == [
        (1, 2, 1, 1, 1.5),
        (2, 1, 1, 0.5, 1.5),
        (2, 3, 1, 0.5, 0.5),
        (3, 1, 1, 1, 1),
        ("right", "top", 1, 1, 1),
    ]


def test_saccades_worked_by_hand(study):
    saccade = study.saccades.iloc[4]
    assert saccade[["onset_s", "duration_ms", "direction_deg"]].tolist() == pytest.approx(
        [1.2, 50, 90]
    )
    assert saccade["amplitude_deg"] == pytest.approx(400 / 30)


def test_blinks_and_pupil():
    gaze = samples((A, 0.4), ("lost", 0.2), (B, 0.4), (C, 0.4))
    study = study_of(gaze._replace(pupil=3 + (gaze.time_s > 0.5) * 1.0))
    assert study.blinks["duration_ms"].tolist() == pytest.approx([200], abs=5)
    assert study.saccades["has_blink"].tolist() == [True, False]
    assert study.fixations["pupil"].tolist() == pytest.approx([3, 4, 4])


def test_a_study_without_one_fixation_still_gives_its_tables(tmp_path):
    study = study_of(TrialStart(0, IMAGE), samples(("lost", 1)), TrialEnd(1))
    study.save(tmp_path)
    assert rows(pd.read_csv(tmp_path / "trials.csv"), "lost_fraction", "poor") == [(1, True)]
    assert pd.read_csv(tmp_path / "visits.csv").empty


def test_two_files_of_one_name_are_not_pooled():
    happy, sad = (
        Stimulus("1.png", path=f"x/{n}/1.png", file_bytes=len(n)) for n in ("happy", "sad")
    )
    study = study_of(TrialStart(0, happy), *looks(A), Restart(), TrialStart(0, sad), *looks(A))
    assert study.rois["image"].tolist() == ["happy/1.png", "sad/1.png"]


def test_one_file_under_two_spellings_is_pooled():
    one, other = (Stimulus(n, path=f"x/{n}", file_bytes=9) for n in ("Café.JPG", "cafe\u0301.jpg"))
    study = study_of(TrialStart(0, one), *looks(A), Restart(), TrialStart(0, other), *looks(A))
    assert rows(study.rois, "image", "fixations") == [("Café.JPG", 2)]


def write(folder, observer, *points):
    lines = [f"a.png,{observer},{i},{x},{y},200" for i, (x, y) in enumerate(points)]
    path = folder / f"{len(list(folder.iterdir()))}.csv"
    path.write_text("\n".join(["image,observer,index,x,y,duration_ms", *lines]))
    return path


def test_the_order_of_files_does_not_matter(tmp_path):
    files = write(tmp_path, "s10", B, A), write(tmp_path, "s2", C, A, B)
    one, other = (gazegraph.analyze(order, px_per_degree=30) for order in (files, files[::-1]))
    assert one.fixations["roi"].tolist() == [3, 1, 2, 2, 1]
    pd.testing.assert_frame_equal(one.visits, other.visits)


def test_an_input_is_never_overwritten(tmp_path):
    given = write(tmp_path, "s1", A).rename(tmp_path / "fixations.csv")
    before = given.read_text()
    with pytest.raises(GazegraphError, match="never overwritten"):
        gazegraph.analyze(given, px_per_degree=30).save(tmp_path)
    assert (given.read_text(), list(tmp_path.iterdir())) == (before, [given])


def test_results_replace_only_earlier_results(tmp_path):
    study, out = gazegraph.analyze(write(tmp_path, "s1", A), px_per_degree=30), tmp_path / "out"
    study.save(out)
    study.save(out)
    (out / "settings.json").unlink()
    with pytest.raises(GazegraphError, match="not an earlier result"):
        study.save(out)


def test_doubtful_input_is_named(tmp_path):
    files = write(tmp_path, "s1", A, B, C), write(tmp_path, "s1", A, B, C)
    Image.new("RGB", (100, 75)).save(tmp_path / "a.png")
    study = gazegraph.analyze(files, tmp_path, px_per_degree=30, scenes=False)
    assert "(100x75)" in study.notes[0]
    assert '"0.csv" and "1.csv" hold the same gaze' in study.notes[1]
    (tmp_path / "a.png").write_bytes(b"")
    study = gazegraph.analyze(files[0], tmp_path, px_per_degree=30)
    assert "a.png" in study.notes[0]
    assert study.fixations["roi"].tolist() == [1, 2, 3]


def test_conditions_are_joined(tmp_path):
    files = write(tmp_path, "007", A), write(tmp_path, "7", B)
    table = tmp_path / "conditions.csv"
    table.write_text("Observer;Image;mood\n007;A;sad\n")
    study = gazegraph.analyze(files, px_per_degree=30, conditions=table)
    assert rows(study.fixations, "observer", "mood") == [("007", "sad"), ("7", None)]
    assert "1 trials have no row" in study.notes[0]
    for text, cause in [
        ("image,mood\na.png,sad\na.png,glad", "two rows"),
        ("image,mood\nb.png,sad", "no row"),
        ("who,mood\n7,sad", "no column named"),
    ]:
        table.write_text(text)
        with pytest.raises(GazegraphError, match=cause):
            gazegraph.analyze(files, px_per_degree=30, conditions=table)


def test_a_bad_file_is_named_and_the_rest_are_finished(tmp_path, cli):
    good, bad, out = write(tmp_path, "=1+1", A, B), tmp_path / "bad.xdf", tmp_path / "out"
    bad.write_bytes(b"nonsense")
    done = cli(
        "analyze", good, bad, "--out", out, "--px-per-degree", 30, "--no-report", "--jobs", 2
    )
    assert done.returncode == 1
    assert "bad.xdf" in done.stderr
    assert "Traceback" not in done.stderr
    with (out / "fixations.csv").open() as file:
        assert [row["observer"] for row in csv.DictReader(file)] == ["'=1+1"] * 2
    assert json.loads((out / "settings.json").read_text())["gazegraph"] == gazegraph.__version__
    with pytest.raises(GazegraphError, match=r"bad\.xdf"):
        gazegraph.analyze([good, bad], px_per_degree=30)
