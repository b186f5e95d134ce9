"""What version 0.1.0 stored. The files in `fixtures/0.1.0` were written by that version.

`screens.xdf` is a PsychoPy run with a made-up viewer: two pictures in slots, with a mask, a polygon
and an ellipse; an ROI that moves away; a picture that moves; a hole in the gaze; and an interrupted
trial. `bids` is its export. `listened.xdf` has ready-made fixations and another program's markers.
"""

import json
from dataclasses import fields
from pathlib import Path

import pyxdf

import gazegraph
from gazegraph.cues.cache import find_cues
from gazegraph.images import Picture
from gazegraph.io.xdf.journal import decode, encode
from gazegraph.io.xdf.names import STORED
from senders import places

RELEASED = Path(__file__).parents[2] / "fixtures" / "0.1.0"


def journal(name):
    streams, _ = pyxdf.load_xdf(RELEASED / name, select_streams=[{"name": "gazegraph-journal"}])
    return [json.loads(row[0]) for row in streams[0]["time_series"]]


def within(old, new):
    if isinstance(old, dict):
        return all(within(value, new[name]) for name, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == new


def test_every_field_of_a_stored_class_has_a_name_in_the_format():
    for kind, stored in STORED.items():
        assert set(stored.attributes.values()) == {field.name for field in fields(kind)}


def test_every_kind_of_entry_is_read_whole_and_written_under_the_same_names():
    entries = journal("screens.xdf") + journal("listened.xdf")
    assert {entry["type"] for entry in entries} == {
        *("Rows", "Flush", "Marker", "Checkpoint", "Restart", "Silence", "TrialStart", "TrialEnd"),
        *("Mark", "RegionChange", "ImageMove", "Fault", "GazeCheck", "Finding"),
    }
    assert all(within(entry, encode(decode(entry))) for entry in entries)


def test_prepared_cue_maps_are_used():
    cues = find_cues(Picture(RELEASED / "images" / "left.png"))
    assert cues.maps["face"].shape == cues.content.shape[:2] == (24, 32)


def test_a_recording_with_a_clock_jump_opens():
    """A synthetic viewer goes round three places, four a second. In trial 2 the clock jumps."""
    first, second = gazegraph.analyze(RELEASED / "clock_jump.xdf").viewings
    assert (first.observer, first.stimulus.image, second.stimulus.image) == (
        "s01",
        "a.jpg",
        "b.jpg",
    )
    assert (places(first), places(second)) == ([0, 1, 2, 0], [2, 0, 1, 2])
    assert [fixation.regions for fixation in first.fixations] == [("corner",), (), (), ("corner",)]
    assert ([mark.text for mark in first.marks], first.accuracy_deg) == (["key"], 0.4)
    assert (first.faults, second.faults) == ([], ["clock_jump"])
