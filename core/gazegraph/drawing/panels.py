"""The content of the panels beside a stimulus: its ROIs, their matrix and the timeline."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any

import numpy as np

from gazegraph._utils.arrays import Ints
from gazegraph._utils.spelling import natural
from gazegraph.drawing.palette import roi_colour
from gazegraph.drawing.shapes import ink_on
from gazegraph.drawing.words import in_words
from gazegraph.events import RoiId
from gazegraph.inputs import Verdict
from gazegraph.pipeline.trial import Trial
from gazegraph.rois.snapshot import Snapshot
from gazegraph.rois.transitions import transition_probability

Panel = dict[str, Any]
Stay = tuple[float, float, Panel, bool]
"""Onset, offset, the ROI's chip, and whether gaze came straight from the stay before."""
Row = tuple[Panel, int, float]
"""An ROI's chip, its fixations and its dwell."""
MATRIX_ROIS = 12
LISTED_ROIS = 30
_LEAST_DISCOVERED = 6
TIMELINE_S = 20.0
_HEAD_LETTERS = 5
"""A longer name has no room above a column of the matrix."""
_WORDS = {"action": "Action", "non_action": "No action", "undecided": "Undecided"}


def chip(roi: RoiId, label: str = "") -> Panel:
    colour = roi_colour(roi)
    name = f"{roi} {label}".strip()
    return {"id": roi, "name": name, "label": label, "colour": colour, "ink": ink_on(colour)}


def _largest(weights: Sequence[float], most: int) -> list[int]:
    """Return the places of the greatest weights, in their own order."""
    return sorted(sorted(range(len(weights)), key=lambda i: -weights[i])[:most])


def matrix(chips: Sequence[Panel], counts: Ints, most: int = MATRIX_ROIS) -> Panel:
    """Return the transitions among the ROIs that have most. Probabilities count the rest too."""
    kept = _largest((counts + counts.T).sum(axis=0).tolist(), most)
    cells = np.ix_(kept, kept)
    rois = [chips[i] for i in kept]
    if any(len(str(roi["id"])) > _HEAD_LETTERS for roi in rois):
        rois = [
            roi | {"letter": letter} for roi, letter in zip(rois, ascii_uppercase, strict=False)
        ]
    return {
        "rois": rois,
        "counts": counts[cells].tolist(),
        "probabilities": transition_probability(counts)[cells].round(2).tolist(),
        "note": f"{most} of {len(chips)} ROIs, by transitions" if len(chips) > most else "",
    }


def graph_matrix(graph: Snapshot, labels: Mapping[int, str], most: int = MATRIX_ROIS) -> Panel:
    return matrix([chip(n.id, labels.get(n.id, "")) for n in graph.rois], graph.counts, most)


def defined_matrix(moves: Counter[tuple[str, str]], most: int = MATRIX_ROIS) -> Panel | None:
    names = sorted({name for pair in moves for name in pair}, key=natural)
    places = {name: i for i, name in enumerate(names)}
    counts = np.zeros((len(places), len(places)), dtype=np.int64)
    for (source, target), count in moves.items():
        counts[places[source], places[target]] = count
    return matrix([chip(name) for name in places], counts, most) if moves else None


def roi_list(own: Sequence[Row], discovered: Sequence[Row], current: Sequence[RoiId]) -> Panel:
    """Return the experimenter's own ROIs and then the discovered: of many, those dwelt on most."""

    def longest(rows: Sequence[Row], most: int) -> list[Row]:
        return [rows[i] for i in _largest([dwell_s for _, _, dwell_s in rows], most)]

    rows = longest(own, LISTED_ROIS - min(len(discovered), _LEAST_DISCOVERED))
    rows += longest(discovered, LISTED_ROIS - len(rows))
    longest_s = max([*(dwell_s for _, _, dwell_s in rows), 1e-9])
    listed = [
        roi
        | {"fixations": count, "dwell_s": round(dwell_s, 3), "bar": round(dwell_s / longest_s, 3)}
        | {"current": roi["id"] in current}
        for roi, count, dwell_s in rows
    ]
    more = len(own) + len(discovered) - len(listed)
    return {"rows": listed, "note": f"and {more} with less dwell" if more else ""}


def verdict(found: Verdict | None, whose: str, with_pair: bool = True) -> Panel | None:
    if found is None:
        return None
    pair = [chip(roi) for roi in found.pair or ()] if with_pair else []
    said = {"word": _WORDS[found.verdict], "p_action": found.p_action, "model": found.model}
    return said | {"whose": whose, "pair": pair}


def timeline(trial: Trial, time_s: float, stays: Mapping[str, Sequence[Stay]]) -> Panel:
    """Return the visits up to `time_s`, at most `TIMELINE_S` of them, timed from the onset."""
    start_s, end_s = trial.start_s, trial.end_s
    now_s = time_s - start_s
    width_s = min(end_s - start_s if end_s < math.inf else 5 * (now_s // 5 + 1), TIMELINE_S) or 1.0
    from_s = max(0.0, now_s - width_s)

    def span(onset_s: float, offset_s: float) -> list[Any]:
        until_s = offset_s if offset_s < time_s else time_s  # also where it is NaN
        return [round(max(onset_s - start_s, from_s), 3), round(until_s - start_s, 3)]

    def visits(own: Sequence[Stay]) -> list[list[Any]]:
        made: list[list[Any]] = []
        for onset_s, offset_s, roi, straight in own:
            if made and straight and made[-1][2] == roi:
                made[-1][1] = span(onset_s, offset_s)[1]
            else:
                made.append([*span(onset_s, offset_s), roi])
        return [visit for visit in made if visit[1] >= visit[0]]

    lanes = [{"name": name, "visits": visits(own)} for name, own in stays.items()]
    step_s = next(step for step in (0.1, 0.5, 1, 2, 5) if width_s / step <= 8)
    ticks = range(math.ceil(from_s / step_s), math.ceil((from_s + 0.98 * width_s) / step_s))
    left_s = start_s + from_s
    return {
        "from_s": from_s,
        "to_s": from_s + width_s,
        "now_s": now_s,
        "lanes": lanes,
        "gaps": [
            [*span(gap.onset_s, gap.offset_s), in_words(gap.cause)]
            for gap in trial.gaps
            if gap.offset_s > left_s and gap.onset_s < time_s
        ],
        "marks": [
            [m.time_s - start_s, m.text] for m in trial.marks if left_s <= m.time_s <= time_s
        ][-200:],
        "ticks": [[i * step_s, f"{i * step_s:g} s"] for i in ticks],
    }
