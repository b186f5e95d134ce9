import random

import numpy as np
import pytest
from PIL import Image

import gazegraph
from gazegraph import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.images import ImageFolder
from gazegraph.inputs import Restart
from gazegraph.io import read
from gazegraph.io.options import ReadOptions
from gazegraph.io.tabular.output import write_csv
from recordings import ends_s, fixations, samples, starts

HEADER = "image,observer,index,x,y,duration_ms\n"
ROWS = ["a.jpg,007,0,10,20,200\n", "a.jpg,007,1,300,40,300\n", "a.jpg,007,2,50,60,100\n"]


@pytest.fixture
def table(tmp_path):
    def read_text(text, **options):
        (tmp_path / "s01.csv").write_text(text, encoding="utf-8")
        return read(tmp_path / "s01.csv", ReadOptions(**options))

    return read_text


@pytest.mark.parametrize(
    ("name", "step"), [("time_s", 0.01), ("Time (ms)", 10), ("time [µs]", 1e4), ("time_ns", 1e7)]
)
def test_samples_in_any_unit_make_one_trial_that_holds_the_last(table, name, step):
    recording = table(f"{name},x,y\n{step},10,20\n{2 * step},.,21\n{3 * step},12,22\n")
    expected = [[0.01, 10, 20], [0.02, np.nan, np.nan], [0.03, 12, 22]]
    np.testing.assert_allclose(samples(recording), expected)
    assert [starts(recording)[0].time_s, *ends_s(recording)] == pytest.approx([0.01, 0.04])
    assert recording.observer == "s01"


def test_a_change_of_label_starts_a_trial_and_time_restarts_only_where_it_must(table):
    rows = [(0, "a"), (0.01, "a"), (0.02, "b"), (0.03, "b"), (0, "a"), (0.01, "a")]
    recording = table("time_s,x,y,image\n" + "".join(f"{t},9,9,{image}\n" for t, image in rows))
    assert [start.stimulus.image for start in starts(recording)] == ["a", "b", "a"]
    assert recording.inputs.count(Restart()) == 1


def test_columns_of_any_name_go_before_those_with_ours(table):
    columns = {"time_ms": "T", "x": "Gaze X", "y": "GY"}
    recording = table("time_s,x,T,gaze x,GY\n7,7,10,100,200\n8,7,20,101,201\n", columns=columns)
    assert samples(recording).tolist() == [[0.01, 100, 200], [0.02, 101, 201]]


def test_one_eye_is_taken_from_a_table_with_rows_for_each(table):
    assert samples(table("time_s,x,y,eye\n0,9,9,L\n0,8,8,R\n", eye="right")).tolist() == [[0, 8, 8]]


def test_other_coordinates_become_pixels(table):
    text, screen = "time_s,x,y\n0,0.25,0.5\n", Screen((800, 600))
    assert samples(table(text, coordinates="normalized", screen=screen)).tolist() == [[0, 200, 300]]


def test_shuffled_fixations_follow_their_index_with_onsets_summed(table):
    recording = table(HEADER + ROWS[2] + "b.jpg,007,0,5,5,50\n" + ROWS[0] + ROWS[1])
    expected = [[0, 0.2, 10, 20], [0.2, 0.5, 300, 40], [0.5, 0.6, 50, 60], [0, 0.05, 5, 5]]
    assert fixations(recording).tolist() == expected
    assert [(s.observer, s.onsets_known) for s in starts(recording)] == [("007", False)] * 2


@pytest.mark.parametrize(("name", "cell"), [("time_s", "5"), ("time_s", "noon"), ("onset_s", "a")])
def test_a_further_column_that_holds_no_onsets_is_ignored(table, name, cell):
    recording = table(f"{name},{HEADER}" + "".join(f"{cell},{row}" for row in ROWS))
    assert fixations(recording)[:, 0].tolist() == [0, 0.2, 0.5]


def test_an_unreadable_image_costs_no_fixations(table, tmp_path):
    Image.new("RGB", (400, 300)).save(tmp_path / "b.jpg")
    (tmp_path / "a.jpg").write_bytes(b"")
    recording = table(HEADER + ROWS[0] + "b,007,0,5,5,50\n", images=ImageFolder(tmp_path))
    assert [start.stimulus.size for start in starts(recording)] == [None, (400, 300)]


def test_an_image_seen_twice_is_two_trials(table):
    assert len(starts(table(HEADER + "".join(ROWS * 2)))) == 2
    running = "a.jpg,s,0,9,9,99\nb.jpg,s,1,9,9,99\na.jpg,s,2,9,9,99\n"
    assert len(starts(table(HEADER + running))) == 3


