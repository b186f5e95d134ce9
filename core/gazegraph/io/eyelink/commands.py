"""The files of drawing commands and interest areas to which Experiment Builder's messages point."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from gazegraph._utils.wording import quoted
from gazegraph.io import source
from gazegraph.io.messages import Text

_POINTER = re.compile(r"!V\s+(DRAW_LIST|IAREA\s+FILE)\s+(.+)")
_OFFSET = re.compile(r"(-?\d+)\s+(?=[A-Z])")
_IN_LIBRARY = re.compile(r"(?<=\s)\S*runtime[/\\]+images[/\\]+")
_SUFFIXES = (".vcl", ".ias", ".txt")


def expanded(texts: Sequence[Text], path: Path) -> tuple[list[Text], list[str]]:
    """Return the messages with each such file's lines in place of its name, and notes."""
    found, missing = [], []
    folders = cache(partial(_folders, path.absolute().parent))
    for message in texts:
        time_s, text = message
        if not (match := _POINTER.match(text)):
            found.append(message)
            continue
        folder, _, name = match[2].strip('"').replace("\\", "/").rpartition("/")
        places = (own / name for own in folders(folder) if name.lower().endswith(_SUFFIXES))
        if file := next(filter(Path.is_file, places), None):
            prefix = "!V " if match[1] == "DRAW_LIST" else "!V IAREA "
            found += [Text(time_s + s, prefix + line) for s, line, _ in timed_lines(file)]
        else:
            missing.append(match[2].strip('"'))
    note = (
        f'"{path}" takes its images and interest areas from {len(set(missing))} files that are not '
        f"there, such as {quoted(missing[:1])}. Keep it in the experiment's results folder, with "
        "the runtime folder beside that."
    )
    return sorted(found, key=lambda text: text.time_s), [note] if missing else []


def timed_lines(file: Path) -> Iterator[tuple[float, str, int]]:
    """Give each command with the seconds by which it follows the message, and its line's number."""
    text = source.decode(b"".join(source.blocks(file)))
    for number, line in enumerate(text.splitlines(), 1):
        if (line := line.strip()) and not line.startswith(("#", ";", "//")):
            # As in messages, an offset says how many ms ago it was.
            offset = _OFFSET.match(line)
            command = _IN_LIBRARY.sub("", line[offset.end() :] if offset else line)
            yield -int(offset[1]) / 1000 if offset else 0.0, command, number


def _folders(home: Path, given: str) -> list[Path]:
    """Return where a folder may be, seen from a recording that may have moved. Never elsewhere."""
    parts = [part for part in given.split("/") if part and ":" not in part]
    own = "/".join(part for part in parts if part != "..")
    places = [home / "/".join(parts), home / own, home.parent / own, home.parent.parent / own]
    return [place for place in places if place.is_dir()]
