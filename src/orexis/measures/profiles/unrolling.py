"""A compiled agent in a world of tables, as a chain to enumerate. A state is the learner's, the world's and an age."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from orexis.core.arrays import Doubles, Integers, Records, Unsigned
from orexis.core.compiling import kernel
from orexis.core.numbering import Indices, number_rows, ragged
from orexis.measures.profiles.definitions import ACTION, OBSERVATION, POLICY, REWARD
from orexis.measures.profiles.dynamics import Dynamics
from orexis.measures.profiles.exact import Step
from orexis.measures.profiles.learners import Learners, RewardedAgent, profiling_rules_of
from orexis.simulation.compiled.learner_states import LearnerType


class Unrolling:
    def __init__(self, dynamics: Dynamics, agent: RewardedAgent) -> None:
        self._dynamics, self._agent = dynamics, agent
        self._consult, self._teach = _kernels(agent.layout.type)
        self._learners = agent.newborn(dynamics.tables.birth, 0)
        self._state = np.flatnonzero(dynamics.tables.start)
        self._learner, self._age = np.zeros_like(self._state), np.zeros_like(self._state)

    def start(self) -> tuple[Indices, NDArray[np.float64]]:
        tables = self._dynamics.tables
        return number_rows(tables.percept[self._state])[0], tables.start[self._state]

    def work(self, t: int) -> int:
        return int(len(self._state) * self._dynamics.mean_fan * (1 + self._agent.words / 8))

    def step(self, t: int, streams: set[int]) -> Step:
        tables = self._dynamics.tables
        seen = tables.seen[self._state]
        chances = np.empty((len(seen), tables.actions))
        policy = np.empty(len(seen) if POLICY in streams else 0, np.uint64)
        self._consult(self._learners, self._learner, seen, chances, policy)

        state, action = np.nonzero(chances)
        row = self._dynamics.rows(t, self._state[state], self._age[state], action)
        first = tables.offsets[row].astype(np.int64)
        choice, index = ragged(first, tables.offsets[row + 1] - first)
        parent, outcomes = state[choice], tables.outcomes[index]

        learners, reward = self._agent.copies(self._learners, self._learner[parent]), np.empty(len(parent))
        self._teach(learners, t, seen[parent], outcomes, reward)
        learner, distinct = number_rows(*learners.states.words)
        age = (self._age[parent] + 1) * outcomes["ages"]
        next_state, example = number_rows(learner, outcomes["state"], age)
        self._learners = self._agent.copies(learners, distinct)
        self._learner, self._state, self._age = (
            learner[example],
            outcomes["state"][example].astype(np.int64),
            age[example],
        )

        symbols = {ACTION: action[choice], OBSERVATION: outcomes["symbol"].astype(np.int64), REWARD: reward + 0.0}
        return Step(
            offsets=np.searchsorted(parent, np.arange(len(seen) + 1)),
            probability=chances[state, action][choice] * outcomes["probability"],
            next_state=next_state,
            streams=symbols | ({POLICY: policy[parent]} if POLICY in streams else {}),
        )


@cache
def _kernels(learner_type: LearnerType) -> tuple[Callable[..., None], ...]:
    _, _, probabilities, policy, learn = profiling_rules_of(learner_type)

    def consult(learners: Learners, learner: Integers, seen: Integers, chances: Doubles, policies: Unsigned) -> None:
        for i in range(len(learner)):
            probabilities(learners, learner[i], seen[i], chances[i])
        for i in range(len(policies)):
            policies[i] = policy(learners, learner[i])

    def teach(learners: Learners, t: int, seen: Integers, outcomes: Records, rewards: Doubles) -> None:
        for i in range(len(seen)):
            rewards[i] = learn(learners, i, t, seen[i], outcomes[i])

    return kernel(consult, learner_type.layout), kernel(teach, learner_type.layout)
