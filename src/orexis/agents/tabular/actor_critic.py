"""The one-step actor-critic (Barto, Sutton and Anderson 1983), with a softmax over a table of preferences."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from orexis.agents.tabular.agent import Memory, rows
from orexis.agents.tabular.choosing import Value, best_actions, draw_action
from orexis.agents.tabular.q_learning import ValueLearner, first_value
from orexis.core.arrays import Index
from orexis.core.compiling import inlined
from orexis.core.ranges import Range
from orexis.core.softmax import softmax
from orexis.worlds.world import Sizes


class ActorCritic(ValueLearner):
    """`q` holds the actor's preferences, `chances` their softmax, and `v` the critic's values."""

    tunable: ClassVar[Mapping[str, Range]] = {"alpha": Range(0.01, 1), "actor_alpha": Range(0.01, 30, log=True)}

    kind: str = "actor-critic"
    actor_alpha: Annotated[Value, Field(ge=0)] = 0.5

    def memory(self, sizes: Sizes) -> Memory:
        return rows(sizes.observations, q=(float, sizes.actions), chances=(float, sizes.actions), v=float)

    def effort(self, sizes: Sizes) -> float:
        return 4

    def begin(self, memory: Memory, key: np.uint64) -> None:
        for o in range(len(memory)):
            memory[o]["v"] = first_value(self, key, o)
            chances = memory[o]["chances"]
            for a in range(len(chances)):
                chances[a] = 1 / len(chances)

    def act(self, memory: Memory, o_t: int, uniform: float) -> int:
        return draw_action(memory[o_t]["chances"], uniform)

    def probabilities(self, memory: Memory, o_t: int, out: Any) -> None:
        for a in range(len(memory[o_t]["chances"])):
            out[a] = memory[o_t]["chances"][a]

    def learn(self, memory: Memory, o_tm1: int, a_tm1: int, r_t: float, discount_t: float, o_t: int) -> None:
        error = td_error(self, memory, o_tm1, r_t, discount_t, o_t)
        memory[o_tm1]["v"] += self.alpha * error
        preferences, chances = memory[o_tm1]["q"], memory[o_tm1]["chances"]
        for a in range(len(chances)):
            preferences[a] += self.actor_alpha * error * ((a == a_tm1) - chances[a])
        softmax(preferences, chances)

    def policy(self, memory: Memory) -> np.uint64:
        return best_actions(memory, True)


@inlined
def td_error(agent: ActorCritic, memory: Memory, o_tm1: Index, r_t: float, discount_t: float, o_t: Index) -> float:
    error: float = r_t + discount_t * agent.gamma * memory[o_t]["v"] - memory[o_tm1]["v"]
    return error
