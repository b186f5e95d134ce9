"""Which files a user means by files, folders and patterns."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile
from pathlib import Path

from gazegraph.errors import GazegraphError
from gazegraph.images.names import MEDIA_SUFFIXES
from gazegraph.io import formats, source
from gazegraph.io.tabular.header import key
from gazegraph.io.tabular.spellings import respelled

_OURS = {"viewing_roi", "bias_weight", "interaction", "lost_fraction", "p_action", "roi"}
_PREDICTED = {"image", "index", "x", "y", "duration_ms", "observer", "model"}
_PSYCHOPY = {"psychopyversion", "expname", "thisrow_t", "thisn"}
_ABOUT_TRIALS = {
    *("image", "observer", "trial", "participant", "participant_id", "condition", "name", "onset"),
    *("recording_id", "section_id"),
}
_BIDS_SIDE_FILES = (
    "_events.tsv",
    "_physioevents.tsv.gz",
    "_scans.tsv",
    "_sessions.tsv",
    "_beh.tsv",
    "_channels.tsv",
    "participants.tsv",
)
_NEVER_GAZE = {
    *MEDIA_SUFFIXES,
    *("", ".svg", ".pdf", ".md", ".html", ".css", ".js", ".py", ".pyc", ".r", ".toml", ".npz"),
    *(".wav", ".mp3", ".log", ".psydat", ".psyexp", ".ias", ".vcl", ".lock", ".ini", ".db"),
}


def find_inputs(
    inputs: Iterable[Path | str],
    columns: Mapping[str, str] | None = None,
    notes: list[str] | None = None,
) -> list[Path]:
    """Return each recording once, sorted. What was passed over is named in `notes`.

    A file given by name is kept even if it is missing, so that `read` reports it among the rest.
    `columns` are the user's own names for a table's columns.
    """
    found: dict[Path, Path] = {}
    passed: dict[Path, Path] = {}
    for given in map(Path, inputs):
        given = given.expanduser()
        if given.is_dir() or (not given.exists() and glob.has_magic(str(given))):
            files = [path for path in _files(given) if not _is_beside_the_point(path)]
            paths = [path for path in files if _may_be_recording(path, columns or {})]
            if not paths:
                raise GazegraphError(
                    f'"{given}" holds no recordings. Check the name or, for tables with other '
                    f"column names, give --columns.{' It has ' + _named(files) if files else ''}"
                )
            passed |= {path.resolve(): path for path in files}
        else:
            paths = [given]
        for path in paths:
            found.setdefault(path.resolve(), path)
    if not found:
        raise GazegraphError("no input is given. Name a recording, a folder or a pattern.")
    lesser = {
        path
        for resolved, path in found.items()
        if any(fuller in found for fuller in _fuller_exports(resolved))
    }
    doubled = [path for path in lesser if formats.of_file(path) != formats.BIDS]
    runs = {path.with_suffix("") for path in found}
    others = [
        path
        for resolved, path in passed.items()
        if resolved not in found and not (resolved.with_suffix("") in runs and _is_psychopys(path))
    ]
    if notes is not None and others:
        notes.append(f"these files were not taken for recordings: {_named(others)}")
    if notes is not None and doubled:
        notes.append(f"a fuller export was read in place of {_named(doubled)}")
    return sorted(set(found.values()) - lesser)


def _is_psychopys(path: Path) -> bool:
    """Tell PsychoPy's data file, which Builder saves under the name of the run's recording."""
    return source.suffix(path) in formats.TABLE_SUFFIXES and b"psychopyVersion" in _head(path)


def _named(paths: Iterable[Path]) -> str:
    return ", ".join(f'"{path}"' for path in sorted(paths)) + "."


def telling_folders(paths: Iterable[Path]) -> dict[Path, str]:
    """Return the folders that tell files of one name apart, such as `s01/`, or the empty string."""
    namesakes = defaultdict(list)
    for path in paths:
        namesakes[path.name].append(path)
    prefixes = {}
    for group in namesakes.values():
        folders = [path.absolute().parent.parts for path in group]
        shared = len(list(takewhile(lambda n: len(set(n)) == 1, zip(*folders, strict=False))))
        for path, parts in zip(group, folders, strict=True):
            prefixes[path] = "".join(f"{part}/" for part in parts[shared:])
    return prefixes


def _files(given: Path) -> list[Path]:
    matches = [given] if given.is_dir() else map(Path, glob.glob(str(given), recursive=True))  # noqa: PTH207
    seen: set[Path] = set()
    shown = (match for match in matches if match == given or not _is_hidden(match.name))
    return [path for m in shown for path in (_below(m, seen) if m.is_dir() else [m])]


def _is_hidden(name: str) -> bool:
    """Tell hidden files, and the locks that Excel leaves beside an open workbook."""
    return name.startswith((".", "~$")) and name != ".."


def _below(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Give a folder's files, through links too. One that can't be listed stands for its files."""
    if (resolved := folder.resolve()) in seen:
        return
    seen.add(resolved)
    try:
        with os.scandir(folder) as listing:
            entries = sorted((entry.is_dir(), entry.is_symlink(), entry.name) for entry in listing)
    except OSError:
        yield folder
        return
    for is_folder, _, name in entries:
        if not _is_hidden(name):
            yield from _below(folder / name, seen) if is_folder else [folder / name]


