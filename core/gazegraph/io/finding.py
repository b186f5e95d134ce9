"""Which files a user means by files, folders and patterns."""

import glob
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import takewhile
from pathlib import Path

from gazegraph.errors import GazegraphError
from gazegraph.io import formats, source
from gazegraph.io.tabular.header import key

_OURS = {"viewing_roi", "bias_weight", "interaction", "lost_fraction", "p_action", "roi"}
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
)


def find_inputs(
    inputs: Iterable[Path | str], columns: Mapping[str, str] | None = None
) -> list[Path]:
    """Return each recording once, sorted.

    A file given by name is kept even if it is missing, so that `read` reports it among the rest.
    `columns` are the user's own names for a table's columns.
    """
    found: dict[Path, Path] = {}
    for given in map(Path, inputs):
        given = given.expanduser()
        if given.is_dir() or (not given.exists() and glob.has_magic(str(given))):
            paths = [path for path in _files(given) if _may_be_recording(path, columns or {})]
            if not paths:
                raise GazegraphError(
                    f'"{given}" holds no recordings. Check the name or, for tables with other '
                    "column names, give --columns."
                )
        else:
            paths = [given]
        for path in paths:
            found.setdefault(path.resolve(), path)
    if not found:
        raise GazegraphError("no input is given. Name a recording, a folder or a pattern.")
    return sorted(
        path
        for resolved, path in found.items()
        if not any(fuller in found for fuller in _fuller_exports(resolved))
    )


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
    files = []
    for match in matches:
        root, below = (match, match.rglob("*")) if match.is_dir() else (match.parent, [match])
        files += [
            path
            for path in below
            # Hidden files, and the locks that Excel leaves beside an open workbook.
            if not any(part.startswith((".", "~$")) for part in path.relative_to(root).parts)
            and not path.is_dir()
        ]
    return files


def _may_be_recording(path: Path, columns: Mapping[str, str]) -> bool:
    """Pass over only what is plainly something else, so that a damaged recording is reported."""
    suffix = source.suffix(path)
    if formats.of_file(path) == formats.BIDS:
        return "recording-eye" in path.name
    if formats.of_file(path) or suffix == ".edf":
        return True
    if suffix not in formats.TABLE_SUFFIXES or path.name.endswith(_BIDS_SIDE_FILES):
        return False
    from gazegraph.io.tabular.cells import read_header

    try:
        header = read_header(path, lambda keys: bool(formats.of_table(keys, columns)))
    except GazegraphError:
        return suffix != ".txt"
    keys = {key(name) for name in header.names}
    timed = any(k == "t" or k.startswith(("time", "duration")) for k in keys) or bool(columns)
    if "viewing_roi" in keys or keys & _PSYCHOPY:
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
    try:
        return b"detected on surface" in source.head(path)
    except GazegraphError:
        return False
