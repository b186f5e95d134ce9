"""From a scanner's candidates to probabilities, and from overlapping boxes to one."""

import numpy as np

from gazegraph._utils.arrays import Floats, Ints
from gazegraph._utils.compiled import njit
from gazegraph.detect.gaze import Gaze
from gazegraph.detect.pyramid import LEVELS
from gazegraph.detect.scanner import CELL_PX, COLUMN, LEVEL, ROW, SCORE

_ACROSS = np.array([-1.0, -0.4, -0.17, 0.17, 0.4, 1.0])
_DOWN = np.array([-0.4, 0.1, 0.3, 0.5, 0.7, 0.9, 1.6])
"""A grid over a window and its surroundings, in its widths and heights from its top centre."""
_BANDS = np.array([-np.inf, 0, 1, np.inf])
"""Above a window, level with it and below: little is looked at above a head."""
_CLOSE_UP_LEVEL = 42
"""Larger heads are rare among photographs but the rule in face research, so all count alike."""
_PART = 0.6
_SAME_IOU = 0.3
"""A box gives way to a better one that holds `_PART` of it, or overlaps it by `_SAME_IOU`."""
_VOTING_IOU = 0.5


def image_cues(candidates: Floats) -> Floats:
    """Return a row for each candidate: its scanner's score, and a constant."""
    return np.column_stack([candidates[:, SCORE], np.ones(len(candidates))])


def gaze_cues(candidates: Floats, gaze: Gaze, size: tuple[int, int], depth_cells: float) -> Floats:
    """Return `image_cues` with the window's scale, and how gaze lies in and about it."""
    level, row, column, cell_px = candidates[:, (LEVEL, ROW, COLUMN, CELL_PX)].T[..., None]
    grid = gaze.shares((column + size[0] * _ACROSS) * cell_px, (row + size[1] * _DOWN) * cell_px)
    mirrored = (grid + grid[..., ::-1])[..., :3].reshape(len(grid), 3 * grid.shape[1])
    in_box = gaze.shares(candidates[:, 0:4:2], candidates[:, 1:4:2])[:, 0]
    anchors = np.hstack([column, row + depth_cells]) * cell_px
    near = np.column_stack([in_box, gaze.near(anchors, 0.75), gaze.near(anchors, 2.0)])
    scale = 4 * np.minimum(level, _CLOSE_UP_LEVEL) / LEVELS - 2
    fullest = np.full_like(scale, gaze.spot_shares.max(initial=0))
    everywhere = np.tile((0, np.inf), (len(row), 1))
    bands = gaze.shares(everywhere, (row + size[1] * _BANDS) * cell_px)[..., 0]
    roots = 3 * np.sqrt(np.hstack([near, fullest, mirrored, bands]))
    cues = np.hstack([image_cues(candidates), scale, scale**2, roots, roots[:, :3] * scale])
    return np.hstack([cues, cues * (gaze.agreement - 0.5)])


@njit(nogil=True, cache=True)
def _suppress(boxes: Floats, scores: Floats) -> tuple[Ints, Floats]:
    taken, kept = np.zeros(len(boxes), np.bool_), np.empty(len(boxes), np.int64)
    means, count = np.zeros((len(boxes), 4)), 0
    for i in range(len(boxes)):
        if taken[i]:
            continue
        a, votes = boxes[i], 0.0
        for j in range(i, len(boxes)):
            b = boxes[j]
            width, height = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
            if taken[j] or width <= 0 or height <= 0:
                continue
            shared = width * height
            area_a, area_b = (a[2] - a[0]) * (a[3] - a[1]), (b[2] - b[0]) * (b[3] - b[1])
            iou = shared / (area_a + area_b - shared)
            taken[j] = shared > _PART * area_b or iou > _SAME_IOU
            if iou > _VOTING_IOU:
                votes += scores[j]
                for k in range(4):
                    means[count, k] += scores[j] * b[k]
        for k in range(4):
            means[count, k] /= votes
        kept[count] = i
        count += 1
    return kept[:count], means[:count]


def distinct(candidates: Floats, scores: Floats) -> Floats:
    """Return the best candidate on each object, best first, with `scores` for its own.

    Its box is the mean of those that nearly coincide with it, weighted by their scores.
    """
    order = np.argsort(-scores, kind="stable")
    kept, boxes = _suppress(np.ascontiguousarray(candidates[order, :4]), scores[order])
    best: Floats = candidates[order[kept]]
    best[:, :4], best[:, SCORE] = boxes, scores[order[kept]]
    return best
