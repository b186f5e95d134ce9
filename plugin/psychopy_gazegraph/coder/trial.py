"""One trial of a `GazeSession`, as the frame loop sees it."""

import threading
import time
from array import array
from collections import Counter, deque
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from gazegraph.errors import GazegraphError
from gazegraph.events import Event, RoiId
from gazegraph.geometry import Stimulus, inverted, mapped
from gazegraph.inputs import Fault, TrialEnd
from gazegraph.measures.looks import dwells, looks, transitions
from gazegraph.measures.summary import trial_summary
from gazegraph.pipeline import trial as pipeline
from gazegraph.pipeline.defined_rois import Hit, RoiKey
from gazegraph.pipeline.open_trial import OpenTrial
from gazegraph.pipeline.roi_events import RoiEvents
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.snapshot import Roi
from psychopy_gazegraph.coder.picture import TrialPicture
from psychopy_gazegraph.coder.screen import Rois, TrialScreen
from psychopy_gazegraph.coder.stimuli import Stimuli, by_name

if TYPE_CHECKING:
    from psychopy_gazegraph.coder.session import GazeSession

State = Literal["in_roi", "outside_rois", "off_image", "blink", "lost", "frozen", "no_data"]
_LOST: tuple[State, ...] = ("blink", "lost", "frozen")
PATIENCE_S = 60.0
"""The longest wait for the reader's thread to end a trial. A busy computer can take seconds."""
_LOOK_EVERY_S = 0.001


