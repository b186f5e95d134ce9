"""The parts of gazegraph's own recording: its set-up, its gaze and its journal."""

import json
import re
from dataclasses import dataclass, field
from html import unescape
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazegraph._utils.arrays import Ints
from gazegraph.errors import GazegraphError
from gazegraph.io import source
from gazegraph.io.xdf import chunks, streams
from gazegraph.io.xdf.journal import built, decode
from gazegraph.io.xdf.layout import FORMAT, JOURNAL, Checkpoint, Entry, Rows, Setup
from gazegraph.trackers import StreamDescription

_HEAD_BYTES = 256
_SETUP = re.compile(rb"<gazegraph>(.*)</gazegraph>", re.DOTALL)


class Stream(NamedTuple):
    description: StreamDescription
    rows: NDArray[Any]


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


def load(path: Path, *, samples: bool = True) -> Contents:
    """Read as much as is there. Another process may still be writing."""
    with streams.mapped(path) as data:
        file = streams.indexed(data)
        contents = Contents(_setup(path, file.header), closed=file.closed, damaged=file.damaged)
        journal = file.streams.get(JOURNAL)
        _, lines, places = journal.texts() if journal else ([], [], np.empty(0, np.int64))
        entries = [decode(entry) if entry else None for entry in _parsed(lines)]
        placed = zip(places.tolist(), entries, strict=False)
        checkpoints = [(at, entry) for at, entry in placed if isinstance(entry, Checkpoint)]
        for number, stream in file.streams.items():
            if samples and not stream.description.is_text:
                rows, place = stream.numbers()
                padded = _padded(rows, place, number, checkpoints)
                contents.streams[number] = Stream(stream.description, padded)
                contents.damaged |= len(padded) > len(rows)
    contents.journal = _joined([entry for entry in entries if entry])
    contents.damaged |= not all(entries)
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


def _padded(
    rows: NDArray[Any], place: Ints, number: int, checkpoints: list[tuple[int, Checkpoint]]
) -> NDArray[Any]:
    """Stand in for the samples that the file lacks, with rows whose stamps are NaN."""
    held = np.searchsorted(place, [at for at, _ in checkpoints])
    due = np.array([checkpoint.counts.get(str(number), 0) for _, checkpoint in checkpoints], int)
    missing = np.diff(np.maximum.accumulate(np.append(0, due - held)))
    if not missing.any():
        return rows
    filler = np.frombuffer(b"\xff" * rows.itemsize, rows.dtype)
    return np.insert(rows, np.repeat(held, missing), filler)


def _parsed(lines: list[bytes]) -> list[dict[str, Any]]:
    """Return the entries, empty where broken. One parse for all of them is many times faster."""
    try:
        return list(json.loads(b"[" + b",".join(lines) + b"]"))
    except ValueError:
        half = len(lines) // 2
        return _parsed(lines[:half]) + _parsed(lines[half:]) if half else [{}]


def _joined(entries: list[Entry]) -> list[Entry]:
    journal: list[Entry] = []
    for entry in entries:
        last = journal[-1] if journal else None
        if isinstance(entry, Rows) and isinstance(last, Rows) and entry.continues(last):
            journal[-1] = Rows(last.stream, last.start, entry.stop, last.offset_s)
        elif not isinstance(entry, Checkpoint):
            journal.append(entry)
    return journal


def read_setup(path: Path) -> Setup:
    """Read a recording's header alone."""
    with streams.mapped(path) as data:
        _, _, start, stop = next(chunks.walk(data), (0, 0, 0, 0))
        return _setup(path, data[start:stop])
