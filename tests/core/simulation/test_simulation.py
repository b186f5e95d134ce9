import itertools
import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gaze import run
from gazegraph.geometry import Screen, Stimulus
from gazegraph.inputs import Fixation, Mark, Restart, Samples, StimulusOn, TrialEnd, TrialStart
from gazegraph.io.recording import Recording
from gazegraph.simulation.encoding import Encoder
from gazegraph.simulation.eye import Eye, resampled
from gazegraph.simulation.playback import playback, stretches
from gazegraph.simulation.viewer import Viewer, viewings
from gazegraph.trackers.decoder import joined
from gazegraph.trackers.library import built_in, load_profile
from layouts import NAN, SCREEN, decode, whole

POINTS = [(100, 100), (700, 150), (400, 500)]
PLAIN = built_in()["xdf"]
HALF_SIZE = Stimulus("a.jpg", (800, 600), (300, 250, 400, 300))


def table(observer="s1", points=POINTS):
    """Return a trial as a table of durations gives it: 400 ms each, with nothing between."""
    start = TrialStart(0, Stimulus("a.jpg", (800, 600)), observer, onsets_known=False)
    fixations = [Fixation(0.4 * at, 0.4 * (at + 1), *point) for at, point in enumerate(points)]
    return [start, *fixations, TrialEnd(0.4 * len(points)), Restart()]


def sent(inputs, profile, /, **options):
    """Return the markers and the decoded rows of a playback."""
    encoder = Encoder(profile, SCREEN)
    pieces = list(playback([Recording("", inputs)], profile, Eye(500, 40), None))
    blocks = [rows for piece in pieces for rows in encoder.rows(piece)]
    due_s, stamp_s, values = map(np.concatenate, zip(*blocks, strict=True))
    assert (np.diff(due_s) >= 0).all() and (due_s >= stamp_s).all()
    markers = [marker for piece in pieces for marker in piece.markers]
    return markers, decode(encoder.layout, values, stamp_s, **options)


@pytest.mark.parametrize("name", built_in())
def test_a_table_of_fixations_survives_every_layout(name):
    markers, decoded = sent(table() + table("s2"), built_in()[name])
    pipeline, _ = run(*markers, *decoded, screen=SCREEN)
    assert [viewing.observer for viewing in pipeline.viewings] == ["s1", "s2"]
    for viewing in pipeline.viewings:
        assert_allclose([(f.x, f.y) for f in viewing.fixations], POINTS, atol=1)
        assert_allclose([f.offset_s - f.onset_s for f in viewing.fixations], 0.4, atol=0.025)


@pytest.mark.parametrize("name", ["gazepoint_36", "pyeta"])
def test_layouts_with_both_send_their_own_fixations_too(name):
    found = np.array(whole(sent(table(), built_in()[name], fixations="tracker")[1]))
    assert_allclose(found[:, 2:], POINTS, atol=1)
    assert_allclose(found[:, 1] - found[:, 0], 0.4, atol=0.005)


def test_a_labs_profile_can_be_simulated_without_a_layout():
    text = 'coordinates = "percent"\n[gaze.left]\nx = "h"\ny = 0\n'
    samples = joined(sent(table(), load_profile(text), profile=text)[1])
    assert_allclose((samples.x[0], samples.y[0]), POINTS[0], atol=5)


def test_recorded_samples_are_sent_unchanged_in_one_closed_trial():
    recorded = Samples(np.array([50, 50.002, 50.5]), np.array([1, NAN, 3]), np.array([4, NAN, 6]))
    markers, (samples,) = sent([recorded], PLAIN)
    assert_allclose(samples[:3], [[0, 0.002, 0.5], [1, NAN, 3], [4, NAN, 6]], atol=1e-9)
    assert [type(marker) for marker in markers] == [TrialStart, TrialEnd]
    assert markers[0].time_s == 0 and markers[1].time_s > 0.5


def test_recorded_samples_become_fixations_for_a_layout_of_fixations():
    samples = joined(sent(table(), PLAIN)[1])
    found = np.array(whole(sent([samples], built_in()["smi_events"])[1]))
    assert_allclose(found[:, 2:], POINTS, atol=1)


