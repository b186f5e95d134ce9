"""Cue maps on disk: beside the images where they were prepared, or else in the user's cache."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from threading import Lock
from typing import Literal

import numpy as np
import platformdirs
from PIL import ExifTags, Image

from gazegraph._utils.versioned import DAMAGE, load_arrays, save_arrays
from gazegraph.cues import backbone
from gazegraph.cues.maps import WEIGHTS, Arrays, Cues, read_cues
from gazegraph.errors import GazegraphError
from gazegraph.images import Picture

FORMAT = 1
FOLDER_NAME = "gazegraph-cues"

Kind = Literal["maps", "objects"]
_backbone, _loading = cache(backbone.Backbone), Lock()


def user_cache() -> Path:
    return Path(os.environ.get("GAZEGRAPH_CACHE") or platformdirs.user_cache_dir("gazegraph"))


@cache
def _version(kind: Kind) -> str:
    """Return a digest of all that the stored result depends on, other than the image."""
    if kind == "objects":
        return "detr-resnet-50"
    digest = sha256(f"{backbone.FINGERPRINT} {backbone.PATCHES}".encode())
    for path in sorted(WEIGHTS.glob("*.npz")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def _paths(picture: Picture, kind: Kind, *, writing: bool = False) -> list[Path]:
    """Return the files that can hold a result: first beside the image, last in the user's cache.

    One file serves both orientations of an image that has no EXIF turn. Finding that out can mean
    decoding it, so a reader just tries both names.
    """
    try:
        content = sha256(picture.path.read_bytes()).hexdigest()[:24]
    except OSError as error:
        raise GazegraphError(
            f'the image "{picture.path}" cannot be read ({error.strerror}). Check that it is there.'
        ) from error
    ways = ["", "-upright" if picture.upright else "-stored"]
    if writing:
        with Image.open(picture.path) as image:
            ways = [ways[image.getexif().get(ExifTags.Base.Orientation, 1) != 1]]
    folders = picture.path.parent / FOLDER_NAME, user_cache() / "cues"
    return [folder / f"{content}{way}.{_version(kind)}.npz" for folder in folders for way in ways]


def _read(path: Path) -> Arrays | None:
    """Return a file's arrays. One that is damaged counts as missing, and is computed again."""
    try:
        return load_arrays(path, FORMAT)
    except DAMAGE:
        return None


def _write(path: Path, arrays: Arrays) -> None:
    save_arrays(path, arrays, FORMAT, packed=False)


def find_stored(picture: Picture, kind: Kind) -> Arrays | None:
    return next(filter(None, map(_read, _paths(picture, kind))), None)


def _compute_maps(picture: Picture) -> Arrays:
    pixels = picture.load()
    with _loading:
        network = _backbone()
    cues = read_cues(network(pixels))
    maps = {name: values.astype(np.float16) for name, values in cues.maps.items()}
    return {"content": cues.content, "content_step": cues.content_step, **maps}


def _as_cues(arrays: Arrays) -> Cues:
    maps = dict(arrays)
    content, step = maps.pop("content"), maps.pop("content_step")
    return Cues({name: values.astype(np.float32) for name, values in maps.items()}, content, step)


@cache
def _check_not_stale(folder: Path) -> None:
    """Say, once, why a prepared folder is of no use on a computer that cannot prepare it again."""
    versions = {path.suffixes[-2] for path in folder.glob("[!.]*.*.npz")}
    if versions and f".{_version('maps')}" not in versions and not backbone.is_installed():
        logging.getLogger("gazegraph").warning(
            'the cue maps in "%s" were made by another version of gazegraph, and are not used. '
            "Run gazegraph prepare with this version.",
            folder,
        )


def find_cues(picture: Picture) -> Cues | None:
    """Return an image's maps if they have been computed. This needs no torch."""
    if (arrays := find_stored(picture, "maps")) is not None:
        return _as_cues(arrays)
    _check_not_stale(picture.path.parent / FOLDER_NAME)
    return None


def get_cues(picture: Picture) -> Cues | None:
    """Return an image's maps, computing them if need be. None if that lacks the extra."""
    if (cues := find_cues(picture)) is not None or not backbone.is_installed():
        return cues
    arrays = _compute_maps(picture)
    with suppress(GazegraphError):  # a full or read-only cache only costs time
        _write(_paths(picture, "maps", writing=True)[-1], arrays)
    return _as_cues(arrays)


def _keep(picture: Picture, kind: Kind, compute: Callable[[Picture], Arrays]) -> Path:
    arrays = find_stored(picture, kind) or compute(picture)
    beside, own = _paths(picture, kind, writing=True)
    if _read(beside) is not None:
        return beside.parent
    try:
        _write(beside, arrays)
    except GazegraphError:
        _write(own, arrays)
        return own.parent
    return beside.parent


def prepare(
    path: Path, kind: Kind = "maps", compute: Callable[[Picture], Arrays] = _compute_maps
) -> set[Path]:
    """Store an image's maps beside it or, failing that, in the user's cache. Returns where.

    An image with an EXIF orientation is prepared both ways, as programs differ in how they show it.
    """
    return {_keep(Picture(path, upright), kind, compute) for upright in (True, False)}
