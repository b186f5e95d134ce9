"""Live gaze inside a PsychoPy experiment."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict, fields, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, Literal

from gazegraph._utils.files import file_stem
from gazegraph.errors import GazegraphError
from gazegraph.events import Event
from gazegraph.fixations import warm
from gazegraph.geometry import Size, Stimulus
from gazegraph.images import ImageFolder, Picture
from gazegraph.inputs import GazeCheck, Input, Mark, TrialStart
from gazegraph.settings import Settings, StreamOptions
from psychopy_gazegraph.coder.check import CheckResult, run_check
from psychopy_gazegraph.coder.display import Display, shown_by
from psychopy_gazegraph.coder.overlay import Overlay
from psychopy_gazegraph.coder.pointer import mouse_as_tracker
from psychopy_gazegraph.coder.trial import Rois, Trial
from psychopy_gazegraph.inference import LiveScene
from psychopy_gazegraph.inference.worker import Worker
from psychopy_gazegraph.live.consumer import Consumer
from psychopy_gazegraph.live.health import Health, Status
from psychopy_gazegraph.monitor import LiveMonitor
from psychopy_gazegraph.monitor.options import Serving

File = str | os.PathLike[str]
_WORKER_START_S = 120.0
"""It takes a second or two, but on a new installation it compiles the detectors first."""
log = logging.getLogger("psychopy_gazegraph")


class GazeSession:
    """Connects to the tracker, records, and bins gaze while a window shows images.

    Everything that can go wrong at set-up goes wrong here, before the first trial. `options` are
    the fields of `Settings` and `StreamOptions`. docs/coder.md describes the rest.
    """

    def __init__(
        self,
        win: Any,
        observer: str = "",
        record: File | Literal[False] | None = None,
        *,
        images: File | None = None,
        rois: File | None = None,
        pool_from: File | None = None,
        detections_as_rois: bool = False,
        monitor: bool | Serving = False,
        mouse: bool = False,
        screen_px: Size | None = None,
        px_per_degree: float | None = None,
        timeout_s: float = 10.0,
        notes: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        settings, reading = (
            {f.name: options[f.name] for f in fields(kind) if f.name in options}
            for kind in (Settings, StreamOptions)
        )
        if unknown := options.keys() - settings.keys() - reading.keys():
            raise TypeError(f"GazeSession has no option named {', '.join(sorted(unknown))}")
        self.observer = str(observer)
        self.display = Display(win, screen_px, px_per_degree)
        self.images = None if images is None else ImageFolder(Path(images))
        self._regions = None
        if rois is not None:
            from gazegraph.io.regions import read_regions

            self._regions = read_regions(Path(rois), self.images)
        if record is None:
            record = Path("data", f"{file_stem(self.observer)}_{datetime.now():%Y%m%d_%H%M%S}.xdf")
        self.awaited: deque[Trial] = deque()
        """The trials that have begun on the screen, but not yet in the gaze data."""
        self._trials: dict[int, Trial] = {}
        self._running: dict[str, Trial] = {}
        self._files: dict[str, str] = {}
        self._overlay = Overlay(win)
        with ExitStack() as undo, ExitStack() as stack:
            after_consumer = stack.enter_context(ExitStack())
            worker = Worker()
            undo.callback(worker.close)
            warm()
            pools = {} if pool_from is None else _earlier_pools(Path(pool_from), settings)
            worker.ready.wait(_WORKER_START_S)
            if mouse:
                reading = {"stream": stack.enter_context(mouse_as_tracker(self.display))}
            self.consumer = Consumer(
                self.display.screen,
                options=StreamOptions(**reading),
                settings=Settings(**settings),
                record=Path(record) if record else None,
                observer=self.observer,
                pools=pools,
                sends_markers=True,
                notes=dict(notes or {}),
                timeout_s=timeout_s,
            )
            undo.callback(self.consumer.abandon)
            stack.callback(self.consumer.close)
            self.consumer.listen(self._deliver)
            self.scene = LiveScene(self.consumer, regions=detections_as_rois, worker=worker)
            stack.callback(self.scene.close)
            self.monitor: LiveMonitor | None = None
            if monitor:
                serving = asdict(monitor) if isinstance(monitor, Serving) else {}
                self.monitor = LiveMonitor(self.consumer, images=self.images, **serving)
                after_consumer.callback(self.monitor.close)
                print(f"The monitor is at {self.monitor.url}", flush=True)
            if self.images is not None:
                self.prepare(Picture(path, upright=False) for path in self.images.paths)
            self._parts = stack.pop_all()
            undo.pop_all()

    def __enter__(self) -> "GazeSession":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End any trial that still runs, and complete the recording."""
        with self._parts:
            last, self._running = self._running.values(), {}
            for trial in last:
                trial.end(interrupted=True)
            for trial in last:
                with suppress(GazegraphError):
                    _ = trial.verdict  # which puts it into the recording

    def prepare(self, files: Iterable[Picture]) -> None:
        """Get the scene models ready for these images. It waits, so call it before the trials."""
        self.scene.prepare(list(files))

    def trial(
        self,
        picture: Any,
        name: str | None = None,
        *,
        rois: Rois = (),
        variables: Mapping[str, object] | None = None,
        number: int | str = "",
        slot: str = "",
        file: Picture | None = None,
    ) -> Trial:
        """Return a trial on an `ImageStim`. Trials in different slots can run side by side.

        `file` says where an image came from that PsychoPy was given ready loaded.
        """
        stimulus = self._named(shown_by(picture, name, file), name)
        if stimulus.path:
            shown = Picture(Path(stimulus.path), stimulus.upright)
            self.scene.expect(shown)
            if self.monitor is not None:
                self.monitor.allow(stimulus.image, shown)
        regions = self._regions.on(stimulus) if self._regions else ()
        texts = {str(key): str(value) for key, value in (variables or {}).items()}
        marker = TrialStart(0.0, stimulus, self.observer, str(number), slot, regions, texts)
        return Trial(self, picture, marker, rois)

    @property
    def status(self) -> Status:
        """ok, blink, lost, frozen, no_data, disconnected, late or closed."""
        return self.consumer.status

    @property
    def position(self) -> tuple[float, float] | None:
        """The newest gaze in the window's `pix`. None when it is lost."""
        gaze = self.consumer.gaze
        return gaze and self.display.to_window(*gaze)

    def distance_deg(self, position_pix: tuple[float, float] = (0, 0)) -> float:
        """Return how far gaze is from a point of the window; infinity when it is lost."""
        if (gaze := self.consumer.gaze) is None:
            return float("inf")
        away_px = abs(complex(*gaze) - self.display.to_screen(*position_pix))
        return away_px / self.display.screen.require_px_per_degree()

    def health(self) -> Health:
        """Return the tracker's rate, lag, lost share and precision, and the recording's state."""
        return self.consumer.health()

    def mark(self, text: str) -> None:
        """Put a marker of your own into the recording, and send it over LSL."""
        self.consumer.feed_now(partial(Mark, text=str(text)))

    def draw_overlay(self, trial: Trial) -> None:
        """Draw gaze, ROIs and transitions. The participant sees them, so use it for piloting."""
        self._overlay.draw(trial)

    def check(
        self,
        targets: int = 5,
        *,
        correct: bool = False,
        target_s: float = 1.2,
        stop: Callable[[], bool] | None = None,
    ) -> CheckResult:
        """Measure the accuracy at a few targets, and with `correct` take out the drift.

        It ends early when `stop` says so, by default on Escape.
        """
        from psychopy.event import getKeys

        result = run_check(self, targets, target_s, correct, stop or partial(getKeys, ["escape"]))
        self.announce_target(self.display.to_screen(0, 0))
        if not result.stopped:
            (x, y), (dx, dy) = self.consumer.pipeline.shift_px, result.correction_px
            self.consumer.feed_now(
                lambda now: GazeCheck(now, result.accuracy_deg, (x + dx, y + dy))
            )
        return result

    def announce_target(self, point: complex) -> None:
        self.consumer.send(f'{{"event": "target", "position": [{point.real:g}, {point.imag:g}]}}')

    def claim(self, slot: str, trial: Trial) -> None:
        """Give a slot to a trial, ending the one that had it."""
        if slot in self._running:
            self._running[slot].end()
        self._running[slot] = trial

    def _named(self, stimulus: Stimulus, name: str | None) -> Stimulus:
        """Add the folder to the name of a file that would otherwise pass for another."""
        path = Path(stimulus.path)
        first = stimulus.path if name else self._files.setdefault(stimulus.image, stimulus.path)
        if first == stimulus.path:
            return stimulus
        with suppress(OSError):
            if path.samefile(first):
                return stimulus
        return replace(stimulus, image=f"{path.parent.name}/{path.name}")

    def _deliver(self, fed: list[Input], events: list[Event]) -> None:
        for event in events:
            if event.trial is None:
                continue
            if event.kind == "trial_start":
                self._trials[event.trial] = self.awaited.popleft()
                self._trials[event.trial].viewing = self.consumer.pipeline.viewings[event.trial - 1]
            if trial := self._trials.get(event.trial):
                trial.take(event)
            if event.kind == "trial_end":  # or the session would keep every image's texture alive
                del self._trials[event.trial]


def _earlier_pools(folder: Path, changes: dict[str, Any]) -> dict[str, Any]:
    """Return the ROIs pooled over the recordings in a folder, also those still being written."""
    from gazegraph.io.options import ReadOptions
    from gazegraph.study.loading import load_study

    if not (paths := [folder] if folder.is_file() else sorted(folder.glob("[!.]*.xdf"))):
        return {}
    study = load_study(paths, ReadOptions(), asdict(Settings(**changes)))
    for reason in study.failures.values():
        log.warning("left out of the pooled ROIs: %s", reason)
    return {image: scene.pool.stored() for image, scene in study.scenes.items()}
