"""The probability of the next fixation: a softmax over an image's places, given the path so far.

Samples, likelihoods and durations come from here.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gazegraph._utils.arrays import Floats, Floats32
from gazegraph.scanpath.field import STAGES, Field
from gazegraph.scanpath.history_features import MEMORY

DURATION_CUES = 5
FOCUS = 1.8
"""On OSIE, samples are then about as like observers as one observer is like another."""


def from_centre(field: Field, path_px: Floats, lead: int = 2) -> Floats32:
    """Return a path in degrees, led by `lead` fixations at the centre, where viewing begins."""
    path_deg = np.empty((lead + len(path_px), 2), np.float32)
    path_deg[:lead], path_deg[lead:] = field.centre_deg, path_px[:, :2] / field.px_per_degree
    return path_deg


def duration_cues(field: Field, path_px: Floats) -> Floats:
    """Return a constant, whether a fixation is the first or second, its saccade and its place."""
    path_deg = from_centre(field, path_px, 1)
    shifts_deg = path_deg[1:] - path_deg[:-1]
    cues = np.zeros((len(path_px), DURATION_CUES))
    cues[:, 0] = cues[0, 1] = cues[1:2, 2] = 1
    cues[:, 3] = np.log1p(np.hypot(shifts_deg[:, 0], shifts_deg[:, 1]))
    cues[:, 4] = field.attraction[field.place_of(path_px[:, :2])]
    return cues


@dataclass(frozen=True, eq=False)
class Viewer:
    weights: Floats32
    """Stages x (the field's cues, then its history features)."""
    duration_weights: Floats
    duration_spread: float
    cue_count: int
    """How many of the weights are for the field's cues."""
    history_gain: float = 1.0
    """What `focused` multiplies the history features' weights by."""
    focus: float = FOCUS
    """What it multiplies the other weights by."""

    @cached_property
    def focused(self) -> "Viewer":
        """A viewer that keeps closer to the likely places.

        The likelihood allows for the model's own errors, so its draws often stray to where no
        observer looks. Here the image counts for more. The history counts for just so much that
        saccades stay as long as real ones.
        """
        weights = self.weights * np.float32(self.focus)
        weights[:, self.cue_count :] *= self.history_gain / self.focus
        return replace(self, weights=weights)

    def appeal(self, field: Field) -> Floats32:
        """Return the part of each stage's logits that does not depend on the path."""
        appeal: Floats32 = self.weights[:, : self.cue_count] @ field.cues + np.log(field.area)
        return appeal

    def odds(self, field: Field, appeal: Floats32, past: Floats32) -> Floats32:
        """Return each place's probability, times some constant, after a path `from_centre`."""
        stage = min(len(past) - 2, STAGES - 1)
        cues = field.history_features(past[None, -MEMORY:])[:, 0]
        logits = self.weights[stage, self.cue_count :] @ cues + appeal[stage]
        odds: Floats32 = np.exp(np.maximum(logits - logits.max(), -40))
        return odds

    def sample(
        self, field: Field, appeal: Floats32, length: int, random: np.random.Generator
    ) -> Floats:
        """Draw a path, in pixels."""
        (width, height), (rows, columns) = field.size, field.labels.shape
        across, down = field.px_per_degree
        points = np.zeros((length, 2))
        past = from_centre(field, points)
        for index, (draw, within, right, lower) in enumerate(random.random((length, 4)).tolist()):
            odds = self.odds(field, appeal, past[: index + 2]).cumsum()
            cell = int(odds.searchsorted(np.float32(draw) * odds[-1]))
            if field.neighbours is not None:  # a superpixel has many cells
                cells = np.flatnonzero(field.labels == cell)
                cell = int(cells[int(within * len(cells))])
            row, column = divmod(cell, columns)
            x, y = (column + right) * width / columns, (row + lower) * height / rows
            points[index], past[index + 2] = (x, y), (x / across, y / down)
        return points

    def durations_ms(
        self, field: Field, path_px: Floats, random: np.random.Generator | None
    ) -> Floats:
        """Return log-normal durations: drawn with `random`, or else the medians."""
        logs = duration_cues(field, path_px) @ self.duration_weights
        if random is not None:
            logs += self.duration_spread * random.standard_normal(len(logs))
        durations_ms: Floats = np.exp(logs)
        return durations_ms
