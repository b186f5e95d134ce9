"""The live monitor's server runs a copy of the pipeline."""

import io
import pickle
from base64 import b64decode
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from gaze import SCREEN, A, B, C, looks, samples
from gazegraph.geometry import Stimulus
from gazegraph.images import ImageFolder, Picture
from gazegraph.inputs import ImageMove, TrialEnd, TrialStart
from gazegraph.pipeline.pipeline import Pipeline
from gazegraph.rois.regions import rectangle
from gazegraph.rois.tracks import Track
from psychopy_gazegraph.monitor.health import alarm
from psychopy_gazegraph.monitor.relay import Live
from psychopy_gazegraph.monitor.server import ViewRequest
from psychopy_gazegraph.monitor.update import Update


def test_a_copy_made_in_mid_trial_goes_on_as_the_pipeline_does():
    pipeline, gaze = Pipeline(SCREEN), samples((A, 0.4), (B, 0.4), (C, 0.4))
    for item in TrialStart(0), gaze.part(0, 300):
        pipeline.push(item)
    copy = pickle.loads(pickle.dumps(pipeline))
    assert repr(copy.push(gaze.part(300))) == repr(pipeline.push(gaze.part(300)))
    assert len(copy.trials[0].fixations) == 3


def shown_after(*inputs, images=None, **asked):
    live = Live(Pipeline(SCREEN), images)
    live.take(Update(list(inputs), 0.0, B, None, False))
    return live.frame(ViewRequest(**asked)), list(live.gallery.pictures.values())


def test_a_marker_cannot_name_a_picture_outside_the_study(tmp_path):
    (tmp_path / "study").mkdir()
    own, private = tmp_path / "study" / "own.png", tmp_path / "private.png"
    own.touch()
    private.touch()

    def served(name, **options):
        return shown_after(TrialStart(0, Stimulus(name, path=name)), *looks(A), **options)[1]

    images = ImageFolder(own.parent)
    assert served(str(private), images=images) == served("../private.png", images=images) == []
    assert served("own.png", images=images) == [Picture(own)]


def test_two_images_are_shown_on_their_whole_screen():
    both = [
        TrialStart(0, Stimulus(n, rect=(x, 0, 400, 400)), slot=n) for n, x in (("l", 0), ("r", 500))
    ]
    frame, (picture,) = shown_after(*both, *looks(A, B))
    assert (frame["scene"]["title"], frame["scene"]["box"]) == ("l + r", (0, 0, 1280, 720))
    assert frame["scene"]["matrix"]["counts"] == [[0, 1], [0, 0]]
    assert [row["name"] for row in frame["scene"]["rois"]["rows"]] == ["l", "r", "l.1", "r.1"]
    assert picture.load().shape == (720, 1280, 3)


def pair(time_s, **images):
    """Return a trial with one picture under A and one under B. a.png has an ROI."""
    stimuli = tuple(
        Stimulus(image, (400, 400), (x, 0, 400, 400), name=name)
        for (name, image), x in zip(images.items(), (0, 500), strict=True)
    )
    name = next(name for name, image in images.items() if image == "a.png")
    eyes = replace(Track.still(rectangle("eyes", 150, 150, 100, 100)), on=name)
    return TrialStart(time_s, stimuli=stimuli, tracks=(eyes,))


def test_all_so_far_counts_a_picture_in_any_place_and_role_as_its_pooled_rois_do():
    first = pair(0, threat="c.png", neutral="a.png"), *looks(A, B, B), TrialEnd(1)
    second = pair(2, threat="a.png", neutral="b.png"), *looks(A, B, start_s=2), TrialEnd(3)
    frame, _ = shown_after(*first, *second, scope="pool")
    assert {row["name"]: row["fixations"] for row in frame["scene"]["rois"]["rows"]} == {
        **dict.fromkeys(("threat", "threat.eyes", "threat.1"), 3),
        **dict.fromkeys(("neutral", "neutral.1"), 1),
    }


def test_the_heat_on_two_pictures_has_one_scale():
    start = pair(0, threat="a.png", neutral="b.png")
    frame, _ = shown_after(start, *looks(A, A, A, A, B), TrialEnd(2), heat=True)
    (raster,) = frame["scene"]["layers"]["heat"]
    levels = np.array(Image.open(io.BytesIO(b64decode(raster.png))))
    assert levels[:, 36:].max() / levels[:, :36].max() == pytest.approx(1 / 4, abs=0.01)


def test_a_screen_with_no_image_awaits_no_verdict_and_counts_fixations_out_of_view():
    scene = shown_after(TrialStart(0), *looks(A, (5000, 200)), TrialEnd(1))[0]["scene"]
    assert not scene["has_verdict"]
    assert scene["layers"]["fixations"][-1].text == "1 fixation outside the figure"


@pytest.mark.parametrize(
    ("status", "error", "expected"),
    [
        *((status, None, f"Gaze {status}") for status in ("lost", "frozen", "late")),
        ("no_data", None, "No data"),
        ("disconnected", None, "Tracker disconnected"),
        ("ok", "the disk is full", "Not recording"),
        ("blink", None, None),
    ],
)
def test_every_fault_but_a_blink_raises_an_alarm(status, error, expected):
    raised = alarm({"status": status, "recording_error": error})
    assert (raised and raised[0]) == expected


@pytest.mark.parametrize(
    ("closed", "expected"), [(True, None), (False, "The experiment has stopped")]
)
def test_the_end_of_a_run_is_an_alarm_only_if_it_was_not_closed(closed, expected):
    live = Live(Pipeline(SCREEN), None)
    live.take(Update([], 0.0, None, None, closed))
    live.over = True
    frame = live.frame(ViewRequest())
    assert (frame["ended"], frame["alarm"] and frame["alarm"][0]) == (closed, expected)


def test_gaze_is_placed_on_an_image_where_it_has_moved_to():
    here, there = (Stimulus("a", (400, 400), (left, 0, 400, 400)) for left in (0, 500))
    frame, _ = shown_after(
        TrialStart(0, here), *looks(A), ImageMove(0.3, there), *looks(B, start_s=1)
    )
    assert frame["trail"][-1][:2] == (200, 200)
