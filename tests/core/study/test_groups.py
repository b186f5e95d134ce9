import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats

import gazegraph
from gazegraph import GazegraphError
from gazegraph.report import figures, group_figures, methods, write_report
from listening_study import ANIMAL, CENTRE, THING, analyze, samples, trial_samples, write
from psychopy_gazegraph.cli import build_app

LOOKS = [(0.5, CENTRE), (0.75, ANIMAL), (0.5, None), (0.25, ANIMAL), (1, THING)]


@pytest.fixture(scope="module")
def table():
    """Child 0 loses 60% of the response in trial 1, and child 1 as much before it."""
    table = samples()
    table.loc[table.eval("observer == 'c0' and trial == 1 and 1 <= time_s < 2.195"), "x"] = np.nan
    table.loc[table.eval("observer == 'c1' and trial == 1 and time_s < 0.95"), "x"] = np.nan
    return table


@pytest.fixture(scope="module")
def study(table, tmp_path_factory):
    options = {"period": "response=1..3", "exclude": "poor", "compare": ["Target", "age"]}
    return analyze(tmp_path_factory.mktemp("study"), table, pupil=True, **options)


def command(*arguments):
    build_app()(["analyze", *map(str, arguments)], standalone_mode=False)


def test_lost_time_is_in_no_denominator(tmp_path):
    course = analyze(tmp_path, trial_samples(LOOKS), bin_ms=500).timecourse
    animal = course[course["roi"] == "animal"]
    assert ",".join(course).startswith("observer,trial,image,period,roi,time_ms,share,tracked_ms")
    assert animal["time_ms"].tolist() == [0, 500, 1000, 1500, 2000, 2500]
    assert animal["tracked_ms"].tolist() == [500, 500, 250, 250, 500, 500]
    assert animal["share"].tolist() == [0, 1, 1, 1, 0, 0]


def test_absent_rows_are_lost_as_empty_ones_are(tmp_path):
    rows = trial_samples(LOOKS)
    empty, absent = (
        analyze(tmp_path, own, bin_ms=250, period="1..2") for own in (rows, rows.dropna())
    )
    for own in empty, absent:
        assert_allclose(own.timecourse.query("roi == 'animal'")["share"], [1, np.nan, np.nan, 1])
        assert own.periods["lost_fraction"].item() == pytest.approx(0.5, abs=0.005)


def test_gaze_outside_the_rois_can_count_as_lost(tmp_path):
    own = analyze(tmp_path, trial_samples(LOOKS), outside_as_lost=True)
    assert own.visits.query("roi == 'animal'")["share"].item() == 0.5
    assert own.trials[["lost_fraction", "poor"]].iloc[0].tolist() == [pytest.approx(1 / 3), True]
    with pytest.raises(GazegraphError, match="Leave one of the two out"):
        analyze(tmp_path, trial_samples(LOOKS), outside_as_lost=True, detections_as_rois=True)
    with pytest.raises(GazegraphError, match=r"with outside_as_lost.*Call analyze again"):
        own.with_rois(tmp_path / "rois.csv")


def test_each_period_has_its_own_measures_and_the_trial_stays_one(tmp_path):
    rows = {"onset_s": [0, 0.5, 1.75, 2], "duration_ms": [500, 750, 250, 1000], "y": 300}
    rows["x"] = [500, 200, 200, 800]
    own = analyze(tmp_path, pd.DataFrame(rows), period=["early=0.25..1", "late=1.9.."])
    visits = own.visits.query("kind == 'defined'").set_index(["period", "roi"])
    assert visits["dwell_ms"].tolist() == [500, 0, 100, 1000]
    assert_allclose(visits["time_to_first_fixation_ms"], [250, np.nan, np.nan, 100])
    assert (len(own.trials), len(own.fixations)) == (1, 4)
    assert own.periods[["trial", "duration_ms"]].to_numpy().tolist() == [[1, 750], [1, 1100]]
    assert own.transitions.groupby("period")["count"].sum().to_dict() == {"early": 1, "late": 2}
    assert own.saccades[["period", "latency_ms"]].to_numpy().tolist() == [
        ["early", 250],
        ["", 1250],
        ["late", 100],
    ]
    assert own.during("late").rois.query("kind == 'discovered'")["dwell_ms"].sum() == 1100


