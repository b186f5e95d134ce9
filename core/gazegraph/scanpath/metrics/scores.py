"""How alike two scanpaths are. Each function scores every one of `paths` against every other."""

from collections.abc import Sequence

import numpy as np

from gazegraph._utils.arrays import Floats, Ints
from gazegraph._utils.compiled import njit
from gazegraph.scanpath.field import STAGES, cell_of
from gazegraph.scanpath.metrics.clusters import spell
from gazegraph.scanpath.recorded import Recorded

MULTIMATCH = ("shape", "direction", "length", "position", "duration")
_SCANMATCH_GRID = (12, 16)
_SCANMATCH_REACH = 3.5


@njit(nogil=True, cache=True)
def _needleman_wunsch(
    words: Ints, lengths: Ints, others: Ints, other_lengths: Ints, reward: Floats
) -> Floats:
    """Return each pair's best alignment with free gaps, divided by the longer length."""
    scores = np.empty((len(words), len(others)))
    row = np.empty(others.shape[1] + 1)
    for a in range(len(words)):
        for b in range(len(others)):
            row[:] = 0
            for i in range(lengths[a]):
                diagonal = 0.0
                for j in range(other_lengths[b]):
                    paired = diagonal + reward[words[a, i], others[b, j]]
                    diagonal = row[j + 1]
                    row[j + 1] = max(paired, diagonal, row[j])
            scores[a, b] = row[other_lengths[b]] / max(lengths[a], other_lengths[b])
    return scores


def _words(letters: Ints, paths: Sequence[Floats]) -> tuple[Ints, Ints]:
    """Give each path its own row of the letters, and its length."""
    lengths = np.array([len(path) for path in paths], np.int64)
    words = np.zeros((len(paths), lengths.max()), np.int64)
    words[np.arange(lengths.max()) < lengths[:, None]] = letters
    return words, lengths


def sequence_scores(paths: Sequence[Floats], seen: Recorded) -> Floats:
    """Return the paper's score as paths x observers' paths x lengths 1 to 6, from 0 to 1."""
    (words, lengths), (others, other_lengths) = (
        _words(spell(np.concatenate(seen.in_degrees(some)), seen.centres_deg), some)
        for some in (paths, seen.paths)
    )
    same = np.eye(len(seen.centres_deg))
    by_length = [
        _needleman_wunsch(words, np.minimum(lengths, k), others, np.minimum(other_lengths, k), same)
        for k in range(1, STAGES + 1)
    ]
    return np.stack(by_length, axis=-1)


def _scanmatch_rewards() -> Floats:
    row, column = np.divmod(np.arange(np.prod(_SCANMATCH_GRID)), _SCANMATCH_GRID[1])
    rewards: Floats = 1 - np.hypot(row - row[:, None], column - column[:, None]) / _SCANMATCH_REACH
    return rewards


_SCANMATCH_REWARDS = _scanmatch_rewards()


def scanmatch(paths: Sequence[Floats], others: Sequence[Floats], size: Sequence[float]) -> Floats:
    """Return ScanMatch (Cristino et al. 2010) on a 16 x 12 grid, without durations."""

    def words(some: Sequence[Floats]) -> tuple[Ints, Ints]:
        row, column = cell_of(np.concatenate([path[:, :2] for path in some]), size, _SCANMATCH_GRID)
        return _words(row * _SCANMATCH_GRID[1] + column, some)

    return _needleman_wunsch(*words(paths), *words(others), _SCANMATCH_REWARDS)


def multimatch(path: Floats, other: Floats, size: Sequence[float]) -> Floats:
    """Return one pair's MULTIMATCH (Dewhurst et al. 2012); NaN with under three fixations."""
    from multimatch_gaze import docomparison

    fields = np.dtype([(name, float) for name in ("start_x", "start_y", "duration")])
    records = (np.rec.fromarrays((rows * [1, 1, 1e-3]).T, dtype=fields) for rows in (path, other))
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.array(docomparison(*records, screensize=list(size)), float)
