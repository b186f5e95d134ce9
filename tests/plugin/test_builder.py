import json
import shutil

import pandas as pd
import pytest

import gazegraph
from builder import run_psyexp
from psychopy_gazegraph.cli.new import command as new
from window import simulated_viewer

pytestmark = pytest.mark.slow
NO_CHECK = "del exp.flow[0]\n"


@pytest.fixture
def psyexp(tmp_path):
    new(tmp_path)
    return tmp_path / "free_viewing.psyexp"


def psychopy_rows(folder, column):
    rows = pd.read_csv(next((folder / "data").glob("*.csv")), dtype={column: str})
    return rows[rows[column].notna()].reset_index(drop=True)


def test_two_images_a_look_and_escape_agree_with_analyze(room, psyexp):
    if not shutil.which("xdotool"):
        pytest.skip("needs xdotool")
    changes = r"""
    change(exp.routines["gazeCheck"], targets="1", correct=True)
    change(part("viewing", "picture"), stopVal="60", pos="(-250, 0)", size="(400, 400)")
    change(part("viewing", "gaze"), image="picture", shapes="spot", endOnLook=True, endRoi="spot",
           lookTime="$0.1 if trials.thisN < 2 else 99",
           overlay="always", observer="O'Neil \\ \"x\" %s")
    add("viewing", "GazeGraphComponent", "other", image="second")
    add("viewing", "ImageComponent", "second", image="images/coffee.png", pos="(300, 0)",
        size="(300, 200)", stopVal="60")
    add("viewing", "PolygonComponent", "spot", shape="rectangle", size="(1280, 720)", opacity="0.1",
        startVal="0.7", stopVal="59")
    add("viewing", "CodeComponent", "leave", **{"Each Frame":
        "if trials.thisN == 2 and t > 1: os.system('xdotool mousemove 600 300 key Escape')"})
    """
    with simulated_viewer(room):
        done = run_psyexp(psyexp, room, changes)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "useFBO=True" in psyexp.with_name("compiled.py").read_text(encoding="utf-8")
    study = gazegraph.analyze(psyexp.parent / "data")
    trials = study.trials.set_index("trial")
    assert set(trials["observer"]) == {'O\'Neil \\ "x" %s'}
    assert trials["faults"].str.contains("interrupted").tolist() == [False, False, True]
    assert trials["duration_ms"].lt(50_000).all()
    assert trials["accuracy_deg"].notna().all()
    for name, stimulus in ("gaze", "picture"), ("other", "second"):
        theirs = psychopy_rows(psyexp.parent, f"{name}.recording")
        whole = trials.loc[theirs[f"{name}.trial"]]
        own = study.viewings[study.viewings["stimulus"] == stimulus]
        assert theirs[f"{name}.trial"].tolist() == own["trial"].tolist() == [1, 2, 3]
        for column in "fixations", "lost_fraction", "recording":
            assert theirs[f"{name}.{column}"].tolist() == pytest.approx(whole[column].tolist())
        for column in "image", "verdict", "dwell_ms":
            assert theirs[f"{name}.{column}"].tolist() == pytest.approx(own[column].tolist())
        assert theirs[f"{name}.transitions"].tolist() == own["viewing_transitions"].tolist()
    spot = study.visits[study.visits["roi"] == "spot"]
    assert theirs["gaze.spot.dwell_ms"].tolist() == pytest.approx(spot["dwell_ms"].tolist())


@pytest.mark.long
def test_pilot_mode_takes_the_mouse_and_the_models_can_be_switched_off(room, psyexp):
    changes = NO_CHECK + 'change(part("viewing", "picture"), stopVal="0.6")\n'
    changes += 'change(part("viewing", "gaze"), scenes=False)\n'
    changes += 'change(part("fixation", "cross"), stopVal="5", stopType="duration (frames)")'
    unmeasured = room | {"HOME": str(psyexp.parent)}
    done = run_psyexp(psyexp, unmeasured, changes, "--pilot")
    assert done.returncode == 0, done.stdout + done.stderr
    assert not list((psyexp.parent / "data").glob("*.xdf"))
    trials = gazegraph.analyze(psyexp.parent / "mouse_pilot", scenes=False).trials
    assert len(trials) == 5 and trials["verdict"].isna().all()
    assert (trials["samples"] > 0).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            'change(part("viewing", "gaze"), image="pic")',
            'no visual component "pic". Name one of: picture',
        ),
        ('change(exp.settings, Monitor="testMonitor")', "made-up width of 30 cm"),
        ('import psychopy; psychopy.__version__ = "2024.1.4"', "PsychoPy 2024.1.4 is too old"),
        ("", "stream"),
    ],
)
@pytest.mark.long
def test_a_mistake_stops_the_experiment_before_the_first_trial(room, psyexp, change, cause):
    done = run_psyexp(psyexp, room, change)
    assert done.returncode != 0
    assert cause in done.stderr.partition("gazegraph: ")[2]
    assert "Traceback" not in done.stderr
    assert not list(psyexp.parent.rglob("*.xdf"))


@pytest.mark.long
def test_the_stock_roi_and_hdf5_file_work_through_iohub(room, psyexp):
    changes = r"""
    exp.flow.clear()
    exp.routines.clear()
    calibration = kinds["EyetrackerCalibrationRoutine"](exp)
    exp.flow.addRoutine(exp.addStandaloneRoutine("calibration", calibration), 0)
    exp.flow.addRoutine(exp.addRoutine("look"), 1)
    offered = exp.settings.params["eyetracker"].allowedVals  # labels until PsychoPy 2025.1
    change(exp.settings, eyetracker=next(v for v in offered if "lsl" in v.lower()), Units="height")
    change(exp.settings, **{"Save hdf5 file": True})
    add("look", "EyetrackerRecordComponent", "record", stopVal="4")
    add("look", "RegionOfInterestComponent", "roi", shape="rectangle", pos="(0.5, 0.25)",
        size="(0.2, 0.2)", stopVal="4")
    add("look", "CodeComponent", "steer", **{
        "Before Experiment": "from psychopy_gazegraph.simulator.mouse import MouseTracker, Screen\n"
            "eye = MouseTracker(Screen((1280, 720), 30))\neye.move_to(200, 500)\ninside = []",
        "Each Frame": "eye.move_to(*((1000, 180) if 1 < t < 3 else (200, 500)))\n"
            "inside.extend([t] * (1 < t < 3))",
        "End Routine": "thisExp.addData('sent_s', inside[-1] - inside[0])",
    })
    """
    done = run_psyexp(psyexp, room, changes)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "maker's own software" in done.stdout + done.stderr
    row = psychopy_rows(psyexp.parent, "roi.timesOn").iloc[0]
    on_s, off_s = (json.loads(row[f"roi.times{edge}"]) for edge in ("On", "Off"))
    assert sum(off_s) - sum(on_s) == pytest.approx(row["sent_s"], abs=0.4)
    stored = next((psyexp.parent / "data").glob("*.hdf5"))
    for source in "detect", "tracker":
        geometry = {"screen_px": (1280, 720), "px_per_degree": 30}
        found = gazegraph.analyze(stored, fixations=source, **geometry).fixations
        inside = found[(found["x"] - 1000).abs() + (found["y"] - 180).abs() < 3]
        assert inside["duration_ms"].sum() / 1000 == pytest.approx(row["sent_s"], abs=0.4)
