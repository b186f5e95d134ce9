"""What version 0.1.0 stored. The files in `fixtures/0.1.0` were written by that version.

`screens.xdf` is a PsychoPy run with a made-up viewer: two pictures in slots, with a mask, a polygon
and an ellipse; an ROI that moves away; a picture that moves; a hole in the gaze; and an interrupted
trial. `bids` is its export. `listened.xdf` has ready-made fixations and another program's markers.
"""

import json
from dataclasses import fields
from pathlib import Path

import pytest
import pyxdf

import gazegraph
from gazegraph.cues.cache import find_cues
from gazegraph.images import Picture
from gazegraph.io import read
from gazegraph.io.options import ReadOptions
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
    first, second = gazegraph.analyze(RELEASED / "clock_jump.xdf").all_trials
    assert (first.observer, first.image, second.image) == (
        "s01",
        "a.jpg",
        "b.jpg",
    )
    assert (places(first), places(second)) == ([0, 1, 2, 0], [2, 0, 1, 2])
    assert [(hit.fixation, hit.roi.name) for hit in first.hits()] == [(0, "corner"), (3, "corner")]
    assert ([mark.text for mark in first.marks], first.accuracy_deg) == (["key"], 0.4)
    assert (first.faults, second.faults) == ([], ["clock_jump"])


@pytest.mark.parametrize("stored", ["screens.xdf", "bids"])
def test_slots_masks_and_moving_rois_open_whole(stored):
    """Gaze went to the left picture at 0.3 s, the right at 0.9 s, and the left again at 1.5 s."""
    study = gazegraph.analyze(RELEASED / stored, scenes=False)
    trials = study.trials.set_index(study.trials["trial"].astype(str))
    pair, last = trials.loc[trials["onset_s"].idxmin()], trials.loc["last"]
    assert len(trials) == 5
    assert (pair["image"], pair["stimulus_sequence"]) == ("left.png + right.png", "a > b > a")
    assert (pair["fixations"], pair["block"], pair["poor"]) == (4, "A", False)
    assert (last["faults"], study.marks["text"].tolist()) == ("no_data", ["key"])
    dwell_ms = study.visits.groupby(study.visits["roi"].astype(str))["dwell_ms"].sum()
    expected = {"spot": 1097, "roof": 0, "disc": 580, "a": 1097, "b": 580, "box": 620}
    assert dwell_ms[list(expected)].to_dict() == pytest.approx(expected, abs=30)
    moved = study.fixations[study.fixations["onset_s"].between(400.2, 401.6)]
    assert moved["x"].round().tolist() == [100, 150]


def test_a_sessions_trials_keep_the_numbers_in_psychopys_data_file():
    study = gazegraph.analyze(RELEASED / "screens.xdf", scenes=False)
    assert set(study.trials["trial"]) == {"1", "3", "4", "last", "6"}
    assert study.viewings["trial_variable"].dropna().tolist() == ["2"]
    assert study.viewings["verdict"].notna().all()


def test_ready_made_fixations_and_another_programs_markers_open():
    (trial,) = gazegraph.analyze(RELEASED / "listened.xdf").all_trials
    assert (trial.name, trial.image, places(trial)) == ("1", "a.jpg", [2, 0, 1, 2])


def test_options_that_mean_nothing_to_a_recording_are_named_or_refused():
    path = RELEASED / "listened.xdf"
    notes = read(path, ReadOptions(stream="other", coordinates="percent")).notes
    assert [note.split()[0] for note in notes] == ["--stream", "--coordinates"]
    with pytest.raises(gazegraph.GazegraphError, match="needs --trial-start"):
        read(path, ReadOptions(trial_end="blank"))
