"""The streams of any XDF file, with where in the file each part of them lay.

pyxdf doesn't tell the order of chunks, which is the only witness of a clock that isn't LSL's.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from mmap import mmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazegraph.arrays import Floats, Ints
from gazegraph.io.xdf import chunks
from gazegraph.trackers import StreamDescription

Data = bytes | mmap
_STAMP = struct.Struct("<d")


class Rows(NamedTuple):
    stamp_s: Floats
    values: NDArray[Any]
    place: Ints
    """Where in the file each row's chunk begins."""


def _length(data: Data, at: int) -> tuple[int, int]:
    """Return a number of variable width, and where it ends."""
    if (width := data[at]) not in (1, 4, 8):
        raise ValueError("a length has an unknown width")
    return int.from_bytes(data[at + 1 : at + 1 + width], "little"), at + 1 + width


@dataclass
class Stream:
    description: StreamDescription
    data: Data
    spans: list[tuple[int, int]] = field(default_factory=list)
    offsets: list[tuple[int, float, float]] = field(default_factory=list)
    """Each clock offset's place in the file, its time on the sender's clock, and its value."""

    def rows(self) -> Rows:
        """Return the samples with their raw timestamps. A chunk that was cut gives what it has."""
        stream, stamps, values, places = self.description, [], [], []
        for start, stop in self.spans:
            chunk_stamps, chunk_values = self._chunk(self.data[start:stop])
            stamps.append(chunk_stamps)
            values.append(chunk_values)
            places.append(np.full(len(chunk_stamps), start, np.int64))
        if not stamps:
            return Rows(np.empty(0), np.empty((0, stream.channel_count)), np.empty(0, np.int64))
        stamp_s = np.concatenate(stamps)
        # A sample with no timestamp follows the one before it at the nominal rate.
        rows = np.arange(len(stamp_s))
        last = np.maximum.accumulate(np.where(np.isnan(stamp_s), 0, rows))
        stamp_s = stamp_s[last] + (rows - last) / (stream.rate_hz or np.inf)
        return Rows(stamp_s, np.concatenate(values), np.concatenate(places))

    def _chunk(self, content: bytes) -> tuple[Floats, NDArray[Any]]:
        stream, stamps, cells = self.description, [], []
        layout = None
        if not stream.is_text:
            layout = chunks.row_type(stream.channel_format, stream.channel_count)
        try:
            count, at = _length(content, 0)
            if layout and len(content) - at == count * layout.itemsize:
                rows = np.frombuffer(content, layout, offset=at)
                return rows["stamp_s"], rows["values"]
            for stamp_s, row in self._walk(content, at, layout and layout["values"].itemsize):
                stamps.append(stamp_s)
                cells += row
        except (IndexError, ValueError, struct.error):
            pass  # the rows before the damage are good
        if layout:
            values = np.frombuffer(b"".join(cells), layout["values"].base)
        else:
            values = np.array([cell.decode(errors="replace") for cell in cells], object)
        return np.array(stamps, float), values.reshape(-1, stream.channel_count)

    def _walk(
        self, content: bytes, at: int, size: int | None
    ) -> Iterator[tuple[float, list[bytes]]]:
        while at < len(content) and content[at] in (0, 8):
            stamp_s = _STAMP.unpack_from(content, at + 1)[0] if content[at] else np.nan
            at, row = at + 1 + content[at], []
            for _ in range(1 if size else self.description.channel_count):
                length, at = (size, at) if size else _length(content, at)
                row.append(content[at : at + length])
                at += length
            if at <= len(content):
                yield stamp_s, row


def _chunks(data: Data) -> Iterator[tuple[int, int, int, int]]:
    """Give each chunk's tag and stream, and the start and stop of the rest of it."""
    at = len(chunks.MAGIC)
    while at + 8 <= len(data):
        try:
            length, start = _length(data, at)
            tag, stream = struct.unpack_from("<HI", data, start)
        except (ValueError, struct.error):
            length, start, tag = 0, at, 0
        if length < 2 or not tag or start + length > len(data):
            if (found := data.find(chunks.SIGNATURE, at)) >= 0:
                at = found + len(chunks.SIGNATURE)
                continue
            if tag != chunks.SAMPLES:
                return
        at = start + length
        yield tag, stream, start + 6, min(at, len(data))


def streams_of(data: Data) -> list[Stream]:
    streams: dict[int, Stream] = {}
    for tag, number, start, stop in _chunks(data):
        if tag == chunks.STREAM_HEADER:
            xml = data[start:stop].decode(errors="replace")
            streams[number] = Stream(StreamDescription.from_xml(xml), data)
        elif tag == chunks.SAMPLES and number in streams:
            streams[number].spans.append((start, stop))
        elif tag == chunks.CLOCK_OFFSET and number in streams and stop - start == 16:
            time_s, offset_s = struct.unpack_from("<dd", data, start)
            if np.isfinite(time_s + offset_s):
                streams[number].offsets.append((start, time_s, offset_s))
    return list(streams.values())
