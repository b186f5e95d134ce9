import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from gazegraph.inputs import Fixation
from gazegraph.settings import StreamOptions
from gazegraph.trackers import decoder_for
from gazegraph.trackers.decoder import joined
from gazegraph.trackers.library import built_in
from layouts import (
    BINOCULAR,
    FIXATIONS,
    GAZE,
    NAN,
    SCREEN,
    TWO_FIXATIONS,
    decode,
    layout,
    row,
    stream,
    whole,
)

PLAIN = stream(("x", "", "", "px"), ("y", "", "", "px"), "duration")


def test_every_profile_has_rows_written_by_hand():
    assert {*GAZE, *FIXATIONS} == set(built_in())


@pytest.mark.parametrize("name", BINOCULAR)
@pytest.mark.parametrize(
    ("eye", "expected"), [("left", [240, 240, NAN, NAN]), ("right", [260, NAN, 260, NAN])]
)
def test_the_user_may_pick_an_eye(name, eye, expected):
    assert_allclose(decode(layout(name), GAZE[name], eye=eye)[0].x, expected)


@pytest.mark.parametrize("name", GAZE)
def test_the_newest_position_is_the_one_that_decoding_gives(name):
    decoder = decoder_for(layout(name), StreamOptions(), SCREEN)
    for at, values in enumerate(GAZE[name][1:] + GAZE[name]):
        position = decoder.position(values)
        (samples,) = decoder.decode(np.array([at / 100]), np.array([values]))
        assert_allclose(position, (samples.x[0], samples.y[0]))


def test_a_closing_lid_does_not_set_the_disparity():
    steady, closing = [0.24, 0.25, 3, 0.26, 0.25, 4], [0.24, 0.25, 3, 0.26, 0.35, 4]
    rows = [steady] * 100 + [closing, [0.24, 0.25, 3, NAN, NAN, NAN]]
    (samples,) = decode(layout("tobii_pro"), rows, np.arange(102) / 500)
    assert samples.y[-1] == pytest.approx(200, abs=1)
    assert samples.pupil[-1] == 3.5


def test_the_trackers_own_average_stands_in_for_eyes_that_it_does_not_give():
    values = row("eyelogic", {1: 250, 2: 200, 3: 9, 4: 9}, dict.fromkeys(range(5, 9), NAN))
    assert decode(layout("eyelogic"), [values])[0].x == [250]


def test_eyelogics_radius_becomes_a_diameter():
    values = row("eyelogic", {5: 1, 6: 2, 7: 1, 8: 2, 9: 2, 10: 2})
    assert decode(layout("eyelogic"), [values])[0].pupil == [4]


def test_the_origin_is_lost_gaze_only_where_it_is_a_corner():
    rows = [[0, 0], [-1, -1], [-32768, 5], [np.inf, 5], [0, 5]]
    corner, centre = (
        decode(stream("", ""), rows, coordinates=name)[0] for name in ("pixels", "pixels-center")
    )
    assert_array_equal(corner.x, [NAN, NAN, NAN, NAN, 0])
    assert_array_equal(centre.y, [400, 401, NAN, NAN, 395])


def test_a_reused_buffer_does_not_change_what_was_decoded():
    time_s, values = np.array([1.0]), np.array([[5.0, 6.0]])
    decoder = decoder_for(stream("", ""), StreamOptions(coordinates="pixels"), SCREEN)
    (samples,) = decoder.decode(time_s, values)
    time_s[:] = values[:] = 0
    assert (samples.time_s, samples.x) == (1, 5)


@pytest.mark.parametrize("name", ["pupil_surface_fixations", "gazepoint_fpog", "smi_events"])
def test_a_fixation_is_announced_once_with_the_onset_that_it_keeps(name):
    times, rows = zip(*FIXATIONS[name], strict=True)
    found = decode(layout(name), rows, times)
    assert [np.isnan(fixation.offset_s) for fixation in found] == [True, False] * 2
    assert [f.onset_s for f in found[::2]] == [f.onset_s for f in found[1::2]]


@pytest.mark.parametrize("name", FIXATIONS)
def test_repeated_rows_add_no_fixation(name):
    times, rows = zip(*(pair for pair in FIXATIONS[name] for _ in range(2)), strict=True)
    assert_allclose(whole(decode(layout(name), rows, times)), TWO_FIXATIONS, atol=1e-9)


@pytest.mark.parametrize("name", FIXATIONS)
def test_silence_after_any_row_counts_no_fixation_twice(name):
    decoder, found = decoder_for(layout(name), StreamOptions(), SCREEN), []
    for time_s, values in FIXATIONS[name]:
        found += decoder.decode(np.array([time_s]), np.array([values])) + decoder.flush()
    assert_allclose([fixation[0] for fixation in whole(found)], [0, 0.5], atol=1e-9)


def test_end_events_alone_make_fixations_and_one_eye_can_be_picked():
    times, rows = zip(*(pair for pair in FIXATIONS["smi_events"] if pair[1][3]), strict=True)
    assert_allclose(whole(decode(layout("smi_events"), rows, times)), TWO_FIXATIONS, atol=1e-9)
    left = whole(decode(layout("smi_events"), rows, times, eye="left"))
    assert_allclose(left, [(0, 0.4, 240, 200)], atol=1e-9)


