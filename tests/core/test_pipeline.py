import itertools
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gaze import SCREEN, A, B, C, looks, of_kind, run, samples
from gazegraph import GazegraphError, Pipeline, Settings
from gazegraph.geometry import Screen, Stimulus
from gazegraph.inputs import (
    Fault,
    Fixation,
    GazeCheck,
    Mark,
    Silence,
    TrialEnd,
    TrialStart,
)
from gazegraph.io.recording import Recording, interleave

HALF_SIZE = Stimulus("a.png", (800, 600), (100, 50, 400, 300))


def moves(events):
    return [(event.source, event.roi) for event in of_kind(events, "transition")]


def test_events_say_what_happened_in_order():
    _, events = run(TrialStart(0), *looks(A, B), TrialEnd(0.5))
    assert [(e.kind, round(e.time_s, 2), e.roi) for e in events] == [
        ("trial_start", 0, None),
        ("fixation_start", 0, 1),
        ("roi_created", 0, 1),
        ("roi_entered", 0, 1),
        ("fixation_end", 0.2, 1),
        ("fixation_start", 0.25, 2),
        ("roi_created", 0.25, 2),
        ("roi_left", 0.2, 1),
        ("transition", 0.25, 2),
        ("roi_entered", 0.25, 2),
        ("fixation_end", 0.45, 2),
        ("roi_left", 0.45, 2),
        ("trial_end", 0.5, None),
    ]
    assert all(event.known_s >= event.time_s for event in events)


def test_unknown_geometry_is_refused():
    with pytest.raises(GazegraphError, match="px_per_degree=N"):
        Pipeline(Screen((800, 600)))


def test_samples_give_fixations_in_image_pixels():
    gaze = samples(((200, 200), 0.3), ((450, 100), 0.3))
    pipeline, events = run(TrialStart(0, HALF_SIZE), gaze)
    found = [(f.x, f.y) for f in pipeline.viewings[0].fixations]
    assert found == [pytest.approx((200, 300), abs=1), pytest.approx((700, 100), abs=1)]
    assert moves(events) == [(1, 2)]


def test_gaze_off_the_image_is_kept_but_is_no_roi_and_no_step():
    pipeline, events = run(TrialStart(0, HALF_SIZE), *looks((150, 100), (900, 600), (450, 300)))
    assert [f.roi for f in pipeline.viewings[0].fixations] == [1, None, 2]
    assert moves(events) == []


@pytest.mark.parametrize(
    ("between", "cause", "expected"),
    [
        (("lost", 0.15), "blink", [(1, 2)]),
        (("lost", 0.8), "lost", []),
        (("hole", 0.15), "no_data", []),
    ],
)
def test_only_a_blink_keeps_the_transition(between, cause, expected):
    pipeline, events = run(TrialStart(0), samples((A, 0.4), between, (B, 0.4)))
    viewing = pipeline.trials[0]
    assert moves(events) == expected
    assert [gap.cause for gap in viewing.gaps] == [cause]
    assert viewing.quality.lost_fraction == pytest.approx(between[1] / (0.8 + between[1]), abs=0.01)
    assert viewing.quality.rate_hz == pytest.approx(500, rel=0.01)


def test_a_hole_across_the_edge_of_two_trials_is_shared_between_them():
    markers = TrialStart(0), TrialEnd(1), TrialStart(1), TrialEnd(2)
    pipeline, _ = run(*markers, samples((A, 0.8), ("hole", 0.6), (B, 0.7)))
    first, second = (viewing.quality for viewing in pipeline.trials)
    assert (first.lost_fraction, second.lost_fraction) == pytest.approx((0.2, 0.4), abs=0.01)
    assert (first.longest_gap_s, second.longest_gap_s) == pytest.approx((0.2, 0.4), abs=0.01)


def test_a_pause_between_trials_is_no_fault_of_either():
    markers = TrialStart(0), TrialEnd(0.501), TrialStart(0.6999), TrialEnd(1.2)
    pipeline, _ = run(*markers, samples((A, 0.5), ("hole", 0.2), (B, 0.6)))
    assert [(v.faults, v.quality.lost_fraction) for v in pipeline.trials] == [([], 0), ([], 0)]


def test_trials_before_and_after_all_gaze_are_wholly_lost():
    markers = [m for t in (0, 1, 2) for m in (TrialStart(t), TrialEnd(t + 0.9))]
    pipeline, _ = run(*markers, samples((A, 0.45), start_s=1.45))
    lost = [viewing.quality.lost_fraction for viewing in pipeline.trials]
    assert lost == pytest.approx([1, 0.5, 1], abs=0.01)


def test_a_fixation_over_an_edge_is_cut_and_flagged_in_both_trials():
    markers = TrialStart(0.3), TrialEnd(0.8), TrialStart(0.8), TrialEnd(1.3)
    pipeline, _ = run(*markers, samples((C, 0.1), (A, 0.4), (B, 0.5), (C, 0.5)))
    first, second = (viewing.fixations for viewing in pipeline.trials)
    assert [(f.carried_over, f.cut) for f in first + second] == [(True, True), (False, True)] * 2
    assert (first[0].onset_s, first[1].offset_s, second[0].onset_s) == (0.3, 0.8, 0.8)


def test_a_fixation_that_ends_just_before_a_trial_stays_out_of_it():
    pipeline, _ = run(TrialStart(0.505), samples((A, 0.5), (B, 0.5)))
    assert [round(f.x) for f in pipeline.trials[0].fixations] == [700]


