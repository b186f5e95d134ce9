"""The detector on gaze that follows a thing along a known way."""

import pickle
from itertools import pairwise

import numpy as np
import pytest

from gazegraph.fixations import FixationDetector
from gazegraph.geometry import Screen
from gazegraph.inputs import Samples
from gazegraph.settings import Settings
from synthetic_gaze import TRACKERS, Tracker, follow, simulate, stare

DEGREE = 40.0
RATES = [30, 60, 120, 500, 2000]


def new_detector():
    return FixationDetector(Screen((1920, 1080), DEGREE), Settings())


def looks(samples):
    detector = new_detector()
    events = detector.push(samples)[1] + detector.interrupt()
    return [event for event in events if event.kind == "fixation_end"]


def errors_deg(look, target):
    time_s, x, y = np.array(look.path).T
    return np.abs(x + 1j * y - target(time_s)) / DEGREE


def along(x_deg, rate_hz=250, noise_deg=0.03):
    noise = np.random.default_rng(0).normal(0, noise_deg, (2, len(x_deg)))
    return Samples(np.arange(len(x_deg)) / rate_hz, (x_deg + noise[0]) * DEGREE, noise[1] * DEGREE)


@pytest.mark.parametrize("rate_hz", RATES)
@pytest.mark.parametrize("noise_deg", [0.0, 0.04])
@pytest.mark.parametrize("speed_deg_s", [1, 10, 30])
def test_following_a_thing_is_one_look_with_its_path(rate_hz, noise_deg, speed_deg_s):
    samples, target = follow(Tracker(rate_hz, noise_deg), DEGREE, speed_deg_s)
    before, look, after = looks(samples)
    assert [(one.pursuit, one.path) for one in (before, after)] == [(False, ())] * 2
    assert look.pursuit
    assert (look.onset_s, look.offset_s) == pytest.approx((0.53, 2.53), abs=0.02 + 2 / rate_hz)
    time_s = [point[0] for point in look.path]
    assert (time_s[0], time_s[-1]) == (look.onset_s, look.offset_s)
    assert 0 < min(np.diff(time_s)) < max(np.diff(time_s)) < 0.06
    assert np.median(np.diff(time_s)) == pytest.approx(0.04, abs=0.007)
    assert max(errors_deg(look, target)[1:-1]) < 0.02 + 4 * noise_deg
    # The ends are extrapolated, and the thing stops up to a sample before the offset.
    assert max(errors_deg(look, target)) < 0.2 + 5 * noise_deg + speed_deg_s / rate_hz


@pytest.mark.parametrize("name", TRACKERS)
def test_pursuit_is_found_on_every_tracker(name):
    samples, target = follow(TRACKERS[name], DEGREE, 8)
    look = max(looks(samples), key=lambda look: look.offset_s - look.onset_s)
    assert look.pursuit
    assert look.offset_s - look.onset_s > 1.8
    assert np.median(errors_deg(look, target)) < 0.1 + 1.5 * TRACKERS[name].noise_deg


def test_a_circle_is_a_pursuit_although_it_ends_where_it_began():
    samples, target = follow(Tracker(250, 0.03), DEGREE, 4 * np.pi, 20.0, radius_deg=4)
    _, look, _ = looks(samples)
    assert max(errors_deg(look, target)) < 0.15


@pytest.mark.parametrize("name", TRACKERS)
def test_fixations_pass_for_pursuit_rarely_and_only_in_strong_noise(name):
    found = looks(simulate(TRACKERS[name], DEGREE, 40)[0]) + looks(stare(TRACKERS[name], DEGREE, 5))
    assert sum(look.pursuit for look in found) <= (2 if TRACKERS[name].noise_deg > 0.2 else 0)


def test_slow_drift_in_a_long_stare_is_no_pursuit():
    assert [look.pursuit for look in looks(along(np.linspace(0, 1.5, 2500)))] == [False]


def test_a_recording_may_begin_and_end_in_pursuit():
    (look,) = looks(along(np.arange(750) / 25))
    assert look.path[0] == pytest.approx((0, 0, 0), abs=2)
    assert look.path[-1] == pytest.approx((2.996, 29.96 * DEGREE, 0), abs=2)


