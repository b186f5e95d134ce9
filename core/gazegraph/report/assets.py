"""What a web page needs besides its data: the shared script and styles, and light pictures."""

import io
from pathlib import Path

from PIL import Image

from gazegraph.images import Picture

WEB = Path(__file__).with_name("web")


def jpeg(picture: Picture, longest_px: int, quality: int) -> bytes:
    """Return the picture as it was seen, whatever its format, and without the file's metadata."""
    image = Image.fromarray(picture.load())
    image.thumbnail((longest_px, longest_px), Image.Resampling.HAMMING)
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality, optimize=True)
    return file.getvalue()
