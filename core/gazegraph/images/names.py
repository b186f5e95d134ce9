"""Matching the names of images as a recording and a typed table give them."""

from pathlib import PureWindowsPath
from unicodedata import normalize

SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".gif", ".webp"}
CLIP_SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".wmv", ".mpg", ".mpeg", ".ogv"}
MEDIA_SUFFIXES = SUFFIXES | CLIP_SUFFIXES
UNKNOWN_SCREEN = "screen of "
"""How the name begins that a study gives to a trial which names no image."""


def name_parts(image: str) -> tuple[tuple[str, ...], str]:
    """Return the folders and stem of an image's name, and its suffix if it has one."""
    path = PureWindowsPath(normalize("NFC", image).casefold())
    if path.suffix in MEDIA_SUFFIXES:
        return path.with_suffix("").parts, path.suffix
    return path.parts or ("",), ""


def is_clip(name: object) -> bool:
    return PureWindowsPath(str(name)).suffix.lower() in CLIP_SUFFIXES


def same_image(one: str, other: str) -> bool:
    """Compare names as far as both go, since either may lack its folders or its suffix."""
    (parts, suffix), (other_parts, other_suffix) = name_parts(one), name_parts(other)
    same = all(a == b for a, b in zip(parts[::-1], other_parts[::-1], strict=False))
    return same and (suffix == other_suffix or not (suffix and other_suffix))


def image_stem(image: str) -> str:
    return name_parts(image)[0][-1]


def image_key(name: str, with_folder: bool) -> str:
    *folders, stem = name_parts(name)[0]
    return f"{''.join(folders[-1:])}/{stem}" if with_folder else stem
