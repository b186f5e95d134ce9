"""Pupil size without its blinks, by the steps of Mathôt et al. (2018)."""

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.measures.intervals import covers, merged

SHORTEST_BLINK_S = 0.05
"""A shorter loss is the tracker's flicker. The lid was open, so it needs no padding."""


def cleaned_pupil(
    time_s: Floats, pupil: Floats, interval_s: float, *, pad_s: float, longest_s: float
) -> Floats:
    """Drop `pad_s` on both sides of each blink, and bridge losses of up to `longest_s` by a line.

    Longer losses stay NaN, and so do those at either end. Absent samples count as lost.

    >>> sizes = np.array([4, 4, 3, np.nan, 3, 6, 6])
    >>> cleaned_pupil(np.arange(7) / 10, sizes, 0.1, pad_s=0.1, longest_s=0.5).tolist()
    [4.0, 4.0, 4.5, 5.0, 5.5, 6.0, 6.0]
    """
    seen = pupil > 0
    if not seen.any():
        return np.full(len(pupil), np.nan)
    # Edges lie halfway between samples, where no rounding can move a sample across them.
    half_s = interval_s / 2
    seen_s = np.concatenate([[time_s[0] - interval_s], time_s[seen], [time_s[-1] + interval_s]])
    at = np.flatnonzero(np.diff(seen_s) > 1.5 * interval_s)
    losses = np.column_stack([seen_s[at] + half_s, seen_s[at + 1] - half_s])
    length_s = (losses[:, 1:] - losses[:, :1]).round(6)
    padded = losses + (length_s >= SHORTEST_BLINK_S) * np.array([-pad_s, pad_s])
    holes = merged(padded, half_s)
    kept = seen & ~covers(holes, time_s)
    if not kept.any():
        return np.full(len(pupil), np.nan)
    bridged = np.interp(time_s, time_s[kept], pupil[kept], left=np.nan, right=np.nan)
    too_long = (holes[:, 1] - holes[:, 0] - 2 * pad_s).round(6) > longest_s
    empty = covers(holes[too_long], time_s) | covers(losses[length_s[:, 0] > longest_s], time_s)
    return np.where(empty, np.nan, bridged)


def bin_means(time_s: Floats, values: Floats, edges_s: Floats) -> tuple[Floats, Floats]:
    """Return the mean and the number of the values between each two edges, leaving out NaN."""
    known = ~np.isnan(values)
    places = np.searchsorted(time_s[known], edges_s - 1e-7)
    counts = np.diff(places).astype(float)
    sums = np.diff(np.append(0, values[known].cumsum())[places])
    return sums / np.where(counts > 0, counts, np.nan), counts
