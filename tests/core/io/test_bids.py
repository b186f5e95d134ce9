import gzip
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gazegraph
from asc import SCREEN, block
from gazegraph import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.images import ImageFolder
from gazegraph.inputs import GazeCheck, Mark, Samples, TrialEnd, TrialStart
from gazegraph.io import find_inputs, read
from gazegraph.io.bids.export import Dataset
from gazegraph.io.bids.runs import runs_of
from gazegraph.io.options import ReadOptions
from gazegraph.io.recording import Recording
from recordings import ends_s, fixations, samples, starts

GEOMETRY = ("--screen-px", "1024x768", "--screen-cm", "38x30", "--distance-cm", "67")


def export(paths, out, **options):
    assert Dataset(out, "task", "both", None).add_files(paths, ReadOptions(**options)) == []


def assert_same(first, again):
    for name in ("fixations", "trials", "rois", "transitions"):
        expected, found = (
            getattr(s, name).drop(columns="recording", errors="ignore") for s in (first, again)
        )
        pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize(
    ("pattern", "own"),
    [
        ("lab_files/eyelink/bino*0.asc", "detect"),
        ("lab_files/eyelink/mono2000.asc", "tracker"),
        ("lab_files/iohub/*.hdf5", "detect"),
        ("lab_files/neon/gaze.csv", "tracker"),
        ("lab_files/xdf/tobii4c.xdf", "detect"),
        ("lund2013/samples/TH34*", "detect"),
    ],
)
def test_real_recordings_read_back_the_same_with_no_options(data, tmp_path, pattern, own):
    options = {"fixations": own}
    options |= {"coordinates": "normalized"} if "xdf" in pattern else {}
    paths = find_inputs([data / pattern])
    export(paths, tmp_path, screen=Screen((1280, 1024), 33), **options)
    options |= {"screen_px": (1280, 1024), "px_per_degree": 33}
    assert_same(gazegraph.analyze(paths, **options), gazegraph.analyze(tmp_path))


def test_names_restarts_images_and_rois_read_back(tmp_path):
    Image.new("RGB", (400, 300)).save(tmp_path / "=é.png")
    (tmp_path / "rois.csv").write_text("name,left,top,width,height\nbox,0,0,150,150\n")
    rows = [
        f"{step / 100},{100 + step % 2},100,=é.png,{observer},{trial}\n"
        for observer, trial in (("s-1", "007"), ("s-1", "NA"), ("S1", "1"))
        for step in range(30)
    ]
    path = tmp_path / "gaze.csv"
    path.write_text("time_s,x,y,image,observer,trial\n" + "".join(rows), encoding="utf-8")
    options = {"rois": tmp_path / "rois.csv"}
    export([path], tmp_path / "out", screen=Screen(None, 30), **options)
    assert {p.name for p in (tmp_path / "out").glob("sub-*")} == {"sub-s1", "sub-S1x2"}
    first = gazegraph.analyze(path, tmp_path, px_per_degree=30, **options)
    assert_same(first, gazegraph.analyze(tmp_path / "out", tmp_path))
    with pytest.raises(GazegraphError, match="holds a dataset already"):
        export([path], tmp_path / "out", images=ImageFolder(tmp_path))


def test_files_of_one_name_in_two_folders_stay_two_observers(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "gaze.csv").write_text("time_s,x,y\n0,9,9\n")
    export(find_inputs([tmp_path]), tmp_path / "out")
    assert [read(path).observer for path in find_inputs([tmp_path / "out"])] == ["a/gaze", "b/gaze"]


def test_each_observer_of_a_stream_gets_a_run_with_drift_corrected():
    first = Samples(np.array([0.0, 1.0]), np.full(2, 10.0), np.full(2, 10.0))
    second = first._replace(time_s=np.array([2.0, 3.0]))
    inputs = [TrialStart(0, observer="a"), first, TrialEnd(1.5), GazeCheck(1.6, 1.0, (5.0, 0.0))]
    runs = runs_of(Recording("live", [*inputs, TrialStart(2, observer="b"), second]))
    found = [(run.observer, run.parts[0].x.tolist(), run.trials[0].end_s) for run in runs]
    assert found == [("a", [10, 10], 1.5), ("b", [15, 15], 4)]


