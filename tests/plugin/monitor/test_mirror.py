"""The server's copy of the run is the pipeline's own, whatever becomes of the events."""

import pickle
from operator import attrgetter

import numpy as np
import pytest

from gaze import SCREEN, A, B, looks
from gazegraph.drawing.frame import Moment
from gazegraph.geometry import Stimulus
from gazegraph.images import ImageFolder, Picture
from gazegraph.inputs import Finding, Fixation, ImageMove, Mark, TrialEnd, TrialStart, Verdict
from gazegraph.pipeline.pipeline import Pipeline
from gazegraph.rois.regions import grid
from psychopy_gazegraph.monitor.changes import ROWS_A_STEP, Changes, Update
from psychopy_gazegraph.monitor.health import alarm
from psychopy_gazegraph.monitor.mirror import Mirror
from psychopy_gazegraph.monitor.relay import Live
from psychopy_gazegraph.monitor.server import ViewRequest

measured = attrgetter("onset_s", "offset_s", "x", "y", "linked", "regions", "pool_handle")


def unruly_run(random):
    """Give trials with late end markers, fixations taken back, and gaze off the image."""
    time_s = 0.0
    for number in range(1, 7):
        regions = tuple(grid("cell", 0, 0, 800, 600, 10, 15)) if number == 2 else ()
        yield TrialStart(time_s, Stimulus(f"{number % 2}.png", (800, 600)), regions=regions)
        for _ in range(random.integers(5, 150)):
            x, y = random.uniform(0, 900, 2).tolist()
            yield Fixation(time_s, np.nan, x, y)
            if random.random() < 0.9:
                yield Fixation(time_s, time_s + 0.2, x + 3, y)
            if random.random() < 0.1:
                yield Mark(time_s, "mark")
            time_s += 0.25
        yield TrialEnd(time_s - random.choice([0.1, 0.9]))
        yield Finding(time_s, number, verdict=Verdict(0.9, "action", "test"))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("dropped", [0, 0.02])
def test_the_mirror_ends_up_as_the_pipeline(seed, dropped):
    random = np.random.default_rng(seed)
    pipeline, changes, live, batches = Pipeline(SCREEN), Changes(), Live(SCREEN, None), []

    def step():
        patches = pickle.loads(pickle.dumps(changes.collect(pipeline, batches)))
        batches.clear()
        assert sum(len(patch.rows) for patch in patches) <= ROWS_A_STEP
        live.take(Update(pipeline.clock_s, None, None, patches, [], False))
        return patches

    inputs = list(unruly_run(random))
    for number, item in enumerate(inputs):
        batches.append((number, pipeline.push(item)))
        if random.random() < dropped and number < len(inputs) - 1:
            batches.pop()
        if random.random() < 0.3 and step() and random.random() < 0.3:
            live.frame(ViewRequest(random.choice(["viewing", "pool"])))  # half a snapshot draws too
    while step():
        pass
    for viewing in pipeline.viewings:
        story = live.mirror.stories[viewing.number]
        moment = Moment(story, viewing.end_s, "viewing")
        assert [(*measured(f), moment.roi_of(f)) for f in story.fixations] == [
            (*measured(f), f.roi) for f in viewing.fixations
        ]
        for history, graph in ((story.graph, viewing.graph), (story.pool, viewing.pool)):
            np.testing.assert_array_equal(history.rows, graph.snapshot().rows)
            assert list(history.merges) == graph.merges
        assert (story.marks, story.findings) == (viewing.marks, viewing.findings)
        assert story.heading.end_s == viewing.end_s
        assert story.regions_at(viewing.end_s) == list(viewing.regions.values())


def test_a_fixation_in_a_long_trial_costs_a_few_rows():
    pipeline, changes, mirror = Pipeline(SCREEN), Changes(), Mirror()
    for item in (TrialStart(0), *looks(*[A, B] * 1000)):
        pipeline.push(item)
    while patches := changes.collect(pipeline, []):
        for patch in patches:
            mirror.apply(patch)
    assert len(mirror.stories[1].fixations) == 2000
    events = pipeline.push(*looks(A, start_s=500))
    assert sum(len(patch.rows) for patch in changes.collect(pipeline, [(0, events)])) <= 5


def shown_after(*inputs, images=None, allowed=(), request=None):
    pipeline, live = Pipeline(SCREEN), Live(SCREEN, images)
    for item in inputs:
        pipeline.push(item)
    live.take(Update(pipeline.clock_s, None, None, Changes().collect(pipeline, []), allowed, False))
    return live.frame(request or ViewRequest()), list(live.gallery.pictures.values())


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
    assert served("x", allowed=[("x", Picture(private))]) == [Picture(private)]


def test_two_images_on_the_screen_can_each_be_chosen():
    both = [TrialStart(0, Stimulus(name), slot=name) for name in ("left", "right")]
    frame, _ = shown_after(*both, *looks(A), request=ViewRequest(trial=2))
    assert frame["slots"] == [[1, "left"], [2, "right"]]
    assert frame["scene"]["title"] == "right"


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
    live = Live(SCREEN, None)
    live.take(Update(0.0, None, None, [], [], closed))
    live.over = True
    frame = live.frame(ViewRequest())
    assert (frame["ended"], frame["alarm"] and frame["alarm"][0]) == (closed, expected)


def test_gaze_is_placed_on_an_image_where_it_has_moved_to():
    pipeline, changes, live = Pipeline(SCREEN), Changes(), Live(SCREEN, None)
    here, there = (Stimulus("a", (400, 400), (left, 0, 400, 400)) for left in (0, 500))
    for item in TrialStart(0, here), *looks(A), ImageMove(0.3, there), *looks(B, start_s=1):
        pipeline.push(item)
        live.take(Update(1.2, B, None, changes.collect(pipeline, []), [], False))
    assert live.frame(ViewRequest())["trail"][-1][:2] == (200, 200)
