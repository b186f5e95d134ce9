"""Follows a PsychoPy stimulus from frame to frame.

Asking PsychoPy for a moved stimulus's corners takes over 100 microseconds. Its position, size and
angle are at hand, and say the same.
"""

import math
from collections.abc import Iterable
from operator import is_
from typing import Any

from gazegraph.geometry import Affine, composed, inverted
from psychopy_gazegraph.coder.display import Display, is_line

Pose = tuple[float, float, float]
"""Width, height and angle."""


def _transform(pose: Pose, x: float = 0.0, y: float = 0.0) -> Affine:
    """From a stimulus's own unit square to the window's `pix`."""
    width, height, angle = pose
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return cos * width, sin * height, x, -sin * width, cos * height, y


class Followed:
    def __init__(self, shape: Any, display: Display) -> None:
        self.shape, self._display = shape, display
        self._own, self._is_text = vars(shape), hasattr(type(shape), "alignText")
        self._body = vars(getattr(shape, "box", shape))  # a TextBox's own corners are its letters
        self._is_line = is_line(shape)
        self._bends = self._is_line or str(shape.units).startswith("degFlat")
        """In these units a shape changes as it moves, and a line keeps its thickness."""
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

    def _read_form(self) -> tuple[object, ...]:
        own, body = self._own, self._body
        corners, shown = (
            body.get("_vertices"),
            own.get("text") if self._is_text else own.get("image", own.get("_filename")),
        )
        # Objects are compared by identity, and kept so that no other can take their place.
        self._kept = corners, body.get("_flip"), shown, body["_pos"], body.get("_size")
        anchor = corners and (corners._anchorX, corners._anchorY)
        return (
            id(corners),
            id(self._kept[1]),
            shown if type(shown) is str else id(shown),
            own.get("height") if self._is_text else anchor,
            self._bends and (id(self._kept[3]), id(self._kept[4]), own["ori"]),
        )

    def attributes(self) -> list[tuple[dict[str, Any], str]]:
        """Return where PsychoPy keeps all that `reshaped` and `moved` read."""
        own, body = self._own, self._body
        places = [(body, name) for name in ("_pos", "_size", "_vertices", "_flip")]
        shown = ("text", "height") if self._is_text else ("image", "_filename")
        places += [(own, name) for name in ("ori", *shown) if name in own]
        if (corners := body.get("_vertices")) is not None:
            places += [(vars(corners), "_anchorX"), (vars(corners), "_anchorY")]
        return places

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
        if body.get("_size") is not self._size or self._own["ori"] != self._angle:
            self._turn()
        elif body["_pos"] is self._position:
            return False
        self._position = body["_pos"]
        x, y, *_ = body["_pos"].pix.tolist()
        (a, b, c, d, e, f), (u, v, _, w, z, _) = self._at_centre, self._from_pix
        self.placement = a, b, c - u * x - v * y, d, e, f - w * x - z * y
        return self.placement != before


class Stillness:
    """Tells that no stimulus was touched, at a fraction of the cost of asking each."""

    def __init__(self, followed: Iterable[Followed]) -> None:
        places = [place for own in followed for place in own.attributes()]
        self._owners, self._names = [owner for owner, _ in places], [name for _, name in places]
        self._values = [owner.get(name) for owner, name in places]

    def lasts(self) -> bool:
        return all(map(is_, map(dict.get, self._owners, self._names), self._values))
