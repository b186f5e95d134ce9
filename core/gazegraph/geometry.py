"""The screen, and where an image lies on it. Pixels run from the top left, with y down."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeVar

from gazegraph.errors import GazegraphError

if TYPE_CHECKING:
    from gazegraph._utils.arrays import Floats

Size = tuple[int, int]
Rect = tuple[float, float, float, float]
"""Left, top, width, height."""
Number = TypeVar("Number", float, "Floats")
Point = tuple[float, float]
StimulusKind = Literal["image", "clip", "text", "shape"]
Affine = Sequence[float]
"""a to f, for x' = ax + by + c and y' = dx + ey + f."""
IDENTITY: Affine = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)
NOWHERE: Affine = (math.nan,) * 6
"""The placement of something that has no area."""


def mapped(affine: Affine, x: Number, y: Number) -> tuple[Number, Number]:
    a, b, c, d, e, f = affine
    return a * x + b * y + c, d * x + e * y + f


def composed(outer: Affine, inner: Affine) -> Affine:
    """Return the way through `inner` and then `outer`."""
    (a, b, _, d, e, _), (u, v, x, w, z, y) = outer, inner
    c, f = mapped(outer, x, y)
    return a * u + b * w, a * v + b * z, c, d * u + e * w, d * v + e * z, f


def inverted(affine: Affine) -> Affine:
    a, b, c, d, e, f = affine
    if not (area := a * e - b * d):
        return NOWHERE
    return tuple(value / area for value in (e, -b, b * f - c * e, -d, a, c * d - a * f))


def _check_positive(what: str, *values: float) -> None:
    if not all(0 < value < math.inf for value in values):
        given = " x ".join(f"{value:g}" for value in values)
        raise GazegraphError(f"{what} is {given}. Give numbers above 0.")


@dataclass(frozen=True)
class Screen:
    """What is known of the display. None is unknown, and is never guessed."""

    size_px: Size | None = None
    px_per_degree: float | None = None

    def __post_init__(self) -> None:
        _check_positive("the screen's size in pixels", *(self.size_px or ()))
        if self.px_per_degree is not None:
            _check_positive("the number of pixels in a degree", self.px_per_degree)

    @classmethod
    def measured(cls, size_px: Size, width_cm: float, distance_cm: float) -> "Screen":
        """Return the screen with the degree that lies at its centre.

        >>> round(Screen.measured((1024, 768), 38, 67).px_per_degree, 1)
        31.5
        """
        _check_positive("the screen's width and distance in cm", width_cm, distance_cm)
        return cls(size_px, 2 * distance_cm * math.tan(math.radians(0.5)) * size_px[0] / width_cm)

    @classmethod
    def described(
        cls,
        size_px: Size | None,
        size_cm: tuple[float, float] | None,
        distance_cm: float | None,
        px_per_degree: float | None,
    ) -> "Screen":
        """Return the screen from whichever of these the user gave."""
        if size_cm is None and distance_cm is None:
            return cls(size_px, px_per_degree)
        if px_per_degree is not None:
            raise GazegraphError(
                "give --px-per-degree or --screen-cm with --distance-cm, not both."
            )
        if size_px is None or size_cm is None or distance_cm is None:
            raise GazegraphError(
                "--screen-px, --screen-cm and --distance-cm go together. Give all."
            )
        return cls.measured(size_px, size_cm[0], distance_cm)

    def filled_from(self, other: "Screen") -> "Screen":
        """Return this screen, with what it lacks taken from `other`."""
        return Screen(self.size_px or other.size_px, self.px_per_degree or other.px_per_degree)

    def require_px_per_degree(self) -> float:
        if self.px_per_degree is None:
            raise GazegraphError(
                "screen has no px_per_degree. Give Screen(size_px, px_per_degree=N), or "
                "Screen.measured(size_px, width_cm, distance_cm).",
                with_flags="the size of a degree on the screen is unknown. Give --screen-px WxH "
                "with --screen-cm WxH and --distance-cm D, or --px-per-degree N.",
            )
        return self.px_per_degree

    def require_size_px(self) -> Size:
        if self.size_px is None:
            raise GazegraphError("the screen's size in pixels is unknown. Give --screen-px WxH.")
        return self.size_px


@dataclass(frozen=True)
class Stimulus:
    """Something shown, and its place on the screen.

    With no `rect`, gaze is in its pixels already. One with nothing set is the screen itself.
    """

    image: str = ""
    size: Size | None = None
    """The image's own width and height; where unknown, `rect` stands in for it."""
    rect: Rect | None = None
    rotation_deg: float = 0.0
    """Clockwise, about the centre of `rect`."""
    flip: tuple[bool, bool] = (False, False)
    """Mirrored left to right, and top to bottom, before the rotation."""
    path: str = ""
    """The file that was shown, where the experiment ran in this program."""
    file_bytes: int = 0
    """Tells apart two files of one name, without the cost of reading them."""
    upright: bool = True
    """False where the file was shown as stored, without its EXIF orientation."""
    shear: float = 0.0
    """How far right a pixel leans for each pixel down, before the rotation."""
    name: str = ""
    """Its role in the trial, such as "threat". A trial's only image needs none."""
    kind: StimulusKind = "image"
    digest: str = ""
    """Of the file's bytes or of the text, where the experiment ran in this program."""
    outline: tuple[Point, ...] = ()
    """A shape's corners, from the top left of `rect`. Without them it fills `rect`."""

    def __post_init__(self) -> None:
        _check_positive("the image's size", *(self.size or ()))
        if self.rect is not None:
            _check_positive("the image's size on the screen", *self.rect[2:])

    @property
    def is_picture(self) -> bool:
        """Whether ROIs are discovered in it."""
        return self.kind in ("image", "clip")

    @property
    def area(self) -> float:
        """On the screen, in pixels."""
        return math.prod(self.rect[2:] if self.rect else self.size or (math.inf,))

    def in_pixels_of(self, other: "Stimulus") -> "Stimulus":
        """Return it with as many pixels as `other` has, if its own size is unknown."""
        if self.size or other.extent is None:
            return self
        return replace(self, size=(round(other.extent[0]), round(other.extent[1])))

    @cached_property
    def extent(self) -> tuple[float, float] | None:
        """Width and height in image pixels, if known."""
        return self.size or (self.rect[2:] if self.rect else None)

    @cached_property
    def scale(self) -> tuple[float, float]:
        """Image pixels to a screen pixel, along the image's x and y."""
        if self.rect is None or self.size is None:
            return 1.0, 1.0
        return self.size[0] / self.rect[2], self.size[1] / self.rect[3]

    @cached_property
    def affine(self) -> Affine:
        """From the screen's pixels to its own."""
        if self.rect is None or self.extent is None:
            return IDENTITY
        left, top, width, height = self.rect
        centre_x, centre_y = left + width / 2, top + height / 2
        angle = math.radians(self.rotation_deg)
        cos, sin = math.cos(angle), math.sin(angle)
        sx, sy = (-s if flip else s for s, flip in zip(self.scale, self.flip, strict=True))
        a, b = sx * (cos + self.shear * sin), sx * (sin - self.shear * cos)
        d, e = -sy * sin, sy * cos
        c = self.extent[0] / 2 - a * centre_x - b * centre_y
        return a, b, c, d, e, self.extent[1] / 2 - d * centre_x - e * centre_y

    def lying_at(self, corners: Sequence[complex]) -> "Stimulus":
        """Return the image placed by its corners on the screen, each as x + yj.

        They are its own top left, top right, bottom right and bottom left. Corners that make no
        parallelogram give the nearest one.

        >>> Stimulus().lying_at([10 + 20j, 110 + 20j, 110 + 70j, 10 + 70j]).rect
        (10.0, 20.0, 100.0, 50.0)
        """
        top_left, top_right, bottom_right, bottom_left = corners
        across = (top_right + bottom_right - top_left - bottom_left) / 2
        down = (bottom_left + bottom_right - top_left - top_right) / 2
        mirrored = across.real < 0
        angle = cmath.phase(-across if mirrored else across)
        down *= cmath.rect(1, -angle)
        centre, width, height = sum(corners) / 4, abs(across), abs(down.imag)
        left, top = centre.real - width / 2, centre.imag - height / 2
        return replace(
            self,
            rect=(round(left, 3), round(top, 3), round(width, 3), round(height, 3)),
            rotation_deg=round(math.degrees(angle), 6) + 0.0,
            flip=(mirrored, down.imag < 0),
            shear=round(down.real / (down.imag or 1), 6) + 0.0,
        )

    def to_image(self, x: Number, y: Number) -> tuple[Number, Number]:
        """Turn screen pixels into image pixels.

        >>> Stimulus("a.jpg", (800, 600), (100, 50, 400, 300)).to_image(200.0, 50.0)
        (200.0, 0.0)
        """
        return (x, y) if self.rect is None else mapped(self.affine, x, y)

    def to_screen(self, x: Number, y: Number) -> tuple[Number, Number]:
        """Turn image pixels into screen pixels."""
        return mapped(inverted(self.affine), x, y)
