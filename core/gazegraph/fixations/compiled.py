"""The decorator for the kernel's inner functions."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., object])
_OPTIONS: dict[str, Any] = {
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "forceinline": True,
    "_nrt": False,
}


def inner(function: Function) -> Function:
    """Compile for calls from the kernel alone, without wrappers or reference counts."""
    return cast(Function, njit(**_OPTIONS)(function))
