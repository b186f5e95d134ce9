import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import gazegraph
from asc import SCREEN, block
from gazegraph import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.images import ImageFolder
from gazegraph.inputs import Fault
from gazegraph.io import read, source
from gazegraph.io.eyelink.lines import read_lines
from gazegraph.io.options import ReadOptions
from gazegraph.settings import Settings
from gazegraph.study.loading import trials_of
from recordings import ends_s, fixations, samples, starts

SECOND = [(500, 400)] * 500
LAB_FILES = {
    "bino1000": (3467, 12),
    "bino250": (910, 9),
    "binoRemote250": (5125, 4),
    "mono2000": (8976, 13),
    "mono250": (914, 9),
    "mono500": (1834, 12),
    "monoRemote500": (41582, 300),
}


@pytest.fixture
def asc(tmp_path):
    def read_text(text, **options):
        (tmp_path / "s01.asc").write_bytes((SCREEN + text).encode())
        return read(tmp_path / "s01.asc", ReadOptions(**options))

    return read_text


def test_samples_of_one_eye_of_two_are_not_averaged_with_their_velocities(asc):
    lines = "".join(f"{1000 + t}\t500.0\t400.0\t900.0\t3.0\t4.0\t35.0\t35.0\n" for t in range(9))
    header = "START\t1000\tLEFT\tRIGHT\tSAMPLES\nSAMPLES\tGAZE\tRIGHT\tVEL\tRES\n"
    assert samples(asc(header + lines + "END\t1009\n"))[0, 1:].tolist() == [500, 400]


def test_a_file_renamed_to_txt_is_still_read(data, tmp_path):
    (tmp_path / "s01.txt").write_bytes((data / "lab_files/eyelink/mono250.asc").read_bytes())
    assert len(samples(read(tmp_path / "s01.txt"))) == 914


def trials(recording):
    return [
        (start.trial, start.stimulus.image, round(start.time_s, 4), round(end_s, 4))
        for start, end_s in zip(starts(recording), ends_s(recording), strict=True)
    ]


@pytest.mark.parametrize("name", LAB_FILES)
def test_real_files_give_their_samples_trials_and_fixations(data, name):
    study = gazegraph.analyze(data / f"lab_files/eyelink/{name}.asc", fixations="tracker")
    assert study.trials.trial.tolist() == [0, 1, 2, 3]
    assert (study.trials.samples.sum(), len(study.fixations)) == LAB_FILES[name]


@pytest.mark.parametrize("name", LAB_FILES)
def test_real_files_give_the_numbers_on_their_lines(data, name):
    path = data / f"lab_files/eyelink/{name}.asc"
    rows = [line.split() for line in path.read_text().splitlines() if line.strip()]
    eye = next(row[2] for row in rows if row[0] == "START")
    recording = read(path, ReadOptions(eye=eye.lower(), fixations="tracker"))
    lines = [row[:3] for row in rows if row[0].isdigit() and row[-1].isascii() and len(row) > 4]
    expected = np.array([[np.nan if v == "." else float(v) for v in row] for row in lines])
    expected = expected[expected[:, 0] > 1e6]  # not the calibration's coefficients
    np.testing.assert_array_equal(samples(recording)[:, 1:], expected[:, 1:])
    np.testing.assert_allclose(samples(recording)[:, 0] * 1000, expected[:, 0], atol=0.51, rtol=0)
    events = np.array([row[2:7] for row in rows if row[:2] == ["EFIX", eye[0]]], float)
    np.testing.assert_array_equal(fixations(recording)[:, 2:], events[:, 3:])
    assert np.diff(fixations(recording)[:, :2]).ravel() * 1000 == pytest.approx(events[:, 2])
    assert recording.screen.size_px == (1024, 768)


def test_geometry_comes_from_the_file_unless_the_user_gives_it(asc):
    assert asc(block(1000, SECOND)).screen == Screen((1024, 768), 36)
    assert asc(block(1000, SECOND), screen=Screen(None, 20)).screen == Screen((1024, 768), 20)
    centred = asc("MSG\t20 GAZE_COORDS -400.0 300.0 400.0 -300.0\n" + block(1000, [(100, 50)]))
    assert (centred.screen.size_px, samples(centred).tolist()) == ((800, 600), [[1, 500, 250]])


