"""Tells that stimuli were not touched, at a fraction of the cost of asking each."""

from collections.abc import Iterable
from typing import Any
from weakref import WeakSet

from psychopy.visual.circle import Circle
from psychopy.visual.image import ImageStim
from psychopy.visual.polygon import Polygon
from psychopy.visual.rect import Rect
from psychopy.visual.shape import ShapeStim

Attribute = tuple[dict[str, Any], str]
"""An object's `vars`, and a name in them."""
TELLING = Circle, ImageStim, Polygon, Rect, ShapeStim
"""These set `_needVertexUpdate` at each change of their corners, or PsychoPy would not draw it."""


class Untouched:
    def __init__(self, attributes: Iterable[Attribute], telling: Iterable[Any] = ()) -> None:
        """`attributes` are looked at each time. Stimuli that are `telling` cost nothing."""
        self._attributes = [(owner, name, owner.get(name)) for owner, name in attributes]
        self._telling, self._touched = set(map(id, telling)), False
        if self._telling:
            _listening.add(self)

    def lasts(self) -> bool:
        for owner, name, value in self._attributes:
            if owner.get(name) is not value:
                return False
        return not self._touched

    def hear(self, stimulus: Any) -> None:
        self._touched |= id(stimulus) in self._telling


class _NeedVertexUpdate:
    """Sees the flag being set. With no `__get__`, it is read from the stimulus as ever."""

    def __set__(self, stimulus: Any, needed: bool) -> None:
        vars(stimulus)["_needVertexUpdate"] = needed
        if needed and _listening:
            for untouched in _listening:
                untouched.hear(stimulus)


_listening: WeakSet[Untouched] = WeakSet()
for _kind in TELLING:
    _kind._needVertexUpdate = _NeedVertexUpdate()
