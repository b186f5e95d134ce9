"""A study's trials as the monitor's frames, at any instant that the page asks for."""

import math
import threading
from bisect import bisect_left
from collections.abc import Awaitable, Callable
from functools import cache, cached_property, lru_cache, partial

import numpy as np
from starlette.concurrency import run_in_threadpool

from gazegraph.classify.whole_study import understand
from gazegraph.drawing import frame, layers, panels, screen
from gazegraph.drawing.shapes import Box
from gazegraph.drawing.trial_view import Graphs, Scope, TrialView, found
from gazegraph.errors import GazegraphError
from gazegraph.images import Picture
from gazegraph.inputs import Detection
from gazegraph.io.options import ReadOptions
from gazegraph.pipeline.clip_views import clip_frame
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import Viewing
from gazegraph.report.overview import Overview
from gazegraph.report.prediction import predicted_path
from gazegraph.study.samples import SampleReader
from gazegraph.study.study import Study
from psychopy_gazegraph.monitor import health, trial_list
from psychopy_gazegraph.monitor.background import Background
from psychopy_gazegraph.monitor.pools import recorded_graphs
from psychopy_gazegraph.monitor.server import Frame, Gallery, ViewRequest

_TRAIL_POINTS = 60
_STALE_S = 0.1
_SCOPE_WORDS = {
    "viewing": "this viewing",
    "pool": "all viewings so far",
    "study": "the whole study",
}


