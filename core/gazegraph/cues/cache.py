"""Cue maps on disk: beside the images where they were prepared, or else in the user's cache."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import ExifTags, Image

from gazegraph._utils.arrays import Pixels
from gazegraph._utils.folders import PREPARED, user_cache
from gazegraph._utils.progress import Progress, no_progress
from gazegraph._utils.versioned import DAMAGE, load_arrays, save_arrays
from gazegraph.cues import backbone
from gazegraph.cues.backbone import ModelUnavailable
from gazegraph.cues.maps import WEIGHTS, Arrays, Cues, read_cues
from gazegraph.errors import GazegraphError
from gazegraph.images import Picture

FORMAT = 1
_IMAGES_A_LINE = 10

Kind = Literal["maps", "objects"]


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
    folders = picture.path.parent / PREPARED, user_cache() / "cues"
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


def _maps_of(pixels: Pixels) -> Arrays:
    cues = read_cues(backbone.load()(pixels))
    maps = {name: values.astype(np.float16) for name, values in cues.maps.items()}
    return {"content": cues.content, "content_step": cues.content_step, **maps}


def _compute_maps(picture: Picture) -> Arrays:
    return _maps_of(picture.load())


def _as_cues(arrays: Arrays) -> Cues:
    maps = dict(arrays)
    content, step = maps.pop("content"), maps.pop("content_step")
    return Cues({name: values.astype(np.float32) for name, values in maps.items()}, content, step)


def find_cues(picture: Picture) -> Cues | None:
    """Return an image's maps if they have been computed. This is quick, and needs no model."""
    arrays = find_stored(picture, "maps")
    return None if arrays is None else _as_cues(arrays)


def _computed(pixels: Pixels, path: Path) -> Cues:
    arrays = _maps_of(pixels)
    with suppress(GazegraphError):  # a full or read-only cache only costs time
        _write(path, arrays)
    return _as_cues(arrays)


def require_cues(image: Picture | Pixels) -> Cues:
    """Return the maps of a file or an RGB array, computing them if need be.

    Raises `ModelUnavailable` if that cannot be done.
    """
    if isinstance(image, Picture):
        return find_cues(image) or _computed(image.load(), _paths(image, "maps", writing=True)[-1])
    content = sha256(f"{image.shape}".encode() + image.tobytes()).hexdigest()[:24]
    path = user_cache() / "cues" / f"{content}.{_version('maps')}.npz"
    return _computed(image, path) if (arrays := _read(path)) is None else _as_cues(arrays)


def get_cues(image: Picture | Pixels) -> Cues | None:
    """Like `require_cues`, but None where the model cannot be had. A warning says so, once."""
    try:
        return require_cues(image)
    except ModelUnavailable as error:
        error.warn_once()
        return None


def counted(missing: Sequence[Picture]) -> Iterator[Picture]:
    """Give the images in turn. Where there is no progress bar, a long wait is still explained."""
    for done, picture in enumerate(missing):
        if len(missing) >= _IMAGES_A_LINE and done % _IMAGES_A_LINE == 0:
            print(f"Computing cue maps: {done} of {len(missing)}", file=sys.stderr, flush=True)
        yield picture


def compute_missing(pictures: Iterable[Picture], progress: Progress = no_progress) -> None:
    """See to it that all these images have maps, or raise `ModelUnavailable` at once.

    An image that cannot be read is passed over. Whoever loads it next will name it.
    """
    missing = []
    for picture in dict.fromkeys(pictures):
        with suppress(GazegraphError):
            if find_cues(picture) is None and picture.size:
                missing.append(picture)
    if not missing:
        return
    try:
        backbone.load()
    except ModelUnavailable as error:
        error.said = True
        first, *others = sorted(picture.path.name for picture in missing)
        which = f'"{first}" and {len(others)} more have' if others else f'"{first}" has'
        raise ModelUnavailable(f"{which} no cue maps, and {error}") from error
    silent = progress is no_progress
    for picture in (
        counted(missing) if silent else progress(missing, "Computing cue maps", len(missing))
    ):
        with suppress(GazegraphError):
            require_cues(picture)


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