def test_a_saccade_that_catches_up_splits_the_pursuit():
    time_s = np.arange(750) / 250
    first, second = looks(along(10 * time_s + np.interp(time_s, [2, 2.02], [0, 1.5])))
    assert (first.pursuit, second.pursuit) == (True, True)
    assert (first.offset_s, second.onset_s) == pytest.approx((2, 2.02), abs=0.016)


def test_dropouts_and_spikes_neither_split_a_pursuit_nor_bend_its_path():
    samples, target = follow(Tracker(250, 0.03), DEGREE, 15)
    samples.x[250:268] = samples.x[400:403] = np.nan
    samples.y[[300, 450, 451]] += 4 * DEGREE
    _, look, _ = looks(samples)
    assert max(errors_deg(look, target)) < 0.15


def test_the_lid_after_a_blink_is_no_pursuit():
    lid_deg = 3 * np.exp(-np.arange(150) / 10)
    found = looks(along(np.r_[np.zeros(250), np.full(40, np.nan), lid_deg]))
    assert [look.pursuit for look in found] == [False, False]


def test_a_pursuit_that_freezes_keeps_its_path_up_to_the_freeze():
    samples = along(np.arange(1000) / 250)
    samples.x[500:], samples.y[500:] = samples.x[500], samples.y[500]
    (look,) = looks(samples)
    assert look.path[-1] == pytest.approx((2, 2 * DEGREE, 0), abs=2)
    assert max(point[0] for point in look.path) == look.offset_s == pytest.approx(2, abs=0.005)


def test_a_pursuit_of_many_minutes_keeps_its_whole_path_with_fewer_points():
    samples, target = follow(Tracker(60, 0.03), DEGREE, 5, 300.0, radius_deg=8)
    _, look, _ = looks(samples)
    assert max(np.diff([point[0] for point in look.path])) < 0.3
    assert max(errors_deg(look, target)) < 0.3


def test_pursuit_does_not_count_against_the_trackers_precision():
    detector = new_detector()
    detector.push(along(np.arange(240) / 3, rate_hz=60, noise_deg=0.05))
    rms_deg = np.sqrt(detector.totals.squared_steps_deg / detector.totals.steps)
    assert 0.08 < rms_deg < 0.2  # steps of the noise are 0.1°, and those of the pursuit 0.33°


def test_the_pursuit_so_far_reaches_the_newest_sample():
    (samples, target), detector = follow(Tracker(500, 0.03), DEGREE, 10), new_detector()
    done, _ = detector.push(samples, 0, 0.4)
    assert (detector.current.pursuit, detector.current.path) == (False, ())
    for until_s in (0.75, 1.5):
        done, _ = detector.push(samples, done, until_s)
        assert detector.current.pursuit
        assert detector.current.path[-1][0] == detector.clock_s
        assert max(errors_deg(detector.current, target)) < 0.1


@pytest.mark.parametrize("name", TRACKERS)
def test_pursuits_depend_neither_on_cuts_nor_on_peeking_nor_on_pickling(name):
    (time_s, x, y, _), _ = follow(TRACKERS[name], DEGREE, 10, 0.8)
    samples = Samples(np.r_[time_s, time_s + 1.86, time_s + 3.72], np.tile(x, 3), np.tile(y, 3))
    detector, events = new_detector(), []
    cuts = np.sort(np.random.default_rng(0).integers(len(samples.x), size=100))
    for start, stop in pairwise([0, *cuts, len(samples.x)]):
        events += detector.push(samples.part(start, stop))[1]
        assert detector.current is None or detector.current.offset_s <= detector.clock_s
        detector = pickle.loads(pickle.dumps(detector))
    ends = [event for event in events + detector.interrupt() if event.kind == "fixation_end"]
    assert any(end.pursuit for end in ends)
    assert repr(ends) == repr(looks(samples))


@pytest.mark.parametrize("within_burst_s", [0.0, 1e-5])
def test_stamps_that_come_in_bursts_do_not_split_a_pursuit(within_burst_s):
    samples, target = follow(Tracker(500, 0.03), DEGREE, 10)
    bursts, places = np.divmod(np.arange(len(samples.x)), 10)
    _, look, _ = looks(samples._replace(time_s=bursts * 0.02 + places * within_burst_s))
    assert min(np.diff([point[0] for point in look.path])) > 0
    assert max(errors_deg(look, target)) < 0.4
