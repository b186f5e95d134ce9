"""Naming files, and writing them so that a reader sees all of one or none of it."""

import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gazegraph.errors import GazegraphError


def file_stem(observer: str) -> str:
    """Return a name for an observer's file that is safe on every system.

    >>> file_stem("Zoë 1/2")
    'Zoë 1%2F2'
    >>> file_stem("con")  # which names a device on Windows
    'con%'
    """
    stem = "".join(c if c.isalnum() or c in " -_" else f"%{ord(c):02X}" for c in observer)
    return f"{stem}%" if re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *", stem) else stem


def refuse_to_overwrite(out: Path, inputs: Iterable[str | os.PathLike[str] | None]) -> None:
    """Raise if a result would take the place of one of its own inputs."""
    given = (Path(name) for name in inputs if name)
    if out.exists() and any(path.exists() and out.samefile(path) for path in given):
        raise GazegraphError(f'"{out}" is an input, and is never overwritten. Change --out.')


def _cannot_write(path: Path, error: OSError) -> GazegraphError:
    return GazegraphError(
        f'"{path}" cannot be written ({error.strerror or error}). '
        "Close it if another program has it open, or choose another place."
    )


def refuse_if_locked(path: Path) -> None:
    """Raise if a file cannot be replaced, as on Windows while a spreadsheet has it open."""
    try:
        if path.exists():
            path.replace(path)
    except OSError as error:
        raise _cannot_write(path, error) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path with the same suffix, which becomes `path` once the block succeeds."""
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise _cannot_write(path, error) from error
    finally:
        with suppress(OSError):
            scratch.unlink()