class Trial(TrialPicture):
    """Starts at the first flip after `start`, and lasts until `end`. `with` calls both.

    While it runs, nothing here waits. Once it has ended, the results wait for its last samples.
    """

    def __init__(self, session: "GazeSession", screen: TrialScreen) -> None:
        self.screen, self.slot = screen, screen.marker.slot
        super().__init__(session, self, None)
        self.variables = screen.marker.variables
        """Further columns for the trial's rows. They can be set until its first flip."""
        self.number: int | str | None = None
        """Its `trial` in the tables and the events, from its first flip on."""
        self.onset_s: float | None = None
        """The first flip, on the LSL clock."""
        self.offset_s: float | None = None
        self.gaze_ages_ms = array("d")
        """At each flip, the age of the gaze last read before it, or else of the newest sample."""
        self.recorded: pipeline.Trial | None = None
        """The pipeline's side of the trial, once gaze has reached its onset."""
        self.live: RoiEvents | None = None
        self.viewings: dict[str, Viewing] = {}
        self._opened: OpenTrial | None = None
        self._pictures_seen = 0
        self._events: deque[Event] = deque()
        self._left, self._closed = threading.Event(), threading.Event()
        self._choose_picture()

    def __enter__(self) -> "Trial":
        return self.start()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.end(interrupted=kind is not None)

    def __getitem__(self, name: str) -> TrialPicture:
        """Return the gaze, the discovered ROIs and the verdict of one of several pictures."""
        if name not in self.screen.pictures:
            raise GazegraphError(f'the trial has no picture named "{name}". Check the name.')
        return TrialPicture(self._session, self, name)

    def _choose_picture(self) -> None:
        names = list(self.screen.pictures) or [""]
        self._name = names[0] if len(names) == 1 else None
        self.pictures = [TrialPicture(self._session, self, name) for name in names]

    def start(self) -> "Trial":
        """Start at the next flip."""
        self._session.running.start(self)
        return self

    def end(self, interrupted: bool = False) -> None:
        """End the trial now. One that was `interrupted` says so in its row."""
        if self._session.running.stop(self) and self.onset_s is not None:
            faults = [partial(Fault, kind="interrupted")] * interrupted
            self.offset_s = self._session.running.feed(*faults, partial(TrialEnd, slot=self.slot))

    def mark(self, text: str) -> None:
        """Put a marker of your own into the recording, and send it over LSL."""
        self._session.mark(text)

    def show(self, stimuli: Stimuli) -> None:
        """Count these stimuli from the next flip on, in place of any of their names."""
        for name, shape in by_name(stimuli).items():
            self.screen.show(name, shape)
        self._choose_picture()

    def hide(self, *names: str) -> None:
        """Count these stimuli no longer, from the next flip on."""
        for name in names:
            self.screen.hide(name)

    def add_rois(self, rois: Rois, on: str | None = None) -> None:
        """Define ROIs. Those that are PsychoPy stimuli are followed as they move.

        Regions are in the pixels of the picture named by `on`. Without it they are in those of the
        only picture or, where there are several or none, of the screen.
        """
        self.screen.add_rois(rois, on)

    def remove_roi(self, name: str) -> None:
        self.screen.remove_roi(name)

    @property
    def stimulus(self) -> Stimulus:
        """The only picture: its `image`, its `size`, and where it first lay."""
        shown = None if self._name is None else self.screen.pictures.get(self._name)
        return shown or self.screen.marker.stimulus

    @property
    def elapsed_s(self) -> float:
        """The time since the first flip."""
        if self.onset_s is None:
            return 0.0
        return (self.offset_s or self._consumer.now()) - self.onset_s

    @property
    def finished(self) -> bool:
        """Whether the results are final, so that reading them will not wait."""
        if not self._closed.is_set() or self._awaits_gaze():
            return False
        return all(map(self._session.scene.is_settled, list(self.viewings.values())))

    @property
    def settled(self) -> pipeline.Trial | None:
        """The trial as `analyze` finds it, once the gaze has passed its end."""
        live, tables = self.recorded, self._consumer.settled
        if live is None or self.offset_s is None or tables is None:
            return None
        with self._consumer.lock:
            trial = tables.trials[live.key] if live.key < len(tables.trials) else None
            passed = self._goes_on() and tables.clock_s >= self.offset_s
            return trial if trial and (trial.closed or passed) else None

    def whole(self, viewing: Viewing) -> Viewing:
        """Return a picture's viewing as `analyze` finds it, once that is known."""
        own = trial.viewings if (trial := self.settled) else ()
        return next((each for each in own if each.number == viewing.number), viewing)

    def _goes_on(self) -> bool:
        """While other slots go on, this one's results cannot wait for the whole trial's."""
        return any(other.number == self.number for other in self._session.running)

    def _awaits_gaze(self) -> bool:
        return not self.settled and self._consumer.may_reach(self.offset_s or 0.0)

    def _visits(self) -> dict[RoiKey, float]:
        live = self.live
        if not (live and live.visits and self._consumer.gaze):
            return {}
        own = ((key, since_s) for key, since_s in live.visits.items())
        return {k: s for k, s in own if k.viewing is None or k.viewing.slot == self.slot}

    @property
    def current_defined_rois(self) -> tuple[str, ...]:
        """The names of the defined ROIs that gaze is in, the smallest first."""
        if not ((live := self.live) and live.visits):
            return ()
        return tuple(key.name for key in self._visits() if key.kind == "defined")

    @property
    def current_stimulus(self) -> str | None:
        """The name of the stimulus that gaze is on: the smallest, where they overlap."""
        return next((key.name for key in self._visits() if key.kind == "stimulus"), None)

    @property
    def state(self) -> State:
        """Where gaze is or why there is none. Where ROIs are defined, only they count."""
        if (gaze := self._consumer.gaze) is None:
            status = str(self._consumer.status)
            return next((s for s in _LOST if s == status), "no_data")
        if self.current_defined_rois or (self.current_roi and not self._has_rois):
            return "in_roi"
        under = (v.on_image(*mapped(p.placement, *gaze)) for p in self.pictures if (v := p.viewing))
        return "off_image" if self.viewings and not any(under) else "outside_rois"

    @property
    def _has_rois(self) -> bool:
        return self.screen.has_rois or bool(self.recorded and self.recorded.rois)

    def look_s(self, roi: RoiId | None = None) -> float:
        """Return how long gaze has stayed in an ROI or on a stimulus; 0 if it is not there.

        With none named, any defined ROI counts or, if there is none, the current discovered one.
        """
        live, opened = self.live, self._opened
        if not (live and opened and opened.fixations.fixating and self._consumer.gaze):
            return 0.0
        now_s, found = self._consumer.pipeline.clock_s, live.discovered
        if isinstance(roi, int) or not (roi or self._has_rois):
            if not (found and self.current_roi and roi in (None, "", self.current_roi)):
                return 0.0
            _, entered_s = found
            return now_s - entered_s
        own = self._visits().items()
        since_s = (s for k, s in own if (roi in (k.name, k.label) if roi else k.kind == "defined"))
        return max(now_s - min(since_s, default=now_s), 0.0)

    def new_events(self) -> list[Event]:
        """Return this trial's events since the last call."""
        self._wait_for_end()
        return [self._events.popleft() for _ in range(len(self._events))]

    @property
    def rois(self) -> tuple[Roi, ...]:
        """The ROIs discovered so far. With several pictures, those of all in screen pixels."""
        if self._name is not None:
            return super().rois
        return tuple(_on_screen(roi, own) for own in self.pictures for roi in own.rois)

    @property
    def transitions(self) -> dict[tuple[int, int], int] | dict[tuple[str, str], int]:
        """How often gaze went between the ROIs or, with several pictures, between the stimuli."""
        if self._name is not None:
            return super().transitions
        self.wait()
        with self._consumer.lock:
            fixations = trial.fixations if (trial := self.settled or self.recorded) else []
            steps = transitions(looks(self._hits(), "stimulus"), fixations)
            return dict(Counter((source.name, target.name) for source, target in steps))

    def dwell_ms(self) -> dict[str, float]:
        """Return the dwell so far on each named stimulus and in each defined ROI."""
        self.wait()
        with self._consumer.lock:
            if (trial := self.settled or self.recorded) is None:
                return {}
            stimuli = (RoiKey("stimulus", v.name, v) for v in trial.stimuli if v.name)
            dwell_s = {key.label: 0.0 for key in (*stimuli, *trial.rois.since_s())}
            for key, dwell in dwells(self._hits()).items():
                dwell_s[key.label] = dwell_s.get(key.label, 0.0) + dwell.dwell_s
        return {name: round(1000 * spent_s, 3) for name, spent_s in dwell_s.items() if name}

    def summary(self) -> dict[str, Any]:
        """Return the ended trial's measures, named as in `trials.csv`.

        Where other slots shared the screen, dwell, ROIs and the verdict are of this one's stimuli.
        """
        self.wait()
        if (trial := self.settled or self.recorded) is None or self.offset_s is None:
            raise GazegraphError("a trial has a summary once it has been shown and has ended.")
        own = [viewing for viewing in trial.stimuli if viewing.slot == self.slot]
        pictures = [viewing for viewing in own if viewing.stimulus.is_picture]
        # Cue maps that are still being computed must not delay the next trial.
        judged = len(pictures) == 1 and self._session.scene.is_settled(pictures[0])
        verdict = self.verdict if judged else None
        with self._consumer.lock:
            summary = trial_summary(trial, self._hits(), verdict, own)
        lasted_ms = summary["duration_ms"] if trial.closed else round(1000 * self.elapsed_s, 3)
        image = pipeline.joined(viewing.stimulus.image for viewing in pictures)
        return {"trial": trial.label, "image": image} | summary | {"duration_ms": lasted_ms}

    def _hits(self) -> list[Hit]:
        trial = self.settled or self.recorded
        return trial.hits(trial.gaze(self._consumer.pipeline.clock_s)) if trial else []

    def wait(self) -> None:
        """Once the trial has ended, wait for its last samples."""
        self._wait_for_end()
        while self.offset_s is not None and self._awaits_gaze():
            time.sleep(_LOOK_EVERY_S)

    def _wait_for_end(self) -> None:
        if self.offset_s is None:
            return
        ended = self._left if self._goes_on() else self._closed
        if not (ended.is_set() or ended.wait(PATIENCE_S + self._consumer.behind_s)):
            self._consumer.warn(
                f"the live results of trial {self.number} are not complete. The run goes on, and "
                "analyze will find them in the recording."
            )
            ended.set()

    def take(self, trial: pipeline.Trial, opened: OpenTrial | None, events: list[Event]) -> None:
        """Called by the session on the reader's thread, with `opened` while the trial is."""
        self.recorded = trial
        if not self._left.is_set():
            if len(trial.viewings) != self._pictures_seen or any(
                e.kind == "stimulus_on" for e in events
            ):
                own = sorted((v for v in trial.viewings if v.slot == self.slot), key=_last_shown_s)
                self.viewings = {viewing.stimulus.name: viewing for viewing in own}
                self._pictures_seen = len(trial.viewings)
            others = {viewing.name for viewing in trial.stimuli if viewing.slot != self.slot}
            self._events += (e for e in events if e.stimulus not in others or e.text == "stimulus")
        start = opened.slots.get(self.slot) if opened else None
        if opened is not None and start is not None and start.time_s == self.onset_s:
            self._opened, self.live = opened, opened.events
        else:
            self._opened = self.live = None
            self._left.set()
        if trial.closed:
            self._closed.set()


def _last_shown_s(viewing: Viewing) -> float:
    return viewing.periods[-1][0]


def _on_screen(roi: Roi, picture: TrialPicture) -> Roi:
    back = inverted(picture.placement)
    xs, ys = zip(
        *(mapped(back, x, y) for x in (roi.x0, roi.x1) for y in (roi.y0, roi.y1)), strict=True
    )
    x, y = mapped(back, roi.x, roi.y)
    return roi._replace(x=x, y=y, x0=min(xs), y0=min(ys), x1=max(xs), y1=max(ys))
