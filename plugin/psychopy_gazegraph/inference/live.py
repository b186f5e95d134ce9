"""Verdicts and detections as the ROIs form, fed back so that they are recorded and replayed."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from gazegraph.classify.action import NO_VERDICT, judge, shipped
from gazegraph.classify.evidence import Evidence
from gazegraph.cues.cache import counted, find_cues
from gazegraph.cues.maps import Cues
from gazegraph.errors import GazegraphError
from gazegraph.events import Event
from gazegraph.images import ImageFolder, Picture
from gazegraph.images.finding import picture_of
from gazegraph.inputs import Detection, Finding, Input, RegionChange, Verdict
from gazegraph.pipeline.viewing import Viewing
from psychopy_gazegraph.inference.regions import DetectedRegions
from psychopy_gazegraph.inference.worker import Answer, Worker

if TYPE_CHECKING:
    from psychopy_gazegraph.live.consumer import Consumer

MAPS_WAIT_S = 5.0
"""How long after a trial's close its verdict waits for cue maps that are still being computed."""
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
    cues: Cues | None = None
    no_maps: bool = False
    """Whether it is known that none will come."""
    detections: tuple[Detection, ...] = ()
    regions: DetectedRegions = field(default_factory=DetectedRegions)
    asked: int = -1
    answered: int = -1
    """The versions of the graph that the worker was last given, and has last searched."""
    verdict: Verdict | None = None
    closed_s: float | None = None
    """When it was first seen to be closed."""
    decided: threading.Event = field(default_factory=threading.Event)
    """Set once `verdict` is the last word."""
    searched: threading.Event = field(default_factory=threading.Event)
    """Set once the worker has nothing more to say."""

    @property
    def patience_s(self) -> float:
        """How much longer the last word may wait for the image's cue maps."""
        if not self.viewing.trial.closed or self.decided.is_set() or self.no_maps:
            return 0.0
        self.closed_s = self.closed_s or time.monotonic()
        return max(self.closed_s + MAPS_WAIT_S - time.monotonic(), 0.0)


def _course(viewing: Viewing) -> list[tuple[float, ...]]:
    return [(f.onset_s, f.offset_s, f.x, f.y) for f in viewing.fixations]


class NoScene:
    """Stands in for `LiveScene` where the models are switched off."""

    def prepare(self, pictures: Iterable[Picture]) -> None:
        pass

    def expect(self, picture: Picture) -> None:
        pass

    def verdict(self, viewing: Viewing) -> None:
        return None

    def is_settled(self, viewing: Viewing) -> bool:
        return True


