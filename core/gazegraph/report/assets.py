"""What a web page needs besides its data: the shared script and styles, and light pictures."""

import base64
import io
import json
import zlib
from pathlib import Path
from typing import Protocol

from PIL import Image

from gazegraph._utils.arrays import Pixels

WEB = Path(__file__).with_name("web")


class Shown(Protocol):
    """An image, a screen, or a frame of a clip."""

    def load(self) -> Pixels: ...


def embedded(picture: Shown, longest_px: int, quality: int = 70) -> str:
    """Return an address that holds the picture itself."""
    data = base64.b64encode(jpeg(picture, longest_px, quality)).decode()
    return f"data:image/jpeg;base64,{data}"


def packed(shapes: object) -> str:
    """Return an address that holds shapes as compressed JSON, at under half their size."""
    data = zlib.compress(json.dumps(shapes, separators=(",", ":")).encode())
    return f"data:;base64,{base64.b64encode(data).decode()}"


def jpeg(picture: Shown, longest_px: int, quality: int) -> bytes:
    """Return the picture as it was seen, whatever its format, and without the file's metadata."""
    image = Image.fromarray(picture.load())
    image.thumbnail((longest_px, longest_px), Image.Resampling.HAMMING)
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality, optimize=True)
    return file.getvalue()
