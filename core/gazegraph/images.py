"""Finding and loading a study's images."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

import numpy as np
from PIL import Image, ImageOps

from gazegraph.arrays import Pixels
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Size

SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".gif", ".webp"}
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


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()


class ImageFolder:
    """The images in a folder and below it, found by the names that recordings give them."""

    def __init__(self, folder: Path | str) -> None:
        root = Path(folder)
        if not root.exists():
            raise GazegraphError(f'the image folder "{root}" does not exist. Check its name.')
        found = [root] if root.is_file() else sorted(root.rglob("*"))
        self.root = root.parent if root.is_file() else root
        self.paths = [
            path
            for path in found
            if path.suffix.lower() in SUFFIXES
            and not any(part.startswith(".") for part in path.relative_to(self.root).parts)
        ]
        if not self.paths:
            raise GazegraphError(f'"{root}" holds no images. Put JPEG or PNG files there.')
        self._by_name: dict[str, list[Path]] = {}
        for path in self.paths:
            for name in {_folded(path.name), _folded(path.stem)}:
                self._by_name.setdefault(name, []).append(path)

    def name(self, path: Path) -> str:
        """Return the file's name, with its subfolder where another file shares that name."""
        shared = len(self._by_name[_folded(path.name)]) > 1
        return path.relative_to(self.root).as_posix() if shared else path.name

    def find(self, name: str) -> Path | None:
        """Return the file for `name`, which may lack its suffix or carry another system's path."""
        *folders, last = [_folded(part) for part in PureWindowsPath(name).parts] or [""]
        matches = self._by_name.get(last, [])
        if len(matches) > 1:
            exact = [path for path in matches if self.name(path) == name]
            beside = [path for path in matches if [_folded(path.parent.name)] == folders[-1:]]
            matches = exact or beside or matches
        if len(matches) > 1:
            raise GazegraphError(
                f'the image "{name}" could be "{matches[0]}" or "{matches[1]}". '
                "Give a folder that holds only one of them."
            )
        return matches[0] if matches else None

    def require(self, name: str) -> Path:
        if (path := self.find(name)) is None:
            raise GazegraphError(
                f'the image "{name}" is not in "{self.root}". Give its folder with --images.'
            )
        return path
