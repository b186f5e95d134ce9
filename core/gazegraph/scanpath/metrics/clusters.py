"""The alphabet in which an image's scanpaths are spelled (Jiang et al. 2016, section V-B)."""

import numpy as np

from gazegraph._utils.arrays import Floats, Ints
from gazegraph._utils.compiled import njit

BANDWIDTHS_DEG = np.linspace(1, 6, 11)


@njit(nogil=True, cache=True, fastmath={"reassoc"})
def _climb(xs: Floats, ys: Floats, bandwidth: float) -> Floats:
    """Return the mode that each point reaches by mean shift, as support, x and y."""
    modes = np.empty((len(xs), 3))
    for seed in range(len(xs)):
        x, y, support = xs[seed], ys[seed], 0.0
        for _ in range(300):
            sum_x, sum_y, support = 0.0, 0.0, 0.0
            for i in range(len(xs)):
                near = 1.0 if (xs[i] - x) ** 2 + (ys[i] - y) ** 2 <= bandwidth**2 else 0.0
                sum_x += near * xs[i]
                sum_y += near * ys[i]
                support += near
            if sum_x / support == x and sum_y / support == y:
                break
            x, y = sum_x / support, sum_y / support
        modes[seed, 0], modes[seed, 1], modes[seed, 2] = support, x, y
    return modes


def mean_shift(points: Floats, bandwidth: float) -> Floats:
    """Return the modes of a flat kernel. Of two within a bandwidth, the better supported stays."""
    modes = _climb(points[:, 0].copy(), points[:, 1].copy(), bandwidth)
    centres: list[complex] = []
    for _, x, y in sorted(set(map(tuple, modes.tolist())), reverse=True):
        if all(abs(complex(x, y) - centre) > bandwidth for centre in centres):
            centres.append(complex(x, y))
    return np.array([(centre.real, centre.imag) for centre in centres])


def spell(points: Floats, centres: Floats) -> Ints:
    """Return the number of the centre nearest to each point."""
    x, y = points[:, :1] - centres[:, 0], points[:, 1:] - centres[:, 1]
    letters: Ints = (x * x + y * y).argmin(axis=1)
    return letters


def cluster_centres(paths_deg: list[Floats]) -> Floats:
    """Return the clustering with the highest interaction rate (equation 8)."""
    points = np.concatenate(paths_deg)
    is_saccade = np.diff(np.repeat(range(len(paths_deg)), list(map(len, paths_deg)))) == 0

    def interaction_rate(centres: Floats) -> float:
        between = np.count_nonzero(np.diff(spell(points, centres))[is_saccade])
        return float(between - (is_saccade.sum() - between)) / len(centres)

    return max((mean_shift(points, width) for width in BANDWIDTHS_DEG), key=interaction_rate)
