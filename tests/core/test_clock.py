"""The clocks are given arrivals that are made up, so every figure is exact."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazegraph.clocks.gaze import GazeClock
from gazegraph.clocks.markers import MarkerClock

TRUE_S = 1000 + np.arange(2000) / 100
"""Twenty seconds at 100 Hz."""
WILD_S = [-72_000, -3, 2, 1e9, math.nan, math.inf]


def mapped(stamps_s, arrivals_s=TRUE_S, clock=None, batch=3):
    """Return each sample's time, NaN where it was left out, and the kinds of the faults."""
    clock, runs = clock or GazeClock(0.0), []
    for at in range(0, len(stamps_s), batch):
        runs += clock.push(stamps_s[at : at + batch].tolist(), arrivals_s[at : at + batch].tolist())
    runs += clock.wait(math.inf)
    offsets_s = np.repeat([np.nan if o is None else o for _, o in runs], [n for n, _ in runs])
    return stamps_s + offsets_s, [fault.kind for fault in clock.faults]


def test_stamps_on_lsls_clock_get_lsls_correction_and_keep_their_latency():
    times_s, faults = mapped(TRUE_S - 50, TRUE_S + 0.03, GazeClock(50.0))
    assert times_s == pytest.approx(TRUE_S, abs=1e-9)
    assert faults == []


@pytest.mark.parametrize("shift_s", [1.8e9, -700_000, 700_000, 3, -3, 0.5])
def test_another_clock_is_lined_up_by_the_quickest_arrival(shift_s):
    delays_s = np.tile([0.008, 0.0, 0.004, 0.002], 500)
    times_s, faults = mapped(TRUE_S + shift_s, TRUE_S + delays_s)
    assert times_s == pytest.approx(TRUE_S, abs=1e-6)
    assert faults == ["foreign_clock"]


@pytest.mark.parametrize("jump_s", [-72_000, 72_000, -1, 1, -0.5, 0.5])
def test_a_jump_and_the_jump_back_lose_nothing(jump_s):
    stamps_s = TRUE_S.copy()
    stamps_s[500:1500] += jump_s
    times_s, faults = mapped(stamps_s)
    assert times_s == pytest.approx(TRUE_S, abs=1e-6)
    assert faults == ["clock_jump", "clock_jump"]


@pytest.mark.parametrize("wild_s", [1e12, 1011.0, 1.0, math.nan, math.inf])
@pytest.mark.parametrize("at", [slice(0, 1), slice(500, 501), slice(500, 505), slice(1999, 2000)])
def test_wild_stamps_cost_only_their_own_samples(wild_s, at):
    stamps_s, expected_s = TRUE_S.copy(), TRUE_S.copy()
    stamps_s[at], expected_s[at] = wild_s, math.nan
    np.testing.assert_array_equal(mapped(stamps_s)[0], expected_s)


def test_a_backlog_and_a_hole_are_no_jumps():
    arrivals_s = TRUE_S.copy()
    arrivals_s[300:1200] = TRUE_S[1200]
    kept = np.r_[0:600, 900:1400, 1700:2000]
    times_s, faults = mapped(TRUE_S[kept], arrivals_s[kept])
    assert times_s.tolist() == TRUE_S[kept].tolist()
    assert faults == []


def test_a_chunk_sent_again_keeps_its_times_for_the_pipeline_to_count():
    order = np.r_[0:500, 400:500, 500:2000]
    times_s, faults = mapped(TRUE_S[order], np.maximum.accumulate(TRUE_S[order]))
    assert times_s.tolist() == TRUE_S[order].tolist()
    assert faults == []


def test_a_clock_that_stood_still_is_caught_up_with():
    arrivals_s = TRUE_S + 10 * (TRUE_S >= 1005)
    times_s, faults = mapped(TRUE_S, arrivals_s)
    assert times_s[1000:] == pytest.approx(arrivals_s[1000:])
    assert faults == ["clock_jump"]


@pytest.mark.parametrize("drift", [3e-4, -3e-4])
def test_a_trackers_own_clock_is_followed_as_it_drifts(drift):
    true_s = 1000 + np.arange(60_000) / 100
    times_s, _ = mapped(5e5 + true_s * (1 + drift), true_s)
    assert abs(times_s - true_s).max() < 0.002  # left alone, it would be off by 0.18 s
    assert np.diff(times_s).min() > 0.009


def test_a_new_correction_never_turns_time_back():
    clock, true_s = GazeClock(0.0), 1000 + np.arange(4000) / 2000
    mapped(true_s[:2000], true_s[:2000], clock)
    clock.correction_s = -0.002
    times_s, _ = mapped(true_s[2000:], true_s[2000:], clock)
    assert np.diff(times_s, prepend=true_s[1999]).min() > 0
    assert times_s[-1] == pytest.approx(true_s[-1] - 0.002, abs=1e-9)


