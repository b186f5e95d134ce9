"""The live input of an experiment: reads the tracker, records it, and drives the pipeline."""

import atexit
import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

from gazegraph.clocks.gaze import LATE_S
from gazegraph.clocks.reaction import Timing, timing_of
from gazegraph.errors import as_arguments
from gazegraph.fixations import warm
from gazegraph.geometry import Screen
from gazegraph.images import ImageFolder
from gazegraph.inputs import Message
from gazegraph.io.marker_rois import MarkerRois
from gazegraph.io.markers import MarkerReader
from gazegraph.io.xdf.disk import check_new
from gazegraph.io.xdf.layout import Setup
from gazegraph.io.xdf.progress import next_trial
from gazegraph.io.xdf.writer import Writer
from gazegraph.pipeline.pipeline import Pipeline
from gazegraph.rois import hits
from gazegraph.settings import Settings, StreamOptions
from gazegraph.trackers import Decoder, StreamDescription, decoder_for, portable
from gazegraph.trackers.choice import MARKER_STREAM
from gazegraph.trackers.decoder import unused_coordinates, wrong_units
from gazegraph.trackers.matching import EVENT_STREAM, Refusal, check_options
from psychopy_gazegraph.live.alerts import Alerts
from psychopy_gazegraph.live.engine import AHEAD_S, Engine, Listener
from psychopy_gazegraph.live.gaze_feed import BACKLOG_S, SILENT_S, GazeFeed
from psychopy_gazegraph.live.health import Health, Status, recent_quality
from psychopy_gazegraph.live.lag import Cause
from psychopy_gazegraph.live.marker_feed import MarkerFeed
from psychopy_gazegraph.live.settled import Settled
from psychopy_gazegraph.lsl.exits import exit_on_signals
from psychopy_gazegraph.lsl.link import Link, now
from psychopy_gazegraph.lsl.outlets import TextOutlet
from psychopy_gazegraph.lsl.reconnect import Reconnection
from psychopy_gazegraph.lsl.sources import find_sources, link_markers

if TYPE_CHECKING:
    from gazegraph.io.regions import RoiFile

TURN_S = 0.016
"""Gaze is shown at every sample, but binned about once a frame, which costs far less."""
_LAST_GAZE_S = 0.3
_MEASURE_S = 2.0
_UNITS_AFTER_ROWS = 100


