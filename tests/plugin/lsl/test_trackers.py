"""Every profile over real LSL, from rows written by hand to what the pipeline is fed."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pylsl
import pytest
from numpy.testing import assert_allclose

from gazegraph import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.io import read
from gazegraph.settings import StreamOptions
from gazegraph.trackers.choice import NoStream
from gazegraph.trackers.decoder import joined
from layouts import FIXATIONS, GAZE, NAN, SCREEN, TWO_FIXATIONS, layout, stream, whole
from psychopy_gazegraph.cli.stream_list import report
from psychopy_gazegraph.live.consumer import Consumer
from psychopy_gazegraph.lsl.discovery import Stream, Survey, find_gaze, survey
from psychopy_gazegraph.lsl.outlets import stream_info
from senders import wait_for


def outlet(description):
    source_id = uuid.uuid4().hex
    return source_id, pylsl.StreamOutlet(stream_info(replace(description, source_id=source_id)))


def record(name, folder):
    """Return what a recording holds of the hand-written rows, and the time at which they began."""
    timed = FIXATIONS.get(name) or [(at / 100, row) for at, row in enumerate(GAZE[name])]
    source_id, sending = outlet(layout(name))
    path, options = folder / f"{name}.xdf", StreamOptions(stream=source_id)
    with Consumer(SCREEN, options=options, record=path, timeout_s=60) as consumer:
        start_s = pylsl.local_clock() - timed[-1][0]
        for time_s, row in timed:
            sending.push_sample(row, start_s + time_s)
        wait_for(lambda: consumer.health().samples == len(timed))
    return read(path).inputs, start_s


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("profiles")
    with ThreadPoolExecutor(4) as pool:
        return {name: pool.submit(record, name, folder) for name in (*GAZE, *FIXATIONS)}


def test_every_profile_gives_the_right_pixels_with_no_jump_when_an_eye_drops_out(recorded):
    for name in GAZE:
        samples = joined(recorded[name].result()[0])
        expected = [[250, 250, 250, NAN], [200, 200, 200, NAN]]
        assert_allclose(samples[1:3], expected, rtol=1e-6, err_msg=name)


def test_every_shape_of_fixation_stream_counts_each_fixation_once(recorded):
    for name in FIXATIONS:
        inputs, start_s = recorded[name].result()
        found = np.array(whole(inputs)) - (start_s, start_s, 0, 0)
        assert_allclose(found, TWO_FIXATIONS, atol=0.02, err_msg=name)


def test_streams_are_listed_with_how_they_would_be_read_and_rivals_are_not_picked():
    scene = stream("norm_pos_x", "norm_pos_y", name="pupil_capture")
    made = [outlet(each) for each in (layout("tobii_pro"), layout("tobii_pro"), scene)]
    ids = [source_id for source_id, _ in made]

    def once_all_show(look):
        return wait_for(lambda: all(map(str(found := look()).__contains__, ids)) and found)

    text = once_all_show(lambda: report(StreamOptions(), Screen(), 0))
    assert text.count("by the profile tobii_pro: gaze samples of both eyes, in 0 to 1") == 2
    assert "--screen-px" in text and "Not read: it gives gaze in its scene camera" in text
    assert "No tracker would be chosen" in text
    seen = once_all_show(survey)
    with pytest.raises(GazegraphError, match=r"--stream") as raised:
        find_gaze(StreamOptions(), SCREEN, 3600, seen)
    assert ids[0] in str(raised.value) and ids[1] in str(raised.value)
    with pytest.raises(GazegraphError, match="scene camera"):
        find_gaze(StreamOptions(stream=ids[2]), SCREEN, 3600, seen)
    with pytest.raises(NoStream, match=r'(?s)no stream "typo".*"Tobii".*firewall'):
        find_gaze(StreamOptions(stream="typo"), SCREEN, 0, seen)
    found, decoder = find_gaze(StreamOptions(stream=ids[1]), SCREEN, 60, seen)
    assert (found.description.source_id, decoder.profile) == (ids[1], "tobii_pro")


def test_a_tracker_behind_a_firewall_is_not_passed_over_for_another():
    other = Stream(None, "", layout("xdf"))
    with pytest.raises(NoStream, match=r'(?s)--stream.*"Tobii".*firewall'):
        find_gaze(StreamOptions(), SCREEN, 0, Survey([other], [layout("tobii_pro")]))
    ours = stream(name="gazegraph-events", type="Markers")
    assert find_gaze(StreamOptions(), SCREEN, 0, Survey([other], [ours]))[0] is other
