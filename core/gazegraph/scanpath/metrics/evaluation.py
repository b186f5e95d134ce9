"""Tables of scores: predictions against observers, and observers against each other."""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
import pandas as pd
from scipy.special import stdtrit

from gazegraph._utils.arrays import Floats
from gazegraph.scanpath.field import STAGES, cell_of
from gazegraph.scanpath.metrics import scores
from gazegraph.scanpath.predictor import Predictor
from gazegraph.scanpath.recorded import Recorded

LENGTHS = [f"sequence_{length}" for length in range(1, STAGES + 1)]
OBSERVERS = "observers"
SAMPLES = 10
Rows = dict[str, Any]
_CENTRE_GRID = (30, 40)
_CENTRE_BLUR_CELLS = 1.5


def pair_rows(
    seen: Recorded,
    source: str = OBSERVERS,
    predicted: Mapping[str, Floats] | None = None,
    multimatch: bool = False,
) -> Rows:
    """Score named paths against each observer's or, with none, the observers among themselves."""
    names = np.array(list(predicted or seen.observers))
    paths = list(predicted.values() if predicted else seen.paths)
    observers = np.array(seen.observers)
    a, b = np.nonzero((names[:, None] != observers) | bool(predicted))
    sequence = scores.sequence_scores(paths, seen)[a, b]
    unknown = np.full(len(a), np.nan)
    rows: Rows = {
        "image": np.full(len(a), seen.image),
        "source": np.full(len(a), source),
        "path": names[a],
        "against": np.full(len(a), OBSERVERS),
        "observer": observers[b],
        "sequence": sequence.mean(axis=1),
        **dict(zip(LENGTHS, sequence.T, strict=True)),
        "scanmatch": scores.scanmatch(paths, seen.paths, seen.size)[a, b] if seen.size else unknown,
        "saccade_deg": np.array([_mean_saccade(path) for path in seen.in_degrees(paths)])[a],
        "bits": unknown,
    }
    if multimatch:
        found = np.full((len(a), len(scores.MULTIMATCH)), np.nan)
        for row, i, j in zip(found, a, b, strict=True) if seen.size else ():
            row[:] = scores.multimatch(paths[i], seen.paths[j], seen.size or ())
        rows |= {f"multimatch_{name}": found[:, i] for i, name in enumerate(scores.MULTIMATCH)}
    return rows


def _mean_saccade(path: Floats) -> float:
    steps = path[1:] - path[:-1]
    return float(np.hypot(steps[:, 0], steps[:, 1]).sum() / len(steps)) if len(steps) else np.nan


class CentreBias:
    """Where observers look whatever the image: the density of fixations on the other images."""

    def __init__(self, recorded: Sequence[Recorded]) -> None:
        self._cells, self._counts = {}, {}
        for seen in recorded:
            if seen.size and (paths := seen.on_image().paths):
                cells = cell_of(np.concatenate(paths)[:, :2], seen.size, _CENTRE_GRID)
                self._cells[seen.image], self._counts[seen.image] = cells, np.zeros(_CENTRE_GRID)
                np.add.at(self._counts[seen.image], cells, 1)
        self._total = sum(self._counts.values())

    def log2_density(self, image: str) -> Floats:
        """Return each fixation's bits over a uniform guess; NaN with no other image."""
        counts = self._total - self._counts[image]
        if not counts.any():
            return np.full(int(self._counts[image].sum()), np.nan)
        # Fewer fixations need a wider kernel, or the baseline would be needlessly weak.
        width = _CENTRE_BLUR_CELLS * max(1, 2e4 / counts.sum()) ** (1 / 4)
        density = np.asarray(cv2.GaussianBlur(counts, (0, 0), width), float)
        bits: Floats = np.log2(0.01 + 0.99 * density / density.mean())[self._cells[image]]
        return bits


def model_rows(
    predictor: Predictor, seen: Recorded, centre: CentreBias, multimatch: bool = False
) -> list[Rows]:
    """Score a model's likeliest path, and samples of the observers' usual length."""
    length = round(float(np.median([len(path) for path in seen.paths])))
    random = np.random.default_rng(list(seen.image.encode()))
    samples = {f"sample {n + 1}": np.array(predictor.path(length, random)) for n in range(SAMPLES)}
    sampled = pair_rows(seen, "samples", samples, multimatch)
    if paths := seen.on_image().paths:
        gained = np.concatenate([predictor.log2_density(path) for path in paths])
        bits = np.mean(gained - centre.log2_density(seen.image))
        sampled["bits"] = np.full(len(sampled["bits"]), bits)
    likeliest = {"likeliest": np.array(predictor.path())}
    return [pair_rows(seen, "likeliest", likeliest, multimatch), sampled]


def as_table(parts: Sequence[Rows]) -> pd.DataFrame:
    return pd.DataFrame({name: np.concatenate([p[name] for p in parts]) for name in parts[0]})


def summarise(pairs: pd.DataFrame) -> pd.DataFrame:
    """Average within each image, then over images. `sequence_ci` is half a 95% interval."""
    keys = ["source", "against"]
    by_image = pairs.groupby([*keys, "image"], sort=False).mean(numeric_only=True)
    grouped = by_image.groupby(keys, sort=False)
    summary, images = grouped.mean(), grouped.size()
    summary.insert(0, "images", images)
    summary.insert(2, "sequence_ci", grouped["sequence"].sem() * stdtrit(images - 1, 0.975))
    return summary.dropna(axis=1, how="all").reset_index()
