"""Matching the names of images as a recording and a typed table give them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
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


def images_meant(names: Iterable[str], images: Collection[str]) -> dict[str, list[str]]:
    """Return the images that each name could mean. One that is spelled alike is the only one.

    >>> images_meant(["1", "stimuli/sad/1.JPG", "2.jpg"], ["happy/1.jpg", "sad/1.jpg"])
    {'1': ['happy/1.jpg', 'sad/1.jpg'], 'stimuli/sad/1.JPG': ['sad/1.jpg'], '2.jpg': []}
    """
    by_stem = defaultdict(list)
    for image in images:
        by_stem[image_stem(image)].append(image)
    meant = {}
    for name in names:
        alike = [image for image in by_stem[image_stem(name)] if same_image(name, image)]
        meant[name] = [name] if name in alike else alike
    return meant
