"""Least-squares policy iteration with weights for each stage (Jiang et al. 2016, eq. 2 to 7)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from gazegraph._utils.arrays import Bools, Floats, Floats32

_RIDGE = 1e-5


class Choice(Protocol):
    @property
    def features(self) -> Floats32:
        """Features x actions: phi'(s, a)."""

    @property
    def barred(self) -> Bools:
        """The actions that cannot be taken. At least one can."""


class State(Choice, Protocol):
    def rewards(self) -> Floats32:
        """Return each action's reward."""

    def after(self, action: int) -> "State": ...


@dataclass(frozen=True, eq=False)
class Iteration:
    weights: Floats
    """Stages x features."""
    rewards: Floats
    """Problems x stages: what the policy earned on the way to these weights."""


def values(choice: Choice, weights: Floats) -> Floats:
    """Return Q(s, a) for each action (equation 2)."""
    found: Floats = weights @ choice.features
    found[choice.barred] = -np.inf
    return found


def iterate(
    starts: Sequence[State],
    stages: int,
    discount: float,
    best: int,
    explored: int,
    caution: float = 0.0,
) -> Iterator[Iteration]:
    """Yield ever better policies.

    Each pass follows the policy through every problem. In each state it tries the `best` actions
    of highest value and `explored` random ones, and adds them to A and b (equations 5 and 6).
    `caution` shrinks the weights as would so many problems in which no feature earns anything.
    """
    random = np.random.default_rng(0)
    count = len(starts[0].features)
    a, b = np.zeros((stages, count, stages, count)), np.zeros((stages, count))
    weights: Floats = np.zeros((stages, count))
    ridge = _RIDGE
    while True:
        earned = np.zeros((len(starts), stages))
        for problem, state in enumerate(starts):
            for stage in range(stages):
                free = random.permutation(np.flatnonzero(~state.barred))
                ranked = free[np.argsort(-values(state, weights[stage])[free], kind="stable")]
                tried = np.concatenate([ranked[:best], free[:explored]])
                phi, rewards = state.features[:, tried].astype(float), state.rewards()[tried]
                share = phi / (len(starts) * len(tried))
                b[stage] += share @ rewards
                a[stage, :, stage] += share @ phi.T
                earned[problem, stage] = rewards[0]
                if stage + 1 == stages:
                    break
                following = [state.after(action) for action in tried[: None if discount else 1]]
                if discount:
                    ahead = [
                        s.features[:, values(s, weights[stage + 1]).argmax()] for s in following
                    ]
                    a[stage, :, stage + 1] -= discount * share @ ahead
                state = following[0]
        ridge += caution / len(starts)
        system = a.reshape(b.size, b.size) + ridge * np.eye(b.size)
        weights = np.linalg.solve(system, b.ravel()).astype(float).reshape(b.shape)
        yield Iteration(weights, earned)