def test_made_up_samples_have_saccades_noise_and_blinks():
    eye = Eye(1000, 40)
    fixations = eye.timed([(100, 100, 0.2), (500, 100, 0.2)] * 50, 0)
    pauses_s = np.array([b.onset_s - a.offset_s for a, b in itertools.pairwise(fixations)])
    assert set(pauses_s.round(3)) == {0.043, 0.15}  # 21 ms + 10 degrees at 2.2 ms, and a blink
    samples = eye.samples(fixations, 0, fixations[-1].offset_s)
    assert np.isnan(samples.x).sum() == pytest.approx(150 * (pauses_s > 0.1).sum(), rel=0.02)
    assert np.nanstd(samples.y) == pytest.approx(1.2, rel=0.05)
    assert ((samples.x > 200) & (samples.x < 400)).sum() > 1000


def test_another_rate_keeps_holes():
    time_s = np.concatenate([np.arange(100), np.arange(600, 700)]) / 500
    found = resampled(Samples(time_s, time_s * 10, time_s), 10)
    assert_allclose(found[:2], [[0, 0.1, 1.2, 1.3], [0, 1, 12, 13]])


def looks(viewer, count):
    pieces = [viewer.next_piece(0.0)]
    while len(pieces) < count:
        pieces.append(viewer.next_piece(pieces[-1].end_s))
    assert_allclose(np.diff(np.concatenate([p.samples.time_s for p in pieces])), 1 / 250)
    return [fixation[2:4] for piece in pieces for fixation in piece.fixations]


def test_the_viewer_follows_an_experiment():
    paths = {"a": [[(0.25, 0.5, 0.2), (1.0, 0.0, 0.2)]]}
    viewer = Viewer(Screen((1920, 1080), 40), PLAIN, Eye(250, 40), paths)
    assert len(set(looks(viewer, 5))) == 5
    viewer.meet(SCREEN)
    assert looks(viewer, 2) == [(500, 400)] * 2
    assert viewer.hear(Mark(0, json.dumps({"event": "target", "position": [30, 40]})))
    assert looks(viewer, 3) == [(500, 400), (30, 40), (30, 40)]  # it takes time to react
    assert viewer.hear(Mark(0, "done"))
    assert looks(viewer, 1) == [(500, 400)]
    assert viewer.hear(TrialStart(0, HALF_SIZE))
    assert not viewer.hear(Mark(0, "key"))
    assert looks(viewer, 3) == [(500, 400), (400, 400), (700, 250)]
    assert viewer.hear(TrialEnd(0))
    assert looks(viewer, 1) == [(500, 400)]


def test_on_an_unknown_image_the_viewer_stays_inside_it():
    viewer = Viewer(SCREEN, PLAIN, Eye(250, 40))
    viewer.hear(TrialStart(0, HALF_SIZE))
    x, y = np.array(looks(viewer, 30)).T
    assert 300 < x.min() < x.max() - 100 < 600 and 250 < y.min() < y.max() < 550


def test_recorded_viewers_take_turns_on_their_image_and_add_no_gaze():
    recording = Recording("", table("s1", [(200, 100)]) + table("s2", [(800, 600)]))
    viewer = Viewer(SCREEN, PLAIN, Eye(250, 40), recorded=viewings(stretches(recording)))
    found = []
    for observer in ("demo", "demo", "s2"):
        viewer.hear(TrialStart(0, HALF_SIZE, observer))
        found += looks(viewer, 3)
    assert found == [(400, 300), (700, 550), (700, 550)]


def test_images_of_one_name_in_two_folders_each_get_their_own_gaze():
    inputs = []
    for name, point in ("happy/1.jpg", (200, 100)), ("sad/1.jpg", (800, 600)):
        start, *rest = table(points=[point])
        inputs += [replace(start, stimulus=Stimulus(name, (800, 600))), *rest]
    recorded = viewings(stretches(Recording("", inputs)))
    viewer = Viewer(SCREEN, PLAIN, Eye(250, 40), recorded=recorded)
    viewer.hear(TrialStart(0, replace(HALF_SIZE, image="sad/1.jpg")))
    assert looks(viewer, 3) == [(700, 550)]


@pytest.mark.parametrize(("preferred", "count"), [("threat", 0), ("Threat", 1)])
def test_a_preferred_name_that_no_stimulus_has_is_told_once(preferred, count):
    viewer = Viewer(SCREEN, PLAIN, Eye(250, 40), shares={preferred: 0.8})
    for name in "neutral", "threat", "probe":
        viewer.hear(StimulusOn(0, replace(HALF_SIZE, name=name)))
    told = '--prefer names "Threat", but the stimuli on the screen are "neutral", "threat".'
    assert viewer.notes == [told] * count
