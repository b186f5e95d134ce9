"""Clips that show their own frame numbers, and gaze on the sample clip."""

from fractions import Fraction
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np

from gazegraph.clips import sample

BITS = 8
_scratch = TemporaryDirectory(prefix="gazegraph-clips-")


def numbered(index, size=(160, 96)):
    """Return a frame with its number as bars in the upper half, over a red lower half."""
    bars = np.repeat([255 * (index >> bit & 1) for bit in range(BITS)], size[0] // BITS)
    frame = np.zeros((size[1], size[0], 3), np.uint8)
    frame[: size[1] // 2] = bars[:, None]
    frame[size[1] // 2 :, :, 0] = 200
    return frame


def number_on(frame):
    height, width = frame.shape[:2]
    bars = frame[height // 4, ((np.arange(BITS) + 0.5) * width / BITS).astype(int), 1]
    return int((bars > 128) @ 2 ** np.arange(BITS))


def write_numbered(path, times_ms=range(0, 2400, 40), codec="libx264", size=(160, 96), **options):
    """Write a frame at each time. `turn` goes into the metadata, and the rest to the encoder."""
    turn, muxing = options.pop("turn", 0), options.pop("muxing", {})
    tick = 40 if path.suffix in (".avi", ".mpg") else 1
    with av.open(str(path), "w", options=muxing) as container:
        stream = container.add_stream(codec, 25, {"g": "16", **options})
        encoder = stream.codec_context
        encoder.width, encoder.height = size
        encoder.time_base = Fraction(tick, 1000)
        if turn:
            stream.set_display_rotation(turn)
        for index, time_ms in enumerate(times_ms):
            frame = av.VideoFrame.from_ndarray(numbered(index, size), "rgb24")
            frame.pts, frame.time_base = time_ms // tick, Fraction(tick, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


@cache
def sample_clip():
    return sample.write_sample_clip(Path(_scratch.name) / "sample.mp4")


def looks(seed, duration_s=0.2):
    """Return rows of onset_s, x, y and the thing looked at, for a viewer of the sample clip."""
    rng, rows = np.random.default_rng(seed), []
    for onset_s in np.arange(0, sample.DURATION_S - 0.01, duration_s).round(3):
        places = sample.places(onset_s + duration_s / 2)
        name = rng.choice([name for name, (x, _, _) in places.items() if x < 770])
        rows.append((onset_s, *(places[name][:2] + rng.normal(0, 12, 2)).round(1), str(name)))
    return rows
