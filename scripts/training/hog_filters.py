"""Fitting the `head` and `person` filters: latent positives, hard negatives, box regression.

Both look at a head. Bodies vary too much for one template, so `person` sees the head and
shoulders, and its box is regressed from there.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import osie
from boxes import gaze, headed, iou, truth
from sklearn.linear_model import LogisticRegression, Ridge

from gazegraph.detect import focus
from gazegraph.detect.filters import Filters
from gazegraph.detect.gaze import Gaze
from gazegraph.detect.hog import CHANNELS, hog
from gazegraph.detect.pyramid import LEVELS, Tile
from gazegraph.detect.scanner import COLUMN, FIELDS, LEVEL, SCORE


@dataclass(frozen=True)
class Layout:
    size: tuple[int, int]
    head_cells: tuple[float, float, float, float]
    """Where the head lies, from the window's top centre."""
    overhang: int
    ridge: float


LAYOUTS = {
    "head": Layout((8, 9), (-3, 1, 3, 8), overhang=2, ridge=60),
    "person": Layout((10, 10), (-2.4, 1, 2.4, 6.6), overhang=3, ridge=150),
}
PENALTY_C = 0.03
CANDIDATE_LOGIT = -4.5
"""Windows that score lower are hardly ever right, wherever gaze is."""
GAZED_COST = 5
"""A mistake on what people look at counts this many times, since focusing cannot mend it."""
MINING_ROUNDS = (0.15, 0.35, 1.0)
"""The share of the images that each round searches for hard negatives."""
_MIRRORED_CHANNELS = [
    *((9 - k) % 18 for k in range(18)),
    *(18 + (9 - k) % 9 for k in range(9)),
    *(28, 27, 30, 29, 31),
]


def mirrored(windows):
    return windows[..., ::-1, :][..., _MIRRORED_CHANNELS]


