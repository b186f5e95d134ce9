"""Where the cue maps see heads and persons: each cell votes for the box of what it lies on.

A small network reads the votes from DINOv2's features, in the form of Tian et al. 2019 (FCOS).
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from gazegraph._utils.arrays import Floats, Floats32, sigmoid
from gazegraph._utils.compiled import njit
from gazegraph.cues.density import load_network
from gazegraph.cues.maps import Cues
from gazegraph.geometry import Size

LABELS = ("head", "person")
FILE_NAME = "votes.npz"
LOGIT_SHIFT = np.array([0.7, 0.7, 0.7, 0.7, -3.0], np.float32)
"""Added to the network's outputs: the log of the patches to a box's four sides, and a weight."""
LEAST_WEIGHT = 0.05
_NEIGHBOURS = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
_ROUNDS = 2


@njit(nogil=True, cache=True, error_model="numpy")
def overlaps(box: Floats, others: Floats) -> Floats:
    """Return a box's intersection over union with each of `others`, which is 4 x boxes."""
    area, found = (box[2] - box[0]) * (box[3] - box[1]), np.empty(others.shape[1])
    x0, y0, x1, y1 = others[0], others[1], others[2], others[3]
    for i in range(len(found)):
        width = max(min(box[2], x1[i]) - max(box[0], x0[i]), 0.0)
        shared = width * max(min(box[3], y1[i]) - max(box[1], y0[i]), 0.0)
        found[i] = shared / (area + (x1[i] - x0[i]) * (y1[i] - y0[i]) - shared)
    return found


@njit(nogil=True, cache=True, error_model="numpy", fastmath=True)
def _settled(seeds: Floats, boxes: Floats, weights: Floats) -> Floats:
    out = np.zeros((len(seeds), 7))
    for n in range(len(seeds)):
        box = seeds[n].copy()
        for _ in range(_ROUNDS):
            ious = overlaps(box, boxes)
            x0 = y0 = x1 = y1 = total = 0.0
            for i in range(len(ious)):
                pull = weights[i] * weights[i] * max(ious[i] - 0.4, 0.0)
                x0, y0 = x0 + pull * boxes[0, i], y0 + pull * boxes[1, i]
                x1, y1 = x1 + pull * boxes[2, i], y1 + pull * boxes[3, i]
                total += pull
            if total > 0:
                box[0], box[1], box[2], box[3] = x0 / total, y0 / total, x1 / total, y1 / total
        ious = overlaps(box, boxes)
        mass = strongest = agreeing = near = 0.0
        for i in range(len(ious)):
            close, same = weights[i] * (ious[i] > 0.2), weights[i] * (ious[i] > 0.5)
            near, agreeing = near + close, agreeing + close * ious[i] * ious[i]
            mass, strongest = mass + same * ious[i], max(strongest, same)
        for k in range(4):
            out[n, k] = box[k]
        out[n, 4], out[n, 5], out[n, 6] = mass, strongest, agreeing / (near + 1e-9)
    return out


@dataclass(frozen=True, eq=False)
class Votes:
    logits: Floats32
    """5 x rows x columns, at two cells to a patch."""
    size: Size

    @cached_property
    def weights(self) -> Floats:
        """For each cell: near 1 in the middle of an object, and 0 off it."""
        return np.asarray(sigmoid(self.logits[4]), np.float64)

    @cached_property
    def cell_px(self) -> Floats:
        return np.asarray(np.divide(self.size, self.weights.shape[::-1]), np.float64)

    def _boxes(self, cells: Floats) -> Floats:
        """Return the votes of cells, given as rows of column and row."""
        column, row = cells.astype(np.intp).T
        reach = 2 * np.exp(self.logits[:4, row, column].T) * (-1, -1, 1, 1)
        boxes = (np.hstack([cells, cells]) + 0.5 + reach) * np.tile(self.cell_px, 2)
        return np.ascontiguousarray(boxes.clip(0, self.size * 2))

    @cached_property
    def _cast(self) -> tuple[Floats, Floats]:
        voting = self.weights > LEAST_WEIGHT
        return self._boxes(np.argwhere(voting)[:, ::-1].astype(float)), self.weights[voting]

    def _about(self, places: Floats) -> tuple[Floats, Floats]:
        """Return places x 5 cells, under and beside each x and y, and their weights."""
        last = np.subtract(self.weights.shape[::-1], 1)
        cells = (places[:, None] // self.cell_px + _NEIGHBOURS).clip(0, last)
        column, row = cells.astype(np.intp).transpose(2, 0, 1)
        return cells, self.weights[row, column]

    def weight_at(self, places: Floats) -> Floats:
        return np.asarray(self._about(places)[1].max(axis=1))

    def boxes_at(self, places: Floats | None) -> Floats:
        """Return the boxes that are voted for about these places or, given None, anywhere."""
        if places is None:
            return self._cast[0]
        cells, weights = self._about(places)
        return self._boxes(cells[weights > LEAST_WEIGHT])

    def settled(self, seeds: Floats) -> Floats:
        """Move each box to the mean of the votes that are like it.

        Returns rows of the box, its votes to a cell, the strongest, and how well they agree.
        """
        boxes, weights = self._cast
        rows = _settled(np.ascontiguousarray(seeds), np.ascontiguousarray(boxes.T), weights)
        rows[:, 4] /= ((rows[:, 2:4] - rows[:, :2]) / self.cell_px).prod(axis=1)
        return rows


@lru_cache(maxsize=4)
def read_out(cues: Cues, folder: Path) -> dict[str, Floats32]:
    """Return each label's `Votes.logits`. One pass serves all the detectors."""
    logits = load_network(folder / FILE_NAME).logits(cues.features)
    by_label = logits.reshape(len(LABELS), 5, *logits.shape[1:]) + LOGIT_SHIFT[:, None, None]
    return dict(zip(LABELS, by_label, strict=True))
