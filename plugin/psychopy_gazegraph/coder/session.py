"""Live gaze inside a PsychoPy experiment."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, Literal

from gazegraph._utils.console import escape_missing_letters
from gazegraph._utils.files import file_stem
from gazegraph._utils.spelling import as_text
from gazegraph.errors import GazegraphError, in_python
from gazegraph.fixations import warm
from gazegraph.geometry import IDENTITY, Size, Stimulus
from gazegraph.images import ImageFolder, Picture
from gazegraph.images.finding import ImageNames, digest_of
from gazegraph.images.names import is_clip
from gazegraph.inputs import GazeCheck, Mark, TrialStart
from gazegraph.rois.pooled import discovery
from gazegraph.settings import Binning, FixationSource, Settings, StreamOptions
from gazegraph.study.run_pools import earlier_viewings
from psychopy_gazegraph.coder.check import CheckResult, run_check
from psychopy_gazegraph.coder.clips import SessionClips
from psychopy_gazegraph.coder.display import Display
from psychopy_gazegraph.coder.overlay import Overlay
from psychopy_gazegraph.coder.pools import LivePools
from psychopy_gazegraph.coder.position import Position
from psychopy_gazegraph.coder.running import Running
from psychopy_gazegraph.coder.screen import Rois, TrialScreen
from psychopy_gazegraph.coder.stimuli import Stimuli, absolute, by_name, is_picture
from psychopy_gazegraph.coder.trial import Trial
from psychopy_gazegraph.inference import LiveScene, NoScene
from psychopy_gazegraph.inference.worker import Worker
from psychopy_gazegraph.live.consumer import Consumer
from psychopy_gazegraph.live.health import Health, Status
from psychopy_gazegraph.monitor import LiveMonitor
from psychopy_gazegraph.monitor.options import Serving
from psychopy_gazegraph.simulator.mouse import MouseTracker

File = str | os.PathLike[str]
_WORKER_START_S = 120.0
"""It takes a second or two, but on a new installation it compiles the detectors first."""
log = logging.getLogger("psychopy_gazegraph")


class GazeSession:
    """Connects to the tracker, records, and bins gaze while a window shows images.

    Everything that can go wrong at set-up goes wrong here, before the first trial. docs/api.md
    describes each argument.
    """

    @in_python
    def __init__(
        self,
        win: Any,
        observer: str = "",
        record: File | Literal[False] | None = None,
        *,
        variables: Mapping[str, object] | None = None,
        images: File | None = None,
        rois: File | None = None,
        pool_from: File | None = None,
        scenes: bool = True,
        detections_as_rois: bool = False,
        monitor: bool | Serving = False,
        mouse: bool = False,
        screen_px: Size | None = None,
        px_per_degree: float | None = None,
        stream: str | None = None,
        profile: str | None = None,
        coordinates: str | None = None,
        eye: Literal["both", "left", "right"] = "both",
        fixations: FixationSource = "detect",
        radius_deg: float = Settings.radius_deg,
        binning: Binning = Settings.binning,
        min_fixation_s: float = Settings.min_fixation_s,
        max_blink_s: float = Settings.max_blink_s,
        timeout_s: float = 10.0,
        notes: Mapping[str, Any] | None = None,
    ) -> None:
        escape_missing_letters()  # or printing a file's name could end a participant's run
        if detections_as_rois and not scenes:
            raise GazegraphError("detections_as_rois needs the scene models. Leave scenes on.")
        fixations = "detect" if mouse else fixations  # a mouse sends none of its own
        settings = Settings(radius_deg, binning, min_fixation_s, max_blink_s, fixations)
        reading = StreamOptions(
            stream=stream, profile=profile, coordinates=coordinates, eye=eye, fixations=fixations
        )
        self.variables = dict(variables or {})
        """Columns for every trial's rows, such as the participant's group."""
        self.observer = str(observer)
        self.mouse = mouse
        self.display = Display(win, screen_px, px_per_degree, piloting=mouse)
        self.images = None if images is None else ImageFolder(Path(images))
        self.roi_file = None
        if rois is not None:
            from gazegraph.io.regions import read_regions

            self.roi_file = read_regions(Path(rois), self.images)
            for note in self.roi_file.check_images():
                log.warning("%s", note)
        if record is None:
            record = Path("data", f"{file_stem(self.observer)}_{datetime.now():%Y%m%d_%H%M%S}.xdf")
        self.image_names = ImageNames(self.images)
        self.clips = SessionClips(self.image_names, self.roi_file, faces=detections_as_rois)
        self.prepare_clips(self.images.clips if self.images else ())
        self._overlay = Overlay(win)
        with ExitStack() as undo, ExitStack() as stack:
            after_consumer = stack.enter_context(ExitStack())
            if worker := Worker() if scenes else None:
                undo.callback(worker.close)
            warm()
            discovery.warm()
            earlier = [] if pool_from is None else earlier_viewings(Path(pool_from), settings)
            if worker:
                worker.ready.wait(_WORKER_START_S)
            if mouse:
                pointer = stack.enter_context(closing(MouseTracker(self.display.screen)))
                pointer.move_to(*self.display.pointer())
                reading, win.mouseVisible = StreamOptions(pointer.source_id), True
            self.consumer = Consumer(
                self.display.screen,
                options=reading,
                settings=settings,
                record=Path(record) if record else None,
                observer=self.observer,
                sends_markers=True,
                notes=dict(notes or {}),
                timeout_s=timeout_s,
            )
            undo.callback(self.consumer.abandon)
            stack.callback(self.consumer.close)
            self.running = Running(self.consumer, self.display)
            stack.callback(self.running.close)
            if mouse:
                self.running.flips.after.append(lambda: pointer.move_to(*self.display.pointer()))
            self.scene: LiveScene | NoScene = NoScene()
            if worker:
                self.scene = LiveScene(self.consumer, regions=detections_as_rois, worker=worker)
                stack.callback(self.scene.close)
            self.monitor: LiveMonitor | None = None
            if monitor:
                serving = asdict(monitor) if isinstance(monitor, Serving) else {}
                self.monitor = LiveMonitor(
                    self.consumer, images=self.images, earlier=earlier, **serving
                )
                after_consumer.callback(self.monitor.close)
                print(f"The monitor is at {self.monitor.url}", flush=True)
            if self.images is not None:
                self.prepare(Picture(path, upright=False) for path in self.images.paths)
            self.pools = LivePools(self.consumer, earlier, self.images, self.prepare)
            stack.callback(self.pools.close)
            if not mouse:
                self.consumer.measure_lag()
            self._parts = stack.pop_all()
            undo.pop_all()

    def __enter__(self) -> "GazeSession":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End any trial that still runs, and complete the recording."""
        with self._parts:
            for trial in (last := list(self.running)):
                trial.end(interrupted=True)
            last += filter(None, [self.running.latest])  # whose gaze may still be on its way
            for picture in (picture for trial in last for picture in trial.pictures):
                with suppress(GazegraphError):
                    _ = picture.verdict  # which puts it into the recording
            unused, self.roi_file = self.roi_file.unused() if self.roi_file else [], None
            for note in unused:
                log.warning("%s", note)

    def prepare(self, files: Iterable[Picture]) -> None:
        """Get the scene models ready for these images. It waits, so call it before the trials."""
        self.scene.prepare(list(files))

    @in_python
    def prepare_clips(self, files: Iterable[File]) -> None:
        """Check these clips, and work out their motion. It waits, so call it before the trials."""
        for file in files:
            self.clips.prepare(Path(file))

    def read_ahead(self, file: Picture) -> None:
        """Do the reading that a trial on this file needs."""
        self.image_names.name(path := absolute(file.path))
        digest_of(path)
        self.prepare_clips([path] if is_clip(path) else [])

    def expect(self, stimulus: Stimulus) -> None:
        """Have the models load a picture that is about to be shown."""
        self.scene.expect(Picture(Path(stimulus.path), stimulus.upright))

    @in_python
    def trial(
        self,
        picture: Stimuli = None,
        name: str | None = None,
        *,
        rois: Rois = (),
        variables: Mapping[str, object] | None = None,
        number: int | str = "",
        slot: str = "",
        file: Picture | None = None,
    ) -> Trial:
        """Return a trial on an image or a movie, on several stimuli by name, or on nothing.

        `name` is the image's name in the tables, or that of a screen with no image. `file` says
        where an image came from that PsychoPy was given ready loaded.
        """
        stimuli = by_name(picture)
        pictures = [shape for shape in stimuli.values() if is_picture(shape)]
        if len(pictures) > 1 and (name or file):
            raise GazegraphError("name and file are for a trial with one image. Leave them out.")
        given = (self.variables | dict(variables or {})).items()
        marker = TrialStart(
            time_s=0.0,
            stimulus=Stimulus("" if pictures else name or ""),
            observer=self.observer,
            trial=as_text(number),
            slot=slot,
            variables={str(key): as_text(value) for key, value in given},
        )
        screen = TrialScreen(self, marker)
        for role, shape in stimuli.items():
            screen.show(role, shape, name or "", file)
        if pictures and "" in screen.pictures and not screen.pictures[""].image:
            raise GazegraphError(
                'this image comes from no file. Name it: trial(image, name="cat").'
            )
        screen.add_rois(rois, None)
        screen.check()
        return Trial(self, screen)

    @property
    def status(self) -> Status:
        """ok, blink, lost, frozen, no_data, disconnected, late or closed."""
        return self.consumer.status

    @property
    def position(self) -> Position | None:
        """The newest gaze in the window's `pix`, with its `time_s`. None when it is lost."""
        return self.running.gaze(self.display.to_pix)

    def distance_deg(self, position_pix: tuple[float, float] = (0, 0)) -> float:
        """Return how far gaze is from a point of the window; infinity when it is lost."""
        if (gaze := self.running.gaze(IDENTITY)) is None:
            return float("inf")
        away_px = abs(complex(*gaze) - self.display.to_screen(*position_pix))
        return away_px / self.display.screen.require_px_per_degree()

    def health(self) -> Health:
        """Return the tracker's rate, lag, lost share and precision, and the recording's state."""
        return self.consumer.health()

    def mark(self, text: str) -> None:
        """Put a marker of your own into the recording, and send it over LSL."""
        self.running.feed(partial(Mark, text=str(text)))

    def draw_overlay(self, trial: Trial) -> None:
        """Draw gaze, ROIs and transitions. The participant sees them, so use it for piloting."""
        self._overlay.draw(trial, self.position)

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
                lambda now: GazeCheck(now, result.accuracy_deg, (x + dx, y + dy), result.error_px)
            )
        return result

    def announce_target(self, point: complex) -> None:
        self.consumer.send(f'{{"event": "target", "position": [{point.real:g}, {point.imag:g}]}}')
