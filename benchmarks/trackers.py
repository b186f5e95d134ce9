"""Decoding a tracker's rows, and reading a LabRecorder file beside pyxdf."""

from pathlib import Path

import numpy as np
import pyxdf

from common import keep_lsl_on_loopback, median_s, report, scratch
from gazegraph.geometry import Screen
from gazegraph.io import read
from gazegraph.io.options import ReadOptions
from gazegraph.io.xdf import chunks
from gazegraph.settings import StreamOptions
from gazegraph.trackers import decoder_for
from gazegraph.trackers.library import built_in
from psychopy_gazegraph.lsl.outlets import stream_info

SCREEN = Screen((1920, 1080), 40)
RATE_HZ, CALLS = 600, 2000


def write_file(path, seconds):
    """Write Tobii Pro gaze as LabRecorder does: two chunks a second, an offset every five."""
    layout, rng = built_in()["tobii_pro"].layout, np.random.default_rng(0)
    row = chunks.row_type("float32", 6)
    parts = [chunks.MAGIC, chunks.chunk(chunks.FILE_HEADER, b"<info><version>1.0</version></info>")]
    parts.append(chunks.chunk(chunks.STREAM_HEADER, stream_info(layout).as_xml().encode(), 1))
    for number, stamps_s in enumerate(np.arange(seconds * RATE_HZ).reshape(-1, 300) / RATE_HZ):
        parts.append(chunks.numbers(1, row, stamps_s, rng.random((300, 6))))
        if number % 10 == 0:
            parts.append(chunks.clock_offset(1, stamps_s[-1], rng.normal(0, 1e-5)))
    path.write_bytes(b"".join(parts))


def call_us(function, *arguments):
    return median_s(lambda: [function(*arguments) for _ in range(CALLS)]) / CALLS * 1e6


def main():
    keep_lsl_on_loopback()
    for name, rows in (("titta_43", 10), ("gazepoint_fpog", 1)):
        layout = built_in()[name].layout
        decoder = decoder_for(layout, StreamOptions(), SCREEN)
        time_s, values = np.arange(rows) / 1000, np.full((rows, layout.channel_count), 0.7)
        report(
            f"{name}: decode {rows} rows, us", call_us(decoder.decode, time_s, values), at_most=20
        )
        report(f"{name}: newest position, us", call_us(decoder.position, values[0].tolist()))
    path = Path(scratch.name) / "tobii.xdf"
    for seconds in (60, 600):
        write_file(path, seconds)
        ours_s = median_s(lambda: read(path, ReadOptions(screen=SCREEN)), 3)
        peer_s = median_s(lambda: pyxdf.load_xdf(path, dejitter_timestamps=False), 3)
        what = f"{seconds} s of XDF at 600 Hz: times as fast as pyxdf"
        report(what, peer_s / ours_s, at_least=2, note=f"{ours_s * 1000:.0f} ms")


if __name__ == "__main__":
    main()
