"""Online rules that give each fixation an ROI. Positions are in degrees."""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from gazegraph._utils.arrays import Floats, Ints
from gazegraph.rois.merging import Merge, MergingBinner
from gazegraph.settings import Settings

__all__ = ["Binner", "Merge", "make_binner"]


class Binner(Protocol):
    def add(self, x: float, y: float) -> tuple[int, Sequence[Merge]]:
        """Return the fixation's ROI, after the merges that it caused. New ids count up from 1."""


class KattiBinner:
    """A fixation joins the nearest bin or, when that is too far, starts one (Katti et al. 2010)."""

    def __init__(self, radius_deg: float) -> None:
        self._radius_deg = radius_deg
        self._centres: list[complex] = []
        self._counts: list[int] = []

    def add(self, x: float, y: float) -> tuple[int, Sequence[Merge]]:
        point = complex(x, y)
        distances = [abs(centre - point) for centre in self._centres]
        nearest = min(distances, default=math.inf)
        if nearest > self._radius_deg:
            self._centres.append(point)
            self._counts.append(1)
            return len(self._counts), ()
        i = distances.index(nearest)
        self._counts[i] += 1
        self._centres[i] += (point - self._centres[i]) / self._counts[i]
        return i + 1, ()


def katti_groups(places: Floats, radius_deg: float, weights: Ints) -> Ints:
    """Return each fixation's bin for each row of `weights`, which says how often it counts."""
    groups, points = np.zeros(weights.shape, np.int64), places.tolist()
    for own, row in zip(groups, weights, strict=True):
        binner = KattiBinner(radius_deg)
        for at in np.repeat(np.arange(len(row)), row).tolist():
            own[at] = binner.add(*points[at])[0]
    return groups


def make_binner(settings: Settings) -> Binner:
    rule = KattiBinner if settings.binning == "katti" else MergingBinner
    return rule(settings.radius_deg)
