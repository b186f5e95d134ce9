"""Verdicts and detections as the ROIs form, fed back so that they are recorded and replayed."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import lru_cache, partial
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

from gazegraph.classify.action import MODELS, judge, shipped
from gazegraph.classify.evidence import Evidence, Found
from gazegraph.cues.cache import find_cues
from gazegraph.cues.maps import Cues
from gazegraph.errors import GazegraphError
from gazegraph.events import Event
from gazegraph.images import ImageFolder, Picture
from gazegraph.images.finding import picture_of
from gazegraph.inputs import Detection, Finding, Input, RegionChange, Verdict
from gazegraph.pipeline.viewing import Viewing
from psychopy_gazegraph.inference.regions import DetectedRegions
from psychopy_gazegraph.inference.worker import Worker

if TYPE_CHECKING:
    from psychopy_gazegraph.live.consumer import Consumer

LAST_SEARCH_S = 0.05
"""How long after a trial's close its verdict waits for the detectors' search of the last ROI."""
_CLOSE_S = 0.5
_PREPARE_S = 600.0
"""For one image, which may include the model's download."""
_CHANGES = {
    "trial_start",
    "fixation_start",
    "fixation_end",
    "fixation_retracted",
    "trial_end",
    "stimulus_on",
}
log = logging.getLogger("psychopy_gazegraph")


@dataclass
class _Trial:
    viewing: Viewing
    picture: Picture | None = None
    evidence: Evidence = field(default_factory=Evidence)
    regions: DetectedRegions = field(default_factory=DetectedRegions)
    asked: int = -1
    answered: int = -1
    """The versions of the graph that the worker was last given, and has last searched."""
    verdict: Verdict | None = None
    closed_s: float | None = None
    decided: threading.Event = field(default_factory=threading.Event)
    """Set once `verdict` is the last word."""
    searched: threading.Event = field(default_factory=threading.Event)
    """Set once the worker has nothing more to say."""

    @property
    def patience_s(self) -> float:
        """How much longer the last word may wait for the detectors."""
        if self.closed_s is None or self.decided.is_set() or self.evidence.cues is not None:
            return 0.0
        return max(self.closed_s + LAST_SEARCH_S - time.monotonic(), 0.0)


