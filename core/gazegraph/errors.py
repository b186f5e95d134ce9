"""The one error that users are meant to see, and its wording in Python."""

import functools
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_VALUES = "WxH|N|D|detect|tracker|both|left(?!,)|right|center|fit|fill|katti|poor"
_FLAG = re.compile(r'("[^"]*")|(?<![\w-])--([a-z][a-z-]*[a-z])(?: (' + _VALUES + r")\b)?")
_COLUMNS = re.compile(r'--columns (?:"(\w+=[^"]*)"|(\w+=\w+(?:,\w+=\w+)*))')
_ELSEWHERE = {"out": "the folder", "pool": "pool_from"}


class GazegraphError(Exception):
    """A mistake that the user can mend. The message names the cause and the fix."""

    def __init__(self, message: str, with_flags: str | None = None) -> None:
        super().__init__(message)
        self._with_flags = with_flags

    @property
    def with_flags(self) -> str:
        """The message for the command line, also once `in_python` has reworded it."""
        return self._with_flags or str(self)

    def about(self, path: Path) -> str:
        """Return the message for the command line, with the name of the file that it is about."""
        return self.with_flags if path.name in self.with_flags else f'"{path}": {self.with_flags}'


def as_arguments(message: str) -> str:
    """Return a message with the command's flags as Python's arguments.

    >>> as_arguments('Give --px-per-degree N and --eye left for "a --b.csv".')
    'Give px_per_degree=N and eye="left" for "a --b.csv".'
    >>> as_arguments('Give --columns "time_ms=Time (ms)", or --columns x=GX,y=GY.')
    'Give columns={"time_ms": "Time (ms)"}, or columns={"x": "GX", "y": "GY"}.'
    """
    message = _COLUMNS.sub(lambda found: _columns(found[1] or found[2]), message)
    return _FLAG.sub(lambda found: found[1] or _argument(found[2], found[3]), message)


def _columns(pairs: str) -> str:
    named = dict(re.findall(r"(\w+)=(.*?)(?=,\w+=|$)", pairs))
    return f"columns={json.dumps(named, ensure_ascii=False)}"


def _argument(flag: str, value: str | None) -> str:
    name = _ELSEWHERE.get(flag, flag.replace("-", "_"))
    if value is None:
        return name
    return f'{name}="{value}"' if value.islower() else f"{name}={value.replace('WxH', '(W, H)')}"


def in_python(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Mark a function that users call, whose errors must name what they typed."""

    @functools.wraps(function)
    def called(*given: Arguments.args, **named: Arguments.kwargs) -> Result:
        try:
            return function(*given, **named)
        except GazegraphError as error:
            error._with_flags, error.args = error.with_flags, (as_arguments(error.with_flags),)
            raise

    return called
