"""A file that only grows, and whose bytes outlive a disk that fills up or goes away."""

import math
import os
import tempfile
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path

import platformdirs

from gazegraph.errors import GazegraphError

_RETRY_S = 5.0
_COPY_BYTES = 1 << 20


def spare_folders() -> list[Path]:
    return [platformdirs.user_data_path("gazegraph") / "rescued", Path(tempfile.gettempdir())]


def _refusal(path: Path, error: OSError) -> GazegraphError:
    if os.path.lexists(path):
        return GazegraphError(
            f'"{path}" already exists, and a recording is never overwritten. Give another name.'
        )
    return GazegraphError(
        f'"{path}" cannot be written ({error.strerror or error}). Choose another folder.'
    )


def check_new(path: Path) -> None:
    """Raise if `path` could not be created, without creating it."""
    probe = path.with_name(f".{uuid.uuid4().hex}") if path.name else path
    try:
        if os.path.lexists(path):
            raise FileExistsError
        path.parent.mkdir(parents=True, exist_ok=True)
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise _refusal(path, error) from None


@dataclass
class _Part:
    """One file. Its bytes from `start` to `size` are in no earlier one."""

    path: Path
    file: FileIO
    start: int = 0
    size: int = 0

    @classmethod
    def create(cls, path: Path) -> "_Part":
        path.parent.mkdir(parents=True, exist_ok=True)
        return cls(path, FileIO(path, "x+"))

    def write(self, data: bytes | bytearray) -> None:
        """Add all of `data` or none of it, so that the file ends with a whole chunk."""
        try:
            self.file.seek(self.size)
            done = 0
            while done < len(data):
                done += self.file.write(data[done : done + _COPY_BYTES])
        except OSError:
            self.cut(self.size)
            raise
        self.size += len(data)

    def copy(self, other: "_Part", start: int) -> None:
        other.file.seek(start)
        self.file.seek(self.size)
        while left := other.size - other.file.tell():
            if not (data := other.file.read(min(left, _COPY_BYTES))):
                raise OSError("the file has shrunk")
            self.write(data)

    def cut(self, size: int) -> None:
        self.size = size
        with suppress(OSError):
            self.file.truncate(size)

    def close(self) -> None:
        with suppress(OSError), self.file:
            os.fsync(self.file.fileno())

    def remove(self) -> None:
        with suppress(OSError):
            self.file.close()
            self.path.unlink()


class Disk:
    """Creates `path`, which must be new. No later call raises: `error` says what is wrong."""

    def __init__(self, path: Path, head: bytes) -> None:
        try:
            first = _Part.create(path)
        except OSError as error:
            raise _refusal(path, error) from None
        try:
            first.write(head)
        except OSError as error:
            first.remove()
            raise _refusal(path, error) from None
        self.path = path
        """Where the newest data is."""
        self.error: str | None = None
        self._parts = [first]
        self._copied, self._token = False, uuid.uuid4().hex[:8]
        self._held, self._preface = bytearray(), b""
        self._reason, self._retry_s = "", -math.inf

    def append(self, block: bytes, preface: bytes) -> None:
        """Add `block`. `preface` is what a file would need before it to be read on its own."""
        if not self._held:
            self._preface = preface
        self._held += block
        try:
            self._parts[-1].write(self._held)
            self._held.clear()
        except OSError as error:
            self._reason = error.strerror or str(error)
            if time.monotonic() >= self._retry_s and not self._move():
                self._retry_s = time.monotonic() + _RETRY_S
        self._describe("is held in memory. Free some space before the run ends")

    def close(self) -> None:
        """Make the first file whole if that can be done by now."""
        if (len(self._parts) > 1 or self._held) and not self._gather() and self._held:
            self._move()
        self._describe("is lost, as no other folder had room")
        for part in self._parts:
            part.close()

    def _describe(self, fate: str) -> None:
        first, *spares = self._parts
        self.path = self._parts[-1].path
        message = f'"{first.path}" cannot be written ({self._reason}).'
        if spares:
            what = "whole recording" if self._copied else "rest of the recording"
            more = f", and goes on in {len(spares) - 1} more beside it" if spares[1:] else ""
            message += f' The {what} is in "{spares[0].path}"{more}.'
        if self._held:
            message += f" The newest data {fate}."
        self.error = message if spares or self._held else None

    def _move(self) -> bool:
        """Go on in another folder: with a copy of all so far, or failing that with the rest."""
        first = self._parts[0]
        # A folder of its own keeps the file's name, by which an observer may be known.
        name = f"gazegraph-{self._token}-{len(self._parts)}"
        for whole in (True, False) if len(self._parts) == 1 else (False,):
            for folder in spare_folders():
                spare = None
                try:
                    spare = _Part.create(folder / name / first.path.name)
                    if whole:
                        spare.copy(first, 0)
                    else:
                        spare.write(self._preface)
                    spare.start = spare.size
                    spare.write(self._held)
                except OSError:
                    _discard(spare)
                    continue
                self._parts.append(spare)
                self._copied |= whole
                self._held.clear()
                return True
        return False

    def _gather(self) -> bool:
        first, *spares = self._parts
        size = first.size
        try:
            for spare in spares:
                first.copy(spare, spare.start)
            first.write(self._held)
            os.fsync(first.file.fileno())
        except OSError:
            first.cut(size)
            return False
        for spare in spares:
            _discard(spare)
        self._parts = [first]
        self._held.clear()
        return True


def _discard(spare: _Part | None) -> None:
    if spare is not None:
        spare.remove()
        with suppress(OSError):
            spare.path.parent.rmdir()
