"""From PsychoPy's windows and stimuli to screen pixels.

PsychoPy's `pix` run from the window's centre with y up, and on a Retina screen each is two
pixels wide. Points here are complex numbers, x + yj.
"""

import cmath
import logging
import math
import sys
from contextlib import suppress
from typing import Any

from psychopy.visual import TextStim

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen, Size, Stimulus, inverted, mapped
from gazegraph.rois.regions import Region, polygon
from psychopy_gazegraph.coder.monitor_center import STOCK_CM, unmeasured
from psychopy_gazegraph.psychopy_version import too_old

_SHARES = {"left": 0.0, "bottom": 0.0, "center": 0.5, "right": 1.0, "top": 1.0}
log = logging.getLogger("psychopy_gazegraph")


class Display:
    """A PsychoPy window on its screen."""

    def __init__(
        self,
        win: Any,
        screen_px: Size | None = None,
        px_per_degree: float | None = None,
        *,
        piloting: bool = False,
    ) -> None:
        """While `piloting`, no eyes are measured, and so the screen need not be either."""
        if refusal := too_old():
            raise GazegraphError(refusal)
        if win.winType != "pyglet":
            raise GazegraphError(
                f'a "{win.winType}" window cannot say where it lies. Use winType="pyglet".'
            )
        self.win = win
        monitor, system = win.monitor, win.winHandle.screen
        size_px = screen_px or _tracker_pixels(win)
        if px_per_degree is not None:
            self.screen = Screen(size_px, px_per_degree)
        elif not (problem := unmeasured(monitor, (system.width, system.height))):
            self.screen = Screen.measured(size_px, monitor.getWidth(), monitor.getDistance())
        elif piloting:
            self.screen = Screen.measured(size_px, *STOCK_CM)
            log.warning("degrees are made up in this run. A tracker will need more: %s", problem)
        else:
            raise GazegraphError(problem)
        self._stretch = size_px[0] / system.width, size_px[1] / system.height
        self.locate()

    def _view(self) -> tuple[object, ...]:
        win = self.win
        scale, shift, turn = win.viewScale, win.viewPos, win.viewOri
        if scale is None and shift is None and not turn:
            return ()
        # With an FBO and a stimulus on autoDraw, PsychoPy also copies the frame through the view.
        twice = bool(win.useFBO and win._toDraw)
        return twice, turn, *(own if own is None else (*own,) for own in (scale, shift))

    def follow(self) -> bool:
        """Keep up with a window that has moved, or whose view has. Says whether one has."""
        if self.win.pos is self._place and self._view() == self._located:
            return False
        before = self.to_pix
        self.locate()
        return self.to_pix != before

    def locate(self) -> None:
        """Look again at where the window lies, and how its view is turned or mirrored."""
        self._place, self._located = self.win.pos, self._view()
        win, system = self.win, self.win.winHandle.screen
        width, height = map(float, win.clientSize)
        left, top = 0.0, 0.0
        if not win.winHandle.fullscreen:
            left, top = win.winHandle.get_location()
            left, top = left - system.x, top - system.y
            if sys.platform == "darwin":  # pyglet flips y by this screen's height, not the first's
                top += system.display.get_screens()[0].height - system.height
        self._corner = left, top
        scale_x, scale_y = (1, 1) if win.viewScale is None else win.viewScale
        shift_x, shift_y = (0, 0) if win.viewPos is None else win._viewPosNorm
        turn = cmath.rect(1, -math.radians(win.viewOri or 0) * math.copysign(1, scale_x * scale_y))

        def on_screen(pix: complex) -> complex:
            # As Window.flip does it: in a square from -1 to 1, turn, shift, and then scale.
            x, y = 2 * pix.real / width, 2 * pix.imag / height
            for _ in range(2 if self._located and self._located[0] else 1):
                norm = complex(x, y) * turn
                x = scale_x * (norm.real + shift_x / abs(scale_x))
                y = scale_y * (norm.imag + shift_y / abs(scale_y))
            stretch_x, stretch_y = self._stretch
            x, y = left + (1 + x) * width / 2, top + (1 - y) * height / 2
            return complex(x * stretch_x, y * stretch_y)

        self._origin = on_screen(0)
        self._right, self._up = on_screen(1) - self._origin, on_screen(1j) - self._origin
        right, up, origin = self._right, self._up, self._origin
        self.to_pix = inverted((right.real, up.real, origin.real, right.imag, up.imag, origin.imag))
        """From screen pixels to the window's `pix`."""
        x, y = self._stretch
        self.window_rect = left * x, top * y, width * x, height * y

    def to_screen(self, x: float, y: float) -> complex:
        """Turn the window's `pix` into screen pixels."""
        return self._origin + x * self._right + y * self._up

    def to_window(self, x: float, y: float) -> tuple[float, float]:
        """Turn screen pixels into the window's `pix`."""
        return mapped(self.to_pix, x, y)

    def pointer(self) -> tuple[float, float]:
        """Return the mouse's place in screen pixels."""
        handle, (left, top) = self.win.winHandle, self._corner
        x, y = left + handle._mouse_x, top + handle.height - handle._mouse_y
        return x * self._stretch[0], y * self._stretch[1]

    def placed(self, stimulus: Stimulus, picture: Any) -> tuple[Stimulus, Size | None]:
        """Return `stimulus` where the `ImageStim` draws it.

        One that has no area is placed as it would lie at its own size, which is then returned too.
        """
        bottom_right, bottom_left, top_left, top_right = picture.verticesPix.tolist()
        corners = top_left, top_right, bottom_right, bottom_left
        with suppress(GazegraphError):
            return stimulus.lying_at([self.to_screen(*corner) for corner in corners]), None
        (width, height), (x, y) = stimulus.size or (1, 1), picture._pos.pix[:2].tolist()
        signs = (-1, 1), (1, 1), (1, -1), (-1, -1)
        points = [self.to_screen(x + a * width / 2, y + b * height / 2) for a, b in signs]
        return stimulus.lying_at(points), (width, height)

    def outline(self, name: str, shape: Any) -> Region | None:
        """Return the part of the screen that a PsychoPy stimulus covers, or None if it has none."""
        points = (self.to_screen(x, y) for x, y in _outline_pix(shape))
        with suppress(GazegraphError):
            return polygon(name, [(point.real, point.imag) for point in points])
        return None


