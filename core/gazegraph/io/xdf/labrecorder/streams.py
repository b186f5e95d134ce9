"""The streams of any XDF file, with where in the file each part of them lay.

pyxdf doesn't tell the order of chunks, which is the only witness of a clock that isn't LSL's.
"""

import struct
from contextlib import suppress
from dataclasses import dataclass, field
from mmap import mmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazegraph._utils.arrays import Floats, Ints
from gazegraph.io.xdf import chunks
from gazegraph.trackers import StreamDescription

Data = bytes | mmap


class Rows(NamedTuple):
    stamp_s: Floats
    values: NDArray[Any]
    place: Ints
    """Where in the file each row's chunk begins."""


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
        stream = self.description
        if stream.is_text:
            found = list(chunks.samples(content, stream.channel_count))
            values = np.array([cell for _, row in found for cell in row], object)
        else:
            layout = chunks.row_type(stream.channel_format, stream.channel_count)
            with suppress(ValueError):
                count, at = chunks.length_at(content, 0)
                if len(content) - at == count * layout.itemsize:  # each has its timestamp
                    rows = np.frombuffer(content, layout, offset=at)
                    return rows["stamp_s"], rows["values"]
            found = list(chunks.samples(content, 1, layout["values"].itemsize))
            values = np.frombuffer(b"".join(row[0] for _, row in found), layout["values"].base)
        stamps_s = np.array([stamp_s for stamp_s, _ in found], float)
        return stamps_s, values.reshape(-1, stream.channel_count)


def streams_of(data: Data) -> list[Stream]:
    streams: dict[int, Stream] = {}
    for tag, number, start, stop in chunks.walk(data):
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