def test_a_periods_figures_and_tables_have_only_its_gaze(tmp_path):
    rows = {"onset_s": [0, 1, 2, 2.5], "duration_ms": [1000, 1000, 500, 250], "y": 300}
    rows |= {"x": [500, 200, 800, 200], "image": "a.png"}
    late = analyze(tmp_path, pd.DataFrame(rows), period="late=1.75..", rois=None).during("late")
    assert late.rois[["x", "fixations", "dwell_ms", "bias_weight"]].to_numpy().tolist() == [
        [200, 2, 500, 0.5],
        [500, 0, 0, 0],
        [800, 1, 500, 0.5],
    ]
    assert late.images["transitions"].item() == late.transitions["count"].sum() == 2
    scene = late.scenes["a.png"]
    matrix = figures.transition_matrix(scene, Figure().add_subplot()).images[0].get_array()
    assert matrix.tolist() == [[0, 1], [1, 0]]
    heat = figures.heat_map(scene, Figure().add_subplot()).images[-1].get_array()
    assert heat[len(heat) // 2, heat.shape[1] // 2, 3] == 0  # the centre was looked at before


def test_the_trials_can_be_compared_with_each_other(tmp_path, table):
    rows = table.query("trial < 3")
    own = analyze(tmp_path, rows, compare="trial")
    row = own.comparisons.query("roi == 'animal' and measure == 'share'").iloc[0]
    shares = (rows.dropna()["x"] < 300).groupby([rows["trial"], rows["observer"]]).mean()
    assert (row.factor, row.design, row.level_a, row.level_b) == ("trial", "within", "1", "2")
    assert row.t == pytest.approx(stats.ttest_rel(shares[1], shares[2]).statistic)


def test_dwell_is_the_same_to_the_digit_in_each_table(tmp_path):
    """At 128 Hz, an odd number of samples ends in half a microsecond."""
    rows = pd.DataFrame({"onset_s": 7.3 + np.arange(40) * 31 / 128, "x": 200, "y": 300})
    own = analyze(tmp_path, rows.assign(duration_s=27 / 128))
    sums = own.trials, own.viewings, *(t.query("roi == 'animal'") for t in (own.visits, own.rois))
    assert len({table["dwell_ms"].item() for table in sums}) == 1


def test_ready_made_fixations_give_shares_of_their_own_time(tmp_path):
    rows = {
        "onset_s": [0, 0.3, 0.9],
        "duration_ms": [200, 400, 100],
        "x": [200, 800, 200],
        "y": 300,
    }
    named, found = (
        analyze(tmp_path, pd.DataFrame(rows), bin_ms=500, rois=rois).timecourse
        for rois in (tmp_path / "rois.csv", None)
    )
    assert_allclose(named["share"], [1 / 2, 1 / 3, 1 / 2, 2 / 3])
    assert_allclose(sorted(found["share"]), sorted(named["share"]))


def test_the_limits_of_poor_apply_within_the_period(study):
    assert study.exclusions.iloc[:, :3].to_numpy().tolist() == [
        ["c0", 1, "poor: much gaze lost in response (60.0%)"]
    ]
    assert (len(study.trials), study.trials["excluded"].sum()) == (48, 1)
    for column in "rois", "transitions":
        assert study.trials[column].isna().tolist() == study.trials["excluded"].tolist()
    assert len(study.timecourse) == 47 * 2 * 20
    assert len(study.scenes["pair.png"].viewings) == 47


def test_clusters_and_shares_equal_a_count_of_the_raw_samples(study, table):
    rows = table.query("time_s > 0.995 and not (observer == 'c0' and trial == 1)").dropna()
    rows = rows.assign(hit=rows["x"] < 300, bin=(rows["time_s"] * 100).round() // 10 - 10)
    curves = rows.groupby(["target", "observer", "bin"])["hit"].mean().unstack()
    cluster = study.clusters.query("roi == 'animal' and factor == 'target' and p < 0.05").iloc[0]
    assert cluster[["period", "start_ms", "end_ms"]].tolist() == ["response", 200, 1200]
    assert cluster["mass"] > 0
    assert_allclose(study.comparison("target").curves["animal"], curves)
    a, b = rows.groupby(["target", "observer"])["hit"].mean().unstack().to_numpy()
    test = study.comparisons.query("roi == 'animal' and measure == 'share'").set_index("factor")
    assert test.loc["target", "t"] == pytest.approx(stats.ttest_rel(a, b).statistic)
    assert test["design"].to_dict() == {"target": "within", "age": "between"}
    assert test.loc["age", "p"] > 0.05


def test_the_pupils_course_is_compared_from_its_baseline(study):
    found = study.clusters.query("roi == 'pupil' and factor == 'target' and p < 0.05")
    assert found[["start_ms", "end_ms"]].to_numpy().tolist() == [[500, 2000]]
    late = study.pupil.query("time_ms >= 500").groupby("target")["pupil"].mean()
    assert_allclose(late, [0.5, 0], atol=0.01)
    assert any("in the baseline (c1: trial 1)" in note for note in study.notes)


def test_an_roi_named_pupil_is_never_taken_for_the_pupil_size(tmp_path, table):
    (tmp_path / "own.csv").write_text("roi,x0,y0,x1,y1\npupil,100,200,300,400\n")
    rows, options = table.query("trial < 3 and observer < 'c2'"), {"rois": tmp_path / "own.csv"}
    own = analyze(tmp_path, rows, compare="target", **options)
    ax = group_figures.time_course(own, "pupil", Figure().add_subplot())
    assert ax.get_ylabel() == "Share of the time with gaze"
    with pytest.raises(GazegraphError, match="Rename the ROI"):
        analyze(tmp_path, rows, compare="target", pupil=True, **options)


def test_the_maps_show_where_each_level_looked(study):
    found = study.difference_maps.query("factor == 'target' and p < 0.05").set_index("higher")
    assert_allclose(found.loc[["animal", "thing"], ["x", "y"]], [ANIMAL, THING], atol=15)


def test_the_rois_can_be_compared_with_each_other(tmp_path, table):
    own = analyze(tmp_path, table.query("target == 'animal'"), compare="roi", period="1..2.4")
    row = own.comparisons.query("measure == 'dwell_ms'").iloc[0]
    assert (row.design, row.level_a, row.level_b, row.n_a) == ("within", "animal", "thing", 8)
    assert row.ci_low < 1000 < row.ci_high


def test_a_list_and_too_few_trials_exclude_with_their_reasons(tmp_path, table):
    (tmp_path / "out.csv").write_text("Observer;Trial;Reason\nC2;NA;slept\nc3;02;\nc9;;\n")
    options = {"exclude": tmp_path / "out.csv", "min_trials": 3, "compare": "target"}
    own = analyze(tmp_path, table, **options)
    assert own.exclusions.groupby(["observer", "reason"]).size().to_dict() == {
        ("c2", "listed in out.csv: slept"): 6,
        ("c3", "listed in out.csv"): 1,
        ("c3", "observer has fewer than 3 trials left with target thing"): 5,
    }
    assert any("row 4 (c9" in note for note in own.notes)
    assert "12 (25.0%) were excluded: 7 by a list and 5 as their" in methods.paragraph(own)


def test_a_list_excludes_by_any_variable_and_its_own_table_reads_back(tmp_path, table):
    (tmp_path / "out.csv").write_text("observer,Target\nc1,thing\n")
    own = analyze(tmp_path, table.query("observer < 'c3'"), exclude=tmp_path / "out.csv")
    own.exclusions.to_csv(tmp_path / "out.csv", index=False)
    again = analyze(tmp_path, table.query("observer < 'c3'"), exclude=tmp_path / "out.csv")
    for found in own.exclusions, again.exclusions:
        assert found.iloc[:, :2].to_numpy().tolist() == [["c1", 2], ["c1", 4], ["c1", 6]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("child,trial\nc1,2\n", '"child" in .* seems to name observers'),
        ("observer,item\nc1,2\n", '"item" in .* seems to name trials'),
        ("observer,exclude\nc0,no\nc1,yes\n", 'yes or no under "exclude"'),
    ],
)
def test_a_list_that_would_exclude_too_much_is_refused(tmp_path, table, text, words):
    (tmp_path / "out.csv").write_text(text)
    with pytest.raises(GazegraphError, match=words):
        analyze(tmp_path, table.query("observer < 'c3'"), exclude=tmp_path / "out.csv")


def test_a_trial_that_lacks_the_period_does_not_count_as_left(tmp_path, table):
    rows = table.query("observer < 'c2' and not (observer == 'c0' and trial < 3 and time_s > 1)")
    assert set(analyze(tmp_path, rows, period="2..3", min_trials=5).exclusions["observer"]) == {
        "c0"
    }


def test_an_observer_without_gaze_is_named_and_not_counted(tmp_path, table):
    own = analyze(
        tmp_path, table.assign(x=table["x"].mask(table["observer"] == "c2")), compare="age"
    )
    assert own.comparison().observers == {"old": 3, "young": 4}
    assert any("6 trials without any gaze (c2: trials 1, 2" in note for note in own.notes)


def test_levels_that_differ_only_in_case_are_named(tmp_path, table):
    rows = table.assign(age=table["age"].where(~table["observer"].isin(["c0", "c2"]), "Old"))
    assert any('"Old", "old" count as' in n for n in analyze(tmp_path, rows, compare="age").notes)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"period": "500..900"}, r'no trial has the period "500..900".*c0: trials 1, 2.*lasts 3 s'),
        ({"period": "word.."}, 'no marker matches "word"'),
        ({"compare": "mood"}, 'no such column.*"target", "age"'),
        ({"compare": "phase"}, r"varies within trials \(c1: trial 2\)"),
        ({"compare": "age"}, r'level "young" has one observer \(c1: trials 1, 2'),
        ({"exclude": "poor", "max_precision_deg": 0.001}, r"(?s)all 18 trials.*noisy \(c0: tr"),
        ({"compare": "image", "rois": None, "columns": {"image": "target"}}, "no ROI is there"),
        ({"exclude": "bad"}, "no such file"),
        ({"max_lost": 25}, "max_lost is 25. Give a share"),
        ({"drift": "eyelink"}, "can correct nothing"),
        ({"mne_events": True}, "no XDF file"),
        ({"pupil_baseline": "-1..0"}, "without a pupil size in the baseline"),
    ],
)
def test_bad_input_is_named(tmp_path, table, options, words):
    rows = table.query("observer < 'c3'")
    rows = rows.assign(phase=rows.eval("observer == 'c1' and trial == 2 and time_s > 1"))
    with pytest.raises(GazegraphError, match=words):
        analyze(tmp_path, rows, **options)


