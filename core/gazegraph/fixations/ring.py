"""Reads the ring: the latest samples, kept as running sums so that any mean takes two rows."""

from gazegraph._utils.compiled import inner
from gazegraph.fixations.state import RING, TIME, State, X, Y


@inner
def slot(sample: int) -> int:
    return sample & (RING - 1)


@inner
def time_of(s: State, sample: int) -> float:
    return float(s.ring[slot(sample), TIME])


@inner
def mean(s: State, start: int, stop: int) -> tuple[float, float]:
    a, b, share = slot(start), slot(stop), 1 / (stop - start)
    return (s.ring[b, X] - s.ring[a, X]) * share, (s.ring[b, Y] - s.ring[a, Y]) * share


@inner
def shift(s: State, stop: int, before: int, after: int) -> tuple[float, float]:
    """Return the step between the means of two adjacent windows that end at `stop`."""
    a, b, c = slot(stop - after - before), slot(stop - after), slot(stop)
    ring, share = s.ring, 1 / (before * after)
    dx = (ring[c, X] - ring[b, X]) * before - (ring[b, X] - ring[a, X]) * after
    dy = (ring[c, Y] - ring[b, Y]) * before - (ring[b, Y] - ring[a, Y]) * after
    return dx * share, dy * share