class LiveScene:
    """Follows a consumer's trials. With `regions`, what is detected becomes a defined ROI.

    `images` is for trials whose markers come from another program, and name no file.
    """

    def __init__(
        self,
        consumer: "Consumer",
        *,
        regions: bool = False,
        images: ImageFolder | None = None,
        worker: Worker | None = None,
    ) -> None:
        self._consumer, self._regions, self._images = consumer, regions, images
        self._trials: dict[int, _Trial] = {}
        self._tasks: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._warned: set[str] = set()
        self._cues = lru_cache(maxsize=4)(self._load_cues)
        self._saying, self._closed = threading.Lock(), False
        for model in MODELS:
            shipped(model)
        self.worker = worker or Worker()
        self._thread = threading.Thread(target=self._run, name="gazegraph-scene", daemon=True)
        self._thread.start()
        consumer.listen(self._heard)

    def prepare(self, pictures: Iterable[Picture]) -> None:
        """Wait for the worker, and have it compute missing cue maps if the extra is installed."""
        replies: SimpleQueue[dict[str, Any]] = SimpleQueue()
        for picture in dict.fromkeys(pictures):
            self.worker.ask(picture, "prepare", picture, replies.put)
            reply = {"error": "the scene models' process does not answer."}
            with suppress(Empty):
                reply = replies.get(timeout=_PREPARE_S)
            if "error" in reply:
                self._warn(reply["error"])
                if picture.path.name not in reply["error"]:  # the rest would fail alike
                    return

    def expect(self, picture: Picture) -> None:
        """Have an image and its cue maps loaded for the trial to come. This never waits."""
        self.worker.ask("next", "open", picture, lambda _: None)
        self._tasks.put(partial(self._cues_of, picture))

    def verdict(self, viewing: Viewing) -> Verdict:
        """Return the verdict so far. On a closed trial it is the last word, and is recorded.

        Don't hold the consumer's lock. It waits only while `is_settled` is false.
        """
        with self._consumer.lock:
            trial, look, closed = (
                self._trial(viewing),
                viewing.graph.snapshot(),
                viewing.trial.closed,
            )
        trial.decided.wait(trial.patience_s)
        verdict = judge(look, trial.evidence)
        return self._say(trial, verdict, last=True) if closed else verdict

    def is_settled(self, viewing: Viewing) -> bool:
        """Whether `verdict` would answer at once."""
        trial = self._trials.get(viewing.number)
        return trial is None or trial.patience_s == 0

    def close(self) -> None:
        """Give the last trial's results a moment to come, and end the worker."""
        if self._closed:
            return
        with self._consumer.lock:
            last = self._trials.get(len(self._consumer.pipeline.viewings))
        if last is not None and last.picture is not None:
            last.searched.wait(_CLOSE_S)
        self._closed = True
        self.worker.close()
        self._tasks.put(None)
        self._thread.join()

    def _trial(self, viewing: Viewing) -> _Trial:
        return self._trials.get(viewing.number) or self._trials.setdefault(
            viewing.number, _Trial(viewing)
        )

    def _heard(self, _: list[Input], events: list[Event]) -> None:
        if self._closed:
            return
        keys = {e.key for e in events if e.kind in _CHANGES and e.key is not None}
        for viewing in (v for key in keys for v in self._consumer.pipeline.trials[key].viewings):
            trial = self._trial(viewing)
            if trial.viewing.trial.closed and trial.closed_s is None:
                trial.closed_s = time.monotonic()
            self._tasks.put(partial(self._update, trial))

    def _run(self) -> None:
        for task in iter(self._tasks.get, None):
            try:
                task()
            except Exception as error:
                self._warn(f"a scene result failed ({error!r}).")

    def _warn(self, problem: str) -> None:
        if problem not in self._warned:
            self._warned.add(problem)
            log.warning("%s The run goes on, with the scene results that are left.", problem)

    def _load_cues(self, picture: Picture, _modified_ns: int) -> Cues | None:
        try:
            return find_cues(picture)
        except GazegraphError as error:
            self._warn(str(error))
            return None

    def _cues_of(self, picture: Picture) -> Cues | None:
        with suppress(OSError):  # the worker says that the file is gone
            return self._cues(picture, picture.path.stat().st_mtime_ns)
        return None

    def _picture_of(self, viewing: Viewing) -> Picture | None:
        return picture_of(viewing.stimulus, self._images) if viewing.stimulus.extent else None

    def _update(self, trial: _Trial) -> None:
        """Ask for a search if the graph has changed, and judge with what is at hand."""
        viewing, graph = trial.viewing, trial.viewing.graph
        picture = trial.picture = trial.picture or self._picture_of(viewing)
        if picture and trial.evidence.cues is None and not trial.decided.is_set():
            trial.evidence = trial.evidence._replace(cues=self._cues_of(picture))
        with self._consumer.lock:
            look, version, closed = graph.snapshot(), graph.version, viewing.trial.closed
            snapshot = graph.stored() if picture and version != trial.asked else None
        if picture and snapshot:
            trial.asked = version
            reply = partial(self._queue_reply, trial, version)
            given = {"graph": snapshot, "settings": asdict(viewing.settings)}
            self.worker.ask(viewing.number, "search", picture, reply, **given)
        searched = closed and (picture is None or trial.answered == version)
        if look.rois or closed:
            last = searched or (closed and trial.evidence.cues is not None)
            self._say(trial, judge(look, trial.evidence), last=last)
        if trial.decided.is_set():
            trial.evidence = trial.evidence._replace(cues=None)  # too large to keep for a run
        if searched:
            trial.searched.set()

    def _say(self, trial: _Trial, verdict: Verdict, *, last: bool) -> Verdict:
        """Feed a verdict unless the last word has been said. Returns the one that stands."""
        with self._saying:
            if trial.verdict is None or (verdict != trial.verdict and not trial.decided.is_set()):
                trial.verdict, number = verdict, trial.viewing.number
                self._consumer.feed(Finding(self._consumer.now(), number, verdict=verdict))
            if last:
                trial.decided.set()
            return trial.verdict

    def _queue_reply(self, trial: _Trial, version: int, reply: dict[str, Any]) -> None:
        self._tasks.put(partial(self._take, trial, version, reply))

    def _take(self, trial: _Trial, version: int, reply: dict[str, Any]) -> None:
        trial.answered, before = version, trial.evidence.found
        if "error" in reply:
            self._warn(reply["error"])
        else:
            found = Found(tuple(Detection(*box) for box in reply["boxes"]), tuple(reply["signs"]))
            trial.evidence = trial.evidence._replace(found=found)
            if found.detections != (before.detections if before else ()):
                self._publish(trial, found.detections)
        self._update(trial)

    def _publish(self, trial: _Trial, detections: tuple[Detection, ...]) -> None:
        consumer, viewing = self._consumer, trial.viewing
        consumer.feed(Finding(consumer.now(), viewing.number, detections))
        with consumer.lock:
            if self._regions and not viewing.trial.closed:
                for region in trial.regions.add(
                    detections, [key.name for key in viewing.trial.rois.since_s()]
                ):
                    # Stamped with the gaze so far: the present may belong to the next trial.
                    time_s = max(consumer.pipeline.clock_s, viewing.trial.start_s)
                    consumer.feed(
                        RegionChange(
                            time_s, region.name, region, viewing.slot, viewing.stimulus.name
                        )
                    )