def test_samples_have_their_trial_roi_and_cleaned_pupil(study, table):
    own, raw = study.samples("c2", 3), table.query("observer == 'c2' and trial == 3")
    assert_allclose(own[["time_s", "x", "y", "pupil"]], raw[["time_s", "x", "y", "pupil"]])
    assert ((own["defined_roi"] == "animal") == (own["x"] < 300)).all()
    assert own["period"].tolist() == [""] * 100 + ["response"] * 200
    assert set(own["target"]) == {"animal"}


@pytest.mark.slow
def test_the_results_repeat_the_run_and_leave_no_old_tests(tmp_path, table, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, table.query("trial < 3").rename(columns={"x": "GX"}))
    (tmp_path / "study.toml").write_text(
        "inputs = 'gaze.csv'\nrois = 'rois.csv'\npx-per-degree = 30\nscreen_px = '1000x600'\n"
        "columns = 'x=GX'\ncompare = 'target'\nperiod = ['a=0..1', 'b=1..']\nbin_ms = 50\n"
        "report = false\nscenes = false\nsamples = true\nseed = 3\nexclude = 'poor'\n"
    )
    command("--settings", "study.toml", "--bin-ms", 200, "--out", "first")
    monkeypatch.chdir("first")
    command("--settings", "settings.json", "--out", tmp_path / "second")
    gazegraph.analyze(settings="settings.json").save(tmp_path / "third")
    tables = list((tmp_path / "first").glob("*.csv"))
    for folder in "second", "third":
        assert all(t.read_bytes() == (tmp_path / folder / t.name).read_bytes() for t in tables)
    assert pd.read_csv("timecourse.csv")["time_ms"].unique()[1] == 200
    assert len(pd.read_csv("samples.csv")) == 8 * 2 * 300
    gazegraph.analyze(settings="settings.json", compare=(), samples=False).save(".")
    assert {"clusters", "samples"}.isdisjoint(path.stem for path in (tmp_path / "first").iterdir())
    assert "compare" not in json.loads((tmp_path / "first" / "settings.json").read_text())["run"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("bins_ms = 5", 'no option of analyze. Is it "bin_ms"'),
        ("bin_ms = 'fast'", "Give a number"),
        ("pupil = 1", "true or false"),
        ("compare = group", "single quotes"),
        ('{"gazegraph": "0.1.0"}', "does not hold the options"),
    ],
)
def test_a_faulty_settings_file_is_refused(tmp_path, text, words):
    (tmp_path / "study.toml").write_text(text, encoding="utf-8-sig")
    with pytest.raises(GazegraphError, match=words):
        gazegraph.analyze(settings=tmp_path / "study.toml")


