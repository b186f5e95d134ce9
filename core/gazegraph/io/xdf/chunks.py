"""The bytes of the Extensible Data Format, https://github.com/sccn/xdf/wiki/Specifications."""

import math
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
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
_TAG_AND_STREAM = struct.Struct("<HI")
_HEADS = {1: struct.Struct("<xBHI"), 4: struct.Struct("<xIHI"), 8: struct.Struct("<xQHI")}
"""A chunk's length, tag and stream, by the width of its length."""
_COUNT = struct.Struct("<BI")
STAMP = struct.Struct("<Bd")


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
        parts += [STAMP.pack(8, stamp_s), *(_COUNT.pack(4, len(text)) + text for text in row)]
    return chunk(SAMPLES, b"".join(parts), stream)


def clock_offset(stream: int, time_s: float, offset_s: float) -> bytes:
    return chunk(CLOCK_OFFSET, struct.pack("<dd", time_s, offset_s), stream)


def length_at(data: bytes | mmap, at: int) -> tuple[int, int]:
    """Return a number of variable width, and where it ends."""
    if at >= len(data) or (width := data[at]) not in (1, 4, 8):
        raise ValueError("a length has an unknown width")
    return int.from_bytes(data[at + 1 : at + 1 + width], "little"), at + 1 + width


def walk(data: bytes | mmap) -> Iterator[tuple[int, int, int, int]]:
    """Give the tag, stream, and start and stop of the content of each chunk.

    After damage it goes on at the next boundary. The last chunk of a cut file stops at the cut.
    """
    at, size = len(MAGIC), len(data)
    while at + 8 <= size:
        try:
            head = _HEADS[data[at]]
            length, tag, stream = head.unpack_from(data, at)
            start = at + head.size - _TAG_AND_STREAM.size
        except (KeyError, struct.error):
            length, start, tag, stream = 0, at, 0, 0
        if length < 2 or not tag or start + length > size:
            if (found := data.find(SIGNATURE, at)) >= 0:
                at = found + len(SIGNATURE)
                yield BOUNDARY, 0, found, at
                continue
            if tag != SAMPLES:
                return
        at = start + length
        if tag in (FILE_HEADER, BOUNDARY):
            yield tag, 0, start + 2, at
        else:
            yield tag, stream, start + _TAG_AND_STREAM.size, min(at, size)


def samples(content: bytes, cells: int, cell_bytes: int = 0) -> Iterator[tuple[float, list[bytes]]]:
    """Give the stamp, or NaN, and the cells of each sample in a chunk, up to any damage.

    Without `cell_bytes` the cells are text, and each says how long it is.
    """
    with suppress(ValueError, struct.error):
        at = length_at(content, 0)[1]
        while at < len(content) and content[at] in (0, 8):
            stamp_s = STAMP.unpack_from(content, at)[1] if content[at] else math.nan
            at, row = at + 1 + content[at], []
            for _ in range(cells):
                length, at = (cell_bytes, at) if cell_bytes else length_at(content, at)
                row.append(content[at : at + length])
                at += length
            if at <= len(content):
                yield stamp_s, row
