"""The detector on gaze whose fixations and gaps are known."""

import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazegraph.errors import GazegraphError
from gazegraph.fixations import FixationDetector
from gazegraph.geometry import Screen
from gazegraph.inputs import Samples
from gazegraph.settings import Settings
from synthetic_gaze import TRACKERS, Tracker, simulate, stare

DEGREE = 40.0
RATES = [30, 60, 120, 500, 2000]


def new_detector(**changes):
    return FixationDetector(Screen((1920, 1080), DEGREE), Settings(**changes))


def run(samples, **changes):
    detector = new_detector(**changes)
    return detector.push(samples)[1] + detector.interrupt(), detector


def of_kind(events, kind):
    return [event for event in events if event.kind == kind]


def jumps(rate_hz, *stays, noise_px=0.0):
    """Return gaze that holds each (x, duration_s) in turn."""
    x = np.concatenate([np.full(round(s * rate_hz), float(x)) for x, s in stays])
    noise = np.random.default_rng(0).normal(0, noise_px, (2, len(x)))
    return Samples(np.arange(len(x)) / rate_hz, x + noise[0], 300 + noise[1])


def rows(samples, kept):
    return Samples(*(column[kept] for column in samples[:3]))


@pytest.mark.parametrize("rate_hz", RATES)
def test_noise_free_gaze_gives_its_fixations_exactly(rate_hz):
    events, detector = run(jumps(rate_hz, (100, 0.2), (400, 3.0), (460, 0.3), (900, 1.0)))
    ends = of_kind(events, "fixation_end")
    assert len(events) == 8
    assert [(end.x, end.y) for end in ends] == [(100, 300), (400, 300), (460, 300), (900, 300)]
    assert [end.onset_s for end in ends] == pytest.approx([0, 0.2, 3.2, 3.5])
    offsets = [0.2, 3.2, 3.5, 4.5 - 1 / rate_hz]
    assert [end.offset_s for end in ends] == pytest.approx(offsets, abs=1e-12)
    assert detector.totals[1:] == pytest.approx((0, 0, 0, 0, 0, 0, detector.totals.samples - 4))


@pytest.mark.parametrize("name", TRACKERS)
def test_simulated_trackers_give_the_true_fixations_in_time(name):
    tracker = TRACKERS[name]
    samples, truth = simulate(tracker, DEGREE, 50, seed=7)
    events, _ = run(samples)
    assert not of_kind(events, "gap_start") or tracker.dropouts_hz
    found = np.array([end[2:6] for end in of_kind(events, "fixation_end")])
    assert abs(len(found) - 50) <= (3 if tracker.noise_deg > 0.5 else 2)
    nearest = np.abs(found[:, :2].mean(axis=1) - truth[:, :2].mean(axis=1)[:, None]).argmin(axis=1)
    onset_s, offset_s, x, y = np.median(np.abs(found[nearest] - truth), axis=0)
    assert onset_s < 0.035 + tracker.filter_s + 1 / tracker.rate_hz
    assert offset_s < 0.012 + 1 / tracker.rate_hz
    assert max(x, y) / DEGREE < 0.05 + tracker.noise_deg / 2


@pytest.mark.parametrize("rate_hz", RATES)
@pytest.mark.parametrize("noise_deg", [0.0, 0.03, 0.3])
def test_edges_are_known_within_their_bounds(rate_hz, noise_deg):
    events, _ = run(simulate(Tracker(rate_hz, noise_deg), DEGREE)[0])
    starts = [start.known_s - start.onset_s for start in of_kind(events, "fixation_start")]
    ends = [end.known_s - end.offset_s for end in of_kind(events, "fixation_end")]
    assert len(ends) == pytest.approx(30, abs=1)
    assert max(starts) <= max(0.07, 4 / rate_hz) + 1e-9
    assert max(ends) <= max(0.04 if noise_deg > 0.1 else 0.03, 2 / rate_hz) + 1e-5


