from dataclasses import replace

import pytest
from numpy.testing import assert_allclose

from gazegraph import GazegraphError
from gazegraph.coordinates import COORDINATES, axes
from gazegraph.geometry import Screen
from gazegraph.settings import StreamOptions
from gazegraph.trackers import StreamDescription, decoder_for, portable
from gazegraph.trackers.choice import NoStream, choose_gaze, choose_markers
from layouts import GAZE, NAN, SCREEN, decode, layout, stream, whole


def pupil(name, system):
    places = [(f"norm_pos_{a}", "both", f"Screen{a.upper()}", "normalized", system) for a in "xy"]
    return stream("confidence", *places, "diameter0_2d", name=name)


def pixels(*labels, **fields):
    return stream(*((label, "", "", "pixels") for label in labels), **fields)


def text(name, **fields):
    return stream("", name=name, type="Markers", channel_format="string", **fields)


OWN = """
coordinates = "normalized-bottom-left"
lost = [9]
[gaze.both]
x = "h"
y = 2
valid = "ok"
"""


@pytest.mark.parametrize(
    ("name", "point"),
    [
        ("px", (250, 200)),
        ("Pixels bottom left", (250, 600)),
        ("pixels-centre", (-250, 200)),
        ("normalised_top_left", (0.25, 0.25)),
        ("normalized-bottom-left", (0.25, 0.75)),
        ("normalized-center", (-0.5, 0.5)),
        ("percent", (25, 25)),
        ("height", (-0.3125, 0.25)),
        ("deg", (-6.25, 5)),
    ],
)
def test_all_coordinates_name_the_same_pixel(name, point):
    assert axes(name, SCREEN).to_pixels(*point) == (250, 200)
    assert axes(name, SCREEN).from_pixels(250, 200) == point


def test_coordinates_that_are_unknown_or_lack_a_screen_are_refused():
    with pytest.raises(GazegraphError, match="Choose from pixels"):
        axes("norm", SCREEN)
    for name in list(COORDINATES)[1:]:
        with pytest.raises(GazegraphError, match="--screen-px"):
            axes(name, Screen())


def test_a_description_pads_the_channels_that_the_sender_left_out():
    found = StreamDescription.from_xml(
        "<info><name>a</name><channel_count>2</channel_count><desc><channels><channel><label>x"
        "</label><metatype>ScreenX</metatype></channel></channels><screen><width_px>8</width_px>"
        "<height_px>6</height_px></screen></desc></info>"
    )
    assert [channel.type for channel in found.channels] == ["ScreenX", ""]
    assert found.screen == Screen((8, 6))
    with pytest.raises(GazegraphError, match="damaged"):
        StreamDescription.from_xml("<info>")


@pytest.mark.parametrize(
    ("channels", "values"),
    [
        ([("X", "", "", "Pixels"), ("Y", "", "", "px")], [250, 200]),
        (["fix_x_px", "fix_y_px", "fix_duration", "gaze_x_px", "gaze_y_px"], [1, 2, 90, 250, 200]),
        (["counter", "Gaze X (px)", "Gaze Y (px)"], [9, 250, 200]),
        ([("gaze_y", "", "", "Normalised"), ("gaze_x", "", "", "normalized")], [0.25, 0.25]),
        ([("a", "left", "ScreenX", "pixels"), ("b", "left", "ScreenY", "pixels")], [250, 200]),
        (["left_x_px", "left_y_px", "x_right_px", "y_right_px"], [240, 200, 260, 200]),
        (
            [("x", "", "PupilX", "mm"), ("u", "", "ScreenX", "px"), ("v", "", "ScreenY", "px")],
            [3, 250, 200],
        ),
    ],
)
def test_a_stream_that_states_its_units_needs_no_profile(channels, values):
    (samples,) = decode(stream(*channels), [values])
    assert (samples.x, samples.y) == (250, 200)