@pytest.mark.parametrize("speed", [0.5, 4, 50, 1e5])
@pytest.mark.parametrize("first_s", [1000, 970, 1001, 8e5])
def test_play_at_any_speed_keeps_durations_holes_and_markers(speed, first_s):
    played_s = (TRUE_S - 1000)[np.r_[0:300, 400:900, 1500:2000]]
    clock, markers, placed_s = GazeClock(0.0), MarkerClock(), []
    runs, waiting = [], []
    for at_s in played_s.tolist():
        arrival_s = 1000 + at_s / speed
        runs += clock.push([first_s + at_s], [arrival_s])
        waiting += [(first_s + at_s, arrival_s)] * (at_s in (0, 4, 15))
        while waiting and (time_s := markers.place(*waiting[0], clock, arrival_s)) is not None:
            placed_s.append(time_s)
            del waiting[0]
    runs += clock.wait(math.inf)
    placed_s += [markers.place(*marker, clock, math.inf) for marker in waiting]
    (offset_s,) = {run.offset_s for run in runs}
    assert sum(run.rows for run in runs) == len(played_s)
    assert np.array(placed_s) - offset_s - first_s == pytest.approx([0, 4, 15])


def test_an_early_hole_in_play_at_twice_the_speed_is_no_jump():
    stamps_s = TRUE_S[np.r_[0:30, 100:2000]]
    times_s, faults = mapped(stamps_s, 1000 + (stamps_s - 1000) / 2)
    assert (times_s.tolist(), faults) == (stamps_s.tolist(), [])


def test_markers_follow_gaze_that_a_first_backlog_has_left_far_ahead():
    gaze = GazeClock(0.0)
    times_s, faults = mapped(TRUE_S + 600, np.maximum(TRUE_S, 1001), gaze)
    assert faults == ["foreign_clock"]
    assert MarkerClock().place(1019.99, 1019.99, gaze, 1022) == pytest.approx(times_s[-1])


def test_fixations_that_are_sent_when_they_end_keep_their_onsets():
    durations_s = np.tile([4.0, 0.2, 0.3, 6.0], 10)
    ends_s = 1000 + np.cumsum(durations_s)
    times_s, faults = mapped(ends_s - durations_s, ends_s, GazeClock(0.0, sparse=True), batch=1)
    assert times_s.tolist() == (ends_s - durations_s).tolist()
    assert faults == []


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.integers(0, 399), st.integers(1, 60), st.sampled_from(WILD_S)), max_size=5
    )
)
def test_every_sample_is_accounted_for_and_the_clock_recovers(damage):
    stamps_s = TRUE_S[:1200].copy()
    with np.errstate(all="ignore"):
        for at, count, shift_s in damage:
            stamps_s[at : at + count] += shift_s
        times_s, _ = mapped(stamps_s, TRUE_S[:1200])
    assert times_s[-1] == pytest.approx(TRUE_S[1199], abs=0.3)


def placed(gaze_shift_s, stamps_s, arrivals_s):
    gaze, clock = GazeClock(0.0), MarkerClock()
    mapped(TRUE_S + gaze_shift_s, clock=gaze)
    pairs = zip(stamps_s, arrivals_s, strict=True)
    return [(clock.place(s, a, gaze, a + 1), clock.fault) for s, a in pairs]


@pytest.mark.parametrize(
    "gaze_s, marker_s", [(7e5, 0), (0, 7e5), (7e5, 7e5), (-7e5, 1.8e9), (-9, 0)]
)
def test_markers_line_up_whichever_clocks_are_in_use(gaze_s, marker_s):
    true_s = np.array([1020.0, 1023.0, 1024.0])
    times_s, faults = zip(*placed(gaze_s, true_s + marker_s, true_s), strict=True)
    assert times_s == pytest.approx(true_s, abs=1e-3)
    assert not any(faults)


@pytest.mark.parametrize("first_s", [1001, 985, 1.8e9])
@pytest.mark.parametrize("unsent_s, unstamped_s", [(0.5, 0), (0, 1), (0, 3)])
def test_trials_stay_whole_when_a_clock_that_markers_share_skips_or_stands_between_them(
    first_s, unsent_s, unstamped_s
):
    gaze, markers, runs, waiting, starts_s = GazeClock(0.0), MarkerClock(), [], [], []
    trial, within_s = np.repeat([0, 1, 2], 500), np.tile(np.arange(500) / 100, 3)
    stamps_s = first_s + trial * (5 + unsent_s) + within_s
    arrivals_s = 1000 + trial * (5 + unstamped_s) + within_s
    for stamp_s, arrival_s, at_s in zip(stamps_s, arrivals_s, within_s, strict=True):
        waiting += [(stamp_s, arrival_s)] * int(at_s == 0)
        if waiting and (time_s := markers.place(*waiting[0], gaze, arrival_s)) is not None:
            starts_s.append(time_s)
            waiting.clear()
        runs += gaze.push([stamp_s], [arrival_s])
    times_s = stamps_s + np.repeat([run.offset_s for run in runs], [run.rows for run in runs])
    assert times_s - np.repeat(starts_s, 500) == pytest.approx(within_s, abs=1e-3)


def test_a_late_marker_keeps_its_stamp_and_a_wild_one_goes_by_its_arrival():
    assert placed(0, [1020, 1021, 5e8, 1030], [1020, 1026, 1028, 1030.1]) == [
        (1020, None),
        (1021, "late_marker"),
        (1028, "marker_clock"),
        (1030, None),
    ]
