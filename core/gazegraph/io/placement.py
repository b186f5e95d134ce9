"""Where an image lay on the screen."""

import math
from dataclasses import replace

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Rect, Screen, Stimulus

_NAMED = ("center", "fit", "fill")
_CHOICES = "center, fit, fill or left,top,width,height"


def parse_placement(text: str) -> str | Rect:
    """Return `center`, `fit`, `fill` or a rectangle."""
    word = text.strip().lower().replace("centre", "center")
    if word in _NAMED:
        return word
    try:
        left, top, width, height = map(float, word.split(","))
        if math.isfinite(left + top + width + height) and min(width, height) > 0:
            return left, top, width, height
    except ValueError:
        pass
    raise GazegraphError(f'--placement is "{text}". Give {_CHOICES} in pixels.')


def place(stimulus: Stimulus, placement: str | None, screen: Screen) -> Stimulus:
    """Return the stimulus with its `rect`, for gaze that is in screen pixels.

    >>> place(Stimulus("a.jpg", (800, 600)), "fit", Screen((1920, 1080))).rect
    (240.0, 0.0, 1440.0, 1080.0)
    """
    if placement is None:
        if stimulus.rect is not None or stimulus.size is None:
            return stimulus
        if stimulus.size != screen.size_px:
            known = "is {} x {}".format(*screen.size_px) if screen.size_px else "has no known size"
            raise GazegraphError(
                f'the image "{stimulus.image}" is {stimulus.size[0]} x {stimulus.size[1]}, the '
                f"screen {known}, and nothing says where the image lay. "
                f"Give --placement {_CHOICES}."
            )
        placement = "fill"
    how = parse_placement(placement)
    if not (stimulus.image or stimulus.size):
        return stimulus
    if not isinstance(how, str):
        return replace(stimulus, rect=how)
    screen_width, screen_height = screen.require_size_px()
    if how == "fill":
        return replace(stimulus, rect=(0.0, 0.0, float(screen_width), float(screen_height)))
    if stimulus.size is None:
        raise GazegraphError(
            f'--placement {how} needs the size of the image "{stimulus.image}". Give a folder '
            "that holds it with --images, or give --placement left,top,width,height."
        )
    width, height = stimulus.size
    scale = min(screen_width / width, screen_height / height) if how == "fit" else 1.0
    left, top = (screen_width - scale * width) / 2, (screen_height - scale * height) / 2
    return replace(stimulus, rect=(left, top, scale * width, scale * height))
