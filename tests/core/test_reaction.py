import math

import numpy as np
import pytest

from gazegraph.clocks.reaction import Timing, reaction_s, timing_of
from gazegraph.inputs import Samples

TARGETS = np.array([(500, 400), (150, 120), (850, 680), (850, 120), (150, 680)], float)
EDGES_S = 100 + 1.2 * np.arange(6)


def following(latencies_s, behind_s):
    time_s = np.arange(99.5, 109, 0.004)
    at = np.searchsorted(EDGES_S[1:5] + latencies_s, time_s)
    x, y = (TARGETS[at] + np.random.default_rng(1).normal(40, 15, (len(at), 2))).T
    x[np.random.default_rng(2).random(len(at)) < 0.1] = math.nan
    return Samples(time_s - behind_s, x, y)


@pytest.mark.parametrize("behind_s", [0, 0.15, 0.4, 1.2, 1.9, -0.6])
def test_the_reaction_is_the_median_latency_less_the_clocks_offset(behind_s):
    gaze = following([0.2, 0.24, 0.26, 0.5], behind_s)  # with one lapse
    found_s = reaction_s(gaze, EDGES_S, TARGETS, lag_s=max(behind_s, 0))
    assert found_s == pytest.approx(0.25 - behind_s, abs=0.02)


def test_gaze_that_does_not_follow_the_targets_settles_nothing():
    gaze = following([0.25] * 4, 0)
    wandering = np.repeat(np.random.default_rng(3).permutation(len(gaze.x))[:40], 60)
    for rows in wandering[: len(gaze.x)], np.zeros(len(gaze.x), int):
        astray = gaze._replace(x=gaze.x[rows], y=gaze.y[rows])
        assert math.isnan(reaction_s(astray, EDGES_S, TARGETS, 0.4))
    assert math.isnan(reaction_s(gaze.part(0, 0), EDGES_S, TARGETS, 0.4))


@pytest.mark.parametrize(
    ("lag_s", "reaction", "expected"),
    [
        (0.02, 0.25, Timing()),
        (0.6, 0.2, Timing(delay_s=0.6)),
        (0.4, -0.2, Timing(shift_s=0.4)),
        (0.15, 0.05, Timing(shift_s=0.15)),  # too soon for any eye
        (0.15, 0.17, Timing(doubtful=True)),  # a quick viewer, or a slow one and a wrong clock
        (1.0, -0.25, Timing(shift_s=0.5, doubtful=True)),  # some of each
        (0.0, 0.85, Timing(doubtful=True)),  # late gaze that was stamped when it was sent
    ],
)
def test_only_what_the_eyes_show_is_taken_as_settled(lag_s, reaction, expected):
    assert timing_of(lag_s, reaction) == expected
