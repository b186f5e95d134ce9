"""A trial at one instant, ready to draw. The live monitor and replay both show this.

A trial of one image is drawn in that image's pixels, and any other on its whole screen.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.detect import name_rois
from gazegraph.drawing import layers, panels, screen
from gazegraph.drawing.shapes import Box, Shape
from gazegraph.drawing.trial_view import TrialView
from gazegraph.events import RoiId
from gazegraph.geometry import inverted, mapped
from gazegraph.images import Picture
from gazegraph.inputs import Detection
from gazegraph.measures.looks import looks
from gazegraph.pipeline.clip_views import frame_at, gaze_about, graph_at
from gazegraph.pipeline.defined_rois import as_clip
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.snapshot import Snapshot

NUMBERED_FIXATIONS = 30
CLIP_PATH_S = 1.0
_LAYERS = "heat", "detections", "rois", "arrows", "remarks"
_MOMENT_S = 0.1


def in_frame(trial: Trial, x: Floats, y: Floats, time_s: float) -> list[complex]:
    """Return points of the screen in the pixels that the trial is drawn in."""
    if trial.is_one_image:
        x, y = mapped(trial.viewings[0].placement(time_s), x, y)
    return list(map(complex, x.tolist(), y.tolist()))


def describe(
    view: TrialView,
    box: Box,
    detections: Mapping[Viewing, Sequence[Detection]],
    heat: bool,
    picture_of: Callable[[Viewing], Picture | None] = lambda _: None,
) -> dict[str, Any]:
    """Return the layers over the stimuli and the panels beside them, ready for JSON."""
    trial, time_s, inside = view.trial, view.screen_s, view.current_labels
    frame = trial.viewings[0] if trial.is_one_image else None
    defined = [replace(region, name=key.label) for key, region in trial.rois.regions(time_s, frame)]
    drawn: dict[str, list[Shape]] = {name: [] for name in _LAYERS}
    drawn["remarks"] += screen.absences(trial, time_s, picture_of, box)
    drawn["rois"] += layers.regions(defined, inside)
    drawn["fixations"] = _path(view, box)
    drawn["names"] = layers.region_names(defined, box, inside)
    own = [(panels.chip(label), *dwell) for label, dwell in view.sums.dwell.items()]
    rows: list[panels.Row] = []
    current: list[RoiId] = [*inside]
    matrix = panels.defined_matrix(view.sums.moves["stimulus"])
    on, roi = view.current_roi or (None, None)
    gaze: list[Snapshot] = []
    for viewing, graph in view.graphs.items():
        found = () if screen.is_unplaced(viewing) else detections.get(viewing, ())
        alone = view.scope == "viewing"
        labels = name_rois(graph, found) if alone and found and graph.rois else graph.labels
        chips = {n.id: _chip(viewing, n.id, labels.get(n.id, "")) for n in graph.rois}
        rows += [(chips[n.id], n.fixations, n.dwell_s) for n in graph.rois]
        current += [chips[roi]["id"]] if viewing is on and roi in chips else []
        matrix = panels.graph_matrix(graph, labels) if trial.picture else matrix
        warm = gaze_about(viewing, graph, time_s) if heat else None
        graph = graph_at(viewing, graph, time_s)
        if frame is None:
            if not viewing.was_on(time_s):
                continue
            warm = warm and screen.on_screen(warm, viewing, time_s)
            graph, found = (
                screen.on_screen(graph, viewing, time_s),
                _on_screen(found, viewing, time_s),
            )
        gaze += [warm] if warm else []
        drawn["detections"] += layers.detections(found, box)
        drawn["rois"] += layers.rois(graph, box, roi if viewing is on else None)
        drawn["arrows"] += layers.arrows(graph, box)
        drawn["names"] += layers.names(graph, box, labels)
    if gaze:  # one map with one peak, so that two pictures can be compared
        rows_of_all = np.vstack([own.rows for own in gaze])
        drawn["heat"] = layers.heat(Snapshot(rows_of_all, (), gaze[0].px_per_degree), box)
    if frame is None:
        outlines = {region.name: region for _, region in trial.outlines(time_s)}
        drawn["rois"][:0] = screen.stimuli(outlines.values(), box, inside)
        drawn["arrows"] += screen.stimulus_arrows(outlines, view.sums.moves["stimulus"], box)
    if view.time_s - time_s > _MOMENT_S:
        said = f"The screen as it was at {time_s - trial.start_s:.2f} s"
        drawn["remarks"].append(layers.footnote(said, box))
    who = f"Observer {trial.observer} · trial" if trial.observer else "Trial"
    shown = frame_at(trial.picture, time_s) if trial.picture else None
    return {
        "title": screen.title(trial),
        "subtitle": "Before the first marker"
        if trial.implied
        else f"{who} {trial.name}" + ("" if shown is None else f" · frame {shown}"),
        "box": box,
        "has_verdict": trial.picture is not None
        and screen.names_file(trial.picture.stimulus)
        and not screen.is_unplaced(trial.picture)
        and not as_clip(trial.picture),
        "backdrop": layers.BACKDROP,
        "if_damaged": layers.remark(screen.DAMAGED, box),
        "layers": drawn,
        "rois": panels.roi_list(own, rows, current),
        "matrix": matrix or panels.matrix([], np.zeros((0, 0), np.int64)),
        "defined_matrix": panels.defined_matrix(view.sums.moves["defined"]),
        "timeline": panels.timeline(trial, view.time_s, _lanes(view)),
    }


def _chip(viewing: Viewing, roi: int, label: str = "") -> panels.Panel:
    chip = panels.chip(roi, label)
    if viewing.trial.picture is None and viewing.name:
        chip |= {"id": f"{viewing.name}.{roi}", "name": f"{viewing.name}.{chip['name']}"}
    return chip


def _on_screen(found: Sequence[Detection], viewing: Viewing, time_s: float) -> list[Detection]:
    back = inverted(viewing.placement(time_s))
    corners = (mapped(back, np.array([d.x0, d.x1]), np.array([d.y0, d.y1])) for d in found)
    return [
        replace(box, x0=x.min(), y0=y.min(), x1=x.max(), y1=y.max())
        for box, (x, y) in zip(found, corners, strict=True)
    ]


def _path(view: TrialView, box: Box) -> list[Shape]:
    last, alone = view.fixations[-NUMBERED_FIXATIONS:], view.trial.is_one_image
    if any(map(as_clip, view.trial.viewings)):  # what older ones lay on has moved away
        last = [f for f in last if not f.offset_s < view.time_s - CLIP_PATH_S]
    points = [(p.x, p.y) for p in (f.parts[0] if alone and f.parts else f for f in last)]
    path = layers.scanpath([complex(*point) for point in points], box, view.begun - len(last) + 1)
    return path + layers.strays(np.array(points).reshape(-1, 2), box)


def _lanes(view: TrialView) -> dict[str, list[panels.Stay]]:
    fixations, since_s = view.fixations, view.time_s - panels.TIMELINE_S
    lanes: dict[str, list[panels.Stay]] = defaultdict(list, {"Visits": []})
    for fixation in reversed(fixations):
        if fixation.offset_s < since_s:
            break
        for part in reversed(fixation.parts):
            viewing = part.viewing
            if (roi := view.roi_of(viewing, part)) is not None:
                straight = part.linked and viewing.trial.fixations[part.index - 1].parts[-1].roi
                stay = part.onset_s, part.offset_s, _chip(viewing, roi), bool(straight)
                lanes["Visits"].append(stay)
    lanes["Visits"].reverse()
    recent = [hit for hit in view.hits if hit.offset_s >= since_s and hit.roi.name]
    wanted = {"Stimuli": any(v.name for v in view.trial.stimuli), "Defined": bool(view.trial.rois)}
    for (name, shown), kind in zip(wanted.items(), ("stimulus", "defined"), strict=True):
        own = looks(recent, kind) if shown else []
        lanes |= {name: []} if shown else {}
        for before, hit in zip([None, *own], own, strict=False):
            fixation = fixations[hit.fixation]
            goes_on = before is not None and before.fixation + 1 == hit.fixation
            straight = goes_on and fixation.linked and hit.onset_s == fixation.onset_s
            lanes[name].append((hit.onset_s, hit.offset_s, panels.chip(hit.roi.label), straight))
    return lanes
