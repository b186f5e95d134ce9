"""The report's figures of the screens that show several stimuli."""

from collections import defaultdict
from typing import Any

import numpy as np

from gazegraph.drawing import layers, panels, screen
from gazegraph.drawing.trial_view import Sums
from gazegraph.pipeline.trial import Trial
from gazegraph.report.overview import MOST_DOTS, MOST_NUMBERED
from gazegraph.rois.snapshot import Snapshot
from gazegraph.study.study import Study


def screens(study: Study) -> list[list[int]]:
    """Return the places of the trials that show the same stimuli in the same places, as groups."""
    groups = defaultdict(list)
    for key, trial in enumerate(study.all_trials):
        if len(trial.stimuli) > 1:
            shown = ((v.name, v.stimulus) for v in trial.stimuli)
            groups[tuple((name, s.image, s.digest, s.rect) for name, s in shown)].append(key)
    return list(groups.values())


def picture(study: Study, trial: Trial) -> screen.ScreenPicture:
    """Return the screen as it was when the most of its pictures were on."""
    onsets_s = [viewing.periods[0][0] for viewing in trial.viewings]
    time_s = max(onsets_s, key=lambda at_s: sum(v.was_on(at_s) for v in trial.viewings))
    return screen.screen_picture(trial, time_s, lambda v: study.scenes[v.stimulus.image].picture)


def figures(study: Study, keys: list[int], offered: int) -> dict[str, Any]:
    trials = [study.all_trials[key] for key in keys]
    first, box = trials[0], screen.screen_box(trials[0])
    each = [Sums.of(study.all_trials[key], study.hits[key]) for key in keys]
    sums, outlines = Sums.total(each), {r.name: r for _, r in first.outlines(None)}
    points = [(f.x, f.y, f.duration_s, 1, -1) for trial in trials for f in trial.fixations]
    gaze = Snapshot(np.array(points).reshape(-1, 5), (), (first.px_per_degree,) * 2)
    paths = [[complex(f.x, f.y) for f in trial.fixations] for trial in trials]
    most = max(MOST_DOTS // len(trials), 2)
    defined = [region for _, region in first.rois.regions(None, None)]
    return {
        "title": first.image or "No image",
        "observers": len({trial.observer for trial in trials}),
        "trials": len(trials),
        "rows": [
            panels.chip(label)
            | {"fixations": dwell.fixations, "mean_dwell_ms": 1000 * dwell.dwell_s / len(trials)}
            | {"seen": sum(own.dwell[label].fixations > 0 for own in each) / len(trials)}
            for label, dwell in sums.dwell.items()
        ],
        "box": box,
        "backdrop": layers.BACKDROP,
        "graph": screen.stimuli([*outlines.values(), *defined], box)
        + screen.stimulus_arrows(outlines, sums.moves["stimulus"], box),
        "heat": layers.heat(gaze, box),
        "paths": layers.scanpaths(
            [[(point, None) for point in path[:most]] for path in paths], box
        ),
        "viewings": [
            [
                f"{trial.observer} · trial {trial.name}".lstrip(" ·"),
                layers.scanpath(path[:MOST_NUMBERED], box),
            ]
            for trial, path in zip(trials[:offered], paths, strict=False)
        ],
        "predicted": [],
        "matrix": panels.defined_matrix(sums.moves["stimulus"]),
        "defined_matrix": panels.defined_matrix(sums.moves["defined"]),
    }
