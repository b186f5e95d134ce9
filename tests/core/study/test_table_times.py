"""A plain table's own clock and markers, as in a study of children who listen and look."""

import numpy as np
import pandas as pd
import pytest

import gazegraph
from gazegraph.errors import GazegraphError
from listening_study import ANIMAL, THING, analyze, trial_samples

WORDS_S = 1.0, 1.4, 1.2, 1.6


def table():
    """Gaze is on the thing until 0.4 s after the word, and then on the animal. Trials last 3 s."""
    trials = []
    for number, word_s in enumerate(WORDS_S, 1):
        first = None if number == 2 else THING
        own = trial_samples([(0.9, first), (word_s - 0.5, THING), (2.6 - word_s, ANIMAL)])
        phase = np.where(own["time_s"] < word_s - 1e-6, "preview", "word")
        trials.append(own.assign(trial=number, Phase=phase, Onset=round(1000 * word_s)))
    return pd.concat(trials, ignore_index=True)


def turns_ms(study):
    on_animal = study.timecourse.query("roi == 'animal' and share > 0.5")
    return on_animal.groupby("trial")["time_ms"].min().tolist()


def test_a_trial_whose_first_rows_are_left_out_keeps_its_times_and_its_loss(tmp_path):
    study = analyze(tmp_path, table().dropna(), period="0.5..3", bin_ms=100)
    assert turns_ms(study) == [900, 1300, 1100, 1500]
    assert study.periods["lost_fraction"].tolist() == pytest.approx([0, 0.4 / 2.5, 0, 0])


def test_a_table_that_was_cut_to_a_window_keeps_its_own_times(tmp_path):
    study = analyze(tmp_path, table().query("time_s >= 1"), period="1..3", bin_ms=100)
    assert turns_ms(study) == [400, 800, 600, 1000]
    assert not study.trials["poor"].any()


@pytest.mark.parametrize("period", [None, "0..1", "..1"])
def test_times_below_zero_leave_zero_where_the_table_has_it(tmp_path, period):
    rows = table().eval("time_s = time_s - Onset / 1000")
    assert turns_ms(analyze(tmp_path, rows, period=period, bin_ms=100)) == [400] * 4


@pytest.mark.parametrize("starts_s", [(7, 17, 27, 37), (37, 27, 17, 7), (0.8, 1.1, 1.3, 0.95)])
def test_on_another_clock_a_trial_begins_with_its_first_row(tmp_path, starts_s):
    rows = table()
    rows["time_s"] += np.take(starts_s, rows["trial"] - 1)
    assert turns_ms(analyze(tmp_path, rows, bin_ms=100)) == [1400, 1800, 1600, 2000]


def test_a_picture_that_follows_a_cross_on_one_clock_begins_with_its_first_row(tmp_path):
    rows = table()
    rows["image"] = np.where((rows["time_s"] < 1) & (rows["trial"] > 1), "cross.png", "pair.png")
    rows["trial"] = 2 * rows["trial"] + (rows["image"] == "pair.png")
    trials = analyze(tmp_path, rows).trials.query("image == 'pair.png'")
    assert trials["duration_ms"].tolist() == [3000, 2000, 2000, 2000]


def test_onsets_of_fixations_count_from_the_start_of_their_trial(tmp_path):
    rows = {"trial": [1, 2], "onset_s": [0.2, 0.5], "duration_ms": 900, "x": 200, "y": 300}
    study = analyze(tmp_path, pd.DataFrame(rows), bin_ms=100)
    assert turns_ms(study) == [200, 500]
    assert study.visits.query("roi == 'animal'")["time_to_first_fixation_ms"].tolist() == [200, 500]


@pytest.mark.parametrize(
    ("columns", "period"), [({"marker": "Phase"}, "word.."), ({"marker_ms": "Onset"}, "Onset..")]
)
def test_a_column_gives_the_markers_of_a_period(tmp_path, columns, period):
    study = analyze(tmp_path, table(), columns=columns, period=period, bin_ms=100)
    assert turns_ms(study) == [400] * 4
    assert any("Phase" in note for note in study.notes) == ("marker" not in columns)


def test_a_message_in_one_row_is_one_marker(tmp_path):
    rows = table()
    rows["message"] = np.where((1000 * rows["time_s"]).round() == rows["Onset"], "word", "")
    marks = analyze(tmp_path, rows).marks
    assert marks["trial_time_ms"].tolist() == [1000, 1400, 1200, 1600]


def test_a_marker_outside_its_trial_is_refused(tmp_path):
    with pytest.raises(GazegraphError, match=r"Onset.*its trial runs from 0 to 3 s"):
        analyze(tmp_path, table(), columns={"marker_s": "Onset"})


def test_a_period_that_finds_no_marker_says_how_a_table_gives_some(tmp_path):
    table().to_csv(tmp_path / "gaze.csv", index=False)
    with pytest.raises(GazegraphError, match=r'columns=\{"marker": "NAME"\}'):
        gazegraph.analyze(tmp_path / "gaze.csv", px_per_degree=30, period="word..")
