import struct

import numpy as np
import pytest
import pyxdf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from gazegraph import GazegraphError
from gazegraph.inputs import Fault, Mark, TrialStart
from gazegraph.io import read
from gazegraph.io.options import ReadOptions
from gazegraph.io.xdf.streams import indexed
from gazegraph.trackers.decoder import joined
from labrecorder import BOUNDARY, MARKERS, TRACKER, chunk, xdf
from layouts import FIXATIONS, GAZE, NAN, SCREEN, TWO_FIXATIONS, layout, stream, whole

TIME_S = 1000 + np.arange(3000) / 100
ROWS = np.column_stack([100 + np.arange(3000) / 10, np.full(3000, 200)])


def gaze(stamps_s=TIME_S, offset_s=0.0):
    return TRACKER, TIME_S, stamps_s, ROWS, offset_s


def markers(shift_s=0.0, offset_s=0.0):
    times_s = np.array([1002, 1003, 1005, 1022, 1025])
    texts = [b"show a.jpg", b"caf\xe9", b"hide", b"show b.jpg", b"hide"]
    return MARKERS, times_s, times_s + shift_s, texts, offset_s


@pytest.fixture
def opened(tmp_path):
    def open_(data, **options):
        (tmp_path / "a.xdf").write_bytes(data)
        return read(tmp_path / "a.xdf", ReadOptions(screen=SCREEN, **options))

    return open_


def of_type(recording, kind):
    return [item for item in recording.inputs if isinstance(item, kind)]


def x_at_starts(recording):
    samples = joined(recording.inputs)
    starts_s = [start.time_s for start in of_type(recording, TrialStart)]
    return np.interp(starts_s, samples.time_s, samples.x)


CUT = {"trial_start": "show (.+)", "trial_end": "hide"}


@pytest.mark.parametrize("name", ["tobii4c", "vr_headset", "eeg_no_gaze", "empty_streams"])
def test_real_files_give_what_pyxdf_gives(data, name):
    path = data / f"lab_files/xdf/{name}.xdf"
    expected, _ = pyxdf.load_xdf(path, synchronize_clocks=False, dejitter_timestamps=False)
    for ours, theirs in zip(indexed(path.read_bytes()).streams.values(), expected, strict=True):
        assert_allclose(ours.rows().stamp_s, theirs["time_stamps"], rtol=0, atol=1e-6)
        cells = ours.rows().values.ravel().tolist()
        cells = [cell.decode() for cell in cells] if ours.description.is_text else cells
        assert np.ravel(theirs["time_series"]).tolist() == cells


def test_a_real_tobii_file_needs_its_coordinates_and_keeps_its_gaps(data):
    path = data / "lab_files/xdf/tobii4c.xdf"
    for coordinates, message in ((None, "Give --coordinates"), ("pixels", "other coordinates")):
        with pytest.raises(GazegraphError, match=message):
            read(path, ReadOptions(screen=SCREEN, coordinates=coordinates))
    samples = joined(read(path, ReadOptions(screen=SCREEN, coordinates="normalized")).inputs)
    (expected,), _ = pyxdf.load_xdf(path, dejitter_timestamps=False)
    assert len(samples.x) == 1679
    assert_allclose(samples.time_s, expected["time_stamps"], rtol=0, atol=1e-4)
    assert_allclose(samples.y, expected["time_series"][:, 1] * 800, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("vr_headset", "StreamEye.*3-D"),
        ("eeg_no_gaze", "BioSemi.*MyMarkerStream"),
        ("empty_streams", "Empty data stream.*ctrl"),
    ],
)
def test_real_files_with_no_screen_gaze_are_refused_with_their_streams(data, name, message):
    with pytest.raises(GazegraphError, match=f"(?s){name}.*{message}"):
        read(data / f"lab_files/xdf/{name}.xdf", ReadOptions(screen=SCREEN, coordinates="pixels"))


@pytest.mark.parametrize("name", GAZE)
def test_the_profiles_read_files_too(opened, name):
    recording = opened(xdf((layout(name), TIME_S[:4], TIME_S[:4], GAZE[name], 0)))
    assert_allclose(joined(recording.inputs).x, [250, 250, 250, NAN], rtol=1e-6)


@pytest.mark.parametrize("name", FIXATIONS)
def test_fixation_streams_read_from_files_too(opened, name):
    times_s, rows = zip(*FIXATIONS[name], strict=True)
    times_s = 1000.1 + np.array(times_s)
    recording = opened(xdf((layout(name), np.sort(times_s), times_s, rows, 0)))
    assert_allclose(
        np.array(whole(recording.inputs)) - (1000.1, 1000.1, 0, 0), TWO_FIXATIONS, atol=1e-4
    )


def test_in_a_file_even_the_first_fixation_stamped_at_its_end_is_placed_rightly(opened):
    times_s, rows = [1000.4, 1000.53], [[1, 2, 400], [3, 4, 100]]
    recording = opened(xdf((layout("fixations"), times_s, times_s, rows, 0)))
    assert_allclose([fixation[0] for fixation in whole(recording.inputs)], [1000, 1000.43])


def test_offsets_join_two_computers_that_are_700000_s_apart(opened):
    recording = opened(xdf(gaze(TIME_S + 7e5, -7e5), markers(-300, 300)), **CUT)
    assert_allclose(x_at_starts(recording), [120, 320])
    assert [start.stimulus.image for start in of_type(recording, TrialStart)] == ["a.jpg", "b.jpg"]
    assert of_type(recording, Mark) == [Mark(1003, "caf\ufffd")]
    assert not of_type(recording, Fault)


