"""A video file, read by its own timestamps. Frames count from 0, and time from the first frame."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from numpy.typing import ArrayLike

from gazegraph._utils.arrays import Floats, Ints, Pixels
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Size

ROUNDING_S = 0.0006
"""Tables and some containers round a frame's time to the millisecond."""
LATE_S = 0.5
"""A time this long after the end of a clip still fits it."""
_MISSING_S = 0.5
"""A file that ends this long before its header says was cut short."""
_LENIENT: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}
"""Older versions of PyAV refuse a file whose title is not in UTF-8."""


def _unreadable(path: Path, cause: str) -> GazegraphError:
    return GazegraphError(
        f'the clip "{path}" cannot be read ({cause}). Copy it again, or save it again as MP4.'
    )


@contextmanager
def opened(path: Path) -> Iterator[InputContainer]:
    if not path.is_file():
        raise GazegraphError(f'the clip "{path}" does not exist. Check its name.')
    try:
        # In full, since FFmpeg would take the "a:" of "a:b.mp4" for a protocol.
        with av.open(str(path.resolve()), **_LENIENT) as container:
            if not container.streams.video:
                raise _unreadable(path, "it holds no video")
            yield container
    except av.FFmpegError as error:
        raise _unreadable(path, str(error.strerror)) from error


@dataclass(frozen=True, eq=False)
class Clip:
    """What is known of a clip without playing it. Get one from `open_clip`."""

    path: Path
    size: Size
    """As players show it: turned, if its metadata says so."""
    times_s: Floats = field(repr=False)
    """When each frame appears."""
    duration_s: float
    first_stamp_s: float
    """The timestamp that a player gives the first frame, which need not be 0."""
    digest: str
    """The same for every copy of this video, whatever its name."""
    quarter_turns: int
    stamps: Ints = field(repr=False)
    keyframes: Ints = field(repr=False)
    """The frames at which decoding can start."""
    counted: bool
    """Whether frames are known only by counting from the start, as in some AVI and MPEG files."""

    def __len__(self) -> int:
        return len(self.times_s)

    def __reduce__(self) -> tuple[object, ...]:
        return open_clip, (self.path,)

    def frame_at(self, time_s: ArrayLike) -> Ints:
        """Return the frame that shows at each time. The first and last hold beyond the ends."""
        after = np.searchsorted(self.times_s, np.add(time_s, ROUNDING_S), side="right")
        return np.asarray(np.maximum(after - 1, 0), dtype=np.int64)

    def end_s(self, frame: int) -> float:
        """Return when a frame gives way to the next."""
        return float(self.times_s[frame + 1]) if frame + 1 < len(self) else self.duration_s

    def scaled(self, most_pixels: float) -> Size:
        """Return the size in the clip's shape that has no more than about so many pixels."""
        factor = min((most_pixels / (self.size[0] * self.size[1])) ** 0.5, 1.0)
        return max(round(self.size[0] * factor), 2), max(round(self.size[1] * factor), 2)

    def decoded(self, start: int = 0) -> Iterator[tuple[int, av.VideoFrame]]:
        """Yield the frames from `start` on, with their numbers. `Scaler` gives their pixels."""
        key = int(np.searchsorted(self.keyframes, start, side="right")) - 1
        # Some containers land after the keyframe that was asked for.
        for earlier in (key, key - 1, 0):
            frames = self._decoded_from(int(self.keyframes[earlier]) if earlier > 0 else 0)
            first = next(frames, None)
            if first is not None and first[0] <= start:
                break
        if first is None:
            raise _unreadable(self.path, "no frame can be decoded")
        index, frame = first
        for following, later in frames:
            # A frame that the decoder cannot give is filled by the one before, as in a player.
            yield from ((i, frame) for i in range(max(index, start), following))
            index, frame = max(following, index), later
        yield from ((i, frame) for i in range(max(index, start), len(self)))

    def _decoded_from(self, key: int) -> Iterator[tuple[int, av.VideoFrame]]:
        with opened(self.path) as container:
            stream = container.streams.video[0]
            stream.codec_context.thread_type = "AUTO"
            if key:
                container.seek(int(self.stamps[key]), stream=stream)
            index = key
            for frame in container.decode(stream):
                if not self.counted and frame.pts is not None:
                    index = int(np.searchsorted(self.stamps, frame.pts))
                yield min(index, len(self) - 1), frame
                index += 1

    def frames(self, start: int = 0, size: Size | None = None) -> Iterator[Pixels]:
        """Yield each frame from `start` on as 8-bit RGB."""
        scaler = Scaler(self, size)
        return (scaler(frame) for _, frame in self.decoded(start))

    def frame(self, index: int, size: Size | None = None) -> Pixels:
        return next(self.frames(index, size))


