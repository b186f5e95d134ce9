"""Applying a file of defined ROIs to a study's trials."""

from gazegraph.io.regions import RoiFile
from gazegraph.pipeline.trial import Trial
from gazegraph.study.clips import following_notes


def add_rois(trials: list[Trial], file: RoiFile) -> list[str]:
    """Add the file's ROIs to each trial, and return notes on what of it was not used."""
    file.expect({name for trial in trials for name in trial.variables})
    for trial in trials:
        facts = trial.variables | {"observer": trial.observer, "trial": trial.name}
        trial.rois.add(None, file.on_screen(facts, trial.screen.size_px), from_file=True)
        for viewing in trial.viewings:
            own = facts | viewing.variables | {"trial": trial.name}
            tracks = file.on(viewing.stimulus, own, trial.screen.size_px, viewing.name)
            trial.rois.add(viewing, tracks, from_file=True)
    return [*file.unused(), *following_notes(trials)]