class LiveScene:
    """Follows a consumer's trials. With `regions`, what is detected becomes a defined ROI.

    `images` is for trials whose markers come from another program, and name no file.

    The worker judges a running trial. Its last word is worked out here where the maps are at hand,
    so that it neither waits for the worker nor is lost with it.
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
        self._revised = 0
        self._saying, self._closed = threading.Lock(), False
        shipped("semantic")
        self.worker = worker or Worker()
        self._thread = threading.Thread(target=self._run, name="gazegraph-scene", daemon=True)
        self._thread.start()
        consumer.listen(self._heard)

    def prepare(self, pictures: Iterable[Picture]) -> None:
        """Have the worker compute the missing cue maps, and wait for that."""
        replies: SimpleQueue[Answer] = SimpleQueue()
        missing = [each for each in dict.fromkeys(pictures) if self._cues_of(each) is None]
        for picture in counted(missing):
            self.worker.ask(picture, picture, replies.put)
            problem: str | None = "the scene models' process does not answer."
            with suppress(Empty):
                problem = replies.get(timeout=_PREPARE_S).problem
            if problem:
                self._warn(problem)
                if picture.path.name not in problem:  # the rest would fail alike
                    return

    def expect(self, picture: Picture) -> None:
        """Have an image and its cue maps made ready for the trial to come. This never waits."""
        self.worker.ask("next", picture, lambda answer: self._warn(answer.problem))

    def verdict(self, viewing: Viewing) -> Verdict:
        """Return the verdict so far. On a closed trial it is the last word, and is recorded.

        Don't hold the consumer's lock. It waits only while `is_settled` is false.
        """
        trial = self._trial(viewing)
        if not viewing.trial.closed:
            return trial.verdict or NO_VERDICT
        if not self.is_settled(viewing):
            trial.decided.wait(trial.patience_s)
        return self._conclude(trial)

    def is_settled(self, viewing: Viewing) -> bool:
        """Whether `verdict` would answer at once."""
        trial = self._trial(viewing)
        return self._closed or trial.cues is not None or trial.patience_s == 0

    def close(self) -> None:
        """Give the last trial's results a moment to come, and end the worker."""
        if self._closed:
            return
        with self._consumer.lock:
            last = self._trials.get(len(self._consumer.pipeline.viewings))
        if last is not None and last.picture is not None:
            last.decided.wait(last.patience_s)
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
            self._tasks.put(partial(self._update, self._trial(viewing)))
        settled = self._consumer.settled.viewings if self._consumer.settled else []
        while self._revised < len(settled) and settled[self._revised].trial.closed:
            self._revise(settled[self._revised])
            self._revised += 1

    def _revise(self, whole: Viewing) -> None:
        """Judge a trial anew whose gaze came only after it had been given up."""
        trial = self._trial(whole)
        if _course(whole) != _course(trial.viewing):
            trial.viewing, trial.asked, trial.answered, trial.closed_s = whole, -1, -1, None
            trial.decided.clear()
            trial.searched.clear()
            self._tasks.put(partial(self._update, trial))

    def _run(self) -> None:
        for task in iter(self._tasks.get, None):
            try:
                task()
            except Exception as error:
                self._warn(f"a scene result failed ({error!r}).")

    def _warn(self, problem: str | None) -> None:
        if problem and problem not in self._warned:
            self._warned.add(problem)
            log.warning("%s The run goes on, with the scene results that are left.", problem)

    def _cues_of(self, picture: Picture) -> Cues | None:
        with suppress(GazegraphError):  # the worker says what is wrong with the file
            return find_cues(picture)
        return None

    def _picture_of(self, viewing: Viewing) -> Picture | None:
        return picture_of(viewing.stimulus, self._images) if viewing.stimulus.extent else None

    def _update(self, trial: _Trial) -> None:
        """Ask the worker if the graph has changed, and give the last word if it is due."""
        viewing, graph = trial.viewing, trial.viewing.graph
        picture = trial.picture = trial.picture or self._picture_of(viewing)
        if picture is None or trial.asked < 0:
            trial.no_maps = picture is None
        if picture and trial.cues is None and not trial.decided.is_set():
            trial.cues = self._cues_of(picture)
        with self._consumer.lock:
            version, closed = graph.version, viewing.trial.closed
            look = graph.snapshot() if picture and version != trial.asked else None
        if picture and look:
            trial.asked = version
            reply = partial(self._queue_reply, trial, version)
            self.worker.ask(viewing.number, picture, reply, look)
        searched = closed and (picture is None or trial.answered == version)
        if searched or (closed and trial.cues is not None):
            self._conclude(trial)
        if searched:
            trial.searched.set()

    def _conclude(self, trial: _Trial) -> Verdict:
        """Give a closed trial its last word, from what there is."""
        cues, verdict = trial.cues, trial.verdict
        if verdict is None or not trial.decided.is_set():
            with self._consumer.lock:
                look, version = trial.viewing.graph.snapshot(), trial.viewing.graph.version
            # Where the cache cannot be written to, only the worker has the maps.
            if verdict is None or cues is not None or trial.answered != version:
                verdict = judge(look, Evidence(cues))
        verdict = self._say(trial, verdict, last=True)
        trial.cues = None  # too large to keep for a run
        return verdict

    def _say(self, trial: _Trial, verdict: Verdict, *, last: bool) -> Verdict:
        """Feed a verdict unless the last word has been said. Returns the one that stands."""
        with self._saying:
            if trial.verdict is None or (verdict != trial.verdict and not trial.decided.is_set()):
                trial.verdict, number = verdict, trial.viewing.number
                self._consumer.feed(Finding(self._consumer.now(), number, verdict=verdict))
            if last:
                trial.decided.set()
            return trial.verdict

    def _queue_reply(self, trial: _Trial, version: int, reply: Answer) -> None:
        self._tasks.put(partial(self._take, trial, version, reply))

    def _take(self, trial: _Trial, version: int, reply: Answer) -> None:
        self._warn(reply.problem)
        trial.no_maps = reply.problem is not None
        if reply.verdict is not None and (version or trial.viewing.trial.closed):
            self._say(trial, reply.verdict, last=False)
        if reply.detections not in (None, trial.detections):
            trial.detections = reply.detections or ()
            self._publish(trial, trial.detections)
        trial.answered = version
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
