"""ε-greedy Q-learning (Watkins 1989)."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, StrictBool

from orexis.agents.agent import Agent, Memory
from orexis.core.compiling import inlined
from orexis.core.luck import draw, uniform
from orexis.core.peak import peak
from orexis.core.ranges import Range
from orexis.core.settings import Number, Probability


class QLearning(Agent):
    tunable: ClassVar[Mapping[str, Range]] = {"alpha": Range(0.01, 1), "epsilon": Range(0.001, 0.5, log=True)}

    alpha: Probability = 0.1
    epsilon: Probability = 0.1
    gamma: Probability = 0.99
    initial_value: Annotated[Number, Field(ge=-1e12, le=1e12)] = 0.0
    initial_spread: Annotated[Number, Field(ge=0, le=1e12)] = 0.0
    random_ties: StrictBool = True

    def memory(self, observations: int, actions: int) -> Memory:
        # The row's length is part of its type, so the compiler knows it.
        return np.zeros(observations, np.dtype([("q", np.float64, (actions,))], align=True))

    def begin(self, memory: Memory, key: np.uint64) -> None:
        for o in range(len(memory)):
            q = memory[o]["q"]
            for a in range(len(q)):
                luck = uniform(draw(key, np.uint64(o * len(q) + a)))
                q[a] = self.initial_value + self.initial_spread * (2 * luck - 1)

    def act(self, memory: Memory, o_t: int, luck: float) -> int:
        q = memory[o_t]["q"]
        if luck < self.epsilon:
            return int(luck / self.epsilon * len(q))
        best, first, ties = peak(q)
        if ties > 1 and self.random_ties:
            return _nth_equal(q, best, int((luck - self.epsilon) / (1 - self.epsilon) * ties))
        return first

    def probability(self, memory: Memory, o_t: int, a_t: int) -> float:
        q = memory[o_t]["q"]
        best, first, ties = peak(q)
        greedy: float = (q[a_t] == best) / ties if self.random_ties else 1.0 * (a_t == first)
        return self.epsilon / len(q) + (1 - self.epsilon) * greedy

    def learn(self, memory: Memory, o_tm1: int, a_tm1: int, r_t: float, discount_t: float, o_t: int) -> None:
        q_tm1, q_t = memory[o_tm1]["q"], memory[o_t]["q"]
        target = r_t + discount_t * self.gamma * peak(q_t)[0]
        q_tm1[a_tm1] += self.alpha * (target - q_tm1[a_tm1])


@inlined
def _nth_equal(values: Any, wanted: float, n: int) -> int:
    """Counts instead of returning early, since a branch on a random `n` is unpredictable."""
    index = 0
    for i in range(len(values) - 1):
        n -= values[i] == wanted
        index += n >= 0
    return index