@pytest.mark.parametrize("slowness", [1, 2])
@pytest.mark.parametrize(
    ("noise_deg", "colour_s"), [(0.15, 0), (0.3, 0), (0.2, 0.004), (0.3, 0.015)]
)
def test_on_a_noisy_tracker_an_end_is_dated_to_where_the_saccade_began(
    noise_deg, colour_s, slowness
):
    samples, truth = simulate(Tracker(300, noise_deg, colour_s), DEGREE, 100, 5, slowness)
    ends_s = np.array([end.offset_s for end in of_kind(run(samples)[0], "fixation_end")])
    first_moved_s = samples.time_s[np.searchsorted(samples.time_s, truth[:-1, 1])]
    late_s = ends_s[np.abs(ends_s - first_moved_s[:, None]).argmin(axis=1)] - first_moved_s
    assert abs(np.median(late_s)) < 1.01 / 300


def test_a_few_samples_between_lost_ones_are_no_fixation():
    samples = jumps(500, (100, 0.3), (400, 0.08), (700, 0.3), noise_px=1)
    samples.x[150:190][np.arange(40) % 4 > 0] = np.nan
    assert [round(end.x, -1) for end in of_kind(run(samples)[0], "fixation_end")] == [100, 700]


@pytest.mark.parametrize("rate_hz", RATES)
def test_noise_and_spikes_do_not_split_a_long_fixation(rate_hz):
    events, _ = run(stare(Tracker(rate_hz, 0.2, spikes_hz=0.5), DEGREE, 10))
    assert [event.kind for event in events] == ["fixation_start", "fixation_end"]


