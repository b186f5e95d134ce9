"""The examples that turn recordings into tables, tests and figures."""

import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gazegraph
from labrecorder import TRACKER
from layouts import stream
from listening_study import trial_samples
from manual.examples import runs
from manual.study import GROUPS, PLACES, TRIALS, labrecorder_file

pytestmark = pytest.mark.usefixtures("folder")


def result(name):
    return pd.read_csv(f"results/{name}.csv")


def dwell_on_the_face(visits, roi="face"):
    """Return the mean dwell of each group. They look there three times and twice, for 0.5 s."""
    own = visits[(visits["image"] == "astronaut.png") & (visits["roi"].astype(str) == roi)]
    return pytest.approx(own.groupby("group")["dwell_ms"].mean().tolist(), abs=100)


@runs("analysis.md", command="gazegraph analyze data", code="study.visits")
def test_the_command_and_python_give_the_same_tables(command, code):
    assert f"{TRIALS} trials, 0 of them poor" in command.run()
    assert "astronaut.png" in Path("results/report.html").read_text(encoding="utf-8")
    visits = result("visits")
    assert dwell_on_the_face(visits, "1") == [1500, 1000]
    shutil.rmtree("results")
    code.run()
    pd.testing.assert_frame_equal(result("visits"), visits)


@pytest.mark.slow
@runs("analysis.md", code="dask")
def test_a_dask_cluster_gives_the_same_tables(code):
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 1}
    with LocalCluster(**local, scheduler_kwargs={"scheduler_file": "scheduler.json"}) as cluster:
        code.run()
        assert cluster.scheduler.n_tasks > 0
    gazegraph.analyze("data").save("alone")
    pd.testing.assert_frame_equal(result("visits"), pd.read_csv("alone/visits.csv"))


@runs("editor.md", command="gazegraph analyze")
def test_drawn_rois_are_measured(command):
    Path("rois.csv").rename("my_rois.csv")
    command.run("--no-report")
    assert dwell_on_the_face(result("visits")) == [1500, 1000]


@runs("rois.md", pilot="analyze pilot", main="frozen.csv")
def test_a_pilots_rois_are_frozen_for_the_main_study(pilot, main):
    Path("pilot").mkdir()
    shutil.copy("data/s01.xdf", "pilot")
    pilot.run("--no-report")
    shutil.copy("pilot_results/discovered_rois.csv", "frozen.csv")
    main.run("--no-report")
    assert dwell_on_the_face(result("visits"), "face_1") == [1500, 1000]


@runs("monitor.md", code="figures.roi_graph")
def test_figures_are_drawn_in_matplotlib(code):
    names = code.run()
    assert names["left"].images and names["right"].images
    assert Path("astronaut.pdf").read_bytes().startswith(b"%PDF")


@runs("groups.md", command="--compare group")
def test_groups_are_compared_in_a_period(command):
    command.run("--no-report")
    tests = result("comparisons").query("measure == 'share'")
    assert set(zip(tests["period"], tests["design"], strict=True)) == {("response", "between")}
    assert result("timecourse")["time_ms"].max() == 1950


@runs("groups.md", settings="inputs = ")
def test_settings_come_from_a_file(settings):
    tests = gazegraph.analyze(settings=settings.save("study.toml"), scenes=False).comparisons
    dwell = tests.query("roi == 'face' and measure == 'dwell_ms'").set_index("period")
    assert dwell["difference"].to_dict() == pytest.approx({"early": -500, "late": 1000}, abs=100)


@runs("groups.md", table="Child,Item", rois="animal,", command="gaze.csv")
def test_infants_look_at_what_is_named(table, rois, command):
    beginning, trials = pd.read_csv(io.StringIO(table.read())), []
    for child in range(1, 7):
        for item, target, x in ("Dog", "Animate", 400), ("Cup", "Inanimate", 900):
            looks = [(16 + child / 10, (650, 380)), (5, (x, 380))]
            time_s, x, y = trial_samples(looks, 60).to_numpy().T
            cells = f"c0{child}", item, (1000 * time_s).round(), x, y, target
            trials.append(pd.DataFrame(dict(zip(beginning, cells, strict=True))))
    pd.concat([beginning, trials[0][len(beginning) :], *trials[1:]]).to_csv("gaze.csv", index=False)
    rois.save("rois.csv")
    command.run("--no-report")
    (row,) = result("comparisons").query("roi == 'animal' and measure == 'share'").itertuples()
    assert (row.design, row.n_a) == ("within", 6)
    assert row.difference == pytest.approx((21 - 16.35) / 5.5, abs=0.01)