def test_low_confidence_is_lost_gaze():
    (samples,) = decode(pixels("x", "y", "confidence"), [[5, 6, 0.9], [5, 6, 0.1]])
    assert_allclose(samples.x, [5, NAN])


@pytest.mark.parametrize(
    "description",
    [
        stream("", ""),
        stream("x", "y"),
        stream("left_x", "left_y", "left_pupil", "right_x", "right_y", "right_pupil"),
        stream(("x", "", "", "percent"), ("y", "", "", "percent")),
    ],
)
def test_coordinates_are_asked_for_and_never_guessed(description):
    with pytest.raises(GazegraphError, match="Give --coordinates"):
        decoder_for(description, StreamOptions(), SCREEN)
    values = [0.25] * description.channel_count
    assert decode(description, [values], coordinates="normalized")[0].x == 250


def test_coordinates_add_an_origin_but_do_not_overrule_what_is_known():
    assert decode(pixels("x", "y"), [[5, 6]], coordinates="pixels-bottom-left")[0].y == 794
    assert decode(pixels("x", "y"), [[5, 6]], coordinates="normalized")[0].y == 6
    assert decode(layout("pupil_surface"), [[1, 0.25, 0.75]], coordinates="normalized")[0].y == 200


def test_fixations_are_told_by_a_duration_channel():
    labelled = stream("Fixation ID", "fix_x_px", "fix_y_px", "Duration (ms)", type="Fixations")
    assert whole(decode(labelled, [[1, 5, 6, 10], [1, 5, 6, 10]])) == [(0, 0.02, 5, 6)]
    bare = stream("", "", "", type="Fixations")
    assert whole(decode(bare, [[5, 6, 0.2]], coordinates="pixels")) == [(0, 0.2, 5, 6)]


@pytest.mark.parametrize(
    ("description", "reason"),
    [
        (pupil("pupil_capture", "world"), "scene camera"),
        (pupil("renamed", "world"), "scene camera"),
        (
            replace(layout("pupil_surface_fixations"), name="pupil_capture_fixations"),
            "scene camera",
        ),
        (pupil("pupil_capture_pupillometry_only", "eye"), "eye camera"),
        (stream("x", "y", name="Phone_Neon Gaze"), "scene camera"),
        (stream(*[(a, "both", "", "pixels", "world") for a in "xy"]), "scene camera"),
        (pixels("Screen_X_both", "Screen_Y_both", "SceneFrameNumber"), "scene camera"),
        (pixels("gaze_x", "gaze_y", "gaze_z"), "3-D"),
        (stream(*[("", "both", f"Direction{a}") for a in "XYZ"]), "3-D"),
        (stream(*[""] * 9), "9 unlabelled channels"),
        (pixels("x", "y", name="marker pen", type="MoCap"), "not gaze"),
        (pixels("x", "y", type="Fixations"), "not one x, y and duration"),
        (text("gazegraph-events"), "own events"),
    ],
)
@pytest.mark.parametrize("coordinates", [None, "pixels"])
def test_what_is_not_gaze_on_the_screen_is_refused_with_the_reason(
    description, reason, coordinates
):
    with pytest.raises(GazegraphError, match=reason):
        decoder_for(description, StreamOptions(coordinates=coordinates), SCREEN)


def test_a_profile_alone_does_not_turn_a_scene_camera_into_the_screen():
    scene = pupil("pupil_capture", "world")
    with pytest.raises(GazegraphError, match="scene camera"):
        decode(scene, [[1, 0.25, 0.75, 0]], profile="pupil_surface")
    found = decode(scene, [[1, 0.25, 0.75, 0]], profile="pupil_surface", stream="pupil_capture")
    assert found[0].y == 200


