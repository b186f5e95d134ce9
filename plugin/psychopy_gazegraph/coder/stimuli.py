"""What a PsychoPy stimulus shows, and where."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from psychopy.visual.helpers import findImageFile

from gazegraph._utils.spelling import as_text
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Stimulus
from gazegraph.images import Picture
from gazegraph.images.finding import ImageNames, digest_of
from gazegraph.rois.regions import check_name
from psychopy_gazegraph.coder.display import Display
from psychopy_gazegraph.coder.movies import file_played, is_movie

Stimuli = Mapping[str, Any] | Iterable[Any] | Any
"""A PsychoPy stimulus, or several: by name, or in a list under their own names."""


def by_name(given: Stimuli) -> dict[str, Any]:
    """Return the stimuli under their names. An image on its own has none."""
    if given is None:
        return {}
    if isinstance(given, Mapping):
        pairs = [(as_text(name).strip(), shape) for name, shape in given.items()]
    elif isinstance(given, list | tuple):
        pairs = [(_own_name(shape), shape) for shape in given]
    elif is_movie(given):
        return {"": locatable("movie", given)}
    elif is_picture(given) or is_blank(given):
        return {"": locatable("image", given)}
    else:
        pairs = [(_own_name(given), given)]
    return named(pairs)


def named(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    stimuli: dict[str, Any] = {}
    for name, shape in pairs:
        if name in stimuli:
            raise GazegraphError(f'two stimuli are named "{name}". Give each its own name.')
        check_name(name, "a stimulus")
        stimuli[name] = locatable(name, shape)
    return stimuli


def _own_name(shape: Any) -> str:
    name = str(getattr(shape, "name", None) or type(shape).__name__)
    return name.removeprefix("unnamed ")


def locatable(name: str, shape: Any) -> Any:
    """Return the PsychoPy stimulus, if it can be told where it lies."""
    kind = type(shape)
    if "Movie" in kind.__name__ and not is_movie(shape):
        raise GazegraphError(f'"{name}" is a {kind.__name__}. Play the clip with a MovieStim.')
    if not (hasattr(kind, "verticesPix") and "_pos" in vars(getattr(shape, "box", shape))):
        raise GazegraphError(
            f'"{name}" is a {kind.__name__}, which cannot be located on the screen. Give an image, '
            "a text or a shape, or a Rect that covers it."
        )
    return shape


def is_picture(shape: Any) -> bool:
    if is_movie(shape):
        return True
    image = getattr(shape, "image", None)
    return image is not None and not (isinstance(image, str) and image.lower() in ("none", "color"))


def is_blank(shape: Any) -> bool:
    """Say whether it is an `ImageStim` with no image, which PsychoPy does not draw."""
    image = getattr(shape, "image", False)
    return image is None or (isinstance(image, str) and image.lower() == "none")


def file_of(shape: Any) -> Picture | None:
    """Return the file that an `ImageStim` shows. PsychoPy does not apply its EXIF orientation."""
    if is_movie(shape):
        from gazegraph.clips.playable import original

        return Picture(original(Path(shape.filename))) if shape.filename else None
    image = getattr(shape, "image", None)
    path = Path(findImageFile(image) or image) if isinstance(image, str | os.PathLike) else None
    return Picture(path, upright=False) if path and path.is_file() else None


def absolute(path: Path) -> Path:
    """Return the path without `..`. Links are not followed, as they may change a file's name."""
    return Path(os.path.normpath(path.absolute()))


def picture_shown(shape: Any, names: ImageNames, file: Picture | None = None) -> Stimulus:
    """Return what an `ImageStim` shows, not yet placed. With no file, its image has no name."""
    image = file_played(shape) if is_movie(shape) else shape.image
    size = image.shape[1::-1] if hasattr(image, "shape") else getattr(shape, "_origSize", None)
    size = shape.frameSize if is_movie(shape) else size
    size = (int(size[0]), int(size[1])) if size else None
    if (file := file or file_of(shape)) is None:
        return Stimulus(image if isinstance(image, str) else "", size)
    path = absolute(file.path)
    return Stimulus(
        names.name(path),
        size,
        path=str(path),
        file_bytes=path.stat().st_size,
        upright=file.upright,
        kind="clip" if is_movie(shape) else "image",
        digest=digest_of(path),
    )


def shape_shown(name: str, shape: Any, display: Display) -> Stimulus | None:
    """Return a text or a shape where it lies, or None while it has no area."""
    if (region := display.outline(name, shape)) is None:
        return None
    (x0, y0, x1, y1), text = region.box, getattr(shape, "text", None)
    stimulus = Stimulus(rect=(x0, y0, x1 - x0, y1 - y0), name=name, kind="shape")
    if region.area < 0.999 * stimulus.area:
        stimulus = replace(stimulus, outline=tuple((x - x0, y - y0) for x, y in region.points))
    if text is None:
        return stimulus
    return replace(
        stimulus, kind="text", digest=sha256(str(text).encode(errors="replace")).hexdigest()[:16]
    )