def test_late_markers_are_corrected_by_events():
    inputs = *looks(A, B, C, A), TrialStart(0.3), *looks(B, start_s=1), TrialEnd(0.6)
    pipeline, events = run(*inputs)
    viewing = pipeline.viewings[0]
    assert [(f.onset_s, f.offset_s, f.roi) for f in viewing.fixations] == [
        (0.3, 0.45, 1),
        (0.5, 0.6, 2),
    ]
    assert [event.index for event in of_kind(events, "fixation_retracted")] == [3, 2]
    assert viewing.graph.transitions == {(1, 2): 1}
    assert [roi.dwell_s for roi in viewing.graph.rois] == pytest.approx([0.15, 0.1])


def test_tables_go_by_timestamps_however_late_the_markers():
    gaze, markers = samples((A, 0.4), (B, 0.4), (C, 0.4)), [TrialStart(0.2), TrialEnd(0.9)]
    early, late = (
        run(*Recording("", inputs).by_time())[0].trials[0]
        for inputs in ([*markers, gaze], [gaze, Silence(2), *reversed(markers)])
    )
    assert repr((early.gaze(), early.quality)) == repr((late.gaze(), late.quality))
    assert early.quality.samples == 350


@pytest.mark.parametrize(
    ("markers", "expected"),
    [
        ([TrialStart(0), TrialStart(0.01), TrialEnd(1)], [(0, 1, ["doubled_marker"])]),
        ([TrialStart(0), TrialEnd(1), TrialEnd(1.01)], [(0, 1, ["doubled_marker"])]),
        (
            [TrialStart(0), TrialEnd(0.5), TrialStart(0.5), TrialStart(0.51), TrialEnd(1)],
            [(0, 0.5, []), (0.5, 1, ["doubled_marker"])],
        ),
        ([TrialStart(0), TrialStart(0.5), TrialEnd(1)], [(0, 0.5, ["missing_end"]), (0.5, 1, [])]),
        (
            [TrialEnd(0.5), TrialStart(0.6), TrialEnd(1)],
            [(0, 0.5, ["missing_start"]), (0.6, 1, [])],
        ),
    ],
)
def test_doubled_and_missing_markers_are_mended_and_named(markers, expected):
    pipeline, _ = run(*markers, *looks(A, B, C, A, B))
    assert [(v.start_s, v.end_s, v.faults) for v in pipeline.trials] == expected


def test_silence_closes_a_trial_and_a_backlog_is_no_hole():
    pipeline = Pipeline(SCREEN)
    gaze = samples((A, 0.5), (B, 1.0))
    for item in TrialStart(0), TrialEnd(0.7), gaze.part(0, 200), Silence(0.8):
        pipeline.push(item)
    assert pipeline.trials[0].closed
    assert pipeline.gap == "no_data"
    pipeline.push(gaze.part(200))
    assert pipeline.gap is None


def test_a_hole_in_a_stream_of_fixations_breaks_the_transition():
    inputs = *looks(A), Fault(0.2, "disconnected", 0.3), *looks(B, start_s=0.5), TrialEnd(1)
    pipeline, events = run(TrialStart(0), *inputs)
    assert moves(events) == []
    assert pipeline.trials[0].faults == ["disconnected"]
    assert pipeline.trials[0].quality.lost_fraction == pytest.approx(0.3)


def test_an_announced_fixation_counts_once():
    whole = Fixation(0, 0.4, *A)
    pipeline, events = run(TrialStart(0), *[whole._replace(offset_s=math.nan)] * 2, whole)
    assert len(of_kind(events, "fixation_start")) == 1
    assert pipeline.viewings[0].graph.rois[0].dwell_s == 0.4


def test_the_trackers_fixations_come_with_the_samples_quality():
    inputs = interleave(
        samples((A, 0.5), (B, 0.5)), [Fixation(0.1, 0.3, *C), Fixation(0.5, 0.9, *A)]
    )
    pipeline, _ = run(TrialStart(0), TrialEnd(0.8), *inputs, settings=Settings(fixations="tracker"))
    viewing = pipeline.trials[0]
    assert [(f.x, f.offset_s, f.cut) for f in viewing.fixations] == [
        (700, 0.3, False),
        (200, 0.8, True),
    ]
    assert viewing.quality.samples == 400


def test_drift_correction_acts_forward_only():
    first, second = looks(A), looks(A, start_s=1)
    check = GazeCheck(0.5, 0.4, (10, -20))
    pipeline, _ = run(TrialStart(0), TrialEnd(0.3), TrialStart(1), *first, check, *second)
    found = [(v.fixations[0].x, v.fixations[0].y, v.accuracy_deg) for v in pipeline.trials]
    assert found == [(200, 200, None), (210, 180, 0.4)]


_STAYS = (
    (A, 0.3),
    (B, 0.2),
    ("lost", 0.15),
    (C, 0.3),
    ("hole", 0.3),
    (A, 0.25),
    ("lost", 0.6),
    (B, 0.3),
)
_MARKERS = TrialStart(0.1), Mark(0.4, "x"), TrialEnd(1.0), TrialStart(1.0), TrialEnd(2.3)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 1050), max_size=40), st.integers(0, 3))
def test_events_do_not_depend_on_how_samples_are_cut(cuts, seed):
    gaze = samples(*_STAYS, seed=seed)

    def with_silence(edges):
        for start, stop in itertools.pairwise(sorted({0, 200, 475, *edges, 1050})):
            yield from [Silence(gaze.time_s[start - 1] + 0.1)] * (start in (200, 475))
            yield gaze.part(start, stop)

    whole, whole_events = run(*_MARKERS, *with_silence([]))
    cut, cut_events = run(*_MARKERS, *with_silence(cuts))
    assert cut_events == whole_events
    assert repr([v.quality for v in cut.trials]) == repr([v.quality for v in whole.trials])
    assert len(of_kind(whole_events, "fixation_end")) >= 5
