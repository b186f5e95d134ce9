import numpy as np
import pytest

import gazegraph
from gazegraph import GazegraphError
from gazegraph.geometry import Screen, Stimulus
from gazegraph.inputs import Mark
from gazegraph.io import find_inputs, read
from gazegraph.io.options import ReadOptions
from recordings import ends_s, fixations, samples, starts

SCREEN = Screen((1000, 500), 30)
GEOMETRY = {"screen_px": SCREEN.size_px, "px_per_degree": SCREEN.px_per_degree}
DETECT, TRACKER = (ReadOptions(screen=SCREEN, fixations=own) for own in ("detect", "tracker"))


@pytest.fixture
def lab(data):
    return data / "lab_files"


def test_a_fixation_report_starts_a_trial_wherever_its_time_does(lab):
    recording = read(lab / "dataviewer/fixation_report.xls")
    trials = starts(recording)
    assert (len(fixations(recording)), len({start.observer for start in trials})) == (10916, 15)
    assert len(trials) == 1050  # its 70 targets for each observer
    assert fixations(recording)[0] == pytest.approx([0.022, 0.808, 511.8, 417.5])
    assert (trials[0].time_s, trials[0].variables["Target"]) == (0, "pistol")


def test_a_fixation_report_names_its_trials_and_images(tmp_path):
    fix = "\t".join(f"CURRENT_FIX_{name}" for name in ("START", "DURATION", "X", "Y"))
    text = f"RECORDING_SESSION_LABEL\tTRIAL_INDEX\tpic\t{fix}\n"
    text += "007\t1\ta.png\t.\t.\t.\t.\n007\t2\tb.png\t7\t200\t10,50\t20,00\n"
    (tmp_path / "report.xls").write_text(text, encoding="utf-16")
    recording = read(tmp_path / "report.xls")
    assert [(s.observer, s.trial, s.stimulus.image) for s in starts(recording)] == [
        ("007", "2", "b.png")
    ]
    np.testing.assert_allclose(fixations(recording), [[0.007, 0.207, 10.5, 20]])


def test_gazepoint_gives_the_same_fixations_from_both_exports(lab):
    whole = read(lab / "gazepoint/User 1_all_gaze.csv", TRACKER)
    exported = read(lab / "gazepoint/User 1_fixations.csv", DETECT)
    assert (whole.observer, exported.observer) == ("User 1", "User 1")
    assert (len(samples(whole)), len(fixations(whole))) == (1165, 48)
    assert np.isnan(samples(whole)[:, 1]).sum() == 30  # the rows whose BPOGV is 0
    assert samples(whole)[1] == pytest.approx([0.01633, 540.25, 231.64])
    assert fixations(whole)[0] == pytest.approx([0, 0.23007, 439.88, 224.955])
    np.testing.assert_array_equal(fixations(whole), fixations(exported))
    with pytest.raises(GazegraphError, match="--screen-px"):
        read(lab / "gazepoint/User 1_all_gaze.csv")


def test_neon_keeps_gaze_beside_the_surface_out_of_every_roi(lab):
    recording = read(lab / "neon/gaze.csv", TRACKER)
    _, x, y = samples(recording).T
    assert (len(x), ((x >= 0) & (x <= 1000) & (y >= 0) & (y <= 500)).sum()) == (3917, 2397)
    assert len({start.observer for start in starts(recording)}) == 3
    exported = read(lab / "neon/fixations.csv", DETECT)
    np.testing.assert_array_equal(fixations(recording), fixations(exported))
    assert fixations(exported)[0, 2:] == pytest.approx([342.627, 460.6355])


@pytest.mark.parametrize("name", ["fixations.csv", "gaze.csv"])
def test_neon_fixations_are_on_the_surface_where_the_export_says_so(lab, name):
    study = gazegraph.analyze(lab / "neon" / name, **GEOMETRY, fixations="tracker")
    assert (len(study.fixations), study.fixations.roi.notna().sum()) == (41, 25)
    at_edge = study.fixations[study.fixations.y == 500]
    assert at_edge.x.tolist() == pytest.approx([262.905, 332.708, 357.912])
    assert sorted(study.trials.faults) == ["", "", "moved_onto_surface"]


@pytest.mark.parametrize("name", ["fixations.csv", "gaze.csv"])
def test_neon_rows_may_be_in_any_order(lab, tmp_path, name):
    header, *rows = (lab / "neon" / name).read_text().splitlines()
    (tmp_path / name).write_text("\n".join([header, *sorted(rows, key=lambda row: row[::-1])]))
    mixed, clean = (
        gazegraph.analyze(folder / name, **GEOMETRY, scenes=False).fixations
        for folder in (tmp_path, lab / "neon")
    )
    assert mixed.equals(clean)


def test_positions_in_a_scene_camera_are_refused(lab):
    with pytest.raises(GazegraphError, match="scene camera, not on the screen"):
        read(lab / "neon/pupil_core_scene_camera_fixations.csv", DETECT)


