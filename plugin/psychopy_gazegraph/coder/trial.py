"""One trial of a `GazeSession`, as the frame loop sees it."""

import threading
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from gazegraph.errors import GazegraphError
from gazegraph.events import Event, RoiId
from gazegraph.geometry import Stimulus
from gazegraph.inputs import (
    Detection,
    Fault,
    ImageMove,
    RegionChange,
    TrialEnd,
    TrialStart,
    Verdict,
)
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.graph import Transitions
from gazegraph.rois.regions import Region
from gazegraph.rois.snapshot import Roi

if TYPE_CHECKING:
    from psychopy_gazegraph.coder.session import GazeSession

State = Literal["in_roi", "outside_rois", "off_image", "blink", "lost", "frozen", "no_data"]
Rois = Iterable[Region] | Mapping[str, Any]
"""Regions in image pixels, or PsychoPy stimuli by name."""
PATIENCE_S = 5.0
"""The longest wait for the last of a trial's gaze. It takes a few milliseconds as a rule."""


class Trial:
    """Starts at the first flip after `start`, and lasts until `end`. `with` calls both.

    While it runs, nothing here waits. Once it has ended, the results wait for its last samples.
    """

    def __init__(
        self, session: "GazeSession", picture: Any, marker: TrialStart, rois: Rois
    ) -> None:
        self.variables = marker.variables
        """Further columns for the trial's row. They can be set until its first flip."""
        self._session, self._consumer, self._display = session, session.consumer, session.display
        self._picture, self._marker = picture, marker
        self.stimulus: Stimulus = self._display.placed(marker.stimulus, picture)
        self.onset_s: float | None = None
        """The first flip, on the LSL clock."""
        self.offset_s: float | None = None
        self.viewing: Viewing | None = None
        """The pipeline's side of the trial, once gaze has reached its onset."""
        self._events: deque[Event] = deque()
        self._closed = threading.Event()
        self._running = False
        self._corners: object = None
        self._regions = {region.name: region for region in marker.regions}
        self._shapes: dict[str, list[Any]] = {}
        self.add_rois(rois)

    def __enter__(self) -> "Trial":
        return self.start()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.end(interrupted=kind is not None)

    def start(self, flipped: bool = False) -> "Trial":
        """Start at the next flip or, called from within one, with `flipped` at once."""
        if self._running or self.offset_s is not None:
            raise GazegraphError("this trial has run already. Ask the session for a new one.")
        self._session.claim(self._marker.slot, self)
        self._running = True
        if flipped:
            self._flipped()
        else:
            self._display.win.callOnFlip(self._flipped)
        return self

    def end(self, interrupted: bool = False) -> None:
        """End the trial now. One that was `interrupted` says so in its row."""
        running, self._running = self._running, False
        if running and self.onset_s is not None:
            if interrupted:
                self._consumer.feed_now(partial(Fault, kind="interrupted"))
            self.offset_s = self._consumer.feed_now(
                partial(TrialEnd, slot=self._marker.slot)
            ).time_s

    def mark(self, text: str) -> None:
        """Put a marker of your own into the recording, and send it over LSL."""
        self._session.mark(text)

    def add_rois(self, rois: Rois) -> None:
        """Define ROIs. Those that are PsychoPy stimuli are followed as they move."""
        named = rois.items() if isinstance(rois, Mapping) else ((r.name, r) for r in rois)
        for name, roi in named:
            if isinstance(roi, Region):
                self._set_region(name, replace(roi, name=name))
            else:
                self._shapes[name] = [roi, roi.verticesPix]
                self._set_region(name, self._display.outline(name, roi, self.stimulus))

    def remove_roi(self, name: str) -> None:
        self._shapes.pop(name, None)
        self._set_region(name, None)

    @property
    def elapsed_s(self) -> float:
        """The time since the first flip."""
        if self.onset_s is None:
            return 0.0
        return (self.offset_s or self._consumer.now()) - self.onset_s

    @property
    def finished(self) -> bool:
        """Whether the results are final, so that reading them will not wait."""
        viewing = self.viewing
        return bool(viewing and self._closed.is_set() and self._session.scene.is_settled(viewing))

    @property
    def gaze(self) -> tuple[float, float] | None:
        """The newest gaze in image pixels, which may lie off the image. None when it is lost."""
        gaze = self._consumer.gaze
        return gaze and self.stimulus.to_image(*gaze)

    @property
    def current_roi(self) -> int | None:
        """The id of the discovered ROI that gaze is in. `state` says why there is none."""
        viewing = self.viewing
        return viewing.current_roi if viewing and self._consumer.gaze else None

    @property
    def current_defined_rois(self) -> tuple[str, ...]:
        """The names of the defined ROIs that gaze is in, the smallest first."""
        viewing = self.viewing
        if not (viewing and viewing.regions and self._consumer.gaze and viewing.visits):
            return ()
        last = viewing.fixations[-1:]
        return last[0].regions if last else ()

    @property
    def current_pooled_roi(self) -> int | None:
        """The id among `pooled_rois` of the ROI that gaze is in."""
        if self.current_roi is None or not (self.viewing and self.viewing.pool):
            return None
        handle = next((fixation.pool_handle for fixation in self.viewing.fixations[-1:]), None)
        return None if handle is None else self.viewing.pool.roi_of(handle)

    @property
    def state(self) -> State:
        """Where gaze is or why there is none. Where ROIs are defined, only they count."""
        if (gaze := self.gaze) is None:
            status = str(self._consumer.status)
            return next((s for s in _LOST if s == status), "no_data")
        if self.current_defined_rois or (self.current_roi and not self._regions):
            return "in_roi"
        return "off_image" if self.viewing and not self.viewing.on_image(*gaze) else "outside_rois"

    def look_s(self, roi: RoiId | None = None) -> float:
        """Return how long gaze has stayed in an ROI, or in any defined one; 0 if it is not there.

        Where no ROI is defined or named, the current discovered one counts.
        """
        viewing = self.viewing
        if viewing is None or self._consumer.gaze is None or not viewing.fixating:
            return 0.0
        rois = [roi] if roi else self.current_defined_rois if self._regions else [self.current_roi]
        now_s = self._consumer.pipeline.clock_s
        return max((now_s - viewing.visits.get(r or 0, now_s) for r in rois), default=0.0)

    def new_events(self) -> list[Event]:
        """Return this trial's events since the last call."""
        self._settled()
        return [self._events.popleft() for _ in range(len(self._events))]

    @property
    def rois(self) -> tuple[Roi, ...]:
        """The ROIs discovered in this viewing."""
        viewing = self._settled()
        with self._consumer.lock:
            return viewing.graph.rois if viewing else ()

    @property
    def transitions(self) -> Transitions:
        """How often gaze went between this viewing's ROIs, by (source, target)."""
        viewing = self._settled()
        with self._consumer.lock:
            return dict(viewing.graph.transitions) if viewing else {}

    @property
    def pooled_rois(self) -> tuple[Roi, ...]:
        """The image's ROIs over this viewing, the session's earlier ones and `pool_from`."""
        self._settled()
        with self._consumer.lock:
            pool = self._consumer.pipeline.pools.get(self.stimulus.image)
            return pool.rois if pool else ()

    @property
    def detections(self) -> tuple[Detection, ...]:
        """What the detectors have found at the ROIs so far."""
        return self.viewing.detections if self.viewing else ()

    @property
    def verdict(self) -> Verdict | None:
        """Action or non-action, by this viewing so far. None before its first gaze."""
        viewing = self._settled()
        return self._session.scene.verdict(viewing) if viewing else None

    def summary(self) -> dict[str, Any]:
        """Return the ended trial's measures, named as in `trials.csv`."""
        from gazegraph.measures.summary import viewing_summary

        viewing = self._settled()
        if viewing is None or not viewing.closed:
            raise GazegraphError("a trial has a summary once it has been shown and has ended.")
        return viewing_summary(viewing, self.verdict)

    def to_window(self, x: float, y: float) -> tuple[float, float]:
        """Turn image pixels into the window's `pix`, to draw at gaze or at an ROI."""
        return self._display.to_window(*self.stimulus.to_screen(x, y))

    def take(self, event: Event) -> None:
        """Called by the session, on the reader's thread."""
        self._events.append(event)
        if event.kind == "trial_end":
            self._closed.set()

    def _settled(self) -> Viewing | None:
        if self.offset_s is not None and not self._closed.wait(PATIENCE_S):
            raise GazegraphError("the trial's results did not come. They are in the recording.")
        return self.viewing

    def _set_region(self, name: str, region: Region | None) -> None:
        if region == self._regions.get(name):
            return
        if region is None:
            del self._regions[name]
        else:
            self._regions[name] = region
        if self.onset_s is not None:
            slot = self._marker.slot
            self._consumer.feed_now(partial(RegionChange, name=name, region=region, slot=slot))

    def _flipped(self) -> None:
        if not self._running:
            return
        if self.onset_s is None:
            self._display.locate()
        self._follow()
        if self.onset_s is None:
            start = replace(
                self._marker, stimulus=self.stimulus, regions=(*self._regions.values(),)
            )
            self._session.awaited.append(self)
            self.onset_s = self._consumer.feed_now(lambda now: replace(start, time_s=now)).time_s
        self._display.win.callOnFlip(self._flipped)

    def _follow(self) -> None:
        """Note what has moved. PsychoPy makes a new array of vertices only when something has."""
        moved = False
        if self._corners is not (corners := self._picture.verticesPix):
            self._corners, before = corners, self.stimulus
            self.stimulus = self._display.placed(before, self._picture)
            moved = self.stimulus != before
            if moved and self.onset_s is not None:
                slot = self._marker.slot
                self._consumer.feed_now(partial(ImageMove, stimulus=self.stimulus, slot=slot))
        for name, followed in self._shapes.items():
            shape, seen = followed
            if moved or seen is not shape.verticesPix:
                followed[1] = shape.verticesPix
                self._set_region(name, self._display.outline(name, shape, self.stimulus))


_LOST: tuple[State, ...] = ("blink", "lost", "frozen")