@runs("groups.md", code="speech.csv")
def test_a_face_is_looked_at_while_it_speaks(code, clips, capsys):
    faces = "talk.mp4,left,0,0,400,450\ntalk.mp4,right,400,0,800,450\n"
    Path("faces.csv").write_text("image,name,x0,y0,x1,y1\n" + faces)
    speech = [
        ("talk.mp4", roi, time_ms, (roi == "left") == (time_ms < 2000))
        for roi in ("left", "right")
        for time_ms in range(0, 4000, 200)
    ]
    columns = ["image", "roi", "time_ms", "speaking"]
    pd.DataFrame(speech, columns=columns).to_csv("speech.csv", index=False)
    looks = "".join(f"{o},talk.mp4,0,2000,200,200\n{o},talk.mp4,2,2000,600,200\n" for o in GROUPS)
    Path("fixations.csv").write_text("observer,image,onset_s,duration_ms,x,y\n" + looks)
    shares = code.run()["course"].groupby("speaking")["share"].mean()
    assert shares.to_dict() == {False: 0, True: 1}
    assert capsys.readouterr().out.count(f"{2 / 2 ** len(GROUPS):.6f}") == 2  # the least p there is


@runs("groups.md", code="mne.Epochs")
def test_fixations_become_epochs(code):
    import mne

    eeg_s = 1000 + np.arange(1500) / 250
    eeg = stream("Cz", name="Amp", type="EEG", rate_hz=250), eeg_s, eeg_s, np.zeros((1500, 1)), 0
    start = {"event": "trial_start", "image": "astronaut.png", "rect": [0, 0, 512, 512]}
    face, helmet, _ = PLACES["astronaut.png"]
    looks = [(2, helmet), (1, face), (1, helmet), (1, face), (1, helmet)]
    path = labrecorder_file(Path("s01.xdf"), looks, [start], eeg)
    options = {"px_per_degree": 30, "rois": "rois.csv", "scenes": False}
    gazegraph.analyze(path, mne_events=True, **options).save("results")
    mne.io.RawArray(np.zeros((1, 1500)), mne.create_info(1, 250, "eeg")).save("eeg_raw.fif")
    assert code.run()["epochs"].events[:, 0] == pytest.approx([500, 1000], abs=10)


@runs("fixations.md", code="FixationDetector")
def test_the_detector_works_on_arrays(code):
    trial_samples([(0.5, (100, 100)), (0.5, (400, 100))]).to_csv("samples.csv", index=False)
    names = code.run()
    assert [fixation.x for fixation in names["fixations"]] == pytest.approx([100, 400], abs=1)
    assert names["paths"] == []


@runs("formats.md", command="gaze.xlsx")
def test_a_workbook_is_read_by_its_own_columns(command):
    samples = trial_samples([(0.5, (100, 100)), (0.5, (400, 100))]) * [1000, 1, 1]
    samples.to_excel("gaze.xlsx", header=["Timestamp", "Gaze X", "Gaze Y"], index=False)
    command.run("--no-report")
    assert result("fixations")["x"].tolist() == pytest.approx([100, 400], abs=1)


@runs("formats.md", export="gazegraph export", analyze="analyze bids")
def test_an_export_to_bids_reads_back(export, analyze):
    export.run()
    analyze.run("--no-report", "--rois", "rois.csv")
    assert len(result("trials")) == TRIALS
    assert dwell_on_the_face(result("visits")) == [1500, 1000]


@runs("recording.md", code="pyxdf")
def test_pyxdf_opens_a_recording(code):
    pytest.importorskip("pyxdf")
    (gaze,) = (own for own in code.run()["streams"] if own["info"]["name"] == [TRACKER.name])
    assert gaze["time_series"].shape == (320 * len(PLACES), 2)


@runs("trials.md", rois="banner")
def test_the_roi_file_has_every_shape(rois):
    mask = Image.new("L", (451, 300))
    mask.paste(255, (230, 215, 300, 280))
    mask.save("nose.png")
    visits = gazegraph.analyze("data/s01.xdf", rois=rois.save("rois.csv"), scenes=False).visits
    counts = visits.query("image == 'chelsea.png' and kind == 'defined'").set_index("roi")
    assert len(counts) == 4 + 3 * 4
    assert counts["fixations"][["face", "nose", "ear", "banner"]].tolist() == [6, 1, 0, 0]


@runs("trials.md", rois="ball,0,200")
def test_an_roi_moves_in_the_trials_of_one_block(rois):
    looks = "".join(f"{n},{block},0,2500,350,250\n" for n, block in enumerate(["moving", "still"]))
    Path("fixations.csv").write_text("trial,block,onset_s,duration_ms,x,y\n" + looks)
    study = gazegraph.analyze("fixations.csv", px_per_degree=30, rois=rois.save("rois.csv"))
    (row,) = study.visits.query("roi == 'ball'").itertuples()
    # It is 100 pixels wide, and passes at 300 pixels a second.
    assert (row.block, row.dwell_ms) == ("moving", pytest.approx(333, abs=20))


@runs("video.md", rois="speaker,ellipse")
def test_an_roi_follows_a_thing_in_a_clip(rois, clips):
    Path("fixations.csv").write_text("image,onset_s,duration_ms,x,y\ntalk.mp4,0,5900,220,325\n")
    options = {"px_per_degree": 30, "rois": rois.save("rois.csv"), "scenes": False}
    tracks = gazegraph.analyze("fixations.csv", "clips", **options).roi_tracks
    middles = tracks.query("roi == 'speaker'").set_index("time_s").eval("(x0 + x1) / 2")
    assert middles[[1.0, 5.0]].tolist() == pytest.approx([220, 400], abs=15)
