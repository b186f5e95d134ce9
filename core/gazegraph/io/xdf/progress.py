"""How far a run had come, so that another can go on from there."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gazegraph.errors import GazegraphError
from gazegraph.inputs import WHOLE_RUN, TrialEnd, TrialStart
from gazegraph.io.xdf.contents import is_recording, load, read_setup
from gazegraph.io.xdf.migration import migrated
from gazegraph.pipeline.pipeline import Pipeline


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


def next_trial(folder: Path, observer: str) -> int:
    """Return the number after the last in the observer's recordings in a folder."""
    last = 0
    for path in folder.glob("[!.]*.xdf") if observer else ():
        with suppress(GazegraphError):  # a file that cannot be read gives no trials either
            if is_recording(path) and read_setup(path).observer == observer:
                last = max(last, _last_trial(path))
    return last + 1


def _last_trial(path: Path) -> int:
    contents = load(path, samples=False)
    pipeline = Pipeline(
        contents.setup.screen, tables_only=True, first_trial=contents.setup.first_trial
    )
    for entry in migrated(contents.journal, contents.setup):
        if isinstance(entry, TrialStart | TrialEnd) and entry.slot != WHOLE_RUN:
            pipeline.push(entry)
    pipeline.finish()
    return max(
        (trial.label for trial in pipeline.trials if isinstance(trial.label, int)), default=0
    )
