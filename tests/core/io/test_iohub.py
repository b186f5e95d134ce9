import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
import tables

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
    with tables.open_file(str(path)) as file:
        rows = file.root.data_collection.events.eyetracker.BinocularEyeSampleEvent.read()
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
    tables.open_file(str(tmp_path / "other.h5"), "w").close()
    with pytest.raises(GazegraphError, match="no eye samples from ioHub"):
        read(tmp_path / "other.h5")
