"""A study's trials as the monitor's frames, at any instant that the page asks for."""

import math
from bisect import bisect_left
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import lru_cache, partial

from starlette.concurrency import run_in_threadpool

from gazegraph.errors import GazegraphError
from gazegraph.io.options import ReadOptions
from gazegraph.report import layers, panels
from gazegraph.report.history import History
from gazegraph.report.moment import Moment
from gazegraph.report.overview import Overview, screen_px
from gazegraph.report.prediction import predicted_path
from gazegraph.report.shapes import Box, Shape
from gazegraph.report.story import Story
from gazegraph.study import Study
from gazegraph.viewing import Viewing
from psychopy_gazegraph.monitor import health
from psychopy_gazegraph.monitor.server import Frame, Gallery, Wish
from psychopy_gazegraph.monitor.trails import Trails


class Replay:
    def __init__(self, study: Study, read: ReadOptions) -> None:
        self.gallery = Gallery()
        self._study, self._trails = study, Trails(read)
        self._radius_deg = study.viewings[0].settings.radius_deg
        self._box = lru_cache(maxsize=None)(self._make_box)
        self._pool = lru_cache(maxsize=8)(self._make_pool)
        self._story = lru_cache(maxsize=8)(self._make_story)
        self._predicted = lru_cache(maxsize=None)(self._predict)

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

    def watch(self) -> Callable[[Wish], Awaitable[Frame]]:
        return partial(run_in_threadpool, self.frame)

    def frame(self, wish: Wish) -> Frame:
        viewing = self._study.viewings[(wish.trial or 0) % len(self._study.viewings)]
        scene = self._study.scenes[viewing.stimulus.image]
        own_deg = viewing.settings.radius_deg
        radius_deg = None if wish.radius_deg == own_deg else wish.radius_deg
        at_end = wish.time_s >= viewing.end_s - viewing.start_s
        time_s = viewing.end_s if at_end else viewing.start_s + wish.time_s
        moment = Moment(self._story(viewing, radius_deg), time_s, wish.scope)
        box = self._box(scene.image)

        detections, verdict = moment.story.found(math.inf if at_end else time_s)
        whose = "this viewing so far"
        if wish.scope != "viewing":
            detections, verdict, whose = None, scene.verdict, "all observers"
        elif verdict is None or at_end:
            verdict, whose = viewing.verdict, "the whole viewing"
        shown = moment.describe(
            box, scene.detections if detections is None else detections, wish.heat
        )
        # A verdict names ROIs by the ids that they have in the end, at the recording's radius.
        ids_hold = (at_end and wish.scope == "viewing") or wish.scope == "study" or "so far" in whose
        shown["verdict"] = None if radius_deg else panels.verdict(verdict, whose, ids_hold)
        shown["picture"] = self.gallery.link(scene.picture)

        notices = (
            [] if viewing.onsets_known else ["The input has no onsets: times are summed durations."]
        )
        if wish.predicted:
            shown["layers"]["predicted"], problem = self._predicted(scene.image)
            notices.append(problem)
        try:
            trail = self._trails.before(viewing, moment.time_s)
        except GazegraphError as error:
            trail, notices = [], [f"No gaze trail: {error}"]
        rebinned = (
            f"Binned again at {wish.radius_deg:g}°. This differs from the recording ({own_deg:g}°)."
        )
        return {
            "scene": shown,
            "trail": layers.trail(trail, box),
            "time_s": wish.time_s,
            "steps_s": _steps_s(viewing, time_s),
            "health": health.of_trial(viewing),
            "notice": " ".join(notices).strip(),
            "rebinned": rebinned if radius_deg else "",
        }

    def _make_box(self, image: str) -> Box:
        scene = self._study.scenes[image]
        return Overview(scene, screen_px(self._study, scene)).box

    def _make_pool(self, image: str, radius_deg: float | None) -> History:
        scene = self._study.scenes[image]
        if radius_deg is None:
            return History.of(scene.pool)
        return History.of(
            scene.pool.rebinned(replace(scene.viewings[0].settings, radius_deg=radius_deg))
        )

    def _make_story(self, viewing: Viewing, radius_deg: float | None) -> Story:
        graph, image = viewing.graph, viewing.stimulus.image
        if radius_deg is not None:
            graph = graph.rebinned(replace(viewing.settings, radius_deg=radius_deg))
        group, pool = self._study.scenes[image].viewings, self._pool(image, radius_deg)
        place = group.index(viewing)
        others = [Story.of(other, History(graph.px_per_degree), pool) for other in group]
        return replace(
            others[place],
            graph=History.of(graph),
            earlier=others[:place],
            later=others[place + 1 :],
        )

    def _predict(self, image: str) -> tuple[list[Shape], str]:
        try:
            return layers.predicted(predicted_path(self._study.scenes[image])), ""
        except GazegraphError as error:
            return [], f"No predicted path: {error}"


def _steps_s(viewing: Viewing, time_s: float) -> list[float]:
    """Return the middles of the fixations before and after an instant, timed from the onset."""

    def middle_s(i: int) -> float:
        if not 0 <= i < len(viewing.fixations):
            return 0.0 if i < 0 else viewing.end_s - viewing.start_s
        return viewing.fixations[i].onset_s + viewing.fixations[i].duration_s / 2 - viewing.start_s

    places, now_s = range(len(viewing.fixations)), time_s - viewing.start_s
    before, after = (
        bisect_left(places, now_s + margin_s, key=middle_s) for margin_s in (-1e-4, 1e-4)
    )
    return [middle_s(before - 1), middle_s(after)]
