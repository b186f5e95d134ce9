"""Loading an image file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from gazegraph._utils.arrays import Pixels
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Size

_ORIENTATION_TAG = 0x0112


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            yield image
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise GazegraphError(
            f'the image "{path}" cannot be read ({error}). Save it again as PNG or JPEG.'
        ) from error


@dataclass(frozen=True)
class Picture:
    """An image file, in the orientation in which it was seen."""

    path: Path
    upright: bool = True
    """Whether its EXIF orientation was applied. PsychoPy's `ImageStim` does not apply it."""

    @cached_property
    def size(self) -> Size:
        with _opened(self.path) as image:
            turned = self._orientation(image) in (5, 6, 7, 8)
            return (image.height, image.width) if turned else image.size

    def load(self) -> Pixels:
        """Return 8-bit RGB, with mid grey behind what is transparent."""
        with _opened(self.path) as stored:
            image = ImageOps.exif_transpose(stored) if self._orientation(stored) != 1 else stored
            if image.mode.startswith("I"):  # Pillow would clip 16-bit grey rather than scale it
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            if image.has_transparency_data:
                grey = Image.new("RGBA", image.size, (128, 128, 128, 255))
                image = Image.alpha_composite(grey, image.convert("RGBA"))
            return np.array(image.convert("RGB"))

    def _orientation(self, image: Image.Image) -> int:
        # To look for EXIF anywhere but in a PNG's header, Pillow would decode all of it.
        if not self.upright or (image.format == "PNG" and "exif" not in image.info):
            return 1
        return int(image.getexif().get(_ORIENTATION_TAG, 1))
