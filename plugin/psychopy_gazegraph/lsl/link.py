"""Keeps one source connected, and takes its samples off the network the moment they come."""

import ctypes
import logging
import math
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import repeat
from typing import Any, Generic, TypeVar

from gazegraph.errors import GazegraphError
from gazegraph.trackers import StreamDescription
from psychopy_gazegraph.lsl.library import lib, pylsl
from psychopy_gazegraph.lsl.reconnect import Reconnection

now: Callable[[], float] = ctypes.PYFUNCTYPE(ctypes.c_double)(("lsl_local_clock", lib))
"""LSL's clock. pylsl's own call gives up the GIL, which can take milliseconds to get back."""

BUFFER_ROWS = 720_000
"""What LSL holds for a process that is stopped: six minutes at 2,000 Hz."""
SEARCH_AFTER_S = 2.0
"""A source whose computer dies never says so. It only falls silent."""
_ANSWER_S = 3.0
_PULL_S = 0.1
_CHUNK_ROWS = 1024
_CORRECT_EVERY_S = 1.0
_BEHIND_S = 0.003
_SINGLE_ROWS = 64
_Reader = TypeVar("_Reader")
Seen = Callable[[_Reader, Any, float], None]
"""Is shown the newest row and its stamp."""


class Connection(Generic[_Reader]):
    """One outlet's samples, from when it was opened until it is lost."""

    def __init__(
        self, info: pylsl.StreamInfo, reader_for: Callable[[StreamDescription], _Reader]
    ) -> None:
        rows_per_unit = info.nominal_srate() or 100  # how LSL counts an irregular stream's buffer
        length = math.ceil(BUFFER_ROWS / rows_per_unit)
        text = info.channel_format() == pylsl.cf_string
        self.correction_s = 0.0
        try:
            # Text stays bytes, because one marker that is not UTF-8 would take others with it.
            self._inlet = pylsl.StreamInlet(info, length, 1, recover=False, as_numpy=text)
            self.xml: str = self._inlet.info(_ANSWER_S).as_xml()
            self.description = StreamDescription.from_xml(self.xml)
            self.reader = reader_for(self.description)
            # The first measure is slow. Gaze must not pile up meanwhile, as its arrival counts,
            # and a first marker must not be missed.
            self._correct(0.0 if text else _ANSWER_S)
            self._inlet.open_stream(_ANSWER_S)
            self._correct(_ANSWER_S if text else 0.0)
        except RuntimeError:
            raise GazegraphError(
                f'the stream "{info.name()}" is announced but does not answer. Check that its '
                "program runs, and let it through the firewall."
            ) from None
        self.rows: deque[tuple[float, float, Any]] = deque()
        """Each sample's stamp, arrival and values."""
        self.arrival_s = now()
        self.overflowed = self.ended = False

    def take(self) -> tuple[tuple[float, ...], tuple[float, ...], tuple[Any, ...]]:
        """Return the stamps, arrivals and values that have come since the last call."""
        pop = self.rows.popleft
        taken = [pop() for _ in range(len(self.rows))]
        stamps_s, arrivals_s, values = zip(*taken, strict=True) if taken else ((), (), ())
        return stamps_s, arrivals_s, values

    def pull(self, seen: Seen[_Reader], stop: threading.Event) -> None:
        """Read for a second, or until nothing comes. Raises if the outlet is gone."""
        pull, keep, reader = self._inlet.pull_sample, self.rows.append, self.reader
        until_s, singles, least_s = now() + _CORRECT_EVERY_S, 0, -math.inf
        while self.arrival_s < until_s and not stop.is_set():
            row, stamp_s = pull(_PULL_S)
            if row is None:
                break
            self.arrival_s = arrival_s = now()
            keep((stamp_s, arrival_s, row))
            seen(reader, row, stamp_s)
            # Each call waits its turn for the GIL, so a backlog must not go one sample at a time.
            singles, lag_s = singles + 1, arrival_s - stamp_s
            if lag_s < least_s:
                least_s = lag_s
            if singles > _SINGLE_ROWS or lag_s > least_s + _BEHIND_S:
                singles, least_s = 0, self.drain(seen, lag_s)
        self._correct(0.0)

    def drain(self, seen: Seen[_Reader], lag_s: float = 0.0) -> float:
        """Take all that waits. Return the newest sample's lag, or `lag_s` if there was none."""
        count = _CHUNK_ROWS
        while count == _CHUNK_ROWS:
            rows, stamps_s = self._inlet.pull_chunk(0.0, _CHUNK_ROWS)
            if count := len(rows):
                self.arrival_s = now()
                self.rows.extend(zip(map(float, stamps_s), repeat(self.arrival_s), rows))
                seen(self.reader, rows[-1], stamps_s[-1])
                lag_s = self.arrival_s - float(stamps_s[-1])
            if count > _SINGLE_ROWS:
                self.overflowed |= count + self._inlet.samples_available() >= 0.99 * BUFFER_ROWS
        return lag_s

    def end(self) -> None:
        # LSL will not hand over what a lost inlet still holds.
        self.overflowed |= self._inlet.samples_available() > _SINGLE_ROWS
        self.ended = True
        del self._inlet

    def _correct(self, timeout_s: float) -> None:
        with suppress(RuntimeError):  # without a measure, the samples' arrival has to do
            self.correction_s = self._inlet.time_correction(timeout_s)


class Link(Generic[_Reader]):
    """A thread that reads one connection after another, and queues each in `opened`."""

    def __init__(
        self,
        first: pylsl.StreamInfo | None,
        reconnection: Reconnection,
        reader_for: Callable[[StreamDescription], _Reader],
        seen: Seen[_Reader],
    ) -> None:
        self.opened: deque[Connection[_Reader]] = deque()
        self._reconnection, self._reader_for, self._seen = reconnection, reader_for, seen
        self._connection: Connection[_Reader] | None = None
        if first is not None:
            self._open(first)
        self.stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="gazegraph-link", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Take what has come, and let go of the source."""
        self.stopping.set()
        self._thread.join()

    def _open(self, info: pylsl.StreamInfo) -> None:
        connection = Connection(info, self._reader_for)
        self._end()
        self._connection = connection
        self._reconnection.follow(connection.description)
        self.opened.append(connection)

    def _end(self) -> None:
        if (connection := self._connection) is not None:
            with suppress(RuntimeError):
                connection.drain(self._seen)
            self._connection = None
            connection.end()

    def _run(self) -> None:
        heard_s = -math.inf
        while not self.stopping.is_set():
            if (connection := self._connection) is None:
                self.stopping.wait(_PULL_S / 2)
            else:
                try:
                    connection.pull(self._seen, self.stopping)
                except Exception as error:
                    if not isinstance(error, RuntimeError):
                        logging.getLogger(__name__).exception("a stream could not be read")
                    self._end()
                heard_s = connection.arrival_s
            if self._connection is not None and now() - heard_s < SEARCH_AFTER_S:
                self._reconnection.rest()
            elif info := self._reconnection.search(heard_s, lost=self._connection is None):
                try:
                    self._open(info)
                except GazegraphError as error:
                    self._reconnection.failed(info, error)
        self._end()
        self._reconnection.rest()
