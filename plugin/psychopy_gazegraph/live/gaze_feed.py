"""The tracker's side of the live input: recorded raw, put on one clock, decoded and watched."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from gazegraph.clocks.gaze import GazeClock, Run
from gazegraph.clocks.reaction import Timing
from gazegraph.inputs import Fault, Fixation, Input, Lags, Samples, Silence, TrialEnd, TrialStart
from gazegraph.io.xdf.layout import Flush, Rows
from gazegraph.io.xdf.writer import Writer
from gazegraph.trackers import Decoder
from psychopy_gazegraph.live.alerts import Alerts
from psychopy_gazegraph.live.batch import Batch
from psychopy_gazegraph.live.fixation_gaps import FixationGaps
from psychopy_gazegraph.live.lag import Bursts, Cause, LagMeter
from psychopy_gazegraph.lsl.link import Connection, Link

STALE_S = 0.25
"""A sample that came longer ago no longer says where gaze is."""
SILENT_S = 0.5
"""After this long without a sample, trials stop waiting for one."""
FIXATION_WAIT_S = 2.0
"""In place of both, for a tracker's own fixations: one may be sent only when it has ended."""
BACKLOG_S = 5.0
"""How long results wait for the samples of a silent tracker, which may only be held up."""
_RECONNECT_GAP_S = 0.25