@pytest.mark.slow
@pytest.mark.parametrize("geometry", [GEOMETRY, ()])
def test_the_official_validator_accepts_what_the_command_writes(cli, tmp_path, geometry):
    pytest.importorskip("bids_validator_deno")
    inside = ["MSG\t1000 !V IMGLOAD FILL a.jpg", 'MSG\t1100 "key"', "EFIX R 1000 1098 100 5 4 900"]
    (tmp_path / "s_01.asc").write_text(
        SCREEN + block(1000, [(5, 4), (None, None)] * 99, inside=inside)
    )
    (tmp_path / "only.csv").write_text("x,y,duration_ms\n9,9,200\n")
    out = tmp_path / "out"
    done = cli("export", tmp_path, "--out", out, "--fixations", "tracker", *geometry)
    assert done.returncode == 1
    assert 'only.csv" has no samples' in done.stderr
    validator = [sys.executable, "-c", "from bids_validator_deno import cli; cli()", out, "--json"]
    report = json.loads(subprocess.run(validator, capture_output=True, timeout=200).stdout)
    assert [issue for issue in report["issues"]["issues"] if issue["severity"] == "error"] == []
    assert report["summary"]["subjects"] == ["s01"]
    sidecar = json.loads(next(out.rglob("*_physio.json")).read_text())
    assert sidecar["SampleCoordinateSystem"] == ("gaze-on-screen" if geometry else "custom")


@pytest.fixture
def foreign(tmp_path):
    """Two eyes with timestamps in ms, and metadata inherited from the root."""
    shown = {"ScreenDistance": 0.67, "ScreenOrigin": ["top", "left"], "ScreenSize": [0.38, 0.3]}
    stem = "sub-07/beh/sub-07_task-a"
    files = {
        "dataset_description.json": {},
        "task-a_events.json": {"StimulusPresentation": shown | {"ScreenResolution": [1024, 768]}},
        "task-a_physio.json": {
            "Columns": ["timestamp", "x_coordinate", "y_coordinate"],
            "SamplingFrequency": 100,
            "StartTime": -0.01,
            "x_coordinate": {"Units": "pixel"},
        },
        "task-b_physio.json": {"Columns": []},
        "task-a_physioevents.json": {"Columns": ["onset", "duration", "trial_type"]},
        f"{stem}_recording-eye1_physio.json": {"RecordedEye": "left"},
        f"{stem}_recording-eye2_physio.json": {"RecordedEye": "right"},
        f"{stem}_recording-eye1_physio.tsv.gz": "5000\t10\t5\n5010\t14\t5\n5020\tn/a\tn/a\n",
        f"{stem}_recording-eye2_physio.tsv.gz": "5000\t20\t5\n5010\t24\t5\n5020\t24\t5\n",
        f"{stem}_recording-eye1_physioevents.tsv.gz": "5000\t0.02\tfixation\n5020\t0.01\tblink\n",
        f"{stem}_events.tsv": "onset\tduration\tstim_file\n0\t0.02\ta.jpg\n0.01\t0.01\tn/a\n",
    }
    (tmp_path / "sub-07/beh").mkdir(parents=True)
    for name, content in files.items():
        text = (content if isinstance(content, str) else json.dumps(content)).encode()
        (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    return tmp_path


def test_another_programs_dataset_is_read(foreign):
    (path,) = find_inputs([foreign])
    recording = read(path, ReadOptions(fixations="tracker"))
    assert (recording.observer, round(recording.screen.px_per_degree, 1)) == ("07", 31.5)
    assert samples(recording).tolist() == [[5, 15, 5], [5.01, 19, 5], [5.02, 19, 5]]
    assert fixations(recording).tolist() == [[5, 5.02, 12, 5]]
    (start,) = starts(recording)
    assert start.stimulus.image == "a.jpg"
    assert [start.time_s, *ends_s(recording)] == pytest.approx([5.01, 5.03])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"SampleCoordinateSystem": "eye-in-head"}, "not gaze on a screen"),
        ({"x_coordinate": {"Units": "mm"}}, "gaze in mm"),
        ({"Gazegraph": {"Format": 2}}, "newer gazegraph"),
        ({"Columns": None}, "malformed"),
        ({"StartTime": float("nan")}, "StartTime .* is no number"),
    ],
)
def test_metadata_that_cannot_be_followed_is_refused(foreign, change, message):
    next(foreign.rglob("*eye1_physio.json")).write_text(json.dumps(change))
    with pytest.raises(GazegraphError, match=message):
        read(find_inputs([foreign])[0])


