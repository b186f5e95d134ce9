"""The gaze on a canvas, and each ROI's dwell, counted as `analyze` counts it."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.drawing import layers
from gazegraph.io.regions import RoiFile, regions_of
from gazegraph.measures.looks import Dwell, dwells
from gazegraph.pipeline.defined_rois import as_clip
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.gaze import INDEX, OFFSET, ONSET, X, Y
from gazegraph.rois.snapshot import COLUMNS, Snapshot
from gazegraph.rois.tracks import Track
from gazegraph.study.study import Study
from psychopy_gazegraph.editor import geometry
from psychopy_gazegraph.editor.canvases import Canvas
from psychopy_gazegraph.editor.rois import following
from psychopy_gazegraph.editor.sheet import Row, Sheet

MOST_DOTS = 20_000
_SMALLER, _LARGER = "\n-", "\n+"
"""They end the names of an ROI's copies with a margin."""


class _WithMargins:
    """An ROI file that gives some of its ROIs twice more: smaller and larger by a margin."""

    def __init__(self, file: RoiFile, canvas: Canvas, margin_deg: float, names: Container[str]):
        self._file, self._canvas, self._margin_deg, self._names = file, canvas, margin_deg, names
        self._extended = cache(self._extend)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def on(self, stimulus: Any, *more: Any, **options: Any) -> tuple[Track, ...]:
        is_here = any(stimulus.image == scene.image for scene in self._canvas.scenes)
        if self._canvas.is_screen or not is_here:
            return ()
        return self._extended(self._file.on(stimulus, *more, **options))

    def on_screen(self, *more: Any) -> tuple[Track, ...]:
        return self._extended(self._file.on_screen(*more))

    def _extend(self, tracks: tuple[Track, ...]) -> tuple[Track, ...]:
        own = (track for track in tracks if track.name in self._names and self._margin_deg)
        signs = (_SMALLER, -1), (_LARGER, 1)
        return (*tracks, *(self._grown(track, *sign) for track in own for sign in signs))

    def _grown(self, track: Track, end: str, sign: int) -> Track:
        keys, degree_px = following(self._canvas, track).keyframes, self._canvas.require_degree_px()
        moves = len({key.region for key in keys} - {None}) > 1
        regions = (
            key.region and geometry.grown(key.region, degree_px, sign * self._margin_deg, moves)
            for key in keys
        )
        grown = (replace(key, region=region) for key, region in zip(keys, regions, strict=True))
        return replace(track, name=track.name + end, keyframes=tuple(grown))


def measure(
    study: Study,
    variables: Iterable[str],
    canvas: Canvas,
    sheet: Sheet,
    rows: Sequence[Row],
    margin_deg: float,
) -> dict[str, dict[str, float | None]]:
    """Return by name the means over the viewings that have the ROI, also those that missed it."""
    file = regions_of(sheet.table(rows))
    file.expect(variables)
    rois: Any = _WithMargins(file, canvas, margin_deg, {row.subject.name for row in rows})
    part = replace(study, all_trials=canvas.trials, scenes={})
    here = {None} if canvas.is_screen else {v for scene in canvas.scenes for v in scene.viewings}
    found: dict[str, list[Dwell]] = defaultdict(list)
    for trial in part.applying(rois).all_trials:
        own = dwells(trial.hits())
        for key in trial.rois.since_s():
            if key.viewing in here:
                found[key.name].append(own.get(key, Dwell()))

    def mean_ms(name: str, count: int) -> float:
        return 1000 * sum(dwell.dwell_s for dwell in found.get(name, ())) / count

    return {
        name: {
            "dwell_ms": mean_ms(name, len(each)),
            "fixations": sum(dwell.fixations for dwell in each) / len(each),
            "viewings": len(each),
            "looked": sum(dwell.fixations > 0 for dwell in each),
            "smaller_ms": mean_ms(name + _SMALLER, len(each)) if name + _LARGER in found else None,
            "larger_ms": mean_ms(name + _LARGER, len(each)) if name + _LARGER in found else None,
        }
        for name, each in found.items()
        if not name.endswith((_SMALLER, _LARGER))
    }


def _seen(canvas: Canvas) -> Iterable[Floats]:
    """Give each viewing's gaze in the canvas's pixels, timed as its ROIs are."""
    if canvas.is_screen:
        return (t.gaze() - (t.start_s, t.start_s, 0, 0, 0) for t in canvas.trials)
    return (_seen_in(viewing) for scene in canvas.scenes for viewing in scene.viewings)


def _seen_in(viewing: Viewing) -> Floats:
    gaze = viewing.seen(viewing.trial.gaze())
    if (clip := as_clip(viewing)) and len(gaze):
        gaze, spans_s = clip.playback.cut(gaze)
        return np.column_stack([spans_s, gaze[:, X:]])
    return gaze - (viewing.trial.start_s, viewing.trial.start_s, 0, 0, 0)


def gaze_on(canvas: Canvas) -> dict[str, Any]:
    """Return the fixations as rows of onset, offset, x and y, and their heat map."""
    each = list(_seen(canvas))
    gaze = np.vstack([np.empty((0, INDEX + 1)), *each])
    rows = np.zeros((len(gaze), COLUMNS))
    rows[:, :3] = np.column_stack([gaze[:, X], gaze[:, Y], gaze[:, OFFSET] - gaze[:, ONSET]])
    graph = Snapshot(rows, (), canvas.degree_px or (1, 1), canvas.size)
    step = 1 if canvas.clip else len(gaze) // MOST_DOTS + 1
    return {
        "viewings": len(each),
        "fixations": gaze[::step, :INDEX].round(3).tolist(),
        "heat": layers.heat(graph, (0, 0, *canvas.size)) if len(gaze) else [],
    }
