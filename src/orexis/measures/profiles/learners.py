"""Many copies of one learner, for enumeration and for particle filters."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from orexis.core.arrays import Doubles, Index, Integers, Records
from orexis.core.compiling import compiled, inlined
from orexis.simulation.compiled.learner_states import Birth, LearnerStates, LearnerType, StateLayout, wipe
from orexis.simulation.compiled.rules import Experience, rules_of
from orexis.simulation.compiled.tracking import index_type
from orexis.tasks.task import Task


class Learners(NamedTuple):
    settings: Records  # one, which they all share
    states: LearnerStates


class ProfilingRules(NamedTuple):
    """For kernels to call on learner `i` of some `Learners`."""

    begin: Callable[..., None]
    act: Callable[..., np.int64]
    probabilities: Callable[..., None]
    policy: Callable[..., np.uint64]
    learn: Callable[..., float]


@dataclass(frozen=True, eq=False)
class RewardedAgent:
    """A task's agent, under the reward with these `weights`."""

    task: Task
    weights: Doubles

    @cached_property
    def layout(self) -> StateLayout:
        return StateLayout.of(self.task)

    @cached_property
    def _settings(self) -> Records:
        return self.task.agent.records(1)

    @property
    def words(self) -> int:
        """The size of one learner's state."""
        return self.layout.bytes // 8

    def learners(self, count: int) -> Learners:
        states = self.layout.allocate(count)
        states.weights[:] = self.weights[self.task.space.is_tracked]
        return Learners(self._settings, states)

    def newborn(self, birth: Birth, key: int) -> Learners:
        learners, (agent, trackers, _) = self.learners(1), self.layout.type
        with np.errstate(over="ignore"):  # the random draws wrap around by design
            rules_of(agent, trackers).begin(self.task.agent, learners.states, 0, birth, np.uint64(key))
        return learners

    def copies(self, learners: Learners, indices: Integers) -> Learners:
        return Learners(self._settings, self.layout.copies(learners.states, indices))


@cache
def profiling_rules_of(learner_type: LearnerType) -> ProfilingRules:
    agent, trackers, _ = learner_type
    own_begin, own_act, own_learn = rules_of(agent, trackers)
    own_probabilities: Callable[..., None] = compiled(agent.probabilities)
    own_policy: Callable[..., np.uint64] = compiled(agent.policy)
    index = index_type(agent)

    @inlined
    def begin(learners: Learners, i: Index, birth: Birth, key: np.uint64) -> None:
        wipe(learners.states.words, i)
        own_begin(learners.settings[0], learners.states, i, birth, key)

    @inlined
    def act(learners: Learners, i: Index, o_t: Index, uniform: float, actions: int) -> np.int64:
        return np.int64(own_act(learners.settings[0], learners.states.memory[i], o_t, uniform, np.uint64(actions)))

    @inlined
    def probabilities(learners: Learners, i: Index, o_t: Index, out: Doubles) -> None:
        own_probabilities(learners.settings[0], learners.states.memory[i], index(o_t), out)

    @inlined
    def policy(learners: Learners, i: Index) -> np.uint64:
        return own_policy(learners.settings[0], learners.states.memory[i])

    @inlined
    def learn(learners: Learners, i: Index, t: int, o_tm1: Index, outcome: np.record) -> float:
        """Gives the reward that it learned from."""
        step = Experience(t, o_tm1, outcome.action, outcome.reward, 1.0 * outcome.continues, outcome.arrived)
        return own_learn(learners.settings[0], learners.states, i, step)

    return ProfilingRules(begin, act, probabilities, policy, learn)
