import numpy as np
import pandas as pd
import pytest

import gazegraph
from gazegraph import GazegraphError

STEP = np.arange(300)
CLEAN = pd.DataFrame({"time_s": STEP / 250, "x": 100 + 200 * (STEP // 100) + STEP % 2, "y": 100})


@pytest.fixture
def study(tmp_path):
    def analyzed(rows):
        rows.to_csv(tmp_path / "s01.csv", index=False)
        return gazegraph.analyze(tmp_path / "s01.csv", px_per_degree=30, scenes=False)

    return analyzed


@pytest.mark.parametrize(
    "rows",
    [
        CLEAN.sample(frac=1, random_state=0),
        CLEAN[::-1],
        CLEAN.loc[STEP.repeat(2)],
        CLEAN.assign(index=STEP, duration_ms=1200),
        CLEAN.assign(pupil="wide", duration_s="long"),
    ],
    ids=["shuffled", "reversed", "doubled", "numbered", "worded"],
)
def test_samples_saved_otherwise_give_the_same_tables(study, rows):
    found, clean = study(rows), study(CLEAN)
    assert found.fixations.x.tolist() == pytest.approx([100.5, 300.5, 500.5], abs=0.1)
    variables = found.all_trials[0].variables
    assert {*variables} == {*rows} - {*CLEAN, "index"}
    assert found.trials.shape[1] == clean.trials.shape[1] + len(variables)
    pd.testing.assert_frame_equal(found.trials[[*clean.trials]], clean.trials)


@pytest.mark.parametrize("column", ["observer", "trial"])
def test_viewings_sorted_by_time_are_taken_apart(study, column):
    both = pd.concat([CLEAN.assign(**{column: "a"}), CLEAN[::5].assign(**{column: "b"})])
    trials = study(both.sort_values("time_s", kind="stable")).trials
    assert trials[[column, "samples"]].to_numpy().tolist() == [["a", 300], ["b", 60]]


def test_images_that_follow_each_other_quickly_stay_trials_of_their_own(study):
    assert study(CLEAN.assign(image=STEP // 5 % 2)).trials.samples.tolist() == [5] * 60


@pytest.mark.parametrize(("row", "time_s"), [(0, 1e6), (0, -1e6), (150, 1e6), (150, 0), (299, 1e6)])
def test_one_wild_timestamp_costs_one_sample_and_is_flagged(study, row, time_s):
    found = study(CLEAN.assign(time_s=CLEAN.time_s.mask(row == STEP, time_s))).trials.iloc[0]
    assert (found.samples, found.fixations, found.faults) == (299, 3, "bad_timestamp")
    assert found.duration_ms == pytest.approx(1200, abs=4.1)


def test_a_small_step_back_of_the_clock_is_flagged(study):
    rows = CLEAN.assign(time_s=CLEAN.time_s - 0.03 * (STEP > 150))
    assert study(rows).trials.faults.tolist() == ["out_of_order"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (CLEAN.assign(time_s=CLEAN.time_s - 0.5 * (STEP > 150)), "row 153 .* earlier than"),
        (pd.concat([CLEAN, CLEAN]).sample(frac=1, random_state=0), "earlier than"),
        (CLEAN.round({"time_s": 0}), "row 3 .* rounded"),
    ],
)
def test_times_that_fit_no_single_order_are_refused(study, rows, message):
    with pytest.raises(GazegraphError, match=message):
        study(rows)
