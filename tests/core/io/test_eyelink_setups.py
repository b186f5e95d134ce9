"""ASC files whose set-up is not the usual one, or changes on the way."""

import numpy as np
import pytest

import gazegraph
from asc import SCREEN, block
from gazegraph import GazegraphError

STILL = [(500 + n % 2, 400) for n in range(100)]


@pytest.fixture
def study(tmp_path):
    def analyzed(text, **options):
        (tmp_path / "s01.asc").write_text(SCREEN + text)
        return gazegraph.analyze(tmp_path / "s01.asc", scenes=False, **options)

    return analyzed


def test_a_fixation_that_begins_before_the_first_sample_counts(study):
    text = "".join(
        block(ms, STILL, inside=[f"EFIX R {ms - 4} {ms + 94} 100 500.0 400.0 900"]).replace(
            f"START\t{ms}", f"START\t{ms - 4}"
        )
        for ms in (1000, 3000)
    )
    found = study(text, fixations="tracker").fixations
    np.testing.assert_allclose(found[["onset_s", "duration_ms"]], [[0.996, 100], [2.996, 100]])


def test_each_recording_has_the_screen_that_was_stated_last(study):
    text = "MSG\t999 GAZE_COORDS 0 0 1919 1079\n" + block(1000, [(1800, 1000)] * 99)
    text += "MSG\t2999 GAZE_COORDS -400 -300 399 299\n" + block(3000, [(100, 100)] * 99)
    found = study(text)
    assert found.trials.off_screen_fraction.tolist() == [0, 0]
    assert found.fixations[["x", "y"]].to_numpy().tolist() == [[1800, 1000], [500, 400]]
    assert "1920x1080 and 800x600" in found.notes[0]


def test_an_eye_that_one_recording_lacks_is_lost_there(study):
    text = block(1000, STILL, eyes="LEFT") + block(3000, STILL)
    assert study(text, eye="left").trials.lost_fraction.tolist() == [0, 1]


def test_of_href_and_gaze_the_half_in_pixels_is_read(study):
    events = ["EVENTS\tHREF\tRIGHT", "EFIX R 1000 1098 100 2100.0 1500.0 300.0 200.0 900"]
    text = block(1000, STILL, inside=events)
    assert study(text).fixations.y.tolist() == [400]
    assert study(text, fixations="tracker").fixations.y.tolist() == [200]
    text = block(1000, STILL, inside=["EFIX R 1000 1098 100 300.0 200.0 900"])
    assert study(text.replace("GAZE", "HREF"), fixations="tracker").fixations.y.tolist() == [200]
    with pytest.raises(GazegraphError, match='or give fixations="tracker"'):
        study(text.replace("GAZE", "HREF"))


@pytest.mark.parametrize(("eye", "first"), [("both", 0.4), ("left", 0.3)])
def test_a_validation_gives_the_accuracy_until_the_next_calibration(study, eye, first):
    def validated(ms, side, error):
        return f"MSG\t{ms} !CAL VALIDATION HV9 LR {side} GOOD ERROR {error} avg. 0.9 max\n"

    both = {"points": [point * 2 for point in STILL], "eyes": "LEFT\tRIGHT"}
    text = validated(500, "LEFT ", "0.30") + validated(500, "RIGHT", "0.50")
    text += block(1000, **both) + block(2000, **both)
    text += "MSG\t2500 !CAL CALIBRATION HV9 LR LEFT    GOOD\n" + block(3000, **both)
    text += validated(3500, "LEFT", "2.00") + block(4000, **both)
    found = study(text, eye=eye).trials.accuracy_deg.astype(float)
    np.testing.assert_allclose(found, [first, first, np.nan, 2])


def test_a_wild_timestamp_costs_one_sample(study):
    trial = study(block(1000, STILL).replace("1100\t", "91100\t")).trials.iloc[0]
    assert (trial.samples, trial.duration_ms, trial.faults) == (
        99,
        pytest.approx(200),
        "bad_timestamp",
    )


@pytest.mark.parametrize("landed_ms", [34, 50])
@pytest.mark.parametrize("goes_on", [False, True])
def test_a_saccade_counts_though_the_trials_end_cuts_its_landing_short(study, landed_ms, goes_on):
    flight = [(500 + 28 * step, 400) for step in range(1, 10)]
    landed = [(x + 280, y) for x, y in STILL[: 100 if goes_on else landed_ms // 2]]
    ends = f"MSG\t{1218 + landed_ms} TRIAL_RESULT 0\n"
    found = study("MSG\t999 TRIALID 1\n" + block(1000, STILL + flight + landed) + ends)
    assert found.saccades.amplitude_deg.tolist() == pytest.approx([280 / 36], abs=0.05)
    assert found.fixations[["carried_over", "cut"]].iloc[1].tolist() == [False, True]
