"""Writing a clip."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av

from gazegraph._utils.arrays import Pixels
from gazegraph._utils.files import replacing


def write_clip(path: Path, frames: Iterable[Pixels], rate_hz: int = 25) -> Path:
    """Write RGB frames of an even width and height as MPEG-4, with a keyframe every half second."""
    frames = iter(frames)
    first = next(frames)
    with replacing(path) as scratch, av.open(str(scratch.absolute()), "w") as container:
        stream = container.add_stream("mpeg4", rate_hz, {"qmin": "3", "qmax": "3"})
        encoder = stream.codec_context
        encoder.height, encoder.width = first.shape[:2]
        encoder.gop_size = 12
        for index, pixels in enumerate(chain([first], frames)):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = index, Fraction(1, rate_hz)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path
