"""Turns the stimulus process's updates into the live monitor's frames."""

import asyncio
import math
import pickle
import threading
import time
from collections import deque
from contextlib import suppress
from typing import IO, Any
from weakref import WeakSet

from gazegraph.drawing import layers, panels
from gazegraph.drawing.frame import Moment
from gazegraph.drawing.shapes import Box
from gazegraph.drawing.trial_view import Story
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.images import ImageFolder, Picture
from psychopy_gazegraph.monitor import health
from psychopy_gazegraph.monitor.address import Address
from psychopy_gazegraph.monitor.changes import Update
from psychopy_gazegraph.monitor.mirror import Mirror
from psychopy_gazegraph.monitor.server import Frame, Gallery, Server, ViewRequest

CHANGES_EVERY_S, DWELL_EVERY_S = 0.08, 0.2
"""How soon the scene is drawn again after an event, and for the growth of a fixation alone."""
HEARTBEAT_S = 0.25
FAREWELL_S = 1.4
"""A page that misses the last frame takes the end of the run for a fault."""
STALLED_S = 2.0
PROBLEM_SHOWN_S = 10.0
_LOST = complex(math.nan, math.nan)


class Live:
    def __init__(self, screen: Screen, images: ImageFolder | None) -> None:
        self.gallery = Gallery()
        self.mirror = Mirror()
        self.over = False
        """No more updates will come."""
        self.pages: WeakSet[_Page] = WeakSet()
        """Those that are connected, and have yet to be given the last frame."""
        self._screen, self._images = screen, images
        self._lock = threading.Lock()
        self._allowed: dict[str, Picture] = {}
        self._pictures: dict[int, Picture | None] = {}
        self._together: dict[int, Story] = {}
        """The newest trial, and those that were on the screen with it."""
        self._trail: deque[tuple[float, tuple[float, float] | None]] = deque(maxlen=200)
        self.update = Update(-math.inf, None, None, [], [], False)
        self._health: dict[str, Any] | None = None
        self._heard_s = time.monotonic()
        self._problem, self._problem_s = "", -math.inf

    def take(self, update: Update) -> None:
        with self._lock:
            self._allowed.update(update.allowed)
            for patch in update.patches:
                self.mirror.apply(patch)
                if patch.trial not in self._pictures:
                    self._begin(patch.trial)
            self._trail.append((update.time_s, update.gaze))
            self.update, self._heard_s = update, time.monotonic()
            alarmed, self._health = self._alarm(), update.health or self._health
            if alarmed and not self._alarm():
                self._problem_s = -math.inf  # it is over
            problem = update.health and update.health["problem"]
            if problem and (problem := problem[0].upper() + problem[1:]) != self._problem:
                self._problem, self._problem_s = problem, self._heard_s

    def _begin(self, number: int) -> None:
        story = self.mirror.stories[number]
        stimulus = story.heading.stimulus
        picture = self._allowed.get(stimulus.image)
        with suppress(GazegraphError):  # two files of that name
            if picture is None and self._images and (path := self._images.find(stimulus.image)):
                picture = Picture(path, stimulus.upright)
        self._pictures[number] = picture
        trials = sorted((self._together | {number: story}).items())
        began_s = trials[-1][1].heading.start_s
        self._together = {
            n: s for n, s in trials if s.heading.end_s > began_s or n == trials[-1][0]
        }

    def greeting(self) -> Frame:
        return {}

    def watch(self) -> "_Page":
        self.pages.add(page := _Page(self))
        return page

    def frame(self, request: ViewRequest, with_scene: bool = True) -> Frame:
        with self._lock:
            time_s, ended = self.update.time_s, self.over and self.update.last
            frame: Frame = {
                "time_s": time_s if math.isfinite(time_s) else None,
                "health": health.of_tracker(self._health) if self._health else [],
                "alarm": self._alarm(),
                "screen": None if ended else self._on_screen(),
                "trail": [],
                "notice": "Waiting for the first trial.",
                "ended": ended,
            }
            if self._together:
                frame |= self._trial(request, with_scene)
            if time.monotonic() - self._problem_s < PROBLEM_SHOWN_S and not frame["alarm"]:
                frame["notice"] = self._problem
            return frame | {"notice": "The run has ended.", "trail": []} if ended else frame

    def _on_screen(self) -> Frame | None:
        if self._screen.size_px is None:
            return None
        (width, height), gaze = self._screen.size_px, self.update.gaze
        shares = gaze and [round(gaze[0] / width, 3), round(gaze[1] / height, 3)]
        return {"aspect": width / height, "gaze": shares}

    def _trial(self, request: ViewRequest, with_scene: bool) -> Frame:
        lasting = {n: s for n, s in self._together.items() if s.heading.end_s == math.inf}
        shown = lasting or self._together
        number = (
            request.trial if request.trial is not None and request.trial in shown else min(shown)
        )
        heading, rows = shown[number].heading, shown[number].graph.rows
        size = heading.stimulus.extent or self._screen.size_px
        box = layers.frame(size, rows, heading.px_per_degree[0])
        since_s = max(self.update.time_s - layers.TRAIL_S, heading.start_s)
        recent = [gaze for time_s, gaze in self._trail if lasting and time_s >= since_s]
        trail = [complex(*heading.stimulus.to_image(*gaze)) if gaze else _LOST for gaze in recent]
        return {
            "slots": [[n, story.heading.stimulus.image] for n, story in shown.items()],
            "scene": self._scene(number, box, request) if with_scene else None,
            "trail": layers.trail(trail, box),
            "notice": "" if lasting else "Between trials. The one before is shown.",
        }

    def _scene(self, number: int, box: Box, request: ViewRequest) -> Frame:
        story, own = self.mirror.with_others(number), request.scope == "viewing"
        end_s = story.heading.end_s
        moment = Moment(
            story,
            self.update.time_s if end_s == math.inf else end_s,
            "viewing" if own else "study",
        )
        detections, verdict = story.found(math.inf)
        return moment.describe(box, detections or (), request.heat) | {
            "verdict": panels.verdict(verdict, "this viewing", with_pair=own),
            "picture": self.gallery.link(self._pictures[number]),
        }

    def _alarm(self) -> tuple[str, str] | None:
        if self.update.last:
            return None
        if self.over:
            return "The experiment has stopped", "It ended without closing its session."
        if time.monotonic() - self._heard_s > STALLED_S:
            return "The experiment is not responding", "This page is not live."
        return health.alarm(self._health) if self._health else None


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
        scene_of = request, live.mirror.version
        wait_s = DWELL_EVERY_S if scene_of == self._scene_of else CHANGES_EVERY_S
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
