"""Loading an image file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from PIL.TiffImagePlugin import TiffImageFile

from gazegraph._utils.arrays import Bools, Pixels
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Size

_WIDTH_TAG, _HEIGHT_TAG, _BITS_TAG, _ORIENTATION_TAG = 0x0100, 0x0101, 0x0102, 0x0112
_SIDEWAYS = (5, 6, 7, 8)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        # Given a name, Pillow maps a plain TIFF into memory, and then garbles one that it turns.
        with path.open("rb") as file, Image.open(file) as image:
            yield image
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise GazegraphError(
            f'the image "{path}" cannot be read ({error}). Save it again as PNG or JPEG.'
        ) from error


def _eight_bits(grey: NDArray[Any], any_depth: bool) -> Pixels:
    """Scale grey levels from the least of the usual ranges that holds them.

    A camera's TIFF keeps its 12 bits in 16, and nothing in the file says so.
    """
    levels = np.nan_to_num(grey.astype(np.float32), posinf=0, neginf=0)
    low, high = min(float(levels.min()), 0), float(levels.max())
    tops: tuple[int, ...] = (255, 4095, 65535) if any_depth else (65535,)
    if grey.dtype.kind == "f":
        # Filtering leaves a few values just beyond 0 to 1, or PsychoPy's -1 to 1.
        tops, high = (1, *tops), high / 1.2
        low = 0 if low > -0.2 * max(high, 1) else min(low, -1)
    top = next((top for top in tops if high <= top), high)
    scaled: Pixels = np.rint(np.clip((levels - low) / (top - low), 0, 1) * 255).astype(np.uint8)
    return scaled


@dataclass(frozen=True)
class Picture:
    """An image file, in the orientation in which it was seen."""

    path: Path
    upright: bool = True
    """Whether its EXIF orientation was applied. PsychoPy's `ImageStim` does not apply it."""

    @cached_property
    def size(self) -> Size:
        with _opened(self.path) as image:
            if isinstance(image, TiffImageFile):
                # Pillow always turns a TIFF, but its versions differ in when the size shows that.
                tags = image.tag_v2
                size, orientation = (
                    (tags[_WIDTH_TAG], tags[_HEIGHT_TAG]),
                    tags.get(_ORIENTATION_TAG),
                )
            else:
                size, orientation = image.size, self._orientation(image)
            return (size[1], size[0]) if orientation in _SIDEWAYS else size

    def load(self) -> Pixels:
        """Return 8-bit RGB, with mid grey behind what is transparent."""
        with _opened(self.path) as stored:
            image = self._as_seen(stored)
            if image.mode.startswith(("I", "F")):  # Pillow would clip these rather than scale them
                image = Image.fromarray(_eight_bits(np.asarray(image), stored.format == "TIFF"))
            elif isinstance(stored, TiffImageFile) and image.mode == "RGB":
                deep = np.max(stored.tag_v2.get(_BITS_TAG, 8)) == 16
                if deep and np.asarray(image).max() < 16:  # the upper byte of 12 bits
                    image = image.point(lambda value: min(17 * value, 255))
            if image.has_transparency_data:
                grey = Image.new("RGBA", image.size, (128, 128, 128, 255))
                image = Image.alpha_composite(grey, image.convert("RGBA"))
            return np.array(image.convert("RGB"))

    def as_mask(self) -> Bools:
        """Return what is painted on a clear ground or, failing that, the lighter pixels."""
        brightness = self.load().max(axis=2)
        with _opened(self.path) as stored:
            opacity = np.asarray(self._as_seen(stored).convert("RGBA").getchannel("A"))
        if opacity.min() < 128:
            brightness = opacity
        darkest, lightest = int(brightness.min()), int(brightness.max())
        inside: Bools = brightness > ((darkest + lightest) / 2 if lightest > darkest else 127)
        return inside

    def _as_seen(self, stored: Image.Image) -> Image.Image:
        return ImageOps.exif_transpose(stored) if self._orientation(stored) != 1 else stored

    def _orientation(self, image: Image.Image) -> int:
        # To look for EXIF anywhere but in a PNG's header, Pillow would decode all of it.
        if (
            not self.upright
            or image.format == "TIFF"
            or (image.format == "PNG" and "exif" not in image.info)
        ):
            return 1
        return int(image.getexif().get(_ORIENTATION_TAG, 1))
