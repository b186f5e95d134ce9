"""Turns the stimulus process's updates into the live monitor's frames."""

import asyncio
import math
import pickle
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import IO, Any
from weakref import WeakSet

import numpy as np

from gazegraph.drawing import frame, layers, panels, screen
from gazegraph.drawing.shapes import Box
from gazegraph.drawing.trial_view import Scope, TrialView
from gazegraph.errors import GazegraphError
from gazegraph.images import ImageFolder, Picture
from gazegraph.images.finding import picture_of
from gazegraph.inputs import Moves, TrialEnd, TrialStart
from gazegraph.pipeline.defined_rois import as_clip
from gazegraph.pipeline.pipeline import Pipeline
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import Viewing
from psychopy_gazegraph.monitor import health
from psychopy_gazegraph.monitor.address import Address
from psychopy_gazegraph.monitor.ending import cut_short
from psychopy_gazegraph.monitor.off_screen import OffScreen
from psychopy_gazegraph.monitor.pools import RunGraphs, own_graphs
from psychopy_gazegraph.monitor.server import Frame, Gallery, Server, ViewRequest
from psychopy_gazegraph.monitor.update import Update

CHANGES_EVERY_S, DWELL_EVERY_S = 0.08, 0.2
"""How soon the scene is drawn again after an event, and for the growth of a fixation alone."""
CLIP_EVERY_S = 1 / 15
HEARTBEAT_S = 0.25
FAREWELL_S = 4.0
"""A page that misses the last frame takes the end of the run for a fault."""
STALLED_S = 2.0
PROBLEM_SHOWN_S = 10.0
_LOST = math.nan, math.nan
_SCOPES: tuple[Scope, ...] = "viewing", "pool"


class Live:
    def __init__(
        self, pipeline: Pipeline, images: ImageFolder | None, earlier: Sequence[Viewing] = ()
    ) -> None:
        self.gallery = Gallery()
        self.pipeline = pipeline
        self.version = 0
        """Grows with every event."""
        self.over = False
        """No more updates will come."""
        self.pages: WeakSet[_Page] = WeakSet()
        """Those that are connected, and have yet to be given the last frame."""
        self._screen, self._images = pipeline.screen, images
        self._lock = threading.Lock()
        self._pools = RunGraphs(pipeline, earlier, images)
        self._picture = lru_cache(maxsize=64)(self._find_picture)
        self._trail: deque[tuple[float, tuple[float, float] | None]] = deque(maxlen=200)
        self.update = Update([], -math.inf, None, None, False)
        self._health: dict[str, Any] | None = None
        self._heard_s = time.monotonic()
        self._problem, self._problem_s = "", -math.inf
        self._off_screen = OffScreen(pipeline.screen.size_px)
        self._slots = set(pipeline.open.slots if pipeline.open else ())
        """Those that have begun, and whose end marker has not come."""

    def take(self, update: Update) -> None:
        with self._lock:
            for item in update.fed:
                if isinstance(item, TrialStart):
                    self._slots.add(item.slot)
                elif isinstance(item, TrialEnd):
                    self._slots.discard(item.slot)
                with suppress(Exception):  # the run has failed on it alike, and has said so
                    self.version += bool(self.pipeline.push(item)) or isinstance(item, Moves)
            update = update._replace(fed=[], time_s=max(update.time_s, self.pipeline.clock_s))
            self._trail.append((update.time_s, update.gaze))
            self._off_screen.see(update.time_s, update.gaze)
            self.update, self._heard_s = update, time.monotonic()
            alarmed, self._health = self._alarm(), update.health or self._health
            if alarmed and not self._alarm():
                self._problem_s = -math.inf  # it is over
            problem = update.health and update.health["problem"]
            if problem and (problem := problem[0].upper() + problem[1:]) != self._problem:
                self._problem, self._problem_s = problem, self._heard_s

    def _find_picture(self, viewing: Viewing) -> Picture | None:
        with suppress(GazegraphError):  # two files of that name
            return picture_of(viewing.stimulus, self._images)
        return None

    def greeting(self) -> Frame:
        return {}

    def watch(self) -> "_Page":
        self.pages.add(page := _Page(self))
        return page

    def frame(self, request: ViewRequest, with_scene: bool = True) -> Frame:
        with self._lock:
            time_s, state = self.update.time_s, self._health
            shown: Frame = {
                "time_s": time_s if math.isfinite(time_s) else None,
                "health": health.of_tracker(state, self._off_screen.share) if state else [],
                "alarm": self._alarm(),
                "recording_error": state and state["recording_error"],
                "screen": self._on_screen(),
                "trail": [],
                "notice": "Waiting for the first trial.",
                "ended": False,
            }
            if self.over:
                return shown | self._farewell()
            if self.pipeline.trials:
                shown |= self._trial(request, with_scene)
            if time.monotonic() - self._problem_s < PROBLEM_SHOWN_S and not shown["alarm"]:
                shown["notice"] = self._problem
            return shown

    def _farewell(self) -> Frame:
        """Return all that a page can be asked to show once there is no server to ask."""
        scenes = {
            scope: self._trial(ViewRequest(scope, heat=True), True)["scene"]
            for scope in (_SCOPES if self.pipeline.trials else ())
        }
        for scene in (scene for scene in scenes.values() if scene["picture"]):
            scene["picture"] = self.gallery.embedded(scene["picture"])
        notice = "" if self._alarm() else "The run has ended."
        return {"scenes": scenes, "ended": self.update.last, "screen": None, "notice": notice}

    def _on_screen(self) -> Frame | None:
        if self._screen.size_px is None:
            return None
        (width, height), gaze = self._screen.size_px, self.update.gaze
        shares = gaze and np.clip(np.divide(gaze, (width, height)), 0, 1).round(3).tolist()
        return {"aspect": width / height, "gaze": shares, "off": self._off_screen.now}

    def _trial(self, request: ViewRequest, with_scene: bool) -> Frame:
        trial, now_s = self.pipeline.trials[-1], self.update.time_s
        box = screen.screen_box(trial)
        if trial.is_one_image:
            graph = trial.viewings[0].graph
            size = graph.size or self._screen.size_px
            box = layers.frame(
                size, np.empty((0, 2)) if size else graph.points, graph.px_per_degree[0]
            )
        since_s = math.inf if trial.closed else max(now_s - layers.TRAIL_S, trial.start_s)
        recent = [gaze or _LOST for time_s, gaze in self._trail if time_s >= since_s]
        x, y = np.array(recent, float).reshape(-1, 2).T
        return {
            "scene": self._scene(trial, box, request) if with_scene else None,
            "trail": layers.trail(frame.in_frame(trial, x, y, now_s), box),
            "notice": "Between trials. The one before is shown." if trial.closed else "",
        }

    def _scene(self, trial: Trial, box: Box, request: ViewRequest) -> Frame:
        own, time_s = (
            request.scope == "viewing",
            trial.end_s if trial.closed else self.update.time_s,
        )
        view = TrialView(
            trial, time_s, "viewing" if own else "study", own_graphs if own else self._pools.graphs
        )
        detections = {viewing: viewing.detections for viewing in trial.viewings}
        verdict = trial.picture.verdict if trial.picture else None
        if trial.picture and not own:
            verdict = self._pools.verdict(trial.picture, view.graphs[trial.picture])
        return frame.describe(view, box, detections, request.heat, self._picture) | {
            "verdict": panels.verdict(verdict, "this viewing" if own else "all so far"),
            "picture": self.gallery.link(screen.backdrop(trial, view.screen_s, self._picture)),
        }

    def _alarm(self) -> tuple[str, str] | None:
        if self.over or self.update.last:
            return self._ending()
        if time.monotonic() - self._heard_s > STALLED_S:
            return "The experiment is not responding", "This page is not live."
        return health.alarm(self._health, self._off_screen.lasting) if self._health else None

    def _ending(self) -> tuple[str, str] | None:
        """Return what went wrong with a run that is over."""
        causes = [self.update.cause]
        if not self.update.last:
            causes = ["It was killed, or ended without closing its session."]
        causes.append(cut_short(self.pipeline.trials, bool(self._slots)))
        title = "The run was interrupted" if self.update.last else "The experiment has stopped"
        if unwritten := self._health and self._health["recording_error"]:
            title = title if any(causes) else "The recording could not be written"
            causes.append(unwritten)
        return (title, " ".join(filter(None, causes))) if any(causes) else None


