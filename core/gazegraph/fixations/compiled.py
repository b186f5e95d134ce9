"""The decorator for the kernel's inner functions."""

from collections.abc import Callable
from typing import TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., object])


def inner(function: Function) -> Function:
    """Compile for calls from the kernel alone, which is quicker to build and to run."""
    options = njit(
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        error_model="numpy",
        _nrt=False,
        forceinline=True,
    )
    return cast(Function, options(function))
