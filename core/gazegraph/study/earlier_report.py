"""Telling a report of gazegraph's from a file of the user's own that has its name."""

from pathlib import Path

from gazegraph.errors import GazegraphError

NAME = "report.html"
_TITLE = b"<title>gazegraph report</title>"


def is_ours(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return _TITLE in file.read(4096)
    except OSError:
        return False


def report_path(folder: Path) -> Path:
    """Return where the report goes, unless that would overwrite something else."""
    if (path := folder / NAME).exists() and not is_ours(path):
        raise GazegraphError(
            f'"{path}" is not an earlier report, and is never overwritten. Change --out.'
        )
    return path


def remove_report(folder: Path) -> None:
    """Remove an earlier report, which new tables beside it would contradict."""
    try:
        if is_ours(path := folder / NAME):
            path.unlink()
    except OSError as error:
        raise GazegraphError(
            f'"{path}" is about earlier results, and cannot be removed ({error.strerror}). Close '
            "it, or change --out."
        ) from error
