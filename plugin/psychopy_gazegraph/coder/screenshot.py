"""A picture of the window at a trial's first frame, taken without holding up any frame.

The graphics card copies the frame by itself, before the trial's onset. The copy is fetched a
little at a time, and a thread makes a JPEG of it.
"""

import ctypes
import threading
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from pyglet import gl

LONGEST_PX = 1280
BYTES_A_FRAME = 1 << 19
"""About a tenth of a millisecond."""


class Capture:
    def __init__(self, win: Any, deliver: Callable[[bytes], None]) -> None:
        """Call it between drawing a frame and showing it."""
        width, height = map(int, win.frameBufferSize)
        self._pixels = np.empty((height, width, 4), np.uint8)
        self._win, self._deliver, self._done, self._buffer = win, deliver, 0, gl.GLuint()
        self._thread = threading.Thread(target=self._encode, name="gazegraph-screenshot")
        gl.glGenBuffers(1, ctypes.byref(self._buffer))
        gl.glBindBuffer(gl.GL_PIXEL_PACK_BUFFER, self._buffer)
        try:
            gl.glBufferData(gl.GL_PIXEL_PACK_BUFFER, self._pixels.nbytes, None, gl.GL_STREAM_READ)
            gl.glReadPixels(0, 0, width, height, gl.GL_BGRA, gl.GL_UNSIGNED_BYTE, None)
        finally:
            gl.glBindBuffer(gl.GL_PIXEL_PACK_BUFFER, 0)

    def fetch(self, most: int | None = BYTES_A_FRAME) -> bool:
        """Take some more of the copy or, with None, the rest. Says whether all has been taken."""
        left = self._pixels.nbytes - self._done
        if not left or self._win._closed:
            return True
        self._win._setCurrent()
        count, address = min(left, most or left), self._pixels.ctypes.data + self._done
        gl.glBindBuffer(gl.GL_PIXEL_PACK_BUFFER, self._buffer)
        gl.glGetBufferSubData(gl.GL_PIXEL_PACK_BUFFER, self._done, count, address)
        gl.glBindBuffer(gl.GL_PIXEL_PACK_BUFFER, 0)
        self._done += count
        if count == left:
            gl.glDeleteBuffers(1, ctypes.byref(self._buffer))
            self._thread.start()
        return count == left

    @property
    def delivered(self) -> bool:
        return self._thread.ident is not None and not self._thread.is_alive()

    def finish(self) -> None:
        self.fetch(None)
        if self._thread.ident is not None:
            self._thread.join()

    def _encode(self) -> None:
        height, width, _ = self._pixels.shape
        scale = min(LONGEST_PX / max(width, height), 1)
        small = cv2.resize(self._pixels, None, None, scale, scale, cv2.INTER_AREA)
        self._deliver(
            cv2.imencode(".jpg", cv2.flip(small, 0), [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()
        )
