"""From files to a study: each recording through the pipeline, then the observers pooled."""

import gc
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from gazegraph._utils.progress import Progress, no_progress
from gazegraph.errors import GazegraphError
from gazegraph.inputs import Restart
from gazegraph.io import find_inputs, read
from gazegraph.io.finding import telling_folders
from gazegraph.io.options import ReadOptions
from gazegraph.io.recording import Recording
from gazegraph.io.source import stem
from gazegraph.pipeline.pipeline import Pipeline
from gazegraph.pipeline.viewing import Viewing
from gazegraph.settings import Settings
from gazegraph.study.checks import copy_doubts, image_doubts
from gazegraph.study.pooling import pool_scenes
from gazegraph.study.study import Study


def settings_for(recording: Recording, options: ReadOptions, changes: dict[str, Any]) -> Settings:
    """Return the recording's own settings, or the defaults, with the user's changes."""
    return replace(recording.settings or Settings(fixations=options.fixations), **changes)


def viewings_of(recording: Recording, settings: Settings) -> list[Viewing]:
    """Return a recording's trials as their timestamps have them."""
    pipeline = Pipeline(recording.screen, settings, tables_only=True)
    name, axis, done = Path(recording.source).name, 0, 0
    for item in recording.by_time():
        pipeline.push(item)
        if isinstance(item, Restart):
            for viewing in pipeline.viewings[done:]:
                viewing.observer = viewing.observer or recording.observer
                viewing.source, viewing.path, viewing.axis = name, recording.source, axis
                if settings != recording.settings:  # the live verdict was about other ROIs
                    viewing.verdict = None
            axis, done = axis + 1, len(pipeline.viewings)
    return pipeline.viewings


class _Result(NamedTuple):
    viewings: list[Viewing]
    described: dict[str, Any]
    notes: list[str]


def _process(path: Path, options: ReadOptions, changes: dict[str, Any]) -> _Result | str:
    """Return one file's trials, or why there are none."""
    try:
        with _collector_paused():
            recording = read(path, options)
            settings = settings_for(recording, options, changes)
            viewings = viewings_of(recording, settings)
        if not viewings:
            raise GazegraphError("it holds no gaze. Check that the tracker was sending.")
    except GazegraphError as error:
        return str(error) if path.name in str(error) else f'"{path}": {error}'
    except Exception as error:  # one damaged file must not cost the user the others
        return f'"{path}" cannot be read ({type(error).__name__}: {error}). It may be damaged.'
    described = {"screen": asdict(recording.screen), "settings": asdict(settings)}
    return _Result(viewings, described, recording.notes)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Spare the garbage collector its walks over a study's many small, lasting objects."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def load_study(
    inputs: Sequence[Path],
    read: ReadOptions,
    changes: dict[str, Any],
    jobs: int = 1,
    progress: Progress = no_progress,
) -> Study:
    """Read every input. Bad files go to `Study.failures`, unless none is good."""
    Settings(**changes)
    if jobs == 0:
        raise GazegraphError("--jobs is 0. Give 1 or more, or -1 for one on each core.")
    notes: list[str] = []
    paths = find_inputs(inputs, read.columns, notes)
    if jobs == 1:
        outcomes: Iterable[_Result | str] = (_process(path, read, changes) for path in paths)
    else:
        from joblib import Parallel, delayed

        run = Parallel(n_jobs=jobs, return_as="generator")
        outcomes = run(delayed(_process)(path, read, changes) for path in paths)
    results = dict(zip(map(str, paths), progress(outcomes, "Reading", len(paths)), strict=True))
    good = {path: result for path, result in results.items() if isinstance(result, _Result)}
    failures = {path: result for path, result in results.items() if isinstance(result, str)}
    if not good:
        raise GazegraphError("\n".join(failures.values()))
    _name_by_folder(good)
    with _collector_paused():
        viewings = _in_order([viewing for result in good.values() for viewing in result.viewings])
        scenes = pool_scenes(viewings, read.images)
    options = {f.name: getattr(read, f.name) for f in fields(read)}
    options |= {"screen": asdict(read.screen), "images": read.images and read.images.root}
    described = {path: result.described for path, result in good.items()}
    notes += dict.fromkeys(note for result in good.values() for note in result.notes)
    notes += [*image_doubts(scenes, read.images), *copy_doubts(viewings)]
    return Study(viewings, scenes, described, options, failures, notes)


def _name_by_folder(results: dict[str, _Result]) -> None:
    """Tell s01/gaze.csv from s02/gaze.csv, whose names alone would make them one observer."""
    for path, folder in telling_folders(list(map(Path, results))).items():
        for viewing in results[str(path)].viewings if folder else ():
            viewing.source = folder + viewing.source
            if viewing.observer == stem(path):
                viewing.observer = folder + viewing.observer


def _natural(text: str) -> list[tuple[int, str]]:
    """Sort s2 before s10."""
    return [(int(d or -1), d or rest) for d, rest in re.findall(r"([0-9]{1,30})|([^0-9]+)", text)]


def _in_order(viewings: list[Viewing]) -> list[Viewing]:
    """Number the trials that have no name, and sort by observer, trial and onset."""
    natural = {name: _natural(name) for name in {viewing.observer for viewing in viewings}}
    files = {
        name: _natural(name.rpartition(".")[0]) for name in {viewing.source for viewing in viewings}
    }
    counts: Counter[str] = Counter()
    for viewing in sorted(viewings, key=lambda v: files[v.source]):
        counts[viewing.observer] += 1
        viewing.trial = viewing.trial or str(counts[viewing.observer])
    natural |= {name: _natural(name) for name in {viewing.trial for viewing in viewings}}
    return sorted(viewings, key=lambda v: (natural[v.observer], natural[v.trial], v.start_s))