class GazeFeed:
    def __init__(
        self, link: Link[Decoder], writer: Writer, alerts: Alerts, lag_cause: Cause | None
    ) -> None:
        self._link, self._writer, self._alerts, self._lag_cause = link, writer, alerts, lag_cause
        self.samples = 0
        self.recent: deque[Samples] = deque(maxlen=256)
        self._gaps = FixationGaps()
        self._heard_s = self._due_s = self._silent_s = -math.inf
        self.lag, self._bursts = LagMeter(), Bursts()
        self._ends_s: list[float] = []
        self._doubted = False
        self._begin(link.opened.popleft(), -math.inf)

    def _begin(self, connection: Connection[Decoder], after_s: float) -> None:
        self.connection, self.connected = connection, True
        self.sparse = "samples" not in connection.reader.gives
        self.ready_made = "fixations" in connection.reader.gives
        correction_s = connection.correction_s + self.lag.timing.shift_s
        self.clock = GazeClock(correction_s, sparse=self.sparse, after_s=after_s)
        self.lag.restart()
        self.stream = self._writer.add_stream(connection.xml)
        self._writer.add_offset(self.stream, connection.arrival_s, connection.correction_s)
        self._stamps_s: list[float] = []
        self._arrivals_s: list[float] = []
        self._values: list[Any] = []
        self._fed, self._flushed, self._foreign = 0, True, False

    def is_stale(self, now_s: float) -> bool:
        old = now_s - self._heard_s > (FIXATION_WAIT_S if self.sparse else STALE_S)
        return old and not self.connection.rows

    def has_paused(self, now_s: float) -> bool:
        """Say whether the newest sample is stale, also by the sender's own pauses."""
        return not self.connected or self.is_stale(now_s - self._bursts.pause_s)

    def is_late(self) -> bool:
        return self.clock.lag_s > STALE_S and not (self.sparse or self.clock.hurried)

    def is_silent(self, now_s: float, for_s: float) -> bool:
        """Say whether nothing has come for this long, beyond the sender's own pauses."""
        heard_s = max(self._heard_s, self.connection.arrival_s)
        return not self.connected or now_s - heard_s >= for_s + self._bursts.pause_s

    @property
    def behind_s(self) -> float:
        """How long after its time a sample may be expected."""
        return max(self.clock.lag_s, 0.0) + self._bursts.pause_s

    def settle(self, timing: Timing) -> None:
        """Take what is known of the timestamps from now on."""
        self.lag.timing = timing._replace(shift_s=self.lag.timing.shift_s + timing.shift_s)
        if timing.shift_s:
            self.clock.shift(timing.shift_s)
            self.lag.restart()
            way = "behind" if timing.shift_s > 0 else "ahead"
            self._alerts.warn(
                f"the tracker's clock is {abs(timing.shift_s) * 1000:.0f} ms {way}. It is "
                "corrected from now on."
            )
        elif timing.delay_s:
            delay_ms = 1000 * timing.delay_s
            self._alerts.warn(f"gaze comes {delay_ms:.0f} ms late. Its timestamps are kept.")

    def time_s(self, now_s: float) -> float:
        """Return where the gaze's time stands, which is ahead if the sender plays fast."""
        return max(self.clock.newest_s, now_s - min(self.clock.lag_s, 0.0))

    def lasting_faults(self) -> list[str]:
        if not self.connected:
            return ["disconnected"]
        return ["foreign_clock"] * self._foreign

    def note(self, item: Input) -> None:
        """Learn of a message, for which the pipeline will wait until gaze reaches its time."""
        self._due_s = max(self._due_s, getattr(item, "time_s", -math.inf))
        if self.sparse and isinstance(item, TrialStart | TrialEnd):
            self._gaps.note(item)
        elif isinstance(item, TrialEnd):
            self._ends_s.append(item.time_s)

    def lags(self) -> list[Lags]:
        """Return the readings of the lag so far."""
        return self.lag.tell(matters=not (self.clock.shared or self.clock.hurried))

    def collect(self, batch: Batch, now_s: float) -> None:
        while True:
            if self.connected:
                self._read(batch, now_s)
            if self.connected or not self._link.opened:
                return
            self._reconnect(batch, now_s)

    def watch(self, gaze: Batch, now_s: float) -> Batch:
        """Return the gaze with what was lost before it, or with word that none is coming."""
        batch = Batch()
        for item in gaze.inputs if self.sparse else ():
            if isinstance(item, Fixation):
                batch.add(*self._gaps.before(item))
        waiting_s = [end_s for end_s in self._ends_s if end_s > self.clock.newest_s]
        if self.lag.due or len(waiting_s) < len(self._ends_s):  # a trial must not close without
            self._ends_s = waiting_s
            batch.add(*self.lags())
        self._heed_offset()
        batch.extend(gaze)
        if not self.connected:
            self._gaps.disconnect()
        wait_s = FIXATION_WAIT_S if self.ready_made else SILENT_S
        if not self.is_silent(now_s, wait_s):
            self._silent_s = -math.inf
            return batch
        self._flush(batch)
        batch.add(*self.lags())
        if self.connected and not self.sparse and self._silent_s == -math.inf:
            self._alerts.fault("no_data")
        until_s = self.time_s(now_s) - (wait_s if self.connected else 0.0)
        if self._silent_s == -math.inf or self._silent_s < min(self._due_s, until_s - STALE_S / 5):
            self._silent_s = until_s = max(until_s, self.clock.newest_s)
            batch.add(*self._gaps.until(until_s), Silence(until_s))
        return batch

    def _heed_offset(self) -> None:
        doubted = self.lag.is_offset and not (self.clock.shared or self.clock.hurried)
        lag_s = self.lag.steady_s
        if doubted and self._lag_cause == "clock":
            self.settle(Timing(shift_s=lag_s))
        elif doubted and self._lag_cause == "delay" and lag_s > 0:
            self.settle(Timing(delay_s=lag_s))
        elif doubted and not self._doubted:
            lag_ms = round(1000 * lag_s)
            cause = "Either gaze is delayed, or its" if lag_ms > 0 else "Its"
            self._alerts.warn(
                f'the samples of stream "{self.connection.description.name}" arrive {abs(lag_ms)} '
                f"ms {'after' if lag_ms > 0 else 'before'} their timestamps. {cause} clock is "
                "wrong. Trials are flagged timing_doubt until a gaze check settles it. "
                "For listen, give --lag if you know which it is."
            )
        self._doubted = doubted or (self._doubted and math.isnan(lag_s))

    def _read(self, batch: Batch, now_s: float) -> None:
        connection, clock = self.connection, self.clock
        ended = connection.ended  # read first, so that no sample can slip in after the last take
        stamps_s, arrivals_s, values = connection.take()
        runs = []
        if stamps_s:
            self._writer.add_samples(self.stream, stamps_s, values)
            self.samples += len(stamps_s)
            self._stamps_s += stamps_s
            self._arrivals_s += arrivals_s
            self._values += values
            self._heard_s, self._flushed = arrivals_s[-1], False
            clock.correction_s = connection.correction_s + self.lag.timing.shift_s
            runs = clock.push(stamps_s, arrivals_s)
        if ended or not stamps_s:
            runs += clock.wait(math.inf if ended else now_s)
        batch.add(*clock.faults)
        self._foreign |= any(fault.kind == "foreign_clock" for fault in clock.faults)
        if any(fault.kind in ("foreign_clock", "clock_jump") for fault in clock.faults):
            self.lag.restart()
        clock.faults.clear()
        self._decode(batch, runs)
        if connection.overflowed:
            connection.overflowed = False
            batch.add(Fault(self.time_s(now_s), "overflow"))
        if ended:
            self.connected = False
            self._flush(batch)
            if not self._link.stopping.is_set():
                batch.add(Fault(self.time_s(now_s), "disconnected"))

    def _decode(self, batch: Batch, runs: Sequence[Run]) -> None:
        for count, offset_s in runs:
            inputs: list[Samples | Fixation] = []
            if offset_s is not None:
                times_s = np.array(self._stamps_s[:count]) + offset_s
                inputs = self.connection.reader.decode(
                    times_s, np.array(self._values[:count], float)
                )
                self.recent += [item for item in inputs if isinstance(item, Samples)]
                if not self.sparse:
                    self._bursts.add(times_s, self._arrivals_s)
                    if not self.clock.hurried:
                        self.lag.add(times_s, self._arrivals_s)
            batch.add_derived(Rows(self.stream, self._fed, self._fed + count, offset_s), inputs)
            self._fed += count
            del self._stamps_s[:count], self._arrivals_s[:count], self._values[:count]

    def _flush(self, batch: Batch) -> None:
        if self.ready_made and not self._flushed:
            self._flushed, ended = True, self.connection.reader.flush()
            batch.add_derived(Flush(self.stream), ended)
            for fixation in ended if self.sparse else ():
                self._gaps.before(fixation)

    def _reconnect(self, batch: Batch, now_s: float) -> None:
        old, time_s = self.connection.description, self.time_s(now_s)
        batch.add(*self.lags())
        # However the new stamps run, the pipeline must see that there was a gap.
        self._begin(self._link.opened.popleft(), self.clock.newest_s + _RECONNECT_GAP_S)
        new = self.connection.description
        same = (old.name, old.source_id, old.channels) == (new.name, new.source_id, new.channels)
        batch.add(Fault(time_s, "reconnected" if same else "tracker_changed"))
        if not same:
            self._alerts.warn(f"{new.title} has taken over from {old.title}.")
