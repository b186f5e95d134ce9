"""A scanpath under way, as LSPI's state: phi'(s, a) for the default model and for the paper's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gazegraph._utils.arrays import Bools, Floats, Floats32, Ints
from gazegraph.scanpath.field import STAGES, Field
from gazegraph.scanpath.gain import Alignment
from gazegraph.scanpath.lspi import values

_CAUCHY_DEG = 2.5  # the paper's 60 pixels, at OSIE's 24 to a degree
_CANDIDATES = 64
_CROWD = 256
_CROWD_PHASES = ("first", "second", "early", "early", "early", "late")
_ROI_RADII_DEG = np.linspace(1, 3.5, _CROWD)[:, None]
# A Kronecker sequence: spread more evenly than random numbers, and the same on every computer.
_QUANTILES = np.sqrt([2, 3, 5, 7, 11, 13])[:, None] * np.arange(1, _CROWD + 1) % 1


def _squared_deg(points: Floats32, others: Floats32) -> Floats32:
    across, down = points[:, :, None] - others[:, None]
    squared: Floats32 = across * across + down * down
    return squared


def _cauchy(squared_deg: Floats32) -> Floats32:
    """Return the paper's prior on shifts, scaled to 1 for no shift."""
    return np.asarray((1 + squared_deg / _CAUCHY_DEG**2) ** -1.5, np.float32)


@dataclass(frozen=True, eq=False)
class PaperState:
    """Any superpixel may come next, except those within two hops of one that was fixated."""

    field: Field
    neighbours: Bools
    path: tuple[int, ...]
    barred: Bools

    @property
    def places(self) -> Ints:
        return np.arange(len(self.barred), dtype=np.int64)

    @cached_property
    def features(self) -> Floats32:
        points = self.field.points_deg
        last = points[:, self.path[-1]] if self.path else self.field.centre_deg
        shift = _cauchy(_squared_deg(last[:, None], points))
        return np.concatenate([self.field.cues, shift, np.ones_like(shift)])

    def after(self, action: int) -> "PaperState":
        barred = self.barred | self.neighbours[action]
        if barred.all():  # a long path has covered the image, and starts over
            barred = self.neighbours[action] & (not self.neighbours[action].all())
        return PaperState(self.field, self.neighbours, (*self.path, action), barred)


@dataclass(frozen=True, eq=False)
class CrowdState:
    """Revisits are free, and a cue tells what each place adds against a simulated crowd.

    The crowd makes six fixations. A longer path then meets a new one, which prefers what the path
    has not yet seen.
    """

    field: Field
    places: Ints
    cues: Floats32
    """The field's, then room for the gain and the shift, then the constant."""
    shifts: Floats32
    """The prior on shifts from each of `places`, and last from where these six began."""
    crowd: Alignment
    path: tuple[int, ...]
    barred: Bools
    last: int = -1

    @classmethod
    def start(cls, field: Field, path: tuple[int, ...] = ()) -> "CrowdState":
        points = field.points_deg
        phases = ("late",) * STAGES if path else _CROWD_PHASES
        density = np.exp(field.cues[[field.names.index(f"density/{name}") for name in phases]])
        density /= 1 + 2 * _cauchy(_squared_deg(points[:, list(path)], points)).sum(axis=0)
        shares = density.cumsum(axis=1)
        crowd = [row.searchsorted(q * row[-1]) for row, q in zip(shares, _QUANTILES, strict=True)]
        places = _spread_places(density.sum(axis=0), field.labels.shape[1], path[-1:])
        squared = _squared_deg(points[:, places], points)
        matches = squared[:, np.transpose(crowd)] < _ROI_RADII_DEG**2
        origin = points[:, path[-1]] if path else field.centre_deg
        shifts = _cauchy(_squared_deg(np.c_[points[:, places], origin], points[:, places]))
        cues = np.concatenate([field.cues[:, places], np.ones_like(shifts[:3])])
        free = np.zeros(len(places), bool)
        return cls(field, places, cues, shifts, Alignment.start(matches), path, free)

    @cached_property
    def features(self) -> Floats32:
        features = self.cues.copy()
        features[-3], features[-2] = STAGES * self.crowd.gains(), self.shifts[self.last]
        return features

    def after(self, action: int) -> "CrowdState":
        path = (*self.path, int(self.places[action]))
        if len(path) % STAGES == 0:
            return CrowdState.start(self.field, path)
        barred = self.barred.copy()
        barred[action] = True
        crowd = self.crowd.after(action)
        return CrowdState(
            self.field, self.places, self.cues, self.shifts, crowd, path, barred, action
        )


def _spread_places(density: Floats32, columns: int, left_out: tuple[int, ...]) -> Ints:
    """Return the densest cells, thinned out so that one large peak does not supply them all."""
    row, column = np.divmod(np.arange(len(density)), columns)
    favoured = density * np.where((row + column) % 2, 1, np.where(row % 2, 3, 9))
    favoured[list(left_out)] = 0
    return np.argsort(-favoured, kind="stable")[:_CANDIDATES].astype(np.int64)


PathState = PaperState | CrowdState


def start_state(field: Field) -> PathState:
    if field.neighbours is None:
        return CrowdState.start(field)
    return PaperState(field, field.neighbours, (), np.zeros(len(field.neighbours), bool))


def follow(state: PathState, policy: Floats, length: int) -> Floats:
    """Return the path that takes the action of highest value at each step, in pixels."""
    places = []
    for index in range(length):
        action = int(values(state, policy[min(index, STAGES - 1)]).argmax())
        places.append(state.places[action])
        if index + 1 < length:
            state = state.after(action)
    return np.asarray(
        state.field.points_deg.take(places, axis=1).T * state.field.px_per_degree, float
    )


def feature_names(field_names: tuple[str, ...], superpixels: bool) -> tuple[str, ...]:
    """Name the rows of a state's `features`, but for the constant that comes last."""
    return (*field_names, *(() if superpixels else ("crowd/gain",)), "shift/Cauchy prior")
