"""Many copies of one agent. A mind is its memory, with the state of its reward's trackers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orexis.agents.agent import Agent
from orexis.core.compiling import inlined
from orexis.engine.rules import chained, compiled
from orexis.rewards.features import Tracker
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
    observations: int

    @cached_property
    def _shapes(self) -> list[tuple[tuple[int, ...], np.dtype[Any]]]:
        sizes = self.observations, len(self.task.family.actions)
        memory = self.task.agent.memory(*sizes)
        tracked = [(tracker.shape(*sizes), np.dtype(np.float64)) for tracker in self.task.space.trackers]
        return [(memory.shape, memory.dtype), *tracked]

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

    def newborn(self, key: int) -> Minds:
        minds = self.minds(1)
        with np.errstate(over="ignore"):  # the random draws wrap around by design
            self.task.agent.begin(minds.memory[0], np.uint64(key))
        return minds

    def chosen(self, minds: Minds, indices: NDArray[np.int64]) -> Minds:
        """Copies of some of `minds`."""
        pairs = zip(minds.words, self._shapes, strict=True)
        return self._minds_of([words[indices].view(dtype).reshape(-1, *shape) for words, (shape, dtype) in pairs])

    def _minds_of(self, parts: list[NDArray[Any]]) -> Minds:
        count, weights = len(parts[0]), self.weights[self.task.space.is_tracked]
        words = tuple(part.reshape(count, -1).view(np.uint64) for part in parts)
        return Minds(self._settings, parts[0], tuple(parts[1:]), np.tile(weights, (count, 1)), words)


@cache
def rules_of(agent: type[Agent], trackers: tuple[type[Tracker], ...]) -> Rules:
    own_begin, own_act, own_learn = compiled(agent.begin), compiled(agent.act), compiled(agent.learn)
    own_probabilities, own_policy = compiled(agent.probabilities), compiled(agent.policy)
    forget, track = chained(trackers)

    @inlined
    def begin(minds: Any, i: Any, key: Any) -> None:
        own_begin(minds.settings[0], minds.memory[i], key)
        forget(minds.tracked, i)

    @inlined
    def act(minds: Any, i: Any, o_t: Any, luck: float) -> Any:
        return own_act(minds.settings[0], minds.memory[i], o_t, luck)

    @inlined
    def probabilities(minds: Any, i: Any, o_t: Any, out: Any) -> None:
        own_probabilities(minds.settings[0], minds.memory[i], o_t, out)

    @inlined
    def policy(minds: Any, i: Any) -> Any:
        return own_policy(minds.settings[0], minds.memory[i])

    @inlined
    def learn(minds: Any, i: Any, t: int, o_tm1: Any, outcome: Any) -> Any:
        """Gives the reward that it learned from."""
        a_tm1, o_t = outcome.action, outcome.arrived
        r_t = track(outcome.reward, minds.tracked, minds.weights, i, t, o_tm1, a_tm1, o_t)
        own_learn(minds.settings[0], minds.memory[i], o_tm1, a_tm1, r_t, 1.0 * outcome.continues, o_t)
        return r_t

    return Rules(begin, act, probabilities, policy, learn)


@inlined
def copy_mind(words: Any, source: Any, copy: Any) -> None:
    for part in words:
        for k in range(np.uint64(part.shape[1])):
            part[copy, k] = part[source, k]