def test_holes_stay_and_samples_without_stamps_follow_at_the_nominal_rate(opened):
    kept = (TIME_S < 1010) | (TIME_S >= 1015)
    stamps_s = np.where(np.arange(3000) % 10, NAN, TIME_S)[kept]
    recording = opened(xdf((TRACKER, TIME_S[kept], stamps_s, ROWS[kept], 0)))
    assert_allclose(joined(recording.inputs).time_s, TIME_S[kept])


@pytest.mark.parametrize("ahead_s", [1.7e9, 12, 1.6])
def test_gaze_on_another_clock_is_placed_by_the_order_of_the_file_and_flagged(opened, ahead_s):
    recording = opened(xdf(gaze(TIME_S + ahead_s), markers()), **CUT)
    assert_allclose(x_at_starts(recording), [120, 320], atol=2.5)  # 0.25 s
    assert {Fault(1002, "foreign_clock"), Fault(1022, "foreign_clock")} < set(
        of_type(recording, Fault)
    )


@pytest.mark.parametrize("witnessed", [True, False])
def test_markers_on_the_gazes_own_foreign_clock_stay_exact(opened, witnessed):
    recording = opened(xdf(gaze(TIME_S + 1.7e9), markers(1.7e9), witnessed=witnessed), **CUT)
    assert_allclose(x_at_starts(recording), [120, 320], atol=1e-3)


def test_clocks_that_nothing_ties_together_are_refused(opened):
    with pytest.raises(GazegraphError, match="nothing in the file ties"):
        opened(xdf(gaze(TIME_S + 1.7e9), markers(), witnessed=False), **CUT)


@pytest.mark.parametrize("jump_s", [-72_000, 72_000, 600, 10, -10])
@pytest.mark.parametrize("markers_too", [False, True])
def test_a_clock_that_jumps_is_mended_and_flagged(opened, jump_s, markers_too):
    jumped = markers(jump_s * np.array([0, 0, 0, 1, 1]) * markers_too)
    recording = opened(xdf(gaze(TIME_S + jump_s * (TIME_S >= 1015)), jumped), **CUT)
    assert_allclose(joined(recording.inputs).time_s, TIME_S)
    assert_allclose(x_at_starts(recording), [120, 320])
    faults = of_type(recording, Fault)
    assert_allclose([fault.time_s for fault in faults], [1015, 1022])
    assert {fault.kind for fault in faults} == {"clock_jump"}


def test_a_stray_timestamp_costs_one_sample(opened):
    recording = opened(xdf(gaze(np.where(np.arange(3000) == 70, 9e9, TIME_S))))
    assert_allclose(joined(recording.inputs).time_s, np.delete(TIME_S, 70))
    assert [fault.kind for fault in of_type(recording, Fault)] == ["bad_timestamp"]


def test_numeric_triggers_cut_trials(opened):
    triggers = stream("", name="port", type="Markers", channel_format="int32")
    times_s = [1002, 1003, 1022]
    recording = opened(
        xdf(gaze(), (triggers, times_s, times_s, [[1], [10], [1]], 0)), trial_start="1"
    )
    assert_allclose(x_at_starts(recording), [120, 320])


def test_a_pattern_that_matches_nothing_is_refused_with_the_markers(opened):
    with pytest.raises(GazegraphError, match=r'no marker matches.*"show a\.jpg"'):
        opened(xdf(gaze(), markers()), trial_start="TRIALID")


def test_a_file_that_was_cut_keeps_its_whole_samples(opened):
    data = xdf((TRACKER, TIME_S[:240], TIME_S[:240], ROWS[:240], 0))
    cut = data[: data.index(struct.pack("<d", TIME_S[230])) + 12]
    assert_array_equal(joined(opened(cut).inputs).x, ROWS[:230, 0])


SMALL = xdf((TRACKER, TIME_S[::50], TIME_S[::50], ROWS[::50], 0), markers())


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(0, len(SMALL)), st.binary(max_size=9), st.integers(0, len(SMALL)))
def test_damage_anywhere_gives_a_recording_or_a_message(tmp_path_factory, at, junk, lost):
    path = tmp_path_factory.getbasetemp() / "damaged.xdf"
    path.write_bytes((SMALL[:at] + junk + SMALL[at + len(junk) :])[: len(SMALL) - lost // 4])
    try:
        assert read(path, ReadOptions(screen=SCREEN, **CUT)).inputs
    except GazegraphError as error:
        assert "damaged.xdf" in str(error)


def test_a_file_that_was_cut_or_damaged_gets_a_note(opened):
    closed = xdf(gaze()) + chunk(6, struct.pack("<I", 0) + b"<info/>")
    assert opened(closed).notes == []
    assert "may end early" in opened(closed[:-5000]).notes[0]
    at = closed.index(BOUNDARY) + len(BOUNDARY)
    assert "lacks a part" in opened(closed[:at] + b"\x07" * 9 + closed[at + 9 :]).notes[0]


def test_gaze_that_is_late_or_on_a_slow_clock_is_flagged(opened):
    recording = opened(xdf(gaze(TIME_S - 3), markers()), **CUT)
    assert Fault(1002, "clock_in_doubt") in recording.inputs


def test_coordinates_that_the_stream_overrules_are_named(opened):
    assert "--coordinates is not used" in opened(xdf(gaze()), coordinates="normalized").notes[0]


def test_a_files_usual_duration_shows_the_unit(opened):
    rows = [[250, 200, 12], [250, 200, 400], [750, 400, 300]]
    times_s = [1000, 1001, 1002]
    sender = stream("x_px", "y_px", "duration", type="Fixations")
    found = whole(opened(xdf((sender, times_s, times_s, rows, 0))).inputs)
    assert_allclose([offset_s - onset_s for onset_s, offset_s, *_ in found], [0.012, 0.4, 0.3])
