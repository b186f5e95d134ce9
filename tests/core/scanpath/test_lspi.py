from dataclasses import dataclass
from itertools import islice

import numpy as np
import pytest

from gazegraph.scanpath.lspi import iterate, values

# From the start, one road pays 1 and leads to a place where 0 or 1 can be had. The other pays 0
# and leads to 4 or -1. With a discount d they are worth 1 + d and 4 d.
ROADS = {
    "start": [(1, "poor"), (0, "rich")],
    "poor": [(0, None), (1, None)],
    "rich": [(4, None), (-1, None)],
}


@dataclass
class Place:
    name: str
    barred = np.zeros(2, bool)

    @property
    def features(self):
        return np.eye(6)[:, 2 * list(ROADS).index(self.name) :][:, :2]

    def rewards(self):
        return np.array([reward for reward, _ in ROADS[self.name]], float)

    def after(self, action):
        return Place(ROADS[self.name][action][1])


def learned(discount, iterations=150):
    return list(islice(iterate([Place("start")] * 4, 2, discount, 1, 1), iterations))[-1]


def test_the_best_policy_gives_up_the_greedy_reward():
    last = learned(0.6)
    assert values(Place("start"), last.weights[0]) == pytest.approx([1.6, 2.4], abs=0.05)
    assert values(Place("rich"), last.weights[1]) == pytest.approx([4, -1], abs=0.01)
    assert values(Place("poor"), last.weights[1]) == pytest.approx([0, 1], abs=0.01)
    assert last.rewards[0].tolist() == [0, 4]


@pytest.mark.parametrize("discount", [0, 0.2])
def test_a_discount_below_a_third_takes_the_greedy_reward(discount):
    assert learned(discount, 30).rewards[0].tolist() == [1, 1]