TOBII = (
    "Recording timestamp [ms]|Sensor|Participant name|Recording name|Event|"
    "Recording resolution width [px]|Recording resolution height [px]|"
    "Gaze point left X [DACS px]|Gaze point left Y [DACS px]|Gaze point right X [DACS px]|"
    "Gaze point right Y [DACS px]|Gaze point left X [DACS mm]|Validity left|Validity right|"
    "Pupil diameter left [mm]|Presented Stimulus name|Presented Media name|"
    "Presented Media width [px]|Presented Media height [px]|Presented Media position X [DACS px]|"
    "Presented Media position Y [DACS px]|Original Media width [px]|Original Media height [px]|"
    "Eye movement type|Eye movement event duration [ms]|Eye movement type index|"
    "Fixation point X [DACS px]|Fixation point Y [DACS px]"
)
CAT, NOTHING = "cat|cat.jpg|1440|1080|240|0|800|600", "|" * 7
BOTH, RIGHT = "500,5|300|510,5|300|1|Valid|Valid|3,125", "-1|-1|510,5|300|1|Invalid|Valid|"
FIXATION, SACCADE = "Fixation|30|1|505|300", "Saccade|10|1||"
TOBII_ROWS = [
    (0, "Eye Tracker", "", BOTH, NOTHING, SACCADE),
    (5, "", "ImageStimulusStart", NOTHING, CAT, FIXATION),
    (10, "Eye Tracker", "", BOTH, CAT, FIXATION),
    (15, "Mouse", "", NOTHING, CAT, FIXATION),
    (20, "Eye Tracker", "", RIGHT, CAT, FIXATION),
    (25, "", "ImageStimulusStart", NOTHING, CAT, FIXATION),
    (30, "Eye Tracker", "", BOTH, CAT, FIXATION),
    (40, "Eye Tracker", "", BOTH, CAT, SACCADE),
]


@pytest.mark.parametrize("units", [True, False])
def test_tobii_pro_lab_by_its_documented_columns(tmp_path, units):
    header = TOBII
    for unit in () if units else (" [ms]", " [px]", " [DACS px]", " [mm]"):
        header = header.replace(unit, "")
    rows = [
        "|".join([str(ms if units else ms * 1000), sensor, "007", "R1", event, "1920|1080", *rest])
        for ms, sensor, event, *rest in TOBII_ROWS
    ]
    (tmp_path / "export.tsv").write_text("\n".join([header, *rows]).replace("|", "\t"))
    recording = read(tmp_path / "export.tsv", ReadOptions(fixations="tracker"))
    assert recording.screen.size_px == (1920, 1080)
    assert samples(recording).tolist() == [[ms / 1000, 505.5, 300] for ms in range(0, 50, 10)]
    assert fixations(recording).tolist() == [[0.01, 0.04, 505, 300]]
    cat = Stimulus("cat.jpg", (800, 600), (240, 0, 1440, 1080))
    found = [(start.time_s, start.observer, start.stimulus) for start in starts(recording)]
    assert found == [(0.01, "007", cat), (0.03, "007", cat)]
    assert ends_s(recording) == pytest.approx([0.03, 0.05])
    assert recording.inputs[0].pupil.tolist() == [3.125]


def test_a_report_without_trials_restarts_after_a_trial_of_one_long_fixation(tmp_path):
    rows = [(4, 3000), (10, 200), (250, 300), (6, 200)]
    text = "CURRENT_FIX_START\tCURRENT_FIX_DURATION\tCURRENT_FIX_X\tCURRENT_FIX_Y\n"
    (tmp_path / "r.txt").write_text(text + "".join(f"{a}\t{b}\t90\t90\n" for a, b in rows))
    study = gazegraph.analyze(tmp_path / "r.txt", px_per_degree=30, scenes=False)
    assert study.trials.fixations.tolist() == [1, 2, 1]


def tobii(tmp_path, point, place, gaze, medium=CAT):
    media = "".join(f"|Presented Media {n}" for n in ("width", "height"))
    media += "".join(f"|Presented Media position {axis} {place}" for axis in "XY")
    header = (
        f"Recording timestamp|Gaze point X {point}|Gaze point Y {point}|Presented Stimulus name"
    )
    header += f"|Presented Media name{media}|Original Media width|Original Media height"
    rows = [f"{ms}|{gaze}|{medium}" for ms in (0, 10, 20)]
    (tmp_path / "a.tsv").write_text("\n".join([header, *rows]).replace("|", "\t"))
    return read(tmp_path / "a.tsv")


@pytest.mark.parametrize(
    ("point", "place", "gaze"),
    [
        ("", "(RCSpx)", "960|540"),
        ("[MCS px]", "[DACS px]", "400|300"),
        ("(MCSnorm)", "(DACSpx)", "0.5|0.5"),
    ],
)
def test_tobiis_names_for_its_coordinates(tmp_path, point, place, gaze):
    recording = tobii(tmp_path, point, place, gaze)
    assert samples(recording)[0].tolist() == [0, 960, 540]
    assert starts(recording)[0].stimulus.rect == (240, 0, 1440, 1080)
    assert recording.notes == []