def test_a_start_time_on_the_trackers_clock_is_refused(foreign):
    change = {"RecordedEye": "left", "StartTime": 5000}
    next(foreign.rglob("*eye1_physio.json")).write_text(json.dumps(change))
    with pytest.raises(GazegraphError, match=r"StartTime .* is 5000"):
        read(find_inputs([foreign])[0])


def test_the_trackers_messages_cut_trials_and_durations_may_be_in_ms(foreign):
    columns = {"Columns": ["timestamp", "duration", "trial_type", "message"]}
    (foreign / "task-a_physioevents.json").write_text(json.dumps(columns))
    rows = b"5000\t30\tfixation\tn/a\n5000\tn/a\tn/a\tshow a.jpg\n5020\tn/a\tn/a\tshow b.jpg\n"
    for eye in "12":
        name = f"sub-07/beh/sub-07_task-a_recording-eye{eye}_physioevents.tsv.gz"
        (foreign / name).write_bytes(gzip.compress(rows))
    options = ReadOptions(trial_start="show (.+)", fixations="tracker")
    recording = read(find_inputs([foreign])[0], options)
    shown = [(start.time_s, start.stimulus.image) for start in starts(recording)]
    assert shown == [(5, "a.jpg"), (5.02, "b.jpg")]
    assert fixations(recording)[:, :2].tolist() == [[5, 5.03]]


def test_events_that_are_no_trials_are_marks(foreign):
    rows = "0\t0.02\ta.jpg\tpicture\n0.01\t0\tn/a\tword\n0.02\tn/a\tb.jpg\tn/a\n"
    next(foreign.rglob("*_events.tsv")).write_text(
        "onset\tduration\tstim_file\ttrial_type\n" + rows
    )
    recording = read(find_inputs([foreign])[0], ReadOptions(coordinates="normalized"))
    marks = [(m.text, round(m.time_s, 3)) for m in recording.inputs if isinstance(m, Mark)]
    assert marks == [("word", 5.02), ("b.jpg", 5.03)]
    assert recording.notes[0].startswith("--coordinates is not used")
    assert recording.notes[1].endswith("no trials: 4.")


def test_time_0_and_the_rois_of_one_trial_read_back_where_time_counts_anew(tmp_path):
    (tmp_path / "rois.csv").write_text("name,left,top,width,height,trial\nbox,0,0,150,150,2\n")
    rows = [
        f"{ms},{(100 if ms < 0 else 400) + ms % 20 / 10},100,{image}\n"
        for image in "ab"
        for ms in range(-200, 300, 10)
    ]
    (tmp_path / "s.csv").write_text("time_ms,x,y,image\n" + "".join(rows))
    rois = tmp_path / "rois.csv"
    export([tmp_path / "s.csv"], tmp_path / "out", screen=Screen(None, 30), rois=rois)
    study = gazegraph.analyze(tmp_path / "out", scenes=False)
    assert study.visits.query("roi == 'box'")["trial"].tolist() == [2]
    assert [trial.origin_s for trial in study.all_trials] == [0, 0]
