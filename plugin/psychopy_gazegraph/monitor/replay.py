"""A study's trials as the monitor's frames, at any instant that the page asks for."""

import math
import threading
from bisect import bisect_left
from collections.abc import Awaitable, Callable
from functools import cache, lru_cache, partial

import numpy as np
from starlette.concurrency import run_in_threadpool

from gazegraph.classify.whole_study import understand
from gazegraph.drawing import frame, layers, panels, screen
from gazegraph.drawing.shapes import Box
from gazegraph.drawing.trial_view import Graphs, Scope, TrialView, found
from gazegraph.errors import GazegraphError
from gazegraph.inputs import Detection
from gazegraph.io.options import ReadOptions
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import Viewing
from gazegraph.report.overview import Overview
from gazegraph.report.prediction import predicted_path
from gazegraph.study.samples import SampleReader
from gazegraph.study.study import Study
from psychopy_gazegraph.monitor import health
from psychopy_gazegraph.monitor.background import Background
from psychopy_gazegraph.monitor.pools import recorded_graphs
from psychopy_gazegraph.monitor.server import Frame, Gallery, ViewRequest

_TRAIL_POINTS = 60
_STALE_S = 0.1


class Replay:
    def __init__(self, study: Study, read: ReadOptions) -> None:
        self.gallery = Gallery()
        self._study, self._samples, self._background = study, SampleReader(read), Background()
        self._lock = threading.Lock()
        self._box = cache(self._make_box)
        self._graphs = lru_cache(maxsize=16)(self._make_graphs)

    def greeting(self) -> Frame:
        trials = [
            {
                "observer": trial.observer,
                "image": trial.image,
                "name": " · ".join(filter(None, (trial.observer, trial.name, trial.image))),
                "duration_s": trial.end_s - trial.start_s,
                "radius_deg": trial.settings.radius_deg,
            }
            for trial in self._study.all_trials
        ]
        return {"trials": trials}

    def watch(self) -> Callable[[ViewRequest], Awaitable[Frame]]:
        return lambda request: run_in_threadpool(self.frame, request)

    def frame(self, request: ViewRequest) -> Frame:
        trials = self._study.all_trials
        with self._lock:
            return self._frame(trials[(request.trial or 0) % len(trials)], request)

    def _scene_of(self, viewing: Viewing) -> Scene:
        return self._study.scenes[viewing.stimulus.image]

    def _frame(self, trial: Trial, request: ViewRequest) -> Frame:
        own_deg = trial.settings.radius_deg
        radius_deg = None if request.radius_deg == own_deg else request.radius_deg
        at_end = request.time_s >= trial.end_s - trial.start_s
        time_s = trial.end_s if at_end else trial.start_s + request.time_s
        graphs = partial(self._graphs, scope=request.scope, radius_deg=radius_deg, at_end=at_end)
        view = TrialView(trial, time_s, request.scope, graphs)
        scene = self._scene_of(trial.viewings[0])
        box = self._box(scene.image) if trial.is_one_image else screen.screen_box(trial)

        done, notices, findings = True, [], {}
        for viewing in (v for v in trial.viewings if v is trial.picture or v.was_on(view.time_s)):
            own = self._scene_of(viewing)
            if own.picture and done:  # one at a time, as the work on another image would end it
                done, unusable, failure = self._background.get(understand, own)
                notices += [f"No detections: {unusable or failure}"] if unusable or failure else []
            findings[viewing] = _findings(view, viewing, own)
        shown = frame.describe(view, box, {v: own[0] for v, own in findings.items()}, request.heat)
        # After binning again, the verdict would be about other ROIs.
        shown["verdict"] = findings[trial.picture][1] if trial.picture and not radius_deg else None
        picture = screen.backdrop(trial, view.time_s, lambda v: self._scene_of(v).picture)
        shown["picture"] = self.gallery.link(picture)
        shown["subtitle"] += "" if trial.onsets_known else " · times are summed durations"
        if request.predicted and not trial.is_one_image:
            notices.append("No predicted path: the model takes one image alone.")
        elif request.predicted:
            predicted, path, problem = self._background.get(predicted_path, scene)
            shown["layers"]["predicted"], done = layers.predicted(path or []), done and predicted
            notices += [f"No predicted path: {problem}"] if problem else []
        try:
            trail = self._trail(trial, view.time_s)
        except GazegraphError as error:
            trail, notices = [], [f"No gaze trail: {error}"]
        differs = f"This differs from the recording, which has {own_deg:g}°."
        return {
            "scene": shown,
            "trail": layers.trail(trail, box),
            "time_s": request.time_s,
            "steps_s": _steps_s(trial, time_s),
            "health": health.of_trial(trial),
            "notice": " ".join(notices),
            "rebinned": f"Binned again at {radius_deg:g}°. {differs}" if radius_deg else "",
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
        return Overview(self._study.scenes[image]).box

    def _make_graphs(
        self, viewing: Viewing, scope: Scope, radius_deg: float | None, at_end: bool
    ) -> Graphs:
        return recorded_graphs(self._scene_of(viewing), viewing, scope, radius_deg, at_end)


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
