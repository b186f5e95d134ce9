"""Printing names in any script."""

import io
import sys


def escape_missing_letters() -> None:
    """Make `print` show a letter's code where the output has no such letter, and not raise.

    On Windows, output that goes to a file or to another program has only one language's letters.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