def test_a_tobii_export_of_a_calibration_alone_gets_a_note(tmp_path):
    (note,) = tobii(tmp_path, "", "", "9|9", "Eyetracker Calibration" + NOTHING).notes
    assert "only a calibration" in note


SMI = """## [iView]
## Calibration Area:|1280|1024
Time|Type|Trial|L Dia X [px]|L POR X [px]|L POR Y [px]|R POR X [px]|R POR Y [px]
1000000|SMP|1|12|490.00|300.00|510.00|300.00
1005000|MSG|1|# Message: cat.jpg
1010000|SMP|1|0|0.00|0.00|510.00|300.00
1020000|SMP|1|0|0.00|0.00|0.00|0.00
1030000|SMP|2|12|490.00|300.00|510.00|300.00
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_smis_samples_messages_and_trials(tmp_path, newline):
    path = tmp_path / "s01 Samples.txt"
    path.write_text(SMI.replace("|", "\t"), newline=newline)
    recording = read(path)
    assert recording.screen.size_px == (1280, 1024)
    np.testing.assert_array_equal(samples(recording)[:, 1], [500, 500, np.nan, 500])
    assert [(start.time_s, start.trial) for start in starts(recording)] == [(1, "1"), (1.03, "2")]
    assert Mark(1.005, "cat.jpg") in recording.inputs
    (start,) = starts(read(path, ReadOptions(trial_start=recording.notes[0].split('"')[1])))
    assert (start.time_s, start.stimulus.image) == (1.005, "cat.jpg")
    own = {"time_us": "Time", "x": "R POR X [px]", "y": "R POR Y [px]"}
    assert samples(read(path, ReadOptions(columns=own)))[0].tolist() == [1, 510, 300]


def test_neons_reference_image_is_read_in_its_own_pixels(tmp_path):
    ids, position = "section id,recording id", "gaze position in reference image"
    (tmp_path / "gaze.csv").write_text(
        f"{ids},timestamp [ns],gaze detected in reference image,"
        f"{position} x [px],{position} y [px]\ns,r,0,True,30,20\ns,r,5000000,False,,\n"
    )
    (tmp_path / "fixations.csv").write_text(
        f"{ids},start timestamp [ns],end timestamp [ns],fixation detected in reference image,"
        "fixation x [px],fixation y [px]\ns,r,0,5000000,True,31,21\n"
    )
    (path,) = find_inputs([tmp_path])
    recording = read(path, ReadOptions(fixations="tracker"))
    np.testing.assert_array_equal(samples(recording), [[0, 30, 20], [0.005, np.nan, np.nan]])
    assert fixations(recording).tolist() == [[0, 0.005, 31, 21]]
    assert starts(recording)[0].stimulus.image == f"{tmp_path.name}/reference_image.jpeg"


def test_the_media_of_one_tobii_stimulus_are_one_trial(tmp_path):
    header = "Recording timestamp|Gaze point X|Gaze point Y|Presented Stimulus name"
    header += "".join(f"|Presented Media {n}" for n in ("name", "width", "height"))
    header += "|Presented Media position X|Presented Media position Y"
    media = ["pair|a.jpg;b.jpg|400;400|300;300|0;500|0;0", "pair|b.jpg|400|300|500|0"]
    media.append("next|c.jpg|400|300|0|0")
    rows = [f"{10 * n}|{600 + n % 2}|100|{media[n // 20]}" for n in range(60)]
    (tmp_path / "a.tsv").write_text("\n".join([header, *rows]).replace("|", "\t"))
    study = gazegraph.analyze(tmp_path / "a.tsv", px_per_degree=30, scenes=False)
    found = study.viewings[["trial", "image", "dwell_ms"]].round().to_numpy().tolist()
    assert found == [[1, "a.jpg", 0], [1, "b.jpg", 400], [2, "c.jpg", 0]]


def test_options_that_an_export_overrules_are_named(lab):
    screen, gazepoint = Screen((800, 600)), lab / "gazepoint/User 1_fixations.csv"
    (note,) = read(gazepoint, ReadOptions(screen=screen, columns={"pupil": "LPD"})).notes
    assert note.startswith('--columns "pupil=LPD" is not used')
    (note,) = read(lab / "neon/gaze.csv", ReadOptions(screen=screen, coordinates="percent")).notes
    assert note.startswith("--coordinates is not used")
    with pytest.raises(GazegraphError, match="Leave out --eye"):
        read(gazepoint, ReadOptions(screen=screen, eye="left"))


def test_a_reports_trial_without_fixations_is_named(tmp_path):
    text = "TRIAL_INDEX,CURRENT_FIX_DURATION,CURRENT_FIX_X,CURRENT_FIX_Y\n1,.,.,.\n2,200,9,9\n"
    (tmp_path / "report.csv").write_text(text)
    (note,) = read(tmp_path / "report.csv").notes
    assert note.endswith("see its row 2.")