def test_a_start_event_whose_end_never_came_does_not_swallow_the_next_fixation():
    times, rows = zip(*FIXATIONS["smi_events"][:2], *FIXATIONS["smi_events"][4:], strict=True)
    assert_allclose(whole(decode(layout("smi_events"), rows, times)), TWO_FIXATIONS[1:])


def test_gazepoints_real_samples_give_the_fixations_of_its_own_export(data):
    folder = data / "lab_files/gazepoint"
    samples, own = (
        pd.read_csv(folder / f"User 1_{part}.csv") for part in ("all_gaze", "fixations")
    )
    rows = samples[["FPOGX", "FPOGY", "FPOGS", "FPOGD", "FPOGID", "FPOGV"]]
    times_s = samples.filter(like="TIME(").iloc[:, 0]
    onset_s, offset_s, x, y = np.array(whole(decode(layout("gazepoint_fpog"), rows, times_s))).T
    assert len(x) == 48
    assert_allclose([x / 1000, y / 800], [own.FPOGX, own.FPOGY])
    assert_allclose([onset_s, offset_s - onset_s], [own.FPOGS, own.FPOGD], atol=1e-4)


def test_pyetas_flags_make_fixations_when_they_are_asked_for():
    def sample(x, fixated, elapsed_s):
        return row("pyeta", {0: x, 1: 0.25, 9: x, 10: 0.25, 3: fixated, 6: elapsed_s})

    rows = [sample(0.24, 1, 0), sample(0.26, 1, 0.01), sample(0.5, 0, 0)]
    rows += [sample(0.75, 1, 0.01), sample(0.75, 1, 0.02)]
    found = decode(layout("pyeta"), rows, fixations="tracker")
    assert_allclose(whole(found), [(0, 0.01, 250, 200), (0.02, 0.04, 750, 200)])
    assert_allclose(joined(found).x, [240, 260, 500, 750, 750])
    assert whole(decode(layout("pyeta"), rows)) == []


def test_a_hole_ends_a_flagged_fixation():
    rows = [row("pyeta", {0: 0.25, 1: 0.25, 3: 1, 6: elapsed}) for elapsed in (0, 0.1, 1.1, 1.2)]
    found = decode(layout("pyeta"), rows, [0, 0.1, 1.1, 1.2], fixations="tracker")
    assert_allclose([fixation[:2] for fixation in whole(found)], [(0, 0.1), (1.1, 1.2)])


@pytest.mark.parametrize("duration", [0.25, 250])
def test_a_duration_without_a_unit_shows_it_by_its_size(duration):
    assert whole(decode(PLAIN, [[5, 6, duration]])) == [(0, 0.25, 5, 6)]


def test_fixations_that_are_stamped_at_their_end_are_recognised():
    rows = [[1, 2, 400], [3, 4, 100], [5, 6, 500]]
    found = whole(decode(PLAIN, rows, [0.4, 0.53, 1.06]))
    assert_allclose([fixation[:2] for fixation in found[1:]], [(0.43, 0.53), (0.56, 1.06)])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sampled_from(sorted(built_in())), st.integers(0, 999), st.sets(st.integers(1, 59)))
def test_chunking_changes_nothing_whatever_the_rows_hold(name, seed, cuts):
    rng, description = np.random.default_rng(seed), layout(name)
    values = rng.choice([0, 1, 1, 0.3, 0.7, -1, NAN, np.inf], (60, description.channel_count))
    time_s = np.cumsum(rng.normal(0.02, 0.02, 60))
    options = StreamOptions(fixations="tracker" if built_in()[name].shape else "detect")

    def decoded(edges):
        decoder = decoder_for(description, options, SCREEN)
        parts = zip(np.split(time_s, edges), np.split(values, edges), strict=True)
        found = [item for part in parts for item in decoder.decode(*part)] + decoder.flush()
        rows = (
            [item[:5]] if isinstance(item, Fixation) else zip(*item[:3], strict=True)
            for item in found
        )
        return [number for group in rows for numbers in group for number in numbers]

    at_once = decoded([])
    assert_array_equal(decoded(sorted(cuts)), at_once)
    assert not np.isinf(at_once).any()


def test_gazepoints_flag_alone_gives_the_fixations_of_its_own_software(data):
    rows = pd.read_csv(data / "lab_files/gazepoint/User 1_all_gaze.csv")
    sent = np.zeros((len(rows), 9))
    sent[:, 1:4] = rows[["FPOGX", "FPOGY", "FPOGV"]]
    found = whole(decode(layout("gazepoint_flag"), sent, rows.filter(regex=r"^TIME\(").iloc[:, 0]))
    last = rows[rows.FPOGV == 1].groupby("FPOGID").last()
    assert_allclose(np.array(found)[:, 2:], last[["FPOGX", "FPOGY"]].to_numpy() * SCREEN.size_px)
