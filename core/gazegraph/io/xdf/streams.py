"""The streams of any XDF file, with where in the file each part of them lay.

pyxdf takes a Python step for each sample. Nor does it tell the order of chunks, which is the only
witness of a clock that isn't LSL's.
"""

import mmap
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazegraph._utils.arrays import Floats, Ints
from gazegraph.io import source
from gazegraph.io.xdf import chunks
from gazegraph.trackers import StreamDescription

Data = bytes | mmap.mmap
_HEAD_BYTES = 15
"""A chunk's length, tag and stream take at most this much."""


class Rows(NamedTuple):
    stamp_s: Floats
    values: NDArray[Any]
    place: Ints
    """Where in the file each row's chunk begins."""


@dataclass
class Stream:
    """Its samples are taken from the file only when they are asked for."""

    description: StreamDescription
    data: Data
    spans: list[tuple[int, int]] = field(default_factory=list)
    offsets: list[tuple[int, float, float]] = field(default_factory=list)
    """Each clock offset's place in the file, its time on the sender's clock, and its value."""

    def rows(self) -> Rows:
        """Return the samples with their raw timestamps. A chunk that was cut gives what it has."""
        if self.description.is_text:
            stamps_s, cells, place = self.texts()
            stamp_s = np.array(stamps_s, float)
            values = np.array(cells, object).reshape(-1, self.description.channel_count)
        else:
            table, place = self.numbers()
            stamp_s, values = table["stamp_s"].copy(), table["values"]
        if (unstamped := np.isnan(stamp_s)).any():  # each follows the last at the nominal rate
            rows = np.arange(len(stamp_s))
            last = np.maximum.accumulate(np.where(unstamped, 0, rows))
            stamp_s = stamp_s[last] + (rows - last) / (self.description.rate_hz or np.inf)
        return Rows(stamp_s, values, place)

    def texts(self) -> tuple[list[float], list[bytes], Ints]:
        """Return each sample's timestamp, all the cells in turn, and each sample's place."""
        stamps_s, cells, places, count = [], [], [], self.description.channel_count
        for start, stop in self.spans:
            for stamp_s, row in chunks.samples(self.data[start:stop], count):
                stamps_s.append(stamp_s)
                cells += row
                places.append(start)
        return stamps_s, cells, np.array(places, np.int64)

    def numbers(self) -> tuple[NDArray[Any], Ints]:
        """Return the samples as `chunks.row_type`, and each one's place."""
        layout = chunks.row_type(self.description.channel_format, self.description.channel_count)
        data, row_bytes, packed, ends = self.data, layout.itemsize, bytearray(), []
        for start, stop in self.spans:
            at = start + 1 + data[start] if start < stop else stop
            if stop - at == row_bytes * int.from_bytes(data[start + 1 : at], "little"):
                packed += data[at:stop]  # each has its timestamp
            else:
                found = chunks.samples(data[start:stop], 1, layout["values"].itemsize)
                packed += b"".join(chunks.STAMP.pack(8, stamp_s) + row[0] for stamp_s, row in found)
            ends.append(len(packed))
        counts = np.diff(np.array([0, *ends])) // row_bytes
        places = np.array([start for start, _ in self.spans], np.int64)
        return np.frombuffer(packed, layout), np.repeat(places, counts)


@dataclass
class File:
    header: bytes = b""
    streams: dict[int, Stream] = field(default_factory=dict)
    closed: bool = False
    """Whether the recorder lived to write a footer."""
    damaged: bool = False
    """Whether a stretch between two chunks had to be passed over."""


@contextmanager
def mapped(path: Path) -> Iterator[Data]:
    """Give a file's bytes, unpacked if need be. Another process may still be writing."""
    with source.damage_reported(path), path.open("rb") as file:
        if file.read(len(chunks.MAGIC)) != chunks.MAGIC:
            yield b"".join(source.blocks(path))
        else:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                yield data


def damage_notes(path: Path, closed: bool, damaged: bool) -> list[str]:
    what = "lacks a part" if damaged else "was cut or never closed, and may end early"
    return [f'"{path}" {what}. What it holds is used.'] if damaged or not closed else []


def indexed(data: Data) -> File:
    """Find the chunks of every stream."""
    if data[: len(chunks.MAGIC)] != chunks.MAGIC:
        raise ValueError("it does not begin as an XDF file")
    file, reached = File(), len(chunks.MAGIC)
    streams = file.streams
    for tag, number, start, stop in chunks.walk(data):
        if start - reached > _HEAD_BYTES:
            file.damaged = True
        reached = stop
        if tag == chunks.SAMPLES and number in streams:
            streams[number].spans.append((start, stop))
        elif tag == chunks.CLOCK_OFFSET and number in streams and stop - start == 16:
            time_s, offset_s = struct.unpack_from("<dd", data, start)
            if np.isfinite(time_s + offset_s):
                streams[number].offsets.append((start, time_s, offset_s))
        elif tag == chunks.STREAM_HEADER:
            xml = data[start:stop].decode(errors="replace")
            streams[number] = Stream(StreamDescription.from_xml(xml), data)
        elif tag == chunks.FILE_HEADER:
            file.header = file.header or data[start:stop]
        elif tag == chunks.STREAM_FOOTER:
            file.closed = True
    return file
