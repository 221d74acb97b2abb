"""A compiled agent in a world of tables, as a chain to enumerate. A state is a mind, a world's state and an age."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.agents.rewards.trackers import Tracker
from orexis.agents.tabular.agent import Agent
from orexis.core.compiling import kernel
from orexis.core.numbering import Indices, number_rows, ragged
from orexis.measures.profiles.definitions import ACTION, OBSERVATION, POLICY, REWARD
from orexis.measures.profiles.dynamics import Dynamics
from orexis.measures.profiles.exact import Step
from orexis.measures.profiles.minds import Nature, rules_of


class Unrolling:
    def __init__(self, dynamics: Dynamics, nature: Nature) -> None:
        self._dynamics, self._nature = dynamics, nature
        self._consult, self._teach = _kernels(*nature.type_key)
        self._minds = nature.newborn(dynamics.tables.birth, 0)
        self._state = np.flatnonzero(dynamics.tables.start)
        self._mind, self._age = np.zeros_like(self._state), np.zeros_like(self._state)

    def start(self) -> tuple[Indices, NDArray[np.float64]]:
        tables = self._dynamics.tables
        return number_rows(tables.percept[self._state])[0], tables.start[self._state]

    def work(self, t: int) -> int:
        return int(len(self._state) * self._dynamics.mean_fan * (1 + self._nature.words / 8))

    def step(self, t: int, streams: set[int]) -> Step:
        tables = self._dynamics.tables
        seen = tables.seen[self._state]
        chances = np.empty((len(seen), tables.actions))
        policy = np.empty(len(seen) if POLICY in streams else 0, np.uint64)
        self._consult(self._minds, self._mind, seen, chances, policy)

        state, action = np.nonzero(chances)
        row = self._dynamics.rows(t, self._state[state], self._age[state], action)
        first = tables.offsets[row].astype(np.int64)
        choice, index = ragged(first, tables.offsets[row + 1] - first)
        parent, outcomes = state[choice], tables.outcomes[index]

        minds, reward = self._nature.chosen(self._minds, self._mind[parent]), np.empty(len(parent))
        self._teach(minds, t, seen[parent], outcomes, reward)
        mind, distinct = number_rows(*minds.words)
        age = (self._age[parent] + 1) * outcomes["ages"]
        next_state, example = number_rows(mind, outcomes["state"], age)
        self._minds = self._nature.chosen(minds, distinct)
        self._mind, self._state, self._age = mind[example], outcomes["state"][example].astype(np.int64), age[example]

        symbols = {ACTION: action[choice], OBSERVATION: outcomes["symbol"].astype(np.int64), REWARD: reward + 0.0}
        return Step(
            offsets=np.searchsorted(parent, np.arange(len(seen) + 1)),
            probability=chances[state, action][choice] * outcomes["probability"],
            next_state=next_state,
            streams=symbols | ({POLICY: policy[parent]} if POLICY in streams else {}),
        )


@cache
def _kernels(agent: type[Agent], trackers: tuple[type[Tracker], ...], layout: str) -> tuple[Callable[..., None], ...]:
    _, _, probabilities, policy, learn = rules_of(agent, trackers)

    def consult(minds: Any, mind: Any, seen: Any, chances: Any, policies: Any) -> None:
        for i in range(len(mind)):
            probabilities(minds, mind[i], seen[i], chances[i])
        for i in range(len(policies)):
            policies[i] = policy(minds, mind[i])

    def teach(minds: Any, t: int, seen: Any, outcomes: Any, rewards: Any) -> None:
        for i in range(len(seen)):
            rewards[i] = learn(minds, i, t, seen[i], outcomes[i])

    return kernel(consult, layout), kernel(teach, layout)