def test_channels_go_by_label_and_by_place_only_where_there_are_no_labels():
    known = layout("gazepoint_36")
    turned = replace(known, channels=known.channels[::-1])
    assert decode(turned, [GAZE["gazepoint_36"][0][::-1]])[0].x == 250
    assert decode(stream(*[""] * 6), GAZE["tobii_pro"][:1], profile="Tobii-Pro")[0].x == 250


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"eye": "left"}, "Leave out --eye"),
        ({"eye": "third"}, "both, left or right"),
        ({"fixations": "tracker"}, "no fixations of its own"),
        ({"profile": "eyelink"}, "no channel 'leftEyeX'"),
        ({"profile": "tobi"}, "one of eyelink"),
    ],
)
def test_options_that_the_stream_cannot_meet_are_refused(options, message):
    with pytest.raises(GazegraphError, match=message):
        decoder_for(pixels("x", "y"), StreamOptions(**options), SCREEN)


def test_a_labs_profile_is_read_as_notepad_saves_it_and_outlives_its_file(tmp_path):
    file = tmp_path / "café.toml"
    file.write_bytes(OWN.replace("\n", "\r\n").encode("utf-8-sig"))
    kept = portable(StreamOptions(profile=str(file))).profile
    rows = [[0.25, 1, 0.75], [0.25, 0, 0.75], [9, 1, 9]]
    description = stream("h", "ok", "v", type="Custom")
    assert_allclose(decode(description, rows, profile=str(file))[0].y, [200, NAN, NAN])
    file.unlink()
    assert_allclose(decode(description, rows, profile=kept)[0].y, [200, NAN, NAN])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("valid", "vaild", '"vaild" is not one of'),
        ("y = 2", "", "needs x and y"),
        ("y = 2", "y = 2.5", "gaze.both.y cannot be 2.5"),
        ("y = 2", "y = -1", "counted from 0"),
        ("y = 2", "y = 7", "no channel 7"),
        ("y = 2", "y == 2", "line 6"),
        ("[gaze.both]", "[fixations]", "needs duration"),
        ("normalized-", "round-", "Choose from"),
    ],
)
def test_a_mistake_in_a_profile_is_named(old, new, message):
    with pytest.raises(GazegraphError, match=message):
        decoder_for(stream("h", "ok", "v"), StreamOptions(profile=OWN.replace(old, new)), SCREEN)


def test_the_tracker_is_found_among_decoys():
    decoys = [pupil("pupil_capture", "world"), pupil("pupil_capture_pupillometry_only", "eye")]
    decoys += [text("gazegraph-events"), stream("", "", name="amp", type="EEG")]
    samples, fixations = layout("pupil_surface"), layout("pupil_surface_fixations")
    streams = [*decoys, samples, fixations]
    assert choose_gaze(streams, StreamOptions(coordinates="pixels")) is samples
    assert choose_gaze(streams, StreamOptions(fixations="tracker")) is fixations
    with pytest.raises(NoStream, match=r'(?s)"amp".*not gaze.*"pupil_capture".*scene camera'):
        choose_gaze(decoys, StreamOptions())


@pytest.mark.parametrize("rival", [pixels("x", "y"), stream("", "")])
def test_between_two_trackers_the_user_chooses(rival):
    streams = [pixels("x", "y", source_id="one"), replace(rival, source_id="two")]
    for options in (StreamOptions(), StreamOptions(stream="tracker")):
        with pytest.raises(GazegraphError, match=r"(?s)2 streams.*--stream.*one.*two") as raised:
            choose_gaze(streams, options)
        assert not isinstance(raised.value, NoStream)
    assert choose_gaze(streams, StreamOptions(stream="one")) is streams[0]


def test_other_programs_markers_are_read_only_when_asked_for():
    ours, theirs, events = text("gazegraph-markers"), text("Presentation"), text("gazegraph-events")
    assert choose_markers([theirs, events], StreamOptions()) is None
    assert choose_markers([ours, theirs, events], StreamOptions()) is ours
    assert choose_markers([theirs, events], StreamOptions(trial_start="go")) is theirs
    with pytest.raises(GazegraphError, match="--markers"):
        choose_markers([ours, replace(ours, source_id="b")], StreamOptions())
    with pytest.raises(NoStream, match="Presentation"):
        choose_markers([theirs], StreamOptions(markers="other"))
