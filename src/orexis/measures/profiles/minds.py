"""Many copies of one agent's mind."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orexis.agents.rewards.trackers import Tracker
from orexis.agents.tabular.agent import Agent
from orexis.core.compiling import compiled, inlined
from orexis.simulation.compiled.minds import Birth, Part, as_words, parts_of
from orexis.simulation.compiled.rules import index_type, learner_of, wipe
from orexis.tasks.task import Task


class Minds(NamedTuple):
    """Each array but `settings` is indexed by mind."""

    settings: Any  # one record
    memory: Any
    tracked: Any  # a tuple, with each tracker's state
    weights: Any  # of the trackers
    words: Any  # a tuple: `memory` and each of `tracked`, seen as rows of integers to copy and compare


class Rules(NamedTuple):
    """An agent's rules, for kernels to call on mind `i` of `minds`."""

    begin: Callable[..., None]
    act: Callable[..., Any]
    probabilities: Callable[..., None]
    policy: Callable[..., Any]
    learn: Callable[..., Any]


@dataclass(frozen=True, eq=False)
class Nature:
    """What all the minds of one agent share."""

    task: Task
    weights: NDArray[np.float64]

    @cached_property
    def _shapes(self) -> list[Part]:
        return parts_of(self.task)

    @cached_property
    def _settings(self) -> NDArray[np.void]:
        return self.task.agent.records(1)

    @cached_property
    def words(self) -> int:
        """The size of one mind."""
        return sum(each.shape[1] for each in self.minds(1).words)

    @property
    def type_key(self) -> tuple[type[Agent], tuple[type[Tracker], ...], str]:
        """All that a compiled kernel depends on."""
        trackers = tuple(type(tracker) for tracker in self.task.space.trackers)
        return type(self.task.agent), trackers, f"{self._shapes[0][1]} {self._settings.dtype} {trackers}"

    def minds(self, count: int) -> Minds:
        return self._minds_of([np.zeros((count, *shape), dtype) for shape, dtype in self._shapes])

    def newborn(self, birth: Birth, key: int) -> Minds:
        minds = self.minds(1)
        begin = learner_of(*self.type_key[:2]).begin
        with np.errstate(over="ignore"):  # the random draws wrap around by design
            begin(self.task.agent, minds.memory[0], minds.tracked, minds.weights, 0, birth, np.uint64(key))
        return minds

    def chosen(self, minds: Minds, indices: NDArray[np.int64]) -> Minds:
        """Copies of some of `minds`."""
        pairs = zip(minds.words, self._shapes, strict=True)
        return self._minds_of([words[indices].view(dtype).reshape(-1, *shape) for words, (shape, dtype) in pairs])

    def _minds_of(self, parts: list[NDArray[Any]]) -> Minds:
        count, weights = len(parts[0]), self.weights[self.task.space.is_tracked]
        return Minds(self._settings, parts[0], tuple(parts[1:]), np.tile(weights, (count, 1)), as_words(parts))


@cache
def rules_of(agent: type[Agent], trackers: tuple[type[Tracker], ...]) -> Rules:
    own_act, own_begin, own_learn = learner_of(agent, trackers)
    own_probabilities, own_policy = compiled(agent.probabilities), compiled(agent.policy)
    index = index_type(agent)

    @inlined
    def begin(minds: Any, i: Any, birth: Any, key: Any) -> None:
        wipe(minds.words, i)
        own_begin(minds.settings[0], minds.memory[i], minds.tracked, minds.weights, i, birth, key)

    @inlined
    def act(minds: Any, i: Any, o_t: Any, luck: float, actions: int) -> Any:
        return np.int64(own_act(minds.settings[0], minds.memory[i], o_t, luck, np.uint64(actions)))

    @inlined
    def probabilities(minds: Any, i: Any, o_t: Any, out: Any) -> None:
        own_probabilities(minds.settings[0], minds.memory[i], index(o_t), out)

    @inlined
    def policy(minds: Any, i: Any) -> Any:
        return own_policy(minds.settings[0], minds.memory[i])

    @inlined
    def learn(minds: Any, i: Any, t: int, o_tm1: Any, outcome: Any) -> Any:
        """Gives the reward that it learned from."""
        taken = t, o_tm1, outcome.action, outcome.reward, 1.0 * outcome.continues, outcome.arrived
        return own_learn(minds.settings[0], minds.memory[i], minds.tracked, minds.weights, i, taken)

    return Rules(begin, act, probabilities, policy, learn)


@inlined
def copy_mind(words: Any, source: Any, copy: Any) -> None:
    for part in words:
        for k in range(np.uint64(part.shape[1])):
            part[copy, k] = part[source, k]
