"""From PsychoPy's windows and stimuli to screen pixels.

PsychoPy's `pix` run from the window's centre with y up, and on a Retina screen each is two
pixels wide. Points here are complex numbers, x + yj.
"""

import cmath
import math
import os
import sys
from pathlib import Path
from typing import Any

from psychopy.visual import TextStim
from psychopy.visual.helpers import findImageFile

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen, Size, Stimulus
from gazegraph.images import Picture
from gazegraph.rois.regions import Region, polygon


class Display:
    """A PsychoPy window on its screen."""

    def __init__(
        self, win: Any, screen_px: Size | None = None, px_per_degree: float | None = None
    ) -> None:
        if win.winType != "pyglet":
            raise GazegraphError(
                f'a "{win.winType}" window cannot say where it lies. Use winType="pyglet".'
            )
        self.win = win
        monitor, system = win.monitor, win.winHandle.screen
        size_px = screen_px or _tracker_pixels(win)
        if px_per_degree is not None:
            self.screen = Screen(size_px, px_per_degree)
        elif monitor.getWidth() and monitor.getDistance():
            self.screen = Screen.measured(size_px, monitor.getWidth(), monitor.getDistance())
        else:
            raise GazegraphError(
                f'PsychoPy\'s monitor "{monitor.name}" has no screen width or no distance. Enter '
                "both in Monitor Center, and name that monitor in the experiment's settings."
            )
        self._stretch = size_px[0] / system.width, size_px[1] / system.height
        self.locate()

    def locate(self) -> None:
        """Look again at where the window lies, and how its view is turned or mirrored."""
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
            norm = complex(2 * pix.real / width, 2 * pix.imag / height) * turn
            x = scale_x * (norm.real + shift_x / abs(scale_x))
            y = scale_y * (norm.imag + shift_y / abs(scale_y))
            stretch_x, stretch_y = self._stretch
            x, y = left + (1 + x) * width / 2, top + (1 - y) * height / 2
            return complex(x * stretch_x, y * stretch_y)

        self._origin = on_screen(0)
        self._right, self._up = on_screen(1) - self._origin, on_screen(1j) - self._origin

    def to_screen(self, x: float, y: float) -> complex:
        """Turn the window's `pix` into screen pixels."""
        return self._origin + x * self._right + y * self._up

    def to_window(self, x: float, y: float) -> tuple[float, float]:
        """Turn screen pixels into the window's `pix`."""
        right, up, point = self._right, self._up, complex(x, y) - self._origin
        area = right.real * up.imag - right.imag * up.real
        return (
            (point.real * up.imag - point.imag * up.real) / area,
            (right.real * point.imag - right.imag * point.real) / area,
        )

    def pointer(self) -> tuple[float, float]:
        """Return the mouse's place in screen pixels."""
        handle, (left, top) = self.win.winHandle, self._corner
        x, y = left + handle._mouse_x, top + handle.height - handle._mouse_y
        return x * self._stretch[0], y * self._stretch[1]

    def placed(self, stimulus: Stimulus, picture: Any) -> Stimulus:
        """Return `stimulus` where the `ImageStim` draws it."""
        bottom_right, bottom_left, top_left, top_right = picture.verticesPix.tolist()
        corners = top_left, top_right, bottom_right, bottom_left
        return stimulus.lying_at([self.to_screen(*corner) for corner in corners])

    def outline(self, name: str, shape: Any, stimulus: Stimulus) -> Region:
        """Return the ROI that a PsychoPy stimulus covers, in the pixels of the trial's image."""
        points = (self.to_screen(x, y) for x, y in _outline_pix(name, shape))
        return polygon(name, [stimulus.to_image(point.real, point.imag) for point in points])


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


def _outline_pix(name: str, shape: Any) -> list[list[float]]:
    if not hasattr(type(shape), "verticesPix"):
        raise GazegraphError(f'the ROI "{name}" is no PsychoPy stimulus with an outline.')
    if isinstance(shape, TextStim):  # whose vertices do not follow its text
        if {shape.alignText, shape.anchorHoriz, shape.anchorVert} != {"center"}:
            raise GazegraphError(f'the text "{name}" is not centred. Use a TextBox or a Rect.')
        (width, height), centre = shape.boundingBox, complex(*shape.posPix)
        turn = cmath.rect(0.5, -math.radians(shape.ori))
        signs = (1, 1), (1, -1), (-1, -1), (-1, 1)
        corners = (centre + turn * complex(x * width, y * height) for x, y in signs)
        return [[corner.real, corner.imag] for corner in corners]
    if hasattr(shape, "box"):  # a TextBox's are its letters
        shape = shape.box
    filled = shape.verticesPix  # cut into triangles where the shape is concave
    outline: list[list[float]] = vars(shape).get("_borderPix", filled).tolist()
    return outline


def shown_by(picture: Any, name: str | None, file: Picture | None) -> Stimulus:
    """Return what an `ImageStim` shows, not yet placed."""
    image, size = getattr(picture, "image", None), getattr(picture, "_origSize", None)
    if image is None or (isinstance(image, str) and image.lower() == "none"):
        raise GazegraphError("a trial needs an ImageStim that shows an image. Set its image first.")
    if hasattr(image, "shape"):
        size = image.shape[1::-1]
    size = (int(size[0]), int(size[1])) if size else None
    if file is None and isinstance(image, str | os.PathLike):
        file = Picture(Path(findImageFile(image) or image), upright=False)
    if file is None and not name:
        raise GazegraphError('this image comes from no file. Name it: trial(image, name="cat").')
    if file is None or not file.path.is_file():
        return Stimulus(name or str(image), size)
    path, stored = str(file.path.absolute()), file.path.stat().st_size
    return Stimulus(
        name or file.path.name, size, path=path, file_bytes=stored, upright=file.upright
    )
