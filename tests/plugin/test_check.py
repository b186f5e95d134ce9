import numpy as np
import pytest

from psychopy_gazegraph.coder.check import judge

NAN = (np.nan, np.nan)


def test_a_shared_drift_is_taken_out_and_scored_on_the_other_targets():
    result = judge(np.array([(30, 0), (30, 0), (30, 0), (30, 15), NAN]), 30, correct=True)
    assert result.correction_px == (30, 0)
    assert result.accuracy_deg == pytest.approx(0.5 / 4)


@pytest.mark.parametrize(
    ("offsets", "correct", "accuracy_deg"),
    [
        ([(30, 0)] * 5, False, 1),
        ([(150, 0)] * 5, True, 5),  # too far to be drift
        ([(30, 0), (-30, 0), (0, 30), (0, -30)], True, 1),  # nothing shared
        ([(30, 0), NAN, NAN], True, None),
    ],
)
def test_no_correction_is_made_where_it_is_unasked_or_unsound(offsets, correct, accuracy_deg):
    result = judge(np.array(offsets, float), 30, correct)
    assert (result.correction_px, result.accuracy_deg) == ((0, 0), accuracy_deg)