def _tracker_pixels(win: Any) -> Size:
    """Return the screen's size in the pixels that a tracker counts."""
    system = win.winHandle.screen
    if sys.platform == "win32":  # which tells a program of fewer pixels when the desktop is scaled
        mode = system.get_mode()
        return mode.width, mode.height
    points = system.width, system.height
    stated = win.monitor.getSizePix()
    if stated is not None and tuple(stated) == points:
        return points
    density = win.frameBufferSize[0] / win.clientSize[0]
    return round(points[0] * density), round(points[1] * density)


def _text_corners(text: Any) -> list[list[float]]:
    """A TextStim's vertices do not follow its text, which lies in a box as wide as its wrapping."""
    (width, height), wrap = text.boundingBox, text._wrapWidthPix
    left = _SHARES[text.alignText] * (wrap - width) - _SHARES[text.anchorHoriz] * wrap
    bottom = -_SHARES.get(text.anchorVert, 0.5) * height
    flips = complex(-1 if text.flipHoriz else 1, -1 if text.flipVert else 1)
    box = ((left + a * width, bottom + b * height) for a, b in ((0, 0), (1, 0), (1, 1), (0, 1)))
    turn, origin = cmath.rect(1, -math.radians(text.ori)), complex(*text.posPix)
    corners = (origin + turn * complex(flips.real * x, flips.imag * y) for x, y in box)
    return [[corner.real, corner.imag] for corner in corners]


def is_line(shape: Any) -> bool:
    return hasattr(type(shape), "lineWidth") and len(shape.verticesPix) == 2


def _line_corners(line: Any) -> list[list[float]]:
    """A line covers as much as it is thick."""
    start, end = (complex(x, y) for x, y in line.verticesPix.tolist())
    side = cmath.rect(max(line.lineWidth, 1) / 2, cmath.phase(end - start)) * 1j
    return [[p.real, p.imag] for p in (start + side, end + side, end - side, start - side)]


def _outline_pix(shape: Any) -> list[list[float]]:
    if isinstance(shape, TextStim):
        return _text_corners(shape)
    if hasattr(shape, "box"):  # a TextBox's are its letters
        shape = shape.box
    if is_line(shape):
        return _line_corners(shape)
    filled = shape.verticesPix  # cut into triangles where the shape is concave
    outline: list[list[float]] = vars(shape).get("_borderPix", filled).tolist()
    return outline