class Scaler:
    """Turns decoded frames into upright arrays of one size. `layout` is rgb24 or gray."""

    def __init__(self, clip: Clip, size: Size | None = None, layout: str = "rgb24") -> None:
        self._turns, self._layout = clip.quarter_turns, layout
        self._width, self._height = (size or clip.size)[:: -1 if self._turns % 2 else 1]
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> Pixels:
        scaled = self._reformatter.reformat(
            frame, self._width, self._height, self._layout, interpolation="AREA"
        )
        return np.ascontiguousarray(np.rot90(scaled.to_ndarray(), self._turns), dtype=np.uint8)


def open_clip(path: Path | str) -> Clip:
    """Read a clip's timestamps. One that is missing, damaged or cut short is refused."""
    path = Path(path)
    status = path.stat() if path.is_file() else None
    return _indexed(path.absolute(), status and (status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=256)
def _indexed(path: Path, state: object) -> Clip:
    digest, stamps, keys = sha256(), [], []
    first, broken, end_s, last = None, False, 0.0, 0
    with opened(path) as container:
        stream = container.streams.video[0]
        unit_s, in_avi = float(stream.time_base or 0), container.format.name == "avi"
        for packet in container.demux():
            stamp = packet.dts if packet.pts is None else packet.pts
            if packet.size:
                broken = packet.is_corrupt
            if stamp is not None:
                end_s = max(end_s, float((stamp + (packet.duration or 0)) * packet.time_base))
            if packet.stream is not stream:
                continue
            if first is None:
                first = next(iter(packet.decode()), None)
            if packet.size and not packet.is_discard:
                digest.update(memoryview(packet))
                stamps.append(packet.dts if in_avi else stamp)
                keys.append(packet.is_keyframe)
                last = packet.duration or 0
        declared_s = (container.duration or 0) / av.time_base
        counted = (
            in_avi and bool(stream.codec_context.has_b_frames)
        ) or container.format.name == "mpeg"
    if not isinstance(first, av.VideoFrame) or not stamps:
        raise _unreadable(path, "no frame can be decoded")
    if broken or end_s < declared_s - _MISSING_S:
        raise _unreadable(path, f"it is cut short after {end_s:.1f} s")
    if None in stamps:
        raise _unreadable(path, "it has no timestamps")
    stored = np.array(stamps, dtype=np.int64)
    # What comes before the first frame that can be decoded is never shown.
    ordered = np.unique(stored[stored >= first.pts] if first.pts and not counted else stored)
    times_s = (ordered - ordered[0]) * unit_s
    last_s = last * unit_s or (float(np.median(np.diff(times_s))) if len(times_s) > 1 else 0.04)
    turns = round(first.rotation / 90) % 4
    digest.update(times_s.round(3).tobytes() + bytes([turns]))
    return Clip(
        path=path,
        size=(first.height, first.width) if turns % 2 else (first.width, first.height),
        times_s=times_s,
        duration_s=float(times_s[-1] + last_s),
        first_stamp_s=float((first.dts or 0 if in_avi else ordered[0]) * unit_s),
        digest=digest.hexdigest()[:24],
        quarter_turns=turns,
        stamps=ordered,
        keyframes=np.union1d(0, np.searchsorted(ordered, stored[keys][: 0 if counted else None])),
        counted=counted,
    )
