"""The experiment behind `gazegraph run` and `gazegraph demo`. Its plan comes on standard input."""

import json
import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gazegraph.errors import GazegraphError
from gazegraph.images import ImageFolder, Picture
from gazegraph.images.names import is_clip
from gazegraph_experiments.order import Order, order_for
from psychopy_gazegraph.launch import Plan
from psychopy_gazegraph.live.clips import get_ready
from psychopy_gazegraph.monitor.options import Serving

if TYPE_CHECKING:
    from gazegraph.clips.clip import Clip
    from psychopy_gazegraph.coder.session import GazeSession

CROSS_RADIUS_DEG = 2.0
CROSS_HOLD_S = 0.3
SHORTEST_FRAME_S = 1 / 500
"""Where the screen does not pace the flips, this keeps the loop from taking a whole core."""


class Escape(Exception):
    """The experimenter pressed Escape."""


class FreeViewing:
    def __init__(self, plan: Plan, win: Any, gaze: "GazeSession") -> None:
        from psychopy import event, visual

        self.plan, self.win, self.gaze = plan, win, gaze
        self._visual, self._get_keys = visual, event.getKeys
        self._cross = visual.ShapeStim(
            win, vertices="cross", size=24, fillColor="white", lineColor=None
        )
        low = (0, 16 - win.clientSize[1] / 2)
        self._captions = (
            [self._text(plan.demo_caption, pos=low, height=18)] if plan.demo_caption else []
        )

    def run(self, order: Order) -> None:
        self._instruct()
        if self.plan.check != "off":
            result = self.gaze.check(correct=self.plan.check == "correct")
            if result.stopped:
                raise Escape
            accuracy = result.accuracy_deg
            print("Gaze check:", "no gaze." if accuracy is None else f"{accuracy:.2f} degrees off.")
        duration_s = order.notes["duration_s"]
        for number, name, file in order.remaining:
            next(self._frames(self._cross))
            plays = is_clip(file.path)
            picture = self._movie(file.path) if plays else self._loaded(file)
            trial = self.gaze.trial(picture, name, number=number, file=file)
            trial.variables["cross"] = "fixated" if self._wait_for_gaze() else "timed_out"
            with trial:
                for _ in self._frames(picture, trial=trial):
                    if picture.isFinished if plays else trial.elapsed_s >= duration_s:
                        break
            if plays:
                picture.unload()
        next(self._frames(self._text("Thank you.")))

    def _instruct(self) -> None:
        after_s = math.inf if self.plan.start_after_s is None else self.plan.start_after_s
        for elapsed_s in self._frames(self._text(self.plan.instructions)):
            if elapsed_s >= after_s or self._get_keys(["space", "return"]):
                return

    def _wait_for_gaze(self) -> bool:
        """Show the cross until gaze has rested on it, and say whether it did."""
        away_s = 0.0
        for elapsed_s in self._frames(self._cross):
            if self.gaze.distance_deg() > CROSS_RADIUS_DEG:
                away_s = elapsed_s
            if elapsed_s - away_s >= CROSS_HOLD_S:
                return True
            if elapsed_s >= self.plan.cross_timeout_s:
                break
        return False

    def _loaded(self, file: Picture) -> Any:
        """Put an image on the graphics card, at its own size or shrunk to fit the window."""
        from PIL import Image

        scale = min(1, *(self.win.clientSize / file.size))
        size = [side * scale for side in file.size]
        picture = self._visual.ImageStim(
            self.win, Image.fromarray(file.load()), size=size, interpolate=True
        )
        picture.draw()  # the first drawing is the slow one
        self.win.clearBuffer()
        return picture

    def _movie(self, path: Path) -> Any:
        """Open a clip, at its own size or shrunk to fit the window. It starts as it is drawn."""
        clip = _playable(path)
        scale = min(1, *(self.win.clientSize / clip.size))
        return self._visual.MovieStim(
            self.win, str(clip.path), size=[side * scale for side in clip.size], autoLog=False
        )

    def _frames(self, stimulus: Any, trial: Any = None) -> Iterator[float]:
        """Show a stimulus frame after frame, giving the time since the first."""
        start_s = flip_s = time.perf_counter()
        while not self._get_keys(["escape"]):
            for drawn in stimulus, *self._captions:
                drawn.draw()
            if trial is not None and self.plan.overlay:
                self.gaze.draw_overlay(trial)
            time.sleep(max(0, flip_s + SHORTEST_FRAME_S - time.perf_counter()))
            self.win.flip()
            flip_s = time.perf_counter()
            yield flip_s - start_s
        raise Escape

    def _text(self, text: str, **look: Any) -> Any:
        look = {"height": 28, "wrapWidth": 0.9 * self.win.clientSize[0]} | look
        return self._visual.TextStim(self.win, text, **look)


def _playable(path: Path) -> "Clip":
    from gazegraph.clips.clip import open_clip
    from gazegraph.clips.playable import playable

    return playable(open_clip(os.path.normpath(path.absolute())))


def _run(plan: Plan, order: Order) -> None:
    from psychopy import logging, monitors, visual

    from psychopy_gazegraph.coder.session import GazeSession

    logging.console.setLevel(logging.ERROR)
    win = visual.Window(
        plan.window_px or (800, 600),
        fullscr=plan.window_px is None,
        screen=plan.screen_number,
        monitor=plan.psychopy_monitor or monitors.Monitor("gazegraph"),
        units="pix",
        checkTiming=False,
        allowGUI=plan.window_px is not None or bool(plan.session.get("mouse")),
        title="gazegraph",
        autoLog=False,
    )
    options: dict[str, Any] = plan.session | {
        "monitor": plan.serving is not None and Serving(**plan.serving)
    }
    if plan.demo_caption:
        options["screen_px"] = win.winHandle.screen.width, win.winHandle.screen.height
    with (
        closing(win),
        GazeSession(win, plan.observer, order.record, notes=order.notes, **options) as gaze,
    ):
        files = [item.file for item in order.remaining]
        gaze.prepare(file for file in files if not is_clip(file.path))
        gaze.prepare_clips(file.path for file in files if is_clip(file.path))
        print(f'Recording to "{order.record}". Escape stops at any time.', flush=True)
        try:
            FreeViewing(plan, win, gaze).run(order)
        except Escape:
            if gaze.monitor:
                gaze.monitor.cause = "Escape was pressed."
            print("Stopped. The recording is complete. To go on, add --resume to the same command.")


def main() -> None:
    plan = Plan(**json.load(sys.stdin))
    try:
        order = order_for(plan, ImageFolder(plan.images))
        for _, name, file in order.remaining:
            if is_clip(file.path):
                _playable(file.path)
                get_ready(file.path, name)
            else:
                file.load()
        _run(plan, order)
    except GazegraphError as error:
        sys.exit(f"error: {error.with_flags}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
