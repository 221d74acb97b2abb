"""All that a tabular learner carries through a life: the agent's memory, and the state of its reward's trackers.

The engine, games and particle filters keep their learners in this one container, and run the same rules on it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from orexis.agents.rewards.trackers import Tracker
from orexis.agents.tabular.agent import Agent, PlanningAgent
from orexis.agents.tabular.fixed import Random
from orexis.core.arrays import Doubles, Index, Integers, Records, Unsigned
from orexis.core.compiling import inlined
from orexis.core.errors import InputError
from orexis.core.numbering import number_rows
from orexis.tasks.task import Task
from orexis.worlds.world import World

MOST_BYTES = 2**31


class LearnerStates(NamedTuple):
    """Each array is indexed first by learner."""

    memory: Records
    tracked: tuple[NDArray[Any], ...]  # each tracker's state and, after any trackers, their views of the observations
    weights: Doubles  # by tracker
    words: tuple[Unsigned, ...]  # `memory` and each of `tracked`, seen as rows of integers to wipe, copy and compare


class LearnerType(NamedTuple):
    """All that a learner's compiled code depends on. `layout` describes its arrays and its settings."""

    agent: type[Agent]
    trackers: tuple[type[Tracker], ...]
    layout: str


class Birth(NamedTuple):
    """What a newborn is told of one world."""

    untried: Doubles  # by observation and action in turn, and then weight: the features that a planner expects
    views: Unsigned  # by tracker and observation, the number that the tracker gives it


class _Array(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


@dataclass(frozen=True)
class StateLayout:
    """The arrays that make up one learner's state: its memory, and then those that are `tracked`."""

    type: LearnerType
    arrays: tuple[_Array, ...]

    @classmethod
    def of(cls, task: Task) -> Self:
        memory, trackers = task.agent.memory(task.sizes), task.space.trackers
        arrays = [_Array(memory.shape, memory.dtype)]
        arrays += [_Array(tuple(each.shape(_as_seen_by(each, task).sizes)), np.dtype(np.float64)) for each in trackers]
        if trackers:
            arrays.append(_Array((len(trackers), task.sizes.observations), np.dtype(np.uint64)))
        described = f"{[(len(shape), dtype) for shape, dtype in arrays]} {task.agent.records(1).dtype}"
        layout = cls(LearnerType(type(task.agent), tuple(map(type, trackers)), described), tuple(arrays))
        if layout.bytes > MOST_BYTES:
            raise InputError(f"In this world, one learner would need {layout.bytes / 2**30:.1f} GB, and the most is 2.")
        return layout

    @property
    def bytes(self) -> int:
        return sum(math.prod(shape) * dtype.itemsize for shape, dtype in self.arrays)

    def allocate(self, learners: int, allocate: Callable[..., NDArray[Any]] = np.zeros) -> LearnerStates:
        arrays = [allocate((learners, *shape), dtype) for shape, dtype in self.arrays]
        return _states(arrays, allocate((learners, len(self.type.trackers)), np.float64))

    def copies(self, states: LearnerStates, learners: Integers) -> LearnerStates:
        pairs = zip(states.words, self.arrays, strict=True)
        arrays = [words[learners].view(dtype).reshape(-1, *shape) for words, (shape, dtype) in pairs]
        return _states(arrays, states.weights[learners])


def _states(arrays: Sequence[NDArray[Any]], weights: Doubles) -> LearnerStates:
    words = tuple(each.reshape(len(each), -1).view(np.uint64) for each in arrays)
    return LearnerStates(arrays[0], tuple(arrays[1:]), weights, words)


@inlined
def wipe(words: tuple[Unsigned, ...], learner: Index) -> None:
    for array in words:
        for k in range(np.uint64(array.shape[1])):
            array[learner, k] = 0


@inlined
def copy_state(words: tuple[Unsigned, ...], source: Index, copy: Index) -> None:
    for array in words:
        for k in range(np.uint64(array.shape[1])):
            array[copy, k] = array[source, k]


def step_effort(task: Task) -> float:
    """Roughly what a step costs the agent and its trackers, against one of Q-learning."""
    tracking = sum(each.effort(task.sizes, isinstance(task.agent, PlanningAgent)) for each in task.space.trackers)
    return task.agent.effort(task.sizes) + tracking


def birth_in(task: Task, world: World) -> Birth:
    seen, views = task.seen[world], np.zeros((len(task.space.trackers), task.sizes.observations), np.uint64)
    for view, tracker in zip(views, task.space.trackers, strict=True):
        view[seen] = own = _as_seen_by(tracker, task).seen[world]
        if (view[seen] != own).any():
            raise InputError(f"The feature for {tracker.names[0]} can't see parts that the agent doesn't.")
    return Birth(_untried_features(task, world), views)


def _as_seen_by(tracker: Tracker, task: Task) -> Task:
    return task if tracker.sees is None else replace(task, agent=Random(sees=tracker.sees))


def _untried_features(task: Task, world: World) -> Doubles:
    """Those of staying put, as the mean over the states that look alike. Only an agent that plans needs them."""
    if not isinstance(task.agent, PlanningAgent):
        return np.zeros((0, len(task.space.names)))
    observations, actions, _ = task.sizes
    state, action = np.divmod(np.arange(len(world.start) * actions), actions)
    vectors, index = task.space.values([task.steps(world, world.phases[0]).staying(state, action)])
    row = task.seen[world][state] * actions + action
    kind, example = number_rows(row, index)
    shares = np.bincount(kind) / np.bincount(row)[row[example]]
    means = np.zeros((observations * actions, vectors.shape[1]))
    np.add.at(means, row[example], shares[:, np.newaxis] * vectors[index[example]])
    return means
