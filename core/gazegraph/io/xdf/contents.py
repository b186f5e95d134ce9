"""A recording's parts, taken from its bytes. pyxdf would take a Python step for each sample."""

import json
import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from html import unescape
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazegraph.errors import GazegraphError
from gazegraph.io import source
from gazegraph.io.xdf import chunks
from gazegraph.io.xdf.journal import built, decode
from gazegraph.io.xdf.layout import FORMAT, JOURNAL, Checkpoint, Entry, Rows, Setup
from gazegraph.trackers import StreamDescription

_HEAD_BYTES = 256
_SETUP = re.compile(rb"<gazegraph>(.*)</gazegraph>", re.DOTALL)


@dataclass
class Stream:
    description: StreamDescription
    row_type: "np.dtype[Any]"
    data: bytearray = field(default_factory=bytearray)

    @property
    def rows(self) -> NDArray[Any]:
        return np.frombuffer(self.data, self.row_type)

    def pad_to(self, count: int) -> bool:
        """Stand in for samples that the file lacks, with rows whose stamps are NaN."""
        missing = max(count * self.row_type.itemsize - len(self.data), 0)
        self.data += b"\xff" * missing
        return missing > 0


@dataclass
class Contents:
    setup: Setup
    streams: dict[int, Stream] = field(default_factory=dict)
    """Those of numbers. Markers are in the journal too."""
    journal: list[Entry] = field(default_factory=list)
    closed: bool = False
    """Whether the run lived to end the file."""
    damaged: bool = False


def is_recording(path: Path) -> bool:
    """Tell whether gazegraph wrote the file."""
    head = source.head(path)[:_HEAD_BYTES]
    return head.startswith(chunks.MAGIC) and b"<gazegraph>" in head


@contextmanager
def _mapped(path: Path) -> Iterator[bytes | mmap.mmap]:
    with source.damage_reported(path), path.open("rb") as file:
        if file.read(len(chunks.MAGIC)) != chunks.MAGIC:
            yield b"".join(source.blocks(path))  # it is packed
        else:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                yield data


def load(path: Path, *, samples: bool = True) -> Contents:
    """Read as much as is there. Another process may still be writing."""
    with _mapped(path) as data:
        walk = chunks.walk(data)
        _, _, start, stop = next(walk, (0, 0, 0, 0))
        contents = Contents(_setup(path, data[start:stop]))
        lines: list[bytes] = []
        at_checkpoint = False
        for tag, number, start, stop in walk:
            if tag == chunks.SAMPLES and (stream := contents.streams.get(number)):
                start += chunks.COUNT_BYTES
                stream.data += data[start : stop - (stop - start) % stream.row_type.itemsize]
            elif tag == chunks.SAMPLES and number == JOURNAL:
                found = [row[0] for _, row in chunks.samples(data[start:stop], 1)]
                lines += found
                if at_checkpoint:
                    _realign(contents, _parsed(found))
            elif tag == chunks.STREAM_HEADER and samples:
                _add_stream(contents, number, data[start:stop])
            contents.closed |= tag == chunks.STREAM_FOOTER
            at_checkpoint = tag == chunks.BOUNDARY
    entries = _parsed(lines)
    contents.damaged |= len(entries) < len(lines)
    contents.journal = _joined(entries)
    return contents


def _setup(path: Path, header: bytes) -> Setup:
    if not (found := _SETUP.search(header)):
        raise GazegraphError(f'"{path}" ends within its header, so it holds no gaze.')
    setup = json.loads(unescape(found[1].decode()))
    if setup["format"] > FORMAT:
        raise GazegraphError(
            f'"{path}" was recorded by gazegraph {setup["release"]}, in a format that this '
            "version does not know. Update gazegraph."
        )
    return built(Setup, setup)


def _add_stream(contents: Contents, number: int, xml: bytes) -> None:
    description = StreamDescription.from_xml(xml)
    if not description.is_text:
        row_type = chunks.row_type(description.channel_format, description.channel_count)
        contents.streams[number] = Stream(description, row_type)


def _realign(contents: Contents, entries: list[dict[str, Any]]) -> None:
    for entry in map(decode, entries):
        if isinstance(entry, Checkpoint):
            for number, stream in contents.streams.items():
                contents.damaged |= stream.pad_to(entry.counts.get(str(number), 0))


def _parsed(lines: list[bytes]) -> list[dict[str, Any]]:
    """Return the entries that are whole. One parse for all of them is many times faster."""
    try:
        return list(json.loads(b"[" + b",".join(lines) + b"]"))
    except ValueError:
        half = len(lines) // 2
        return _parsed(lines[:half]) + _parsed(lines[half:]) if half else []


def _joined(entries: list[dict[str, Any]]) -> list[Entry]:
    journal: list[Entry] = []
    for entry in map(decode, entries):
        last = journal[-1] if journal else None
        if isinstance(entry, Rows) and isinstance(last, Rows) and entry.continues(last):
            journal[-1] = Rows(last.stream, last.start, entry.stop, last.offset_s)
        elif not isinstance(entry, Checkpoint):
            journal.append(entry)
    return journal
