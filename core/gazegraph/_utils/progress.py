"""How a slow loop lets its caller show a progress bar."""

from collections.abc import Callable, Iterable
from typing import Any

Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]
"""Wraps the items of the loop, given what they are and how many."""


def no_progress(items: Iterable[Any], description: str, total: int) -> Iterable[Any]:
    return items
