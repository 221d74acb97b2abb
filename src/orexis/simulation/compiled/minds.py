"""A mind is all that one life carries: the agent's memory, and the state of its reward's trackers."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orexis.agents.rewards.trackers import Tracker
from orexis.agents.tabular.fixed import Random
from orexis.agents.tabular.planner import ModelLearner
from orexis.core.errors import InputError
from orexis.core.numbering import number_rows
from orexis.tasks.task import Task
from orexis.worlds.world import World

MOST_BYTES = 2**31

Part = tuple[tuple[int, ...], np.dtype[Any]]


class Birth(NamedTuple):
    """What a newborn is told of one world."""

    untried: Any  # by observation and action in turn, and then weight: the features that a planner expects
    views: Any  # by tracker and observation, the number that the tracker gives it


def parts_of(task: Task) -> list[Part]:
    """The shape and type of the memory, of each tracker's state and, after any trackers, of their views."""
    memory, trackers = task.agent.memory(task.sizes), task.space.trackers
    parts: list[Part] = [(memory.shape, memory.dtype)]
    parts += [(tuple(each.shape(_as_seen_by(each, task).sizes)), np.dtype(np.float64)) for each in trackers]
    parts += [((len(trackers), task.sizes.observations), np.dtype(np.uint64))] * bool(trackers)
    if (size := size_of(parts)) > MOST_BYTES:
        raise InputError(f"In this world, one learner would need {size / 2**30:.1f} GB, and the most is 2.")
    return parts


def layout_of(task: Task, parts: list[Part]) -> str:
    """Tells apart the types of a mind's parts and settings, which its compiled code depends on."""
    return f"{[(len(shape), dtype) for shape, dtype in parts]} {task.agent.records(1).dtype}"


def step_effort(task: Task) -> float:
    """Roughly what a step costs the agent and its trackers, against one of Q-learning."""
    tracking = sum(each.effort(task.sizes, isinstance(task.agent, ModelLearner)) for each in task.space.trackers)
    return task.agent.effort(task.sizes) + tracking


def size_of(parts: list[Part]) -> int:
    return sum(int(np.prod(shape)) * dtype.itemsize for shape, dtype in parts)


def birth_in(task: Task, world: World) -> Birth:
    seen, views = task.seen[world], np.zeros((len(task.space.trackers), task.sizes.observations), np.uint64)
    for view, tracker in zip(views, task.space.trackers, strict=True):
        view[seen] = own = _as_seen_by(tracker, task).seen[world]
        if (view[seen] != own).any():
            raise InputError(f"The feature for {tracker.names[0]} can't see parts that the agent doesn't.")
    return Birth(_untried_features(task, world), views)


def as_words(parts: list[NDArray[Any]]) -> tuple[NDArray[np.uint64], ...]:
    """Arrays that are indexed by life, each seen as rows of integers to wipe, copy and compare."""
    return tuple(part.reshape(len(part), -1).view(np.uint64) for part in parts)


def _as_seen_by(tracker: Tracker, task: Task) -> Task:
    return task if tracker.sees is None else replace(task, agent=Random(sees=tracker.sees))


def _untried_features(task: Task, world: World) -> NDArray[np.float64]:
    """Those of staying put, as the mean over the states that look alike. Only a planner needs them."""
    if not isinstance(task.agent, ModelLearner):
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
