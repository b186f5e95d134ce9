"""Which file a stimulus shows, and the name under which an experiment records it."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Stimulus
from gazegraph.images.folder import ImageFolder
from gazegraph.images.names import is_clip
from gazegraph.images.picture import Picture


def _in_folder(stimulus: Stimulus, images: ImageFolder | None) -> Path | None:
    if images is None or not stimulus.image:
        return None
    return (images.find(stimulus.path) if stimulus.path else None) or images.find(stimulus.image)


def file_of(stimulus: Stimulus, images: ImageFolder | None) -> Path | None:
    """Return the file among the images, or the one that was shown if only that is unchanged."""
    found = _in_folder(stimulus, images)
    for path in (found, Path(stimulus.path)) if stimulus.file_bytes else ():
        with suppress(OSError):  # it may be gone, or in another user's folder
            if path is not None and path.stat().st_size == stimulus.file_bytes:
                return path
    return found


def picture_of(stimulus: Stimulus, images: ImageFolder | None) -> Picture | None:
    """Return the still image that a stimulus shows, if its file is to be found."""
    path = file_of(stimulus, images)
    return None if path is None or is_clip(path) else Picture(path, stimulus.upright)


def with_file(stimulus: Stimulus, images: ImageFolder | None, *, rename: bool = True) -> Stimulus:
    """Return the stimulus with the name and the size of its file, if that is among the images."""
    if images is None or (path := _in_folder(stimulus, images)) is None:
        return stimulus
    if rename:
        given = stimulus.image if {"/", "\\"} & set(stimulus.image) else ""
        stimulus = replace(stimulus, image=images.name(path), path=stimulus.path or given)
    if is_clip(path):
        return replace(stimulus, kind="clip")
    try:
        size, upright = Picture(path, stimulus.upright).size, stimulus.upright
    except GazegraphError:  # the gaze is good, as it is where the file is missing
        return stimulus
    if stimulus.size not in (None, size) and stimulus.size == Picture(path, upright=False).size:
        upright = False
    return replace(stimulus, size=stimulus.size or size, upright=upright)


def digest_of(path: Path) -> str:
    stat = path.stat()
    return _digest(path, stat.st_size, stat.st_mtime_ns)


@lru_cache(maxsize=4096)
def _digest(path: Path, _size: int, _modified_ns: int) -> str:
    digest = sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()[:16]


class ImageNames:
    """Names the files that an experiment shows, by what is on the disk and not by their order.

    A file goes by its own name, with as many of its folders as tell it from another image of that
    name nearby: happy/1.jpg and sad/1.jpg.
    """

    def __init__(self, images: ImageFolder | None) -> None:
        self._images, self._home = images, Path.cwd()
        self._names: dict[Path, str] = {}
        self._folders: dict[tuple[Path, int], list[Path]] = {}

    def name(self, path: Path) -> str:
        """`path` is absolute."""
        if path not in self._names:
            others = [
                other.parts
                for other in self._namesakes(path)
                if other.is_file() and digest_of(other) != digest_of(path)
            ]
            ends = (path.parts[-count:] for count in range(1, len(path.parts) + 1))
            alone = (end for end in ends if all(other[-len(end) :] != end for other in others))
            self._names[path] = "/".join(next(alone, path.parts))
        return self._names[path]

    def _namesakes(self, path: Path) -> list[Path]:
        inside = path.is_relative_to(self._home)
        root = self._home if inside else path.parent.parent
        depth = max(len(path.parent.relative_to(root).parts), 1)
        given = self._images.namesakes(path.name) if self._images else []
        shown = [other for other in self._names if other.name == path.name]
        nearby = (folder / path.name for folder in self._below(root, depth))
        return [*(other.absolute() for other in given), *shown, *nearby]

    def _below(self, root: Path, depth: int) -> list[Path]:
        if (root, depth) not in self._folders:
            found = (root.glob("[!.]*/" * level) for level in range(1, depth + 1))
            self._folders[root, depth] = [
                root,
                *(f for level in found for f in level if f.is_dir()),
            ]
        return self._folders[root, depth]
