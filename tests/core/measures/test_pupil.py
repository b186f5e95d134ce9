import numpy as np
import pytest
from numpy.testing import assert_allclose

from gazegraph.measures.pupil import cleaned_pupil

TIME_S = np.arange(3000) / 1000
RAMP = 4 + TIME_S


def cleaned(pupil, kept=slice(None)):
    return cleaned_pupil(TIME_S[kept], pupil[kept], 0.001, pad_s=0.1, longest_s=0.5)


@pytest.mark.parametrize("absent", [False, True])
def test_a_blink_and_the_lids_dip_around_it_are_bridged(absent):
    pupil = RAMP.copy()
    pupil[900:1300], pupil[1000:1200] = 2, 0
    kept = pupil > 0 if absent else slice(None)
    assert_allclose(cleaned(pupil, kept), RAMP[kept])


def test_a_long_loss_and_one_at_the_edge_stay_empty_with_their_padding():
    pupil = RAMP.copy()
    pupil[:60] = pupil[1000:1501] = np.nan
    assert np.flatnonzero(np.isnan(cleaned(pupil))).tolist() == [*range(160), *range(900, 1601)]


def test_flicker_costs_no_good_samples():
    pupil = np.random.default_rng(0).uniform(3, 4, 3000)
    pupil[50::100] = np.nan
    assert_allclose(cleaned(pupil)[~np.isnan(pupil)], pupil[~np.isnan(pupil)])
    assert not np.isnan(cleaned(pupil)).any()


def test_no_loss_over_the_limit_is_bridged_however_short():
    pupil = RAMP.copy()
    pupil[1000:1030] = pupil[2000:2010] = np.nan
    own = cleaned_pupil(TIME_S, pupil, 0.001, pad_s=0.1, longest_s=0.02)
    assert np.flatnonzero(np.isnan(own)).tolist() == [*range(1000, 1030)]