class _Page:
    """Gives one page a frame for each update, and the costlier scene only now and then."""

    def __init__(self, live: Live) -> None:
        self._live = live
        self._sent_s = self._scene_s = -math.inf
        self._update: Update | None = None
        self._scene_of: tuple[ViewRequest, int] | None = None

    async def __call__(self, request: ViewRequest) -> Frame:
        live, until_s = self._live, self._sent_s + HEARTBEAT_S
        while self._update is live.update and time.monotonic() < until_s and not live.over:
            await asyncio.sleep(0.002)
        self._sent_s, self._update = time.monotonic(), live.update
        scene_of = request, live.version
        wait_s = DWELL_EVERY_S if scene_of == self._scene_of else CHANGES_EVERY_S
        if (opened := live.pipeline.open) and any(map(as_clip, opened.trial.viewings)):
            wait_s = CLIP_EVERY_S
        if over := live.over:
            live.pages.discard(self)
        if with_scene := over or self._sent_s >= self._scene_s + wait_s:
            self._scene_s, self._scene_of = self._sent_s, scene_of
        return live.frame(request, with_scene)


def relay(pipe: IO[bytes], address: Address, open_browser: bool) -> None:
    """Serve what comes through the pipe, until it ends."""
    try:
        live = Live(*pickle.load(pipe))
    except (EOFError, pickle.UnpicklingError):
        return
    server = Server(live, address)

    def follow() -> None:
        try:
            with suppress(EOFError, pickle.UnpicklingError):
                while not (update := pickle.load(pipe)).last:
                    live.take(update)
                live.take(update)
        finally:
            live.over = True
            until_s = time.monotonic() + FAREWELL_S
            while live.pages and time.monotonic() < until_s:
                time.sleep(0.02)
            server.should_exit = True

    threading.Thread(target=follow, daemon=True).start()
    server.serve_pages(open_browser)
