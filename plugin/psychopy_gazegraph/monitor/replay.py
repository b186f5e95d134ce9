"""A study's trials as the monitor's frames, at any instant that the page asks for."""

import math
import threading
from bisect import bisect_left
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cache, lru_cache

from starlette.concurrency import run_in_threadpool

from gazegraph.classify.whole_study import understand
from gazegraph.drawing import layers, panels
from gazegraph.drawing.frame import Moment
from gazegraph.drawing.shapes import Box
from gazegraph.drawing.trial_view import Story
from gazegraph.errors import GazegraphError
from gazegraph.inputs import Detection
from gazegraph.io.options import ReadOptions
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.viewing import Viewing
from gazegraph.report.overview import Overview, screen_px
from gazegraph.report.prediction import predicted_path
from gazegraph.rois.snapshot import Snapshot
from gazegraph.study.study import Study
from psychopy_gazegraph.monitor import health
from psychopy_gazegraph.monitor.background import Background
from psychopy_gazegraph.monitor.server import Frame, Gallery, ViewRequest
from psychopy_gazegraph.monitor.trails import Trails


class Replay:
    def __init__(self, study: Study, read: ReadOptions) -> None:
        self.gallery = Gallery()
        self._study, self._trails, self._background = study, Trails(read), Background()
        self._lock = threading.Lock()
        self._box = cache(self._make_box)
        self._pool = lru_cache(maxsize=8)(self._make_pool)
        self._story = lru_cache(maxsize=8)(self._make_story)

    def greeting(self) -> Frame:
        trials = [
            {
                "observer": v.observer,
                "image": v.stimulus.image,
                "name": " · ".join(filter(None, (v.observer, v.trial, v.stimulus.image))),
                "duration_s": v.end_s - v.start_s,
                "radius_deg": v.settings.radius_deg,
            }
            for v in self._study.viewings
        ]
        return {"trials": trials}

    def watch(self) -> Callable[[ViewRequest], Awaitable[Frame]]:
        return lambda request: run_in_threadpool(self.frame, request)

    def frame(self, request: ViewRequest) -> Frame:
        with self._lock:
            return self._frame(
                self._study.viewings[(request.trial or 0) % len(self._study.viewings)], request
            )

    def _frame(self, viewing: Viewing, request: ViewRequest) -> Frame:
        scene, own_deg = self._study.scenes[viewing.stimulus.image], viewing.settings.radius_deg
        radius_deg = None if request.radius_deg == own_deg else request.radius_deg
        at_end = request.time_s >= viewing.end_s - viewing.start_s
        time_s = viewing.end_s if at_end else viewing.start_s + request.time_s
        moment, box = (
            Moment(self._story(viewing, radius_deg), time_s, request.scope),
            self._box(scene.image),
        )

        done, unusable, failure = (
            self._background.get(understand, scene) if scene.picture else (True, None, "")
        )
        notices = [f"No detections: {unusable or failure}"] if unusable or failure else []
        detections, verdict = _findings(moment, viewing, scene)
        shown = moment.describe(box, detections, request.heat)
        shown["verdict"] = None if radius_deg else verdict  # which came from other ROIs
        shown["picture"] = self.gallery.link(scene.picture)
        shown["subtitle"] += "" if viewing.onsets_known else " · times are summed durations"
        if request.predicted:
            predicted, path, problem = self._background.get(predicted_path, scene)
            shown["layers"]["predicted"], done = layers.predicted(path or []), done and predicted
            notices += [f"No predicted path: {problem}"] if problem else []
        try:
            trail = self._trails.before(viewing, moment.time_s)
        except GazegraphError as error:
            trail, notices = [], [f"No gaze trail: {error}"]
        differs = f"This differs from the recording, which has {own_deg:g}°."
        return {
            "scene": shown,
            "trail": layers.trail(trail, box),
            "time_s": request.time_s,
            "steps_s": _steps_s(viewing, time_s),
            "health": health.of_trial(viewing),
            "notice": " ".join(notices),
            "rebinned": f"Binned again at {radius_deg:g}°. {differs}" if radius_deg else "",
            "pending": not done,
        }

    def _make_box(self, image: str) -> Box:
        scene = self._study.scenes[image]
        return Overview(scene, screen_px(self._study, scene)).box

    def _make_pool(self, image: str, radius_deg: float | None) -> Snapshot:
        scene = self._study.scenes[image]
        if radius_deg is None:
            return scene.pool.snapshot()
        settings = replace(scene.viewings[0].settings, radius_deg=radius_deg)
        return scene.pool.rebinned(settings).snapshot()

    def _make_story(self, viewing: Viewing, radius_deg: float | None) -> Story:
        graph, image = viewing.graph, viewing.stimulus.image
        if radius_deg is not None:
            graph = graph.rebinned(replace(viewing.settings, radius_deg=radius_deg))
        group, pool = self._study.scenes[image].viewings, self._pool(image, radius_deg)
        place = group.index(viewing)
        stories = [Story.of(other, pool, pool) for other in group]
        earlier, later = stories[:place], stories[place + 1 :]
        return replace(stories[place], graph=graph.snapshot(), earlier=earlier, later=later)


def _findings(
    moment: Moment, viewing: Viewing, scene: Scene
) -> tuple[tuple[Detection, ...], panels.Panel | None]:
    """Return what the live run had found by then or, failing that, what `analyze` finds.

    A verdict names two ROIs by their final ids, so the pair is left out where those may not hold.
    """
    if moment.scope != "viewing":
        return scene.detections, panels.verdict(
            scene.verdict, "all observers", moment.scope == "study"
        )
    at_end = moment.time_s >= viewing.end_s
    detections, verdict = moment.story.found(math.inf if at_end else moment.time_s)
    if not any(finding.detections is not None for finding in viewing.findings):
        detections = scene.detections
    if at_end or not any(finding.verdict for finding in viewing.findings):
        return detections or (), panels.verdict(viewing.verdict, "the whole viewing", at_end)
    return detections or (), panels.verdict(verdict, "this viewing so far")


def _steps_s(viewing: Viewing, time_s: float) -> list[float]:
    """Return the middles of the fixations before and after an instant, timed from the onset."""

    def middle_s(i: int) -> float:
        if not 0 <= i < len(viewing.fixations):
            return 0.0 if i < 0 else viewing.end_s - viewing.start_s
        return viewing.fixations[i].onset_s + viewing.fixations[i].duration_s / 2 - viewing.start_s

    places, now_s = range(len(viewing.fixations)), time_s - viewing.start_s
    before, after = (bisect_left(places, now_s + edge_s, key=middle_s) for edge_s in (-1e-4, 1e-4))
    return [middle_s(before - 1), middle_s(after)]
