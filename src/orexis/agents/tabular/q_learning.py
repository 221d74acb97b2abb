"""Q-learning (Watkins 1989), with ε-greedy or softmax choice, and SARSA (Rummery and Niranjan 1994)."""

from collections.abc import Mapping
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from orexis.agents.tabular.agent import Discounting, Memory, rows
from orexis.agents.tabular.choosing import Greedy, Softmax, Value, stick_to
from orexis.core.arrays import Doubles
from orexis.core.compiling import inlined
from orexis.core.peak import peak
from orexis.core.random_streams import draw, to_uniform
from orexis.core.ranges import Range
from orexis.core.settings import Probability
from orexis.worlds.world import Sizes


class ValueLearner(Discounting):
    """Moves its values towards their targets at the rate `alpha`."""

    alpha: Probability = 0.1
    initial_value: Value = 0.0
    initial_spread: Annotated[Value, Field(ge=0)] = 0.0

    def begin(self, memory: Memory, key: np.uint64) -> None:
        if self.initial_value == 0 and self.initial_spread == 0:  # in a large world, this is most of a short life
            return
        for o in range(len(memory)):
            q = memory[o]["q"]
            for a in range(len(q)):
                q[a] = first_value(self, key, o * len(q) + a)


class QLearning(ValueLearner, Greedy):
    tunable: ClassVar[Mapping[str, Range]] = {"alpha": Range(0.01, 1), "epsilon": Range(0.001, 0.5, log=True)}

    kind: str = "q-learning"

    def memory(self, sizes: Sizes) -> Memory:
        return rows(sizes.observations, q=(float, sizes.actions))

    def learn(self, memory: Memory, o_tm1: int, a_tm1: int, r_t: float, discount_t: float, o_t: int) -> None:
        _update_value(self, memory[o_tm1]["q"], a_tm1, r_t, discount_t, peak(memory[o_t]["q"])[0])


class SoftmaxQLearning(ValueLearner, Softmax):
    tunable: ClassVar[Mapping[str, Range]] = {"alpha": Range(0.01, 1), "beta": Range(0.5, 500, log=True)}

    kind: str = "softmax"

    def memory(self, sizes: Sizes) -> Memory:
        return rows(sizes.observations, q=(float, sizes.actions), chances=(float, sizes.actions), last=int)

    def effort(self, sizes: Sizes) -> float:
        return 4

    def learn(self, memory: Memory, o_tm1: int, a_tm1: int, r_t: float, discount_t: float, o_t: int) -> None:
        _update_value(self, memory[o_tm1]["q"], a_tm1, r_t, discount_t, peak(memory[o_t]["q"])[0])
        stick_to(self, memory, a_tm1)


class Sarsa(QLearning):
    """A transition waits in the first record until the next action is known, and is learned before the one after.

    Where a time limit leaves no next action, the target is the mean over the actions that it would have taken.
    """

    kind: str = "sarsa"

    def memory(self, sizes: Sizes) -> Memory:
        return rows(sizes.observations, q=(float, sizes.actions), r=float, o=np.int32, a=np.int32, waits_at=int)

    def learn(self, memory: Memory, o_tm1: int, a_tm1: int, r_t: float, discount_t: float, o_t: int) -> None:
        held = memory[0]
        if held["waits_at"]:  # the observation, plus 1
            q = memory[held["waits_at"] - 1]["q"]
            following = q[a_tm1] if held["waits_at"] - 1 == o_tm1 else _epsilon_greedy_mean(self.epsilon, q)
            _update_value(self, memory[held["o"]]["q"], held["a"], held["r"], 1.0, following)
        held["o"], held["a"], held["r"], held["waits_at"] = o_tm1, a_tm1, r_t, o_t + 1
        if discount_t == 0:
            _update_value(self, memory[o_tm1]["q"], a_tm1, r_t, 0.0, 0.0)
            held["waits_at"] = 0


@inlined
def first_value(agent: ValueLearner, key: np.uint64, number: int) -> float:
    value: float = agent.initial_value + agent.initial_spread * (2 * to_uniform(draw(key, np.uint64(number))) - 1)
    return value


@inlined
def _update_value(agent: ValueLearner, q_tm1: Doubles, a_tm1: int, r_t: float, discount_t: float, v_t: float) -> None:
    q_tm1[a_tm1] += agent.alpha * (r_t + discount_t * agent.gamma * v_t - q_tm1[a_tm1])


@inlined
def _epsilon_greedy_mean(epsilon: float, q: Doubles) -> float:
    total = 0.0
    for a in range(len(q)):
        total += q[a]
    return epsilon * total / len(q) + (1 - epsilon) * peak(q)[0]
