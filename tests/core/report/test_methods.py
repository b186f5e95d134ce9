"""Each sentence of the methods paragraph is there when the run did what it says."""

import pandas as pd

import gazegraph
from gazegraph.inputs import Detection, Verdict
from gazegraph.report.methods import paragraph, references
from listening_study import ANIMAL, CENTRE, THING, analyze, trial_samples


def dwelling(*trials):
    """Each trial is an observer, a level, and the milliseconds on the animal before the thing."""
    rows = [
        (observer, number, level, "pair.png", onset_ms, duration_ms, *place)
        for number, (observer, level, ms) in enumerate(trials)
        for onset_ms, duration_ms, place in ((0, ms, ANIMAL), (ms, 1000 - ms, THING))
    ]
    columns = ["observer", "trial", "level", "image", "onset_ms", "duration_ms", "x", "y"]
    return pd.DataFrame(rows, columns=columns)


def test_students_test_is_named_only_for_groups_of_unequal_size(tmp_path):
    def told(levels):
        table = dwelling(*((f"s{n}", level, 100 + 70 * n) for n, level in enumerate(levels)))
        return paragraph(analyze(tmp_path, table, compare="level"))

    assert "Student's test took its place" in told("aabbbb")
    assert "Student's test took its place" not in (even := told("aaabbb"))
    assert "a (n = 3) and b (n = 3)" in even
    assert "Bonferroni" not in even


def test_a_design_within_observers_names_who_is_left_out_and_each_correction(tmp_path):
    trials = [(who, level, 200 * n) for who in "pqr" for n, level in enumerate("abc", 1)]
    told = paragraph(analyze(tmp_path, dwelling(*trials[:-1]), compare="level"))
    assert "1 observer who lacked a level had no part in its tests" in told
    assert "the exact permutation p took the t test's place" in told
    assert "multiplied by the number of pairs of levels (Bonferroni)" in told


def test_both_kinds_of_drift_correction_are_told(tmp_path):
    rows = trial_samples([(0.3, (CENTRE[0] + 30, CENTRE[1])), (0.5, ANIMAL)])
    study = analyze(tmp_path, rows, cross_px=CENTRE)
    assert "at most 2°: in 1 of 1 trial (median 1.00°)" in paragraph(study)
    assert "during the experiment" not in paragraph(study)
    study.recordings[str(tmp_path / "gaze.csv")]["drift_corrections"] = 2
    assert "In 1 recording, gaze was shifted during the experiment" in paragraph(study)


def test_a_file_that_could_not_be_read_is_counted(tmp_path):
    dwelling(("s1", "a", 300)).to_csv(tmp_path / "good.csv", index=False)
    (tmp_path / "bad.xdf").write_text("damaged")
    study = gazegraph.analyze(tmp_path, px_per_degree=30, scenes=False, skip_bad_files=True)
    assert "1 further file could not be read." in paragraph(study)


def test_the_models_are_told_of_once_they_have_a_part_in_the_results(tmp_path):
    study = analyze(tmp_path, dwelling(("s1", "a", 300)))
    sentences = "that its detectors found", "shows an action", "Predicted scanpaths"
    study.run["detections_as_rois"] = True
    assert not any(words in paragraph(study) for words in sentences)
    scene = study.scenes["pair.png"]
    scene.detections = (Detection("head", 100, 200, 300, 400, 0.9),)
    scene.verdict = Verdict(0.8, "action", "built-in", (1, 2))
    told = paragraph(study, predicted=True)
    assert all(words in told for words in sentences)
    assert any(work.startswith("Jiang") for work in references(told))


def test_one_periods_report_tells_how_the_whole_study_was_made(tmp_path):
    (tmp_path / "out.csv").write_text("observer\ns2\n")
    table = dwelling(("s1", "a", 300), ("s2", "a", 300))
    options = {"period": ["early=0..0.5", "late=0.5.."], "exclude": tmp_path / "out.csv"}
    study = analyze(tmp_path, table, **options)
    told = paragraph(study.during("late"))
    assert "1 (50.0%) was excluded" in told
    assert 'The period "late" ran from 0.5 s' in told
    assert 'This report shows only the period "late".' in told