def test_two_samples_in_a_millisecond_are_spaced_out(asc):
    time_s = samples(asc(block(1000, SECOND[:4], step_ms=0.5)))[:, 0]
    assert time_s == pytest.approx([1, 1.0005, 1.001, 1.0015])


def test_gaze_does_not_jump_when_one_eye_is_lost(asc):
    points = [(100, 50, 120, 50), (None, None, 120, 50), (None, None, None, None)]
    text = block(1000, points, eyes="LEFT\tRIGHT")
    np.testing.assert_array_equal(samples(asc(text))[:, 1], [110, 110, np.nan])
    np.testing.assert_array_equal(samples(asc(text, eye="left"))[:, 1], [100, np.nan, np.nan])


def test_events_without_samples_count_both_eyes_once(asc):
    events = [
        "EFIX L   1000\t1198\t200\t  100.0\t   50.0\t    900",
        "EFIX R   1004\t1198\t196\t  120.0\t   60.0\t    900",
        "EFIX L   1300\t1398\t100\t  300.0\t   50.0\t    900",
        "EFIX R   1600\t1698\t100\t  500.0\t   50.0\t    900",
    ]
    recording = asc(block(1000, [], eyes="LEFT\tRIGHT", inside=events))
    expected = [[1, 1.2, 110, 55], [1.3, 1.4, 300, 50], [1.6, 1.7, 500, 50]]
    np.testing.assert_allclose(fixations(recording), expected)
    assert trials(recording) == [("", "", 1, 2)]


def test_without_trial_ids_each_recording_is_a_trial(asc):
    assert trials(asc(block(1000, SECOND) + block(5000, SECOND))) == [
        ("", "", 1, 2),
        ("", "", 5, 6),
    ]


def test_a_trial_id_sent_after_the_start_leaves_the_trial_before_alone(asc):
    text = block(1000, SECOND, inside=["MSG\t1010 TRIALID a"])
    text += "MSG\t2100 !V TRIAL_VAR condition very easy\n"
    text += block(5000, SECOND, inside=["MSG\t5010 TRIALID b", "MSG\t5500 TRIALID c"])
    recording = asc(text)
    assert trials(recording) == [("a", "", 1.01, 2), ("b", "", 5.01, 5.5), ("c", "", 5.5, 6)]
    assert [start.variables for start in starts(recording)] == [{"condition": "very easy"}, {}, {}]


@pytest.mark.parametrize(
    ("command", "rect"),
    [
        ("FILL pics\\my cat.jpg", (0, 0, 1024, 768)),
        ("CENTER pics/my cat.jpg 500 400 200 100", (400, 350, 200, 100)),
        ("CENTER my cat.jpg 500 400", (300, 250, 400, 300)),
        ("CENTER my cat.jpg", (312, 234, 400, 300)),
        ("TOP_LEFT my cat.jpg 10 20", (10, 20, 400, 300)),
    ],
)
def test_an_image_is_placed_and_starts_its_trial(asc, tmp_path, command, rect):
    Image.new("RGB", (400, 300)).save(tmp_path / "my cat.jpg")
    text = block(1000, SECOND, inside=[f"MSG\t1210 10 !V IMGLOAD {command}"])
    recording = asc("MSG\t900 TRIALID 1\n" + text, images=ImageFolder(tmp_path))
    assert trials(recording) == [("1", "my cat.jpg", 1.2, 2)]
    assert starts(recording)[0].stimulus.rect == rect


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        (["950 !V IMGLOAD FILL a.jpg"], [("1", "a.jpg", 1, 2)]),
        (["2100 !V IMGLOAD FILL a.jpg"], [("1", "a.jpg", 1, 2)]),
        (["950 !V IMGLOAD FILL a.jpg", "1800 !V CLEAR 0 0 0"], [("1", "a.jpg", 1, 1.8)]),
        (
            ["950 !V IMGLOAD FILL a.jpg", "1500 !V IMGLOAD FILL b.jpg"],
            [("1", "a.jpg", 1, 1.5), ("1", "b.jpg", 1.5, 2)],
        ),
        (
            ["950 !V IMGLOAD TOP_LEFT a.jpg 0 0 9 9", "951 !V IMGLOAD TOP_LEFT b.jpg 9 0 9 9"],
            [("1", "a.jpg", 1, 2), ("1", "b.jpg", 1, 2)],
        ),
    ],
)
def test_an_image_lasts_until_it_is_cleared_or_drawn_over(asc, messages, expected):
    text = "".join(f"MSG\t{message}\n" for message in ["900 TRIALID 1", *messages])
    (trial,) = trials_of(asc(text + block(1000, SECOND)), Settings())
    periods = [(v.stimulus.image, *v.periods[0]) for v in trial.viewings]
    assert [
        (trial.name, image, on, min(off, trial.end_s)) for image, on, off in periods
    ] == expected


