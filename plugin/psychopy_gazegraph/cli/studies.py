"""What the commands that read a study share: a progress bar, and the report of bad files."""

import gc
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from gazegraph._utils.collector import collecting_rarely
from gazegraph._utils.files import refuse_to_overwrite
from gazegraph.errors import GazegraphError
from gazegraph.io.options import ReadOptions

if TYPE_CHECKING:
    from gazegraph.study.options import AnalysisOptions
    from gazegraph.study.study import Study

Item = TypeVar("Item")


def progress(items: Iterable[Item], description: str, total: int) -> Iterable[Item]:
    """Show a progress bar, where someone is there to see it."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, total, console=Console(stderr=True), transient=True)


def fail_for(reasons: Sequence[str], total: int, what: str) -> None:
    """End a command that has done the rest of its work, if it had to leave something out."""
    if reasons:
        listed = "\n".join(reasons)
        raise GazegraphError(f"{len(reasons)} of {total} {what} were left out:\n{listed}")


def study_to_show(
    inputs: Sequence[Path], read: ReadOptions, changes: dict[str, Any], conditions: Path | None
) -> "Study":
    """Return the study for a page. Its notes come at once, as the command runs until stopped."""
    from gazegraph.study.loading import load_study

    with collecting_rarely():
        study = load_study(inputs, read, changes, progress=progress, conditions=conditions)
        gc.freeze()  # or each walk over a large study would stop the page for seconds
    for reason in study.failures.values():
        print(f"left out: {reason}", file=sys.stderr)
    _print_notes(study)
    return study


def _print_notes(study: "Study") -> None:
    for note in study.notes:
        print(f"note: {note}", file=sys.stderr)


@contextmanager
def opened_study(
    inputs: Sequence[Path],
    read: ReadOptions,
    changes: dict[str, Any],
    jobs: int = 1,
    out: Path | None = None,
    spared: Sequence[Path | str | None] = (),
    conditions: Path | None = None,
    analysis: "AnalysisOptions | None" = None,
) -> Iterator["Study"]:
    """Give the study of the good files. Once the work on it is done, fail for the bad ones.

    The file `out` must be none of the study's inputs or images, and none of `spared`.
    """
    from gazegraph.study.loading import load_study

    study = load_study(inputs, read, changes, jobs, progress, conditions, analysis)
    if out is not None:
        images = (scene.picture.path for scene in study.scenes.values() if scene.picture)
        refuse_to_overwrite(out, [*study.inputs, *images, *spared])
    yield study
    _print_notes(study)
    fail_for(list(study.failures.values()), len(study.failures) + len(study.recordings), "files")
