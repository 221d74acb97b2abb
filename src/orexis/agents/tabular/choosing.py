"""The two ways to choose from values. Each reads a row `q` of the memory, with a value for each action."""

from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, StrictBool

from orexis.agents.tabular.agent import Agent, Memory
from orexis.core.arrays import Doubles, Index
from orexis.core.compiling import inlined
from orexis.core.peak import peak
from orexis.core.random_streams import draw
from orexis.core.settings import Number, Probability
from orexis.core.softmax import softmax

Value = Annotated[Number, Field(ge=-1e12, le=1e12)]


class Greedy(Agent):
    """Takes the best action or, with chance `epsilon`, any."""

    exploration: ClassVar[str | None] = "epsilon"

    epsilon: Probability = 0.1
    random_ties: StrictBool = True

    def act(self, memory: Memory, o_t: int, uniform: float) -> int:
        q = memory[o_t]["q"]
        if uniform < self.epsilon:
            return int(uniform / self.epsilon * len(q))
        best, first, ties = peak(q)
        if ties > 1 and self.random_ties:
            return _nth_equal(q, best, int((uniform - self.epsilon) / (1 - self.epsilon) * ties))
        return first

    def probabilities(self, memory: Memory, o_t: int, out: Any) -> None:
        q = memory[o_t]["q"]
        best, first, ties = peak(q)
        shares = ties > 1 and self.random_ties
        explore, exploit = self.epsilon / len(q), (1 - self.epsilon) / ties if shares else 1 - self.epsilon
        for a in range(len(q)):
            out[a] = explore + exploit * (q[a] == best if shares else a == first)

    def policy(self, memory: Memory) -> np.uint64:
        return best_actions(memory, self.random_ties)


class Softmax(Agent):
    """Chooses in proportion to exp(β Q), with `stickiness` added to the exponent of its last action.

    The first record's `last` is that action plus 1. It stays 0 without stickiness, so that more histories merge. Its
    `chances` are room to work in.
    """

    exploration: ClassVar[str | None] = "beta"

    beta: Annotated[Value, Field(ge=0)] = 5.0
    stickiness: Value = 0.0

    def act(self, memory: Memory, o_t: int, uniform: float) -> int:
        chances = memory[0]["chances"]
        softmax_chances(self, memory, o_t, chances)
        chosen = draw_action(chances, uniform)
        for a in range(len(chances)):  # so that acting leaves no trace
            chances[a] = 0.0
        return chosen

    def probabilities(self, memory: Memory, o_t: int, out: Any) -> None:
        softmax_chances(self, memory, o_t, out)

    def policy(self, memory: Memory) -> np.uint64:
        return best_actions(memory, True)


@inlined
def softmax_chances(agent: Softmax, memory: Memory, o_t: Index, out: Doubles) -> None:
    q = memory[o_t]["q"]
    for a in range(len(q)):
        out[a] = agent.beta * q[a] + agent.stickiness * (a + 1 == memory[0]["last"])
    softmax(out, out)


@inlined
def draw_action(chances: Doubles, uniform: float) -> int:
    chosen = 0
    for a in range(len(chances) - 1):
        uniform -= chances[a]
        chosen += uniform >= 0
    return chosen


@inlined
def stick_to(agent: Softmax, memory: Memory, action: int) -> None:
    if agent.stickiness:
        memory[0]["last"] = action + 1


@inlined
def best_actions(memory: Memory, with_ties: bool) -> np.uint64:
    fingerprint = np.uint64(0)
    for o in range(len(memory)):
        q = memory[o]["q"]
        best, first, ties = peak(q)
        for a in range(first, len(q) if ties > 1 and with_ties else first + 1):
            if q[a] == best:
                fingerprint ^= draw(np.uint64(1), np.uint64(o * len(q) + a))
    return fingerprint


@inlined
def _nth_equal(values: Doubles, wanted: float, n: int) -> int:
    """Counts instead of returning early, since a branch on a random `n` is unpredictable."""
    index = 0
    for i in range(len(values) - 1):
        n -= values[i] == wanted
        index += n >= 0
    return index
