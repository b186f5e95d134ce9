"""The report's figures of whole screens: those with several stimuli, and those with no image."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gazegraph.drawing import keys, layers, panels, screen
from gazegraph.drawing.trial_view import Sums
from gazegraph.geometry import Stimulus
from gazegraph.images import Picture
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import Viewing
from gazegraph.report import paths
from gazegraph.rois.snapshot import Snapshot
from gazegraph.study.study import Study

DRAWN_SCREENS = 200
LONE_SCREENS = 20
"""Up to this many trials with no image get a section each. More are shown together."""
MATRIX_ROIS = 26
NO_IMAGE = "Trials with no image"


def sections(study: Study) -> tuple[list[Scene], list[list[int]], int]:
    """Return the scenes to draw, the groups of trials to draw on their screens, and how many
    groups are left out. A group shows the same stimuli in the same places, or has no image.
    """
    scenes = list(study.scenes.values())
    named = [scene for scene in scenes if screen.names_file(scene.viewings[0].stimulus)]
    together = len(scenes) - len(named) > LONE_SCREENS
    groups, bare = defaultdict(list), defaultdict(list)
    for key, trial in enumerate(study.all_trials):
        if trial.excluded:
            continue
        if len(trial.stimuli) > 1:
            shown = ((v.name, v.stimulus) for v in trial.stimuli)
            groups[tuple((name, _file(v), v.digest, v.rect) for name, v in shown)].append(key)
        elif together and not screen.names_file(trial.stimuli[0].stimulus):
            bare[trial.screen].append(key)
    drawn = [*bare.values(), *list(groups.values())[:DRAWN_SCREENS]]
    return named if together else scenes, drawn, max(len(groups) - DRAWN_SCREENS, 0)


def _file(stimulus: Stimulus) -> str:
    return stimulus.image if screen.names_file(stimulus) else ""


def title(trial: Trial) -> str:
    return NO_IMAGE if len(trial.stimuli) == 1 else screen.title(trial)


def _pictures(study: Study) -> Callable[[Viewing], Picture | None]:
    return lambda viewing: study.scenes[viewing.stimulus.image].picture


def picture(study: Study, trial: Trial) -> screen.ScreenPicture:
    """Return the screen as it was when the most of its pictures were on."""
    return screen.screen_picture(trial, screen.fullest_s(trial), _pictures(study))


def figures(study: Study, group: list[int]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return what the page says about a group of trials, and what its script paints."""
    trials = [study.all_trials[key] for key in group]
    first, box = trials[0], screen.screen_box(trials[0])
    each = [Sums.of(study.all_trials[key], study.hits[key]) for key in group]
    sums, outlines = Sums.total(each), {r.name: r for _, r in first.outlines(None)}
    rows = [(f.x, f.y, f.duration_s, 1, -1) for trial in trials for f in trial.fixations]
    gaze = Snapshot(np.array(rows).reshape(-1, 5), (), (first.px_per_degree,) * 2)
    if len(first.stimuli) == 1:
        box = layers.frame(first.screen.size_px, gaze.points, first.px_per_degree)
    own = [[complex(f.x, f.y) for f in trial.fixations] for trial in trials]
    defined = [replace(region, name=key.label) for key, region in first.rois.regions(None, None)]
    said = {
        "title": title(first),
        "observers": len({trial.observer for trial in trials}),
        "trials": len(trials),
        "rows": [
            panels.chip(label)
            | {"fixations": dwell.fixations, "mean_dwell_ms": 1000 * dwell.dwell_s / len(trials)}
            | {"seen": sum(own.dwell[label].fixations > 0 for own in each) / len(trials)}
            for label, dwell in sums.dwell.items()
        ],
    }
    return said, {
        "box": box,
        "backdrop": layers.BACKDROP,
        "graph": screen.stimuli(outlines.values(), box)
        + layers.regions(defined)
        + layers.region_names(defined, box)
        + screen.stimulus_arrows(outlines, sums.moves["stimulus"], box),
        "heat": layers.heat(gaze, box),
        "paths": paths.together([[(point, None) for point in path] for path in own], box),
        "choices": paths.to_choose(zip(trials, own, strict=True), box),
        "remarks": screen.absences(first, screen.fullest_s(first), _pictures(study), box)
        + layers.strays(gaze.points, box),
        "keys": keys.for_saving(box, first.px_per_degree),
        "matrices": [panels.defined_matrix(moves, MATRIX_ROIS) for moves in sums.moves.values()],
    }
