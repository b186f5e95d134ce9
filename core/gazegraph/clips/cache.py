"""What is worked out about a clip, on disk: beside it if it was prepared, else in the user's cache.

A motion file holds the blocks of a `Motion`, followed by an archive of its other arrays.
"""

import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from shutil import copyfile
from typing import TypeVar

import numpy as np

from gazegraph._utils.files import replacing
from gazegraph._utils.folders import PREPARED, user_cache
from gazegraph._utils.progress import Progress, no_progress
from gazegraph._utils.versioned import DAMAGE, load_arrays
from gazegraph.clips.clip import Clip, open_clip
from gazegraph.clips.motion import BLOCK, Motion, block_type
from gazegraph.errors import GazegraphError

FORMAT = 1
"""Part of each file's name. It changes with the method, so no result is of an older one."""

Kept = TypeVar("Kept")


def _paths(clip: Clip, kind: str) -> tuple[Path, Path]:
    name = f"{clip.digest}.{FORMAT}.{kind}"
    return clip.path.parent / PREPARED / name, user_cache() / "clips" / name


def find(clip: Clip, kind: str, read: Callable[[Path], Kept]) -> tuple[Path, Kept] | None:
    """Return a stored result and its file. One that is damaged counts as missing."""
    for path in _paths(clip, kind):
        try:
            return path, read(path)
        except DAMAGE:
            continue
    return None


def keep(clip: Clip, kind: str, write: Callable[[Path], object], *, beside: bool = False) -> Path:
    """Store a result in the first place that can be written."""
    first, second = _paths(clip, kind)[:: 1 if beside else -1]

    def written(path: Path) -> Path:
        was_there = os.access(path, os.R_OK)
        try:
            with replacing(path) as scratch:
                write(scratch)
        except GazegraphError:
            # Another process may have stored the same meanwhile. Windows cannot replace it in use.
            if was_there or not os.access(path, os.R_OK):
                raise
        return path

    try:
        return written(first)
    except GazegraphError as error:
        if not isinstance(error.__cause__, OSError):  # the clip is at fault, not the place
            raise
        return written(second)


def whole_clip(path: Path) -> Clip:
    """Read a stored copy of a clip, for `find`."""
    try:
        return open_clip(path)
    except GazegraphError as error:
        raise ValueError from error


@lru_cache(maxsize=32)
def _mapped(clip: Clip, path: Path, state: object) -> Motion:
    arrays = load_arrays(path, FORMAT)
    count = (len(arrays["steps"]) - 1) // BLOCK + 1
    blocks = np.asarray(np.memmap(path, block_type(clip), "r", shape=count))
    motion = Motion(clip, arrays["steps"], arrays["cuts"], blocks)
    motion.carry((0, 0), 0, 0)  # compiles now, and not at the first fixation
    return motion


def _read(clip: Clip, path: Path) -> Motion:
    return _mapped(clip, path, (path.stat().st_size, path.stat().st_mtime_ns))


def _measure(clip: Clip, path: Path, progress: Progress) -> None:
    from gazegraph.clips.flow import measure  # OpenCV is slow to load

    with path.open("wb") as file:
        np.savez(file, format=FORMAT, **measure(clip, file, progress))  # type: ignore[arg-type]


def find_motion(clip: Clip) -> Motion | None:
    found = find(clip, "motion", lambda path: _read(clip, path))
    return found and found[1]


def get_motion(clip: Clip, progress: Progress = no_progress) -> Motion:
    """Return a clip's motion, working it out if that has not been done."""
    return find_motion(clip) or _read(
        clip, keep(clip, "motion", lambda path: _measure(clip, path, progress))
    )


def prepare(clip: Clip, progress: Progress = no_progress) -> Path:
    """Store a clip's motion beside it or, failing that, in the user's cache. Returns the folder."""
    found = find(clip, "motion", lambda path: _read(clip, path))
    if found is None:
        return keep(clip, "motion", lambda path: _measure(clip, path, progress), beside=True).parent
    stored, beside = found[0], _paths(clip, "motion")[0]
    if stored != beside:
        try:
            with replacing(beside) as scratch:
                copyfile(stored, scratch)
        except GazegraphError:
            return stored.parent
    return beside.parent
