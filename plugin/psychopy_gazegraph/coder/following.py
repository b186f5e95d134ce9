"""Follows a PsychoPy stimulus from frame to frame.

Asking PsychoPy for a moved stimulus's corners takes over 100 microseconds. Its position, size and
angle are at hand, and say the same.
"""

import math
from typing import Any

from gazegraph.geometry import Affine, composed, inverted
from psychopy_gazegraph.coder.display import Display, is_line
from psychopy_gazegraph.coder.untouched import TELLING, Attribute

Pose = tuple[float, float, float]
"""Width, height and angle."""
_TEXT = ("text", "height", "font", "wrapWidth", "alignText", "anchorHoriz", "anchorVert")
_BY_VALUE = str, int, float


def _transform(pose: Pose, x: float = 0.0, y: float = 0.0) -> Affine:
    """From a stimulus's own unit square to the window's `pix`."""
    width, height, angle = pose
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return cos * width, sin * height, x, -sin * width, cos * height, y


def _anchor(corners: Any) -> object:
    return corners and (corners._anchorX, corners._anchorY)


class Followed:
    def __init__(self, shape: Any, display: Display) -> None:
        self.shape, self._display = shape, display
        self._own, self._is_text = vars(shape), hasattr(type(shape), "alignText")
        self._body = vars(getattr(shape, "box", shape))  # a TextBox's own corners are its letters
        names = _TEXT if self._is_text else ("image", "_filename", "_text")
        self._content = [name for name in names if name in self._own or hasattr(type(shape), name)]
        self._is_line = is_line(shape)
        self._bends = self._is_line or str(shape.units).startswith("degFlat")
        """In these units a shape changes as it moves, and a line keeps its thickness."""
        self._first_anchor = _anchor(self._body.get("_vertices"))
        self.is_telling = type(shape) in TELLING
        self._form = self._read_form()
        self._position = self._size = self._angle = None
        self.placement: Affine | None = None
        """From the screen to the pixels that it was given in. None until it has been."""

    def reshaped(self) -> bool:
        """Say whether it has changed in more than position, size and angle since the last call."""
        before, self._form = self._form, self._read_form()
        if self.placement is None:  # it may have gained an area
            size, self._size = self._size, self._body.get("_size")
            return size is not self._size or before != self._form
        return before != self._form

    def _read_form(self) -> list[object]:
        own, body = self._own, self._body
        # PsychoPy draws a new anchor only with the next move, which then changes the shape too.
        anchor = _anchor(body.get("_vertices"))
        self._bends |= anchor != self._first_anchor
        form = [body.get("_vertices"), body.get("_flip"), *map(own.get, self._content)]
        if self._bends:
            form += body["_pos"], body.get("_size"), own["ori"]
        self._kept = form  # so that no other object can get the id of one of these
        return [anchor, *(each if isinstance(each, _BY_VALUE) else id(each) for each in form)]

    def form_attributes(self) -> list[Attribute]:
        """Return where PsychoPy keeps all that `reshaped` reads."""
        body = self._body
        found = [(body, "_vertices"), (body, "_flip"), *self._content_attributes()]
        if (corners := body.get("_vertices")) is not None:
            found += [(vars(corners), "_anchorX"), (vars(corners), "_anchorY")]
        return found + self._pose_attributes() * (self._bends or self.placement is None)

    def attributes(self) -> list[Attribute]:
        """Return what must be looked at to know that `reshaped` and `moved` have no news."""
        if self.is_telling:
            return self._content_attributes()
        return self.form_attributes() + self._pose_attributes()

    def _content_attributes(self) -> list[Attribute]:
        return [(self._own, name) for name in self._content]

    def _pose_attributes(self) -> list[Attribute]:
        return [(self._body, "_pos"), (self._body, "_size"), (self._own, "ori")]

    def _pose(self) -> Pose:
        unsized = self._is_text or self._is_line
        width, height = (1.0, 1.0) if unsized else self._body["_size"].pix.tolist()[:2]
        return width, height, self._own["ori"]

    def lies(self, placement: Affine | None, size: tuple[float, float] | None = None) -> None:
        """Take it as given with this placement: as it lies now, or as it would with `size`."""
        self.placement, self._form = placement, self._read_form()
        self._position, self._size = self._body["_pos"], self._body.get("_size")
        if placement is not None:
            pose = self._pose() if size is None else (*size, 0.0)
            now = _transform(pose, *self._body["_pos"].pix.tolist()[:2])
            self._to_own = composed(placement, composed(inverted(self._display.to_pix), now))
            self._turn()
            self._position = self._position if size is None else None

    def _turn(self) -> None:
        self._size, self._angle = self._body.get("_size"), self._own["ori"]
        self._from_pix = composed(self._to_own, inverted(_transform(self._pose())))
        self._at_centre = composed(self._from_pix, self._display.to_pix)

    def moved(self) -> bool:
        """Bring `placement` up to date, and say whether it has changed."""
        body, before = self._body, self.placement
        if before is None:
            return False
        position = body["_pos"]
        if body.get("_size") is not self._size or self._own["ori"] != self._angle:
            self._turn()
        elif position is self._position:
            return False
        self._position, pix = position, position.pix.tolist()
        x, y = pix[0], pix[1]
        (a, b, c, d, e, f), (u, v, _, w, z, _) = self._at_centre, self._from_pix
        self.placement = now = a, b, c - u * x - v * y, d, e, f - w * x - z * y
        return now != before
