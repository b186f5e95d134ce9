"""Getting at a file's bytes and text, within the limit of size."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gazegraph.errors import GazegraphError

MAX_BYTES = 4 * 2**30
"""For one file once unpacked: about nine hours of both eyes at 2,000 Hz as ASC."""
_BLOCK_BYTES = 2**23
_TRUSTED_BYTES = 2**26
"""Before more than this is unpacked into memory, the whole is measured."""
_TIGHTEST = 150
"""Gaze packs to a tenth or so. Only a file that repeats itself packs this many times smaller."""


def suffix(path: Path) -> str:
    """Return the suffix that names the format, in lower case and without `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def check_size(path: Path, size_bytes: int) -> None:
    if size_bytes > MAX_BYTES:
        raise GazegraphError(
            f'"{path}" holds more than the limit of {MAX_BYTES / 2**30:g} GiB. '
            "Save each recording as a file of its own."
        )


@contextmanager
def damage_reported(path: Path, *errors: type[Exception]) -> Iterator[None]:
    """Turn the errors by which a library reports a broken file into a message."""
    damage: tuple[type[Exception], ...] = (OSError, EOFError, zlib.error, *errors)
    try:
        yield
    except FileNotFoundError:
        raise GazegraphError(f'"{path}" does not exist. Check its name.') from None
    except (PermissionError, IsADirectoryError) as error:
        raise GazegraphError(
            f'"{path}" cannot be opened ({error.strerror}). Check that it is a file that you may '
            "read, and close it in other programs."
        ) from error
    except damage as error:
        cause = (str(error).strip().splitlines() or [type(error).__name__])[-1][:120]
        raise GazegraphError(
            f'"{path}" is damaged or cut short ({cause}). Copy or export it again.'
        ) from error


def blocks(path: Path, block_bytes: int = _BLOCK_BYTES) -> Iterator[bytes]:
    """Give a file's bytes a block at a time, unpacked if its name ends in `.gz` or `.xdfz`."""
    packed = path.suffix.lower() in (".gz", ".xdfz")
    with damage_reported(path), gzip.open(path) if packed else path.open("rb") as file:
        check_size(path, path.stat().st_size)
        while block := file.read(block_bytes):
            check_size(path, file.tell())
            if packed and file.tell() - len(block) < _TRUSTED_BYTES <= file.tell():
                _check_unpacked(path)
            yield block


def _check_unpacked(path: Path) -> None:
    """Refuse a packed file that is too large, without keeping any of it."""
    with path.open("rb") as packed, gzip.open(packed) as file:
        while file.read(_BLOCK_BYTES):
            check_size(path, file.tell())
            if file.tell() >= _TRUSTED_BYTES and file.tell() > _TIGHTEST * packed.tell():
                raise GazegraphError(
                    f'"{path}" unpacks to more than the limit of {_TIGHTEST} times its size, which '
                    "no recording does. If it is one, unpack it first."
                )


def head(path: Path) -> bytes:
    """Return enough of a file's start to tell its format."""
    return next(blocks(path, 2**17), b"")


def decode(data: bytes) -> str:
    """Return the text of UTF-8, of UTF-16 with its mark, or of Excel's Western "CSV"."""
    if data.isascii():  # as most recordings are, which spares them a slow import
        return data.decode()
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
