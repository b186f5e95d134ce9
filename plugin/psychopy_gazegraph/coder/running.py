"""The trials that are on the screen: begins them at a flip, follows them, and hands out events."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from math import inf, nan
from typing import TYPE_CHECKING

from gazegraph._utils.spelling import as_text
from gazegraph.errors import GazegraphError
from gazegraph.events import Event
from gazegraph.geometry import Affine, Rect, mapped
from gazegraph.inputs import Fault, Input, Message, Screenshot, TrialStart
from gazegraph.pipeline.trial import Trial as Recorded
from gazegraph.pipeline.trial import label_of
from psychopy_gazegraph.coder.display import Display
from psychopy_gazegraph.coder.flips import Flips
from psychopy_gazegraph.coder.position import Position
from psychopy_gazegraph.coder.screenshot import Capture
from psychopy_gazegraph.live.consumer import Consumer
from psychopy_gazegraph.lsl.link import now

if TYPE_CHECKING:
    from psychopy_gazegraph.coder.trial import Trial


class Running:
    """Trials in different slots that overlap in time are one trial, with one number."""

    def __init__(self, consumer: Consumer, display: Display) -> None:
        self._consumer, self._display = consumer, display
        self._slots: dict[str, Trial] = {}
        self.latest: Trial | None = None
        self._starting: dict[Trial, TrialStart] = {}
        self._ending: list[Trial] = []
        self._heard: list[Trial] = []
        """Those whose events may still come. Only the reader's thread takes any out."""
        self._count = consumer.first_trial - 1
        self._captures: list[Capture] = []
        self._frames, self._drawn_s = consumer.frames, nan
        self._used_s: float | None = None
        """The time of the gaze that was last read since the flip before."""
        self.flips = Flips(display.win, self._failed)
        self.flips.before.append(self._before_flip)
        self.flips.after.append(self._after_flip)
        consumer.listen(self._deliver)

    def __iter__(self) -> Iterator["Trial"]:
        return iter(list(self._slots.values()))

    def start(self, trial: "Trial") -> None:
        """Give a trial its slot, ending the one that had it."""
        if trial.number is not None or self._slots.get(trial.slot) is trial:
            raise GazegraphError("this trial has run already. Ask the session for a new one.")
        others = (other for other in self if other.slot != trial.slot and other not in self._ending)
        for name in {n for other in others for n in other.screen.stimuli if n} & {
            *trial.screen.stimuli
        }:
            raise GazegraphError(f'two stimuli are named "{name}". Give each its own name.')
        if trial.slot in self._slots:
            self._slots[trial.slot].end()
        self._name_late_variables()
        self._slots[trial.slot] = self.latest = trial

    def _name_late_variables(self) -> None:
        if (trial := self.latest) is None or trial.onset_s is None:
            return
        recorded = trial.screen.marker.variables
        if late := [
            str(n) for n, v in trial.variables.items() if as_text(v) != recorded.get(str(n))
        ]:
            self._consumer.warn(
                f"variables that are set after a trial's first flip are not recorded: "
                f"{', '.join(late)}. Use trial.mark(), or give them to analyze as conditions."
            )

    def stop(self, trial: "Trial") -> bool:
        """Take a trial off the screen. Says whether it was on."""
        if was_on := self._slots.get(trial.slot) is trial:
            del self._slots[trial.slot]
            trial.screen.leave()
        return was_on

    def feed(self, *makers: Callable[[float], Message]) -> float:
        """Feed messages with the time of the flip whose callback this is, or else the present."""
        return self._consumer.feed_now(*makers, flip_s=self.flips.time_s)

    def gaze(self, to_own: Affine) -> Position | None:
        """Return the newest gaze in other pixels. The coming frame is taken to be drawn by it."""
        consumer = self._consumer
        x, y, time_s = consumer.newest
        if consumer.gaze is None or x != x:
            return None
        position = Position(mapped(to_own, x, y))
        position.time_s = self._used_s = time_s
        return position

    def end_at_flip(self, trial: "Trial") -> None:
        self._ending.append(trial)

    def close(self) -> None:
        self.flips.close()
        self._name_late_variables()
        self._frames.flipping_s = inf
        for capture in self._captures:
            capture.finish()

    def _failed(self, error: Exception) -> None:
        text = str(error) if isinstance(error, GazegraphError) else f"{error!r}."
        self._consumer.warn(f"a stimulus could not be followed: {text} The run goes on.")
        self._consumer.feed_now(partial(Fault, kind="stimulus_error"))

    def _before_flip(self) -> None:
        _, _, newest_s = self._consumer.newest
        self._drawn_s, self._used_s = self._used_s or newest_s, None
        if self._slots:
            self._frames.flipping_s = now()
        if self._display.follow():
            for trial in self:
                self.flips.guarded(trial.screen.relocate)
        if not (new := [trial for trial in self._slots.values() if trial.number is None]):
            return
        self._display.locate()
        going = (t for t in self if t.number is not None and t not in self._ending)
        if (number := next((trial.number for trial in going), None)) is None:
            self._count += 1
        name = str(new[0].screen.marker.trial or self._count if number is None else number)
        for trial in new:
            trial.number = label_of(name)
            marker = replace(trial.screen.marker, trial=trial.screen.marker.trial or name)
            self._starting[trial] = marker  # which stands if the stimuli cannot be read
            self.flips.guarded(partial(self._begin, trial, marker))
        shown = [stimulus for marker in self._starting.values() for stimulus in marker.shown]
        if number is None and not (len(shown) == 1 and shown[0].rect):
            deliver = partial(self._take_screenshot, new[0], self._display.window_rect)
            self._captures.append(Capture(self._display.win, deliver))

    def _begin(self, trial: "Trial", marker: TrialStart) -> None:
        self._starting[trial] = trial.screen.begin(marker)

    def _take_screenshot(self, trial: "Trial", rect: Rect, jpeg: bytes) -> None:
        if trial.onset_s is not None:
            self._consumer.feed(Screenshot(trial.onset_s, rect, jpeg))

    def _after_flip(self) -> None:
        if (starting := self._starting) or self._ending:
            self._end_and_start()
        frames, flip_s = self._frames, self.flips.shown_s
        age_ms = 1000 * (flip_s - self._drawn_s)
        for trial in self._slots.values():
            if trial.onset_s is not None:
                trial.gaze_ages_ms.append(age_ms)
                try:
                    if changes := trial.screen.changes():
                        self.feed(*changes)
                except Exception as error:  # which must not cost another slot its changes
                    self._failed(error)
        frames.flipping_s = inf
        if self._slots:
            frames.gaze_ages.append((flip_s, age_ms))
        if self._captures and not starting:
            self._captures = [capture for capture in self._captures if not capture.delivered]
            all(capture.fetch() for capture in self._captures)

    def _end_and_start(self) -> None:
        while self._ending:
            self.flips.guarded(self._ending.pop(0).end)
        starting, self._starting = self._starting, {}
        for trial in self:
            if trial in starting:
                self._heard.append(trial)
                stamp = partial(self._stamp, trial, starting[trial])
                self.flips.guarded(partial(self.feed, stamp, *trial.screen.waiting()))

    @staticmethod
    def _stamp(trial: "Trial", marker: TrialStart, now_s: float) -> TrialStart:
        trial.onset_s = now_s
        return replace(marker, time_s=now_s)

    def _deliver(self, _fed: list[Input], events: list[Event]) -> None:
        pipeline = self._consumer.pipeline
        for trial in list(self._heard):
            if (recorded := trial.recorded or self._recorded(trial)) is not None:
                opened = (
                    pipeline.open if pipeline.open and pipeline.open.trial is recorded else None
                )
                trial.take(
                    recorded, opened, [event for event in events if event.key == recorded.key]
                )
                if recorded.closed:  # or the session would keep every image's texture alive
                    self._heard.remove(trial)

    def _recorded(self, trial: "Trial") -> Recorded | None:
        """Return the pipeline's trial that this one's start marker went into."""
        for recorded in reversed(self._consumer.pipeline.trials) if trial.onset_s else ():
            if any((s.slot, s.time_s) == (trial.slot, trial.onset_s) for s in recorded.starts):
                return recorded
            if trial.onset_s and recorded.start_s < trial.onset_s:
                break
        return None