def test_a_fixation_without_a_position_is_lost_time(table, tmp_path):
    table(HEADER + ROWS[0] + "a.jpg,007,1,,,300\n" + ROWS[2])
    study = gazegraph.analyze(tmp_path / "s01.csv", px_per_degree=30)
    assert study.fixations.onset_s.tolist() == [0, 0.5]
    assert study.trials.lost_fraction.tolist() == pytest.approx([0.5])


def test_our_own_fixations_read_back(data, tmp_path):
    files = sorted((data / "lund2013" / "samples").glob("TH34*"))
    first = gazegraph.analyze(files, px_per_degree=31.5).fixations
    write_csv(first, tmp_path / "fixations.csv")
    again = gazegraph.analyze(tmp_path / "fixations.csv", px_per_degree=31.5).fixations
    for name in ("observer", "trial", "image", "index", "roi"):
        assert again[name].tolist() == first[name].tolist()
    numbers = ["onset_s", "duration_ms", "x", "y"]
    np.testing.assert_allclose(again[numbers], first[numbers], atol=2e-3)


@pytest.mark.slow
def test_osie_reads_the_same_from_its_mat_file_and_from_shuffled_rows(data, tmp_path):
    header, *rows = (data / "osie" / "fixations.csv").read_text().splitlines(keepends=True)
    random.Random(0).shuffle(rows)
    (tmp_path / "shuffled.csv").write_text(header + "".join(rows))
    table, mat = (read(path) for path in (tmp_path / "shuffled.csv", data / "osie/fixations.mat"))
    assert len(fixations(mat)) == 78552
    assert sorted(fixations(table).tolist()) == sorted(fixations(mat).tolist())
    assert len({(s.observer, s.stimulus) for s in starts(table) + starts(mat)}) == 8400


def test_positions_are_image_pixels_until_a_placement_is_given(table, tmp_path):
    Image.new("RGB", (400, 300)).save(tmp_path / "A.jpg")
    known = {"images": ImageFolder(tmp_path), "screen": Screen((1000, 800))}
    stimulus = starts(table(HEADER + ROWS[0], **known))[0].stimulus
    assert (stimulus.image, stimulus.size, stimulus.rect) == ("A.jpg", (400, 300), None)
    placed = starts(table(HEADER + ROWS[0], placement="centre", **known))[0].stimulus
    assert placed.rect == (300, 250, 400, 300)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("time,x,y\n0,9,9\n", {}, 'in which unit "time" is'),
        ("time_s,x,y\n0,9,9\n2,9,9\n4,9,9\n", {}, "0.5 samples a second"),
        ("time_ms,x,y\n0,9,9\n.002,9,9\n.004,9,9\n", {}, "true unit"),
        ("time_s,x,y\n1,9,9\n0,9,9\n", {}, "row 3 .* earlier than the row before"),
        ("time_s,x,y\n0,9,9\n,9,9\n", {}, "row 3 .* a number is needed"),
        ("time_s,x,y\n0,.5,.5\n", {}, "too small to be pixels"),
        ("time_s,x,y,observer\n0,9,9,a\n.1,9,9,\n", {}, "row 3 .* Fill in every row"),
        ("time_s,x,y,eye\n0,9,9,L\n0,8,8,R\n", {}, "rows for each eye"),
        ("time_s,x,y,trial\n" + "0,9,9,a\n0,9,9,b\n" * 30, {}, "nearly every row"),
        ("time_s,x,y\n0,400,300\n", {"coordinates": "normalized"}, "too far for --coordinates"),
        ("time_s,x,y,duration\n0,9,9,250\n.3,9,9,250\n", {}, 'in which unit "duration" is'),
        ("time_s,x,y,duration_ms\n0,9,9,250\n.3,9,9,\n", {}, "row 3 .* a number is needed"),
        ("time_s,x,y\n", {}, "no rows"),
        ("a,b\n1,2\n", {}, 'columns "a", "b", but samples need'),
        ("a,b\n1,2\n", {"columns": {"x": "c"}}, 'no column "c", which --columns names'),
        ("a,b\n1,2\n", {"columns": {"time": "a"}}, '--columns names "time"'),
        ("time_s,x,y\n0,9,9\n", {"fixations": "tracker"}, "no fixations from the tracker"),
        (HEADER + "a,s,0,9,9,0.2\n", {}, "true unit"),
        (HEADER + "a,s,0,9,9,-5\n", {}, "less than 0"),
        (HEADER + ROWS[0] + ROWS[1] * 2, {}, "row 4 .* repeat"),
        (HEADER + ROWS[0] * 2 + ROWS[1], {}, "row 3 .* repeat"),
        ("onset_s,duration_ms,x,y\n0,300,9,9\n.1,300,9,9\n", {}, "ends after the next"),
    ],
)
def test_what_could_be_misread_is_refused(table, text, options, message):
    with pytest.raises(GazegraphError, match=message):
        table(text, **options)


