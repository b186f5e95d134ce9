import subprocess
import sys
from importlib.util import find_spec

import h5py
import numpy as np
import pytest

import gazegraph
from gazegraph import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.io import read
from gazegraph.io.options import ReadOptions
from recordings import fixations, samples, starts

# ioHub's own data store and event classes write the file, without its server or a window.
WRITE = """
import sys
import numpy as np
from psychopy.iohub.datastore import DataStoreFile
from psychopy.iohub.devices import experiment
from psychopy.iohub.devices.eyetracker import eye_events

store = DataStoreFile("s01_task_2027-01-02_10h30.00.000.hdf5", sys.argv[1], "w", {})
store.createOrUpdateExperimentEntry([0, "task", "", "", ""])
store.createExperimentSessionEntry(dict(code="pre", name="", comments="", user_variables="{}"))

def add(device, kind, **columns):
    kind.PARENT_DEVICE = type("Device", (), {"DEVICE_TYPE_STRING": device})
    store.updateDataStoreStructure(None, {kind.__name__: kind})
    rows = np.zeros(len(columns["time"]), kind.NUMPY_DTYPE)
    for name, values in dict(columns, experiment_id=1, session_id=1).items():
        rows[name] = values
    store.TABLES[kind.IOHUB_DATA_TABLE].append(rows)

window = dict(handle=4194307, pos=np.zeros(2), size=np.array([1280, 1024]), units="height")
add("experiment", experiment.LogEvent, time=[0], text=[f"Registered Win: {window}"])
add("experiment", experiment.MessageEvent, time=[1.01, 1.03], text=["on é.jpg".encode(), b"off"])
add("eyetracker", eye_events.MonocularEyeSampleEvent, time=[1, 1.01, 1.02, 1.03], eye=22,
    gaze_x=[0.25, 0, 0, 0.5], gaze_y=[0.25, 0, 0, -0.25], status=[0, 0, 2, 0])
add("eyetracker", eye_events.FixationEndEvent, time=[1.25], duration=0.25, eye=22,
    average_gaze_x=0.25, average_gaze_y=0.25)
store.close()
"""


@pytest.fixture(scope="module")
def current(tmp_path_factory):
    if not find_spec("psychopy"):
        pytest.skip("needs PsychoPy")
    folder = tmp_path_factory.mktemp("iohub")
    subprocess.run([sys.executable, "-c", WRITE, folder], check=True, timeout=200)
    return next(folder.glob("*.hdf5"))


def test_a_file_from_2013_takes_its_images_from_the_conditions(data):
    path = data / "lab_files/iohub/tobii_2013.hdf5"
    trials = gazegraph.analyze(path, px_per_degree=35).trials
    assert trials.image.tolist() == [
        f"{n}.jpg" for n in ("canal", "party", "fall", "swimming", "lake")
    ]
    assert (trials.samples.sum(), set(trials.observer)) == (8323, {"E1S01"})
    recording = read(path, ReadOptions(eye="left"))
    assert recording.screen == Screen((1280, 1024))
    with h5py.File(path) as file:
        rows = file["data_collection/events/eyetracker/BinocularEyeSampleEvent"][:]
    seen = np.where(np.isin(rows["status"], (40, 44)), np.nan, 1.0)
    assert np.isnan(seen[rows["left_gaze_x"] == -1]).all()
    expected = [640 + seen * rows["left_gaze_x"], 512 - seen * rows["left_gaze_y"]]
    np.testing.assert_allclose(samples(recording)[:, 1:].T, expected)


@pytest.mark.slow
def test_a_current_file_gives_gaze_in_pixels_from_its_windows_units(current):
    recording = read(current, ReadOptions(fixations="tracker", trial_start="on (.+)"))
    assert (recording.screen.size_px, recording.observer) == ((1280, 1024), current.stem)
    expected = [[1, 896, 256], [1.01, 640, 512], [1.02, np.nan, np.nan], [1.03, 1152, 768]]
    np.testing.assert_array_equal(samples(recording), expected)
    assert fixations(recording).tolist() == [[1, 1.25, 896, 256]]
    assert [(s.time_s, s.stimulus.image, s.observer) for s in starts(recording)] == [
        (1.01, "é.jpg", "")
    ]
    assert [start.time_s for start in starts(read(current))] == [1]


def test_other_hdf5_files_are_refused(tmp_path):
    h5py.File(tmp_path / "other.h5", "w").close()
    with pytest.raises(GazegraphError, match="no eye samples from ioHub"):
        read(tmp_path / "other.h5")


TIME_S = 10 + np.arange(200) / 200
X = np.repeat([-300.0, 300.0], 100) + np.arange(200) % 2
BOTH = {f"{side}_gaze_{a}": v for side in ("left", "right") for a, v in (("x", X), ("y", 100))}


def written(path, binocular=None, monocular=None, rows=(slice(None), slice(None))):
    """Write the columns that are read. Those not given hold 0."""
    own = ("gaze_x", "gaze_y", "gaze_z", "pupil_measure1")
    kinds = {
        "Binocular": (binocular, [f"{side}_{name}" for side in ("left", "right") for name in own]),
        "Monocular": (monocular, ["eye", *own]),
    }
    with h5py.File(path, "w") as file:
        file["session_meta_data"] = np.array([(1, b"s")], [("session_id", "u4"), ("code", "S9")])
        for (kind, (columns, names)), kept in zip(kinds.items(), rows, strict=True):
            if columns:
                fields = [(name, "f8") for name in ("time", "logged_time", *names)]
                table = np.zeros(200, [("session_id", "u4"), ("status", "u1"), *fields])
                for name, values in ({"session_id": 1, "time": TIME_S} | columns).items():
                    table[name] = values
                file[f"events/{kind}EyeSampleEvent"] = table[kept]
    return path


