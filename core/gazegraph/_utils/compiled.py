"""Numba's compiler, with its cache in a place that can be written."""

import os
import sys
from collections.abc import Callable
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

if TYPE_CHECKING:
    from numba import njit
else:

    def njit(*arguments, cache=False, **options):
        """Numba's own, which refuses to compile at all where no cache can be written."""
        if not cache:
            return numba.njit(*arguments, **options)

        def compiled(function):
            try:
                return numba.njit(*arguments, cache=True, **options)(function)
            except RuntimeError:
                return numba.njit(*arguments, **options)(function)

        return compiled


def step(function: Function) -> Function:
    """Compile a part of a kernel that makes arrays. Its sums may be taken in any order."""
    fastmath = {"reassoc", "contract", "nsz"}
    return cast(Function, njit(error_model="numpy", fastmath=fastmath)(function))


def inner(function: Function) -> Function:
    """Compile for calls from a kernel alone, without wrappers or reference counts."""
    return cast(Function, njit(**_OPTIONS)(function))