@pytest.mark.parametrize(
    "header",
    [
        "Stimulus,Participant,Fixation Index,Fix X,Fix Y,fix_duration_ms",
        "image_name,subject_nr,index,GazeX,GazeY,Dur (ms)",
        "stim_file;SubjectID;fix_nr;X [px];Y [px];Fixation Duration [ms]",
        "image  observer index x y duration_ms ",
    ],
)
def test_the_usual_spellings_of_columns_are_read(table, header):
    separator = next(mark for mark in ",; " if mark in header)
    found = table(header + "\n" + "".join(ROWS).replace(",", separator))
    assert [(s.observer, s.stimulus.image) for s in starts(found)] == [("007", "a.jpg")]
    np.testing.assert_array_equal(fixations(found), fixations(table(HEADER + "".join(ROWS))))


def test_our_own_name_goes_before_another_spelling(table):
    text = "timestamp_s,T,x,y,subject,observer\n7,0,9,9,a,b\n7,10,9,9,a,b\n"
    found = table(text, columns={"time_ms": "T"})
    assert (samples(found)[:, 0].tolist(), starts(found)[0].observer) == ([0, 0.01], "b")


def test_further_columns_describe_their_trials_or_are_named(table):
    text = "trial,x,y,duration_ms,Mood,speed\n1,9,9,200,sad,1\n1,9,90,200,sad,2\n2,9,9,200,glad,1\n"
    found = table(text)
    assert [start.variables for start in starts(found)] == [{"Mood": "sad"}, {"Mood": "glad"}]
    assert found.notes == ['these columns change within a trial, and are not used: "speed".']


@pytest.mark.parametrize(
    ("cells", "coordinates", "lost"),
    [
        *((cells, None, True) for cells in ("0,0", "-1,-1", "-32768,5", "1e8,1e8", "9999,9999")),
        ("0,300", None, False),
        ("0,0", "pixels-bottom-left", True),
        ("0,0", "pixels-center", False),
        ("-400,300", "pixels-center", True),
    ],
)
def test_lost_gaze_written_as_a_number_is_lost(table, cells, coordinates, lost):
    text = f"time_ms,x,y\n0,90,90\n10,{cells}\n20,90,90\n"
    found = table(text, coordinates=coordinates, screen=Screen((800, 600)))
    assert np.isnan(samples(found)[:, 1]).tolist() == [False, lost, False]


def test_an_option_that_means_nothing_to_a_table_is_named(table):
    notes = table(HEADER + ROWS[0], trial_start="show").notes
    assert notes == ["--trial-start is not used for plain tables."]


def test_columns_replaces_only_the_column_that_has_our_name(table):
    text = "Nr,T,x,y,trial_type,time_pressure\n1,0,9,9,go,low\n1,10,9,9,go,low\n"
    (start,) = starts(table(text, columns={"trial": "Nr", "time_ms": "T"}))
    assert start.variables == {"trial_type": "go", "time_pressure": "low"}
    (start,) = starts(table(text, columns={"trial": "Nr", "image": "Nr", "time_ms": "T"}))
    assert (start.trial, start.stimulus.image) == ("1", "1")


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("duration_ms", "500"),
        ("onset_ms", "200"),
        ("media_s", "4"),
        ("index", "3"),
        ("pupil", "dilated"),
        ("eye", "dominant"),
    ],
)
def test_a_column_with_one_of_our_names_that_samples_do_not_need_is_a_variable(table, name, cell):
    (start,) = starts(table(f"time_ms,x,y,{name}\n0,9,9,{cell}\n10,9,9,{cell}\n"))
    assert start.variables == {name: cell}


def test_rows_of_two_eyes_are_not_taken_for_one_fast_eye_however_they_are_coded(table):
    rows = "".join(f"{ms},100,100,0\n{ms},130,100,1\n" for ms in range(0, 100, 2))
    with pytest.raises(GazegraphError, match="Write L and R"):
        table("time_ms,x,y,eye\n" + rows)
    (note,) = table("time_ms,x,y\n0,9,9\n", eye="left").notes
    assert note.startswith("--eye is not used")


def test_a_fault_in_every_trial_does_not_make_periods_count_from_the_clocks_0(table):
    times_ms = [5000, 5010, 5030, 5020, 5040, 5050]
    recording = table("time_ms,x,y\n" + "".join(f"{ms},9,9\n" for ms in times_ms))
    assert not recording.trial_clock
