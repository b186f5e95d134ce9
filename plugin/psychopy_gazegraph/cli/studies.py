"""What the commands that read a study share: a progress bar, and the report of bad files."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from gazegraph.errors import GazegraphError
from gazegraph.io.options import ReadOptions

if TYPE_CHECKING:
    from gazegraph.study import Study

Item = TypeVar("Item")


def progress(items: Iterable[Item], description: str, total: int) -> Iterable[Item]:
    """Show a progress bar, where someone is there to see it."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, total, console=Console(stderr=True), transient=True)


@contextmanager
def opened_study(
    inputs: Sequence[Path], read: ReadOptions, changes: dict[str, Any], jobs: int = 1
) -> Iterator["Study"]:
    """Give the study of the good files. Once the work on it is done, fail for the bad ones."""
    from gazegraph.analysis import load_study

    study = load_study(inputs, read, changes, jobs, progress)
    yield study
    for note in study.notes:
        print(f"note: {note}", file=sys.stderr)
    if study.failures:
        bad, good = len(study.failures), len(study.recordings)
        reasons = "\n".join(study.failures.values())
        raise GazegraphError(f"{bad} of {bad + good} files were left out:\n{reasons}")
