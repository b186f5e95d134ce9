"""Naming files, and writing them so that a reader sees all of one or none of it."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gazegraph.errors import GazegraphError


def file_stem(observer: str) -> str:
    """Return a name for an observer's file that is safe on every system.

    >>> file_stem("Zoë 1/2")
    'Zoë 1%2F2'
    """
    return "".join(c if c.isalnum() or c in " -_" else f"%{ord(c):02X}" for c in observer)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path with the same suffix, which becomes `path` once the block succeeds."""
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise GazegraphError(
            f'"{path}" cannot be written ({error.strerror or error}). '
            "Close it if another program has it open, or choose another place."
        ) from error
    finally:
        with suppress(OSError):
            scratch.unlink()