def analyzed(path):
    screen = {"screen_px": (1000, 800), "px_per_degree": 40, "coordinates": "pixels"}
    return gazegraph.analyze(path, scenes=False, **screen)


def assert_two_looks(study, samples=200, faults=""):
    trial = study.trials.iloc[0]
    assert (trial.samples, trial.faults) == (samples, faults)
    assert trial.lost_fraction <= (0.011 if faults else 0)
    np.testing.assert_allclose(study.fixations[["x", "y"]], [[200.5, 300], [800.5, 300]], atol=0.1)


def test_a_pickle_in_a_file_is_never_run(tmp_path):
    path, proof = written(tmp_path / "a.h5", BOTH), tmp_path / "ran"
    with h5py.File(path, "a") as file:
        for node in file, file["events"], file["events/BinocularEyeSampleEvent"]:
            node.attrs["TITLE"] = np.bytes_(f"cos\nmkdir\n(V{proof.as_posix()}\ntR.".encode())
    assert_two_looks(analyzed(tmp_path))
    assert not proof.exists()


def test_neons_optical_axes_give_only_the_pupil(tmp_path):
    axes = {"left_gaze_x": 0.6, "left_gaze_z": 0.8, "left_pupil_measure1": 3}
    axes["right_pupil_measure1"] = 4
    study = analyzed(written(tmp_path / "a.h5", axes, {"eye": 28, "gaze_x": X, "gaze_y": 100}))
    assert_two_looks(study)
    assert study.fixations.pupil.tolist() == [3.5, 3.5]
    with pytest.raises(GazegraphError, match="no gaze on the screen"):
        analyzed(written(tmp_path / "b.h5", axes))


def test_pupil_cores_two_tables_are_joined_without_its_rows_of_pupils(tmp_path):
    first = np.arange(200) < 100
    one = {"eye": 22, "gaze_x": np.where(first, np.nan, X), "gaze_y": 100, "pupil_measure1": 30}
    one["time"] = TIME_S + 0.002 * first
    assert_two_looks(analyzed(written(tmp_path / "a.h5", BOTH, one, (first, slice(None)))))


def test_with_the_status_unset_only_a_missing_pupil_is_lost_gaze(tmp_path):
    assert_two_looks(analyzed(written(tmp_path / "a.h5", BOTH | {"status": 255})))
    pupil = np.where(np.arange(200) // 20 == 2, 0, 4)
    closing = BOTH | {"status": 255, "left_pupil_measure1": pupil, "right_pupil_measure1": pupil}
    lost = analyzed(written(tmp_path / "b.h5", closing)).trials.lost_fraction[0]
    assert lost == pytest.approx(0.1)


@pytest.mark.parametrize(("wild", "logged"), [([199], 0), ([0], 0), ([50, 51], 0), (range(9), 1)])
def test_wild_timestamps_are_left_out(tmp_path, wild, logged):
    time_s = TIME_S + 264_000 * np.isin(np.arange(200), wild)
    path = written(tmp_path / "a.h5", BOTH | {"time": time_s, "logged_time": logged * TIME_S})
    assert_two_looks(analyzed(path), 200 - len(wild), "bad_timestamp")


@pytest.mark.parametrize(("pos", "size"), [("0., 0.", (800, 600)), ("560., 240.", None)])
def test_only_a_window_that_fills_the_screen_gives_its_size(tmp_path, pos, size):
    text = f"Registered Win: {{'pos': array([{pos}]), 'size': array([800, 600]), 'units': 'pix'}}"
    with h5py.File(written(tmp_path / "a.h5", BOTH), "a") as file:
        file["LogEvent"] = np.array([(0, text)], [("time", "f8"), ("text", "S200")])
    if size:
        assert read(tmp_path / "a.h5").screen.size_px == size
    else:
        with pytest.raises(GazegraphError, match="--screen-px"):
            read(tmp_path / "a.h5")


@pytest.mark.parametrize("moods", [["sad"], ["sad", "glad"]])
def test_a_condition_table_is_used_or_named_and_costs_no_markers(tmp_path, moods):
    probe = '{"event": "stimulus_on", "name": "probe", "kind": "shape", "rect": [0, 0, 9, 9]}'
    texts = [(10, '{"event": "trial_start"}'), (10.5, probe)]
    with h5py.File(written(tmp_path / "a.h5", BOTH), "a") as file:
        file["MessageEvent"] = np.array(texts, [("time", "f8"), ("text", "S200")])
        file["EXP_CV_1"] = np.array([(mood,) for mood in moods], [("mood", "S9")])
    study = analyzed(tmp_path / "a.h5")
    assert "probe" in set(study.viewings["stimulus"])
    named = any("2 rows for 1 trial" in note for note in study.notes)
    assert ("mood" in study.trials, named) == (len(moods) == 1, len(moods) == 2)
