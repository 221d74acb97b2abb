"""Binary agents and worlds whose plasticity and empowerment are known, for checking estimates from logs.

The rates were computed with 2,500 particles over 100,000 steps, and are good to about 0.002 bits.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

# Each takes the actions and observations so far, and gives the chance that the next symbol is 1.
Player = Callable[[list[int], list[int]], float]
Maker = Callable[[np.random.Generator], Player]


def noisy(bit: int, error: float) -> float:
    return 1 - error if bit else error


def rule(after: int, chance: Player) -> Maker:
    """Flips a coin for the first `after` steps."""
    return lambda rng: lambda a, o: chance(a, o) if len(o) >= after else 0.5


def arms(first: float, second: float, swap: float = 0.0) -> Maker:
    def make(rng: np.random.Generator) -> Player:
        chances = [first, second]

        def pay(a: list[int], o: list[int]) -> float:
            if rng.random() < swap:
                chances.reverse()
            return chances[a[-1]]

        return pay

    return make


def q_learner(alpha: float, beta: float, stickiness: float = 0.0) -> Maker:
    def make(rng: np.random.Generator) -> Player:
        q = [0.5, 0.5]

        def choose(a: list[int], o: list[int]) -> float:
            if not a:
                return 0.5
            q[a[-1]] += alpha * (o[-1] - q[a[-1]])
            return 1 / (1 + math.exp(-beta * (q[1] - q[0]) - stickiness * (2 * a[-1] - 1)))

        return choose

    return make


def hidden_habit(rng: np.random.Generator) -> Player:
    habit = 0

    def choose(a: list[int], o: list[int]) -> float:
        nonlocal habit
        habit ^= rng.random() < 0.05
        return noisy(habit, 0.15)

    return choose


class Pair(NamedTuple):
    agent: Maker
    world: Maker
    plasticity: float
    empowerment: float

    def play(self, steps: int, seed: int) -> dict[str, list[int]]:
        rng = np.random.default_rng(seed)
        agent, world = self.agent(rng), self.world(rng)
        a: list[int] = []
        o: list[int] = []
        for _ in range(steps):
            a.append(int(rng.random() < agent(a, o)))
            o.append(int(rng.random() < world(a, o)))
        return {"action": a, "observation": o}


PAIRS = {
    "coin flips": Pair(rule(0, lambda a, o: 0.5), arms(0.5, 0.5), 0, 0),
    "repeater": Pair(rule(1, lambda a, o: noisy(a[-1], 0.1)), arms(0.2, 0.8), 0, 0.188),
    "win-stay lose-shift": Pair(rule(1, lambda a, o: noisy(a[-1] == o[-1], 0.1)), arms(0.3, 0.7), 0.456, 0.096),
    "copier at lag 3": Pair(rule(3, lambda a, o: noisy(o[-3], 0.15)), arms(0.4, 0.6), 0.376, 0.015),
    "quick Q-learner": Pair(q_learner(0.5, 5), arms(0.2, 0.8, 0.03), 0.164, 0.042),
    "slow Q-learner": Pair(q_learner(0.15, 6, 0.5), arms(0.25, 0.75, 0.02), 0.079, 0.038),
    "hidden habit": Pair(hidden_habit, rule(2, lambda a, o: noisy(a[-3], 0.05)), 0, 0.550),
}