@pytest.mark.parametrize("rate_hz", [120, 500, 2000])
@pytest.mark.parametrize("wild_s", [0.2, 0.5])
def test_a_recording_that_begins_in_movement_loses_no_fixation_after_it(rate_hz, wild_s):
    time_s = np.arange(-wild_s, 2.4, 1 / rate_hz)
    x_deg = np.where(time_s < 0, 8 * np.sin(35 * time_s), 5 * (time_s // 0.3 % 2))
    x, y = np.random.default_rng(0).normal(0, 0.04, (2, len(time_s)))
    events, _ = run(Samples(time_s, (20 + x + x_deg) * DEGREE, (10 + y) * DEGREE))
    places = [end.x / DEGREE for end in of_kind(events, "fixation_end") if end.offset_s > 0.1]
    assert places[0] == pytest.approx(20, abs=1.5)  # it may hold the end of the movement
    assert places[1:] == pytest.approx([25, 20, 25, 20, 25, 20, 25], abs=0.1)


@pytest.mark.parametrize("rate_hz", RATES)
@pytest.mark.parametrize("lost", [np.nan, np.inf, 1e300])
@pytest.mark.parametrize(("lost_s", "cause"), [(0.1, "blink"), (0.4, "blink"), (0.5, "lost")])
def test_lost_gaze_ends_the_fixation_and_gives_a_gap(rate_hz, lost, lost_s, cause):
    events, detector = run(jumps(rate_hz, (100, 0.5), (lost, lost_s), (100, 0.5), noise_px=1))
    _, end, gap_start, gap_end, start, _ = events
    assert (gap_start.cause, gap_end.cause) == ("lost", cause)
    assert (end.offset_s, gap_end.onset_s) == pytest.approx((0.5, 0.5), abs=1e-5)
    assert (gap_end.offset_s, start.onset_s) == pytest.approx((0.5 + lost_s,) * 2)
    assert detector.totals.lost == round(lost_s * rate_hz)


@pytest.mark.parametrize("rate_hz", RATES)
def test_absent_samples_are_counted_and_are_no_blink(rate_hz):
    samples = jumps(rate_hz, (100, 1), (np.nan, 0.1), (100, 2), noise_px=1)
    kept = np.ones(len(samples.x), bool)
    kept[round(1.1 * rate_hz) : round(1.3 * rate_hz)] = kept[2 * rate_hz] = False
    events, detector = run(rows(samples, kept))
    assert [gap.cause for gap in of_kind(events, "gap_end")] == ["no_data"]
    assert len(of_kind(events, "fixation_end")) == 2
    assert detector.totals.missing == np.count_nonzero(~kept)
    assert detector.interval_s == pytest.approx(1 / rate_hz)


@pytest.mark.parametrize("rate_hz", RATES)
def test_a_short_dropout_is_bridged(rate_hz):
    events, _ = run(jumps(rate_hz, (100, 0.3), (np.nan, 0.04), (100, 0.3), noise_px=1))
    assert [event.kind for event in events] == ["fixation_start", "fixation_end"]


@pytest.mark.parametrize("stamps", ["jittered", "bursts", "equal", "milliseconds"])
def test_bad_stamps_lose_neither_samples_nor_fixations(stamps):
    rate_hz = 2000 if stamps == "milliseconds" else 500
    samples, _ = simulate(Tracker(rate_hz, 0.05, jitter=0.4 * (stamps == "jittered")), DEGREE)
    place = np.arange(len(samples.x))
    time_s = {
        "jittered": samples.time_s,
        "bursts": place // 10 * 0.02 + place % 10 * 1e-5,
        "equal": place // 10 * 0.02,
        "milliseconds": place // 2 * 0.001,
    }[stamps]
    events, detector = run(samples._replace(time_s=time_s))
    assert len(events) == 60
    assert detector.totals.missing < 0.003 * len(place)
    assert detector.totals.repeated == 0
    assert detector.interval_s == pytest.approx(1 / rate_hz, rel=0.03)


@pytest.mark.parametrize(("before", "after"), [(1000, 60), (60, 1000)])
def test_a_change_of_rate_is_followed(before, after):
    first, second = jumps(before, (100, 3), noise_px=2), jumps(after, (500, 15), noise_px=2)
    detector = new_detector()
    detector.push(first)
    events = detector.push(second._replace(time_s=second.time_s + 3))[1]
    assert [event.kind for event in events] == ["fixation_end", "fixation_start"]
    assert detector.interval_s == pytest.approx(1 / after, rel=0.1)


def test_repeated_and_disordered_samples_are_counted_and_change_nothing():
    samples = jumps(500, (100, 0.3), (500, 0.3), noise_px=1)
    spoilt = rows(samples, np.r_[0:100, 99, 100:200, 20, 21, 22, 23, 200:300])
    spoilt.time_s[[203, 204]] = np.nan, np.inf
    events, detector = run(spoilt)
    assert repr(events) == repr(run(samples)[0])
    totals = detector.totals
    assert (totals.samples, totals.repeated, totals.out_of_order) == (305, 1, 4)


@pytest.mark.parametrize("rate_hz", RATES)
@pytest.mark.parametrize("frozen_x", [100, 700])
def test_a_frozen_tracker_gives_a_gap_at_once_and_no_fixation(rate_hz, frozen_x):
    samples = jumps(rate_hz, (100, 1), (frozen_x, 20), (400, 1), noise_px=1)
    samples.x[rate_hz:-rate_hz], samples.y[rate_hz:-rate_hz] = frozen_x, 300
    events, detector = run(samples)
    _, end, gap_start, gap_end, start, _ = events
    assert (gap_start.cause, gap_end.cause) == ("frozen", "frozen")
    assert gap_start.known_s < 1.2
    assert (end.offset_s, gap_end.onset_s) == pytest.approx((1, 1), abs=0.01 + 1 / rate_hz)
    assert (end.x, start.x, start.onset_s) == pytest.approx((100, 400, 21), abs=1)
    assert detector.totals.lost == 20 * rate_hz - 1


def test_a_tracker_frozen_from_the_start_has_its_fixation_taken_back():
    events, _ = run(jumps(60, (100, 60)))
    assert [event.kind for event in events] == ["fixation_start", "fixation_cancel", "gap_start"]


def test_a_fixation_shorter_than_the_minimum_is_taken_back():
    events, _ = run(jumps(500, (100, 0.3), (400, 0.1), (700, 0.3)), min_fixation_s=0.2)
    assert [end.x for end in of_kind(events, "fixation_end")] == [100, 700]
    assert [event.onset_s for event in of_kind(events, "fixation_cancel")] == [0.3]


def test_a_push_stops_when_due_and_shows_the_fixation_so_far():
    samples = jumps(500, (100, 2), (-50, 1), noise_px=2)
    pupil = np.tile([3.0, 5.0, np.nan, 0.0], 375)
    detector = new_detector()
    assert detector.current is None
    assert detector.push(samples._replace(pupil=pupil), 0, 1.0)[0] == 500
    current, totals = detector.current, detector.totals
    assert (current.onset_s, current.offset_s, detector.clock_s) == (0, 0.998, 0.998)
    assert (current.x, current.pupil) == pytest.approx((samples.x[:500].mean(), 4))
    steps = np.diff(samples.x) ** 2 + np.diff(samples.y) ** 2
    assert 450 < totals.steps < 500
    assert totals.squared_steps_deg == pytest.approx(steps[: totals.steps].sum() / DEGREE**2)
    detector.push(samples, 500)
    assert detector.totals.off_screen == 500


def test_a_backlog_after_an_interruption_goes_on_without_a_gap():
    samples, detector = jumps(500, (100, 1), noise_px=1), new_detector()
    events = detector.push(samples, 0, 0.5)[1] + detector.interrupt()
    events += detector.push(samples, 250)[1] + detector.interrupt()
    assert [event[2:4] for event in events[1::2]] == [(0, 0.498), (0.5, 0.998)]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.sampled_from(list(TRACKERS.values())), st.integers(1, 300))
def test_events_alternate_and_do_not_depend_on_the_cuts(seed, tracker, cuts):
    rng = np.random.default_rng(seed)
    (time_s, x, y, _), _ = simulate(tracker, DEGREE, 12, seed)
    for fault in rng.integers(5, size=10):
        at = rng.integers(len(x))
        span = slice(at, at + int(rng.exponential(0.1) * tracker.rate_hz) + 1)
        if fault < 2:
            x[span], y[span] = (np.nan, np.nan) if fault else (x[at], y[at])
        elif fault < 4:
            time_s[at:] += rng.normal(0, 0.1)
        else:
            time_s[span] = time_s[at]
    samples = Samples(time_s, x, y, rng.random(len(x)))
    events, whole = run(samples)

    detector, pieces = new_detector(), []
    edges = [0, *np.sort(rng.integers(len(x), size=cuts)), len(x)]
    for start, stop in pairwise(edges):
        pieces += detector.push(samples.part(start, stop))[1]
    assert repr((pieces + detector.interrupt(), detector.totals)) == repr((events, whole.totals))

    free_s = -np.inf
    for start, end in zip(events[::2], events[1::2], strict=False):
        assert start.kind == end.kind.split("_")[0] + "_start" != end.kind
        assert start.onset_s == end.onset_s <= end.offset_s <= end.known_s
        if end.kind != "fixation_cancel":
            assert end.onset_s >= free_s
            free_s = end.offset_s


def test_more_events_than_the_outbox_holds_all_arrive_from_any_kind_of_array():
    table = np.column_stack(jumps(60, *[(100, 0.2), (500, 0.2)] * 300)[:3])
    table.flags.writeable = False
    assert len(run(Samples(*table.T))[0]) == 1200


def test_geometry_is_needed_only_for_samples():
    detector = FixationDetector(Screen(), Settings())
    assert detector.interrupt() == []
    with pytest.raises(GazegraphError, match="px_per_degree=N"):
        detector.push(jumps(60, (100, 1)))


def test_numba_is_not_imported_before_samples_come():
    code = "import sys, gazegraph.fixations; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
