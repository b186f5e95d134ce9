"""Turns the stimulus process's updates into the live monitor's frames."""

import asyncio
import math
import pickle
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import IO, Any

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.images import ImageFolder, Picture
from gazegraph.report import layers, panels
from gazegraph.report.moment import Moment
from gazegraph.report.shapes import Box
from gazegraph.report.story import Story
from psychopy_gazegraph.monitor import health
from psychopy_gazegraph.monitor.address import Address
from psychopy_gazegraph.monitor.changes import Update
from psychopy_gazegraph.monitor.mirror import Mirror
from psychopy_gazegraph.monitor.server import Frame, Gallery, Server, Wish

CHANGES_EVERY_S, DWELL_EVERY_S = 0.08, 0.2
"""How soon the scene is drawn again after an event, and for the growth of a fixation alone."""
STALLED_S = 2.0
PROBLEM_SHOWN_S = 10.0
_LOST = complex(math.nan, math.nan)


class Live:
    def __init__(self, screen: Screen, images: ImageFolder | None) -> None:
        self.gallery = Gallery()
        self.mirror = Mirror()
        self.over = False
        """No more updates will come."""
        self._screen, self._images = screen, images
        self._lock = threading.Lock()
        self._allowed: dict[str, Picture] = {}
        self._pictures: dict[int, Picture | None] = {}
        self._together: dict[int, Story] = {}
        """The newest trial, and those that were on the screen with it."""
        self._trail: deque[tuple[float, tuple[float, float] | None]] = deque(maxlen=200)
        self._update = Update(-math.inf, None, None, [], [], False)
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
            self._update, self._heard_s = update, time.monotonic()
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

    def watch(self) -> Callable[[Wish], Awaitable[Frame]]:
        sent_s, scene_s, scene_key, update = 0.0, 0.0, None, None

        async def next_frame(wish: Wish) -> Frame:
            nonlocal sent_s, scene_s, scene_key, update
            while update is self._update and time.monotonic() - sent_s < 0.25 and not self.over:
                await asyncio.sleep(0.002)
            sent_s = time.monotonic()
            with self._lock:
                key, update = (wish, self.mirror.version), self._update
                due_s = scene_s + (CHANGES_EVERY_S if key != scene_key else DWELL_EVERY_S)
                with_scene = sent_s >= due_s or self.over
                if with_scene:
                    scene_s, scene_key = sent_s, key
                return self.frame(wish, with_scene)

        return next_frame

    def frame(self, wish: Wish, with_scene: bool = True) -> Frame:
        update, size_px = self._update, self._screen.size_px
        ended = self.over and update.last
        frame: Frame = {"trail": [], "health": [], "ended": ended, "alarm": self._alarm()}
        frame["time_s"] = update.time_s if math.isfinite(update.time_s) else None
        frame["notice"] = "The run has ended." if ended else "Waiting for the first trial."
        if self._health is not None:
            frame["health"] = health.of_tracker(self._health)
        if size_px is not None and not ended:
            gaze = update.gaze and [
                round(at / of, 3) for at, of in zip(update.gaze, size_px, strict=True)
            ]
            frame["screen"] = {"aspect": size_px[0] / size_px[1], "gaze": gaze}
        if not self._together:
            return frame

        shown = {
            n: s for n, s in self._together.items() if s.heading.end_s == math.inf
        } or self._together
        number = wish.trial if wish.trial is not None and wish.trial in shown else min(shown)
        story = shown[number]
        box = layers.frame(
            story.heading.stimulus.extent or size_px,
            story.graph.rows,
            story.heading.px_per_degree[0],
        )
        frame |= {
            "slots": [[n, s.heading.stimulus.image] for n, s in shown.items()],
        }
        if with_scene:
            frame["scene"] = self._scene(number, box, wish)
        lasts = story.heading.end_s == math.inf
        if lasts and not ended:
            since_s, place = (
                max(update.time_s - layers.TRAIL_S, story.heading.start_s),
                story.heading.stimulus.to_image,
            )
            trail = [
                complex(*place(*gaze)) if gaze else _LOST
                for time_s, gaze in self._trail
                if time_s >= since_s
            ]
            frame["trail"] = layers.trail(trail, box)
        if not ended:
            recent = time.monotonic() - self._problem_s < PROBLEM_SHOWN_S
            problem = self._problem if recent else ""
            frame["notice"] = problem or ("" if lasts else "Between trials. This is the last one.")
        return frame

    def _scene(self, number: int, box: Box, wish: Wish) -> Frame:
        story, own = self.mirror.with_others(number), wish.scope == "viewing"
        end_s = story.heading.end_s
        moment = Moment(
            story,
            self._update.time_s if end_s == math.inf else end_s,
            "viewing" if own else "study",
        )
        detections, verdict = story.found(math.inf)
        return moment.describe(box, detections or (), wish.heat) | {
            "verdict": panels.verdict(verdict, "this viewing", with_pair=own),
            "picture": self.gallery.link(self._pictures[number]),
        }

    def _alarm(self) -> tuple[str, str] | None:
        if self._update.last:
            return None
        if self.over:
            return "The experiment has stopped", "It ended without closing its session."
        if time.monotonic() - self._heard_s > STALLED_S:
            return "The experiment is not responding", "This page is not live."
        return health.alarm(self._health) if self._health else None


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
            time.sleep(0.2)  # for the pages to fetch the last frame
            server.should_exit = True

    threading.Thread(target=follow, daemon=True).start()
    server.serve_pages(open_browser)
