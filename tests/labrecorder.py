"""Writes XDF files as LabRecorder does."""

import struct

import numpy as np

from layouts import stream

TRACKER = stream("x_px", "y_px", channel_format="double64", rate_hz=100)
MARKERS = stream("", name="Presentation", type="Markers", channel_format="string")
BOUNDARY = bytes.fromhex("43a546dccbf5410fb30ed5467383cbe4")


def length(number):
    return struct.pack("<BB", 1, number) if number < 256 else struct.pack("<BI", 4, number)


def chunk(tag, content):
    return length(len(content) + 2) + struct.pack("<H", tag) + content


def header(description):
    channels = "".join(
        "<channel>" + "".join(f"<{k}>{v}</{k}>" for k, v in c._asdict().items()) + "</channel>"
        for c in description.channels
    )
    return (
        f"<info><name>{description.name}</name><type>{description.type}</type><channel_count>"
        f"{description.channel_count}</channel_count><channel_format>{description.channel_format}"
        f"</channel_format><nominal_srate>{description.rate_hz}</nominal_srate>"
        f"<desc><channels>{channels}</channels></desc></info>"
    ).encode()


def sample(description, stamp_s, row):
    stamp = b"\0" if np.isnan(stamp_s) else struct.pack("<Bd", 8, stamp_s)
    if description.is_text:
        return stamp + length(len(row)) + row
    kind = {"float32": "<f4", "double64": "<f8", "int32": "<i4"}[description.channel_format]
    return stamp + np.array(row, kind).tobytes()


def xdf(*streams, witnessed=True):
    """Lay a file out as LabRecorder does: samples twice a second, offsets every five.

    Each stream is a description, true times, timestamps, rows and its LSL clock's offset.
    """
    parts = []
    for number, (description, times_s, stamps_s, rows, offset_s) in enumerate(streams):
        own = struct.pack("<I", number)
        parts.append((0, chunk(2, own + header(description))))
        written_s = np.ceil(np.array(times_s) * 2) / 2
        for at_s in np.unique(written_s):
            at = np.flatnonzero(written_s == at_s)
            content = b"".join(sample(description, stamps_s[i], rows[i]) for i in at)
            parts.append((at_s, chunk(3, own + length(len(at)) + content)))
        for at_s in np.arange(1000.2, 1031, 5.04):
            measured = chunk(4, own + struct.pack("<dd", at_s - offset_s, offset_s))
            parts.append((at_s if witnessed else 9999, measured + chunk(5, BOUNDARY)))
    ordered = [part for _, part in sorted(parts, key=lambda part: part[0])]
    return b"XDF:" + chunk(1, b"<info><version>1.0</version></info>") + b"".join(ordered)