class Consumer:
    """Connects, or raises one `GazegraphError`. After that nothing stops it but `close`.

    With `sends_markers`, the trial markers that are fed go out on LSL. Without, they are read from
    another program. `notes` are kept in the recording, for `gazegraph.io.xdf.read_progress`.
    `lag` says why samples steadily arrive after their timestamps, if that is known.
    """

    now = staticmethod(now)

    def __init__(
        self,
        screen: Screen,
        *,
        options: StreamOptions | None = None,
        settings: Settings | None = None,
        record: Path | str | None = None,
        observer: str = "",
        images: ImageFolder | None = None,
        rois: "RoiFile | None" = None,
        sends_markers: bool = False,
        notes: dict[str, Any] | None = None,
        timeout_s: float = 5.0,
        lag: Cause | None = None,
    ) -> None:
        self.gaze: tuple[float, float] | None = None
        """The newest sample in screen pixels, corrected for drift. None if lost or stale."""
        self.newest = math.nan, math.nan, math.nan
        """The newest sample, also if lost or stale, with its time on LSL's clock."""
        self._offset_s = math.nan
        self.status = Status.NO_DATA
        self.observer, self._options = observer, portable(options or StreamOptions())
        path = None if record is None else Path(record).expanduser().absolute()
        check_options(self._options)
        MarkerReader(self._options, screen, images)
        if path is not None:
            check_new(path)
        sources = find_sources(screen, self._options, timeout_s, with_markers=not sends_markers)
        self.screen = sources.screen
        self.first_trial = 1 if path is None else next_trial(path.parent, observer)
        """The count of trials goes on from the observer's earlier recordings in the folder."""
        self.pipeline = Pipeline(
            self.screen,
            _settings(settings, self._options),
            first_trial=self.first_trial,
        )
        self.settled = None
        """With `sends_markers`, a pipeline that has the ended trials as `analyze` finds them."""
        if sends_markers:
            self.settled = Pipeline(
                self.screen, self.pipeline.settings, tables_only=True, first_trial=self.first_trial
            )
        decoder = decoder_for(sources.gaze.description, self._options, self.screen)
        self._gives = decoder.gives
        self.ready_made = "fixations" in self._gives
        """Whether fixations are the tracker's own. A trial's last may then come after its end."""
        self.sparse = "samples" not in self._gives
        reader = MarkerReader(self._options, self.screen, images)
        reader.check()
        defined = MarkerRois(rois, self.screen, observer) if rois else None
        if not self.sparse:
            warm()
        hits.warm()
        self._alerts, self._frozen, self._seen_s = Alerts(), False, -math.inf
        self._units_checked = False
        warn = self._alerts.warn
        self._as_typed: Callable[[str], str] = as_arguments if sends_markers else str
        for note in unused_coordinates(sources.gaze.description.name, decoder, self._options):
            warn(self._as_typed(note))
        setup = Setup(
            self.screen,
            self.pipeline.settings,
            self._options,
            observer,
            notes=notes or {},
            first_trial=self.first_trial,
        )
        with ExitStack() as links, ExitStack() as outlets:
            events = outlets.enter_context(closing(TextOutlet(EVENT_STREAM, self.screen)))
            source: TextOutlet | Link[Any]
            if sends_markers:
                source = outlets.enter_context(closing(TextOutlet(MARKER_STREAM, self.screen)))
            else:
                source = links.enter_context(closing(link_markers(sources, self._options, warn)))
            reconnection = Reconnection(sources.visible, self._options.stream, warn)
            link = Link(sources.gaze.info, reconnection, self._decoder, self._see)
            links.callback(link.close)
            exit_on_signals()
            self._writer = Writer(path, setup)
            gaze = GazeFeed(link, self._writer, self._alerts, lag)
            markers = (
                MarkerFeed(source, reader, self._writer, bool(self._options.trial_start), defined)
                if isinstance(source, Link)
                else source
            )
            settled = (
                None
                if self.settled is None
                else Settled(self.settled, self.pipeline, self._alerts.guard)
            )
            self._engine = Engine(
                self.pipeline, gaze, markers, events, self._writer, self._alerts, settled
            )
            self._links, self._outlets = links.pop_all(), outlets.pop_all()
        self._offset_s, self.frames = gaze.clock.offset_s, self._engine.frames
        self.lock = self._engine.lock
        """Hold it, briefly, to read the pipeline from another thread."""
        self._wake: SimpleQueue[None] = SimpleQueue()
        self._closing, self._done = False, threading.Event()
        threading.Thread(target=self._run, name="gazegraph-reader", daemon=True).start()
        atexit.register(self.close)

    def __enter__(self) -> "Consumer":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def feed(self, message: Message) -> None:
        """Give the pipeline a message, from any thread and without waiting."""
        self._engine.put(message)
        self._wake.put(None)

    def feed_now(self, *makers: Callable[[float], Message], flip_s: float | None = None) -> float:
        """Feed what each returns for the present time, or for that of the flip under way."""
        now_s = self._engine.put_now(makers, flip_s)
        self._wake.put(None)
        return now_s

    @property
    def behind_s(self) -> float:
        """How long after its time a sample may be expected."""
        return self._engine.gaze.behind_s

    def is_behind(self, time_s: float) -> bool:
        """Say whether samples from before this time are on their way."""
        gaze = self._engine.gaze
        return not (
            gaze.sparse or self.pipeline.clock_s >= time_s or gaze.is_silent(now(), SILENT_S)
        )

    def may_reach(self, time_s: float) -> bool:
        """Say whether to wait on for the gaze of this time, which may have been held up."""
        gaze, now_s = self._engine.gaze, now()
        waited = now_s > time_s + gaze.behind_s + 2 * BACKLOG_S
        return not (waited or gaze.is_silent(now_s, BACKLOG_S))

    @property
    def steady_lag_s(self) -> float:
        """How long after their timestamps the quickest samples come, or 0 if that is not known."""
        return 0.0 if math.isnan(lag_s := self._engine.gaze.lag.steady_s) else lag_s

    @property
    def timing_in_doubt(self) -> bool:
        return (lag := self._engine.gaze.lag).is_offset or lag.timing.doubtful

    def measure_lag(self) -> None:
        """Wait until a steady lag would be known and told, and put back a clock that is ahead."""
        lag, until_s = self._engine.gaze.lag, now() + _MEASURE_S
        while not self.sparse and math.isnan(lag.steady_s) and now() < until_s + self.behind_s:
            time.sleep(TURN_S)
        if -LATE_S < (lag_s := lag.steady_s) < -AHEAD_S:  # no sample comes before it is taken
            self._engine.settle(Timing(shift_s=lag_s))
            time.sleep(-lag_s)

    def settle_timing(self, reaction_s: float) -> float:
        """Explain the steady lag by a gaze check's reaction time. Returns the clock's shift."""
        if math.isnan(reaction_s):
            return 0.0
        self._engine.settle(timing := timing_of(self.steady_lag_s, reaction_s))
        if timing.doubtful:
            self.warn(
                f"by the tracker's timestamps, the eyes took {1000 * reaction_s:.0f} ms to reach "
                "the targets, which leaves its timing in doubt. Trials are flagged timing_doubt."
            )
        return timing.shift_s

    def warn(self, text: str) -> None:
        """Tell the experimenter, in the log and the monitor."""
        self._alerts.warn(text)

    def send(self, text: str) -> None:
        """Send and record a marker that means nothing to the pipeline."""
        self._engine.put((now(), text))
        self._wake.put(None)

    def listen(self, callback: Listener) -> None:
        """Have `callback(fed, events)` called after each push, with `lock` held. Keep it light."""
        self._engine.listeners = [*self._engine.listeners, callback]

    def unlisten(self, callback: Listener) -> None:
        with self.lock:
            self._engine.listeners = [own for own in self._engine.listeners if own is not callback]

    def health(self) -> Health:
        gaze, markers, disk = self._engine.gaze, self._engine.markers, self._writer.disk
        sender = markers.connection if isinstance(markers, MarkerFeed) else None
        fresh = [] if gaze.is_stale(now()) else list(gaze.recent)
        return Health(
            self.status,
            gaze.connection.description.name,
            *recent_quality(fresh, self.screen.require_px_per_degree()),
            gaze.clock.lag_s if fresh else math.nan,
            gaze.samples,
            sender.description.name if sender else None,
            disk.path if disk else None,
            disk.error if disk else None,
            self._alerts.latest,
        )

    def close(self) -> None:
        """Take the last samples, end the trials, and complete the recording."""
        self._closing = True
        self._wake.put(None)
        # The reader does the work, so that a second Ctrl-C can't leave it half done.
        while not self._done.wait(0.1):
            pass
        atexit.unregister(self.close)

    def abandon(self) -> None:
        """Close after a start that failed elsewhere. A file with no trial would block the next."""
        self.close()
        if self._writer.disk and all(trial.implied for trial in self.pipeline.trials):
            self._writer.disk.path.unlink(missing_ok=True)

    def _decoder(self, stream: StreamDescription) -> Decoder:
        decoder = decoder_for(stream, self._options, self.screen)
        if decoder.gives != self._gives:
            raise Refusal(stream, f"is not read, as this run began with {self._gives[0]}.")
        return decoder

    def _see(self, decoder: Decoder, row: Sequence[float], stamp_s: float) -> None:
        x, y = decoder.position(row)
        dx, dy = self.pipeline.shift_px
        self.newest = x + dx, y + dy, stamp_s + self._offset_s
        self.gaze = None if x != x or self._frozen else (x + dx, y + dy)

    def _run(self) -> None:
        with ExitStack() as ending:
            ending.callback(self._done.set)
            ending.callback(self._finish)
            while not self._closing:
                self._turn()
                with suppress(Empty):
                    self._wake.get(timeout=TURN_S)
                    while True:
                        self._wake.get_nowait()
            with self._alerts.guard:
                self._await_last_gaze()

    def _turn(self, *, last: bool = False) -> None:
        with self._alerts.guard:
            self._engine.turn(last=last)
        with self._alerts.guard:
            self._offset_s = self._engine.gaze.clock.offset_s
            self._frozen = self.pipeline.gap == "frozen"
            self.status = self._status(now())
            if self.gaze and not self._units_checked:
                self._check_units(self._engine.gaze)

    def _check_units(self, gaze: GazeFeed) -> None:
        self._units_checked = gaze.samples >= _UNITS_AFTER_ROWS and bool(gaze.clock.epochs)
        if self._units_checked and (doubt := wrong_units(gaze.recent, self._options.coordinates)):
            name = gaze.connection.description.name
            self.warn(self._as_typed(f'stream "{name}" {doubt} They can be given to analyze too.'))

    def _status(self, now_s: float) -> Status:
        gaze = self._engine.gaze
        if not gaze.connected or gaze.is_stale(now_s):
            self.gaze = None
            return Status.NO_DATA if gaze.connected else Status.DISCONNECTED
        if self._frozen:
            self.gaze = None
            return Status.FROZEN
        if self.gaze is None:
            brief = now_s - self._seen_s <= self.pipeline.settings.max_blink_s
            return Status.BLINK if brief else Status.LOST
        self._seen_s = now_s
        return Status.LATE if gaze.is_late() else Status.OK

    def _await_last_gaze(self) -> None:
        """Let the samples that are on their way complete the last trial."""
        gaze, end_s = self._engine.gaze, now()
        while (clock := gaze.clock).newest_s < end_s or clock.hurried:
            # Gaze that runs late, or a backlog, needs as much longer to reach this moment.
            behind_s = LATE_S if clock.hurried else min(gaze.behind_s, 2 * BACKLOG_S)
            if gaze.sparse or now() > end_s + behind_s + _LAST_GAZE_S or gaze.has_paused(now()):
                break
            time.sleep(TURN_S / 2)
            self._turn()

    def _finish(self) -> None:
        with self._outlets:
            with self._alerts.guard:
                self._links.close()
            self._turn(last=True)
            self.gaze, self.status = None, Status.CLOSED
            self._writer.close()
        if self._writer.disk and self._writer.disk.error:
            self._alerts.warn(self._writer.disk.error)


def _settings(settings: Settings | None, options: StreamOptions) -> Settings:
    settings = settings or Settings()
    return replace(settings, fixations="tracker") if options.fixations == "tracker" else settings