def test_a_refused_design_still_gets_its_long_tables(tmp_path, table):
    gaze = write(tmp_path, table.query("observer < 'c3'"))
    options = "--px-per-degree", 30, "--compare", "age", "--no-scenes", "--out", tmp_path / "out"
    with pytest.raises(GazegraphError, match="one observer"):
        command(gaze, "--rois", tmp_path / "rois.csv", *options)
    assert set(pd.read_csv(tmp_path / "out" / "timecourse.csv")["age"]) == {"old", "young"}


def test_the_methods_tell_of_this_run_alone(tmp_path, study):
    rows = pd.DataFrame({"duration_ms": [200, 300], "x": [200, 800], "y": 300})
    untimed = methods.paragraph(analyze(tmp_path, rows))
    timed = methods.paragraph(
        analyze(tmp_path, rows.assign(onset_s=[0, 0.25], eye="L"), eye="left")
    )
    for words in "lost", "precision", "400 ms", "Predicted", "cluster":
        assert words not in untimed + timed
    assert "onsets were unknown" in untimed
    assert "600 ms" in timed
    assert "left eye" in timed
    assert "fixations of each viewing were pooled" in untimed
    assert "needed 1 trial to be kept" in methods.paragraph(analyze(tmp_path, rows, min_trials=1))
    full = methods.paragraph(study)
    assert "1 (2.1%) was excluded: 1 as poor" in full
    cited = {work.split(",")[0] for work in methods.references(full)}
    assert cited >= {"Holm", "Maris", "Mathôt", "Nichols"}