class Replay:
    def __init__(self, study: Study, read: ReadOptions) -> None:
        self.gallery = Gallery()
        self._study, self._samples, self._background = study, SampleReader(read), Background()
        self._lock = threading.Lock()
        self._box = cache(self._make_box)
        self._graphs = lru_cache(maxsize=16)(self._make_graphs)

    def greeting(self) -> Frame:
        return trial_list.listing(self._study.all_trials)

    def watch(self) -> Callable[[ViewRequest], Awaitable[Frame]]:
        return lambda request: run_in_threadpool(self.frame, request)

    def frame(self, request: ViewRequest) -> Frame:
        trials = self._study.all_trials
        with self._lock:
            return self._frame(trials[(request.trial or 0) % len(trials)], request)

    def _scene_of(self, viewing: Viewing) -> Scene:
        return self._study.scenes[viewing.stimulus.image]

    def _picture_of(self, viewing: Viewing) -> Picture | None:
        return self._scene_of(viewing).picture

    def _box_of(self, trial: Trial) -> Box:
        if not trial.is_one_image:
            return screen.screen_box(trial)
        stimulus = trial.viewings[0].stimulus
        known = screen.names_file(stimulus) or stimulus.extent or trial.screen.size_px
        return self._box(stimulus.image) if known else self._bare_box

    @cached_property
    def _bare_box(self) -> Box:
        """One frame for all the trials with no image, on a screen of unknown size."""
        trials = [trial for trial in self._study.all_trials if trial.screen.size_px is None]
        points = np.array([(f.x, f.y) for trial in trials for f in trial.fixations])
        return layers.frame(None, points, trials[0].px_per_degree)

    def _frame(self, trial: Trial, request: ViewRequest) -> Frame:
        scene = self._scene_of(trial.viewings[0])
        own_deg = (trial if request.scope == "viewing" else scene.pool).settings.radius_deg
        radius_deg = None if request.radius_deg == own_deg else request.radius_deg
        at_end = request.time_s >= trial.end_s - trial.start_s
        time_s = trial.end_s if at_end else trial.start_s + request.time_s
        graphs = partial(self._graphs, scope=request.scope, radius_deg=radius_deg, at_end=at_end)
        view = TrialView(trial, time_s, request.scope, graphs)
        box = self._box_of(trial)

        done, notices, boxes, verdicts = True, [], {}, {}
        for viewing in (v for v in trial.viewings if v is trial.picture or v.was_on(view.screen_s)):
            own = self._scene_of(viewing)
            if shown_frame := clip_frame(viewing, view.screen_s):
                shown_frame.expect_seeks()
            if own.picture and done:  # one at a time, as the work on another image would end it
                done, unusable, failure = self._background.get(understand, own)
                notices += [f"No detections: {unusable or failure}"] if unusable or failure else []
            boxes[viewing], verdicts[viewing] = _findings(view, viewing, own)
        shown = frame.describe(view, box, boxes, request.heat, self._picture_of)
        # After binning again, the verdict would be about other ROIs.
        shown["verdict"] = verdicts[trial.picture] if trial.picture and not radius_deg else None
        picture = screen.backdrop(trial, view.screen_s, self._picture_of)
        shown["picture"] = self.gallery.link(picture)
        shown["subtitle"] += "" if trial.onsets_known else " · times are summed durations"
        if request.scope != "viewing" and not any(
            screen.names_file(viewing.stimulus) for viewing in trial.viewings
        ):
            notices.append("This trial names no image, so its ROIs are pooled with no other's.")
        if request.predicted and (scene.is_clip or not trial.is_one_image):
            notices.append("No predicted path: the model takes one still image alone.")
        elif request.predicted:
            predicted, path, problem = self._background.get(predicted_path, scene)
            shown["layers"]["predicted"], done = layers.predicted(path or []), done and predicted
            notices += [f"No predicted path: {problem}"] if problem else []
        try:
            trail = self._trail(trial, view.time_s)
        except GazegraphError as error:
            trail, notices = [], [f"No gaze trail: {error}"]
        shown_deg, now_s = radius_deg or own_deg, view.time_s - trial.start_s
        shown["caption"] = _caption(view, shown, shown_deg)
        what = request.scope, f"{shown_deg:g} deg"
        return {
            "scene": shown,
            "trail": layers.trail(trail, box),
            "time_s": request.time_s,
            "steps_s": _steps_s(trial, time_s),
            "health": health.of_trial(trial),
            "notice": " ".join(notices),
            "rebinned": _about_radius(trial.settings.radius_deg, own_deg, radius_deg),
            "radius_deg": shown_deg,
            "file_names": {
                "picture": trial_list.file_name(trial, *what, f"{1000 * now_s:.0f} ms"),
                "video": trial_list.file_name(trial, *what),
            },
            "pending": not done,
        }

    def _trail(self, trial: Trial, time_s: float) -> list[complex]:
        """Return the gaze just before an instant. NaN is lost."""
        times_s, x, y, _ = self._samples.of(trial)
        first, stop = np.searchsorted(times_s, [time_s - layers.TRAIL_S, time_s], "right")
        rows = np.arange(stop - 1, first - 1, -((stop - first) // _TRAIL_POINTS + 1))[::-1]
        if not len(rows) or time_s - times_s[rows[-1]] > _STALE_S:
            return []
        return frame.in_frame(trial, x[rows], y[rows], times_s[rows[-1]])

    def _make_box(self, image: str) -> Box:
        scene = self._study.scenes[image]
        # An overview waits for the pooled ROIs, and so for the image model.
        return (0.0, 0.0, *scene.size) if scene.size else Overview(scene).box

    def _make_graphs(
        self, viewing: Viewing, scope: Scope, radius_deg: float | None, at_end: bool
    ) -> Graphs:
        return recorded_graphs(self._scene_of(viewing), viewing, scope, radius_deg, at_end)


def _about_radius(trial_deg: float, own_deg: float, chosen_deg: float | None) -> str:
    """`own_deg` is the radius that the ROIs in view were found with: the trial's or the pool's."""
    if chosen_deg:
        whose = "recording" if own_deg == trial_deg else "study"
        differs = f"This differs from the {whose}, which has {own_deg:g}°."
        return f"Binned again at {chosen_deg:g}°. {differs}"
    return (
        ""
        if own_deg == trial_deg
        else f"Pooled at {own_deg:g}°. This trial was recorded at {trial_deg:g}°."
    )


def _caption(view: TrialView, scene: Frame, radius_deg: float) -> list[str]:
    """Return the lines under a saved picture."""
    trial = view.trial
    when = f"{view.time_s - trial.start_s:.2f} of {trial.end_s - trial.start_s:.2f} s"
    return [
        f"{scene['title']} · {scene['subtitle']}",
        f"{when} · ROIs of {_SCOPE_WORDS[view.scope]}, radius {radius_deg:g}°",
    ]


def _findings(
    view: TrialView, viewing: Viewing, scene: Scene
) -> tuple[tuple[Detection, ...], panels.Panel | None]:
    """Return what the live run had found by then or, failing that, what `analyze` finds.

    A verdict names two ROIs by their final ids, so the pair is left out where those may not hold.
    """
    if view.scope != "viewing":
        return scene.detections, panels.verdict(
            scene.verdict, "all observers", view.scope == "study"
        )
    at_end = view.time_s >= view.trial.end_s
    detections, verdict = found(viewing, math.inf if at_end else view.time_s)
    if not any(finding.detections is not None for finding in viewing.findings):
        detections = scene.detections
    if at_end or not any(finding.verdict for finding in viewing.findings):
        return detections or (), panels.verdict(viewing.verdict, "the whole viewing", at_end)
    return detections or (), panels.verdict(verdict, "this viewing so far")


def _steps_s(trial: Trial, time_s: float) -> list[float]:
    """Return the middles of the fixations before and after an instant, timed from the onset."""

    def middle_s(i: int) -> float:
        if not 0 <= i < len(trial.fixations):
            return 0.0 if i < 0 else trial.end_s - trial.start_s
        return trial.fixations[i].onset_s + trial.fixations[i].duration_s / 2 - trial.start_s

    places, now_s = range(len(trial.fixations)), time_s - trial.start_s
    before, after = (bisect_left(places, now_s + edge_s, key=middle_s) for edge_s in (-1e-4, 1e-4))
    return [middle_s(before - 1), middle_s(after)]