def folded(windows):
    """Add each window's right half to its left: training on that makes a symmetric filter."""
    both = (windows + mirrored(windows))[..., : windows.shape[-2] // 2, :]
    return both.reshape(*both.shape[:-3], -1)


def place(box_cells, box):
    """Return the cell size, and the top centre in pixels, of the window that has `box` there."""
    x0, y0, x1, y1 = box_cells
    cell_px = np.sqrt((box[2:4] - box[:2]).prod() / ((x1 - x0) * (y1 - y0)))
    return cell_px, (box[:2] + box[2:4]) / 2 - (0, cell_px * (y0 + y1) / 2)


@dataclass
class _Object:
    name: str
    windows: np.ndarray
    """The features of the windows that nearly fit its head."""
    overlaps: np.ndarray
    edges: np.ndarray
    """Its box, in cells from each window's top centre."""
    cut: np.ndarray
    """Which of its edges are the image's, with the object going on beyond."""

    def best(self, model, count, least_overlap=0.0):
        scores = self.overlaps if model is None else folded(self.windows) @ model.coef_[0]
        fitting = self.overlaps >= min(least_overlap, self.overlaps.max())
        return np.argsort(-np.where(fitting, scores, -np.inf))[:count]


def _hardest(pyramid, filters, tiles):
    found = np.vstack([np.empty((0, FIELDS)), *(filters.scan(pyramid, tile) for tile in tiles)])
    return found[np.argsort(-found[:, SCORE])[:40], LEVEL : COLUMN + 1].astype(int)


class Trainer:
    def __init__(self, label, pyramids, prior):
        self.label, self.pyramids, self.layout = label, pyramids, LAYOUTS[label]
        pairs = ((name, *pair) for name in pyramids for pair in headed(label, name))
        self.objects = [found for pair in pairs if (found := self._object(*pair))]
        self.negatives, self.gazed = {}, set()
        self._random = np.random.default_rng(0)
        for name, pyramid in pyramids.items():
            self._add_negatives(name, self._random_windows(pyramid))
        for share in MINING_ROUNDS:
            filters = self.filters(pyramids)
            for name in self._random.permutation(list(pyramids))[: int(share * len(pyramids))]:
                pyramid = pyramids[name]
                self._add_negatives(name, _hardest(pyramid, filters, self._tiles(pyramid, filters)))
                tiles = focus.about_gaze(pyramid, filters, prior, Gaze(gaze(name), osie.SIZE))
                self.gazed.update(self._add_negatives(name, _hardest(pyramid, filters, tiles)))

    def filters(self, names):
        """Return the filters fitted to the examples from the images `names`."""
        objects = [found for found in self.objects if found.name in names]
        keys = [key for key in self.negatives if key[0] in names]
        negatives = np.stack([self.negatives[key] for key in keys])
        costs = [GAZED_COST if key in self.gazed else 1 for key in keys]
        # Centred features take the solver far fewer steps.
        centre = negatives.mean(axis=0)
        model, fitted = LogisticRegression(C=PENALTY_C, warm_start=True, tol=2e-4), None
        for _ in range(3):
            chosen = [found.windows[found.best(fitted, 2, 0.65)] for found in objects]
            rows = np.vstack([folded(np.concatenate(chosen)), negatives]) - centre
            positives = len(rows) - len(negatives)
            fitted = model.fit(rows, np.arange(len(rows)) < positives, [1] * positives + costs)
        width, height = self.layout.size
        half = model.coef_.reshape(height, width // 2, CHANNELS)
        scoring = np.concatenate([half, mirrored(half)], axis=1)
        bias = model.intercept_ - model.coef_ @ centre - CANDIDATE_LOGIT
        edges = self._regression(objects, model)
        weights = np.concatenate([edges.coef_.reshape(4, *scoring.shape), scoring[None]])
        biases = np.append(edges.intercept_, bias).astype(np.float64)
        return Filters(np.ascontiguousarray(weights, np.float32), biases, self.layout.overhang)

    def _regression(self, objects, model):
        """Fit the edges from the windows that the filter likes best: those that it will meet."""
        best = [(found, found.best(model, 5)) for found in objects]
        windows = np.concatenate([found.windows[rows] for found, rows in best])
        edges = np.concatenate([found.edges[rows] for found, rows in best])
        cut = np.concatenate([np.tile(found.cut, (len(rows), 1)) for found, rows in best])
        features = np.concatenate([windows, mirrored(windows)]).reshape(2 * len(windows), -1)
        edges = np.vstack([edges, edges[:, (2, 1, 0, 3)] * (-1, 1, -1, 1)])
        cut = np.vstack([cut, cut[:, (2, 1, 0, 3)]])
        # Boxes are clipped to the image, so beyond a cut edge is as good as on it.
        usual = np.array([np.median(edges[~cut[:, k], k]) for k in range(4)])
        outwards = np.array([-1, -1, 1, 1])
        edges = np.where(cut, outwards * np.maximum(outwards * edges, outwards * usual), edges)
        # A few far limbs should not pull every box out.
        edges = edges.clip(*np.quantile(edges, (0.05, 0.95), axis=0))
        return Ridge(self.layout.ridge, solver="lsqr").fit(features, edges.astype(np.float32))

    def _cells(self, pyramid, windows):
        """Return the top centre twice over and the cell size, for rows of level, row and column."""
        cell_px = np.array([[pyramid.cell_px(level)] for level in windows[:, 0]])
        return windows[:, (2, 1, 2, 1)], cell_px

    def _head_overlaps(self, pyramid, windows, heads):
        origins, cell_px = self._cells(pyramid, windows)
        return iou((origins + self.layout.head_cells) * cell_px, heads).max(axis=1, initial=0)

    def _features(self, pyramid, windows):
        (width, height), cut = self.layout.size, []
        for level in np.unique(windows[:, 0]).tolist():
            places = windows[windows[:, 0] == level, 1:]
            tile = Tile(level, *places.min(axis=0).tolist(), *(places.max(axis=0) + 1).tolist())
            cells = hog(pyramid, tile.covered(self.layout.size))
            cut += [cells[i : i + height, j : j + width] for i, j in places - places.min(axis=0)]
        return np.stack(cut)

    def _object(self, name, head, box):
        pyramid, near = self.pyramids[name], []
        fitting_px, top_centre = place(self.layout.head_cells, head)
        fitting, middle = round(pyramid.level_of(fitting_px)), np.mean(self.layout.head_cells[1::2])
        for level in range(max(fitting - 3, 0), min(fitting + 4, LEVELS)):
            column, row = np.add(top_centre, (0, middle * fitting_px)) / pyramid.cell_px(level)
            steps = product((-1, 0, 1), repeat=2)
            near += [(level, round(row - middle) + i, round(column) + j) for i, j in steps]
        if not near:
            return None
        overlaps = self._head_overlaps(pyramid, np.array(near), head[None])
        if overlaps.max() < 0.6:
            return None
        windows, overlaps = np.array(near)[overlaps >= 0.55], overlaps[overlaps >= 0.55]
        origins, cell_px = self._cells(pyramid, windows)
        cut = np.abs(box - (0, 0, *osie.SIZE)) < 12
        features = self._features(pyramid, windows)
        return _Object(name, features, overlaps, box / cell_px - origins, cut)

    def _random_windows(self, pyramid):
        levels = self._random.integers(0, 40, 6)
        cells = [np.divide((pyramid.height, pyramid.width), pyramid.cell_px(n)) for n in levels]
        return np.column_stack([levels, self._random.random((6, 2)) * cells - (4, 0)]).astype(int)

    def _tiles(self, pyramid, filters):
        # The fine levels hold most of the windows and few of the objects, so they take turns.
        levels = {self._random.integers(0, 12), *range(12 + self._random.integers(3), LEVELS, 3)}
        return [tile for tile in focus.everywhere(pyramid, filters, 1) if tile.level in levels]

    def _add_negatives(self, name, windows):
        if not len(windows):
            return []
        pyramid = self.pyramids[name]
        heads = [head for head, _ in headed(self.label, name)]
        if self.label == "person":  # A head seen from behind has no box, but is no negative.
            tops = truth("person", name).copy()
            tops[:, 3] = np.minimum(tops[:, 3], tops[:, 1] + 0.7 * (tops[:, 2] - tops[:, 0]))
            heads += list(tops) if len(tops) > len(heads) else []
        overlaps = self._head_overlaps(pyramid, windows, np.reshape(heads, (-1, 4)))
        keys = [(name, *window) for window in windows[overlaps < 0.3].tolist()]
        for key in keys:
            self.negatives[key] = folded(self._features(pyramid, np.array([key[1:]])))[0]
        return keys
