"""Pooled ROIs for the frame loop. A thread finds them ahead of the trial that needs them."""

import logging
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from gazegraph.errors import GazegraphError
from gazegraph.events import Event
from gazegraph.geometry import Stimulus
from gazegraph.images import ImageFolder, Picture
from gazegraph.images.finding import picture_of
from gazegraph.inputs import Input
from gazegraph.pipeline.clip_views import rois_now
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.pool import GrowingPool, Pool
from gazegraph.rois.snapshot import Roi, Snapshot
from gazegraph.study.clips import growing_pool
from gazegraph.study.run_pools import RunPools, is_same_image, stored_cues

if TYPE_CHECKING:
    from psychopy_gazegraph.live.consumer import Consumer

log = logging.getLogger("psychopy_gazegraph")


@dataclass
class _Standing:
    """A viewing's pool, as of one version of its graph."""

    growing: GrowingPool
    version: int
    graph: Snapshot


class LivePools:
    """`prepare` computes images' missing cue maps, and waits for that."""

    def __init__(
        self,
        consumer: "Consumer",
        earlier: list[Viewing],
        images: ImageFolder | None,
        prepare: Callable[[Iterable[Picture]], None],
    ) -> None:
        self._consumer, self._images, self._prepare = consumer, images, prepare
        self._pools = RunPools(
            earlier, consumer.pipeline.settings, partial(stored_cues, images=images)
        )
        self._tasks: SimpleQueue[tuple[Pool, Stimulus, Future[bool]] | None] = SimpleQueue()
        self._found: WeakKeyDictionary[Pool, Future[bool]] = WeakKeyDictionary()
        self._standing: dict[Viewing, _Standing] = {}
        self._stopped = self._warned = False
        # A daemon, since it may be waiting for cue maps when the experiment ends.
        threading.Thread(target=self._run, name="gazegraph-pools", daemon=True).start()
        for stimulus in dict.fromkeys(viewing.stimulus for viewing in earlier):
            self._ready(self._pools.of(stimulus), stimulus, wait=True)
        consumer.listen(self._heard)

    def close(self) -> None:
        """Stop working ahead. What is read later is found then."""
        self._stopped = True
        self._tasks.put(None)

    def rois(self, viewing: Viewing, *, wait: bool) -> tuple[Roi, ...]:
        """Return the ROIs over the trials before, and this viewing so far."""
        graph = self._graph(viewing, wait=wait)
        return rois_now(viewing, graph, self._consumer.now()) if graph else ()

    def current(self, viewing: Viewing) -> int | None:
        """Return the ROI of the viewing's latest fixation. This never waits."""
        handle = next((fixation.handle for fixation in viewing.fixations[-1:]), None)
        if handle is None or (graph := self._graph(viewing, wait=False)) is None:
            return None
        own = graph.roi_by_handle[self._standing[viewing].growing.pool.handles :]
        return int(own[handle]) or None if handle < len(own) else None

    def ahead(self, stimulus: Stimulus, *, wait: bool) -> tuple[Roi, ...]:
        """Return the ROIs that a trial starts with, which the gaze has yet to reach."""
        with self._consumer.lock:
            running = self._consumer.pipeline.viewings[self._pools.followed :]
        if any(is_same_image(viewing.stimulus, stimulus) for viewing in running):
            return ()
        pool = self._pools.of(stimulus)
        return pool.rois if self._ready(pool, stimulus, wait=wait) else ()

    def _graph(self, viewing: Viewing, *, wait: bool) -> Snapshot | None:
        standing = self._standing.get(viewing)
        if standing is None or standing.version != viewing.graph.version:
            with self._consumer.lock:
                own, version = viewing.graph.snapshot(), viewing.graph.version
            growing = standing and standing.growing
            growing = growing or growing_pool(
                self._pools.of(viewing.stimulus, viewing.trial.key), viewing
            )
            if not self._ready(growing.pool, viewing.stimulus, wait=wait):
                return None
            self._check_maps(growing.pool, viewing.stimulus)
            kept = {v: s for v, s in self._standing.items() if v.trial is viewing.trial}
            standing = _Standing(growing, version, growing.snapshot(own))
            self._standing = kept | {viewing: standing}
        return standing.graph

    def _check_maps(self, pool: Pool, stimulus: Stimulus) -> None:
        if (
            stimulus.path
            and stimulus.kind == "image"
            and pool.rois
            and not (pool.uses_image or self._warned)
        ):
            self._warned = True
            log.warning(
                '"%s" has no cue maps, so its pooled ROIs go by gaze alone, and may differ from '
                "those of analyze. Run gazegraph prepare on the images.",
                stimulus.image,
            )

    def _heard(self, _: list[Input], events: list[Event]) -> None:
        if any(event.kind == "trial_end" for event in events):
            for viewing in self._pools.follow(self._consumer.pipeline.viewings):
                self._ready(self._pools.of(viewing.stimulus), viewing.stimulus, wait=False)

    def _ready(self, pool: Pool, stimulus: Stimulus, *, wait: bool) -> bool:
        """Have a pool's ROIs found, and say whether they can be read."""
        if self._stopped or pool is self._pools.empty:
            return True
        new: Future[bool] = Future()
        if (found := self._found.setdefault(pool, new)) is new:
            self._tasks.put((pool, stimulus, new))
        return (wait or found.done()) and found.result()

    def _run(self) -> None:
        for pool, stimulus, found in iter(self._tasks.get, None):
            try:
                with suppress(GazegraphError):  # two files of that name
                    self._prepare(filter(None, [picture_of(stimulus, self._images)]))
                _ = pool.rois
            except Exception as error:
                log.warning('pooling on "%s" failed (%r). The run goes on.', stimulus.image, error)
                found.set_result(False)
            else:
                found.set_result(True)
