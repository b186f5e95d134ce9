"""The examples of what trackers and other experiments send."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gazegraph
from gazegraph.events import Event
from layouts import stream
from manual.examples import runs
from manual.study import labrecorder_file

pytestmark = pytest.mark.usefixtures("folder")
GEOMETRY = {"screen_px": (1920, 1080), "px_per_degree": 30, "scenes": False}


def marked(markers, looks, **options):
    path = labrecorder_file(Path("s01.xdf"), looks, markers.read().splitlines())
    return gazegraph.analyze(path, **GEOMETRY | options)


@runs("trackers.md", markers="key pressed")
def test_markers_cut_a_trial_and_place_its_image(markers):
    study = marked(markers, [(4, (760, 390))])
    (row,) = study.fixations.itertuples()
    assert (row.observer, row.image) == ("s01", "coffee.png")
    assert (row.x, row.y, row.duration_ms) == pytest.approx((100, 50, 2000), abs=1)
    assert study.marks["text"].tolist() == ["key pressed"]


@runs("trackers.md", markers="stimulus_off")
def test_markers_bring_up_and_take_away_stimuli(markers):
    viewings = marked(markers, [(4, (380, 540))]).viewings.set_index("stimulus")
    assert viewings["trial_time_ms"].to_dict() == {"threat": 0, "probe": 1000}
    assert viewings["shown_ms"]["threat"] == 2000


@runs("video.md", markers="clip_time")
def test_markers_say_which_frame_was_shown(markers, clips):
    looks = [(1.5, (700, 500)), (1, (900, 500)), (1, (1100, 500)), (1, (700, 500))]
    times_s = marked(markers, looks, images="clips").fixations["media_s"]
    assert times_s.tolist() == pytest.approx([0, 0.5, 4.2, 0.5], abs=0.05)


@runs("trackers.md", command="--trial-start")
def test_plain_text_cuts_trials(command):
    labrecorder_file(Path("labrecorder.xdf"), [(3, (760, 390))], ["show coffee.png", "blank"])
    command.run("--no-report")
    (row,) = pd.read_csv("results/fixations.csv").itertuples()
    assert (row.x, row.y, row.duration_ms) == pytest.approx((100, 50, 1000), abs=1)


@runs("trackers.md", profile="[gaze.left]")
def test_a_labs_own_profile_reads_its_stream(profile):
    def rows_of(gaze):
        x, y = (gaze / (1920, -1080) + (0, 1)).T
        return np.column_stack([x - 0.01, y, np.ones_like(x), x * 0, x + 0.01, y])

    tracker = stream("LX", "LY", "LeftQuality", "", "", "", rate_hz=100)
    start = [{"event": "trial_start"}]
    labrecorder_file(Path("s01.xdf"), [(2, (480, 270))], start, tracker=tracker, rows_of=rows_of)
    study = gazegraph.analyze("s01.xdf", profile=profile.save("lab.toml"), **GEOMETRY)
    assert study.fixations[["x", "y"]].to_numpy().tolist() == [pytest.approx([480, 270], abs=1)]


@runs("trackers.md", sender="pylsl.StreamInfo", streams="gazegraph streams")
def test_a_labelled_stream_is_found_and_read(sender, streams):
    names = sender.run()
    printed = streams.run("--stream", "my tracker")
    names.clear()
    assert '"my tracker" (source id my-tracker-1' in printed
    assert "gaze samples" in printed and "in pixels from the top left" in printed


@runs("recording.md", event='"kind"')
def test_the_event_has_the_fields_of_an_event(event):
    fields = json.loads(event.read())
    assert fields.items() <= Event(**fields)._asdict().items()
