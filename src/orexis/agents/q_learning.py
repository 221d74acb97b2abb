"""Q-learning (Watkins 1989), with ε-greedy or softmax choice."""

import math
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

Value = Annotated[Number, Field(ge=-1e12, le=1e12)]


class ValueLearner(Agent):
    """Keeps a value for each action at each observation. A subclass says how it chooses."""

    alpha: Probability = 0.1
    gamma: Probability = 0.99
    initial_value: Value = 0.0
    initial_spread: Annotated[Value, Field(ge=0)] = 0.0


class QLearning(ValueLearner):
    exploration: ClassVar[str | None] = "epsilon"
    tunable: ClassVar[Mapping[str, Range]] = {"alpha": Range(0.01, 1), "epsilon": Range(0.001, 0.5, log=True)}

    kind: str = "q-learning"
    epsilon: Probability = 0.1
    random_ties: StrictBool = True

    def memory(self, observations: int, actions: int) -> Memory:
        # The row's length is part of its type, so the compiler knows it.
        return np.zeros(observations, np.dtype([("q", np.float64, (actions,))], align=True))

    def begin(self, memory: Memory, key: np.uint64) -> None:
        _fill_values(self, memory, key)

    def act(self, memory: Memory, o_t: int, luck: float) -> int:
        q = memory[o_t]["q"]
        if luck < self.epsilon:
            return int(luck / self.epsilon * len(q))
        best, first, ties = peak(q)
        if ties > 1 and self.random_ties:
            return _nth_equal(q, best, int((luck - self.epsilon) / (1 - self.epsilon) * ties))
        return first

    def probabilities(self, memory: Memory, o_t: int, out: Any) -> None:
        q = memory[o_t]["q"]
        best, first, ties = peak(q)
        shares = ties > 1 and self.random_ties
        explore, exploit = self.epsilon / len(q), (1 - self.epsilon) / ties if shares else 1 - self.epsilon
        for a in range(len(q)):
            out[a] = explore + exploit * (q[a] == best if shares else a == first)

    def learn(self, memory: Memory, o_tm1: int, a_tm1: int, r_t: float, discount_t: float, o_t: int) -> None:
        _update_value(self, memory, o_tm1, a_tm1, r_t, discount_t, o_t)

    def policy(self, memory: Memory) -> np.uint64:
        return _best_actions(memory, self.random_ties)


class SoftmaxQLearning(ValueLearner):
    """Chooses in proportion to exp(β Q), with `stickiness` added to the exponent of its last action."""

    exploration: ClassVar[str | None] = "beta"
    tunable: ClassVar[Mapping[str, Range]] = {"alpha": Range(0.01, 1), "beta": Range(0.5, 500, log=True)}

    kind: str = "softmax"
    beta: Annotated[Value, Field(ge=0)] = 5.0
    stickiness: Value = 0.0

    def memory(self, observations: int, actions: int) -> Memory:
        # The first record's `last` is the last action. It stays -1 without stickiness, so that more histories merge.
        return np.zeros(observations, np.dtype([("q", np.float64, (actions,)), ("last", np.int64)], align=True))

    def begin(self, memory: Memory, key: np.uint64) -> None:
        _fill_values(self, memory, key)
        memory[0]["last"] = -1

    def act(self, memory: Memory, o_t: int, luck: float) -> int:
        actions, top = len(memory[o_t]["q"]), _top_logit(self, memory, o_t)
        total = 0.0
        for a in range(actions):
            total += math.exp(_logit(self, memory, o_t, a) - top)
        chosen, left = 0, luck * total
        for a in range(actions - 1):
            left -= math.exp(_logit(self, memory, o_t, a) - top)
            chosen += left >= 0
        return chosen

    def probabilities(self, memory: Memory, o_t: int, out: Any) -> None:
        actions, top = len(memory[o_t]["q"]), _top_logit(self, memory, o_t)
        total = 0.0
        for a in range(actions):
            out[a] = math.exp(_logit(self, memory, o_t, a) - top)
            total += out[a]
        for a in range(actions):
            out[a] /= total

    def learn(self, memory: Memory, o_tm1: int, a_tm1: int, r_t: float, discount_t: float, o_t: int) -> None:
        _update_value(self, memory, o_tm1, a_tm1, r_t, discount_t, o_t)
        if self.stickiness:
            memory[0]["last"] = a_tm1

    def policy(self, memory: Memory) -> np.uint64:
        return _best_actions(memory, True)


@inlined
def _update_value(agent: Any, memory: Memory, o_tm1: int, a_tm1: int, r_t: float, discount_t: float, o_t: int) -> None:
    q_tm1, q_t = memory[o_tm1]["q"], memory[o_t]["q"]
    target = r_t + discount_t * agent.gamma * peak(q_t)[0]
    q_tm1[a_tm1] += agent.alpha * (target - q_tm1[a_tm1])


@inlined
def _fill_values(agent: Any, memory: Memory, key: np.uint64) -> None:
    for o in range(len(memory)):
        q = memory[o]["q"]
        for a in range(len(q)):
            luck = uniform(draw(key, np.uint64(o * len(q) + a)))
            q[a] = agent.initial_value + agent.initial_spread * (2 * luck - 1)


@inlined
def _best_actions(memory: Memory, with_ties: bool) -> np.uint64:
    fingerprint = np.uint64(0)
    for o in range(len(memory)):
        q = memory[o]["q"]
        best, first, ties = peak(q)
        for a in range(first, len(q) if ties > 1 and with_ties else first + 1):
            if q[a] == best:
                fingerprint ^= draw(np.uint64(1), np.uint64(o * len(q) + a))
    return fingerprint


@inlined
def _nth_equal(values: Any, wanted: float, n: int) -> int:
    """Counts instead of returning early, since a branch on a random `n` is unpredictable."""
    index = 0
    for i in range(len(values) - 1):
        n -= values[i] == wanted
        index += n >= 0
    return index


@inlined
def _logit(agent: Any, memory: Memory, o_t: int, a: int) -> float:
    logit: float = agent.beta * memory[o_t]["q"][a] + agent.stickiness * (a == memory[0]["last"])
    return logit


@inlined
def _top_logit(agent: Any, memory: Memory, o_t: int) -> float:
    top = -math.inf
    for a in range(len(memory[o_t]["q"])):
        top = max(top, _logit(agent, memory, o_t, a))
    return top
