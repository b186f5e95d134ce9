"""The bytes of the Extensible Data Format, https://github.com/sccn/xdf/wiki/Specifications."""

import struct
from collections.abc import Iterator, Sequence
from mmap import mmap
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

MAGIC = b"XDF:"
FILE_HEADER, STREAM_HEADER, SAMPLES, CLOCK_OFFSET, BOUNDARY, STREAM_FOOTER = range(1, 7)
SIGNATURE = bytes.fromhex("43a546dccbf5410fb30ed5467383cbe4")
"""A boundary chunk's content, by which a reader finds its way after a damaged stretch."""
NUMBER_TYPES = {
    "float32": "<f4",
    "double64": "<f8",
    "int8": "i1",
    "int16": "<i2",
    "int32": "<i4",
    "int64": "<i8",
}
_HEAD = struct.Struct("<BIH")
"""Lengths and counts are always written in four bytes, which the format allows."""
_STREAM = struct.Struct("<I")
_COUNT = struct.Struct("<BI")
_STAMP = struct.Struct("<Bd")


def chunk(tag: int, content: bytes, stream: int | None = None) -> bytes:
    if stream is not None:
        content = _STREAM.pack(stream) + content
    return _HEAD.pack(4, len(content) + 2, tag) + content


def row_type(channel_format: str, channels: int) -> "np.dtype[Any]":
    """Return the layout of one numeric sample, which always carries its timestamp."""
    values = ("values", NUMBER_TYPES[channel_format], (channels,))
    return np.dtype([("stamp_bytes", "u1"), ("stamp_s", "<f8"), values])


def numbers(
    stream: int, layout: "np.dtype[Any]", stamps_s: Sequence[float], values: ArrayLike
) -> bytes:
    rows = np.empty(len(stamps_s), layout)
    rows["stamp_bytes"], rows["stamp_s"], rows["values"] = 8, stamps_s, values
    return chunk(SAMPLES, _COUNT.pack(4, len(rows)) + rows.tobytes(), stream)


def texts(stream: int, stamps_s: Sequence[float], rows: Sequence[Sequence[bytes]]) -> bytes:
    parts = [_COUNT.pack(4, len(rows))]
    for stamp_s, row in zip(stamps_s, rows, strict=True):
        parts += [_STAMP.pack(8, stamp_s), *(_COUNT.pack(4, len(text)) + text for text in row)]
    return chunk(SAMPLES, b"".join(parts), stream)


def clock_offset(stream: int, time_s: float, offset_s: float) -> bytes:
    return chunk(CLOCK_OFFSET, struct.pack("<dd", time_s, offset_s), stream)


def walk(data: bytes | mmap) -> Iterator[tuple[int, int, int, int]]:
    """Give the tag, stream, and start and stop of the content of each chunk that `chunk` wrote.

    Samples start after their count. The last chunk of a file that was cut stops at the cut.
    """
    at, size = len(MAGIC), len(data)
    while at + _HEAD.size + _STREAM.size <= size:
        width, length, tag = _HEAD.unpack_from(data, at)
        start, stop = at + _HEAD.size, at + _COUNT.size + length
        sound = width == 4 and FILE_HEADER <= tag <= STREAM_FOOTER and length >= 6
        if not sound or stop > size:
            if (found := data.find(SIGNATURE, start + 1)) >= 0:
                at = max(found - _HEAD.size, at + 1)
                continue
            if not sound or tag != SAMPLES:
                return
        if tag in (FILE_HEADER, BOUNDARY):
            yield tag, 0, start, stop
        else:
            skipped = _STREAM.size + (_COUNT.size if tag == SAMPLES else 0)
            yield tag, _STREAM.unpack_from(data, start)[0], start + skipped, min(stop, size)
        at = stop


def text_rows(content: bytes, channels: int) -> Iterator[tuple[float, list[bytes]]]:
    """Give the stamp and values of each whole sample in a chunk of text."""
    at, size = 0, len(content)
    while at + _STAMP.size <= size:
        stamp_s = _STAMP.unpack_from(content, at)[1]
        row: list[bytes] = []
        at += _STAMP.size
        while len(row) < channels and at + _COUNT.size <= size:
            start = at + _COUNT.size
            at = start + _COUNT.unpack_from(content, at)[1]
            row.append(content[start:at])
        if len(row) == channels and at <= size:
            yield stamp_s, row