def _is_beside_the_point(path: Path) -> bool:
    """Tell the files that nobody expects to be read, and that no note needs to name."""
    suffix = source.suffix(path)
    if suffix in _NEVER_GAZE or path.name.endswith(_BIDS_SIDE_FILES):
        return not path.is_dir()
    if suffix == ".json":
        known = ("dataset_description", "participants", "settings")
        return path.stem in known or path.stem.endswith(("physio", "events", "_eeg"))
    settings = path.with_name("settings.json")
    if not (settings.is_file() and b'"gazegraph":' in (described := _head(settings))):
        return False
    # A table of cleaned samples looks like a recording, but the results list their tables.
    tables = re.search(rb'"tables": \[[^\]]*', described)
    listed = tables and suffix == ".csv" and f'"{path.stem}"'.encode() in tables[0]
    return bool(listed) or not _may_be_recording(path, {})


def _head(path: Path) -> bytes:
    try:
        return source.head(path)
    except GazegraphError:
        return b""


def _may_be_recording(path: Path, columns: Mapping[str, str]) -> bool:
    """Pass over only what is plainly something else, so that a damaged recording is reported."""
    suffix = source.suffix(path)
    if formats.of_file(path) == formats.BIDS:
        return "recording-eye" in path.name
    if suffix == ".edf":
        return not _head(path).startswith(formats.EEG)
    if formats.of_file(path) or path.is_dir():
        return True
    if suffix not in formats.TABLE_SUFFIXES:
        return False
    if formats.of_head(_head(path)):
        return True
    from gazegraph.io.tabular.cells import read_header

    try:
        header = read_header(path, lambda keys: bool(formats.of_table(keys, columns)))
    except GazegraphError:
        return suffix != ".txt"
    keys = {key(name) for name in header.names}
    keys |= set(respelled(list(keys)))
    timed = any(k == "t" or k.startswith(("time", "dur")) for k in keys) or bool(columns)
    if "viewing_roi" in keys or (keys == _PREDICTED and b"predicted " in _head(path)):
        return False
    # A lab's own table may have a column of PsychoPy's loops, but not its version.
    if keys & _PSYCHOPY and not (header.recognised and timed and "psychopyversion" not in keys):
        return False
    if header.recognised:
        return timed or not ({"x", "y"} <= keys and keys & (_OURS | _ABOUT_TRIALS))
    if suffix == ".txt" or path.name.startswith("Data_Summary") or keys & _OURS:
        return False
    has_gaze = any("gaze" in k or k in ("x", "y") or k.endswith(("_x", "_y")) for k in keys)
    from_pupil_labs = bool(keys & {"recording_id", "section_id"})
    return not keys & _ABOUT_TRIALS or (has_gaze and timed and not from_pupil_labs)


def _fuller_exports(path: Path) -> list[Path]:
    """Return the files that, where they are given too, hold the same recording as this one."""
    name, lower = path.name, path.name.lower()
    names = []
    if lower.endswith(".gz"):
        names.append(path.stem)
    if lower.endswith(".edf"):
        names += [path.stem + suffix for suffix in (".asc", ".ASC", ".asc.gz")]
    if lower == "fixations.mat":
        names.append("fixations.csv")
    if lower.endswith("_fixations.csv"):
        names.append(name[: -len("fixations.csv")] + "all_gaze.csv")
    if "fixations" in name and _is_from_neon(path):
        names += [name.replace("fixations", gaze) for gaze in ("gaze", "gaze_positions")]
    if "_recording-eye" in name:
        before, _, after = name.partition("_recording-eye")
        names += [f"{before}_recording-eye{n}{after[1:]}" for n in "12" if n < after[:1]]
    return [path.with_name(other) for other in names]


def _is_from_neon(path: Path) -> bool:
    return any(words in _head(path) for words in (b"detected on surface", b"in reference image"))
