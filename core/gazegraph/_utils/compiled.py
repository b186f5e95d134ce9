"""Numba's compiler, with its cache in a place that can be written."""

import functools
import os
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numba
import platformdirs
from numba.core.config import reload_config

__all__ = ["inner", "njit", "step"]

if sys.platform == "win32":
    # Numba moves on from a read-only install folder by itself, but on Windows its test of the
    # folder never returns (numba#8755).
    os.environ.setdefault(
        "NUMBA_CACHE_DIR", str(platformdirs.user_cache_path("gazegraph") / "numba")
    )
    reload_config()

Function = TypeVar("Function", bound=Callable[..., object])
_OPTIONS: dict[str, Any] = {
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "forceinline": True,
    "_nrt": False,
}


@functools.cache
def _fingerprint(package: Path) -> str:
    """Sum up the code that a kernel may be made of: that in its own folder, and these options."""
    files = [*sorted(package.glob("*.py")), Path(__file__)]
    return f"{zlib.crc32(b''.join(map(Path.read_bytes, files))):08x}"


if TYPE_CHECKING:
    from numba import njit
else:

    def njit(*arguments, cache=False, **options):
        """Numba's own, with a cache that never holds old code, and is left out if it must be."""
        if not cache:
            return numba.njit(*arguments, **options)

        def compiled(function):
            # Numba watches only the kernel's own file, but it names the cache after the function.
            function.__qualname__ += f"_{_fingerprint(Path(function.__code__.co_filename).parent)}"
            try:
                return numba.njit(*arguments, cache=True, **options)(function)
            except RuntimeError:  # no folder can be written to
                return numba.njit(*arguments, **options)(function)

        return compiled


def step(function: Function) -> Function:
    """Compile a part of a kernel that makes arrays. Its sums may be taken in any order."""
    fastmath = {"reassoc", "contract", "nsz"}
    return cast(Function, njit(error_model="numpy", fastmath=fastmath)(function))


def inner(function: Function) -> Function:
    """Compile for calls from a kernel alone, without wrappers or reference counts."""
    return cast(Function, njit(**_OPTIONS)(function))
