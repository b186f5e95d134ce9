"""Any frame of a clip as a JPEG, for a browser, whatever the codec.

Where keyframes lie far apart a seek takes long, so a copy with many of them is made meanwhile.
"""

import atexit
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from threading import Event, Lock, Thread

import av
import numpy as np
from PIL import Image

from gazegraph._utils.arrays import Pixels
from gazegraph.clips import cache
from gazegraph.clips.clip import Clip, Scaler, open_clip
from gazegraph.clips.writing import write_clip
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Size
from gazegraph.images import Picture

MOST_PIXELS = 1280 * 720
SEEK_PIXELS = 16 * 1280 * 720
"""A clip is copied if a seek can mean decoding more than this."""
_KIND = "seekable.mp4"


def as_jpeg(pixels: Pixels, quality: int = 85) -> bytes:
    Image.fromarray(pixels).save(file := BytesIO(), "JPEG", quality=quality)
    return file.getvalue()


class _Stopped(Exception):
    pass


class Stills:
    """Frames by number. Those that follow on from the last cost the least. For any thread."""

    def __init__(self, clip: Clip) -> None:
        self.clip = self._source = clip
        width, height = clip.scaled(MOST_PIXELS)
        self._size = width + width % 2, height + height % 2
        self._lock, self._closed = Lock(), Event()
        self._frames: Iterator[tuple[int, av.VideoFrame]] = iter(())
        self._at: int | None = None
        self._pixels: Pixels = np.zeros((0, 0, 3), np.uint8)
        self._scaler = Scaler(clip, self._size)
        self._copier = Thread(target=self._run, name="gazegraph-clip", daemon=True)

    def jpeg(self, index: int) -> bytes:
        self.speed_up()
        return as_jpeg(self.pixels(index))

    def pixels(self, index: int) -> Pixels:
        index = min(max(index, 0), len(self.clip) - 1)
        with self._lock:
            if index != self._at:
                keys = self._source.keyframes
                key = keys[np.searchsorted(keys, index, side="right") - 1]
                if self._at is None or not key - 4 <= self._at < index:
                    self._frames = self._source.decoded(index)
                self._at = None
                frame = next(frame for at, frame in self._frames if at == index)
                self._at, self._pixels = index, self._scaler(frame)
            return self._pixels

    def speed_up(self, *, wait: bool = False) -> None:
        """Begin the copy, if one is needed. Playing straight through needs none."""
        with self._lock:
            if self._copier.ident is None:
                atexit.register(self.close)  # a decoder must not run on as Python ends
                self._copier.start()
        if wait:
            self._copier.join()

    def close(self) -> None:
        self._closed.set()
        if self._copier.is_alive():
            self._copier.join()

    def _all_pixels(self) -> Iterator[Pixels]:
        for pixels in self.clip.frames(size=self._size):
            if self._closed.is_set():
                raise _Stopped
            yield pixels

    def _run(self) -> None:
        self._copy()
        atexit.unregister(self.close)

    def _copy(self) -> None:
        clip = self.clip
        if np.diff(clip.keyframes, append=len(clip)).max() * np.prod(clip.size) <= SEEK_PIXELS:
            return
        try:
            found = cache.find(clip, _KIND, cache.whole_clip)
            copy = found[1] if found else open_clip(cache.keep(clip, _KIND, self._write))
        except _Stopped:
            return
        except (GazegraphError, av.FFmpegError) as error:
            logging.getLogger("gazegraph").warning("seeks in %s stay slow: %s", clip.path, error)
            return
        with self._lock:
            self._source, self._scaler, self._at = copy, Scaler(copy), None

    def _write(self, path: Path) -> None:
        write_clip(path, self._all_pixels())


stills_of = lru_cache(maxsize=4)(Stills)


@dataclass(frozen=True)
class ClipFrame:
    """Stands where a `Picture` does in a figure."""

    clip: Clip
    index: int

    @property
    def size(self) -> Size:
        return self.clip.size

    def load(self) -> Pixels:
        return stills_of(self.clip).pixels(self.index)

    def expect_seeks(self) -> None:
        stills_of(self.clip).speed_up()


def still_of(clip: Clip, frame: int) -> Picture:
    """Return a frame as an image file, for the models that take one."""
    kind = f"{frame}.jpg"
    if found := cache.find(clip, kind, Path.stat):
        return Picture(found[0])
    pixels = clip.frame(frame, clip.scaled(MOST_PIXELS))
    return Picture(cache.keep(clip, kind, lambda path: path.write_bytes(as_jpeg(pixels, 92))))
