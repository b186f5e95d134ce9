import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from gazegraph import GazegraphError
from gazegraph.geometry import Screen, Stimulus
from gazegraph.images import ImageFolder
from gazegraph.inputs import Fault, Mark, TrialEnd, TrialStart
from gazegraph.io.markers import MarkerReader, marker_text
from gazegraph.settings import StreamOptions

PLACED = Stimulus("1001.jpg", (800, 600), (560, 240, 800, 600))


def reader(images=None, **options):
    return MarkerReader(StreamOptions(**options), Screen((1920, 1080)), images)


@pytest.fixture
def images(tmp_path):
    Image.new("RGB", (800, 600)).save(tmp_path / "1001.jpg")
    return ImageFolder(tmp_path)


def test_markers_are_the_documented_json_and_keep_paths_to_themselves():
    stimulus = Stimulus("1001.jpg", (800, 600), tuple(np.float32(PLACED.rect)), path="/home/me")
    assert json.loads(marker_text(TrialStart(1, stimulus, "s01"))) == {
        "event": "trial_start",
        "image": "1001.jpg",
        "size": [800, 600],
        "rect": [560, 240, 800, 600],
        "observer": "s01",
    }
    assert marker_text(TrialEnd(2)) == '{"event": "trial_end"}'


@pytest.mark.parametrize(
    "message",
    [
        TrialStart(1, PLACED, "007", "3", "left", variables={"mood": "é"}),
        TrialStart(
            1, Stimulus("a", (8, 6), (0, 0, 4, 3), 30, (True, False), upright=False, shear=1)
        ),
        TrialStart(1),
        TrialEnd(1, "left"),
        Mark(1, '{"event": "trial_end"}'),
        Mark(1, ""),
    ],
)
def test_a_marker_reads_back_as_it_was_sent(message):
    assert reader().read(marker_text(message), 1) == [message]


@pytest.mark.parametrize(
    "rest",
    [
        '"image": "a',
        '"rect": [1, 2, 3]}',
        '"rect": "1234"}',
        '"rect": [0, 0, 0, 5]}',
        '"size": [NaN, 2]}',
        '"size": [1e999, 2]}',
        '"image": ["a"]}',
        '"variables": 5}',
        '"deep": ' + "[" * 100_000,
    ],
    ids=range(9),
)
def test_a_malformed_marker_is_kept_as_a_mark_with_a_fault(rest):
    text = '{"event": "trial_start", ' + rest
    assert reader().read(text, 1) == [Fault(1, "malformed_marker"), Mark(1, text)]


@settings(max_examples=100, deadline=None, derandomize=True)
@given(
    st.dictionaries(
        st.sampled_from(["image", "size", "rect", "flip", "rotation", "observer", "variables"]),
        st.recursive(st.none() | st.floats() | st.integers() | st.text(), st.lists, max_leaves=5),
    )
)
def test_no_marker_raises(fields):
    assert reader(placement="fit").read(json.dumps({"event": "trial_start"} | fields), 1)


def test_patterns_cut_trials_and_capture_the_image(images):
    markers = reader(images, trial_start="show (.+)", trial_end="hide", placement="center")
    found = [markers.read(text, 1) for text in ("show C:\\pics\\1001\r\n", "key", "hide")]
    shown = replace(PLACED, path="C:\\pics\\1001")
    assert found == [[TrialStart(1, shown)], [Mark(1, "key")], [TrialEnd(1)]]


def test_named_groups_give_the_observer_the_trial_and_conditions():
    markers = reader(trial_start=r"(?P<observer>\w+) (?P<trial>\d+) (?P<mood>\w+) (.+)")
    assert markers.read("007 3 sad a b.png", 1) == [
        TrialStart(1, Stimulus("a b.png"), "007", "3", variables={"mood": "sad"})
    ]


def test_a_start_alone_ends_the_trial_before():
    markers = reader(trial_start="go")
    assert markers.read("go", 1) + markers.read("go", 2) == [
        TrialStart(1),
        TrialEnd(2),
        TrialStart(2),
    ]


@pytest.mark.parametrize(
    ("start", "end", "text", "kind"),
    [
        ("1", "2", "10", Mark),
        ("1|10", "2", "10", TrialStart),
        ("TRIALID", "END", "TRIALID 12", TrialStart),
        (r"(\S+\.jpg)", "end", "end a.jpg", TrialEnd),
        ("show (.+)", "end", "show weekend.jpg", TrialStart),
        ("trial (.+)", "trial end", "trial end", TrialEnd),
    ],
)
def test_patterns_mean_what_their_author_meant(start, end, text, kind):
    markers = reader(trial_start=start, trial_end=end)
    markers.read('{"event": "trial_start"}', 0)
    assert type(markers.read(text, 1)[0]) is kind


def test_an_end_before_the_first_start_makes_no_trial():
    markers = reader(trial_start="show", trial_end="cross")
    found = [markers.read(text, 1) for text in ("cross", "show", "cross")]
    assert found == [[Mark(1, "cross")], [TrialStart(1)], [TrialEnd(1)]]


def test_a_field_that_has_no_meaning_of_its_own_is_a_variable():
    text = '{"event": "trial_start", "mood": "sad", "set": [1, 2], "variables": {"block": 2}}'
    (start,) = reader().read(text, 1)
    assert start.variables == {"mood": "sad", "set": "[1, 2]", "block": "2"}


def test_an_image_with_no_known_place_is_refused_at_set_up_and_flagged_in_a_run(images):
    markers = reader(images, trial_start="show (.+)")
    with pytest.raises(GazegraphError, match="--placement"):
        markers.check()
    assert markers.read("show 1001.jpg", 1) == [
        TrialStart(1, Stimulus("1001.jpg")),
        Fault(1, "unplaced_image"),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trial_start": "*.jpg"}, "no regular expression"),
        ({"trial_end": "end"}, "needs --trial-start"),
        ({"placement": "middle"}, "center, fit"),
    ],
)
def test_bad_options_are_refused_at_once(options, message):
    with pytest.raises(GazegraphError, match=message):
        reader(**options)
