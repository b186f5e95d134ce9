"""The probability of the next fixation: a softmax over an image's places, given the path so far.

Samples, likelihoods and durations come from here. It is fitted by maximum likelihood.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gazegraph.arrays import Floats, Floats32
from gazegraph.scanpath.field import STAGES, Field
from gazegraph.scanpath.habits import HABITS, MEMORY, habits

if TYPE_CHECKING:
    from gazegraph.scanpath.recorded import Recorded

DURATION_CUES = 5
_RIVALS = 40
_MOST_FIXATIONS_A_STAGE = 6000
_STIFFNESS = 1.0


def from_centre(field: Field, path_px: Floats, lead: int = 2) -> Floats32:
    """Return a path in degrees, led by `lead` fixations at the centre, where viewing begins."""
    path_deg = np.empty((lead + len(path_px), 2), np.float32)
    path_deg[:lead], path_deg[lead:] = field.centre_deg, path_px[:, :2] / field.px_per_degree
    return path_deg


def _duration_cues(field: Field, path_px: Floats) -> Floats:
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
    """Stages x (the field's cues, then HABITS)."""
    duration_weights: Floats
    duration_spread: float

    def appeal(self, field: Field) -> Floats32:
        """Return the part of each stage's logits that does not depend on the path."""
        appeal: Floats32 = self.weights[:, : len(field.names)] @ field.cues + np.log(field.area)
        return appeal

    def odds(self, field: Field, appeal: Floats32, past: Floats32) -> Floats32:
        """Return each place's probability, times some constant, after a path `from_centre`."""
        stage = min(len(past) - 2, STAGES - 1)
        points = field.points_deg[:, None]
        cues = habits(points, field.attraction[None], past[None, -MEMORY:])[:, 0]
        logits = self.weights[stage, -len(HABITS) :] @ cues + appeal[stage]
        odds: Floats32 = np.exp(np.maximum(logits - logits.max(), -40))
        return odds

    def durations_ms(
        self, field: Field, path_px: Floats, random: np.random.Generator | None
    ) -> Floats:
        """Return log-normal durations: drawn with `random`, or else the medians."""
        logs = _duration_cues(field, path_px) @ self.duration_weights
        if random is not None:
            logs += self.duration_spread * random.standard_normal(len(logs))
        durations_ms: Floats = np.exp(logs)
        return durations_ms


def _choices(
    field: Field, seen: "Recorded", stage: int, share: float, random: np.random.Generator
) -> tuple[Floats32, Floats32]:
    """Return the cues and offsets of a stage's real choices (first) and some rivals to each.

    A sample of rivals gives the same weights as all places do, once each is offset by its chance
    of being drawn (McFadden 1978).
    """
    path_px = np.concatenate([path[:, :2] for path in seen.paths])
    index = np.concatenate([np.arange(len(path)) for path in seen.paths])
    rows = np.flatnonzero(np.minimum(index, STAGES - 1) == stage)
    rows = rows[random.random(len(rows)) < share]
    back = np.arange(MEMORY, 0, -1)
    earlier = np.where(back <= index[rows, None], rows[:, None] - back + 1, 0)
    past = from_centre(field, path_px, 1)[earlier]
    tilt = 0.7 * field.attraction
    chance = (field.area * np.exp(tilt)).cumsum()
    rivals = chance.searchsorted(random.random((len(rows), _RIVALS)) * chance[-1])
    places = np.column_stack([field.place_of(path_px[rows]), rivals])
    moving = habits(field.points_deg.take(places, axis=1), field.attraction[places], past)
    return np.concatenate([field.cues[:, places], moving]), -tilt[places]


def _likeliest_weights(cues: Floats32, offsets: Floats32, prior: Floats32) -> Floats32:
    """Fit by Newton's method, near `prior` where the data say little."""
    cues = cues - cues[..., :1]
    flat = cues.reshape(len(prior), -1)

    def judge(weights: Floats32) -> tuple[float, Floats32]:
        logits = (weights @ flat).reshape(offsets.shape) + offsets
        logits -= logits.max(axis=1, keepdims=True)
        odds = np.exp(np.maximum(logits, -30))
        total = odds.sum(axis=1, keepdims=True)
        misfit = np.sum(np.log(total) - logits[:, :1], dtype=np.float64)
        return misfit + _STIFFNESS / 2 * np.sum((weights - prior) ** 2), odds / total

    weights = prior
    loss, chances = judge(weights)
    for _ in range(30):
        weighted = cues * chances
        means = weighted @ np.ones(_RIVALS + 1, np.float32)
        curvature = weighted.reshape(flat.shape) @ flat.T - means @ means.T
        slope = means.sum(axis=1) + _STIFFNESS * (weights - prior)
        step = np.linalg.solve(curvature + np.diag(np.full_like(prior, _STIFFNESS)), slope)
        while step @ slope > 0.5 and (tried := judge(weights - step))[0] > loss:
            step /= 2
        if step @ slope <= 0.5:
            break
        weights, (loss, chances) = weights - step, tried
    return weights


def fit_viewer(fields: Sequence[Field], recorded: Sequence["Recorded"]) -> Viewer:
    """Fit each stage in turn, so that one with few fixations or none takes after the last."""
    random = np.random.default_rng(0)
    pairs = list(zip(fields, recorded, strict=True))
    index = np.concatenate([np.arange(len(path)) for seen in recorded for path in seen.paths])
    weights = [np.zeros(len(fields[0].names) + len(HABITS), np.float32)]
    for stage, count in enumerate(np.bincount(index.clip(max=STAGES - 1), minlength=STAGES)):
        share = _MOST_FIXATIONS_A_STAGE / max(count, 1)
        cues, offsets = zip(*(_choices(*pair, stage, share, random) for pair in pairs), strict=True)
        choices = np.concatenate(cues, axis=1), np.concatenate(offsets)
        weights.append(_likeliest_weights(*choices, weights[-1]))
    given = np.concatenate([_duration_cues(f, path) for f, seen in pairs for path in seen.paths])
    logs = np.log(np.concatenate([path[:, 2] for seen in recorded for path in seen.paths]).clip(1))
    ridge = np.diag(np.arange(DURATION_CUES) > 0)  # the mean is free
    durations = np.linalg.solve(given.T @ given + ridge, given.T @ logs)
    return Viewer(np.array(weights[1:]), durations, float(np.std(logs - given @ durations)))
