"""How far a run had come, so that another can go on from there."""

from pathlib import Path
from typing import Any, NamedTuple

from gazegraph.errors import GazegraphError
from gazegraph.inputs import TrialStart
from gazegraph.io.xdf.contents import is_recording, load


class Progress(NamedTuple):
    notes: dict[str, Any]
    shown: list[TrialStart]
    """Every trial that began, since an image that was glimpsed has been seen."""
    observer: str


def read_progress(path: Path) -> Progress:
    """Read a recording's notes and trials, and none of its gaze."""
    if not is_recording(path):
        raise GazegraphError(f'"{path}" was not recorded by gazegraph. Check its name.')
    contents = load(path, samples=False)
    shown = [entry for entry in contents.journal if isinstance(entry, TrialStart)]
    return Progress(contents.setup.notes, shown, contents.setup.observer)
