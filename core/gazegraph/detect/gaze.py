"""The fixations in an image's ROIs, as a map that says how much gaze lies in any box."""

import math
from typing import Protocol

import cv2
import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph._utils.compiled import njit
from gazegraph.geometry import Size
from gazegraph.rois.snapshot import Roi

_BLUR_DEG = 0.5
_STEP_DEG = 1 / 3
_MOST_STEPS = 200
_SPOT_DEG = 1.0
_UNSEEN_FIXATIONS = 1.0
"""Added to the total, so that the first fixation of a trial does not count as all of the gaze."""


class Graph(Protocol):
    """The ROIs of a viewing or of a pool, or a snapshot of them."""

    @property
    def rois(self) -> tuple[Roi, ...]: ...

    @property
    def points(self) -> Floats: ...

    @property
    def px_per_degree(self) -> tuple[float, float]: ...

    @property
    def size(self) -> tuple[float, float] | None: ...


def agreement(graph: Graph) -> float:
    """Return how much gaze there is to go by: 0 for one short viewing, 1 for fifteen or more."""
    fixations = max(sum(roi.fixations for roi in graph.rois), 1)
    return min(max(math.log(fixations / 9) / math.log(15), 0.0), 1.0)


@njit(nogil=True, cache=True)
def _shares(sums: Floats, xs: Floats, ys: Floats) -> Floats:
    """Return the sum within each cell of each grid, from an integral image and the grids' lines."""
    out = np.empty((len(xs), ys.shape[1] - 1, xs.shape[1] - 1))
    corners = np.empty((ys.shape[1], xs.shape[1]))
    for n in range(len(xs)):
        for i in range(ys.shape[1]):
            y = min(max(ys[n, i], 0.0), sums.shape[0] - 1.000001)
            upper, lower, down = sums[int(y)], sums[int(y) + 1], y - int(y)
            for j in range(xs.shape[1]):
                x = min(max(xs[n, j], 0.0), sums.shape[1] - 1.000001)
                k = int(x)
                left = upper[k] + down * (lower[k] - upper[k])
                right = upper[k + 1] + down * (lower[k + 1] - upper[k + 1])
                corners[i, j] = left + (x - k) * (right - left)
                if i and j:
                    strip = corners[i - 1, j] - corners[i - 1, j - 1]
                    out[n, i - 1, j - 1] = max(corners[i, j] - corners[i, j - 1] - strip, 0.0)
    return out


class Gaze:
    """It reads the fixations and not the ROIs' outlines, so any binning focuses alike."""

    def __init__(self, graph: Graph, size: Size) -> None:
        self.agreement = agreement(graph)
        self.px_per_degree = np.array(graph.px_per_degree, np.float64)
        self._step_px = np.maximum(self.px_per_degree * _STEP_DEG, np.divide(size, _MOST_STEPS))
        columns, rows = np.ceil(size / self._step_px).astype(int).tolist()
        points = graph.points[:, :2]
        points = points[((points >= 0) & (points < size)).all(axis=1)]
        x, y = (points / self._step_px).astype(int).T
        counts = np.bincount(y * columns + x, minlength=rows * columns).reshape(rows, columns)
        blur_x, blur_y = _BLUR_DEG * self.px_per_degree / self._step_px
        shares = counts / (len(points) + _UNSEEN_FIXATIONS)
        density = cv2.GaussianBlur(shares, (0, 0), blur_x, sigmaY=blur_y)
        self._sums = np.asarray(cv2.integral(density), np.float64)
        peaks = (density > 0) & (density == cv2.dilate(density, np.ones((3, 3), np.uint8)))
        spots = (np.argwhere(peaks)[:, ::-1] + 0.5) * self._step_px
        weights = self.near(spots, _SPOT_DEG)
        order = np.argsort(-weights, kind="stable")
        self.spots: Floats = spots[order]
        """The places within the ROIs where fixations gather, as x and y, the fullest first."""
        self.spot_shares: Floats = weights[order]

    def shares(self, xs: Floats, ys: Floats) -> Floats:
        """Return the share of gaze in each cell of n grids, given the pixels of their lines."""
        xs, ys = xs / self._step_px[0], ys / self._step_px[1]
        return _shares(self._sums, np.ascontiguousarray(xs), np.ascontiguousarray(ys))

    def near(self, places: Floats, reach_deg: float) -> Floats:
        """Return the share of gaze about each x and y."""
        dx, dy = reach_deg * self.px_per_degree
        xs, ys = np.add(places[:, :1], (-dx, dx)), np.add(places[:, 1:], (-dy, dy))
        return self.shares(xs, ys)[:, 0, 0]