def test_the_users_patterns_go_before_trial_ids(asc):
    text = block(
        1000, SECOND, inside=["MSG\t1000 TRIALID 1", "MSG\t1200 on a.jpg", "MSG\t1700 off"]
    )
    assert trials(asc(text, trial_start="on (.+)", trial_end="off")) == [("1", "a.jpg", 1.2, 1.7)]
    with pytest.raises(GazegraphError, match=r'no message matches .* "off"'):
        asc(text, trial_start="begin")


def test_a_recording_with_no_end_is_read_and_flagged(asc):
    recording = asc(block(1000, SECOND, end=False))
    assert len(samples(recording)) == 500
    assert [item.kind for item in recording.inputs if isinstance(item, Fault)] == ["cut_short"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (block(1000, SECOND, end=False)[:-16], {}, "line 504 .* no whole sample"),
        (block(1000, SECOND).replace("1010\t  500.0", "1010\t  5#0.0"), {}, "line 10 "),
        (block(1000, SECOND).replace("\n19", "\n12"), {}, "goes back in time"),
        (block(1000, SECOND, inside=["EFIX R 1000 1100"]), {}, "no whole EFIX line"),
        (block(5000, SECOND) + block(1000, SECOND), {}, "two recordings were joined"),
        (block(1000, SECOND) + block(5000, SECOND)[1:], {}, "no START before it"),
        (block(1000, SECOND).replace("GAZE", "HREF"), {}, "HREF data"),
        (block(1000, SECOND), {"eye": "left"}, "left eye was not recorded"),
        ("", {}, "no gaze between a START and an END"),
        ("\0" * 100, {}, "not the text that edf2asc writes"),
    ],
    ids=range(10),
)
def test_a_damaged_file_is_refused_at_its_line(asc, text, options, message):
    with pytest.raises(GazegraphError, match=message):
        asc(text, **options)


VALUES = st.one_of(st.none(), st.integers(-99999, 99999).map(lambda tenths: tenths / 10))


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    st.lists(st.tuples(VALUES, VALUES, VALUES), min_size=1, max_size=20),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([".", "NaN", "nan"]),
    st.sampled_from(".,"),
    st.integers(1, 200),
)
def test_sample_lines_give_their_numbers_wherever_the_blocks_are_cut(
    tmp_path_factory, rows, newline, lost, mark, block_bytes
):
    lines = []
    for number, row in enumerate(rows):
        cells = [lost if value is None else f"{value:7.1f}".replace(".", mark) for value in row]
        lines += ["MSG\t1 é", "\t".join([str(number), *cells, "I.."])]
    path = tmp_path_factory.getbasetemp() / "lines.asc.gz"
    path.write_bytes(gzip.compress(newline.join(lines).encode()))
    whole = source.blocks
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "blocks", lambda path: whole(path, block_bytes))
        found = read_lines(path)
    np.testing.assert_array_equal(found.values[:, 1:4], np.array(rows, float))
    assert found.others == [(2 * at + 1, at, "MSG\t1 é") for at in range(len(rows))]
