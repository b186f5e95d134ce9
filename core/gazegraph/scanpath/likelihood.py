"""Fitting a `Viewer` to recorded scanpaths by maximum likelihood."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gazegraph._utils.arrays import Floats, Floats32
from gazegraph.scanpath.field import STAGES, Field, history_names
from gazegraph.scanpath.history_features import MEMORY
from gazegraph.scanpath.recorded import Recorded
from gazegraph.scanpath.viewer import DURATION_CUES, Viewer, duration_cues, from_centre

_RIVALS = 40
_MOST_FIXATIONS_A_STAGE = 6000
_STIFFNESS = 1.0
_HISTORY_GAINS = (1.0, 0.6, 0.2)
_TRIAL_PATHS = 200


def _choices(
    field: Field, seen: Recorded, stage: int, share: float, random: np.random.Generator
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
    moving = field.history_features(past, places)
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


def fit_viewer(fields: Sequence[Field], recorded: Sequence[Recorded]) -> Viewer:
    """Fit each stage in turn, so that one with few fixations or none takes after the last."""
    random = np.random.default_rng(0)
    pairs = list(zip(fields, recorded, strict=True))
    index = np.concatenate([np.arange(len(path)) for seen in recorded for path in seen.paths])
    names = fields[0].names
    weights = [np.zeros(len(names) + len(history_names(names)), np.float32)]
    for stage, count in enumerate(np.bincount(index.clip(max=STAGES - 1), minlength=STAGES)):
        share = _MOST_FIXATIONS_A_STAGE / max(count, 1)
        cues, offsets = zip(*(_choices(*pair, stage, share, random) for pair in pairs), strict=True)
        choices = np.concatenate(cues, axis=1), np.concatenate(offsets)
        weights.append(_likeliest_weights(*choices, weights[-1]))
    given = np.concatenate([duration_cues(f, path) for f, seen in pairs for path in seen.paths])
    logs = np.log(np.concatenate([path[:, 2] for seen in recorded for path in seen.paths]).clip(1))
    ridge = np.diag(np.arange(DURATION_CUES) > 0)  # the mean is free
    durations = np.linalg.solve(given.T @ given + ridge, given.T @ logs)
    spread = float(np.std(logs - given @ durations))
    viewer = Viewer(np.array(weights[1:]), durations, spread, len(names))
    return replace(viewer, history_gain=_matching_gain(viewer, pairs))


def _matching_gain(viewer: Viewer, pairs: list[tuple[Field, Recorded]]) -> float:
    """Return the `history_gain` at which focused samples make saccades as long as real ones."""
    real = [(field, path[:, :2]) for field, seen in pairs for path in seen.paths if len(path) > 1]
    if not real:
        return 1.0
    some = [real[i] for i in np.linspace(0, len(real) - 1, _TRIAL_PATHS).astype(int)]

    def mean_deg(paths: list[tuple[Field, Floats]]) -> float:
        shifts = np.concatenate([np.diff(path, axis=0) / f.px_per_degree for f, path in paths])
        return float(np.hypot(*shifts.T).mean())

    sampled_deg = []
    for gain in _HISTORY_GAINS:
        tried, random = replace(viewer, history_gain=gain).focused, np.random.default_rng(0)
        drawn = [(f, tried.sample(f, tried.appeal(f), min(len(p), 20), random)) for f, p in some]
        sampled_deg.append(mean_deg(drawn))
    return float(np.interp(mean_deg(real), np.maximum.accumulate(sampled_deg), _HISTORY_GAINS))
