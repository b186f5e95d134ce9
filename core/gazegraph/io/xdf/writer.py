"""Writes a recording as it happens. Callers only queue; a thread of its own waits for the disk."""

import json
import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from html import escape
from pathlib import Path
from typing import Any

from gazegraph.io.xdf import chunks
from gazegraph.io.xdf.disk import Disk
from gazegraph.io.xdf.journal import encode, plain
from gazegraph.io.xdf.layout import JOURNAL, Checkpoint, Entry, Rows, Setup
from gazegraph.trackers import StreamDescription

WRITE_EVERY_S = 0.2
"""About the most that a killed process loses."""
_BLOCKS_TO_A_CHECKPOINT = 50
_JOURNAL_XML = (
    '<?xml version="1.0"?><info><name>gazegraph-journal</name><type>Journal</type>'
    "<channel_count>1</channel_count><channel_format>string</channel_format>"
    "<nominal_srate>0</nominal_srate><source_id></source_id><desc/></info>"
)


def _info(**texts: object) -> bytes:
    body = "".join(
        f"<{name}>{escape(str(text), quote=False)}</{name}>" for name, text in texts.items()
    )
    return f'<?xml version="1.0"?><info>{body}</info>'.encode()


@dataclass
class _Stream:
    description: StreamDescription
    count: int = 0
    first_s: float = 0.0
    last_s: float = 0.0
    stamps_s: list[float] = field(default_factory=list)
    rows: list[Any] = field(default_factory=list)

    def chunk(self, number: int) -> bytes:
        """Return the waiting samples as a chunk, and forget them."""
        stamps_s, rows, self.stamps_s, self.rows = self.stamps_s, self.rows, [], []
        self.first_s, self.last_s = self.first_s if self.count else stamps_s[0], stamps_s[-1]
        self.count += len(rows)
        if self.description.is_text:
            return chunks.texts(number, stamps_s, rows)
        layout = chunks.row_type(self.description.channel_format, self.description.channel_count)
        return chunks.numbers(number, layout, stamps_s, rows)


class Writer:
    """One thread may call it. With no path, nothing is kept."""

    def __init__(self, path: Path | None, setup: Setup) -> None:
        began = datetime.now().astimezone().strftime("%Y-%m-%dT%H:%M:%S%z")
        header = _info(version="1.0", datetime=began, gazegraph=json.dumps(plain(setup)))
        self._head = chunks.MAGIC + chunks.chunk(chunks.FILE_HEADER, header)
        self._head += chunks.chunk(chunks.STREAM_HEADER, _JOURNAL_XML.encode(), JOURNAL)
        self.disk = None if path is None else Disk(path, self._head)
        self._queue: deque[tuple[Callable[..., None], tuple[Any, ...]]]
        self._queue = deque(maxlen=0 if path is None else None)
        self._streams = {JOURNAL: _Stream(StreamDescription.from_xml(_JOURNAL_XML))}
        self._numbered, self._blocks, self._time_s = JOURNAL, 0, 0.0
        self._parts: list[bytes] = []
        self._entries: list[tuple[float, Entry]] = []
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="gazegraph-disk", daemon=True)
        self._thread.start()

    def add_stream(self, xml: str) -> int:
        """Begin a stream with its source's own header, and return its number."""
        self._numbered += 1
        description = StreamDescription.from_xml(xml)
        self._queue.append((self._add_stream, (self._numbered, xml, description)))
        return self._numbered

    def add_samples(self, stream: int, stamps_s: Sequence[float], rows: Sequence[Any]) -> None:
        """Add rows of numbers, or of bytes for a text stream, with their raw stamps."""
        self._queue.append((self._add_samples, (stream, stamps_s, rows)))

    def add_offset(self, stream: int, now_s: float, offset_s: float) -> None:
        """Keep a measure of what brings a stream's stamps to this computer's clock."""
        part = chunks.clock_offset(stream, now_s - offset_s, offset_s)
        self._queue.append((self._parts.append, (part,)))

    def add_entry(self, now_s: float, entry: Entry) -> None:
        self._queue.append((self._add_entry, (now_s, entry)))

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _add_stream(self, number: int, xml: str, description: StreamDescription) -> None:
        self._streams[number] = _Stream(description)
        self._parts.append(chunks.chunk(chunks.STREAM_HEADER, xml.encode(), number))
        self._head += self._parts[-1]

    def _add_samples(self, number: int, stamps_s: Sequence[float], rows: Sequence[Any]) -> None:
        self._streams[number].stamps_s += stamps_s
        self._streams[number].rows += rows

    def _add_entry(self, now_s: float, entry: Entry) -> None:
        self._time_s, last = now_s, self._entries[-1][1] if self._entries else None
        if isinstance(last, Rows) and isinstance(entry, Rows) and entry.continues(last):
            entry = Rows(last.stream, last.start, entry.stop, last.offset_s)
            self._entries.pop()
        self._entries.append((now_s, entry))

    def _run(self) -> None:
        if self.disk is None:
            return
        try:
            self._write_blocks(self.disk)
        except Exception as error:
            self.disk.error = f'the recording "{self.disk.path}" has stopped ({error!r}).'
            raise

    def _write_blocks(self, disk: Disk) -> None:
        closing = False
        while not closing:
            closing = self._closing.wait(WRITE_EVERY_S)
            head, counts = self._head, {str(n): stream.count for n, stream in self._streams.items()}
            checkpoint = chunks.chunk(chunks.BOUNDARY, chunks.SIGNATURE)
            checkpoint += chunks.texts(JOURNAL, [self._time_s], [_line(Checkpoint(counts))])
            block = self._block()
            self._blocks += bool(block)
            if block and self._blocks % _BLOCKS_TO_A_CHECKPOINT == 0:
                self._streams[JOURNAL].count += 1
                block = checkpoint + block
            disk.append(block + self._footers() if closing else block, head + checkpoint)
        disk.close()

    def _block(self) -> bytes:
        """Return all that is queued. The journal goes last, so it never tells of absent samples."""
        for _ in range(len(self._queue)):
            task, arguments = self._queue.popleft()
            task(*arguments)
        for time_s, entry in self._entries:
            self._add_samples(JOURNAL, [time_s], [_line(entry)])
        waiting = [item for item in reversed(self._streams.items()) if item[1].rows]
        block = b"".join([*self._parts, *(stream.chunk(number) for number, stream in waiting)])
        self._parts.clear()
        self._entries.clear()
        return block

    def _footers(self) -> bytes:
        return b"".join(
            chunks.chunk(
                chunks.STREAM_FOOTER,
                _info(first_timestamp=s.first_s, last_timestamp=s.last_s, sample_count=s.count),
                number,
            )
            for number, s in reversed(self._streams.items())
        )


def _line(entry: Entry) -> list[bytes]:
    return [json.dumps(encode(entry), separators=(",", ":")).encode()]
