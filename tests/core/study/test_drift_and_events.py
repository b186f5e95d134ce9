import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gazegraph
from gazegraph import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.inputs import GazeCheck, TrialEnd, TrialStart
from gazegraph.io.recording import Recording
from gazegraph.report.methods import paragraph
from gazegraph.settings import Settings
from gazegraph.study.drift import drifts
from gazegraph.study.loading import trials_of
from gazegraph.study.options import AnalysisOptions
from labrecorder import MARKERS, TRACKER, xdf
from layouts import stream
from listening_study import ANIMAL, CENTRE, THING, analyze, trial_samples
from psychopy_gazegraph.coder.check import judge


def test_drift_is_taken_from_the_cross_within_its_bound(tmp_path):
    looks = [(0.3, CENTRE), (1, (290, 300))]
    trials = [trial_samples(looks), trial_samples(looks), trial_samples([(0.3, None), *looks])]
    table = pd.concat(
        own.assign(trial=number, x=own["x"] + drift_px)
        for number, own, drift_px in zip((1, 2, 3), trials, (30, 90, 30), strict=True)
    )
    study = analyze(tmp_path, table, drift="cross", screen_px=(1000, 600), bin_ms=2000)
    assert study.trials["drift"].tolist() == [
        "corrected",
        "over the limit",
        "no fixation at the start",
    ]
    assert_allclose(
        study.trials[["drift_x_px", "drift_deg"]], [[-30, 1], [0, 3], [0, np.nan]], atol=0.5
    )
    assert study.fixations.groupby("trial")["defined_roi"].last().tolist() == ["animal", "", ""]
    assert_allclose(study.timecourse.query("roi == 'animal'")["share"], [1 / 1.3, 0, 0])
    assert study.samples(trial=1)["x"].median() == pytest.approx(290, abs=1)
    assert any("over the limit (gaze: trial 2)" in note for note in study.notes)


def test_drift_is_taken_from_the_last_gaze_check():
    left_over = judge(np.array([(-30.0, 15)] * 5), 30, correct=False).error_px
    inputs = [
        TrialStart(0),
        TrialEnd(1),
        GazeCheck(2, 1.1, error_px=left_over),
        TrialStart(3),
        TrialEnd(4),
    ]
    recording = Recording("a", inputs, Screen(px_per_degree=30))
    found = drifts(recording, trials_of(recording, Settings()), AnalysisOptions(drift="check"))
    assert [own[:2] for own in found] == [(0, 0), (-30, 15)]


@pytest.mark.parametrize(("eye", "first_px"), [("both", (3.45, -14.8)), ("left", (10.8, -21))])
def test_eyelinks_drift_check_brings_gaze_to_its_target(data, eye, first_px):
    path = data / "lab_files" / "eyelink" / "bino1000.asc"
    raw, mended = (
        gazegraph.analyze(path, eye=eye, drift=drift, scenes=False) for drift in (None, "eyelink")
    )
    assert_allclose(mended.trials[["drift_x_px", "drift_y_px"]].iloc[0], first_px)
    before, after = (
        np.hypot(
            *(own.fixations.query("index == 0")[["screen_x", "screen_y"]].values - (512, 384)).T
        )
        for own in (raw, mended)
    )
    assert after.mean() < before.mean() / 2


def test_peak_velocities_are_near_eyelinks_own(data):
    path = data / "lab_files" / "eyelink" / "monoRemote500.asc"
    lines = [line.split() for line in path.read_text().splitlines() if line.startswith("ESACC")]
    theirs = pd.DataFrame(
        [(float(w[2]) / 1000, float(w[10])) for w in lines], columns=["onset_s", "peak"]
    )
    ours = gazegraph.analyze(path, scenes=False).saccades.query(
        "amplitude_deg > 2 and not has_blink"
    )
    both = pd.merge_asof(ours, theirs, on="onset_s", direction="nearest", tolerance=0.01).dropna(
        subset="peak"
    )
    assert len(both) > 150
    assert (
        (both["peak_velocity_deg_s"] / both["peak"]).quantile([0.1, 0.9]).between(0.95, 1.1).all()
    )


@pytest.fixture
def with_eeg(tmp_path):
    """The amplifier has a clock of its own, runs 0.2% fast, jitters, and drops 0.6 s."""
    looks = [(2, CENTRE), (3, ANIMAL), (0.2, None), (4.8, THING), (10, ANIMAL), (7, THING)]
    gaze = trial_samples(looks)
    gaze_s, eeg_s = 1000 + gaze["time_s"].to_numpy(), 1000.5 + np.arange(7000) / 250.5
    eeg_s = eeg_s[(eeg_s < 1009.7) | (eeg_s > 1010.3)]
    stamps_s = eeg_s - 400 + np.random.default_rng(0).normal(0, 0.003, len(eeg_s))
    eeg = stream("Cz", name="Amp", type="EEG", channel_format="float32", rate_hz=250)
    (tmp_path / "both.xdf").write_bytes(
        xdf(
            (TRACKER, gaze_s, gaze_s, gaze[["x", "y"]].to_numpy(), 0),
            (MARKERS, [1001], [1001], [b"go"], 0),
            (eeg, eeg_s, stamps_s, np.zeros((len(eeg_s), 1)), 400),
        )
    )
    (tmp_path / "rois.csv").write_text("roi,x0,y0,x1,y1\nthing,700,200,900,400\n")
    options = {"px_per_degree": 30, "coordinates": "pixels", "trial_start": "go", "scenes": False}
    return tmp_path / "both.xdf", options | {"rois": tmp_path / "rois.csv"}, eeg_s


def test_fixations_become_events_at_the_eegs_own_samples(with_eeg):
    mne = pytest.importorskip("mne")
    path, options, eeg_s = with_eeg
    study = gazegraph.analyze(path, mne_events=True, **options)
    events = study.mne_events
    assert events["index"].tolist() == [1, 2, 4]
    assert_allclose(eeg_s[events["sample"]], study.fixations["onset_s"][[1, 2, 4]], atol=0.003)
    assert any("1 fixation had no EEG" in note for note in study.notes)
    assert "placed among the EEG's samples" in paragraph(study)
    raw = mne.io.RawArray(np.zeros((1, len(eeg_s))), mne.create_info(1, 250, "eeg"), verbose=False)
    raw.set_annotations(mne.Annotations(events.onset, events.duration, events.description))
    epochs = mne.Epochs(raw, *mne.events_from_annotations(raw, verbose=False), verbose=False)
    assert epochs.events[:, 0].tolist() == events["sample"].tolist()
    assert (len(epochs["thing"].events), len(epochs["thing/after_blink"].events)) == (2, 1)


def test_an_eeg_stream_that_is_not_there_is_refused(with_eeg):
    path, options, _ = with_eeg
    with pytest.raises(GazegraphError, match=r'no streams named "Other".*"Amp"'):
        gazegraph.analyze(path, eeg_stream="Other", **options)