@pytest.mark.slow
def test_the_report_leads_with_the_groups(tmp_path, table):
    rows = table.assign(target=table["target"].replace({"animal": "<b>$_{", "thing": "_$x$"}))
    own = analyze(tmp_path, rows, compare="target", exclude="poor")
    page = write_report(own, tmp_path, predicted=False).read_text(encoding="utf-8")
    assert page.index('id="groups"') < page.index('id="exclusions"') < page.index('id="quality"')
    assert "&lt;b&gt;$_{ lies above _$x$ in a cluster from 1,200 to 2,200 ms" in page
    assert page.count("data:application/pdf") == 2 + 4 + 1 + 1


def test_an_observer_who_lacks_a_level_is_in_no_figure(tmp_path, table):
    own = analyze(tmp_path, table.query("observer != 'c7' or target == 'thing'"), compare="target")
    assert own.comparison().observers == {"animal": 7, "thing": 7}
    assert len(own.comparison().curves) == 14
    assert any('missing from 1 observer ("c7")' in note for note in own.notes)


def test_a_small_p_is_not_saved_as_zero(tmp_path, study):
    study.save(tmp_path)
    assert 0 < pd.read_csv(tmp_path / "comparisons.csv")["p"].min() < 1e-7


def test_periods_that_fill_a_trial_add_up_to_it_with_a_moving_roi(tmp_path, table):
    (tmp_path / "moving.csv").write_text(
        "roi,time_s,x0,y0,x1,y1\nball,0,100,200,400,400\nball,3,600,200,900,400\n"
    )
    periods = ["..0.73", "0.73..2.5", "2.5.."]
    own = analyze(tmp_path, table.query("trial < 3"), rois=tmp_path / "moving.csv", period=periods)
    whole, parts = (
        visits.groupby(["observer", "trial", "roi"], sort=False)["dwell_ms"].sum()
        for visits in (own.kept.visits, own.visits)
    )
    assert whole.xs("ball", level="roi").sum() > 5000
    assert_allclose(parts, whole, atol=2)


def test_a_long_table_is_the_same_when_written_in_parts(tmp_path, study, monkeypatch):
    study.save(tmp_path / "whole")
    monkeypatch.setattr("gazegraph.study.saving._ROWS_AT_ONCE", 700)
    study.save(tmp_path / "parts")
    whole, parts = (pd.read_csv(tmp_path / own / "timecourse.csv") for own in ("whole", "parts"))
    pd.testing.assert_frame_equal(whole, parts)
